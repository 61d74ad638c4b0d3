"""A failure that the shell loses is still a failure, and a test's own words are not one."""

import pytest

from tests.checks.test_verify import result_of
from tests.support import run_tests
from tests.toolchains import provide_toolchain

PYTEST = "python -m pytest -q -p no:cacheprovider"
ALARMING = "\\n".join(
    [
        "",
        "FAILED a.py::test_a - assert 0",
        "1 failed in 0.01s",
        "FAILED (failures=1)",
        "      Tests  1 failed (1)",
        "Tests:       1 failed, 1 total",
        "# fail 1",
        "FAIL",
        "test result: FAILED. 0 passed; 1 failed; 0 ignored",
        "[INFO] BUILD FAILURE",
        "",
    ]
)
# In each test, SUM is 2 for a pass and 3 for a failure.
PYTHON = {
    "test_sum.py": "import unittest\nclass T(unittest.TestCase):\n"
    '    def test_sum(self):\n        print("WORDS")\n        assert 1 + 1 == SUM\n'
}
JAVASCRIPT_TEST = 'test("sum", () => { console.log("WORDS"); if (1 + 1 !== SUM) throw Error("no") })'
JAVASCRIPT = {"package.json": "{}", "sum.test.js": JAVASCRIPT_TEST}
GO = {
    "go.mod": "module shop\n",
    "sum_test.go": 'package shop\nimport ("fmt"; "testing")\n'
    'func TestSum(t *testing.T) { fmt.Print("WORDS"); if 1+1 != SUM { t.Fail() } }\n',
}
CARGO = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": '#[test]\nfn sum() { println!("WORDS"); assert_eq!(1 + 1, SUM); }\n',
}
# The files, the command, and the fewest last lines that hold its summary.
RUNNERS = {
    "pytest": (PYTHON, f"{PYTEST} -s", 1),
    "unittest": (PYTHON, "python -m unittest", 1),
    "vitest": (JAVASCRIPT, "node_modules/.bin/vitest run --globals", 5),
    "jest": (JAVASCRIPT, "node_modules/.bin/jest", 4),
    "node": ({"sum.test.js": f'const test = require("node:test"); {JAVASCRIPT_TEST}'}, "node --test", 5),
    "go": (GO, "go test -v ./...", 1),
    "cargo": (CARGO, "cargo test --no-fail-fast -- --nocapture", 1),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_runners_summary_decides_a_piped_check(project, runner):
    files, command, lines = RUNNERS[runner]
    provide_toolchain(project.root, files)

    def error_of(total, pipe):
        for name, text in files.items():
            project.write(name, text.replace("SUM", total).replace("WORDS", ALARMING))
        return result_of(project, command=f"{command} 2>&1 | {pipe}")["error"]

    # Only node:test's results come by a way that the pipe does not cut.
    expected = "1 test failed: sum" if runner == "node" else "its tests failed"
    assert expected in error_of("3", f"tail -{lines}")
    assert error_of("2", "cat") == ""


@pytest.mark.parametrize(
    ("printed", "passes"),
    [
        ("[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0", False),
        ("[ERROR] [Help 1] http://cwiki.apache.org/confluence/display/MAVEN/MojoFailureException", False),
        ("[INFO] BUILD FAILURE\n[INFO] BUILD SUCCESS", True),
        ("1 failed in 0.01s\nBUILD FAILURE", True),
    ],
)
def test_mavens_closing_lines_decide_a_piped_check(project, printed, passes):
    project.write("mvnw", f"echo '{printed}'")
    assert result_of(project, command="sh mvnw -q test | tail")["passed"] is passes


@pytest.fixture
def suites(project):
    project.write("api/test_api.py", "def test_api():\n    assert False\n")
    project.write("web/test_web.py", "def test_web():\n    pass\n")
    return project


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        (f"{PYTEST} api | tail -1 && {PYTEST} web | tail -1", False),
        (f"for suite in api web; do {PYTEST} $suite | tail -1; done", False),
        (f'{PYTEST} api | tail -1; echo "exit $?"', False),
        (f"cd api && {PYTEST} 2>&1 | tail -c 1", False),
        (f"cd web && {PYTEST} -k 'web or api' 2>&1 | tail -c 1", True),
        ("sh piped.sh", False),
        ("sh both.sh {junit}", False),
        (f"{PYTEST} api; test $? = 1", True),
    ],
)
def test_a_failed_run_counts_wherever_the_shell_loses_it(suites, command, passes):
    suites.write("piped.sh", f"{PYTEST} api | tail -1")
    suites.write("both.sh", f"{PYTEST} api --junitxml=$1\n{PYTEST} web --junitxml=$1")
    assert result_of(suites, command=command)["passed"] is passes


def test_a_gate_does_not_believe_a_listing_that_a_filter_cut_the_failure_from(suites):
    run = run_tests("python -m pytest -v api web | grep -i passed", suites.root, 60)
    assert "its tests failed: 1 failed, 1 passed" in run.problem


@pytest.mark.parametrize(
    "command",
    [
        f"for suite in api web; do {PYTEST} $suite --junitxml={{junit}}; done",
        f"""{PYTEST} api "--junitxml={{junit}}"; {PYTEST} web '--junitxml={{junit}}' && cp {{junit}} kept""",
        [f"{PYTEST} api --junitxml={{junit}}", "python -m pytest -v web"],
    ],
)
def test_every_suites_tests_are_kept(suites, command):
    run = run_tests(command, suites.root, 60)
    assert run.problem == ""
    assert [(case.name, case.outcome) for case in run.cases] == [
        ("test_api", "failed"),
        ("test_web", "passed"),
    ]


def test_one_suite_that_cannot_be_believed_is_named(suites):
    run = run_tests(["true {junit}", "python -m pytest -v web"], suites.root, 60)
    assert run.problem.startswith("`true {junit}`: The command wrote no report")
