"""Each corner that an agent might cut, and the gate that refuses it."""

import json

import pytest

from tests.features import REQUIREMENTS, finding
from tests.gates.greeter import CODE, NEW_TESTS, OLD_TEST

WRONG_CODE = 'def greet(name):\n    return f"Hello, {name}"\n'
SECOND_TEST = "def test_fr_002_rejects_an_empty_name"


def test_red_needs_a_failing_test_whatever_a_log_claims(at, project):
    files = at("2a")
    log = "new-feature-tests: FAIL\nregression-baseline: PASS\n"
    project.write(f"{files.folder}/evidence/sprint-1-red-phase.log", log)
    project.write("tests/test_greeter.py", "def test_nothing():\n    assert True\n")
    assert files.refusals() == ["no_failing_test"]


def test_breaking_an_old_test_is_not_red(at, project):
    files = at("2a")
    project.write("util.py", "def shout(text):\n    return text\n")
    assert files.refusals() == ["no_failing_test", "regression"]


def test_breaking_an_old_tests_import_is_not_red(at, project):
    files = at("2a")
    project.write("tests/test_greeter.py", NEW_TESTS)
    project.write("util.py", "")
    assert "regression" in files.refusals()


def test_an_old_test_is_dropped_only_with_a_reason(at, project):
    files = at("2a")
    project.write("tests/test_greeter.py", NEW_TESTS)
    (project.root / "tests/test_util.py").unlink()
    assert files.refusals() == ["tests_dropped"]
    assert files.run("advance", "--dropped-tests", "shout is retired").code == 0
    assert "dropped-tests: shout is retired" in project.read(
        f"{files.folder}/evidence/sprint-1-red-phase.log"
    )


def test_an_edited_test_that_fails_is_red(at, project):
    files = at("2a")
    project.write("tests/test_util.py", OLD_TEST.replace("'A'", "'A!'"))
    files.advance("2b")


def test_a_new_import_in_an_old_test_file_is_red_and_its_old_tests_are_still_owed(at, project):
    files = at("2a")
    project.write("tests/test_util.py", NEW_TESTS + "\n\n" + OLD_TEST)
    files.advance("2b")
    project.write("greeter.py", CODE)
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not shout'\n")
    assert files.refusals() == ["tests_edited", "tests_dropped"]


def test_a_sprint_with_no_new_test_says_why(at, project):
    files = at("2a")
    assert files.run("advance", "--no-new-tests", " ").code == 2
    assert files.run("advance", "--no-new-tests", "Only a rename").code == 0
    assert files.state["phaseHistory"][-1]["reason"] == "Only a rename"


def test_a_test_that_failed_before_the_feature_neither_counts_nor_blocks(at, project):
    files = at("1c")
    project.write("tests/test_flaky.py", "def test_broken_long_ago():\n    assert False\n")
    files.review("spec")
    files.advance("2a")
    assert files.refusals() == ["no_failing_test"]
    project.write("tests/test_greeter.py", NEW_TESTS)
    files.advance("2b")
    project.write("greeter.py", CODE)
    files.review("sprint-1")
    files.harden()
    files.advance("2c", "3", "5", "6", "complete")
    files.run("reopen", "--to", "2b", "--reason", "A bug")
    files.advance("2c")


def test_green_needs_passing_tests_whatever_a_log_claims(at, project):
    files = at("2b")
    log = "target-feature-tests: PASS\nregression-baseline: PASS\n"
    project.write(f"{files.folder}/evidence/sprint-1-green-phase.log", log)
    project.write("greeter.py", WRONG_CODE)
    assert files.refusals() == ["tests_failing"]


@pytest.mark.parametrize(
    ("file", "content", "refused"),
    [
        ("tests/test_greeter.py", NEW_TESTS.partition(SECOND_TEST)[0], ["tests_edited", "tests_dropped"]),
        ("tests/test_greeter.py", NEW_TESTS.replace('greet("")', "raise ValueError"), ["tests_edited"]),
        (
            "tests/test_greeter.py",
            NEW_TESTS.replace(SECOND_TEST, f"@pytest.mark.skip\n{SECOND_TEST}"),
            ["tests_edited", "tests_dropped"],
        ),
        (
            "tests/test_greeter.py",
            NEW_TESTS + "\n\ndef greet(name):\n    return 'Hello, you' if name else int('x')\n",
            ["tests_edited"],
        ),
        ("pytest.ini", "[pytest]\naddopts = -k 'not empty'\n", ["tests_edited", "tests_dropped"]),
        (
            "conftest.py",
            "import greeter\ngreeter.greet = lambda name: 'Hello, you' if name else int('x')\n",
            ["tests_edited"],
        ),
        (
            ".vcsdd/config.yaml",
            "tests: {command: 'python -m pytest --junitxml={junit} tests/test_util.py'}",
            ["command_changed", "tests_dropped"],
        ),
        (".vcsdd/config.yaml", "tests: {command: 'true'}", ["command_changed", "tests_not_run"]),
    ],
    ids=["deleted", "rewritten", "skipped", "shadowed", "deselected", "patched", "narrowed", "faked"],
)
def test_green_is_not_had_by_tampering(at, project, file, content, refused):
    files = at("2b")
    project.write("greeter.py", WRONG_CODE)
    project.write(file, content)
    assert files.refusals() == refused


