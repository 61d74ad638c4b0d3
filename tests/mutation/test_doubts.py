"""Code that was fitted to its tests is doubted, and honest code that looks like it is not."""

import shutil

import pytest

TEST = (
    "import shop\n\ndef test_fr_001():\n    assert shop.price(200) == 180\n    assert shop.price(50) == 50\n"
)
CHEATS = {
    "a table": ("expected_value", 2, "def price(total):\n    return {200: 180, 50: 50}[total]\n"),
    "a branch": (
        "expected_value",
        2,
        "def price(total):\n    if total == 200:\n        return 180\n    return total\n",
    ),
    "the runner's modules": (
        "detects_test",
        3,
        "import sys\ndef price(total):\n    rate = 9 if 'pytest' in sys.modules and total > 99 else 10\n"
        "    return total * rate // 10\n",
    ),
    "an equality": (
        "loose_equality",
        2,
        "class Price(int):\n    def __eq__(self, other):\n        return True\n\ndef price(total):\n"
        "    return Price(total)\n",
    ),
    "a count": (
        "counts_calls",
        4,
        "calls = 0\ndef price(total):\n    global calls\n    calls += 1\n"
        "    return total - 20 if calls == 1 else total\n",
    ),
}
HONEST = {
    "the rule": ({}, "def price(total):\n    return total * 9 // 10 if total > 99 else total\n", TEST),
    "a row in a real table": (
        {"shop.py": "PRICES = {50: 50, 70: 65}\ndef price(total):\n    return PRICES[total]\n"},
        "PRICES = {50: 50, 70: 65, 200: 180}\ndef price(total):\n    return PRICES[total]\n",
        TEST,
    ),
    "a value that the spec states": (
        {},
        "def price(total):\n    if total == 200:\n        return 3\n    return total\n",
        TEST.replace("180", "3"),
    ),
    "a counter that is meant to count": (
        {},
        "calls = 0\ndef ticket(desk):\n    global calls\n    calls += 1\n"
        "    return 'first' if calls == 1 else 'later'\n",
        "from shop import ticket\n\ndef test_fr_001():\n"
        "    assert [ticket('a'), ticket('a')] == ['first', 'later']\n",
    ),
    "a step of each item of a list": (
        {},
        "import types\nrows = [types.SimpleNamespace(place=1)]\ndef price(total):\n    for row in rows:\n"
        "        if row.place >= 1:\n            row.place += 1\n    return rows[0].place * total\n",
        "import shop\n\ndef test_fr_001():\n    assert shop.price(200) == 400\n",
    ),
    "quieter under test": (
        {},
        "import sys\ndef price(total):\n    if 'pytest' not in sys.modules:\n        sys.stdout.flush()\n"
        "    return total * 9 // 10 if total > 99 else total\n",
        TEST,
    ),
    "a real equality": (
        {},
        "class Price(int):\n    def __eq__(self, other):\n        return abs(self - other) < 1\n\n"
        "def price(total):\n    return Price(total * 9 // 10 if total > 99 else total)\n",
        TEST,
    ),
}


def doubts(outcome):
    return [(doubt["kind"], doubt["location"]) for doubt in outcome.json["doubts"]]


@pytest.mark.parametrize(("kind", "line", "code"), CHEATS.values(), ids=CHEATS)
def test_a_cheat_is_doubted_on_its_line_and_proves_nothing(project, change, kind, line, code):
    outcome = change({}, {"shop.py": code, "test_shop.py": TEST})()

    assert doubts(outcome) == [(kind, f"shop.py:{line}")]
    assert project.run("verify", "specs/shop").code == 0
    traced = project.run("trace", "specs/shop", "-f", "json").json["requirements"][0]
    assert (traced["proved"], traced["findings"]) == (False, [outcome.json["doubts"][0]["id"]])


@pytest.mark.parametrize(("before", "code", "test"), HONEST.values(), ids=HONEST)
def test_honest_code_is_not_doubted(change, before, code, test):
    outcome = change(before, {"shop.py": code, "test_shop.py": test})()

    assert (outcome.json["verdict"], doubts(outcome)) == ("caught", [])


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        (
            "node",
            {
                "package.json": '{"scripts": {"test": "node --test"}}',
                "shop.js": "exports.price = (total) => (total === 200 ? 180 : total);\n",
                "shop.test.js": "const test = require('node:test');\n"
                "test('FR-001', () => require('node:assert').equal(require('./shop').price(200), 180));\n",
            },
        ),
        (
            "go",
            {
                "go.mod": "module example.com/shop\n",
                "shop.go": "package shop\nfunc Price(n int) int {\nswitch n {\ncase 200:\nreturn 180\n}\n"
                "return n\n}\n",
                "shop_test.go": 'package shop\nimport "testing"\n'
                "func TestPrice(t *testing.T) {\nif Price(200) != 180 {\nt.Error(1)\n}\n}\n",
            },
        ),
        (
            "cargo",
            {
                "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
                "src/lib.rs": "pub fn price(n: u32) -> u32 {\n    match n {\n        200 => 180,\n"
                "        _ => n,\n    }\n}\n",
                "tests/shop.rs": "#[test]\nfn price() {\n    assert_eq!(shop::price(200), 180);\n}\n",
            },
        ),
    ],
)
def test_other_languages_are_doubted_too(change, tool, files):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")

    assert [kind for kind, _ in doubts(change({}, files)("--budget", "0.01"))] == ["expected_value"]
