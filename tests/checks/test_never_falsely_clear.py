"""A project whose tests fail is never called clear, whatever its checks and reviews are."""

import pytest

from tests.features import FeatureFiles
from tests.model_server import ModelServer

FAILING = "from greeter import greet\n\n\ndef test_fr_001():\n    assert greet() == 'Hello'\n"
COMPILES = {"id": "compiles", "command": "python -c 'import greeter'"}


@pytest.fixture
def files(project):
    project.write("greeter.py", "def greet():\n    return 'Bye'\n")
    project.write("tests/test_greeter.py", FAILING)
    project.write("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["."]\n')
    return FeatureFiles(project).write_spec()


@pytest.mark.parametrize("checks", [[], [COMPILES]])
@pytest.mark.parametrize("is_feature", [False, True])
def test_the_tests_run_beside_any_review_and_check(files, project, checks, is_feature):
    files.checks(*checks)
    if is_feature:
        files.left_by_plugin("3").review("sprint-1")
    assert project.run("verify", "specs/greet").code == 1
    assert project.run("feedback", "specs/greet", "--dry-run", "--fail-on", "critical").code == 1
    assert (
        "test_fr_001"
        in project.run("feedback", "specs/greet", "--dry-run", "--agent-format", "generic").stdout
    )
    assert project.run("loop", "specs/greet", "--agent", "true").code == 3


def test_a_check_that_is_the_test_command_runs_once(files, project):
    files.checks({"id": "unit", "command": "pytest -q"})
    assert [
        result["id"] for result in project.run("verify", "specs/greet", "-f", "json").json["results"]
    ] == ["unit"]


@pytest.mark.parametrize("shown", [[], ["--agent-format", "generic"], ["--format", "markdown"]])
@pytest.mark.parametrize("option", ["-r", "--review"])
def test_what_only_reads_says_that_no_test_was_run(files, project, option, shown):
    project.write("report.json", {"results": [{"id": "a", "passed": True}]})
    project.write("review/verdict.json", {"overallVerdict": "PASS"})
    outcome = project.run(
        "feedback", "specs/greet", option, "report.json" if option == "-r" else "review", *shown
    )
    assert (outcome.code, "No test was run" in outcome.stdout) == (0, True)


@pytest.mark.parametrize(
    "command",
    [
        "pytest | head -2",
        "cd . && pytest 2>&1 | head -n 1; echo done",
        "pytest >log; head -1 log",
        "sh run-tests | head -1",
    ],
)
def test_a_filter_cuts_off_no_failure_and_breaks_no_pass(files, project, command):
    project.write("run-tests", "pytest\n")
    files.checks({"id": "unit", "command": command})
    assert project.run("verify", "specs/greet", "-t", "unit").code == 1
    project.write("greeter.py", "def greet():\n    return 'Hello'\n")
    assert project.run("verify", "specs/greet", "-t", "unit").code == 0


@pytest.mark.parametrize(
    ("check", "code"),
    [
        (r'type: pattern_absent, glob: greeter.py, patterns: ["\bBye\b"]', 1),
        (r'type: pattern_absent, glob: greeter.py, patterns: ["\P{L}Bye"]', 2),
        (r"""command: "! grep '\bBye' greeter.py" """, 1),
    ],
)
def test_an_escape_that_yaml_takes_for_its_own_hides_no_match(files, project, check, code):
    project.write("specs/greet/acceptance.yaml", f"checks: [{{id: polite, {check}}}]")
    assert project.run("verify", "specs/greet", "-t", "polite").code == code


def test_a_pass_for_a_prompt_that_the_server_cut_is_not_recorded(files, monkeypatch):
    files.left_by_plugin("1c")
    with ModelServer() as server:
        answer = {
            "overallVerdict": "PASS",
            "summary": "",
            "findings": [],
            "previousFindings": [],
            "criteria": [],
        }
        server.use(monkeypatch).reply(answer, usage={"prompt_tokens": 100, "completion_tokens": 20})
        outcome = files.run("review")
    assert (outcome.code, "cut the prompt" in outcome.stderr) == (2, True)
    assert "spec_review_missing" in files.refusals()
