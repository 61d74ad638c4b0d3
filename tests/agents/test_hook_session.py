import pytest

from tests.agents.hooks import FEATURE, send, start_feature


def review(project, verdict, sprint=1):
    findings = [{"findingId": "FIND-001", "severity": "high", "description": "The total omits tax."}]
    written = {"overallVerdict": verdict, "findings": findings if verdict == "FAIL" else []}
    project.write(f"{FEATURE}/reviews/sprint-{sprint}/output/verdict.json", written)


def event(project, name, **more):
    outcome = send({"hook_event_name": name, "cwd": str(project.root), **more})
    assert outcome.code == 0
    return outcome.json if outcome.stdout else None


def context(project):
    return event(project, "SessionStart", source="startup")["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def failed(project):
    start_feature(project, "3")
    project.write("specs/cart/requirements.md", "### FR-01: Total\n\nThe cart SHALL add tax.\n")
    review(project, "FAIL")
    return project


def test_a_session_starts_with_the_status(failed):
    text = context(failed)
    assert text.startswith("vcsdd: cart is at phase 3 (adversarial review), in lean mode")
    assert "1 open finding: FIND-001." in text
    assert text.endswith("Next command: `vcsdd feedback cart`.")
    assert event(failed, "sessionStart") == {"additional_context": text}


def test_open_findings_send_the_agent_back_once(failed):
    before = failed.snapshot()
    answer = event(failed, "Stop", stop_hook_active=False)
    assert answer["decision"] == "block"
    assert "FIND-001" in answer["reason"]
    assert event(failed, "Stop", stop_hook_active=True) is None
    assert failed.snapshot() == before


def test_cursor_is_sent_back_once_and_not_after_a_cancel(failed):
    assert "FIND-001" in event(failed, "stop", status="completed", loop_count=0)["followup_message"]
    assert event(failed, "stop", status="completed", loop_count=1) is None
    assert event(failed, "stop", status="aborted", loop_count=0) is None


def test_with_nothing_open_the_agent_may_stop(failed):
    assert failed.run("resolve", "FIND-001", "--as", "wont-fix", "--note", "Tax comes later.").code == 0
    assert event(failed, "Stop") is None


def test_a_paused_feature_never_sends_the_agent_back(failed):
    review(failed, "FAIL", sprint=2)
    review(failed, "FAIL", sprint=3)
    assert failed.run("feedback").code == 3
    assert event(failed, "Stop") is None
    assert "Human review required" in context(failed)
    assert "Only the user may go on" in context(failed)


def test_an_agent_that_vcsdd_started_is_left_alone(failed, monkeypatch):
    monkeypatch.setenv("VCSDD_NESTED", "1")
    assert event(failed, "Stop") is None
    assert event(failed, "SessionStart") is None


@pytest.mark.parametrize("name", ["SessionStart", "Stop", "Notification"])
def test_it_is_silent_without_a_feature(project, name):
    assert event(project, name) is None
    project.write(".vcsdd/config.yaml", "")
    assert event(project, name) is None


@pytest.mark.parametrize("name", [f"{FEATURE}/state.json"])
def test_unreadable_state_is_reported_and_traps_nobody(failed, name):
    failed.write(name, "{")
    assert name in context(failed)
    answer = event(failed, "Stop")
    assert list(answer) == ["systemMessage"]
    assert name in answer["systemMessage"]


def test_gemini_and_copilot_are_answered_in_their_own_words(failed):
    copilot = {"cwd": str(failed.root), "timestamp": "2026-01-01T00:00:00Z"}
    gemini = copilot | {"transcript_path": "t.json"}
    assert "FIND-001" in send(copilot | {"hook_event_name": "SessionStart"}).json["additionalContext"]
    assert list(send(gemini | {"hook_event_name": "SessionStart"}).json) == ["hookSpecificOutput"]
    stop = send(copilot | {"hook_event_name": "Stop"}).json
    assert stop["decision"] == stop["hookSpecificOutput"]["decision"] == "block"
    assert "FIND-001" in stop["hookSpecificOutput"]["reason"]
    assert send(gemini | {"hook_event_name": "AfterAgent"}).json["decision"] == "deny"
    assert send(gemini | {"hook_event_name": "AfterAgent", "stop_hook_active": True}).stdout == ""
