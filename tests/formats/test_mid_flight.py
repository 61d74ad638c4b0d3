"""A feature that format 1 left at any phase is finished from a fresh clone, and stays guarded.

The release wrote each file in `format-1/`. It lists, phase by phase, the files that changed on the way there.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.features import FeatureFiles

PHASES = ["2a", "2b", "2c", "3", "5", "6", "complete"]
TESTS = "tests/test_greet.py"
needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is absent")


def saved_phases(name):
    return json.loads((Path(__file__).parent / "format-1" / f"{name}.json").read_text("utf-8"))


def left_at(project, name, phase):
    for reached, changes in saved_phases(name).items():
        for path, text in changes.items():
            (project.root / path).unlink() if text is None else project.write(path, text)
        if reached == phase:
            break
    project.git("init")
    commit(project)
    return FeatureFiles(project)


def commit(project):
    project.git("add", "--all")
    project.git("commit", "--message", "Save")


def write_code(project, name, phase):
    """Write what the developer did on the way to a phase."""
    for path, text in saved_phases(name)[phase].items():
        if not path.startswith(".vcsdd"):
            project.write(path, text)


def replace_in(project, path, old, new):
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new))


def finish(files, name):
    if name == "rust":
        # That release ran no mutants, and so let a hollow test through.
        assert files.run("approve", "--waive", "FR-002", "--reason", "Checked by eye").code == 0
    for phase in PHASES[PHASES.index(files.phase) + 1 :]:
        if phase in ("2b", "2c"):
            write_code(files.project, name, phase)
        elif phase == "5":
            files.review("sprint-1")
        elif phase == "6":
            files.harden()
        files.advance(phase)
    assert files.run("audit", "--rerun").code == 0


@pytest.mark.parametrize(
    ("name", "phase"),
    [
        *(("python", phase) for phase in PHASES),
        *(pytest.param("rust", phase, marks=needs_cargo) for phase in ("2a", "2b", "5")),
    ],
)
def test_it_is_read_without_writing_and_then_finished(project, name, phase):
    files = left_at(project, name, phase)
    before = project.snapshot()
    assert files.status()["phase"] == phase
    assert files.run("audit").code == 0
    if phase not in ("2a", "2b"):
        assert {requirement["status"] for requirement in files.json("trace")["requirements"]} == {"verified"}
    if phase in ("5", "6", "complete"):
        assert project.run("proof", "list", "greet").stdout.startswith("proved")
    assert {path: data for path, data in project.snapshot().items() if "/cache/" not in path} == before

    finish(files, name)
    if phase != "complete":
        ledger = project.read_json(f"{files.folder}/vcsdd.json")
        assert ledger["format"] == 3


@pytest.mark.parametrize("is_upgraded_first", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [("== 'Hello, you'", "!= ''"), ("# Welcome", "# Anything"), ("import greeter", "import greeter, os")],
)
def test_an_edit_to_a_red_test_is_caught_until_it_is_undone(project, is_upgraded_first, old, new):
    files = left_at(project, "python", "2b")
    write_code(project, "python", "2c")
    if not is_upgraded_first:
        replace_in(project, TESTS, old, new)
        commit(project)
    assert project.run("proof", "add", "PROP-002", "--command", "true").code == 0
    if is_upgraded_first:
        replace_in(project, TESTS, old, new)
    assert "tests_edited" in files.refusals()
    replace_in(project, TESTS, new, old)
    files.advance("2c")


def test_without_git_an_added_test_is_welcome_and_an_edit_can_be_undone(project):
    files = left_at(project, "python", "2b")
    (project.root / ".git").rename(project.root.parent / "history")
    write_code(project, "python", "2c")
    project.write(TESTS, project.read(TESTS) + "\n\ndef test_more():\n    assert greeter.greet('x')\n")
    replace_in(project, TESTS, "is None", "is not False")
    assert project.run("proof", "add", "PROP-002", "--command", "true").code == 0
    assert files.refusals() == ["tests_edited"]
    replace_in(project, TESTS, "is not False", "is None")
    files.advance("2c")


def test_a_formatter_may_run_right_after_the_upgrade(project):
    files = left_at(project, "python", "5")
    replace_in(project, TESTS, "'", '"')
    replace_in(project, "greeter.py", "'", '"')
    replace_in(project, "specs/greet/tasks.md", "* ", "- ")
    replace_in(project, files.spec, "- greet", "* greet")
    assert {requirement["status"] for requirement in files.json("trace")["requirements"]} == {"verified"}
    assert files.run("audit").code == 0
    replace_in(project, "greeter.py", "if name", "if name.strip()")
    assert files.run("audit").code == 1


def test_a_waiting_request_is_still_answered_by_its_id(project):
    files = left_at(project, "python", "3")
    request = re.search(r'"requestId": "(\w+)"', project.read(f"{files.folder}/reviews/input/request.md"))
    answer = {"requestId": request[1], "overallVerdict": "PASS", "findings": [], "previousFindings": []}
    assert project.run("review", "--record", "-", stdin=json.dumps(answer)).code == 0
    files.advance("5")


def test_a_paused_feature_waits_for_a_person_and_then_goes_on(project):
    files = left_at(project, "paused", "1c")
    assert files.run("advance").code == 3
    assert files.run("approve", "--reason", "One more round").code == 0
    files.review("spec/iteration-9")
    files.advance("2a")
    assert project.read_json(f"{files.folder}/vcsdd.json")["format"] == 3


def test_a_strict_feature_keeps_its_signature_and_is_finished(project):
    files = left_at(project, "strict", "2b")
    write_code(project, "python", "2c")
    files.advance("2c")
    project.write(
        f"{files.folder}/contracts/sprint-1.md", "---\nstatus: approved\n---\n\n- CRIT-001: Greets\n"
    )
    files.review("contracts/sprint-1")
    files.advance("3")
    files.review("sprint-1", convergenceSignals={"evaluatedCriteria": ["CRIT-001"]})
    files.advance("5")
    assert project.run("proof", "add", "PROP-001", "--command", "python -c 'import greeter'").code == 0
    files.harden()
    files.advance("6", "complete")
