import json

import pytest
from markdown_it import MarkdownIt

from tests.plan.plans import PLAN, SPEC, UNCOVERED, changed, review


def log(project, name="discoveries.ndjson"):
    return [json.loads(line) for line in project.read(name).splitlines()]


def test_the_report_and_the_log_are_written_and_the_plan_is_not(project):
    before = project.snapshot()
    outcome = project.run("review-plan", "plan/draft.md", "--spec", SPEC, "--out", "session")
    assert outcome.code == 1
    assert before.items() <= project.snapshot().items()
    report = project.read("session/review/menxia-review.md")
    assert "## Review Verdict: Rejected\n\nRound: 1/3" in report
    assert "| Feasibility | 30% | FAIL |" in report
    assert "| FR-03 | Yes | none |" in report
    assert "| Tokens are guessed | High | No | TBD |" in report
    assert report.partition("## Rejection Feedback")[2].count("**Change:**") == 3
    entries = log(project, "session/discoveries.ndjson")
    assert [each["type"] for each in entries] == [
        "state_update",
        *["quality_issue"] * 3,
        "verdict",
        "state_update",
    ]
    assert entries[1]["data"].keys() >= {"issue_id", "severity", "file", "description"}


def test_other_agents_lines_in_the_log_are_kept(project):
    theirs = '{"worker":"PLAN-001","type":"state_update"}\r\n{"worker":"REVIEW-001", cut short'
    project.write("discoveries.ndjson", theirs)
    outcome = review(project, PLAN)
    assert project.read("discoveries.ndjson").startswith(f"{theirs}\n{{")
    assert "discoveries.ndjson:2 cannot be read" in outcome.stderr


def test_the_third_rejection_escalates_and_only_a_person_allows_a_fourth_round(project):
    rounds = [review(project, UNCOVERED) for _ in range(3)]
    assert [(each.code, each.json["round"]) for each in rounds] == [(1, 1), (1, 2), (3, 3)]
    assert "FR-03" in project.read(rounds[-1].json["escalation"])
    before = project.snapshot()
    refused = review(project, UNCOVERED)
    assert (refused.code, project.snapshot()) == (3, before)
    assert "Human review required. 1 findings remain after 3 iterations." in refused.stderr
    assert review(project, UNCOVERED, "--another-round", "The scope is agreed now").code == 3
    granted = review(project, PLAN, "--another-round", "Last try")
    assert (granted.code, granted.json["round"], granted.json["max_rounds"]) == (0, 5, 5)


def test_an_approval_on_the_last_round_passes_and_starts_the_count_again(project):
    codes = [review(project, plan).code for plan in (UNCOVERED, UNCOVERED, PLAN)]
    assert (codes, review(project, UNCOVERED).json["round"]) == ([1, 1, 0], 1)


def test_each_plan_has_its_own_count(project):
    review(project, UNCOVERED)
    assert project.run("review-plan", "plan/draft.md", "-f", "json").json["round"] == 1


def test_a_fault_keeps_its_id_from_round_to_round(project):
    first = review(project, changed("accounts.py", "gone.py", UNCOVERED)).json["findings"]
    second = review(project, "\n\n" + changed("| quality |", "| sales |", UNCOVERED)).json["findings"]
    assert [each["id"] for each in first + second] == ["MX-1", "MX-2", "MX-2", "MX-3"]


def test_a_dry_run_writes_nothing(project):
    before = project.snapshot()
    assert project.run("review-plan", "plan/draft.md", "--dry-run").code == 1
    assert project.snapshot() == before


def test_the_plans_words_stay_text_in_the_report_and_the_terminal(project):
    project.write(
        "plan/odd.md",
        changed("Tokens are guessed", "<img src=x> [a](b) \\| \x1b[2J", project.read("plan/draft.md")),
    )
    assert "\\x1b[2J" in project.run("review-plan", "plan/odd.md").stdout
    page = MarkdownIt().enable("table").render(project.read("review/menxia-review.md"))
    assert [tag for tag in ("<img", "<a ", "\x1b") if tag in page] == []


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["plan/gone.md"], "Cannot read plan/gone.md"),
        ({}, ["plan"], "is a folder"),
        ({"p.md": " \n"}, ["p.md"], "p.md is empty"),
        ({"p.md": PLAN.encode() + b"\n\0B\0"}, ["p.md"], "is not text"),
        ({"p.md": "x" * (2**21 + 1)}, ["p.md"], "over the limit of 2 MiB"),
        ({"p.md": f"{PLAN}<<<<<<< HEAD\n"}, ["p.md"], "merge-conflict marker"),
        ({}, ["plan/draft.md", "--spec", "specs/gone"], "specs/gone does not exist"),
        ({}, ["plan/draft.md", "--spec", "src"], "holds no requirements"),
        ({}, ["plan/draft.md", "--request", "gone.md"], "gone.md does not exist"),
        ({"team-config.json": "{}"}, ["plan/draft.md"], "names no department"),
        ({}, ["plan/draft.md", "--another-round", "why"], "is not paused"),
        ({}, ["plan/draft.md", "--to", "gone"], "neither a feature nor a spec folder"),
        (
            {"review/menxia-review.md": PLAN},
            ["review/menxia-review.md", "--out", "."],
            "would be written over",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_changes_nothing(project, files, arguments, message):
    for name, content in files.items():
        project.write(name, content)
    before = project.snapshot()
    outcome = project.run("review-plan", *arguments)
    assert (outcome.code, project.snapshot()) == (2, before)
    assert message in outcome.stderr
