"""Tried fixes: a model's edits and single edits, run in a confined copy before they are shown."""

import pytest

from tests.analysis.shop import FILES, SPEC, lay_out
from tests.analysis.test_model import advice, feedback, item
from tests.analysis.test_work_order import fences, order
from tests.report.pages import report

pytestmark = pytest.mark.usefixtures("with_fixes")

CART = "shop/cart.py"
BUG = "    return sum(prices) + 1\n"
RIGHT = "    return sum(prices)\n"


def edit(new, old=BUG, path=CART):
    return {"path": path, "old": old, "new": new}


def answer(*edits, **more):
    return advice(item(edits=list(edits), **more))


def fix_of(project, *arguments):
    return feedback(project, *arguments).json["failures"][0]["fix"]


@pytest.fixture
def unconfined(monkeypatch):
    monkeypatch.setattr("vcsdd.codebase.scratch.confinement._launcher", lambda *_: ())


def test_a_passing_fix_is_shown_as_a_patch_and_changes_no_file(project, server):
    lay_out(project, "2b").write(CART, FILES[CART].replace("\n", "\r\n").rstrip())
    project.git("init", "--quiet")
    before = project.read(CART)
    server.reply(answer(edit("    return sum(prices)  # By the model.\n"), code_snippet="fsum"))
    fix = fix_of(project, "--patch", "../fix.patch")
    assert (list(fix), fix["by"], fix["outcome"]) == (["diff", "by", "outcome", "reason"], "model", "passes")
    assert "test_total" in fix["reason"] and "python -m unittest -q" in fix["reason"]
    assert project.read(CART) == before

    written = order(project)
    assert fences(written, "diff") == [fix["diff"]]
    assert "does not show that it is right" in written and "fsum" not in written
    assert len(server.requests) == 1
    project.git("add", "--all")
    assert "By the model" not in project.git("diff", "--cached")
    page = report(project, SPEC)
    assert "passes" in page.parts["fixes"] and "+ return sum(prices) # By the model." in page.parts["fixes"]

    project.git("apply", "../fix.patch")
    assert project.read(CART) == before.replace(" + 1", "  # By the model.")
    assert "fixes" not in report(project, SPEC).parts


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (edit("    return 5\n"), "Still failing: test_total."),
        (
            edit(f"{RIGHT}\n\ndef discount(amount):\n    return 0\n", FILES[CART].partition("\n")[2]),
            "breaks test_d",
        ),
        (edit("    import os\n    os._exit(0)\n"), "Still failing: test_total."),
        (edit("    import unittest\n    raise unittest.SkipTest\n"), "Still failing: test_total."),
        (edit(f"    if prices == [1, 2]:\n        return 3\n{BUG}"), "fitted to the tests"),
        (edit("), 4)", "), 3)", "tests/test_cart.py"), "It edits a test"),
        (edit("b = 2", "a = 1", "vite.config.js"), "no source code"),
        (edit("b", "a", "../outside.py"), "not one of the project's source files"),
        (edit(RIGHT, "no such text"), "stands nowhere"),
        (edit("yield", "return"), "more than once"),
    ],
)
def test_a_wrong_malformed_or_cheating_fix_fails_and_is_no_advice(shop, server, given, reason):
    shop.write(
        f"{SPEC}/requirements.md", "# Cart\n\n### FR-01: Sum\n\nIt adds.\n\n### FR-02: Off\n\nA coupon.\n"
    )
    for name in ("../outside.py", "vite.config.js"):
        shop.write(name, "a = 1\n")
    server.reply(answer(given, code_snippet="fsum"))
    server.fail(500)
    written = shop.run("feedback", SPEC, "--agent-format", "generic", "--patch", "fix.patch").stdout
    assert "The model's fix fails." in written and reason in written
    assert not fences(written, "diff") and "Drop the 1." not in written and "fsum" not in written
    assert (shop.read("fix.patch"), shop.read("../outside.py")) == ("", "a = 1\n")


def test_a_fix_that_breaks_another_check_fails(shop, server):
    checks = f"{FILES[f'{SPEC}/acceptance.yaml']}  - {{id: style, command: '! grep -q TODO {CART}'}}\n"
    shop.write(f"{SPEC}/acceptance.yaml", checks)
    server.reply(answer(edit("    return sum(prices)  # TODO\n")))
    assert fix_of(shop)["reason"] == "It breaks the check style."


def test_one_more_call_gets_names_and_code_but_nothing_that_the_fix_printed(shop, server):
    outside = shop.write("../private.txt", "kept to myself")
    shop.write("shop/tax.py", "def rate():\n    return 'seven percent'\n")
    prying = f"    raise ValueError(open({str(outside)!r}).read())\n"
    server.reply(answer(edit(prying), needs=["rate"]))
    server.reply(answer(edit(RIGHT), needs=["discount"]))
    assert fix_of(shop)["outcome"] == fix_of(shop)["outcome"] == "passes"
    first, second = (request.prompt for request in server.requests)
    assert "Still failing: test_total." in second and "seven percent" in second
    assert "seven percent" not in first and "kept to myself" not in second


