"""Kiro's bugfix.md and BMAD's stories, whose requirements have only a number or a place in a list."""

import pytest

BUGFIX = """# Bugfix Requirements Document

## Bug Analysis

### Current Behavior (Defect)

1.1 WHEN a coupon has expired THEN the system takes it

### Expected Behavior (Correct)

2.1 WHEN a coupon has expired THEN the system SHALL refuse it within
1.5 seconds

2.2 WHEN it is refused THEN the system SHALL say:
- the date

### Unchanged Behavior (Regression Prevention)

3.1 WHEN a coupon is valid THEN the system SHALL CONTINUE TO take it
"""
BUGFIX_FORMS = {
    "bare": BUGFIX,
    "bold items": BUGFIX.replace("\n2.1", "\n- **2.1**")
    .replace("\n2.2", "\n- **2.2**")
    .replace("- the", "  - the"),
    "no numbers": BUGFIX.replace("2.1 ", "").replace("2.2 ", "").replace("3.1 ", "- "),
    "translated": BUGFIX.replace("Current Behavior (Defect)", "现状")
    .replace("Expected Behavior (Correct)", "期望")
    .replace("Unchanged Behavior (Regression Prevention)", "不变"),
}
STORY = """# Story 3.1: Coupons

Status: ready-for-dev

## Story

As a buyer, I want coupons.

## Acceptance Criteria

{criteria}

## Tasks / Subtasks

- [ ] Task 1: Store each use (AC: 1, 2)

## Dev Notes

- FR7: Coupons are in the PRD.
"""
CRITERIA_FORMS = {
    "numbered": "1. A coupon takes 10 off.\n2. It is used once.\n   - Even in two tabs.",
    "bullets": "- A coupon takes 10 off.\n- It is used once.",
    "scenarios": "**Given** a coupon\n**Then** 10 off\n\n**Given** a use\n\n**Then** it is used once",
    "labelled": "**AC1 — Amount**\n\nGiven one, 10 off\n\n**AC2 — Uses**\nIt is used once",
    "headings": "### AC #1: Amount\n\n1. It takes 10 off.\n\n### AC #2: Uses\n\n1. It is used once.",
}
FIX_FILE, STORY_FILE = ".kiro/specs/expiry/bugfix.md", "stories/3-1-coupons.md"


def traced(project, target):
    outcome = project.run("trace", target, "-f", "json")
    assert outcome.code == 0, outcome.stderr
    return outcome.json


def listed(project, target):
    found = project.run("spec", "list", target, "-f", "json").json["requirements"]
    lines = project.read(found[0]["file"] if "/" in found[0]["file"] else target).split("\n")
    return {each["id"]: "\n".join(lines[each["start_line"] - 1 : each["end_line"]]) for each in found}


@pytest.mark.parametrize("form", BUGFIX_FORMS)
def test_a_bugfix_asks_for_what_is_expected_and_what_is_unchanged(project, form):
    project.write(FIX_FILE, BUGFIX_FORMS[form])
    found = listed(project, FIX_FILE)
    assert list(found) == ["Requirement 2.1", "Requirement 2.2", "Requirement 3.1"]
    assert found["Requirement 2.1"].endswith("1.5 seconds")
    assert found["Requirement 2.2"].endswith("- the date")


def test_a_bugfix_is_cited_as_kiro_cites_it_and_its_defect_is_no_unknown_id(project):
    project.write(FIX_FILE, BUGFIX)
    project.write(".kiro/specs/expiry/tasks.md", "- [ ] 1. Check the date\n  - _Requirements: 1.1, 2.2_\n")
    cites = "def test_a():\n    '''Validates: Requirements 1.1, 2.1, 3.1'''\n\n\n# Requirement 2.9\n"
    project.write("tests/test_coupon.py", cites)

    trace = traced(project, ".kiro/specs/expiry")

    links = [(len(row["tests"]), len(row["tasks"])) for row in trace["requirements"]]
    assert links == [(1, 0), (0, 1), (1, 0)]
    assert "Requirement 2.9" in str(trace) and "Requirement 1.1" not in str(trace)


def test_a_bugfix_does_not_take_the_numbers_of_the_requirements_beside_it(project):
    project.write(FIX_FILE, BUGFIX)
    project.write(".kiro/specs/expiry/requirements.md", "### Requirement 2\n\nA\n\n### Requirement 3\n\nB\n")
    found = project.run("spec", "list", ".kiro/specs/expiry", "-f", "json").json["requirements"]
    assert [each["id"] for each in found] == ["Requirement 2", "Requirement 3"]


