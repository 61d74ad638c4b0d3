"""Which commit a change is compared with, and how a person accepts a problem."""

import itertools
import json
import shlex

import pytest

from tests.agents.hooks import refusal, tool_event
from tests.merge_gate.conftest import BROKEN, TESTS, commit, kinds
from tests.merge_gate.test_changes import COMMAND, WITHOUT_DISCOUNT
from tests.support import Project
from tests.workspace.faults import NEVER_REACHED, at_operation, die, run_forked

DELETED = {**BROKEN, "tests/test_shop.py": WITHOUT_DISCOUNT}

pytestmark = pytest.mark.usefixtures("without_mutants")


def accept(project, outcome, kind):
    [name] = [problem["id"] for problem in outcome.json["problems"] if problem["kind"] == kind]
    commit(project, {}, f"Accept\n\nVcsdd-Accept: {name} The discount is meant to go.")
    return project.run("gate", "-f", "json")


def test_a_trailer_accepts_one_problem_and_the_summary_leads_with_it(project, branch):
    accepted = accept(project, branch(DELETED), "weakened")

    assert (accepted.code, accepted.json["problems"][0]["accepted"]) == (0, True)
    summary = project.run("gate").stdout.split("\n")
    assert (summary[0], summary[3]) == ("Passed, with 1 problem accepted", "Accepted")


def test_a_trailer_in_the_base_s_history_accepts_nothing(project, branch):
    accept(project, branch(DELETED), "weakened")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-s", "ours", "work", "-m", "Take only the message")
    project.git("checkout", "-qb", "again")
    commit(project, DELETED)

    assert kinds(project.run("gate", "-f", "json")) == ["weakened"]


def test_a_failure_cannot_be_accepted(project, branch):
    assert accept(project, branch(BROKEN), "failing").code == 1


def test_the_hook_lets_an_agent_read_trailers_but_not_write_one(project):
    writing = "git commit -m Work -m 'Vcsdd-Accept: hollow-1a2b3c It is fine.'"

    assert "person's decision" in refusal(tool_event(project, "Bash", command=writing))
    assert refusal(tool_event(project, "Bash", command="git log --grep 'Vcsdd-Accept:'")) is None


def test_accepted_settings_are_the_ones_that_run(project, branch):
    moved = {
        "tests/test_shop.py": None,
        "tests/test_all.py": TESTS,
        ".vcsdd/config.yaml": COMMAND.format("tests"),
    }
    outcome = branch(moved, {".vcsdd/config.yaml": COMMAND.format("tests/test_shop.py")})

    assert outcome.code != 0
    project.git(
        "commit", "-q", "--allow-empty", "-m", f"Accept\n\nVcsdd-Accept: {settings_id(outcome)} Moved."
    )
    assert project.run("gate").code == 0


def settings_id(outcome):
    return next(problem["id"] for problem in outcome.json["problems"] if problem["kind"] == "settings")


@pytest.mark.parametrize(
    "event",
    [{"before": "{}"}, {"merge_group": {"base_sha": "{}"}}, {"pull_request": {"base": {"sha": "{}"}}}, None],
)
def test_ci_names_the_base(project, branch, monkeypatch, tmp_path, event):
    base = branch(DELETED).json["since"]
    project.git("branch", "-qM", "main")
    if event:
        (tmp_path / "event.json").write_text(json.dumps(event).replace("{}", base))
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    else:
        monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", base)

    outcome = project.run("gate", "-f", "json")

    assert (outcome.json["since"], kinds(outcome)) == (base, ["weakened"])


def test_a_second_push_to_a_branch_does_not_hide_the_first(project, branch, monkeypatch):
    branch(DELETED)
    project.git("update-ref", "refs/remotes/origin/main", "main")
    monkeypatch.setenv("CI_COMMIT_BEFORE_SHA", project.git("rev-parse", "HEAD").strip())
    monkeypatch.setenv("CI_COMMIT_BRANCH", "work")
    monkeypatch.setenv("CI_DEFAULT_BRANCH", "main")
    commit(project, {"README.md": "# Shop\n"})

    assert kinds(project.run("gate", "-f", "json")) == ["weakened"]


@pytest.mark.parametrize("options", [(), ("--since", "origin/main")])
def test_a_shallow_clone_that_lacks_the_base_says_what_to_do(project, branch, tmp_path, options):
    branch(DELETED)
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")

    refused = clone.run("gate", *options)
    clone.git(*shlex.split(refused.stderr.split("`")[1])[1:])

    assert (refused.code, clone.run("gate", *options).code) == (2, 1)


def test_a_change_with_too_many_trailers_is_refused(project, branch):
    branch(BROKEN)
    commit(project, {}, "Accept\n\n" + "".join(f"Vcsdd-Accept: hollow-{n:06} Fine.\n" for n in range(201)))
    refused = project.run("gate")

    assert (refused.code, "limit of 200" in refused.stderr) == (2, True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_gate_that_is_killed_at_any_write_leaves_the_change_as_it_was(project, branch):
    branch(DELETED)

    for number in itertools.count(1):
        code = run_forked(project, ["gate"], at_operation(number, die, project.root))
        assert project.git("status", "--porcelain") == ""
        if code == NEVER_REACHED:
            break
    assert kinds(project.run("gate", "-f", "json")) == ["weakened"]
