"""A runner that is kept alive, or that has a second copy beside it, must judge as a fresh process does."""

import os
from collections import defaultdict

import pytest

from tests.toolchains import node_file, provide_toolchain

PYTHON = """\
import functools

LIMIT = 20


def doubled(function):
    factor = 2
    return lambda: function() * factor


@doubled
def boxes():
    return 4


def cost(items=30):
    return items


@functools.cache
def rate():
    return 6


def expected():
    return 7


def in_child():
    return 8


def steps():
    waiting = 1
    while waiting:
        waiting = 0
    return waiting


def loose():
    return 9
"""
PYTHON_CHECKS = {
    "import": "shop.LIMIT == 20",
    "decorator": "shop.boxes() == 8",
    "default": "shop.cost() == 30",
    "cache": "shop.rate() == 6",
    "loading": "EXPECTED == 7",
    "child": 'check_output([sys.executable, "-c", "import shop; print(shop.in_child())"]).strip() == b"8"',
    "endless": "shop.steps() == 0",
    "loose": "shop.loose() is not None",
}
PYTHON_TOP = """\
import os, sys, unittest, shop
from subprocess import check_output
with open(os.environ["STARTS"], "a") as starts:
    print(os.getpid(), file=starts)
shop.rate()
EXPECTED = shop.expected()
class TestShop(unittest.TestCase):
"""
JAVASCRIPT = """\
const LIMIT = 20;
function doubled(wrapped) {
  const factor = 2;
  return () => wrapped() * factor;
}
const boxes = doubled(() => 4);
const usual = () => 30;
function cost(items = usual()) {
  return items;
}
let cached;
function rate() {
  return (cached ??= 6);
}
function expected() {
  return 7;
}
function inChild() {
  return 8;
}
function steps() {
  let waiting = 1;
  while (waiting) waiting = 0;
  return waiting;
}
function loose() {
  return 9;
}
"""
NAMES = "{ LIMIT, boxes, cost, rate, expected, inChild, steps, loose };\n"
JAVASCRIPT_TESTS = """\
shop.rate();
const EXPECTED = shop.expected();
const child = "import('./shop.js').then((shop) => process.stdout.write(`${shop.inChild()}`))";
describe("shop [all]", () => {
  test("import", () => { expect(shop.LIMIT).toBe(20); });
  test("decorator", () => { expect(shop.boxes()).toBe(8); });
  test("default", () => { expect(shop.cost()).toBe(30); });
  test("cache", () => { expect(shop.rate()).toBe(6); });
  test("loading", () => { expect(EXPECTED).toBe(7); });
  test("child", () => {
    // Jest's coverage sees nothing of another process.
    shop.inChild();
    expect(`${processes.execFileSync(process.execPath, ["-e", child])}`).toBe("8");
  });
  test("endless", () => { expect(shop.steps()).toBe(0); });
  test("loose", () => { expect(shop.loose()).toBeDefined(); });
});
"""
PYTHON_TESTS = PYTHON_TOP + "".join(
    f"    def test_{name}(self):\n        assert {check}\n" for name, check in PYTHON_CHECKS.items()
)
IN_PYTHON = {"shop.py": PYTHON, "test_shop.py": PYTHON_TESTS}
IN_VITEST = {
    "shop.js": f"{JAVASCRIPT}export {NAMES}",
    "shop.test.js": 'import { describe, expect, test } from "vitest";\nimport * as shop from "./shop.js";\n'
    'import processes from "node:child_process";\nimport fs from "node:fs";\n'
    "fs.appendFileSync(process.env.STARTS, `${process.ppid}\\n`);\n" + JAVASCRIPT_TESTS,
}
IN_JEST = {
    "shop.js": f"{JAVASCRIPT}module.exports = {NAMES}",
    "shop.test.js": 'const shop = require("./shop.js"), processes = require("node:child_process");\n'
    'require("node:fs").appendFileSync(process.env.STARTS, `${process.pid}\\n`);\n' + JAVASCRIPT_TESTS,
}
PYTEST = "python -m pytest --junitxml={junit}"
VITEST = "node_modules/.bin/vitest run --reporter=junit --outputFile={junit}"
JEST = "node_modules/.bin/jest --json"
PROJECTS = {
    "pytest": (PYTEST, {}, IN_PYTHON),
    "unittest": ("python -m unittest -v", {}, IN_PYTHON),
    "vitest": (VITEST, {"package.json": '{"type": "module"}'}, IN_VITEST),
    "jest": (JEST, {"package.json": "{}"}, IN_JEST),
}
# By the number that is mutated, what a fresh process makes of that.
OUTCOMES = {number: {"caught"} for number in ("20", "2", "4", "30", "6", "7", "8")} | {
    "0": {"timeout"},
    "9": {"survived"},
}


