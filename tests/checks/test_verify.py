import os
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from tests.checks.sample_projects import CAPTURED

FILE = "specs/cart/acceptance.yaml"


def verify(project, checks, *options):
    project.write(FILE, checks if isinstance(checks, str | bytes) else {"checks": checks})
    return project.run("verify", "specs/cart", *options)


def result_of(project, **check):
    return verify(project, [{"id": "it", **check}], "-f", "json").json["results"][0]


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(project):
    """Whether the process that wrote the file `pid` is gone, or waits only to be reaped."""
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", project.read("pid").strip()], capture_output=True, text=True
    )
    return state.stdout.strip()[:1] in ("", "Z")


def test_all_four_types_run_and_the_json_has_the_documented_keys(project):
    project.write("src/a.py", "import Logging\nprint(1)\n")
    checks = [
        {"id": "runs", "command": "echo hello"},
        {"id": "exists", "type": "files_exist", "paths": ["src/a.py", "src/*.py"]},
        {"id": "logs", "type": "pattern_present", "glob": "src/**/*.py", "patterns": ["logging"]},
        {"id": "quiet", "type": "pattern_absent", "paths": ["src"], "patterns": [r"print\("]},
    ]
    outcome = verify(project, checks, "-f", "json")
    report = outcome.json
    results = report.pop("results")
    assert outcome.code == 1
    assert report == {
        "spec_name": "cart",
        "total_checks": 4,
        "passed": 3,
        "failed": 1,
        "skipped": 0,
        "all_required_passed": False,
        "exit_code": 1,
    }
    assert results[0].keys() >= {"id", "name", "passed", "required", "output", "error", "duration_ms"}
    assert results[0]["output"] == "hello"
    assert "src/a.py:2" in results[3]["error"]


@pytest.mark.parametrize(
    ("check", "error"),
    [
        ({"type": "files_exist", "paths": ["a.py", "c.py"]}, "Missing: c.py"),
        ({"type": "pattern_present", "glob": "*.py", "patterns": ["one"]}, "b.py: no match"),
        ({"type": "pattern_present", "glob": "*.go", "patterns": ["x"]}, "No file matches"),
        ({"type": "pattern_absent", "glob": "*.go", "patterns": ["x"]}, "No file matches"),
        ({"command": "no-such-program"}, "Command not found"),
        ({"command": "exit 3"}, "Exited with 3"),
        ({"command": "true {junit}"}, "wrote no report"),
        ({"command": "echo '<testsuite/>' > {junit}"}, "No test ran"),
        ({"command": "echo '<testsuite' > {junit}"}, "not valid XML"),
        ({"command": "python -m unittest"}, "No test ran|Exited with 5"),
        ({"command": r"printf '?   \tshop\t[no test files]\n'"}, "No test ran"),
        ({"command": "echo '=== 2 skipped in 0.01s ==='"}, "No test ran"),
        ({"command": "echo '3 deselected in 0.01s'"}, "No test ran"),
        ({"command": "echo 'no tests ran in 0.01s'"}, "No test ran"),
        ({"command": "echo 'FAILED a.py::test_a - assert 0' | tail"}, "1 test failed"),
        ({"command": "echo 'FAILED a.py::test_a - assert 0'; true"}, "1 test failed"),
        ({"command": """echo '<testsuite errors="1"><testcase/></testsuite>' > {junit}"""}, "in none of its"),
        ({"command": "echo '<testsuite><testcase/><error/></testsuite>' > {junit}"}, "in none of its"),
        (
            {"command": """echo '<testsuite><testcase status="failed"/></testsuite>' > {junit}"""},
            "1 test failed",
        ),
    ],
)
def test_a_check_that_proves_nothing_fails_and_says_why(project, check, error):
    project.write("a.py", "one")
    project.write("b.py", "two")
    result = result_of(project, **check)
    assert not result["passed"]
    assert any(each in result["error"] for each in error.split("|"))


