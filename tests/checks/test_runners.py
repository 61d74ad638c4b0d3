"""Each real runner: its detection, its tests one by one, a run of chosen tests, and how each test failed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.checks.sample_projects import lay_out
from tests.support import run_tests
from tests.toolchains import provide_toolchain, require_program
from vcsdd.codebase.diagnostics.failures import how_it_failed
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.detection import propose_test_command, setups_for
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Selection, Setup
from vcsdd.codebase.test_runs import run_suite


def package(script):
    return json.dumps({"scripts": {"test": script}})


def javascript(script, imports, assertion):
    return {
        "package.json": package(script),
        "cart.js": "exports.first = (items) => items[0].price;",
        "test/a.test.js": f"""{imports}
const cart = require("../cart.js");
describe("cart (new)", () => {{
  test("passes", () => {{}});
  test("asserts", () => {{ {assertion}; }});
}});
test("crashes", () => {{ cart.first([]); }});
""",
        "test/b.test.js": f'{imports}\ntest("crashes", () => {{}});',
    }


PYTHON = {
    "cart.py": "def first(items):\n    return items[0]\n",
    "tests/test_cart.py": """import unittest
import cart
class CartTest(unittest.TestCase):
    def test_passes(self): print("unfinished", end="")
    def test_asserts(self): self.assertEqual(1, 2)
    def test_crashes(self): cart.first([])
""",
}
PLUGINS = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
JAVA_TEST = "src/test/java/shop/CartTest.java"
MAVEN = {
    "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId>"
    "<artifactId>shop</artifactId><version>1</version><properties><maven.compiler.source>8"
    "</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>"
    "<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>"
    "</dependency></dependencies><build><plugins>"
    + "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        for name, version in PLUGINS.items()
    )
    + "</plugins></build></project>",
    "src/main/java/shop/Cart.java": "package shop;\nclass Cart { static int first(int[] a) {return a[0];} }",
    JAVA_TEST: """package shop;
import org.junit.*;
public class CartTest {
  @Test public void passes() {}
  @Test public void asserts() { Assert.assertEquals(1, 2); }
  @Test public void crashes() { Cart.first(new int[0]); }
}""",
}
PROJECTS = {
    "pytest": PYTHON | {"pytest.ini": ""},
    "unittest": PYTHON,
    "vitest": javascript("TZ=UTC vitest run --globals test", "", "expect(1).toBe(2)"),
    "jest": javascript("jest --ci --coverage test/", "", "expect(1).toBe(2)"),
    "node:test": javascript(
        "node --test", 'const { describe, test } = require("node:test");', 'require("assert").equal(1, 2)'
    )
    | {"pyproject.toml": "[tool.ruff]"},
    "mocha": javascript("mocha --reporter dot", "const test = it;", 'require("assert").equal(1, 2)'),
    "go": {
        "go.mod": "module example.com/shop\ngo 1.20\n",
        "cart.go": "package shop\nfunc First(a []int) int { return a[0] }\n",
        "cart_test.go": """package shop
