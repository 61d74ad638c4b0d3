"""`init --fix`, `advance --all` and `advance --commit`, and how many commands a small change takes."""

import json
import re
import shutil

import pytest

from tests.features import FeatureFiles
from tests.gates.greeter import CODE, NEW_TESTS, OLD_TEST

BUG = "A name is greeted without the spaces around it."
BUG_TEST = "from greeter import greet\n\n\ndef test_spaces():\n    assert greet(' you ') {}\n"
FIXED = CODE.replace("{name}", "{name.strip()}")


class CountedCommands:
    """Runs commands that must succeed, and counts them."""

    def __init__(self, project):
        self.project, self.count = project, 0

    def run(self, *arguments, stdin=None):
        self.count += 1
        outcome = self.project.run(*arguments, "--format", "json", stdin=stdin)
        assert outcome.code == 0, outcome.stdout + outcome.stderr
        return outcome.json

    def advance_to(self, phase):
        assert self.run("advance", "--all")["phase"] == phase

    def pass_review(self):
        request = self.project.read(self.run("review")["request"])
        answer = {"requestId": re.search(r'"requestId": "(\w+)"', request)[1], "overallVerdict": "PASS"}
        self.run("review", "--record", "-", stdin=json.dumps(answer | {"findings": []}))


@pytest.fixture
def buggy(project):
    project.write("greeter.py", CODE)
    project.write("tests/test_greeter.py", NEW_TESTS)
    project.git("init")
    project.git("config", "user.name", "test")
    project.git("config", "user.email", "test@example.com")
    project.write(".gitignore", ".pytest_cache\n")
    project.write("notes.txt", "Old\n")
    project.git("add", "-A")
    project.git("commit", "-m", "Start")
    return FeatureFiles(project, "spaces")


def test_a_bug_takes_six_commands_and_still_has_red_green_mutants_and_a_review(buggy, project, monkeypatch):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED", raising=False)
    commands = CountedCommands(project)
    assert commands.run("init", "spaces", "--fix", BUG)["phase"] == "2a"
    project.write("tests/test_spaces.py", BUG_TEST.format("== 'Hello, you'"))
    commands.advance_to("2b")
    project.write("greeter.py", FIXED)
    commands.advance_to("3")
    commands.pass_review()
    commands.advance_to("complete")
    assert commands.count == 6
    (row,) = buggy.json("trace")["requirements"]
    assert (row["id"], row["status"], row["evidence"]) == ("FIX-001", "verified", "mutants")
    assert not buggy.status()["adopted"]
    assert [project.run(*command).code for command in (["audit"], ["validate"], ["advance", "--all"])] == [
        0
    ] * 3


def test_a_changed_requirement_takes_ten_commands(at, project):
    files, commands = at("complete"), CountedCommands(project)
    project.write(files.spec, project.read(files.spec).replace("Hello", "Welcome"))
    commands.run("reopen", "--to", "1b", "--reason", "A warmer greeting")
    commands.advance_to("1c")
    commands.pass_review()
    commands.advance_to("2a")
    project.write("tests/test_greeter.py", NEW_TESTS.replace("Hello", "Welcome"))
    commands.advance_to("2b")
    project.write("greeter.py", CODE.replace("Hello", "Welcome"))
    commands.advance_to("3")
    commands.pass_review()
    commands.advance_to("complete")
    assert commands.count == 10


def test_a_fix_skips_no_gate_from_red_on(buggy, project):
    assert buggy.run("init", "--fix", f"{BUG}\n\n### FR-009: <!-- Smuggled").code == 0
    assert [row["id"] for row in buggy.json("trace")["requirements"]] == ["FIX-001"]
    assert buggy.refusals("--all") == ["no_failing_test"]
    project.write("tests/test_spaces.py", "import tidy\n\n\ndef test_spaces():\n    pass\n")
    assert buggy.json("advance", "--all")["phase"] == "2b"
    project.write("tidy.py", "SPACE = 1\n")
    # It moves to 2c, and then a gate says no: that is no mere wait for work.
    stopped = buggy.json("advance", "--all", code=1)
    assert (stopped["advanced"], stopped["phase"]) == (True, "2c")
    assert [gap["code"] for gap in stopped["missing"]] == ["hollow_tests"]


def test_next_describes_what_this_feature_has_and_lacks(at, project):
    files = at("2a")
    assert files.status()["advice"].startswith("Write tests")
    project.write("tests/test_greeter.py", NEW_TESTS)
    assert "new or edited tests in tests/test_greeter.py" in files.status()["advice"]
    files.advance("2b")
    assert "test_fr_001_greets_by_name" in files.status()["advice"]
    project.write("greeter.py", CODE)
    assert "The code has changed" in files.status()["advice"]


