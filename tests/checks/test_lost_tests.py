"""No test is lost in silence: not in a nested project, behind a subtest, or in output that cannot be read."""

import json

import pytest

from tests.checks.sample_projects import lay_out
from tests.support import run_tests
from tests.toolchains import provide_toolchain, require_program
from vcsdd.codebase.runners.detection import propose_test_command
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Selection

GO_TEST = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {{ {} }}\n'
CRATE, RUST_TEST = '[package]\nname = "a"\n', "#[test]\nfn a() {}"
JAVA_TEST = "class ATest { @Test void a() {} }"
MOCHA = json.dumps({"scripts": {"test": "mocha"}})


def test_a_failure_in_a_nested_go_module_fails_verify(project):
    require_program("go")
    files = {
        "go.mod": "module example.com/shop\ngo 1.20\n",
        "a_test.go": GO_TEST.format(""),
        "x/y/z/go.mod": "module example.com/plugin\ngo 1.20\n",
        "x/y/z/a_test.go": GO_TEST.format('t.Error("wrong")'),
        "tools/go.mod": "module example.com/tools\n",
        "specs/shop/spec.md": "# Shop\n\n- **FR-001**: It MUST work.\n",
    }
    lay_out(files, project.root)

    outcome = project.run("verify", "specs/shop", "-f", "json")

    tests = {test["file"]: test["outcome"] for result in outcome.json["results"] for test in result["tests"]}
    assert (outcome.code, tests) == (1, {"a_test.go": "passed", "x/y/z/a_test.go": "failed"})
    suites = recognise(propose_test_command(project.root), project.root)
    assert [suite.holds("x/y/z/a_test.go") for suite in suites] == [False, True]


def test_a_stored_command_for_every_package_tests_a_nested_module_too(project):
    require_program("go")
    files = {
        ".vcsdd/config.yaml": "tests: {command: go test -v -tags slow ./...}\nmutation: {enabled: false}",
        "go.mod": "module example.com/shop\ngo 1.20\n",
        "a_test.go": GO_TEST.format(""),
        "x/y/go.mod": "module example.com/plugin\ngo 1.20\n",
        "x/y/z/a_test.go": "//go:build slow\n\n" + GO_TEST.format('t.Error("wrong")'),
    }
    lay_out(files, project.root)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Start")
    project.write("x/y/z/a.go", "package a\n")

    verified, judged = project.run("verify", "-f", "json"), project.run("gate", "-f", "json")

    assert [result["passed"] for result in verified.json["results"]] == [True, False]
    assert (judged.code, judged.json["tests"]) == (1, {"passed": 1, "failed": 1, "skipped": 0})
    project.write(".vcsdd/config.yaml", "tests: {command: go test -v .}")
    assert project.run("verify").code == 0


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        ({"go.mod": "", "test/e2e/go.mod": "", "test/e2e/a_test.go": GO_TEST.format("")}, ["test/e2e"]),
        ({"go.mod": "", "testdata/go.mod": "", "testdata/a_test.go": GO_TEST.format("")}, [""]),
        ({"Cargo.toml": CRATE, "a.rs": RUST_TEST, "b/Cargo.toml": CRATE, "b/a.rs": RUST_TEST}, ["", "b"]),
        (
            {"Cargo.toml": '[workspace]\nexclude = ["c"]', "fuzz/Cargo.toml": "[workspace]"}
            | {
                f"{crate}/{name}": text
                for crate in "bc"
                for name, text in [("Cargo.toml", CRATE), ("a.rs", RUST_TEST)]
            },
            ["", "c"],
        ),
        (
            {"pom.xml": "<module>b</module>", "b/pom.xml": "", "c/pom.xml": ""}
            | {f"{module}/src/test/ATest.java": JAVA_TEST for module in "bc"},
            ["", "c"],
        ),
        (
            {"manage.py": "import django", "b/pyproject.toml": ""}
            | dict.fromkeys(["shop/tests.py", "b/test_a.py"], "def test_a(): pass"),
            ["", "b"],
        ),
        (
            {"package.json": MOCHA, "b/package.json": MOCHA}
            | dict.fromkeys(["test/a.js", "b/test/a.js"], 'it("a", () => {});'),
            ["", "b"],
        ),
    ],
)
def test_a_nested_project_gets_a_command_if_it_has_tests_that_the_outer_one_leaves_out(
    tmp_path, files, folders
):
    lay_out(files, tmp_path)
    assert [suite.folder for suite in recognise(propose_test_command(tmp_path), tmp_path)] == folders


SUBTESTS = """import unittest
class Cart(unittest.TestCase):
    def test_rows(self):
        for row in (0, 1, 2):
            with self.subTest("a ] b)", row=row): self.assertEqual(row, 0)
    def test_passes(self): pass
    def test_fails(self): self.fail()
"""


