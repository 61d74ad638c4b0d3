"""All that a finding holds is shown, and whatever a round leaves out is named."""

import pytest

PASS, FAIL = {"overallVerdict": "PASS"}, {"overallVerdict": "FAIL"}
FILE = "findings/FIND-001.json"
FINDING = {"id": "FIND-001", "severity": "critical", "description": "The total is negative."}


def report(reviews):
    assert reviews.project.run("report", "cart", "-o", "report.html").code == 0
    return reviews.project.read("report.html")


@pytest.mark.parametrize(
    "more",
    [
        {"reproduction": "apply(coupon) twice"},
        {"steps": ["open the cart", {"then": "apply(coupon) twice"}]},
        {"evidence": "cart.py:4 calls apply(coupon) twice"},
        {"evidence": "cart.py:4:\n  apply(coupon) twice"},
        {"evidence": ["cart.py:4", "apply(coupon) twice"]},
        {"evidence": {"snippet": "apply(coupon) twice"}},
        {"evidence": {"file": "cart.py", "snippet": "total -= 1", "excerpt": "apply(coupon) twice"}},
        {"evidence": [{"location": "cart.py:4", "description": "apply(coupon) twice"}]},
        {"location": "where we apply(coupon) twice"},
        {"specReference": "REQ-001 forbids apply(coupon) twice"},
        {"recommendation": "Do not apply(coupon) twice"},
    ],
)
def test_each_part_of_a_finding_reaches_the_listing_the_order_and_the_report(reviews, more):
    reviews.finding(FILE, FINDING | more)
    order = reviews.project.run("feedback", "cart", "--dry-run", "--agent-format", "generic").stdout

    assert reviews.run().stdout.count("apply(coupon) twice") == 1
    assert "apply(coupon) twice" in reviews.run("-f", "json").stdout
    assert "apply(coupon) twice" in order
    assert "apply(coupon) twice" in report(reviews)


def test_a_short_value_is_kept_though_the_description_happens_to_hold_it(reviews):
    assert reviews.finding(FILE, FINDING | {"area": "total"})["description"].endswith("\n\narea: total")


def test_a_secret_under_an_unknown_key_is_masked(reviews, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2hunter2")
    found = reviews.finding(FILE, FINDING | {"reproduction": "Log in with hunter2hunter2"})
    assert found["description"].endswith("reproduction: Log in with [secret]")


def test_each_dimensions_file_keeps_its_plain_findings(reviews):
    page = "Verdict: FAIL\n\n## Findings\n\n- {}\n"
    said = {"spec-fidelity.md": "The total is negative.", "edge-case-coverage.md": "An empty cart crashes."}
    found = reviews.only({name: page.format(words) for name, words in said.items()})["findings"]
    assert {finding["description"] for finding in found} == set(said.values())


def test_a_tables_unknown_column_is_kept(reviews):
    table = "|#|ID|Severity|Summary|Trigger|\n|-|-|-|-|-|\n|1|F-1|high|It is lost.|A reload|\n"
    assert reviews.finding("findings.md", table)["description"] == "It is lost.\n\nTrigger: A reload"


def test_the_report_lists_a_round_whose_verdict_is_unclear(reviews):
    reviews.only({"verdict.json": PASS | {"dimensions": {"spec_fidelity": "FAIL"}}, FILE: FINDING})
    page = report(reviews)
    assert all(words in page for words in ("not counted", "contradicts itself", "The total is negative."))


def test_a_pass_does_not_take_the_findings_of_the_fail_beside_it(reviews):
    advisory = {"id": "FIND-002", "severity": "low", "description": "A name is vague."}
    passed = PASS | {"findings": ["FIND-002"]}
    files = {"verdict.md": "Verdict: FAIL\n", FILE: FINDING, "findings/FIND-002.json": advisory}
    round_ = reviews.only({"verdict.json": passed, **files})

    assert (round_["verdict"], [each["id"] for each in round_["findings"]]) == ("PASS", ["FIND-002"])
    assert "not taken in: the 1 finding of that FAIL" in report(reviews)
    (failed,) = reviews.rounds(*round_["notes"][-1].split("`")[1].split()[2:])
    assert (failed["verdict"], failed["findings"][0]["id"]) == ("FAIL", "FIND-001")


def test_a_pass_beside_a_fail_of_a_later_iteration_is_unclear(reviews):
    files = {"verdict.json": PASS | {"iteration": 1}, "verdict.md": "Iteration: 2\n\nVerdict: FAIL\n"}
    assert reviews.only(files)["verdict"] == "UNKNOWN"


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("issues.json", "issues.json"),
        ("codex-review.md", "codex-review.md"),
        ("security-review.md", "security-review.md"),
        ("findings/summary.md", "summary.md"),
        ("second-opinion/verdict.json", "second-opinion"),
        ("input/request.md", None),
        ("reviewer.json", None),
    ],
)
def test_a_file_that_is_not_taken_in_is_named(reviews, name, told):
    round_ = reviews.only({"verdict.json": FAIL, FILE: FINDING, name: "{}"})
    assert round_["notes"] == ([f"not taken in: {told}"] if told else [])


def test_a_finding_that_only_a_lesser_verdict_describes_is_named(reviews):
    prose = "Verdict: FAIL\n\n## FIND-002: Tax is lost\n\nSeverity: high\n"
    round_ = reviews.only({"verdict.json": FAIL, FILE: FINDING, "verdict.md": prose})
    assert round_["notes"] == ["not taken in from verdict.md: FIND-002"]