import "testing"
func TestPasses(t *testing.T) {}
func TestAsserts(t *testing.T) { t.Error("wrong") }
func TestCrashes(t *testing.T) { First(nil) }
""",
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": """pub fn first(a: &[i32]) -> i32 { a[0] }
#[cfg(test)]
mod tests {
    #[test] fn passes() { print!("unfinished"); }
    #[test] fn asserts() { println!("ok"); assert_eq!(1, 2); }
    #[test] fn crashes() { super::first(&[]); }
}
""",
    },
    "Maven": MAVEN,
}
# Other ways to run the same projects. Each must give the same tests, ids and kinds of failure.
OTHER_COMMANDS = [
    ("go", "go test -json ./..."),
    ("cargo", "cargo test -- --nocapture --test-threads=1"),
    ("cargo", "cargo test -- --nocapture"),
    ("cargo", "cargo nextest run --no-fail-fast --retries 1"),
    ("cargo", "cargo nextest run --no-fail-fast --no-capture"),
    ("pytest", "python -m pytest -v -s"),
]


def set_up(root, files):
    provide_toolchain(root, files)
    lay_out(files, root)
    return propose_test_command(root)


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_runner_is_detected_lists_its_tests_and_runs_a_chosen_one_in_a_copy(tmp_path, runner):
    root, copy = tmp_path / "project", tmp_path / "copy"
    root.mkdir()
    command = set_up(root, PROJECTS[runner])
    shutil.copytree(root, copy, symlinks=True)

    run = run_tests(command, root, 120)

    tests = [case for case in run.cases if not case.is_load_error]
    assert run.problem == ""
    assert len(tests) == (4 if "package.json" in PROJECTS[runner] else 3)
    assert all((root / case.file).is_file() for case in tests)
    failed = {case.name.lower()[-7:]: case for case in tests if case.outcome == "failed"}
    paths = ProjectPaths(root)
    kinds = {name: how_it_failed(case, paths, lambda file: "test" in file) for name, case in failed.items()}
    assert kinds == {"asserts": "assertion", "crashes": "error"}

    (invocation,) = recognise(command, root)
    chosen = invocation.command_for(Selection([failed["asserts"]]))
    rerun = run_suite(chosen, copy, 120, os.environ)

    assert (invocation.runner.name, rerun.problem) == (runner, "")
    ran = {case.id for case in rerun.cases if case.outcome != "skipped"}
    assert {name for name in ran if runner != "node:test" or "passes" not in name} == {failed["asserts"].id}


@pytest.mark.parametrize(("runner", "command"), OTHER_COMMANDS)
def test_another_form_of_output_gives_the_same_tests(tmp_path, runner, command):
    if "nextest" in command:
        require_program("cargo-nextest")
    usual = run_tests(set_up(tmp_path, PROJECTS[runner]), tmp_path, 120)

    run = run_tests(command, tmp_path, 120)

    def described(cases):
        paths = ProjectPaths(tmp_path)
        failed = (case for case in cases if case.outcome == "failed")
        kinds = {case.id: how_it_failed(case, paths, lambda file: "test" in file) for case in failed}
        return {case.id: (case.file, kinds.get(case.id, case.outcome)) for case in cases}

    assert (run.problem, described(run.cases)) == ("", described(usual.cases))
    (invocation,) = recognise(command, tmp_path)
    (chosen,) = (case for case in run.cases if case.name.lower().endswith("asserts"))
    rerun = run_suite(invocation.command_for(Selection([chosen])), tmp_path, 120, os.environ)
    assert [case.id for case in rerun.cases if case.outcome != "skipped"] == [chosen.id]


def test_a_django_site_below_the_top_is_run_by_its_manage_py(tmp_path):
    pytest.importorskip("django")
    tests = "from django.test import TestCase\nclass Cart(TestCase):\n    def test_a(self): pass\n"
    lay_out({"requirements.txt": "django", "web/shop/__init__.py": "", "web/shop/tests.py": tests}, tmp_path)
    lay_out({"web/blog/__init__.py": "", "web/blog/tests.py": tests}, tmp_path)
    subprocess.run([sys.executable, "-m", "django", "startproject", "config", tmp_path / "web"], check=True)
    command = propose_test_command(tmp_path)

    run = run_tests(command, tmp_path, 120)

    assert command == "cd web && python manage.py test -v 2 --noinput"
    assert [case.id for case in run.cases] == [
        f"web/{app}/tests.py::Cart::test_a" for app in ("blog", "shop")
    ]
    chosen = recognise(command, tmp_path)[0].command_for(Selection(run.cases[1:]))
    assert run_suite(chosen, tmp_path, 120, os.environ).cases == run.cases[1:]
    assert setups_for(command, tmp_path) == [
        Setup("python", "pip", "python -m pip install -r requirements.txt", "")
    ]


@pytest.mark.parametrize("script", ["mocha", "NODE_OPTIONS=--no-warnings mocha --expose-gc"])
def test_mocha_lists_the_tests_behind_a_broken_file_or_hook(tmp_path, script):
    files = {
        "package.json": package(script),
        "test/a.js": 'describe("open", () => { it("lost", () => {}); require("../absent.js"); });',
        "test/b.js": """let tries = 0;
