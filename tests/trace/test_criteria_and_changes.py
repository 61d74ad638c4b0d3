"""Which numbered criteria have a test, and what settles a changed requirement in a bare spec folder."""

from tests.trace.shop import TESTS, column, edit, verify_with

SPEC = "specs/cart/requirements.md"
PASSING = [
    ("tests.test_prices", name, "passed") for name in ("test_fr_01_adds_prices", "test_takes_a_tenth_off")
]
KIRO = "### Requirement 1\n\n#### Acceptance Criteria\n\n" + "".join(
    f"{number}. WHEN {number} items are added THEN the cart SHALL count them\n" for number in range(1, 12)
)


def test_a_test_for_one_criterion_says_nothing_of_the_others(cart):
    cart.write(SPEC, KIRO)
    tests = (
        "def test_one():  # Requirements: 1.10\n    ...\ndef test_some():  # Requirements: 1.2-1.4\n    ...\n"
    )
    cart.write("tests/test_prices.py", tests)
    criteria = column(cart, "criteria")["Requirement 1"]
    assert len(criteria) == 11
    assert [criterion["id"] for criterion in criteria if criterion["tests"]] == ["1.2", "1.3", "1.4", "1.10"]
    assert criteria[9]["tests"] == ["tests/test_prices.py::test_one"]
    assert "Requirement 1: 4 of 11 criteria have a test" in cart.run("trace", "specs/cart").stdout


def test_new_layout_is_no_change(cart):
    verify_with(cart, PASSING)
    edit(cart, SPEC, "SHALL add its prices.", "shall add\nits prices!")
    assert column(cart, "status")["FR-01"] == "verified"


def test_only_an_edit_to_a_linked_test_settles_a_changed_requirement(cart):
    verify_with(cart, PASSING)
    edit(cart, SPEC, "10%", "15%")
    cart.write(
        "tests/test_prices.py",
        TESTS.replace("== 3", "== 1 + 2").replace("    assert d", "    # 15%\n    assert d"),
    )
    verify_with(cart, PASSING)
    assert column(cart, "status") == {"FR-01": "verified", "FR-02": "stale", "FR-10": "untested"}
    feedback = cart.run("feedback", "specs/cart", "--fail-on", "high", "-f", "json")
    assert (feedback.code, feedback.json["failures"][0]["requirements"]) == (1, ["FR-02"])

    edit(cart, "tests/test_prices.py", "== 90", "== 85")
    verify_with(cart, PASSING)
    assert column(cart, "status")["FR-02"] == "verified"