def test_a_package_with_no_tests_beside_one_with_tests_passes(project):
    assert result_of(project, command=r"printf '?   \ta\t[no test files]\nok  \tb\t0.1s\n'")["passed"]


def test_a_failure_in_the_report_fails_a_command_that_exits_0(project):
    project.write("report.xml", (CAPTURED / "vitest.xml").read_text())
    result = result_of(project, command="cp report.xml {junit}")
    assert result["error"].startswith("3 tests failed")
    assert len(result["tests"]) == 5


def test_the_terminal_shows_the_failing_line(project):
    project.write("test_a.py", "def test_sum():\n    assert 1 + 1 == 3\n")
    shown = verify(project, [{"id": "unit", "command": "python -m pytest --junitxml={junit}"}]).stdout
    assert "test_a.py:2: assert (1 + 1) == 3 (in test_sum)" in shown


def test_an_optional_failure_does_not_fail_the_run_or_its_junit(project):
    outcome = verify(
        project, [{"name": "é <a>", "command": r"printf '\033\001'; false", "required": False}], "-f", "junit"
    )
    suites = ElementTree.fromstring(outcome.stdout)
    assert (outcome.code, suites.get("failures"), suites.get("skipped")) == (0, "0", "1")
    assert suites.find(".//testcase").get("name") == "é <a>"


def test_tags_choose_checks_and_fail_fast_stops(project):
    checks = [{"id": "a", "command": "false", "tags": ["API"]}, {"id": "b", "command": "touch ran"}]
    for options in (("-t", "api"), ("--fail-fast",)):
        report = verify(project, checks, "-f", "json", *options).json
        assert ([each["id"] for each in report["results"]], report["skipped"]) == (["a"], 1)
    assert not (project.root / "ran").exists()
    refused = verify(project, checks, "-t", "apis")
    assert refused.code == 2
    assert "Did you mean api?" in refused.stderr


def test_jobs_run_side_by_side_and_keep_their_order(project):
    """Each check waits for the other's file, so they pass only together."""
    checks = [
        {"id": own, "command": f"touch {own}; until [ -e {other} ]; do sleep 0.02; done", "timeout": 20}
        for own, other in ("ab", "ba")
    ]
    results = verify(project, checks, "-j", "2", "-f", "json").json["results"]
    assert [(each["id"], each["passed"]) for each in results] == [("a", True), ("b", True)]


def test_fail_fast_stops_the_jobs_under_way(project):
    checks = [{"id": "slow", "command": "sleep 60"}, {"id": "bad", "command": "false"}]
    report = verify(project, checks, "-j", "2", "--fail-fast", "-f", "json").json
    assert (report["failed"], report["skipped"]) == (1, 1)