describe("hook", () => { beforeEach(() => { null.x; }); it("one", () => {}); it("two", () => {}); });
it("slow", (done) => {}).timeout(1);
it("retried", function () { this.retries(1); if (!tries++) throw new Error(); });
it("later");
""",
    }
    run = run_tests(set_up(tmp_path, files), tmp_path, 120)

    cases = {case.id.removeprefix("test/b.js::"): case for case in run.cases}
    assert {name: case.outcome for name, case in cases.items()} == {
        **dict.fromkeys(["test/a.js", "hook > one", "hook > two", "slow"], "failed"),
        "retried": "passed",
        "later": "skipped",
    }
    assert (run.problem, cases["test/a.js"].is_load_error, cases["retried"].is_flaky) == ("", True, True)
    assert how_it_failed(cases["slow"], ProjectPaths(tmp_path), bool) == "timeout"


def test_a_maven_test_that_does_not_compile_is_a_load_error_and_old_reports_do_not_count(tmp_path):
    stale = '<testsuite><testcase classname="shop.CartTest" name="passes"/></testsuite>'
    files = {
        JAVA_TEST: MAVEN[JAVA_TEST].replace("first", "last"),
        "target/surefire-reports/TEST-a.xml": stale,
    }
    run = run_tests(set_up(tmp_path, MAVEN | files), tmp_path, 120)
    assert ([case.is_load_error for case in run.cases], run.problem) == ([True], "")
    assert "cannot find symbol" in run.cases[0].details


@pytest.mark.parametrize(
    ("runner", "command"),
    [
        ("jest", "JEST_JUNIT_OUTPUT_FILE={junit} npx --no-install jest --reporters=jest-junit"),
        ("node:test", "node --test --test-reporter=junit --test-reporter-destination={junit}"),
        ("node:test", "node --test --test-reporter=spec"),
    ],
)
def test_two_tests_of_one_name_stay_two_under_the_projects_own_reporter(tmp_path, runner, command):
    set_up(tmp_path, PROJECTS[runner])
    cases = run_tests(command, tmp_path, 120).cases
    assert {case.id: case.outcome for case in cases if case.name == "crashes"} == {
        "test/a.test.js::crashes": "failed",
        "test/b.test.js::crashes": "passed",
    }


def test_a_folder_of_reports_gives_only_what_this_run_wrote_and_marks_retried_tests(tmp_path):
    report = """<testsuite><testcase name="a"><failure/></testcase><testcase name="a"/>
        <testcase name="b"><flakyFailure/></testcase><testcase name="c"/></testsuite>"""
    lay_out({"new.txt": report, "out/old.xml": '<testsuite><testcase name="old"/></testsuite>'}, tmp_path)
    cases = run_tests("cp new.txt out/new.xml", tmp_path, 60, ["out"]).cases
    assert {case.id: case.is_flaky for case in cases} == {"a": True, "b": True, "c": False}
    assert "does not list each test" in run_tests("true", tmp_path, 60, ["out"]).problem


def test_several_suites_each_get_a_command_and_a_set_up(tmp_path):
    files = {"api/pyproject.toml": "", "api/uv.lock": "", "api/tests/test_a.py": "", "examples/a/go.mod": ""}
    lay_out(files | {"web/package.json": package("jest"), "web/pnpm-lock.yaml": ""}, tmp_path)
    commands = propose_test_command(tmp_path)
    assert commands == [
        "cd api && uv run python -m pytest --junitxml={junit}",
        "cd web && pnpm exec jest --json",
    ]
    assert setups_for(commands, tmp_path) == [
        Setup("python", "uv", "uv sync --locked --all-extras", "api"),
        Setup("node", "pnpm", "pnpm install --frozen-lockfile", "web"),
    ]


@pytest.mark.parametrize(
    ("command", "derived"),
    [
        (
            "cd api && A='b c' uv run --with pytest pytest -q tests -m 'not slow' --cov src 2>&1 | tail",
            "cd api && A='b c' uv run --with pytest pytest -q -m 'not slow' --junitxml={junit} a.py",
        ),
        ("(cd web && ls); pytest -n 2 -x tests/", "pytest -n 2 -x --junitxml={junit} api/a.py"),
        ("pip install pytest && make test", None),
    ],
)
def test_a_command_for_chosen_files_keeps_the_projects_settings(tmp_path, command, derived):
    commands = [found.command_for(Selection(files=["api/a.py"])) for found in recognise(command, tmp_path)]
    assert commands == ([derived] if derived else [])


def test_any_runners_test_that_does_not_compile_is_a_load_error(tmp_path):
    require_program("javac")
    lay_out({"test/CartTest.java": "class CartTest { Cart cart; }"}, tmp_path)
    run = run_tests("javac test/CartTest.java && ./run-tests", tmp_path, 60, ["out"])
    assert ([case.is_load_error for case in run.cases], run.problem) == ([True], "")


def test_a_damaged_manifest_is_named(tmp_path, caplog):
    lay_out({"package.json": '{"scripts": {"test": "jest"},}'}, tmp_path)
    assert propose_test_command(tmp_path) is None
    assert "package.json" in caplog.text
