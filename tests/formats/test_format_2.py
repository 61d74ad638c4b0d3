"""A feature that format 2 left at any phase opens whole in a fresh clone, and is finished.

The release wrote each file in `format-2/`. It lists, step by step, the files that changed before each commit.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.features import FeatureFiles
from tests.support import Project
from tests.workspace.faults import assert_old_or_new, die, fail

PHASES = ["1a", "1b", "1c", "2a", "2b", "2c", "3", "5", "6", "complete"]
SAVED = {
    path.stem: json.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("format-2/*.json")
}
STEPS = [(name, step) for name in sorted(SAVED) for step in SAVED[name] if step != "start"]


@pytest.fixture
def left_at(project, monkeypatch):
    """The records name commits, so the history is made again with the same hashes."""
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2027-01-01T00:00:00Z")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2027-01-01T00:00:00Z")

    def replay(name, last):
        project.git("init")
        for step, changes in SAVED[name].items():
            for path, text in changes.items():
                (project.root / path).unlink() if text is None else project.write(path, text)
            commit(project)
            if step == last:
                break
        return FeatureFiles(project)

    return replay


def commit(project):
    project.git("add", "--all")
    project.git("commit", "--allow-empty", "--message", "Save")


def events(project):
    return project.read(".vcsdd/history.jsonl").splitlines()


@pytest.mark.parametrize(("name", "step"), STEPS)
def test_it_is_read_without_a_change_to_any_committed_file(left_at, project, name, step):
    files = left_at(name, step)

    assert files.status()["phase"] == step
    assert files.run("audit").code == (3 if name == "paused" else 0), files.run("audit").stdout
    assert all(
        "/reviews/" in problem["file"] for problem in project.run("validate", "-f", "json").json["problems"]
    )
    if step in PHASES[6:]:
        assert {requirement["status"] for requirement in files.json("trace")["requirements"]} == {"verified"}
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "step"), [*(("python", step) for step in PHASES[3:-1]), ("large", "2b"), ("large", "5")]
)
def test_it_is_finished_and_a_fresh_clone_has_its_whole_history(left_at, project, name, step):
    files = left_at(name, step)
    before = events(project)

    for phase in PHASES[PHASES.index(step) + 1 :]:
        for path, text in SAVED[name].get(phase, {}).items():
            if not path.startswith(".vcsdd"):
                project.write(path, text)
        if phase == "5":
            files.review("sprint-1")
        files.advance(phase)
    commit(project)
    project.git("clone", "--depth=1", project.root.as_uri(), "../clone")
    clone = Project(project.root.parent / "clone")

    assert clone.read_json(f"{files.folder}/vcsdd.json")["format"] == 3
    assert not {".vcsdd/index.json", ".vcsdd/history.jsonl"} & set(clone.git("ls-files").split())
    assert clone.run("audit", "--rerun").code == 0
    assert clone.run("status").code == 0
    assert set(before) <= set(events(clone))


def test_an_edit_to_a_frozen_test_is_still_caught(left_at, project):
    files = left_at("python", "2c")
    (test,) = (path for path in SAVED["python"]["2b"] if path.startswith("tests/"))
    project.write(test, project.read(test).replace("==", "!=", 1))

    assert "tests_edited" in files.refusals()


def test_hollow_tests_are_still_refused(left_at):
    assert "hollow_tests" in left_at("hollow", "2c").refusals()


def test_a_paused_feature_still_waits_for_a_person(left_at):
    files = left_at("paused", "1c")

    assert files.run("advance").code == 3
    assert files.run("approve", "--reason", "One more round").code == 0
    files.review("spec/iteration-9")
    files.advance("2a")


def test_a_waiting_request_is_still_answered_by_its_id(left_at, project):
    files = left_at("python", "3")
    request = re.search(r'"requestId": "(\w+)"', project.read(f"{files.folder}/reviews/input/request.md"))
    answer = {"requestId": request[1], "overallVerdict": "PASS", "findings": [], "previousFindings": []}

    assert project.run("review", "--record", "-", stdin=json.dumps(answer)).code == 0
    files.advance("5")


def test_two_branches_that_each_upgrade_merge_and_an_older_branch_loses_no_event(left_at, project):
    left_at("python", "complete")
    for branch in ("one", "two", "old"):
        project.git("checkout", "-b", branch, "main")
        event = json.dumps({"timestamp": "2027-01-01T00:00:00Z", "event": branch, "featureName": "greet"})
        project.write(".vcsdd/history.jsonl", f"{project.read('.vcsdd/history.jsonl')}{event}\n")
        if branch != "old":
            assert project.run("init", branch).code == 0
        commit(project)
    project.git("checkout", "one")
    project.git("merge", "two")
    assert ".log" not in project.git("ls-files")

    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "old")
    project.git("add", ".vcsdd")
    project.git("commit", "--no-edit")
    assert project.run("init", "later").code == 0
    commit(project)

    project.git("clone", ".", "../clone")
    clone = Project(project.root.parent / "clone")
    assert clone.run("status", "--all").code == 0
    assert {"one", "two", "old"} <= {json.loads(line)["event"] for line in events(clone)}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("fault", [fail, die])
def test_a_fault_at_each_write_of_the_migration_leaves_the_old_format_or_the_new(left_at, project, fault):
    files = left_at("python", "3")

    assert_old_or_new(project, ["reopen", files.name, "--to", "2b", "--reason", "Simplify"], fault)