def test_a_timeout_ends_the_whole_process_group(project):
    result = result_of(
        project, command="trap '' TERM; sleep 60 & echo $! > pid; echo begun; wait", timeout=0.5
    )
    assert (result["error"], result["output"]) == ("Timed out after 0.5 s.", "begun")
    wait_for(lambda: has_ended(project))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_check_outlives_vcsdd(project, number):
    project.write(FILE, {"checks": [{"command": "sleep 60 & echo $! > pid; sleep 0.2; touch ready; wait"}]})
    with subprocess.Popen(
        [sys.executable, "-m", "vcsdd", "verify", "specs/cart", "-j", "2"],
        stderr=subprocess.DEVNULL,
        # A suite that is run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for((project.root / "ready").exists)
        os.kill(process.pid, number)
    wait_for(lambda: has_ended(project))


def test_huge_output_in_any_encoding_keeps_its_head_and_tail(project):
    output = result_of(project, command=r"printf 'first \377\n'; yes | head -c 20000000; echo last")["output"]
    assert output.startswith("first \ufffd\n")
    assert output.endswith("last")
    assert "bytes left out" in output
    assert len(output) < 300_000


def test_a_check_neither_inherits_nor_reveals_the_models_key(project, monkeypatch):
    project.write(".vcsdd/config.yaml", "llm: {api_key_env: MY_MODEL}")
    project.write("leak", "plain-made-up-value")
    monkeypatch.setenv("MY_MODEL", "plain-made-up-value")
    monkeypatch.setenv("OPENAI_API_KEY", "another-made-up-value")
    assert (
        result_of(project, command='echo "[$MY_MODEL$OPENAI_API_KEY]"; cat leak')["output"] == "[]\n[secret]"
    )


def test_a_file_as_windows_and_people_write_it_reads_the_same(project):
    project.write("src/a.py", "\ufeffx = 1\r\n")
    text = (
        "\ufeffChecks:\r\n- ID: 1\r\n  Type: Pattern-Present \r\n  glob: .\\src\\*.py\r\n  "
        "patterns: ^x = 1$\r\n  timeout: '5'\r\n  required: 'yes'\r\n  tags: a, b\r\n  requirement: FR-1\r\n"
    )
    outcome = verify(project, text, "-t", "b")
    assert outcome.code == 0
    assert "Did you mean requirements?" in outcome.stderr


def alias_bomb():
    rows = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    return "\n".join(["a0: &a0 [x]", *rows, "checks: *a11"])


def pattern(text):
    return [{"command": "touch ran"}, {"id": "p", "type": "pattern_absent", "glob": "*", "patterns": [text]}]


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        pytest.param(checks, message, id=message)
        for checks, message in [
            ("", "Nothing to check"),
            ("check: [{command: x}]", "has no `checks`"),
            ("checks:\n\t- a", "acceptance.yaml:2:1 is not valid YAML"),
            ("checks:\n  - id:\xa0a\n    command: x", "no-break space on line 2"),
            ("```yaml\nchecks: []\n```", "Remove the Markdown fence"),
            ([{"id": "a", "comand": "x"}], "Did you mean command?"),
            ([{"id": "a", "type": "shell"}], "check 1 (a): type"),
            ([{"id": "a", "command": "x"}] * 2, "another check has the id a"),
            ([{"command": "x", "timeout": 0}], "timeout"),
            ([{"id": "a", "type": "files_exist", "paths": ["../x"]}], "not inside the project"),
            ([{"command": "x"}] * 1001, "limit of 1,000 checks"),
            (alias_bomb(), "expands to over"),
            ("a: &a x\nchecks: [" + "*a," * 1001 + "]", "over 1000 aliases"),
            ("[" * 100 + "]" * 100, "nests deeper"),
            (pattern("print("), "is not a regular expression"),
            (pattern("((a{999}){999}){999}"), "counted repeats"),
        ]
    ],
)
def test_bad_input_is_refused_before_anything_runs(project, checks, message):
    outcome = verify(project, checks)
    assert outcome.code == 2
    assert message in outcome.stderr
    assert list(project.snapshot()) == [FILE]


def test_a_pattern_that_backtracks_without_end_is_stopped(project, monkeypatch):
    monkeypatch.setattr("vcsdd.evidence.checks.file_checks.MAX_PATTERN_SECONDS", 0.2)
    project.write("a.txt", "a" * 80 + "!")
    outcome = verify(project, pattern("^(a|aa)+$")[1:])
    assert outcome.code == 2
    assert "ran past the limit of 0.2 s on a.txt" in outcome.stderr


@pytest.mark.parametrize("word", ["{junit}", '"{junit}"', "'{junit}'"])
def test_junit_may_be_quoted_though_the_temporary_folder_has_a_space(project, monkeypatch, word):
    monkeypatch.setattr("tempfile.tempdir", str(project.write("Ann's files/keep", "").parent))
    project.write("report.xml", '<testsuite><testcase classname="cart" name="adds"/></testsuite>')

    assert result_of(project, command=f"cp report.xml {word}")["passed"]