@pytest.fixture
def mutate(project, change, tmp_path_factory, monkeypatch):
    """Gives the outcomes by the mutated code, and how often the runner started for each mutant."""

    def run(command, before, after):
        starts = tmp_path_factory.mktemp("log") / "starts"
        starts.touch()
        monkeypatch.setenv("STARTS", str(starts))
        monkeypatch.setenv("VCSDD_MUTATION_WRITABLE", str(starts.parent))
        if command == VITEST:
            # With no coverage provider, nothing records what the tests execute.
            (project.root / "node_modules/.bin").mkdir(parents=True)
            for name, inside in {"vitest": "/package.json", ".bin/vitest": ""}.items():
                installed = str(node_file(name + inside)).removesuffix(inside)
                (project.root / "node_modules" / name).symlink_to(installed)
            project.write(".gitignore", "node_modules\n")
        else:
            provide_toolchain(project.root, before)
        mutants = change(before, after, command)("--budget", "300").json["mutants"]
        outcomes = defaultdict(set)
        for mutant in mutants:
            outcomes[mutant["original"]].add(mutant["outcome"])
        return outcomes, len(set(starts.read_text().split())) / len(mutants)

    return run


@pytest.mark.parametrize("runner", PROJECTS)
def test_code_that_a_live_runner_could_miss_gets_the_outcome_of_a_fresh_process(mutate, runner):
    outcomes, starts_for_each_mutant = mutate(*PROJECTS[runner])

    assert {number: outcomes[number] for number in OUTCOMES} == OUTCOMES
    assert starts_for_each_mutant < 1


def test_xdist_in_addopts_does_not_keep_pytest_from_staying_alive(mutate):
    shop = "def cost(items):\n    return items * 3 + 4 if items > 5 else 6\n\ndef loose():\n    return 9\n"
    tests = """import os, shop
with open(os.environ["STARTS"], "a") as starts:
    print(os.getpid(), file=starts)
def test_cost():
    assert shop.cost(10) == 34 and shop.loose()
"""

    outcomes, starts_for_each_mutant = mutate(
        PYTEST,
        {"pytest.ini": "[pytest]\naddopts = -p xdist.plugin -n 1\n"},
        {"shop.py": shop, "test_shop.py": tests},
    )

    assert (outcomes["4"], "survived" in outcomes["9"]) == ({"caught"}, True)
    assert starts_for_each_mutant < 0.5


SHOP = "def cost(items):\n    return items * 3 + 4 if items > 5 else 6\n"


def test_a_library_that_a_test_imports_late_is_not_imported_again_for_each_mutant(mutate):
    tests = """import os, sys, shop
def test_cost():
    if "colorsys" not in sys.modules:
        with open(os.environ["STARTS"], "a") as starts:
            print(os.getpid(), file=starts)
    import colorsys
    assert shop.cost(10) == 34
"""

    outcomes, imports_for_each_mutant = mutate(PYTEST, {}, {"shop.py": SHOP, "test_shop.py": tests})

    assert outcomes["4"] == {"caught"}
    assert imports_for_each_mutant < 0.6


def test_a_test_that_fails_once_a_library_is_loaded_catches_no_mutant_by_that(mutate):
    tests = """import sys, shop
def test_cost():
    assert "colorsys" not in sys.modules
    import colorsys
    assert shop.cost(10) is not shop
"""

    outcomes, _ = mutate(PYTEST, {}, {"shop.py": SHOP, "test_shop.py": tests})

    assert outcomes["4"] == outcomes["3"] == {"survived"}


NEEDS_THE_FIRST = """import shop
seen = []
def test_a():
    seen.append(1)
def test_b():
    assert shop.cost(10) is not shop and seen
"""
SPOILT_BY_THE_LAST = """import shop
seen = []
def test_a():
    assert shop.cost(10) is not shop and shop.other() is not shop and not seen
def test_b():
    seen.append(shop.cost(10))
"""


