"""What counts as proof, what only warns, and honest work that the gates on evidence must let through."""

import pytest

from tests.features import FeatureFiles, finding
from tests.gates.greeter import CODE, NEW_TESTS
from tests.gates.test_lazy_work import approve_spec, column, started, to_convergence

UNCITED = NEW_TESTS.replace("fr_001_", "").replace("fr_002_", "")
STORIES = """\
# Greeting

### User Story 1 - Greet (Priority: P1)

As a guest, I am greeted.

## Requirements

- **FR-001**: The greeter MUST answer by name.
- **FR-002**: The greeter SHOULD be polite.

## Success Criteria

- **SC-001**: Guests smile.
"""


def build(files, tests, code=CODE):
    files.project.write("tests/test_greeter.py", tests)
    files.advance("2b")
    files.project.write("greeter.py", code)
    files.advance("2c")


def warned(files):
    return [warning["problem"].split()[0] for warning in files.json("advance")["warnings"]]


@pytest.mark.parametrize(
    ("before", "evidence"),
    [
        ("def greet(name):\n    return 'Hi ' + name\n", "red"),
        ("def greet(name):\n    raise NotImplementedError\n", "passes"),
        ("def greet(name):\n    pass\n", "passes"),
        ("", "passes"),
    ],
    ids=["wrong code", "a stub", "a silent stub", "no such name"],
)
def test_only_a_failure_against_real_code_is_red(at, project, before, evidence):
    files = at("2a")
    project.write("greeter.py", before)
    build(files, NEW_TESTS)
    assert column(files, "evidence") == [evidence] * 2
    assert ("2 proved" in files.run("trace").stdout) == (evidence == "red")
    project.write("tests/test_greeter.py", NEW_TESTS.replace("you", "me"))
    assert column(files, "evidence") == ["none", evidence]


def test_a_link_to_a_whole_file_gives_no_more_than_passes(at, project):
    files = at("2a")
    project.write("greeter.py", "def greet(name):\n    return 'Hi ' + name\n")
    build(files, '"""FR-001"""\n' + NEW_TESTS.replace("fr_001_", ""))
    assert column(files, "evidence") == ["passes", "red"]


def test_uncited_tests_are_refused_unless_a_setting_allows_them_and_a_late_link_needs_a_review(at, project):
    files = at("2a")
    project.write(".vcsdd/config.yaml", "gates: {require_links: false}")
    build(files, UNCITED)
    files.advance("3")
    to_convergence(files)
    before = project.snapshot()
    assert warned(files) == ["FR-001", "FR-002"]
    (project.root / "tests/test_greeter.py").unlink()
    assert [warning["code"] for warning in files.json("audit")["features"][0]["warnings"]] == [
        "test_gone"
    ] * 2

    for name, data in before.items():
        project.write(name, data)
    project.write(".vcsdd/config.yaml", "")
    assert files.refusals() == ["gate_loosened", *["requirement_untested"] * 2]
    project.write(".vcsdd/config.yaml", "gates: {require_links: false}")
    for name, test in (("FR-001", "greets_by_name"), ("FR-002", "rejects_an_empty_name")):
        assert files.run("link", "--accept", name, f"tests/test_greeter.py::test_{test}").code == 0
    files.advance("3")
    files.review("sprint-1/iteration-2")
    files.advance("5", "6", "complete")


@pytest.mark.parametrize(
    ("cited", "unmet"), [("US1", ["FR-001", "FR-002", "SC-001"]), ("FR-001", ["US1", "FR-002", "SC-001"])]
)
def test_a_task_ties_a_story_to_a_requirement_and_what_is_optional_only_warns(project, cited, unmet):
    files = started(project, STORIES)
    project.write("specs/cart/tasks.md", "- [x] T001 [US1] Greet by name (FR-001)\n")
    approve_spec(files)
    build(files, UNCITED.replace("def test", f"# {cited}\ndef test"))
    files.advance("3")
    to_convergence(files)
    assert warned(files) == unmet


def test_a_story_s_test_does_not_stand_for_a_requirement_that_nothing_ties_to_it(project):
    files = started(project, STORIES)
    approve_spec(files)
    build(files, UNCITED.replace("def test", "# US1\ndef test"))
    files.advance("3")
    to_convergence(files)
    assert files.refusals() == ["requirement_untested"]


def test_a_feature_adopted_from_the_plugin_is_held_to_the_same_rules(project):
    files = FeatureFiles(project).left_by_plugin("2a")
    build(files, "import greeter\n\n\ndef test_fr_001():\n    pass\n")
    assert files.refusals() == ["hollow_tests"]


def test_a_test_that_a_review_asked_to_strengthen_may_pass_at_once(at, project):
    files = at("3")
    files.review("sprint-1", finding("test_quality"))
    assert files.json("feedback")["phase"] == "2a"
    assert files.refusals() == ["no_failing_test"]
    project.write(
        "tests/test_greeter.py", NEW_TESTS.replace('you"\n', 'you"\n    assert greet("a") == "Hello, a"\n')
    )
    assert files.resolve("FIND-001").code == 0
    files.advance("2b", "2c", "3")

    assert files.run("reopen", "--to", "2a", "--reason", "Again").code == 0
    project.write("tests/test_greeter.py", NEW_TESTS)
    assert files.refusals() == ["no_failing_test"]
