"""Reviews that other tools write, named with --review."""

import pytest

from tests.reviews.conftest import FEATURE

GATE = """gate: {gate}
status_reason: "The total drifts."
top_issues:
  - id: REL-001
    severity: {severity}
    finding: "A cent is lost on each line."
    suggested_action: "Add up in cents."
    refs: ["cart.py:4"]
nfr_validation:
  security:
    status: PASS
"""
GSD = """# Code Review Report

## Critical Issues

### CR-01{tag}: The total is negative

**File:** `cart.py:4-6, 20`

## Warnings

### WR-01: Lines are not merged

## Info

### IN-01: An import is unused
"""


def named(reviews, name, text):
    reviews.project.write(f"docs/{name}", text)
    (round_,) = reviews.rounds("--review", f"docs/{name}")
    return round_


def open_severities(round_):
    return [finding["severity"] for finding in round_["findings"] if finding["status"] == "open"]


@pytest.mark.parametrize(
    ("gate", "severity", "verdict"),
    [
        ("FAIL", "low", "FAIL"),
        ("PASS", "high", "PASS"),
        ("CONCERNS", "high", "FAIL"),
        ("CONCERNS", "medium", "UNKNOWN"),
        ("WAIVED", "high", "UNKNOWN"),
    ],
)
def test_a_yaml_gate_is_read_by_its_gate_and_not_by_a_part_that_passes(reviews, gate, severity, verdict):
    round_ = named(reviews, "gate.yml", GATE.format(gate=gate, severity=severity))
    (finding,) = round_["findings"]
    assert (round_["verdict"], finding["advice"], finding["locations"]) == (
        verdict,
        "Add up in cents.",
        ["cart.py:4"],
    )


def test_sections_take_their_severity_from_above_and_a_critical_one_fails_the_review(reviews):
    reviews.project.write("docs/01-REVIEW-FIX.md", "# Fixes\n\n## Warnings\n\n### WR-09: Of another file\n")
    round_ = named(reviews, "01-REVIEW.md", GSD.format(tag=""))
    assert (round_["verdict"], open_severities(round_)) == ("FAIL", ["critical", "medium", "low"])
    assert round_["findings"][0]["locations"] == ["cart.py:4", "cart.py:20"]
    assert "taken as FAIL, since critical or high findings are open: CR-01" in round_["notes"]
    routed = reviews.project.run("feedback", "cart", "--review", "docs/01-REVIEW.md")
    assert "taken as FAIL" in routed.stdout
    assert '"currentPhase": "2b"' in reviews.project.read(f"{FEATURE}/state.json")


@pytest.mark.parametrize(
    "text",
    [
        GSD.format(tag=" [RESOLVED in 37b41b7]"),
        GSD.format(tag="").replace("Issues", "Issues (fixed)"),
        GSD.format(tag="")
        + "\n## Resolution (May)\n\n| Finding | Status |\n|---|---|\n| CR-01 | ✅ Applied |\n",
    ],
)
def test_a_fixed_finding_fails_nothing_and_no_pass_is_inferred(reviews, text):
    round_ = named(reviews, "01-REVIEW.md", text)
    assert (round_["verdict"], open_severities(round_)) == ("UNKNOWN", ["medium", "low"])
    assert len(round_["findings"]) == 3


@pytest.mark.parametrize("form", ["{}: {}", "**{}** {}", "{} — {}", "[{}] {}", "**{} - {}**"])
@pytest.mark.parametrize("heading", ["## Findings\n\n", ""])
def test_a_numbered_list_may_open_each_item_with_its_severity(reviews, heading, form):
    items = [("High", "The total is negative."), ("Low", "A name is unclear.")]
    text = heading + "".join(f"{at}. {form.format(*item)}\n" for at, item in enumerate(items, 1))
    round_ = named(reviews, "codex-review.md", f"# Review\n\n{text}")
    assert (round_["verdict"], open_severities(round_)) == ("FAIL", ["high", "low"])


@pytest.mark.parametrize(
    ("column", "done", "undone"), [("Status", "Applied", "Not applied"), ("Applied", "yes", "no")]
)
def test_a_row_marked_as_applied_raises_no_finding(reviews, column, done, undone):
    rows = f"| F-1 | critical | The total is negative. | {done} |\n"
    rows += f"| F-2 | low | A name is unclear. | {undone} |\n"
    text = f"## Findings\n\n| ID | Severity | Finding | {column} |\n|---|---|---|---|\n{rows}"
    round_ = named(reviews, "review.md", text)
    assert (round_["verdict"], open_severities(round_)) == ("UNKNOWN", ["low"])
    refusal = reviews.project.run("feedback", "cart", "--review", round_["review"]).stderr
    assert "It has 1 open finding. Add a line `Verdict: PASS` or `Verdict: FAIL`" in refusal


def test_a_features_own_round_with_no_verdict_is_routed_once_it_is_named(reviews):
    reviews.write("sprint-1/output/review.md", GSD.format(tag=""))
    run = reviews.project.run
    assert "cannot be told" in run("feedback", "cart").stderr
    assert "taken as FAIL" in run("feedback", "cart", "--review", reviews.path("sprint-1/output")).stdout
    assert run("feedback", "cart").code != 2


def test_a_feature_with_no_state_has_its_reviews_read(reviews):
    reviews.write("sprint-1/output/verdict.json", {"overallVerdict": "FAIL"})
    (reviews.project.root / FEATURE / "state.json").unlink()
    for arguments in ((), ("cart",), (FEATURE,)):
        assert [round_["verdict"] for round_ in reviews.rounds(*arguments)] == ["FAIL"]
    assert not (reviews.project.root / FEATURE / "state.json").exists()


def test_quoted_code_outlives_a_bare_location_for_the_same_lines(reviews):
    evidence = {"filePath": "cart.py", "lineRange": "4-6, 20-22", "snippet": "total -= discount"}
    written = {
        "id": "FIND-001",
        "description": "It is negative.",
        "location": "cart.py:4",
        "evidence": evidence,
    }
    assert reviews.finding("findings/FIND-001.json", written)["locations"] == ["cart.py:4", "cart.py:20"]
    reviews.project.run("report", "cart", "-o", "report.html")
    page = reviews.project.read("report.html")
    assert "total -= discount" in page and "cart.py:20-22" in page
