"""What the plugin and its users left in a workspace is respected, and reaches git."""

import pytest

FEATURE = ".vcsdd/features/cart"
PAGE = f"{FEATURE}/escalations/escalation-2026-01-01.md"
ESCALATION = "# Escalation\n\n**Phase**: 3\n**Iteration**: 4\n**Limit**: 3\n"


def stop_at_the_limit(reviews, rounds=3, phase="2c", page=ESCALATION):
    moves = [{"from": "3", "to": "4"}, {"from": "4", "to": "2b"}, {"from": "2b", "to": "2c"}]
    state = reviews.project.read_json(f"{FEATURE}/state.json")
    state |= {"currentPhase": phase, "phaseHistory": moves, "iterations": {"3": 3}}
    reviews.project.write(f"{FEATURE}/state.json", state)
    for sprint in range(rounds):
        reviews.write(f"sprint-{sprint + 1}/output/verdict.json", {"overallVerdict": "FAIL"})
    reviews.project.write(PAGE, page)


@pytest.mark.parametrize("rounds", [0, 3])
def test_an_open_escalation_pauses_the_adopted_feature_until_a_person_approves(reviews, rounds):
    project = reviews.project
    stop_at_the_limit(reviews, rounds)

    assert project.run("status", "--format", "json").json["features"][0]["escalation"] == PAGE
    assert project.run("advance").code == 3
    assert project.run("approve", "--reason", "One more round.").code == 0
    assert not project.run("status", "--format", "json").json["features"][0]["paused"]
    assert project.read(PAGE) == ESCALATION


@pytest.mark.parametrize("answer", ["page", "history", "moved on"])
def test_an_answered_escalation_pauses_nothing(reviews, answer):
    resolution = "\n## Resolution\n\nApproved by Architect at 10:00.\n" * (answer == "page")
    stop_at_the_limit(reviews, phase="6" if answer == "moved on" else "2c", page=ESCALATION + resolution)
    if answer == "moved on":
        reviews.write("sprint-3/output/verdict.json", {"overallVerdict": "PASS"})
    if answer == "history":
        event = '{"event": "escalation_approved", "featureName": "cart"}\n'
        reviews.project.write(".vcsdd/history.jsonl", event)

    assert not reviews.project.run("status", "--format", "json").json["features"][0]["paused"]


def test_a_custom_key_in_the_state_is_valid(project):
    project.run("init", "cart")
    for file in (f"{FEATURE}/state.json", ".vcsdd/index.json"):
        project.write(file, project.read_json(file) | {"jiraTicket": "SHOP-1"})

    assert project.run("validate").code == 0


@pytest.mark.parametrize("own_rules", [None, "/.lock\n/features/cart/reviews/scratch/\n"])
def test_verdicts_are_committed_whatever_the_project_ignores(reviews, own_rules):
    project = reviews.project
    project.git("init")
    project.write(".gitignore", "output/\nreviews/\ncart/\n*.json\n.env\n")
    if own_rules:
        project.write(".vcsdd/.gitignore", own_rules)
    reviews.write("sprint-1/output/verdict.json", {"overallVerdict": "FAIL"})
    reviews.write("sprint-1/output/.env", "KEY=1")
    reviews.write("scratch/notes.md", "Mine.")

    project.run("feedback")
    listed = project.git("ls-files", "--others", "--exclude-standard")

    assert reviews.path("sprint-1/output/verdict.json") in listed
    assert f"{FEATURE}/vcsdd.json" in listed
    assert ".env" not in listed
    assert ("scratch" in listed) == (own_rules is None)