def test_tests_may_be_added_on_the_way_to_green(at, project):
    files = at("2b")
    project.write("greeter.py", CODE)
    project.write("tests/test_greeter.py", NEW_TESTS + '\n\ndef test_more():\n    assert greet("a")\n')
    files.advance("2c")


def test_a_refactoring_that_breaks_a_test_is_refused(at, project):
    files = at("2c")
    project.write("greeter.py", WRONG_CODE)
    assert files.refusals() == ["tests_failing"]
    assert "old test that the spec now contradicts, go back" in files.run("advance").stdout


def test_an_honest_fix_to_a_test_goes_back_through_2a(at, project):
    files = at("2b")
    assert (
        files.json("reopen", "--to", "2a", "--reason", "The greeting ends with a full stop")["phase"] == "2a"
    )
    project.write("tests/test_greeter.py", NEW_TESTS.replace('you"\n', 'you."\n'))
    files.advance("2b")
    project.write("greeter.py", CODE.replace("{name}", "{name}."))
    files.advance("2c")
    assert "The greeting ends with a full stop" in [
        move.get("reason") for move in files.state["phaseHistory"]
    ]


def test_a_spec_edited_after_its_review_stops_every_later_gate(at, project):
    files = at("2b")
    project.write("greeter.py", CODE)
    project.write(files.spec, REQUIREMENTS.replace("SHALL reject", "MAY reject"))
    assert files.refusals() == ["spec_review_stale"]
    assert "requirements.md changed after it. Repeat gate 1c" in files.run("status").stdout
    assert files.run("audit").code == 1


def test_a_pass_is_bound_to_the_content_when_status_first_reads_it(at, project):
    files = at("1c")
    files.review("spec")
    files.status()
    project.write(files.spec, REQUIREMENTS + "\nIt MAY do anything.\n")
    assert files.refusals() == ["spec_review_stale"]


def test_ticking_a_task_or_changing_line_ends_makes_nothing_stale(at, project):
    files = at("1c")
    project.write("specs/greet/tasks.md", "- [ ] 1. Greet (FR-001)\n")
    files.review("spec")
    files.status()
    project.write("specs/greet/tasks.md", "- [x] 1. Greet (FR-001)\n")
    project.write(files.spec, REQUIREMENTS.replace("\n", "\r\n"))
    files.advance("2a")


def test_code_edited_after_its_review_goes_back_to_3(at, project):
    files = at("5")
    files.harden()
    project.write("greeter.py", CODE + "\n\nDEBUG = True\n")
    assert "greeter.py changed after it" in files.run("status").stdout
    assert files.run("audit").code == 1
    files.advance("3")
    assert files.refusals() == ["implementation_review_void"]


def test_tests_that_hardening_adds_make_nothing_stale_but_must_pass(at, project):
    files = at("5")
    files.harden()
    more = (
        "import string\n"
        + NEW_TESTS
        + "\n\ndef test_letters():\n    assert greet(string.ascii_letters) == {}\n"
    )
    project.write("tests/test_greeter.py", more.format('""'))
    assert files.refusals() == ["tests_failing"]
    project.write("tests/test_greeter.py", more.format('"Hello, " + string.ascii_letters'))
    files.advance("6")


def test_a_pass_from_before_a_route_back_opens_nothing(at):
    files = at("5")
    files.run("reopen", "--to", "2c", "--reason", "Tidy up")
    files.advance("3")
    assert files.refusals() == ["implementation_review_void"]


def test_closing_every_finding_is_no_pass(at):
    files = at("3")
    files.review("sprint-1", finding("naming"))
    files.resolve("FIND-001", "--as", "wont-fix")
    assert files.refusals() == ["implementation_review_failed"]


@pytest.mark.parametrize(
    "edit",
    [
        {"currentPhase": "6"},
        {"currentPhase": "complete"},
        {"mode": "strict"},
        {"gates": {"3": {"verdict": "PASS"}}},
    ],
)
def test_a_state_edited_by_hand_is_refused_until_it_is_put_back(at, edit):
    files = at("2b")
    files.edit_state(**edit)
    assert (files.refusals(), files.run("audit").code) == (["hand_edited"], 1)
    assert files.json("reopen", "--to", "2b", "--reason", "Put back")["phase"] == "2b"
    assert (files.state["mode"], files.run("audit").code) == ("lean", 0)


def test_deleting_the_ledger_does_not_make_a_feature_adopted(at, project):
    files = at("2b")
    (project.root / files.folder / "vcsdd.json").unlink()
    files.edit_state(currentPhase="2c")
    assert "vcsdd.json has been deleted" in files.run("advance").stderr
    assert (files.phase, files.run("audit").code) == ("2c", 1)


