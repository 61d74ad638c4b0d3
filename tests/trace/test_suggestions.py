"""`vcsdd link` with no option: which existing tests it suggests, and why."""

import shlex

import pytest

from tests.trace.shop import REQUIREMENTS, column

PRICES = """def test_adds_prices():  # FR-01
    assert total([1, 2]) == 3


def test_a_discount_takes_a_tenth_off():
    assert discounted(100) == 90
"""
PAPER = """describe("the customer's $receipt", () => {
  it("is printed", () => { expect(printReceipt()).toBe("3") })
})
"""


@pytest.fixture
def cart(project):
    project.write("specs/cart/requirements.md", REQUIREMENTS)
    project.write("tests/test_prices.py", PRICES)
    project.write("tests/paper.test.js", PAPER)
    return project


def suggested(project):
    outcome = project.run("link", "specs/cart", "-f", "json")
    assert outcome.code == 0, outcome.stderr
    return {requirement["id"]: requirement["suggestions"] for requirement in outcome.json["requirements"]}


def test_a_suggestion_counts_only_once_its_command_is_run(cart):
    before, found = cart.snapshot(), suggested(cart)
    assert cart.snapshot() == before
    assert list(found) == ["FR-02", "FR-10"]
    assert found["FR-02"][0]["test"] == "tests/test_prices.py::test_a_discount_takes_a_tenth_off"
    receipt = found["FR-10"][0]
    assert '"receipt"' in receipt["why"]
    assert receipt["accept"] in cart.run("link", "specs/cart").stdout
    assert column(cart, "tests")["FR-10"] == []
    assert cart.run(*shlex.split(receipt["accept"])[1:]).code == 0
    assert column(cart, "tests")["FR-10"] == [receipt["test"]]
    assert list(suggested(cart)) == ["FR-02"]


@pytest.mark.parametrize(
    ("requirement", "docstring", "shared"),
    [
        ("割引コードを受け付けること。", "割引コードが使える", "割引コード"),
        ("系统必须拒绝过期优惠券。", "过期优惠券报错", "过期优惠券"),
        ("만료된 쿠폰을 거부해야 한다.", "쿠폰이 지나면 오류", "쿠폰"),
    ],
)
def test_words_are_found_in_scripts_without_spaces(cart, requirement, docstring, shared):
    cart.write("specs/cart/requirements.md", f"- **FR-07**: {requirement}\n")
    cart.write("tests/test_z.py", f'def test_a():\n    pass\n\n\ndef test_b():\n    """{docstring}"""\n')
    [only] = suggested(cart)["FR-07"]
    assert only["test"] == "tests/test_z.py::test_b"
    assert f'"{shared}"' in only["why"]


def test_a_file_that_a_task_names_is_narrowed_to_its_likeliest_test(cart):
    cart.write("specs/cart/tasks.md", "- [x] T001 FR-02 in tests/test_prices.py\n")
    best = suggested(cart)["FR-02"][0]
    assert best["test"].endswith("tenth_off")
    assert "for FR-02 names its file" in best["why"]


def test_a_project_with_no_tests_gets_no_suggestion(project):
    project.write("specs/cart/requirements.md", REQUIREMENTS)
    assert suggested(project) == {"FR-01": [], "FR-02": [], "FR-10": []}


@pytest.mark.parametrize(
    ("file", "text", "why"),
    [
        ("till.py", "# FR-07\ndef ring(): ...\n", "imports till.py, which cites FR-07"),
        ("specs/cart/tasks.md", "- [x] T001 Wire up the till (FR-07)\n", '"coupon"'),
    ],
)
def test_the_code_and_the_tasks_of_a_requirement_decide_between_like_tests(project, file, text, why):
    project.write("specs/cart/requirements.md", "- **FR-07**: A coupon MUST expire.\n")
    for name, module in (("a", "basket"), ("b", "till"), ("c", "shelf")):
        project.write(f"tests/test_{name}.py", f"import {module}\n\n\ndef test_coupon():\n    assert run()\n")
    project.write(file, text)
    best = suggested(project)["FR-07"][0]
    assert (best["test"], why in best["why"]) == ("tests/test_b.py::test_coupon", True)
