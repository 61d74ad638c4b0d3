"""The rules that the VCSDD plugin has beyond its schemas hold for every round that vcsdd writes."""

import json

import pytest

from tests.adversary.answers import REQUEST, answer, finding, record, request
from tests.adversary.test_rounds import GATES, MET, strict

CATEGORIES_OF = {
    "spec_fidelity": "spec_ambiguity spec_gap requirement_mismatch",
    "edge_case_coverage": "missing_edge_case test_coverage test_quality",
    "implementation_correctness": "implementation_bug error_handling security_surface",
    "structural_integrity": "code_structure naming duplication",
    "verification_readiness": "proof_gap invariant_violation purity_boundary verification_tool_mismatch",
}
EVERY_CATEGORY = [finding(category=name) for names in CATEGORIES_OF.values() for name in names.split()]
ANSWERS = {
    "a clean pass": answer("PASS"),
    "a pass with advice": answer("PASS", finding(severity="low", category="naming")),
    "an overruled pass": answer("PASS", finding()),
    "a fail in every category": answer("FAIL", *EVERY_CATEGORY),
}


def check_rules(folder):
    """Assert the plugin's rules of a round, and give its verdict."""
    verdict = json.loads((folder / "verdict.json").read_text())
    findings = {path.stem: json.loads(path.read_text()) for path in folder.glob("findings/*.json")}
    dimensions = verdict["dimensions"]
    assert [dimension["name"] for dimension in dimensions] == list(CATEGORIES_OF)
    for name, written in findings.items():
        assert written["findingId"] == name
        assert written["category"] in CATEGORIES_OF[written["dimension"]].split()
    for dimension in dimensions:
        assert bool(dimension["findings"]) == (dimension["verdict"] == "FAIL")
        assert dimension["findings"] or dimension["evidence"]
        assert all(findings[name]["dimension"] == dimension["name"] for name in dimension["findings"])
    listed = [name for dimension in dimensions for name in dimension["findings"]]
    assert verdict["overallVerdict"] == ("FAIL" if listed else "PASS")
    assert verdict["convergenceSignals"]["findingCount"] == len(listed)
    return verdict


@pytest.mark.parametrize(
    ("phase", "said"),
    [
        *((gate[0], "a pass with advice") for gate in GATES),
        *(("3", name) for name in ANSWERS if "advice" not in name),
    ],
)
def test_a_round_follows_the_rules_and_its_evidence_is_what_was_shown(project, phase, said):
    request_id = request(strict(project, phase))
    page = project.read(REQUEST)
    outcome = record(project, ANSWERS[said] | {"requestId": request_id, "criteria": MET})
    review = outcome.json["review"]
    for dimension in check_rules(project.root / review)["dimensions"]:
        if dimension["verdict"] == "PASS":
            *shown, account = (item["location"] for item in dimension["evidence"])
            assert shown and all(path in page and (project.root / path).is_file() for path in shown)
            assert (project.root / account).is_file()
    # Advice that the verdict may not list is still there to be read.
    kept = project.run("findings", "cart", "--all-rounds", "-f", "json").json["rounds"][-1]["findings"]
    assert len(kept) == len(outcome.json["findings"]) >= len(ANSWERS[said]["findings"])
