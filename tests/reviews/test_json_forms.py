"""Verdicts and findings in JSON, as agents really write them."""

import json

import pytest

FILE = "findings/FIND-001.json"
CLEAN = {
    "findingId": "FIND-001",
    "category": "test_coverage",
    "severity": "high",
    "description": "No test covers an empty cart.",
    "evidence": {"filePath": "src/cart.py", "lineRange": "12-20"},
}


def ids(round_):
    return [finding["id"] for finding in round_["findings"]]


@pytest.mark.parametrize(
    ("written", "verdict"),
    [
        ({"overallVerdict": "FAIL"}, "FAIL"),
        ({"verdict": " fail "}, "FAIL"),
        ({"overall": {"verdict": "FAIL"}}, "FAIL"),
        ({"overall_verdict": "PASS-LIGHT"}, "PASS"),
        ({"convergenceVerdict": "CONVERGED"}, "PASS"),
        ({"Verdict": "NOT CONVERGED"}, "FAIL"),
        ({"result": "changes_requested"}, "FAIL"),
        ({"dimensions": {"spec_fidelity": "PASS", "structural_integrity": "FAIL"}}, "FAIL"),
        ({"dimensions": {"spec_fidelity": "PASS"}}, "UNKNOWN"),
        ({"verdict": "PASS | FAIL"}, "UNKNOWN"),
        ({"verdict": "CONDITIONAL", "status": "passed"}, "UNKNOWN"),
    ],
)
def test_verdict(reviews, written, verdict):
    assert reviews.only({"verdict.json": written})["verdict"] == verdict


@pytest.mark.parametrize(
    "written",
    [
        json.dumps(CLEAN, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(CLEAN).encode("utf-16"),
        {key.upper(): value for key, value in CLEAN.items()},
        CLEAN | {"category": " Test Coverage ", "severity": "MAJOR"},
        CLEAN | {"evidence": [{"file": "src\\cart.py", "line": "12"}]},
        CLEAN | {"evidence": {"path": "src/cart.py", "lines": "12-41"}},
        CLEAN | {"evidence": "src/cart.py:12-20"},
        {key.replace("description", "whatIsWrong"): value for key, value in CLEAN.items()},
        {key: value for key, value in CLEAN.items() if key != "findingId"},
        {"finding": CLEAN},
        {"findings": [CLEAN]},
        [CLEAN],
    ],
)
def test_another_spelling_gives_the_same_finding(reviews, written):
    clean = reviews.finding(FILE, CLEAN)

    assert (clean["route_to"], clean["locations"]) == ("2a", ["src/cart.py:12"])
    assert reviews.finding(FILE, written) == clean


@pytest.mark.parametrize(
    ("written", "route"),
    [
        ({"routeTo": "2c"}, "2c"),
        ({"suggestedRoute": "Phase 2b + Phase 2a"}, "2a"),
        ({"recommendedRoute": ["2c", "1b"]}, "1b"),
        ({"routeToPhase": 5}, "5"),
        ({"routeToPhase": "1c"}, "1a"),
        ({"category": "spec_gap", "routeToPhase": "2b"}, "1a"),
        ({"category": "invented", "dimension": "structural_integrity"}, "2c"),
        ({"evidence": "/home/other/shop/specs/cart/requirements.md:3"}, "1a"),
    ],
)
def test_route(reviews, written, route):
    assert reviews.finding(FILE, {"description": "Wrong", **written})["route_to"] == route


def test_what_is_inferred_is_said(reviews):
    found = reviews.finding(FILE, {"description": "Wrong", "severity": "spicy", "routeToPhase": "later"})

    assert found["why"].startswith("inferred")
    assert found["notes"] == [
        "unknown severity `spicy`; taken as medium",
        "its route `later` names no phase that takes findings",
    ]


@pytest.mark.parametrize(
    ("resolution", "status", "advice"),
    [
        ({"status": "fixed"}, "fixed", ""),
        ("Resolved in the second sprint", "fixed", ""),
        ("Partially resolved", "open", "Partially resolved"),
        ("Duplicate the guard in save()", "open", "Duplicate the guard in save()"),
    ],
)
def test_a_resolution_is_a_status_or_advice(reviews, resolution, status, advice):
    found = reviews.finding(FILE, CLEAN | {"resolution": resolution})

    assert (found["status"], found["advice"]) == (status, advice)


def test_inline_findings_are_read_and_old_ones_are_not(reviews):
    inline = {"id": "A-1", "severity": "nit", "issue": "Vague name"}
    verdict = {
        "verdict": "FAIL",
        "priorFindings": [{"id": "OLD-1", "status": "resolved"}],
        "resolvedFromIteration1": ["OLD-2"],
        "newFindings": [inline],
        "dimensions": {"structural_integrity": {"verdict": "FAIL", "findings": [inline, "A-2"]}},
    }

    found = reviews.only({"verdict.json": verdict})

    assert (ids(found), found["route_to"]) == (["A-1", "A-2"], "2c")


def test_a_bare_id_carries_what_its_dimension_says(reviews):
    dimension = {"name": "spec_fidelity", "findings": ["FIND-004"], "evidence": ["The tax is left out"]}

    (found,) = reviews.only({"verdict.json": {"verdict": "FAIL", "dimensions": [dimension]}})["findings"]

    assert "The tax is left out" in found["description"]


def test_no_finding_is_lost_for_want_of_an_id_of_its_own(reviews):
    listed = [{"title": "One"}, {"id": "FIND-001", "title": "Two"}, {"id": "FIND-001", "title": "Three"}]

    found = reviews.only({"verdict.json": {"verdict": "FAIL", "findings": [*listed, {"odd": "Four"}]}})

    assert ids(found) == ["FIND-002", "FIND-001", "FIND-001-2", "FIND-003"]
    assert [each["description"] for each in found["findings"]] == ["One", "Two", "Three", "odd: Four"]


def test_a_leftover_that_the_verdict_reports_as_fixed_does_not_route(reviews):
    verdict = {"verdict": "FAIL", "findings": ["FIND-002"], "priorFindingsResolved": ["FIND-001"]}

    found = reviews.only({"verdict.json": verdict, FILE: CLEAN, "findings/FIND-002.json": {"type": "naming"}})

    assert [each["status"] for each in found["findings"]] == ["fixed", "open"]
    assert found["route_to"] == "2c"


def test_an_earlier_finding_that_is_still_open_is_not_dropped_in_silence(reviews):
    earlier = [{"id": "FIND-001", "status": "not fixed"}, {"id": "FIND-002", "status": "resolved"}]
    verdict = {"verdict": "FAIL", "priorFindings": earlier}

    alone = reviews.only({"verdict.json": verdict})
    beside = reviews.only({"verdict.json": verdict | {"blockers": [{"id": "FIND-003", "title": "Crash"}]}})

    assert [each["id"] for each in alone["findings"]] == ["FIND-001"]
    assert [(each["id"], each["severity"]) for each in beside["findings"]] == [("FIND-003", "critical")]
    assert beside["notes"] == ["it calls the earlier FIND-001 unresolved, but does not raise it again"]