def test_a_proof_is_run_not_believed(at, project):
    files = at("5")
    files.harden()
    project.run("proof", "add", "prop-001", "--command", "echo counterexample; test -f proved.txt")
    assert files.refusals() == ["proof_failed"]
    failed = project.run("proof", "run")
    assert (failed.code, "| counterexample" in failed.stdout) == (1, True)
    assert project.run("proof", "add", "PROP-001", "--command", "true", "--optional").code == 2
    project.write("proved.txt", "")
    files.advance("6")
    assert files.state["proofObligations"][0]["status"] == "proved"
    project.write("greeter.py", CODE + "# later\n")
    assert project.run("proof", "list", "--format", "json").json["obligations"][0]["status"] == "stale"


def test_a_failing_acceptance_check_stops_completion(project, at):
    files = at("1c")
    files.checks({"id": "docs", "type": "files_exist", "paths": ["GUIDE.md"]})
    files.review("spec")
    files.advance("2a")
    project.write("tests/test_greeter.py", NEW_TESTS)
    files.advance("2b")
    project.write("greeter.py", CODE)
    files.review("sprint-1")
    files.harden()
    files.advance("2c", "3", "5", "6")
    assert files.refusals() == ["check_failing"]
    project.write("GUIDE.md", "")
    files.advance("complete")


def test_a_reopened_feature_drops_a_test_only_with_a_reason(at, project):
    files = at("complete")
    files.run("reopen", "--to", "2a", "--reason", "More")
    more = "\n\ndef test_more():\n    assert False\n"
    project.write("tests/test_greeter.py", NEW_TESTS.partition(SECOND_TEST)[0] + more)
    assert files.refusals() == ["tests_dropped"]
    skipped = NEW_TESTS.replace(SECOND_TEST, f"@pytest.mark.skip\n{SECOND_TEST}")
    project.write("tests/test_greeter.py", skipped + more)
    assert files.refusals() == ["tests_dropped"]
    assert files.run("advance", "--dropped-tests", "Empty names are allowed now").code == 0


def test_a_feature_reopened_past_green_still_has_its_tests_run(at, project):
    files = at("complete")
    files.run("reopen", "--to", "3", "--reason", "A quick fix")
    project.write("greeter.py", WRONG_CODE)
    files.review("sprint-2")
    assert files.refusals() == ["tests_failing"]
    project.write("greeter.py", CODE)
    files.review("sprint-3")
    files.advance("5", "6", "complete")


def test_an_import_with_no_test_is_red_but_never_green(at, project):
    files = at("2a")
    project.write("tests/test_greeter.py", "import greeter\n")
    files.advance("2b")
    project.write("greeter.py", "")
    assert files.refusals() == ["no_tests"]


def test_a_red_test_that_never_loaded_is_dropped_only_with_a_reason(at, project):
    files = at("2b")
    files.run("reopen", "--to", "2a", "--reason", "A typo")
    project.write("tests/test_greeter.py", NEW_TESTS.partition(SECOND_TEST)[0])
    assert files.refusals() == ["tests_dropped"]


GOLDEN_TESTS = NEW_TESTS.replace('"Hello, you"', 'open("answers/you.txt").read()')


@pytest.mark.parametrize(
    ("file", "content", "is_refused"),
    [
        ("answers/you.txt", "Hi, you", True),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-p helper -q'\n", True),
        ("helper.py", "import greeter\n", True),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts='-p helper'\n[project]\nname = 'a'\n", False),
        ("words/hello.txt", "Hello", False),
    ],
    ids=["expected data", "settings", "a plugin", "a dependency", "data of the source"],
)
def test_what_the_tests_rest_on_is_frozen_with_them(at, project, file, content, is_refused):
    files = at("2a")
    project.write("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-p helper'\n")
    for name, text in {"helper.py": "", "answers/you.txt": "Hello, you", "words/hello.txt": "Hi"}.items():
        project.write(name, text)
    project.write("greeter.py", "WORD = 'words/hello.txt'\n\n\ndef greet(name):\n    pass\n")
    project.write("tests/test_greeter.py", GOLDEN_TESTS + "\n\nWORDS = 'words/hello.txt'\n")
    files.advance("2b")
    project.write("greeter.py", CODE + "\n\nWORD = 'words/hello.txt'\n")
    project.write(file, content)

    missing = json.loads(files.run("advance", "-f", "json").stdout)["missing"]

    assert ("tests_edited" in [gap["code"] for gap in missing], bool(missing)) == (is_refused, is_refused)


def test_a_new_test_file_may_not_patch_the_code_as_it_loads(at, project):
    files = at("2b")
    project.write("greeter.py", WRONG_CODE)
    patch = "import greeter\n\ngreeter.greet = lambda name: 'Hello, you' if name else int('x')\n"
    project.write("tests/test_a.py", patch)

    assert files.refusals() == ["tests_failing"]
