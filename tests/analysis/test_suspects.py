"""Finding the fault: the second run, the fallback, flaky tests, and what is said about them."""

import json

import pytest

from tests.analysis.shop import SPEC, lay_out
from tests.analysis.test_model import advice, item
from tests.features import FeatureFiles
from tests.toolchains import require_program

UNITTEST = "python -m unittest -q"
CART = """\
def total(prices, coupon=False):
    amount = add_up(prices)
    return rebate(amount) if coupon else amount


def add_up(prices):
    return sum(prices)


def rebate(amount):
    return amount * 8 // 10


def label(name):
    return name.title()
"""
TESTS = """\
import pathlib
import unittest

from shop.cart import label, total


class CartTest(unittest.TestCase):
    def test_plain(self):
        with open("runs.log", "a") as log:
            log.write("run ")
        self.assertEqual(total([1, 2]), 3)

    def test_coupon(self):
        self.assertEqual(total([100], coupon=True), 90)

    def test_heading(self):
        self.assertEqual(label("tea"), "Tea")
"""
FIXED = CART.replace("* 8", "* 9")
FAILS_ONCE = """
    def test_network(self):
        if pathlib.Path("blip").exists():
            pathlib.Path("blip").unlink()
            self.fail("no answer")
"""
SILENT = """
    def test_{0}(self):
        print("expected: {0}")
        print("actual:", total([4]))
        assert False
"""


def with_check(project, command):
    project.write(f"{SPEC}/acceptance.yaml", {"checks": [{"id": "unit", "command": command}]})


@pytest.fixture
def cart(project, monkeypatch):
    # The budget follows the check's own time, which is too short to rely on under load.
    monkeypatch.setattr("vcsdd.feedback.second_run.BUDGET_SECONDS", 60)
    lay_out(project).write("shop/cart.py", CART)
    project.write("tests/test_cart.py", TESTS)
    with_check(project, UNITTEST)
    return project


def failures(project, *arguments):
    return project.run("feedback", SPEC, "-f", "json", *arguments).json["failures"]


def names(failure):
    return [suspect["name"] for suspect in failure["suspects"]]


def test_the_function_that_only_the_failing_test_reaches_comes_first_in_every_output(cart):
    [failure] = failures(cart)
    assert (failure["located_by"], names(failure)) == ("running", ["rebate", "total", "add_up"])
    assert failure["suspects"][0] == {
        "location": "shop/cart.py:10",
        "name": "rebate",
        "why": "The failing test runs line 11, which no passing neighbour does.",
    }
    assert failure["locations"][1:] == [suspect["location"] for suspect in failure["suspects"]]
    for options in ([], ["--agent-format", "generic"]):
        shown = cart.run("feedback", SPEC, *options).stdout
        assert "from running the tests again" in shown
        assert "1. rebate (shop/cart.py:10): The failing test runs line 11" in shown


def test_a_runner_that_cannot_tell_tests_apart_is_watched_in_two_runs(cart):
    require_program("node")
    functions = "function rebate(n) {\n  return n * 0.8;\n}\nexport function total(n, off) {\n"
    cart.write("cart.mjs", functions + "  return off ? rebate(n) : n;\n}\n")
    cart.write(
        "cart.test.mjs",
        "import test from 'node:test';\nimport assert from 'node:assert';\n"
        "import { total } from './cart.mjs';\n"
        "test('plain', () => assert.equal(total(1), 1));\n"
        "test('coupon', () => assert.equal(total(10, true), 9));\n",
    )
    with_check(cart, "node --test cart.test.mjs")
    [failure] = failures(cart)
    assert (failure["located_by"], names(failure)) == ("running", ["rebate", "total"])


def test_cargo_s_tests_are_watched_and_its_warnings_are_no_failures(project):
    require_program("cargo")
    project.write(f"{SPEC}/spec.md", "# Cart\n")
    project.write("Cargo.toml", '[package]\nname = "cart"\nedition = "2021"\n[lib]\ndoctest = false\n')
    project.write(
        "src/lib.rs",
        "fn unused() {}\nfn rebate(n: u32) -> u32 {\n    n * 8 / 10\n}\n"
        "pub fn total(n: u32, off: bool) -> u32 {\n    if off { rebate(n) } else { n }\n}\n"
        "#[test]\nfn coupon() {\n    assert_eq!(total(10, true), 9);\n}\n",
    )
    with_check(project, "cargo test")
    [failure] = failures(project)
    assert (failure["located_by"], names(failure)) == ("running", ["rebate", "total"])
    assert "unused" not in failure["root_cause"]