def test_a_fix_cannot_write_outside_its_copy(shop, server):
    before = shop.read(CART)
    server.reply(answer(edit(f"    open({str(shop.root.parent / 'x')!r}, 'w').close()\n{RIGHT}")))
    assert fix_of(shop)["outcome"] == "fails"
    assert not (shop.root.parent / "x").exists() and shop.read(CART) == before


def test_the_second_call_is_not_made_past_the_cost_limit(shop, server, monkeypatch):
    monkeypatch.setenv("VCSDD_LLM_MODEL", "gpt-4o")
    usage = {"prompt_tokens": 180_000, "completion_tokens": 200, "total_tokens": 180_200}
    server.reply(answer(edit("    return 5\n")), usage=usage)
    outcome = feedback(shop)
    assert (len(server.requests), outcome.json["failures"][0]["fix"]["outcome"]) == (1, "fails")
    assert "llm.max_cost_per_spec" in outcome.stderr and 0.4 < outcome.json["total_cost"] < 0.5


def test_code_that_starts_a_process_is_not_run(shop, server):
    server.reply(answer(edit(f"    import subprocess\n    subprocess.run(['true'])\n{RIGHT}")))
    fix = fix_of(shop)
    assert (fix["outcome"], "starts a process" in fix["reason"]) == ("untried", True)


def test_a_test_that_confinement_stops_leaves_the_fix_untried(shop, server):
    writes = f"open({str(shop.root.parent / 'log')!r}, 'w').close()\n        self.assertEqual(total"
    shop.write("tests/test_cart.py", FILES["tests/test_cart.py"].replace("self.assertEqual(total", writes))
    server.reply(answer(edit(RIGHT)))
    fix = fix_of(shop)
    assert (fix["outcome"], "mutation.writable" in fix["reason"]) == ("untried", True)


def test_without_confinement_consent_covers_single_edits_but_not_a_model_s(
    shop, server, unconfined, monkeypatch
):
    shop.write(CART, FILES[CART].replace("+ 1", "* 2"))
    assert fix_of(shop, "--analyzer", "rules") is None
    monkeypatch.setenv("VCSDD_MUTATION_UNCONFINED", "true")
    assert fix_of(shop, "--analyzer", "rules")["outcome"] == "passes"
    server.reply(answer(edit("", " * 2")))
    assert fix_of(shop)["outcome"] == "untried"


@pytest.mark.parametrize("setting", ["VCSDD_FEEDBACK_TRY_FIXES", "VCSDD_FEEDBACK_LOCATE", None])
def test_nothing_is_tried_when_it_is_off_or_for_a_report(shop, server, monkeypatch, setting):
    shop.write("report.json", shop.run("verify", SPEC, "-f", "json").stdout)
    if setting:
        monkeypatch.setenv(setting, "false")
    server.reply(answer(edit(RIGHT)))
    assert fix_of(shop, *([] if setting else ["-r", "report.json"])) is None


def test_a_test_that_contradicts_its_requirement_leads_back(project, server):
    server.reply(answer(edit(RIGHT), category="test_issue"))
    written = order(lay_out(project, "2b"))
    assert "contradicts FR-01" in written and "--to 1a" in written and not fences(written, "diff")
    assert fences(written, "sh")[-1] == "vcsdd reopen cart --to 2a --reason TEXT\n"


def test_a_single_edit_puts_the_demo_s_comparison_right(project, without_mutants):
    assert "+    return 0 if goods >= FREE_SHIPPING_FROM" in project.run("demo", project.root).stdout


@pytest.mark.parametrize("output_format", ["github", "sarif", "gitlab", "markdown"])
def test_ci_formats_show_the_diff_and_what_became_of_it(shop, server, unconfined, output_format):
    server.reply(answer(edit(RIGHT)))
    shown = shop.run("feedback", SPEC, "-f", output_format).stdout
    assert "-    return sum(prices) + 1" in shown and "fix was not tried" in shown


def test_no_single_edit_is_offered_when_edits_on_two_lines_pass(shop):
    shop.write(CART, FILES[CART].replace(BUG, "    amount = sum(prices) + 2\n    return amount - 1\n"))
    [failure] = feedback(shop).json["failures"]
    assert failure["fix"] is None
    assert failure["suspects"][0]["why"].startswith("An edit of line")


def test_fixes_of_two_failures_in_one_file_make_one_patch(shop):
    shop.write(CART, FILES[CART].replace("* 9", "* 8").replace("+ 1", "* 2"))
    failures = feedback(shop, "--patch", "fix.patch").json["failures"]
    assert [failure["fix"]["by"] for failure in failures] == ["search", "search"]
    shop.git("apply", "fix.patch")
    assert shop.run("verify", SPEC).code == 0
