"""The trace's code column, filled from what `mutate` saw each requirement's tests execute."""

from tests.trace.shop import REQUIREMENTS, column, edit, traced

SOURCE = """def checked(amount):
    return max(amount, 0)


def total(prices):
    return checked(sum(prices))


def rate():
    return 10


def discounted(price):
    # FR-02
    return checked(price - price // rate())
"""
TESTS = """from cart import discounted, total


def test_fr_01_adds_prices():
    assert total([1, 2]) == 3


def test_fr_02_takes_a_tenth_off():
    assert discounted(100) == 90
"""


def test_the_code_column_lists_what_is_most_particular_first_and_follows_the_functions_as_they_move(project):
    project.write("specs/cart/requirements.md", REQUIREMENTS)
    project.write(".vcsdd/config.yaml", {"tests": {"command": "python -m pytest --junitxml={junit}"}})
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Specify the cart")
    project.write("cart.py", SOURCE)
    project.write("tests/test_prices.py", TESTS)
    assert column(project, "code") == {"FR-01": [], "FR-02": ["cart.py:14"], "FR-10": []}

    assert project.run("mutate", "specs/cart", "--since", "HEAD").code == 0

    assert column(project, "code") == {
        "FR-01": ["cart.py:5", "cart.py:1"],
        "FR-02": ["cart.py:14", "cart.py:13", "cart.py:9", "cart.py:1"],
        "FR-10": [],
    }
    assert "cart.py:5  its tests execute total" in project.run("trace", "specs/cart", "--id", "FR-01").stdout

    edit(project, "cart.py", "def checked(amount):\n    return max(amount, 0)", "checked = abs")
    assert traced(project)["requirements"][0]["executed"] == [{"function": "total", "location": "cart.py:4"}]