@pytest.mark.parametrize(
    ("code", "call", "name", "why"),
    [
        (
            "def price(n):\n    return cut(n)\ndef cut(n):\n    return n\n",
            "price(1)",
            "cut",
            "price only wraps it",
        ),
        (
            "def hide(f):\n    return f\n@hide\ndef price(n):\n    return n\n",
            "price(1)",
            "hide",
            "decorates price",
        ),
        (
            "def on(s):\n    return lambda f: f\n@on('pay')\ndef a(): ...\ndef send(s):\n    return 1\n",
            "send('pay')",
            "a",
            "declared as `pay`",
        ),
    ],
)
def test_wrapped_functions_and_decorators_are_suspects(cart, code, call, name, why):
    cart.write("shop/cart.py", code)
    cart.write(
        "tests/test_cart.py",
        "import unittest\nfrom shop.cart import *\nclass T(unittest.TestCase):\n"
        f"    def test_price(self):\n        self.assertEqual({call}, 2)\n",
    )
    assert why in {suspect["name"]: suspect["why"] for suspect in failures(cart)[0]["suspects"][:2]}[name]


def test_a_prompt_leaves_out_a_long_docstring_and_code_that_did_not_run(cart, server):
    unrun = "    if amount < 0:\n" + "        amount += 1\n" * 40
    rebate = 'def rebate(amount):\n    """Cut it.\n' + "    And more.\n" * 40 + f'    """\n{unrun}'
    cart.write("shop/cart.py", "import math\n" + CART.replace("def rebate(amount):\n", rebate))
    server.reply(advice(item()))
    failures(cart)
    prompt = server.requests[0].prompt
    assert "import math" in prompt and "amount * 8 // 10" in prompt
    assert prompt.count("And more.") < 5 and prompt.count("amount += 1") < 5


