"""The model analyser, through the real SDK against a scripted server."""

import pytest

from tests.analysis.shop import FILES, REQUIREMENTS, SPEC, failed_round, lay_out

AMENDMENT = {
    "target_file": "requirements.md",
    "section": "FR-01",
    "action": "add",
    "content": "Tax is apart.",
}


def item(name="unit", **more):
    return {"check_name": name, "root_cause": "One is added.", "suggestion": "Drop the 1.", **more}


def advice(*items):
    return {"failures": list(items), "summary": "One bug.", "estimated_effort": "small"}


def feedback(project, *arguments):
    return project.run("feedback", SPEC, "-f", "json", *arguments)


def test_the_prompt_holds_the_output_the_spec_and_the_code_behind_the_failure(shop, server):
    filler = "".join(f"### NFR-{number}: Filler\n\n{'word ' * 60}\n\n" for number in range(400))
    shop.write(f"{SPEC}/requirements.md", filler + REQUIREMENTS)
    server.reply(advice(item()))
    result = feedback(shop).json
    [request] = server.requests
    for needed in ("4 != 3", "Prices of 1 and 2 total 3.", "Sum prices", "whole cents", "sum(prices) + 1"):
        assert needed in request.prompt
    assert len(request.prompt) < 65_000
    assert (result["analyzer"], result["summary"], result["cost_known"]) == ("llm", "One bug.", False)
    assert result["failures"][0]["root_cause"] == "One is added."
    assert result["failures"][0]["locations"][0] == "tests/test_cart.py:9"


def test_no_secret_reaches_the_model_or_the_disk(shop, server, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "correct-horse")
    source = FILES["shop/cart.py"].replace("+ 1", "+ 1  # correct-horse")
    shop.write("shop/cart.py", source)
    server.reply(advice(item(root_cause="It logs correct-horse.")))
    assert "correct-horse" not in feedback(shop).stdout + server.requests[0].prompt
    assert [name for name, data in shop.snapshot().items() if b"correct-horse" in data] == ["shop/cart.py"]


def test_an_invented_failure_is_dropped_and_a_missed_one_gets_the_rules(project, server):
    failed_round(lay_out(project, "3"), {"category": "naming", "description": "A poor name."})
    server.reply(advice(item("ghost"), item("UNIT TESTS", affected_tasks=["Task 2", "Task 9"])))
    outcome = feedback(project)
    check, finding = outcome.json["failures"]
    assert (check["root_cause"], check["affected_tasks"]) == ("One is added.", ["Task 1", "Task 2"])
    assert finding["root_cause"] == "A poor name."
    assert "do not exist: ghost" in outcome.stderr
    assert "left out FIND-001" in outcome.stderr


@pytest.mark.parametrize("empty", ["", "Unit tests"])
def test_an_item_that_says_nothing_does_not_displace_the_rules(shop, server, empty):
    server.reply(advice(item(root_cause=empty)))
    assert "4 != 3" in feedback(shop).json["failures"][0]["root_cause"]


def test_preview_apply_and_a_rerun_are_one_call_and_one_change(shop, server):
    server.reply(advice(item(spec_amendment=AMENDMENT)))
    assert feedback(shop).json["amendments"][0]["status"] == "proposed"
    assert feedback(shop, "--apply").json["amendments"][0]["status"] == "applied"
    amended = shop.read(f"{SPEC}/requirements.md")
    assert feedback(shop, "--apply").json["analyzer"] == "llm"
    assert amended.count("Tax is apart.") == 1
    assert shop.read(f"{SPEC}/requirements.md") == amended
    assert len(server.requests) == 1


def test_other_timings_in_the_output_are_the_same_question(shop, server):
    server.reply(advice(item()))
    for seconds in ("0.12", "13.50"):
        result = {"id": "unit", "name": "Unit", "passed": False, "output": f"1 failed in {seconds}s"}
        shop.write("report.json", {"results": [result]})
        assert feedback(shop, "-r", "report.json").json["analyzer"] == "llm"
    assert len(server.requests) == 1


@pytest.mark.parametrize("edited", [f"{SPEC}/requirements.md", "shop/cart.py"])
def test_an_edit_to_the_spec_or_the_code_is_a_new_question(shop, server, edited):
    server.reply(advice(item()))
    server.reply(advice(item(root_cause="Second opinion.")))
    feedback(shop)
    shop.write(edited, shop.read(edited).replace("sum", "min"))
    causes = {failure["check_name"]: failure["root_cause"] for failure in feedback(shop).json["failures"]}
    assert causes["Unit tests"] == "Second opinion."


def test_a_damaged_saved_analysis_is_asked_again(shop, server):
    server.reply(advice(item()))
    server.reply(advice(item(root_cause="Second opinion.")))
    feedback(shop)
    [saved] = (shop.root / ".vcsdd/cache/analyses").iterdir()
    saved.write_text('{"advice": ')
    assert feedback(shop).json["failures"][0]["root_cause"] == "Second opinion."


def test_a_dry_run_saves_nothing(shop, server):
    server.reply(advice(item()))
    before = shop.snapshot()
    assert feedback(shop, "--dry-run").json["analyzer"] == "llm"
    assert shop.snapshot() == before


def test_auto_falls_back_to_the_rules_and_llm_does_not(shop, server):
    server.fail(429)
    server.fail(429)
    before = shop.snapshot()
    refused = feedback(shop, "--analyzer", "llm")
    assert (refused.code, shop.snapshot()) == (2, before)
    outcome = feedback(shop)
    assert (outcome.code, outcome.json["analyzer"]) == (0, "rules")
    assert "rate limiting" in outcome.stderr


def test_rules_asks_no_model_and_llm_needs_one(shop, server, monkeypatch):
    assert feedback(shop, "--analyzer", "rules").json["analyzer"] == "rules"
    assert not server.requests
    monkeypatch.delenv("VCSDD_LLM_MODEL")
    assert "none is configured" in feedback(shop, "--analyzer", "llm").stderr


@pytest.mark.parametrize("wanted", [True, False])
def test_code_snippets_follow_the_config(shop, server, monkeypatch, wanted):
    monkeypatch.setenv("VCSDD_FEEDBACK_INCLUDE_CODE_SNIPPETS", str(wanted))
    server.reply(advice(item(code_snippet="return fsum(prices)")))
    assert ("fsum" in shop.run("feedback", SPEC, "--agent-format", "generic").stdout) is wanted