@pytest.mark.parametrize("options", ["-v", "-v -rs", "-v --tb=no", "--junitxml={junit}"])
def test_a_failed_subtest_fails_its_test_in_a_file_with_a_space(tmp_path, options):
    lay_out({"test_my cart.py": SUBTESTS}, tmp_path)
    run = run_tests(f"python -m pytest {options}", tmp_path, 60)
    assert (run.problem, {case.file for case in run.cases}) == ("", {"test_my cart.py"})
    assert [case.id for case in run.cases if case.outcome == "passed"] == [
        "test_my cart.py::Cart::test_passes"
    ]


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("python -m pytest -v --tb=no -rN", "pytest counted 5 tests, but 3 could be read"),
        ("python -m unittest", "unittest counted 3 tests, but 2 could be read"),
        ("python -m unittest -v -k passes 2>&1 | sed 's/^Ran 1/Ran 2/'", "unittest counted 2 tests, but 1"),
    ],
)
def test_a_count_that_differs_from_the_tests_read_is_an_error(tmp_path, command, problem):
    lay_out({"test_cart.py": SUBTESTS}, tmp_path)
    assert problem in run_tests(command, tmp_path, 60).problem


def test_a_quoted_bar_is_no_pipe(project):
    project.write("test_a.py", "def test_a():\n    assert 1\n")
    command = "python -m pytest -qq -W 'ignore:a|b'"
    project.write("specs/a/acceptance.yaml", json.dumps({"checks": [{"id": "unit", "command": command}]}))
    assert project.run("verify", "specs/a").code == 0


@pytest.mark.parametrize(
    ("command", "is_error"),
    [
        ("sh run.sh", True),
        ("sh run.sh 2>&1 | tee log", True),
        ("sh run.sh | tail -5", False),
        ("python -m unittest", False),
    ],
)
def test_a_check_that_exits_0_fails_on_a_wrong_count_unless_it_cuts_or_lists_nothing(
    project, command, is_error
):
    project.write("test_a.py", "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n")
    project.write("run.sh", "python -m unittest -v 2>&1 | sed 's/^Ran 1/Ran 2/'")
    project.write("specs/a/acceptance.yaml", json.dumps({"checks": [{"id": "unit", "command": command}]}))
    outcome = project.run("verify", "specs/a")
    assert (outcome.code, "unittest counted 2 tests, but 1" in outcome.stdout) == (is_error, is_error)


def test_a_rust_binary_that_aborts_does_not_hide_behind_another_failure(tmp_path):
    require_program("cargo")
    files = {
        "Cargo.toml": CRATE,
        "src/lib.rs": "#[test] fn fails() { panic!() }",
        "tests/b.rs": "#[test] fn aborts() { std::process::exit(1) }",
    }
    lay_out(files, tmp_path)
    assert "cargo counted 2 tests, but 1" in run_tests("cargo test --no-fail-fast", tmp_path, 120).problem


def test_a_mocha_test_that_ends_the_process_fails(tmp_path):
    files = {"package.json": MOCHA, "test.js": 'it("exits", () => process.exit(0)); it("later", () => {});'}
    provide_toolchain(tmp_path, files)
    lay_out(files, tmp_path)
    run = run_tests("npm test", tmp_path, 60)
    assert (run.exit_code, [(case.name, case.outcome) for case in run.cases]) == (1, [("exits", "failed")])


def test_a_title_that_holds_the_projects_path_can_be_chosen_again(tmp_path):
    files = {"package.json": MOCHA, "test.js": "it(`reads ${__dirname}/a`, () => {});"}
    provide_toolchain(tmp_path, files)
    lay_out(files, tmp_path)
    cases = run_tests("npm test", tmp_path, 60).cases
    chosen = recognise("npm test", tmp_path)[0].command_for(Selection(cases))
    assert [case.name for case in run_tests(chosen, tmp_path, 60).cases] == ["reads <project>/a"]


def test_unittest_loses_no_test_to_the_output_around_it(tmp_path):
    tests = """import doctest, sys, unittest
sys.stderr.write("  Applying shop.0001_initial...")
class Cart(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): sys.stderr.write("tidied\\nand unfinished")
    def test_a(self): pass
class Tax(unittest.TestCase):
    def test_b(self): pass
def load_tests(loader, tests, pattern):
    tests.addTest(doctest.DocFileSuite("usage.txt"))
    return tests
"""
    lay_out({"test_cart.py": tests, "usage.txt": ">>> 1\n1\n"}, tmp_path)
    run = run_tests("python -m unittest -v", tmp_path, 60)
    assert (run.problem, [case.name for case in run.cases]) == ("", ["test_a", "test_b", "usage.txt"])
