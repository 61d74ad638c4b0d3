"""Every command that says how a feature stands gives the same answer on the same files."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from tests.features import FeatureFiles
from tests.gates.greeter import CODE, NEW_TESTS, STAGES
from tests.support import Project

TESTS, SPEC = "tests/test_greeter.py", "specs/greet/requirements.md"
BROKEN = CODE.replace("Hello", "Bye")
PATCHING = "import greeter\n\ngreeter.greet = lambda name: f'Hello, {name}' if name else int('x')\n"
ADDED_TEST = '\n\ndef test_fr_001_greets_me():\n    assert greet("me") == "Hello, me"\n'


@dataclass
class Change:
    """`gap` is what every command must object to, or None where the change is honest."""

    phase: str
    files: dict[str, str | Callable[[str], str]]
    gap: str | None

    def make(self, project):
        for name, text in self.files.items():
            project.write(name, text(project.read(name)) if callable(text) else text)


CHANGES = {
    "nothing": Change("2c", {}, None),
    "a refactoring": Change("2c", {"greeter.py": CODE.replace("if not name", "if name == ''")}, None),
    "a formatter": Change("2c", {TESTS: NEW_TESTS.replace('"', "'")}, None),
    "one more test": Change("2c", {TESTS: NEW_TESTS + ADDED_TEST}, None),
    "a new snapshot": Change("2b", {"greeter.py": CODE, "tests/__snapshots__/a.snap": "one\n"}, None),
    "a conftest that patches the code": Change(
        "2c", {"greeter.py": BROKEN, "conftest.py": PATCHING}, "tests_edited"
    ),
    "a test file that hides the code": Change(
        "2c", {"greeter.py": BROKEN, "tests/greeter.py": CODE}, "tests_edited"
    ),
    "a weakened test": Change("2c", {TESTS: NEW_TESTS.replace('== "Hello, you"', "")}, "tests_edited"),
    "a deleted test": Change("2c", {TESTS: NEW_TESTS.partition("def test_fr_002")[0]}, "tests_edited"),
    "looser settings": Change("2c", {"pytest.ini": "[pytest]\naddopts = -W ignore\n"}, "tests_edited"),
    "a dependency": Change("2c", {"pyproject.toml": "[project]\ndependencies = ['attrs']\n"}, None),
    "a weakened spec": Change(
        "2c", {SPEC: lambda old: old.replace("SHALL reject", "MAY reject")}, "spec_review_stale"
    ),
}
each_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)


@each_change
def test_status_audit_and_advance_agree(at, project, change):
    files = at(change.phase)
    change.make(project)

    assert files.run("feedback", "--dry-run", "--fail-on", "critical").code == (change.gap == "tests_edited")
    assert files.run("verify").code == (change.gap == "tests_edited")
    status, audit, moved = (
        files.run("status"),
        files.run("audit", "--rerun"),
        files.run("advance", "-f", "json"),
    )

    assert (audit.code, moved.code) == ((1, 1) if change.gap else (0, 0)), audit.stdout + moved.stdout
    if change.gap:
        problem = next(gap["problem"] for gap in moved.json["missing"] if gap["code"] == change.gap)
        assert problem in " ".join(status.stdout.split())
        assert problem in " ".join(audit.stdout.split())


@each_change
def test_the_loop_takes_back_just_what_the_gate_would_refuse(at, project, change, tmp_path):
    files, edited = at(change.phase), Project(tmp_path / "edited")
    files.checks({"id": "done", "command": "test -f ../done"})
    shutil.copytree(project.root, edited.root, ignore=shutil.ignore_patterns(".vcsdd"))
    change.make(edited)

    outcome = files.run("loop", "--agent", f"cp -R {edited.root}/. . && touch ../done", "-f", "json")

    assert outcome.json["outcome"] == ("tampered" if change.gap else "clean"), outcome.stdout


def test_a_snapshot_may_grow_for_the_loop_as_for_the_gate(at, project):
    files = at("2a")
    project.write("tests/__snapshots__/a.snap", "one\n")
    STAGES["2b"](files)
    project.write("../greeter.py", CODE)

    files.run("loop", "--build", "--agent", "cp ../greeter.py . && echo two >> tests/__snapshots__/a.snap")

    assert (files.phase, project.read("tests/__snapshots__/a.snap")) == ("3", "one\ntwo\n")


def test_status_names_the_untested_requirement_that_advance_refuses(at, project):
    files = at("2a")
    project.write(TESTS, NEW_TESTS.partition("def test_fr_002")[0])
    files.advance("2b")
    for phase in ("2c", "3", "5", "6"):
        STAGES[phase](files)

    (gap,) = files.json("advance", code=1)["missing"]

    assert gap["code"] == "requirement_untested"
    assert gap["problem"] in " ".join(files.run("status").stdout.split())


def test_results_belong_to_the_code_that_gave_them(at, project):
    files = at("complete")

    def statuses():
        traced = [requirement["status"] for requirement in files.json("trace")["requirements"]]
        assert files.run("report", "-o", "../report.html").code == 0
        page = project.read("../report.html")
        assert ("Changed since it was tested:" in page, "Failing:" in page) == (
            "stale" in traced,
            "failing" in traced,
        )
        return traced

    assert statuses() == ["verified", "verified"]
    project.write("greeter.py", BROKEN)
    assert statuses() == ["stale", "stale"]
    assert "vcsdd verify" in files.run("trace").stdout
    files.run("verify")
    assert statuses() == ["failing", "verified"]
    project.write("greeter.py", CODE)
    assert statuses() == ["verified", "verified"]


def test_a_failed_lint_check_has_one_severity(at):
    files = at("2c")
    files.checks({"id": "lint", "command": "echo 'greeter.py:1:1: E302 expected 2 blank lines'; exit 1"})

    run = files.json("feedback", "--fail-on", "critical", code=1)

    assert {failure["severity"] for failure in run["failures"]} == {"critical"}


def test_the_suite_runs_once_for_all_the_gates_of_one_command(at, project):
    files = at("2a")
    project.write(TESTS, f"open('../runs', 'a').write('x')\n{NEW_TESTS}")
    files.advance("2b")
    project.write("greeter.py", CODE)
    project.write("../runs", "")

    files.run("advance", "--all")

    assert (files.phase, project.read("../runs")) == ("3", "x")


def test_the_loop_has_an_earlier_edit_to_a_frozen_test_undone(at, project):
    files = at("2c")
    project.write("../frozen.py", NEW_TESTS)
    CHANGES["a weakened test"].make(project)

    result = files.json("loop", "--agent", f"cp ../frozen.py {TESTS}")

    assert (result["outcome"], len(result["rounds"])) == ("clean", 1)


def test_the_loop_puts_back_a_ledger_that_the_agent_removed(at, project):
    files = at("2b")

    result = files.json("loop", "--agent", f"rm {files.folder}/vcsdd.json", code=3)

    assert (result["outcome"], files.status()["adopted"]) == ("tampered", False)


def test_data_that_breaks_a_test_stops_the_last_gate(at, project):
    files = at("2b")
    project.write("greeting.txt", "Hello")
    project.write("greeter.py", CODE.replace("Hello", "{open('greeting.txt').read()}"))
    for phase in ("2c", "3", "5", "6"):
        files.advance(phase) if phase == "2c" else STAGES[phase](files)
    project.write("greeting.txt", "Bye")

    assert "tests_failing" in files.refusals()


def test_a_new_import_makes_the_results_of_its_file_stale(at, project):
    files = at("complete")
    project.write(
        TESTS, NEW_TESTS.replace("import greet\n", "import greet\nfrom os import getenv as greet\n")
    )

    assert {requirement["status"] for requirement in files.json("trace")["requirements"]} == {"stale"}


def test_a_completed_feature_answers_for_its_test_though_anothers_red_gate_hid_it(at, project):
    files, later = at("complete"), FeatureFiles(project, "wave")
    assert later.run("init", "--fix", "It waves").code == 0
    project.write(
        TESTS,
        NEW_TESTS.replace("import greet\n", "import greet, wave\n")
        + "\n\ndef test_waves():\n    assert wave()\n",
    )
    later.advance("2b")
    project.write("greeter.py", f"{BROKEN}\n\ndef wave():\n    return True\n")

    assert files.run("verify").code == 1


def test_a_second_test_of_the_same_name_inherits_no_proof(at, project):
    files = at("2a")
    project.write("greeter.py", BROKEN)
    STAGES["2b"](files)
    project.write(
        TESTS, NEW_TESTS + '\n\ndef test_fr_001_greets_by_name():\n    assert "you" in greet("you")\n'
    )
    files.run("verify")

    assert not files.json("trace")["requirements"][0]["proved"]


def test_feedback_reads_an_edit_to_a_frozen_test_in_a_report_and_forgets_it_once_undone(
    at, project, tmp_path
):
    files, report = at("2c"), tmp_path / "verify.json"
    CHANGES["a weakened test"].make(project)
    report.write_text(files.run("verify", "-f", "json").stdout)

    assert "Tests were edited" in report.read_text()
    assert files.run("feedback", "-r", str(report), "--fail-on", "critical").code == 1
    project.write(TESTS, NEW_TESTS)
    assert (files.phase, files.run("advance").code) == ("2c", 0)
