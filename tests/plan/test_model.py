import re

import pytest

from tests.model_server import ModelServer
from tests.plan.plans import PLAN, UNCOVERED, review

NO_IDS = re.sub(r" \(FR.*?\)", "", PLAN)


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        yield server.use(monkeypatch)


def opinions(**faults):
    names = ("feasibility", "completeness", "risk", "resource")
    return {name: {"faults": faults.get(name, []), "judged": True} for name in names}


def fault(quote, blocking=True):
    return {"quote": quote, "problem": "It cannot work.", "change": "Do it otherwise.", "blocking": blocking}


def test_a_model_settles_what_the_rules_could_not_trace(project, model):
    model.reply(opinions())
    assert review(project, NO_IDS).json["verdict"] == "approved"
    assert [
        text in model.requests[0].prompt for text in ("30 minutes old", "IMPL-002", "src/accounts.py")
    ] == [True] * 3


def test_a_model_cannot_lift_a_veto_and_hears_why_the_last_round_failed(project, model):
    for _ in range(2):
        model.reply(opinions())
        assert review(project, UNCOVERED).code == 1
    assert ["last round was rejected" in request.prompt for request in model.requests] == [False, True]


def test_a_models_veto_must_quote_the_plan(project, model):
    model.reply(opinions(feasibility=[fault("Tokens first, then the endpoints")]))
    (veto,) = review(project, PLAN).json["vetoes"]
    assert (veto["by"], veto["location"]) == ("model", "plan/plan-1.md:13")
    model.reply(opinions(feasibility=[fault("We rewrite the kernel")]))
    assert review(project, PLAN).json["verdict"] == "conditional"


def test_a_model_cannot_reject_on_resources(project, model):
    model.reply(opinions(resource=[fault("Test the whole flow")]))
    assert review(project, PLAN).json["verdict"] == "conditional"


def test_a_timeout_gives_a_partial_review_that_keeps_the_vetoes(project, model, monkeypatch):
    monkeypatch.setenv("VCSDD_LLM_TIMEOUT", "0.2")
    model.hang()
    result = review(project, PLAN).json
    assert (result["verdict"], result["partial"]) == ("conditional", True)
    assert "| Risk | 25% | PARTIAL |" in project.read("review/menxia-review.md")
    model.hang()
    assert review(project, UNCOVERED).code == 1


def test_a_failing_model_falls_back_to_the_rules_unless_it_was_required(project, model):
    fallen_back = review(project, NO_IDS)
    assert (fallen_back.json["verdict"], fallen_back.json["model"]) == ("conditional", None)
    assert "Using the rules analyser instead" in fallen_back.stderr
    assert review(project, NO_IDS, "--analyzer", "llm").code == 2


def test_the_rules_analyzer_asks_no_model(project, model):
    assert (review(project, PLAN, "--analyzer", "rules").code, model.requests) == (0, [])