@pytest.mark.parametrize("form", CRITERIA_FORMS)
def test_a_storys_criteria_are_its_requirements(project, form):
    project.write(STORY_FILE, STORY.format(criteria=CRITERIA_FORMS[form]))
    found = listed(project, STORY_FILE)
    assert list(found) == ["AC1", "AC2"]
    assert "10 off" in found["AC1"] and "used once" in found["AC2"]


@pytest.mark.parametrize(
    ("cited", "links"), [("AC: 1, 2", [1, 1]), ("AC #2", [0, 1]), ("AC 1-2", [1, 1]), ("MAC 1", [0, 0])]
)
def test_a_test_cites_criteria_as_bmad_does(project, cited, links):
    project.write(STORY_FILE, STORY.format(criteria=CRITERIA_FORMS["numbered"]))
    project.write("tests/test_coupon.py", f"def test_a():\n    '''It holds ({cited}).'''\n")
    assert [len(row["tests"]) for row in traced(project, STORY_FILE)["requirements"]] == links


def test_a_criterion_of_one_story_is_not_credited_with_anothers_test(project):
    story = STORY.format(criteria=CRITERIA_FORMS["numbered"])
    project.write(STORY_FILE, story)
    project.write("stories/3-2-refunds.md", story.replace("Coupons", "Refunds"))
    project.write("tests/test_refunds.py", "def test_refund():\n    assert refund()  # AC1\n")

    assert [row["tests"] for row in traced(project, STORY_FILE)["requirements"]] == [[], []]


def test_work_on_a_story_or_on_its_neighbours_leaves_its_approval_standing(project):
    story = STORY.format(criteria=CRITERIA_FORMS["numbered"])
    project.write(STORY_FILE, story)
    project.write("pytest.ini", "[pytest]\n")
    project.write("tests/test_old.py", "def test_old():\n    assert 1 + 1 == 2\n")
    project.write("pass.json", {"overallVerdict": "PASS", "findings": []})
    project.run("init", "coupons", "--spec", STORY_FILE)
    for command in ("advance --all", "review --request", "review --record pass.json", "advance"):
        outcome = project.run(*command.split())
    assert outcome.code == 0, outcome.stdout + outcome.stderr

    def audit():
        return project.run("audit", "coupons").code

    done = story.replace("ready-for-dev", "review").replace("[ ]", "[x]")
    project.write(STORY_FILE, f"{done}\n### Review Findings\n\n- [ ] [Review][Patch] It must take 10 off\n")
    project.write("stories/3-2-refunds.md", story.replace("Coupons", "Refunds"))
    assert (project.read_json(".vcsdd/features/coupons/state.json")["currentPhase"], audit()) == ("2a", 0)
    project.write(STORY_FILE, story.replace("10 off", "20 off"))
    assert audit() == 1


@pytest.mark.parametrize(
    ("file", "action", "section", "content", "old", "new"),
    [
        (FIX_FILE, "modify", "3.1", "3.1 It SHALL hold", BUGFIX.split("\n")[-2], "3.1 It SHALL hold"),
        (FIX_FILE, "add", "3.2", "It SHALL log", "TO take it\n", "TO take it\n\n3.2 It SHALL log\n"),
        (
            FIX_FILE,
            "remove",
            "2.2",
            "",
            "2.2 WHEN it is refused THEN the system SHALL say:\n- the date\n\n",
            "",
        ),
        (STORY_FILE, "modify", "AC1", "A coupon takes 20 off.", "10 off", "20 off"),
        (STORY_FILE, "add", "AC3", "It expires.", "two tabs.\n", "two tabs.\n3. It expires.\n"),
        (STORY_FILE, "remove", "AC1", "", "1. A coupon takes 10 off.\n", ""),
    ],
)
def test_a_clause_is_amended_in_its_own_style(project, file, action, section, content, old, new):
    text = BUGFIX if file == FIX_FILE else STORY.format(criteria=CRITERIA_FORMS["numbered"])
    project.write(file, text)
    given = ("--content", content) if content else ()
    outcome = project.run("spec", "amend", action, section, file, *given, "--apply")
    assert (outcome.code, project.read(file)) == (0, text.replace(old, new)), outcome.stderr


def test_a_storys_tasks_are_read_but_not_its_review_or_its_checklists(project):
    more = "\n- [x] Task 2: Deduct (AC: 1)\n  - [x] 2.1 Round\n- [ ] [Review][Patch] AC2 is racy\n\n## Dev"
    story = STORY.format(criteria=CRITERIA_FORMS["numbered"]).replace("\n\n## Dev", more)
    project.write(STORY_FILE, story + "- [ ] AC1 is in the changelog\n")
    rows = traced(project, STORY_FILE)["requirements"]
    assert [row["tasks"] for row in rows] == [["Task 1", "Task 2"], ["Task 1"]]
