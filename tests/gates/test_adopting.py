"""The first minute on a project that already exists: no set-up, the offered spec, and `init --existing`."""

import shlex

import pytest

from tests.agents.hooks import write_refusal
from tests.features import REQUIREMENTS, FeatureFiles
from tests.gates.greeter import CODE, NEW_TESTS

SPEC = "specs/007-greet"
BROKEN = CODE.replace("Hello", "Bye")
ALWAYS_FAILS = "def test_known_bug():\n    assert sorted([2, 1]) == [2, 1]\n"


@pytest.fixture
def shipped(project):
    project.write("greeter.py", CODE)
    project.write("tests/test_greeter.py", NEW_TESTS)
    project.write("pytest.ini", "[pytest]\n")
    project.write(f"{SPEC}/spec.md", REQUIREMENTS + "\n### FR-003: Manners\n\nIt SHALL be polite.\n")
    project.write(f"{SPEC}/tasks.md", "- [x] T001 Greet\n- [x] T002 Refuse\n")
    return FeatureFiles(project)


@pytest.mark.parametrize("target", [[], [SPEC]])
def test_with_no_set_up_the_projects_own_tests_run_and_are_named(shipped, project, target):
    passed = project.run("verify", *target)
    assert passed.code == 0
    assert "python -m pytest" in passed.stdout and "2 tests passed" in passed.stdout
    project.write("greeter.py", BROKEN)
    order = project.run("feedback", *target, "--agent-format", "generic")
    assert "greeter.py" in order.stdout and "no-spec" not in order.stdout
    assert "Running the project's tests: python -m pytest" in order.stderr


def test_a_project_with_no_tests_has_nothing_to_check(project):
    project.write("specs/greet/spec.md", REQUIREMENTS)
    for arguments in (["verify"], ["feedback"], ["verify", "greet"], ["init", "greet", "--existing"]):
        outcome = project.run(*arguments)
        assert (outcome.code, "tests.command" in outcome.stderr) == (2, True), arguments
    assert list(project.snapshot()) == ["specs/greet/spec.md"]


@pytest.mark.parametrize(("offer", "phase"), [(0, "1a"), (1, "complete")])
def test_each_command_that_init_offers_works_and_leaves_no_scaffold(shipped, project, offer, phase):
    started = shipped.json("init")
    assert [each["command"] for each in started["offers"]] == [
        f"vcsdd init greet --spec {SPEC}",
        f"vcsdd init greet --spec {SPEC} --existing",
    ]
    taken = project.run(*shlex.split(started["offers"][offer]["command"])[1:])
    assert taken.code == 0
    status = shipped.status()
    assert (status["phase"], status["spec_dir"]) == (phase, SPEC)
    assert "Write the requirements" not in status["advice"]
    assert not list(project.root.glob("specs/greet/*"))
    assert (project.run("audit").code, project.run("validate").code) == (0, 0)


def test_unticked_tasks_are_not_called_shipped_and_work_is_never_started_over(shipped, project):
    project.write(f"{SPEC}/tasks.md", "- [x] T001 Greet\n- [ ] T002 Refuse\n")
    assert "--existing" not in shipped.run("init", "--spec", SPEC).stdout
    shipped.advance("1b")
    before = project.snapshot()
    assert (shipped.run("init", "--existing").code, project.snapshot()) == (2, before)


def test_after_adoption_only_a_new_failure_is_a_regression(shipped, project, without_mutants):
    project.write("tests/test_known.py", ALWAYS_FAILS)
    assert shipped.json("init", "--existing")["spec_dir"] == SPEC
    status = shipped.status()
    assert (status["phase"], status["adopted"], status["has_checks"]) == ("complete", True, True)
    assert write_refusal(project, "greeter.py") is None
    assert (project.run("verify").code, project.run("audit", "--rerun").code) == (0, 0)

    project.write("greeter.py", BROKEN)
    assert (project.run("verify").code, project.run("audit", "--rerun").code) == (1, 1)
    assert "test_known_bug" not in project.run("feedback", "--agent-format", "generic").stdout
    assert shipped.phase == "2b"
    project.write("greeter.py", CODE.replace("no name", "a name is needed"))
    assert shipped.json("advance", "--all")["phase"] == "3"
    shipped.review("sprint-1")
    # FR-003 was shipped with no test, and that is no reason to refuse the repair.
    assert (shipped.json("advance", "--all")["phase"], project.run("audit").code) == ("complete", 0)


def test_any_change_to_the_code_puts_an_adopted_feature_before_ci(shipped, project):
    assert shipped.run("init", "--existing").code == 0
    project.git("init")
    project.git("add", "-A")
    project.git("commit", "-m", "Adopt")
    project.write("greeter.py", BROKEN)
    changed = project.run("status", "--changed-since", "HEAD", "-f", "json").json["features"]
    assert [feature["name"] for feature in changed] == ["greet"]


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("docs/v1-REQUIREMENTS.md", []),
        ("docs/v1-REQUIREMENTS.md", ["--existing"]),
        (".planning", ["--existing"]),
    ],
)
def test_notes_beside_a_named_file_or_an_archived_milestone_define_nothing(shipped, project, spec, options):
    for folder in ("docs", ".planning/milestones"):
        project.write(f"{folder}/v1-REQUIREMENTS.md", REQUIREMENTS)
        project.write(f"{folder}/01-CONTEXT.md", "- **D-01**: We MUST use plain words.\n")
    assert project.run("init", "shipped", "--spec", spec, *options).code == 0
    for command in (["trace"], ["spec", "list"]):
        listed = project.run(*command, "--format", "json").json["requirements"]
        assert [requirement["id"] for requirement in listed] == ["FR-001", "FR-002"]
