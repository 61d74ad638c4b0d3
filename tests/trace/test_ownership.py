import pytest

from tests.trace.shop import REQUIREMENTS, column, traced
from vcsdd.features.target import Target
from vcsdd.referee.editing import editing

PLAIN = "def test_fr_01(): ...\n"


@pytest.fixture
def shop(project):
    project.write("specs/cart/requirements.md", REQUIREMENTS)
    project.write(
        "specs/002-cart-tax/spec.md", "- **FR-01**: Tax MUST be added.\n- **FR-03**: It MUST be shown.\n"
    )
    return project


def owners(project):
    folders = {"cart": "specs/cart", "tax": "specs/002-cart-tax"}
    return [name for name, folder in folders.items() if column(project, "tests", folder)["FR-01"]]


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("tests/cart/test_a.py", PLAIN, ["cart"]),
        ("tests/test_cart_tax.py", PLAIN, ["tax"]),
        ("tests/cart/test_a.py", f"# Feature: cart-tax\n\n{PLAIN}", ["tax"]),
        ("tests/test_a.py", f'"""See specs/002-cart-tax/spec.md."""\n{PLAIN}', ["tax"]),
        ("tests/test_cart_tax.py", "def test_a(): ...  # cart/FR-01\n", ["cart"]),
        ("tests/test_a.py", "def test_cart_fr_01(): ...\n", ["cart"]),
        ("tests/test_a.py", f"class TestCartTax:\n    {PLAIN}", ["tax"]),
        ("tests/test_a.py", "def test_fr_01_needs_a_cart(): ...\n", []),
    ],
)
def test_a_shared_id_goes_to_the_feature_that_the_test_names(shop, file, text, expected):
    shop.write(file, text)
    assert owners(shop) == expected


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ("specs/cart/tasks.md", "## Task 1: Write `tests/unit/test_a.py`.\n"),
        ("specs/cart/acceptance.yaml", "checks: [{command: pytest ./tests/unit/}]"),
        (
            ".vcsdd/features/cart/state.json",
            {"currentPhase": "3", "traceability": {"beads": [{"artifactPath": "tests/unit/test_a.py#x"}]}},
        ),
    ],
)
def test_a_features_own_records_claim_a_file(shop, record, text):
    shop.write("tests/unit/test_a.py", PLAIN)
    shop.write(record, text)
    assert owners(shop) == ["cart"]


def test_a_test_belongs_to_the_feature_whose_gates_saw_it_fail(shop):
    shop.write("tests/test_a.py", PLAIN + "def test_fr_01_other(): ...\n")
    shop.write(".vcsdd/features/cart/state.json", {"currentPhase": "3"})
    with editing(Target.open("cart")) as (_, loaded):
        loaded.ledger.evidence.record("tests/test_a.py::test_fr_01").is_new = True
    assert column(shop, "tests")["FR-01"] == ["tests/test_a.py::test_fr_01"]


def test_a_citation_that_could_be_either_is_credited_to_neither_and_reported(shop):
    shop.write("tests/test_a.py", PLAIN + "def test_fr_02(): ...\ndef test_fr_03(): ...\n")
    shop.write("specs/cart/acceptance.yaml", "checks: [{command: pytest tests/}]")
    document = traced(shop)
    assert [each["tests"] for each in document["requirements"]] == [[], ["tests/test_a.py::test_fr_02"], []]
    assert [(each["id"], each["location"]) for each in document["ambiguous_ids"]] == [
        ("FR-01", "tests/test_a.py:1")
    ]
    assert document["unknown_ids"] == []
    assert "`Feature: cart`" in shop.run("trace", "specs/cart").stdout


def test_an_id_that_its_own_feature_lacks_is_not_lent_to_another(shop):
    shop.write("tests/test_cart_tax.py", "def test_fr_02(): ...\n")
    assert column(shop, "tests")["FR-02"] == []
    assert [each["id"] for each in traced(shop, target="specs/002-cart-tax")["unknown_ids"]] == ["FR-02"]


def test_another_features_damage_does_not_stop_the_trace(shop):
    shop.write("tests/cart/test_a.py", PLAIN)
    shop.write("specs/broken/spec.md", b"\xff")
    shop.write(".vcsdd/features/other/state.json", "{")
    assert owners(shop) == ["cart"]
