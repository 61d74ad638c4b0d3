"""Links that the spec's own records state, with no edit to a test."""

import pytest

from tests.agents.hooks import start_feature
from tests.trace.shop import REQUIREMENTS, column

PLAIN = "def test_adds():\n    assert add()\n\n\ndef test_prints():\n    assert show()\n"
ADDS, PRINTS = "tests/test_sums.py::test_adds", "tests/test_sums.py::test_prints"


@pytest.fixture
def cart(project):
    project.write("specs/cart/requirements.md", REQUIREMENTS)
    project.write("tests/test_sums.py", PLAIN)
    project.write("tests/conftest.py", "def helper():\n    pass\n")
    return project


def linked(project, target="specs/cart"):
    return {name: tests for name, tests in column(project, "tests", target).items() if tests}


TASKS = {
    "a path": ("- [x] T001 Test FR-01 in `tests/test_sums.py`.", {"FR-01": [ADDS, PRINTS]}),
    "a Windows path": ("- [ ] T001 FR-01: tests\\test_sums.py", {"FR-01": [ADDS, PRINTS]}),
    "a name among kanji": ("- [x] T001 FR-01 的测试在test_sums.py里", {"FR-01": [ADDS, PRINTS]}),
    "one test": ("- [x] T001 FR-01, by tests/test_sums.py::test_prints", {"FR-01": [PRINTS]}),
    "no test file": ("- [x] T001 FR-01: tests/, tests/conftest.py, tests/test_gone.py", {}),
    "a subtask inherits": (
        "- [x] 1. Sums for FR-02\n- [x] 1.1 Test\n  - _File: tests/test_sums.py_\n- [x] 2. FR-10",
        {"FR-02": [ADDS, PRINTS]},
    ),
    "siblings do not share": (
        "- [x] 1. All\n  - [x] 1.1 FR-01 in tests/test_sums.py\n  - [x] 1.2 FR-02 in cart.py",
        {"FR-01": [ADDS, PRINTS]},
    ),
    "work that is still to do": (
        "- [x] T001 FR-01 in tests/test_sums.py\n- [ ] T002 FR-02 in tests/test_sums.py",
        {"FR-01": [ADDS, PRINTS]},
    ),
}


@pytest.mark.parametrize(("tasks", "expected"), TASKS.values(), ids=TASKS)
def test_a_task_links_the_test_file_that_it_names(cart, tasks, expected):
    cart.write("specs/cart/tasks.md", tasks + "\n")
    assert linked(cart) == expected


def test_a_named_file_does_not_lend_one_requirements_test_to_another(cart):
    cart.write("specs/cart/tasks.md", "- [x] T001 FR-01 and FR-02 in tests/test_sums.py\n")
    cart.write("tests/test_sums.py", PLAIN.replace("def test_prints", "# FR-01\ndef test_prints"))
    assert linked(cart) == {"FR-01": [PRINTS], "FR-02": [ADDS]}


def test_a_task_id_in_a_test_links_it_unless_it_is_data_or_could_be_another_features(cart):
    cart.write("specs/cart/tasks.md", "- [x] T001 FR-01\n- [x] T002 FR-02\n")
    tests = PLAIN.replace("add()", 'add("T002")').replace(
        "    assert show", '    """T001"""\n    assert show'
    )
    cart.write("tests/test_sums.py", tests)
    assert linked(cart) == {"FR-01": [PRINTS]}
    cart.write("specs/login/tasks.md", "- [x] T001 Log in\n")
    assert linked(cart) == {}
    cart.write("tests/test_sums.py", "# Feature: cart\n" + tests)
    assert linked(cart) == {"FR-01": [PRINTS]}


def test_a_plans_front_matter_links_its_files(cart):
    front = "requirements: [FR-01, FR-10]\nfiles_modified:\n  - tests/test_sums.py\nnote: a: b, not FR-02"
    cart.write("specs/cart/phases/01-PLAN.md", f"---\n{front}\n---\n\nText.\n".replace("\n", "\r\n"))
    assert linked(cart) == {"FR-01": [ADDS, PRINTS], "FR-10": [ADDS, PRINTS]}


def test_the_plugins_beads_link_their_tests(cart):
    beads = [
        {"beadId": "B1", "type": "spec-requirement", "externalId": "FR-02", "linkedBeads": ["B2"]},
        {"beadId": "B2", "type": "test-case", "artifactPath": "tests/test_sums.py#test_adds"},
    ]
    start_feature(cart, "2b", traceability={"beads": beads})
    assert linked(cart, "cart") == {"FR-02": [ADDS]}


@pytest.mark.parametrize(
    ("comment", "numbers"),
    [
        ("Requirement 2, 3", "23"),
        ("Requirement 1, 2 and 3.", "123"),
        ("Requirements 1 and 3 hold", "13"),
        ("Requirement 1, 3 users", "1"),
        ("Requirement 1, 2% off", "1"),
    ],
)
def test_a_list_of_whole_numbers_cites_each(project, comment, numbers):
    spec = "".join(f"### Requirement {number}\n\nIt SHALL work.\n\n" for number in "123")
    project.write("specs/cart/requirements.md", spec)
    project.write("tests/test_sums.py", f"# {comment}\n{PLAIN}")
    assert "".join(name[-1] for name in linked(project)) == numbers
