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


STORY = """# Story 3.1: Coupons

Status: Approved

## Acceptance Criteria

1. A coupon is used once.

## Tasks / Subtasks

- [ ] Task 1: Store each use (AC: 1)

### Review Findings

- [{mark}] [Review][Decision] May two coupons be combined?
- [{mark}] [Review][Patch] A use is stored after the payment [shop/coupon.py:14-16]
  So a second tab can spend it again.
- [x] [Review][Patch] The code is case-sensitive [`shop/coupon.py:3`]
- [x] [Review][Defer] Codes never expire — deferred, pre-existing

### Review Follow-ups (AI)

- [{mark}] [AI-Review][Low] The log omits the code

```
- [ ] [Review][Patch] <Title>
```
"""


def test_a_storys_review_boxes_are_its_findings_and_an_open_one_fails_it(reviews):
    round_ = named(reviews, "3-1-coupons.md", STORY.format(mark=" "))

    found = round_["findings"]
    assert (round_["verdict"], round_["route_to"]) == ("FAIL", "1a")
    assert [each["status"] for each in found] == ["open", "open", "fixed", "wont-fix", "open"]
    assert (found[1]["route_to"], found[1]["locations"]) == ("2b", ["shop/coupon.py:14"])
    assert found[1]["description"].endswith("So a second tab can spend it again.")
    assert (found[4]["severity"], found[4]["description"]) == ("low", "The log omits the code")


def test_neither_ticked_boxes_nor_a_storys_own_status_is_a_pass(reviews):
    round_ = named(reviews, "3-1-coupons.md", STORY.format(mark="x"))
    assert (round_["verdict"], open_severities(round_)) == ("UNKNOWN", [])


ANALYSIS = """{title}

| ID | Category | Severity | Location(s) | Summary | Recommendation |
|---|---|---|---|---|---|
| D1 | Duplication | HIGH | {place} | Two requirements give the total. | Merge them. |
"""


@pytest.mark.parametrize(
    ("title", "place", "kind", "route"),
    [
        ("## Specification Analysis Report", "REQ-001, T004", "spec", "1a"),
        ("# Findings", "spec.md:L12-14, plan.md", "spec", "1a"),
        ("# Findings", "spec.md:12, cart.py:3", "implementation", "2c"),
    ],
)
def test_an_analysis_of_the_spec_is_a_spec_review_wherever_it_lies(reviews, title, place, kind, route):
    reviews.project.write("analysis.md", ANALYSIS.format(title=title, place=place))
    (round_,) = reviews.rounds("--review", "analysis.md")
    assert (round_["kind"], round_["verdict"], round_["route_to"]) == (kind, "FAIL", route)


def test_an_analysis_is_routed_alike_for_a_spec_with_no_feature(project):
    project.write("specs/001-cart/spec.md", "- **FR-001**: The cart MUST add up.\n")
    project.write("analysis.md", ANALYSIS.format(title="# Specification Analysis", place="spec.md FR-001"))
    outcome = project.run("feedback", "specs/001-cart", "--review", "analysis.md", "--dry-run", "-f", "json")
    assert [change["target_file"] for change in outcome.json["amendments"]] == ["spec.md"]
