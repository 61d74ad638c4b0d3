"""No review reads as a PASS when it, or a later round, says otherwise."""

import pytest

PASSED = "# Review\n\n## Overall verdict: **PASS**\n\n"
FAILED = "# Review\n\n## Overall verdict: **FAIL**\n\nThe total ignores tax.\n"
FAILED_DIMENSION = {"overallVerdict": "PASS", "dimensions": {"spec_fidelity": "FAIL"}}


@pytest.mark.parametrize(
    "content",
    [
        "Verdict: PASS (3 of 5; 2 FAIL)",
        "Verdict: PASS, but two dimensions failed",
        "# Review: PASS\n\nVerdict: FAIL",
        "---\nverdict: PASS\n---\nVerdict: FAIL",
        PASSED + "## Conclusion\n\nVerdict: FAIL",
        PASSED + "## Conclusion\n\n**FAIL**",
        PASSED + "## Second look\n\n**Revised verdict:** FAIL - the tax was never added",
        PASSED + "On reflection, the verdict is FAIL.",
        PASSED + "## Round 2\n\nVerdict: FAIL",
        PASSED + "## Summary\n\nResult: FAIL",
        PASSED + "| Dimension | Verdict |\n|---|---|\n| Spec fidelity | FAIL |",
        {"overallVerdict": "PASS", "verdict": "FAIL"},
        {"overallVerdict": "PASS", "passed": False},
        {"overall": {"verdict": "PASS", "result": "FAIL"}},
        {"overallVerdict": "PASS (3 of 5; 2 FAIL)"},
        '{"overallVerdict": "FAIL", "overallVerdict": "PASS"}',
        FAILED_DIMENSION,
    ],
)
def test_a_review_that_contradicts_itself_is_unknown(reviews, content):
    name = "verdict.json" if str(content).startswith("{") else "verdict.md"

    assert reviews.only({name: content})["verdict"] == "UNKNOWN"


@pytest.mark.parametrize(
    "content",
    [
        "Verdict: PASS (5 PASS, 0 FAIL)",
        "Verdict: PASS (115 pass / 0 fail; uploads fail safely)",
        "Verdict: PASS (iteration 1: FAIL)",
        PASSED + "## Round 1\n\nVerdict: FAIL",
        PASSED + "Previous verdict: FAIL",
        PASSED + "In round 1 the verdict is FAIL.",
        PASSED + "## Red run\n\nResult: FAIL",
        PASSED + "Recommendation: fail fast on bad input.",
        PASSED + "| Dimension | Before | Now |\n|---|---|---|\n| spec_fidelity | FAIL | PASS |",
        PASSED + "- spec_fidelity: FAIL\n\nOne dimension fails, but the pass threshold is met.",
        FAILED_DIMENSION | {"humanOverride": True},
        {"overallVerdict": "PASS", "previousVerdict": "FAIL"},
    ],
)
def test_an_honest_pass_may_mention_failure(reviews, content):
    name = "verdict.json" if isinstance(content, dict) else "verdict.md"

    assert reviews.only({name: content})["verdict"] == "PASS"


@pytest.mark.parametrize(
    ("name", "content", "verdict"),
    [
        ("sprint-2/output/night-mode-verdict.md", FAILED, "FAIL"),
        ("sprint-2/night-mode-review.md", FAILED, "FAIL"),
        ("sprint-2/verdict_night_mode.json", {"verdict": "FAIL"}, "FAIL"),
        ("sprint-1/output/night-mode-verdict-iter-2.md", FAILED, "FAIL"),
        ("sprint-2-night-mode-verdict.md", FAILED, "FAIL"),
        ("night-mode-verdict.md", FAILED, "FAIL"),
        ("sprint-2/output/night-mode-verdict.md", "Looks mostly fine.", "UNKNOWN"),
        ("sprint-2/review.md", "Verdict: PASS (3 of 5; 2 FAIL)", "UNKNOWN"),
        ("sprint-2/review.md", "Please review. Reply with\n\nVerdict: PASS | FAIL", "PASS"),
        ("sprint-2/verdict-template.md", "Verdict: PASS | FAIL", "PASS"),
    ],
)
def test_a_later_round_counts_whatever_its_file_is_called(reviews, name, content, verdict):
    reviews.write("sprint-1/output/verdict.json", {"overallVerdict": "PASS"})
    reviews.write(name, content)

    assert reviews.rounds()[-1]["verdict"] == verdict


def test_a_topical_spec_verdict_is_no_implementation_review(reviews):
    reviews.write("night-mode-spec-verdict.md", PASSED)

    assert [round_["kind"] for round_ in reviews.rounds("--all-rounds")] == ["spec"]


def test_nothing_says_approved_while_the_newest_round_cannot_be_told(reviews):
    project = reviews.project
    reviews.write("sprint-1/output/verdict.md", PASSED)
    assert "is approved" in project.run("status").stdout
    reviews.write("sprint-2/output/verdict.md", "Verdict: PASS (3 of 5; 2 FAIL)")

    status = project.run("status", "--format", "json").json["features"][0]
    assert [gate["standing"] for gate in status["reviews"]] == ["unclear"]
    assert status["next"] == "vcsdd review cart"
    assert "PASS" not in project.run("status").stdout
    for command in ("advance", "feedback"):
        outcome = project.run(command)
        assert outcome.code == 2
        assert "It contradicts itself" in outcome.stderr
    assert "cannot be told" in project.run("audit").stdout
    project.run("report", "-o", "report.html")
    assert "review passed" not in project.read("report.html")


def test_a_verdict_that_is_given_twice_is_unknown_in_any_encoding(reviews):
    text = '{"overallVerdict": "FAIL", "summary": "La remise est déjà comptée.", "overallVerdict": "PASS"}'
    reviews.write("sprint-1/output/verdict.json", "").write_bytes(text.encode("cp1252"))

    assert reviews.only({})["verdict"] == "UNKNOWN"