@pytest.mark.parametrize("tests", [NEEDS_THE_FIRST, SPOILT_BY_THE_LAST], ids=["needs", "spoilt"])
def test_a_test_that_fails_only_for_the_order_of_the_tests_catches_nothing(mutate, tests):
    shop = "def cost(items):\n    return items + 4\n\ndef other():\n    return 9\n"

    outcomes, _ = mutate(PYTEST, {}, {"shop.py": shop, "test_shop.py": tests})

    assert "caught" not in set().union(*outcomes.values())
    assert outcomes["4"] == {"survived"}


@pytest.mark.parametrize(
    ("check", "outcome", "is_worker_kept"),
    [
        ("expect(cost(10)).toBe(34)", "caught", True),
        ("cost(10); expect((globalThis.runs = (globalThis.runs ?? 0) + 1)).toBe(1)", "survived", False),
    ],
)
def test_vitest_keeps_a_worker_only_for_tests_that_pass_there_again(mutate, check, outcome, is_worker_kept):
    files = {
        "shop.js": "export function cost(items) {\n  return items > 5 ? items * 3 + 4 : 6;\n}\n",
        "shop.test.js": 'import { expect, test } from "vitest";\nimport { cost } from "./shop.js";\n'
        'import fs from "node:fs";\nfs.appendFileSync(process.env.STARTS, `${process.pid}\\n`);\n'
        f'test("cost", () => {{ {check}; }});\n',
    }

    outcomes, workers_for_each_mutant = mutate(VITEST, {"package.json": '{"type": "module"}'}, files)

    assert outcomes["4"] == outcomes["3"] == {outcome}
    assert (workers_for_each_mutant < 1) == is_worker_kept


ASSERTS_RATE = 'test("rate", () => { expect(RATE).toBe(6); });\n'


@pytest.mark.parametrize(
    ("command", "before"),
    [
        pytest.param(
            JEST,
            {"jest.config.js": 'module.exports = { globals: { RATE: require("./shop.cjs").rate } };'},
            id="jest's settings",
        ),
        pytest.param(
            VITEST,
            {
                "vitest.config.mjs": 'import shop from "./shop.cjs";\n'
                "export default { define: { RATE: shop.rate }, test: { globals: true } };"
            },
            id="vitest's settings",
        ),
        pytest.param(
            VITEST,
            {
                "vitest.config.mjs": "export default { test: { globals: true, "
                'globalSetup: "./tests/start.mjs", setupFiles: "./tests/each.mjs" } };',
                "tests/start.mjs": 'import shop from "../shop.cjs";\n'
                "export default () => { process.env.RATE = shop.rate; };",
                "tests/each.mjs": "globalThis.RATE = +process.env.RATE;",
            },
            id="a global set-up",
        ),
        pytest.param(
            f"cp shop.cjs built.cjs && {JEST}",
            {"tests/each.js": 'global.RATE = require("../built.cjs").rate;'}
            | {"jest.config.js": 'module.exports = { setupFiles: ["./tests/each.js"] };'},
            id="a build",
        ),
    ],
)
def test_code_that_a_runner_reads_only_as_it_starts_is_still_caught(mutate, command, before):
    after = {"shop.cjs": "exports.rate = 6;\n", "shop.test.js": ASSERTS_RATE}

    outcomes, _ = mutate(command, {"package.json": "{}", **before}, after)

    assert outcomes["6"] == {"caught"}


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")
@pytest.mark.parametrize("passes_in_second_copy", [True, False])
def test_a_long_run_keeps_a_second_copy_only_if_the_tests_pass_there_too(change, passes_in_second_copy):
    shop = "".join(f"RATE_{number} = {number}\n" for number in range(2, 18))
    tests = f"""import os, unittest, shop
class TestShop(unittest.TestCase):
    def test_rates(self):
        assert {passes_in_second_copy} or os.environ["VCSDD_SCRATCH"].endswith("0")
        assert shop.RATE_2 == 2
"""

    outcome = change({}, {"shop.py": shop, "test_shop.py": tests}, "python -m unittest -v")("--budget", "300")

    assert ("two mutants now run at once" in outcome.stderr) == passes_in_second_copy
    caught = {mutant["original"] for mutant in outcome.json["mutants"] if mutant["outcome"] == "caught"}
    assert caught == {"2"}
