"""What each test executes, recorded under the real runners."""

import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.toolchains import node_program, provide_toolchain, require_program
from vcsdd.codebase.execution.particular import particular_functions
from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Selection
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.workspace.folder import Workspace

# Set OTHER_PYTHONS, separated like PATH, to try more interpreters. They need pytest and pytest-xdist.
PYTHONS = [sys.executable, *filter(None, os.environ.get("OTHER_PYTHONS", "").split(os.pathsep))]
PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider"

SHOP = '''"""Prices."""
from __future__ import annotations


def rate():
    return 2


RATE = rate()


def shipping(total):
    """Free from 50."""
    if total >= 50:
        return 0
    return 5


def tax(total): return total * RATE


async def stock():
    return 3


def connect():
    """This is only a stub."""


class Till:
    def __del__(self):
        print("closed")
'''
SHOP_TESTS = """import asyncio, multiprocessing, subprocess, sys, threading
import pytest
import shop

@pytest.mark.parametrize("total", [10, 50], ids=["small", "große"])
def test_shipping(total):
    assert shop.shipping(total) == 0

def test_thread():
    thread = threading.Thread(target=shop.tax, args=[1])
    thread.start()
    thread.join()

def test_asyncio():
    assert asyncio.run(shop.stock()) == 3

def test_script():
    ran = subprocess.run([sys.executable, "src/cli.py"], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("closed\\n", "")

def test_own_path():
    subprocess.run([sys.executable, "-c", "import shop; shop.tax(1)"], check=True, env={"PYTHONPATH": "src"})

def test_fork():
    child = multiprocessing.get_context("fork").Process(target=shop.tax, args=[1])
    child.start()
    child.join()

def test_late_import():
    import late

@pytest.fixture(scope="module")
def database():
    return shop.connect()

class TestOrders:
    def test_first(self, database): pass
    def test_second(self, database): pass
"""
PYTHON_PROJECT = {
    "src/shop.py": SHOP,
    "src/cli.py": "import shop\n\ndef main():\n    shop.tax(1)\n\nmain()\ntill = shop.Till()\n",
    "src/late.py": "import shop\n\nLIMIT = shop.rate()\n",
    "src/unused.py": "LIMIT = 1\n",
    "tests/test_shop.py": SHOP_TESTS,
}


def recorded(project, command, files, budget=100, folder=None, env=(), **options):
    """Write the files, and record a run of those that hold tests."""
    for name, text in files.items():
        project.write(name, text)
    provide_toolchain(project.root, files)
    written = WrittenTests(project.root, Workspace(project.root).config)
    selection = Selection(files=[name for name in files if written.in_file(name)])
    invocation = recognise(command, folder or project.root)[0]
    record = record_execution(invocation, selection, written, os.environ | dict(env), budget, **options)
    return record, written


def by_test(record, written):
    """What all the cases of each written test executed."""
    reported, parts = ReportedTests(written, record.cases), defaultdict(list)
    for case in record.cases:
        if case.id in record.by_case and (test := reported.test_of(case)):
            parts[test.id].append(record.by_case[case.id])
    return {test: Executed.joined(own) for test, own in parts.items()}


def grains(record):
    return {ran.grain for ran in record.by_case.values()}


def called(record, written):
    """The names of the functions that each test called."""
    assert record.problem == ""
    return {
        test.rpartition("::")[2]: [function.definition.name for function in ran.functions(written.sources)]
        for test, ran in by_test(record, written).items()
    }


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("options", ["", "-n 2"])
def test_each_of_pytests_cases_has_its_own_lines_wherever_they_ran(project, python, options):
    command = f"PYTHONPATH=src PYTEST_DISABLE_PLUGIN_AUTOLOAD= {python} -m pytest {options}"
    record, written = recorded(project, command, PYTHON_PROJECT)
    assert called(record, written) == {
        "test_shipping": ["shipping"],
        "test_thread": ["tax"],
        "test_asyncio": ["stock"],
        "test_script": ["main", "tax"],
        "test_own_path": ["tax"],
        "test_fork": ["tax"],
        "test_late_import": [],
        "test_first": ["connect"],
        "test_second": ["connect"],
    }
    assert [case.name for case in record.cases if case.outcome != "passed"] == ["test_shipping[small]"]
    rows = {case.outcome: record.by_case[case.id].lines for case in record.cases if "shipping" in case.id}
    assert rows == {"failed": {"src/shop.py": {14, 16}}, "passed": {"src/shop.py": {14, 15}}}
    assert [function.id for function in record.at_import.functions(written.sources)] == ["src/shop.py::rate"]
    assert record.loaded == {"src/shop.py", "src/cli.py", "src/late.py"}
    assert grains(record) == {"test"}


