"""With each real runner: FR-001 has a sound test, and FR-002 a hollow one."""

import pytest

from tests.mutation.conftest import verdicts
from tests.toolchains import provide_toolchain

PYTHON = "def cost(items):\n    return items - 5\n\n\ndef delivery():\n    return 3\n"
JAVASCRIPT = "function cost(items) {\n  return items - 5;\n}\nfunction delivery() {\n  return 3;\n}\n"
COMMON_JS = JAVASCRIPT + "module.exports = { cost, delivery };\n"
EXPECTING = """
test("FR-001 cost", () => { expect(cost(30)).toBe(25); });
test("FR-002 delivery", () => { expect(delivery()).toBeDefined(); });
"""
ASSERTING = """const test = require("node:test"), assert = require("node:assert");
test("FR-001 cost", () => { assert.equal(cost(30), 25); });
test("FR-002 delivery", () => { assert.ok(delivery() !== null); });
"""
REQUIRE = 'const { cost, delivery } = require("./shop.js");\n'
PROJECTS = {
    "pytest": (
        "python -m pytest --junitxml={junit}",
        {"shop.py": ""},
        {
            "shop.py": PYTHON,
            "test_shop.py": "import shop\n\ndef test_fr_001():\n    assert shop.cost(30) == 25\n\n"
            "def test_fr_002():\n    assert shop.delivery() is not None\n",
        },
    ),
    "unittest": (
        None,
        {},
        {
            "shop.py": PYTHON,
            "test_shop.py": "import unittest, shop\n\nclass Shop(unittest.TestCase):\n"
            "    def test_fr_001(self):\n        self.assertEqual(shop.cost(30), 25)\n\n"
            "    def test_fr_002(self):\n        self.assertIsNotNone(shop.delivery())\n",
        },
    ),
    "vitest": (
        "npx vitest run --reporter=junit --outputFile={junit}",
        {"package.json": '{"type": "module"}'},
        {
            "shop.js": JAVASCRIPT.replace("function", "export function"),
            "shop.test.js": 'import { test, expect } from "vitest";\n'
            'import { cost, delivery } from "./shop.js";\n' + EXPECTING,
        },
    ),
    "jest": (
        "npx jest --json",
        {"package.json": "{}"},
        {"shop.js": COMMON_JS, "shop.test.js": REQUIRE + EXPECTING},
    ),
    "node:test": (
        "npm test",
        {"package.json": '{"scripts": {"test": "node --test"}}'},
        {
            "shop.js": COMMON_JS,
            "shop.test.js": REQUIRE + ASSERTING,
        },
    ),
    "mocha": (
        None,
        {"package.json": '{"scripts": {"lint": "false", "test": "npm run lint && mocha *.test.js"}}'},
        {
            "shop.js": COMMON_JS,
            "shop.test.js": REQUIRE + ASSERTING.replace('require("node:test")', "it"),
        },
    ),
    "vue": (
        "npm test",
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "load.js": 'require.extensions[".vue"] = (module, file) => module._compile('
            'require("fs").readFileSync(file, "utf8").split(/<.?script>/)[1], file);',
        },
        {
            "shop.vue": f"<template><p>3 days</p></template>\n<script>\n{COMMON_JS}</script>\n",
            "shop.test.js": 'require("./load.js");\n' + REQUIRE.replace(".js", ".vue") + ASSERTING,
        },
    ),
    "go": (
        "go test -v ./...",
        {"go.mod": "module example.com/shop\n\ngo 1.20\n", "shop.go": "package shop\n"},
        {
            "shop.go": "package shop\n\nfunc Cost(items int) int {\n\treturn items - 5\n}\n\n"
            "func Delivery() int {\n\treturn 3\n}\n",
            "shop_test.go": 'package shop\n\nimport "testing"\n\n// FR-001\nfunc TestCost(t *testing.T) {\n'
            '\tif Cost(30) != 25 {\n\t\tt.Error("wrong")\n\t}\n}\n\n'
            "// FR-002\nfunc TestDelivery(t *testing.T) {\n\t_ = Delivery()\n}\n",
        },
    ),
    "cargo": (
        "cargo test --offline",
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": ""},
        {
            "src/lib.rs": "pub fn cost(items: i32) -> i32 {\n    items - 5\n}\n\n"
            "pub fn delivery() -> i32 {\n    3\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n"
            "    #[test]\n    fn fr_001() {\n        assert_eq!(cost(30), 25);\n    }\n\n"
            "    #[test]\n    fn fr_002() {\n        assert!(delivery() < 1000);\n    }\n}\n",
        },
    ),
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_sound_test_is_told_from_a_hollow_one(project, change, runner):
    command, before, after = PROJECTS[runner]
    provide_toolchain(project.root, before)
    mutate = change(before, after, command)
    files = project.snapshot()

    outcome = mutate("--budget", "300")

    assert (outcome.code, outcome.json["verdict"]) == (1, "caught"), outcome.stdout
    assert verdicts(outcome) == ["caught", "hollow"], outcome.stdout
    survivors = [mutant for mutant in outcome.json["mutants"] if mutant["outcome"] == "survived"]
    assert [mutant["original"] for mutant in survivors] == ["3", "3"]
    assert {
        name: data for name, data in project.snapshot().items() if ".vcsdd/" not in name
    }.items() <= files.items()


@pytest.mark.parametrize(
    "body",
    [
        'vi.spyOn(shop, "delivery").mockReturnValue(3); expect(shop.delivery()).toBe(3);',
        "try { expect(delivery()).toBe(3); } catch {}",
    ],
)
def test_a_mock_or_a_catch_around_the_subject_is_hollow_with_no_coverage_tool(project, change, body):
    command, before, after = PROJECTS["vitest"]
    provide_toolchain(project.root, before)
    tests = after["shop.test.js"].replace("expect(delivery()).toBeDefined();", body)
    tests = 'import { vi } from "vitest";\nimport * as shop from "./shop.js";\n' + tests

    outcome = change(before, after | {"shop.test.js": tests}, command)("--budget", "300")

    assert verdicts(outcome) == ["caught", "hollow"], outcome.stdout
