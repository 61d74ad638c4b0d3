"""A review by a model, through the real SDK against a scripted server, or through a command."""

import json

from tests.adversary.answers import answer, finding
from tests.analysis.shop import FEATURE, SPEC, lay_out


def review(project):
    return project.run("review", "cart", "-f", "json")


def test_each_round_starts_afresh_with_the_files_and_the_last_findings(project, server):
    server.reply(answer("FAIL", finding()))
    server.reply(answer("PASS", fixed=["FIND-001"]))
    failed = lay_out(project, "3").run("review", "cart")
    assert (failed.code, review(project).code) == (1, 0)
    assert "FIND-001  high  implementation_bug  -> 2b" in failed.stdout
    assert "scripted (cost unknown)" in failed.stdout
    second = server.requests[1]
    assert [message["role"] for message in second.body["messages"]] == ["system", "user"]
    for needed in ("one too high", "Prices of 1 and 2 total 3.", "sum(prices) + 1", "def test_total"):
        assert needed in second.prompt


def test_silence_on_an_old_finding_gets_one_repair_and_then_writes_nothing(project, server):
    for each in (answer("FAIL", finding()), answer("PASS"), answer("PASS")):
        server.reply(each)
    review(lay_out(project, "3"))
    before = project.snapshot()
    assert (review(project).code, project.snapshot()) == (2, before)
    assert "whether these are fixed: FIND-001" in server.requests[2].prompt


def test_a_failed_call_uses_no_round(project, server):
    server.fail(500)
    before = lay_out(project, "1c").snapshot()
    assert (review(project).code, project.snapshot()) == (2, before)


def test_an_edit_made_while_the_model_thinks_leaves_the_pass_stale(project, server):
    server.reply(lambda _: project.write("shop/cart.py", "total = None\n") and answer("PASS"))
    assert review(lay_out(project, "3")).json["changed"] == ["shop/cart.py"]


def test_a_convergence_review_sees_the_reports_and_the_obligations(project, server):
    lay_out(project, "6", proofObligations=[{"id": "PROP-001", "status": "pending"}])
    project.write(f"{FEATURE}/verification/security-report.md", "No scanner was run.")
    server.reply(answer("PASS"))
    review(project)
    assert "No scanner was run." in server.requests[0].prompt
    assert "id: PROP-001, status: pending" in server.requests[0].prompt


def test_in_a_large_project_the_feature_s_files_come_first_and_the_rest_are_named(project, server):
    for number in range(30):
        project.write(f"app/other{number}.py", "value = 1234567890\n" * 500)
    server.reply(answer("PASS"))
    outcome = review(lay_out(project, "3"))
    shown, hidden = server.requests[0].prompt.split("## Files that are not shown")
    assert "sum(prices) + 1" in shown
    assert "app/other9.py" in hidden
    assert "will not see" in outcome.stderr
    assert project.read_json(f"{outcome.json['review']}/reviewer.json")["filesNotShown"] == hidden.count(
        "app/"
    )


def test_a_server_cannot_pass_a_feature_of_which_it_would_see_only_a_part(project, server):
    for number in range(30):
        project.write(f"app/part{number}.py", "# FR-01\n" + "value = 1234567890\n" * 500)
    refused = review(lay_out(project, "3"))
    assert (refused.code, "app/part" in refused.stderr, server.requests) == (2, True, [])


def test_a_spec_too_long_for_a_server_goes_to_a_command_that_can_open_it(project, server, monkeypatch):
    lay_out(project, "1c").write(f"{SPEC}/design.md", "A line of design.\n" * 15_000)
    refused = review(project)
    assert (refused.code, "design.md" in refused.stderr, server.requests) == (2, True, [])
    project.write("reply.json", json.dumps(answer("PASS")))
    monkeypatch.setenv("VCSDD_LLM_COMMAND", "grep -q 'design.md' && cat reply.json")
    assert review(project).json["verdict"] == "PASS"