@pytest.mark.parametrize("python", PYTHONS)
def test_unittest_is_recorded_with_the_projects_own_sitecustomize_and_nothing_of_vcsdds(project, python):
    tests = """import builtins, sys, unittest
import shop

class Shop(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        shop.connect()

    async def test_stock(self):
        self.assertEqual(await shop.stock(), 3)

    def test_surroundings(self):
        self.assertTrue(builtins.CUSTOMISED and sys.modules["sitecustomize"].builtins)
        self.assertEqual((shop.__doc__, shop.shipping.__doc__), ("Prices.", "Free from 50."))
        self.assertIsNone(sys.gettrace())
        self.assertFalse({"vcsdd", "pydantic", "json"} & set(sys.modules))
"""
    customise = "import builtins\nbuiltins.CUSTOMISED = True\n"
    files = {"src/shop.py": SHOP, "src/sitecustomize.py": customise, "tests/test_shop.py": tests}
    command = f"{python} -m unittest discover -s tests"
    record, written = recorded(project, command, files, env={"PYTHONPATH": str(project.root / "src")})
    assert called(record, written) == {"test_stock": ["stock", "connect"], "test_surroundings": ["connect"]}
    assert {case.outcome for case in record.cases} == {"passed"}
    assert {path.name for path in project.root.rglob("*.py*")} == {Path(name).name for name in files}


SMALL = {"src/shop.py": SHOP, "tests/test_tax.py": "import shop\n\ndef test_tax():\n    assert shop.tax(1)\n"}


def test_a_copy_whose_tests_load_the_original_code_is_exposed(project, tmp_path_factory):
    for name, text in SMALL.items():
        project.write(name, text)
    copy = shutil.copytree(project.root, tmp_path_factory.mktemp("scratch") / "copy")
    record, _ = recorded(project, PYTEST, SMALL, folder=copy, env={"PYTHONPATH": str(project.root / "src")})
    assert record.loaded == set()


def test_a_coverage_tool_in_the_command_is_given_another_data_file(project):
    files = SMALL | {"cover.sh": 'echo few > "$COVERAGE_FILE"; "$@"', "all data": "every test"}
    record, written = recorded(
        project, f"PYTHONPATH=src COVERAGE_FILE='all data' sh cover.sh {PYTEST}", files
    )
    assert called(record, written) == {"test_tax": ["tax"]}
    assert project.read("all data") == "every test"


@pytest.mark.parametrize(
    ("command", "budget", "reason"),
    [
        (f"{sys.executable} -I -m unittest", 100, "did not load the recorder"),
        (f"sleep 30 && {PYTEST}", 0.2, "did not finish in the time allowed"),
        ("cargo test", 100, "cannot record what tests execute under cargo"),
    ],
)
def test_what_cannot_be_recorded_is_said_in_words(project, command, budget, reason):
    record, _ = recorded(project, command, SMALL, budget)
    assert reason in record.problem
    assert record.by_case == {}


SCRIPT = """// 🛒🛒🛒🛒🛒🛒🛒🛒🛒🛒🛒🛒
const RATE = 2;
function shipping(total) {
  if (total >= 50) {
    return 0;
  }
  return 5;
}
const tax = (total) => total * RATE;
"""


def javascript(script, head, exports="export { shipping, tax };", suffix="mjs"):
    """A package with a failing test and a passing one."""
    tests = """
test("ships", () => { if (shipping(10) !== 0) throw new Error("not free"); });
test("taxes", () => { tax(1); });
"""
    return {
        "package.json": f'{{"scripts": {{"test": "{script}"}}}}',
        f"src/shop.{suffix}": SCRIPT + exports,
        f"test/shop.test.{suffix}": head + tests,
    }


IMPORT = 'import { shipping, tax } from "../src/shop.mjs";'
NODE = javascript("node --test", f'import test from "node:test"; {IMPORT}')
VITEST = javascript("vitest run --coverage", f'import {{ test }} from "vitest"; {IMPORT}')
REQUIRE = 'const { shipping, tax } = require("../src/shop.js");'
JEST = javascript("jest", REQUIRE, "module.exports = { shipping, tax };", "js")
MOCHA = javascript("nyc --check-coverage mocha", f"const test = it; {IMPORT}")


@pytest.mark.parametrize("files", [NODE, VITEST, JEST, MOCHA], ids=["node", "vitest", "jest", "mocha"])
def test_javascript_tests_are_told_apart_by_their_runners_own_coverage(project, files):
    record, written = recorded(project, "npm test", files)
    assert called(record, written) == {"ships": ["shipping"], "taxes": ["tax"]}
    (source,) = record.loaded
    (failure,) = (case for case in record.cases if case.outcome == "failed")
    assert record.by_case[failure.id].lines[source] & {2, 4, 5, 7} == {4, 7}
    assert 2 in record.at_import.lines[source]
    assert grains(record) == {"test"}
    assert set(os.listdir(project.root)) <= {"package.json", "src", "test", "node_modules", ".git", ".vcsdd"}