def test_the_repr_with_which_pytest_reports_a_failure_is_no_suspect(cart):
    box = "class Box:\n    def size(self): return 1\n    def __repr__(self): return 'Box'\n"
    cart.write("shop/box.py", box)
    cart.write(
        "tests/test_box.py", "from shop.box import Box\n\n\ndef test_it():\n    assert Box().size() == 2\n"
    )
    with_check(cart, "python -m pytest -q tests/test_box.py")
    assert names(failures(cart)[0]) == ["Box.size"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_passing_run_runs_once_and_what_changed_since_comes_first(cart, is_committed):
    cart.write("shop/cart.py", FIXED)
    assert (failures(cart), cart.read("runs.log")) == ([], "run ")
    cart.write("shop/cart.py", FIXED.replace("sum(prices)", "sum(price % 100 for price in prices)"))
    if is_committed:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Break it"]):
            cart.git(*arguments)
    first, *others = failures(cart)[0]["suspects"]
    assert first["name"] == "add_up"
    assert "it has changed since the tests last passed" in first["why"]
    assert not any("changed" in suspect["why"] for suspect in others)


def test_code_that_cites_the_failing_requirement_says_so(cart):
    cart.write("shop/cart.py", CART.replace("def rebate", "# FR-02\ndef rebate"))
    cart.write("tests/test_cart.py", TESTS.replace("test_coupon", "test_fr_02_coupon"))
    assert "it cites FR-02" in failures(cart)[0]["suspects"][0]["why"]


@pytest.mark.parametrize("reason", ["feedback.locate is off", "no test runner", "made elsewhere", "budget"])
def test_the_fallback_reads_the_code_and_says_why(cart, monkeypatch, reason):
    options = []
    if reason == "feedback.locate is off":
        cart.write(".vcsdd/config.yaml", "feedback: {locate: false}")
    elif reason == "no test runner":
        cart.write("check.sh", UNITTEST)
        with_check(cart, "sh check.sh")
    elif reason == "made elsewhere":
        cart.write("report.json", cart.run("verify", SPEC, "-f", "json").stdout)
        options = ["-r", "report.json"]
    else:
        monkeypatch.setattr("vcsdd.feedback.second_run.BUDGET_SECONDS", 0.1)
        cart.write("tests/__init__.py", "import os, time\n\ntime.sleep(60 * os.path.exists('runs.log'))\n")
    [failure] = failures(cart, *options)
    assert (failure["located_by"], names(failure), cart.read("runs.log")) == ("reading", ["total"], "run ")
    assert reason in failure["located_note"]


def test_a_test_that_the_check_leaves_out_is_not_run_again(cart):
    with_check(cart, f"{UNITTEST} tests.test_cart.CartTest.test_coupon")
    assert failures(cart)[0]["located_by"] == "running"
    assert not (cart.root / "runs.log").exists()


def test_unrelated_failures_are_separate_items_with_no_sentence_in_common(cart):
    cart.write("shop/cart.py", CART.replace("title", "upper"))
    coupon, heading = failures(cart)
    assert (names(coupon)[0], names(heading)) == ("rebate", ["label"])
    assert "test_heading" not in json.dumps(coupon)
    assert coupon["suggestion"] != heading["suggestion"]


def test_a_flaky_test_stays_open_and_costs_no_review(cart):
    cart.write("shop/cart.py", FIXED)
    cart.write("tests/test_cart.py", TESTS + FAILS_ONCE)
    feature = FeatureFiles(cart).left_by_plugin("3")
    feature.checks({"id": "unit", "command": UNITTEST})
    feature.review("sprint-1")
    feature.status()
    cart.write("blip", "")
    result = feature.json("feedback", "--fail-on", "critical", code=1)
    assert (result["routing"], result["failures"][0]["category"]) == (None, "flaky_test")
    assert "test_network is flaky" in result["failures"][0]["root_cause"]
    feature.advance("5")


def test_a_check_that_was_flaky_and_now_fails_twice_is_routed(cart):
    cart.write("shop/cart.py", FIXED)
    cart.write("tests/test_cart.py", TESTS + FAILS_ONCE)
    feature = FeatureFiles(cart).left_by_plugin("3")
    feature.checks({"id": "unit", "command": UNITTEST})
    cart.write("blip", "")
    assert feature.json("feedback")["routing"] is None
    cart.write("shop/cart.py", CART)
    assert feature.json("feedback")["routing"]["to"] == "2b"


def test_a_test_that_fails_only_after_another_is_not_flaky(cart):
    cart.write("shop/cart.py", FIXED)
    cart.write("tests/test_a.py", "import os\ndef test_first():\n    os.environ['LEFT'] = '1'\n")
    cart.write("tests/test_b.py", "import os\ndef test_second():\n    assert 'LEFT' not in os.environ\n")
    feature = FeatureFiles(cart).left_by_plugin("3")
    feature.checks({"id": "unit", "command": "python -m pytest tests/test_a.py tests/test_b.py -v"})
    result = feature.json("feedback")
    assert (result["routing"]["to"], result["failures"][0]["category"]) == ("2b", "implementation_gap")


def test_a_report_that_lists_a_failed_and_then_a_passed_attempt_is_flaky(cart):
    case = '<testcase classname="tests.test_cart.CartTest" name="test_plain">{}</testcase>'
    attempts = case.format('<failure message="no answer"/>') + case.format("")
    cart.write("report.xml", f"<testsuite>{attempts}</testsuite>")
    assert "test_plain is flaky" in failures(cart, "-r", "report.xml")[0]["root_cause"]


@pytest.mark.parametrize("command", ["python -m pytest --junitxml={junit}", "python -m unittest -b"])
def test_an_assertion_with_no_message_is_explained_from_what_it_printed(cart, command):
    cart.write("tests/test_cart.py", TESTS.partition("    def")[0] + SILENT.format(5) + SILENT.format(6))
    cart.write(".vcsdd/config.yaml", "feedback: {locate: false}")
    with_check(cart, command)
    five, six = failures(cart)[0]["root_cause"].split("\n")
    assert five.endswith("its output shows expected: 5, actual: 4")
    assert six.endswith("its output shows expected: 6, actual: 4")


@pytest.mark.parametrize(
    ("edit", "step"),
    [
        ("total([100], coupon=True).cents", "Correct the source code"),
        ("total([100]", "vcsdd reopen FEATURE --to 2a"),
    ],
)
def test_in_2b_no_step_asks_for_an_edit_to_a_test(cart, edit, step):
    lay_out(cart, "2b").write("shop/cart.py", FIXED)
    cart.write("tests/test_cart.py", TESTS.replace("total([100], coupon=True)", edit))
    assert step in failures(cart)[0]["suggestion"]


def test_a_model_sees_the_suspects_whole_and_may_only_reorder_them(cart, server):
    cart.write(
        "shop/cart.py",
        CART.replace("    return amount * 8", "    amount += 0\n" * 200 + "    return amount * 8"),
    )
    server.reply(advice(item(suspects=["shop/ghost.py:1", "add_up", "shop/cart.py:1"])))
    [failure] = failures(cart)
    prompt = server.requests[0].prompt
    assert prompt.index("amount * 8 // 10") < prompt.index("def total") < prompt.index("def add_up")
    assert names(failure) == ["add_up", "total", "rebate"]
    assert failure["locations"][1:] == [suspect["location"] for suspect in failure["suspects"]]


def test_a_model_that_blames_a_locked_test_is_not_obeyed(cart, server):
    server.reply(advice(item(category="test_issue", suggestion="Expect 4 in the test.")))
    suggestion = failures(lay_out(cart, "2b"))[0]["suggestion"]
    assert "Expect 4" not in suggestion
    assert "vcsdd reopen FEATURE --to 2a" in suggestion