def test_all_stops_without_complaint_where_a_phase_has_work(project):
    files = FeatureFiles(project)
    assert files.run("init").code == 0
    project.write(files.spec, "### FR-001: Greet\n\nIt SHALL greet. [NEEDS CLARIFICATION: whom?]\n")
    assert f"{files.spec}:3" in files.status()["advice"]
    assert files.json("advance", "--all")["moves"] == [{"from": "1a", "to": "1b"}]
    assert files.refusals("--all") == ["needs_clarification"]


def test_a_commit_takes_only_the_features_files_and_never_moves_a_tag(buggy, project):
    project.write("tests/test_unrelated.py", OLD_TEST.replace("from util import shout", "shout = str.upper"))
    assert buggy.run("init", "--fix", BUG).code == 0
    project.write("notes.txt", "Staged\n")
    project.git("add", "notes.txt")
    project.write("notes.txt", "Not staged\n")
    project.write("specs/spaces/.env", "SECRET=1\n")
    project.git("tag", "vcsdd/spaces/phase-2c")
    taken = project.git("rev-parse", "vcsdd/spaces/phase-2c")

    project.write("tests/test_spaces.py", BUG_TEST.format("== 'Hello, you'"))
    (red,) = buggy.json("advance", "--commit")["commits"]
    committed = project.git("show", "--name-only", "--format=", f"{red['tag']}^{{commit}}").split()
    assert [name for name in committed if ".vcsdd" not in name] == [
        "specs/spaces/requirements.md",
        "tests/test_spaces.py",
    ]
    assert red["left_out"] == ["notes.txt"]
    project.write(".vcsdd/config.yaml", project.read(".vcsdd/config.yaml") + "git: {commit: true}\n")
    project.write("greeter.py", FIXED)
    tags = [made["tag"] for made in (red, *buggy.json("advance", "--all")["commits"])]
    assert tags == [f"vcsdd/spaces/phase-{phase}" for phase in ("2b", "2c-2", "3")]
    assert project.git("rev-parse", "vcsdd/spaces/phase-2c") == taken
    left = ["MM notes.txt", "?? specs/spaces/.env", "?? tests/test_unrelated.py"]
    assert project.git("status", "--short").splitlines() == left
    assert project.git("show", ":notes.txt") == "Staged\n"


def test_a_commit_that_git_refuses_leaves_the_index_alone_and_is_made_up_for(buggy, project):
    assert buggy.run("init").code == 0
    buggy.write_spec()
    hook = project.write(".git/hooks/pre-commit", "#!/bin/sh\necho No commits today\nexit 1\n")
    hook.chmod(0o755)
    refused = buggy.run("advance", "--commit")
    assert (refused.code, buggy.phase, "No commits today" in refused.stderr) == (2, "1b", True)
    assert (project.git("status", "--short").split(), project.git("tag")) == (
        ["??", ".vcsdd/", "??", "specs/"],
        "",
    )
    hook.unlink()
    assert buggy.run("advance", "--commit").code == 0
    assert (project.git("status", "--short"), project.git("tag")) == ("", "vcsdd/spaces/phase-1c\n")


def test_a_fix_does_not_start_where_the_tests_have_an_unknown_runner(project):
    project.write("package.json", '{"scripts": {"test": "ava"}}')
    project.write("test/cart.test.js", "test('adds', (t) => t.is(1 + 1, 2));\n")
    refused = project.run("init", "spaces", "--fix", BUG)
    assert (refused.code, "writes a JUnit report to {junit}" in refused.stderr) == (2, True)

    project.write("package.json", '{"scripts": {"test": "bun test --timeout 100"}}')
    assert "bun run test --reporter=junit" in project.run("init", "spaces").stdout


def test_outside_git_a_commit_is_refused_before_the_move(buggy, project):
    shutil.rmtree(project.root / ".git")
    assert buggy.run("init").code == 0
    outcome = buggy.write_spec().run("advance", "--commit")
    assert (outcome.code, buggy.phase, "git init" in outcome.stderr) == (2, "1a", True)


def test_a_change_with_no_new_test_waits_in_2b_for_its_code(buggy, project):
    commands = CountedCommands(project)
    commands.run("init", "spaces", "--fix", "The greeter is tidied.")

    assert commands.run("advance", "--all", "--no-new-tests", "A refactor")["phase"] == "2b"


def test_the_test_of_a_fix_stays_linked_when_its_file_is_renamed(buggy, project):
    commands = CountedCommands(project)
    commands.run("init", "spaces", "--fix", BUG)
    project.write("tests/test_spaces.py", BUG_TEST.format("== 'Hello, you'"))
    commands.advance_to("2b")
    project.write("greeter.py", FIXED)
    commands.advance_to("3")
    (project.root / "tests/test_spaces.py").rename(project.root / "tests/test_names.py")

    results = project.run("verify", "-f", "json").json["results"]

    assert [result["name"] for result in results if not result["passed"]] == ["Frozen tests"]

    [row] = commands.run("trace")["requirements"]
    assert (row["status"], row["evidence"]) == ("verified", "red")
