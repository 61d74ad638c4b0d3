import pytest

import vcsdd
from tests.features import REQUIREMENTS, finding
from vcsdd.feedback import FailureAnalysis, FeedbackResult, SpecAmendment, SpecUpdater


def fail_rounds(files, place, rounds):
    """The exit code of `feedback` after each failed round."""
    codes = []
    for number in range(1, rounds + 1):
        files.review(f"{place}/iteration-{number}", finding("spec_gap"), finding("naming"))
        codes.append(files.run("feedback").code)
    return codes


@pytest.mark.parametrize(
    ("phase", "mode", "place", "limit"),
    [
        ("1c", "lean", "spec", 3),
        ("3", "lean", "sprint-1", 3),
        ("3", "strict", "sprint-1", 5),
        ("6", "lean", "convergence", 2),
    ],
)
def test_a_fail_on_the_last_allowed_round_escalates(files, phase, mode, place, limit):
    files.left_by_plugin(phase, mode)
    assert fail_rounds(files, place, limit) == [0] * (limit - 1) + [3]
    (page,) = (path.read_text() for path in files.escalations)
    assert f"Human review required. 2 findings remain after {limit} iterations." in page
    for fact in (
        f"Phase: {phase}",
        f"Limit: {limit}",
        "FIND-001",
        "FIND-002",
        "Likely a repeat",
        "vcsdd approve",
    ):
        assert fact in page
    assert page.count("| 2 | 2 high |") == limit


def test_a_pass_on_the_last_allowed_round_passes(at_review):
    fail_rounds(at_review, "sprint-1", 2)
    at_review.review("sprint-1/iteration-3")
    assert (at_review.run("feedback").code, at_review.escalations) == (0, [])


def test_a_verdict_overwritten_in_place_is_a_new_round(at_review):
    codes = []
    for words in ("first", "second", "third"):
        at_review.review("sprint-1", finding("naming", description=f"The {words} complaint."))
        codes.append(at_review.run("feedback").code)
    assert codes == [0, 0, 3]


def test_the_plugins_counter_counts_when_it_is_larger(files):
    files.left_by_plugin("3", iterations={"3": 3}).review("sprint-1", finding("naming"))
    assert files.run("feedback").code == 3


def test_a_paused_feature_neither_moves_nor_is_amended(at_review, project):
    for sprint in (1, 2, 3):
        at_review.review(f"sprint-{sprint}", finding("spec_gap"))
    result = at_review.json("feedback", "--apply", code=3)
    assert (project.root / result["escalation"]).is_file()
    before = project.snapshot()
    assert at_review.run("feedback", "--apply").code == 3
    assert at_review.run("advance").code == 3
    assert at_review.run("reopen", "--to", "1a", "--reason", "get out").code == 3
    with pytest.raises(vcsdd.PausedError):
        vcsdd.route_feedback("greet")
    assert project.snapshot() == before
    assert (at_review.phase, project.read(at_review.spec), at_review.status()["paused"]) == (
        "3",
        REQUIREMENTS,
        True,
    )


def test_a_pass_written_during_the_pause_lifts_nothing(at_review):
    fail_rounds(at_review, "sprint-1", 3)
    at_review.review("sprint-1/iteration-4")
    assert (at_review.run("feedback").code, at_review.run("advance").code) == (3, 3)


def test_a_pause_that_only_status_has_shown_is_not_written_over(at_review):
    fail_rounds(at_review, "sprint-1", 2)
    at_review.review("sprint-1/iteration-3", finding("naming"))
    assert at_review.status()["paused"]
    at_review.review("sprint-1/iteration-3")
    assert at_review.run("advance").code == 3


def test_the_work_order_of_a_paused_feature_says_only_to_stop(at_review):
    fail_rounds(at_review, "sprint-1", 3)
    outcome = at_review.run("feedback", "--agent-format", "claude-code")
    assert outcome.code == 3
    assert outcome.stdout.startswith("# Stop")
    assert "FIND-001" not in outcome.stdout


def test_an_approval_routes_the_held_round_and_grants_one_more(at_review):
    for sprint in (1, 2, 3):
        at_review.review(f"sprint-{sprint}", finding("implementation_bug"))
    assert at_review.run("feedback").code == 3
    assert at_review.run("approve", "--reason", "It is converging").code == 0
    assert at_review.json("feedback")["routing"]["to"] == "2b"
    at_review.review("sprint-4", finding("implementation_bug"))
    assert at_review.run("feedback").code == 3
    assert len(at_review.escalations) == 2
    assert at_review.events("escalation_approved")[0]["reason"] == "It is converging"


def test_an_escalation_seen_only_in_ci_can_be_approved_from_the_files(at_review):
    for sprint in (1, 2, 3):
        at_review.review(f"sprint-{sprint}", finding("naming"))
    assert at_review.json("feedback", "--dry-run", code=3)["escalation"] is None
    assert at_review.run("approve", "--reason", "Go on").code == 0
    assert at_review.json("feedback")["routing"]["to"] == "2c"


def test_with_nothing_to_approve_nothing_is_banked(at_review, project):
    before = project.snapshot()
    assert (at_review.run("approve", "--reason", "In advance").code, project.snapshot()) == (2, before)


@pytest.mark.parametrize("limit", ["0", "none", "-1", "2.5"])
def test_a_limit_is_never_unlimited(at_review, project, limit):
    project.write(".vcsdd/config.yaml", f"limits: {{3: {limit}}}\n")
    at_review.review("sprint-1", finding("naming"))
    outcome = at_review.run("feedback")
    assert outcome.code == 2
    assert "config.yaml: limits" in outcome.stderr


def test_spec_updater_stops_at_a_last_fail_that_no_command_has_read(at_review):
    fail_rounds(at_review, "sprint-1", 2)
    at_review.review("sprint-1/iteration-3", finding("spec_gap"))
    amendment = SpecAmendment("requirements.md", "FR-002", "modify", "The greeter SHALL reject a blank name.")
    result = FeedbackResult([FailureAnalysis("check", "why", "how", spec_amendment=amendment)])
    before = at_review.project.snapshot()
    with pytest.raises(vcsdd.PausedError):
        SpecUpdater("specs/greet").apply(result)
    assert at_review.project.snapshot() == before