@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("mocha -r tsx test/*.ts", "const test = it;"),
        ("tsx --test test/*.ts", 'import test from "node:test";'),
    ],
    ids=["mocha", "node"],
)
def test_typescript_is_followed_through_its_loaders_source_map(project, script, head):
    node_program("tsx")
    files = javascript(script, head + IMPORT.replace(".mjs", ""), suffix="ts")
    files["src/shop.ts"] = files["src/shop.ts"].replace("(total)", "(total: number)")
    record, written = recorded(project, "npm test", files)
    assert called(record, written) == {"ships": ["shipping"], "taxes": ["tax"]}
    assert by_test(record, written)["test/shop.test.ts::ships"].lines["src/shop.ts"] & {2, 4, 5, 7} == {4, 7}
    assert 2 in record.at_import.lines["src/shop.ts"]


def test_mocha_credits_a_test_with_its_hooks_and_the_processes_that_it_starts(project):
    tests = """
describe("with a hook", () => {
  before(() => shipping(1));
  it("first", () => {});
  it("second", () => {});
});
const { execFileSync } = require("child_process");
it("starts", () => { execFileSync("node", ["-e", 'require("./src/shop.js").tax(1)']); });
it("idles", () => {});
"""
    files = JEST | {"test/shop.test.js": REQUIRE + tests}
    record, written = recorded(project, "npx mocha --timeout 60000", files, narrowing=0)
    ran = {test.rpartition("::")[2]: executed for test, executed in by_test(record, written).items()}
    assert {
        test: [found.definition.name for found in ran[test].functions(written.sources)] for test in ran
    } == {
        "with a hook > first": ["shipping"],
        "with a hook > second": ["shipping"],
        "starts": ["tax"],
        "idles": [],
    }


def test_with_no_time_to_tell_tests_apart_the_record_says_so_and_credits_no_requirement_with_anothers(
    project,
):
    record, written = recorded(project, "npm test", NODE, narrowing=0)
    assert called(record, written) == {"ships": ["shipping", "tax"], "taxes": ["shipping", "tax"]}
    assert grains(record) == {"file"}
    ships, taxes = by_test(record, written)
    chosen = particular_functions(
        by_test(record, written), {"FR-1": [ships], "FR-2": [ships, taxes]}, written
    )
    assert chosen == {"FR-2": ["src/shop.mjs::shipping", "src/shop.mjs::tax"]}


@pytest.mark.parametrize("shift", [0, 20], ids=["in place", "moved with no source map"])
def test_a_components_script_is_recorded_only_where_the_coverage_fits_its_lines(project, shift):
    files = javascript("vitest run", f'import {{ test }} from "vitest"; {IMPORT.replace(".mjs", ".vue")}')
    files["src/shop.vue"] = f"<script>{files.pop('src/shop.mjs')}</script>"
    files["vitest.config.mjs"] = f"""
const compile = (text) => ({{ code: "\\n".repeat({shift}) + text.replace(/<.?script>/g, ""), map: null }});
const transform = (text, id) => (id.endsWith(".vue") ? compile(text) : null);
export default {{ plugins: [{{ name: "vue", transform }}] }};
"""
    record, written = recorded(project, "npm test", files, narrowing=0)
    if shift:
        assert (record.problem, record.by_case) == ("The coverage of shop.vue does not fit its lines.", {})
    else:
        assert called(record, written)["ships"] == ["shipping", "tax"]


def test_vitest_without_a_coverage_package_names_it(project):
    files = {name: text for name, text in VITEST.items() if name != "package.json"}
    record, _ = recorded(project, "npx vitest run", files)
    assert "@vitest/coverage-v8" in record.problem


def test_go_tests_are_followed_into_other_packages(project):
    require_program("go")
    files = {
        "go.mod": "module example.test/shop\n\ngo 1.20\n",
        "tax/tax.go": "package tax\n\nfunc Of(total int) int { return total * 2 }\n",
        "shop.go": 'package shop\n\nimport "example.test/shop/tax"\n\n'
        "func Gross(total int) int {\n\treturn total + tax.Of(total)\n}\n\n"
        "func Shipping() int { return 5 }\n",
        "shop_test.go": 'package shop\n\nimport "testing"\n\nfunc TestGross(t *testing.T) { Gross(1) }\n\n'
        "func TestShipping(t *testing.T) {\n"
        '\tt.Run("small", func(t *testing.T) { t.Error(Shipping()) })\n}\n',
    }
    record, written = recorded(project, "go test -coverprofile=cover.out ./...", files)
    assert called(record, written) == {"TestGross": ["Gross", "Of"], "TestShipping": ["Shipping"]}
    assert not (project.root / "cover.out").exists()
