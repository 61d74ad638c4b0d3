import pytest

from tests.plan.plans import PLAN, UNCOVERED, changed, doubts, problems, review
from vcsdd.specs.folder import Spec

SPEC_KIT = {
    "spec.md": """# Feature Specification: Albums

### User Story 1 - Make an album (Priority: P1)

### User Story 2 - Share an album (Priority: P2)

## Requirements

- **FR-001**: System MUST store albums.
- **FR-002**: System MUST share albums by link.
""",
    "plan.md": """# Implementation Plan: Albums

## Summary

Albums build on the existing `src/accounts.py`.

## Constitution Check

- [x] Tests come first
- [ ] Update the changelog
""",
    "tasks.md": """# Tasks: Albums

## Format: `[ID] [P?] [Story] Description`

- [X] T001 Create the package in src/albums/
- [ ] T002 [P] [US1] Create the Album model in src/albums/model.py (FR-001)
- [ ] T003 [US1] Implement the service in src/albums/service.py (depends on T001, T002)
- [ ] T004 [US2] Update src/albums/service.py to share links

## Dependencies & Execution Order

- **Setup (Phase 1)**: No dependencies
""",
}
KIRO = {
    "requirements.md": "".join(
        f"### Requirement {n}\n\n#### Acceptance Criteria\n\n1. The app SHALL a\n2. The app SHALL b\n\n"
        for n in (1, 2, 3)
    ),
    "design.md": "# Design\n\n## Risks & Mitigations\n\n- Large uploads (high) → limit them to 20 MB\n",
    "tasks.md": """# Implementation Plan

- [x] 1. Set up storage
  - _Requirements: 1.1, 1.2_
- [ ] 2. Albums
- [ ] 2.1 Make albums
  - _Depends: 1_
  - _Requirements: 2.1_
- [ ]* 2.2 Share albums
  - _Depends: 2.1_
  - _Requirements: 2, 3_
""",
}


def review_folder(project, files, name, old="", new=""):
    for file, text in files.items():
        project.write(f"specs/albums/{file}", text.replace(old, new) if old else text)
    return project.run("review-plan", f"specs/albums/{name}", "-f", "json")


@pytest.mark.parametrize("name", ["plan.md", "tasks.md"])
def test_spec_kits_plan_tasks_and_spec_are_read_together(project, name):
    outcome = review_folder(project, SPEC_KIT, name)
    assert (outcome.json["verdict"], problems(outcome)) == ("conditional", [])
    checked = outcome.json["dimensions"]["feasibility"]["checked"]
    assert checked == ["4 subtasks, with 2 dependencies.", "1 path said to exist."]
    assert doubts(outcome)[0].startswith("No subtask cites FR-002")
    assert sorted(path.name for path in (project.root / "specs/albums").iterdir()) == sorted(SPEC_KIT)


@pytest.mark.parametrize(
    ("files", "old", "new", "problem"),
    [
        (SPEC_KIT, "[US1]", "[US2]", "mandatory requirement US1"),
        (SPEC_KIT, "T001, T002", "T001, T020", "T003 depends on T020"),
        (SPEC_KIT, "src/accounts.py", "src/users.py", "src/users.py, which does not exist"),
        (KIRO, "2, 3_", "2_", "mandatory requirement Requirement 3"),
        (KIRO, "_Depends: 1_", "_Depends: 2.2_", "form a cycle"),
        (KIRO, "_Depends: 1_", "_Depends: 7_", "2.1 depends on 7"),
    ],
)
def test_a_task_list_is_held_to_the_same_vetoes(project, files, old, new, problem):
    (veto,) = review_folder(project, files, "tasks.md", old, new).json["vetoes"]
    assert problem in veto["description"]


def test_a_task_covers_the_story_whose_phase_it_stands_in(project):
    phase = "\n## Phase 4: User Story 2 - Share\n\n- [ ] T004"
    assert problems(review_folder(project, SPEC_KIT, "tasks.md", "- [ ] T004 [US2]", phase)) == []


@pytest.mark.parametrize("name", ["design.md", "tasks.md"])
def test_a_sound_kiro_plan_lacks_only_owners(project, name):
    results = [result["result"] for result in review_folder(project, KIRO, name).json["dimensions"].values()]
    assert results == ["PASS", "COMPLETE", "ACCEPTABLE", "Unverified"]


def test_subtasks_may_be_a_plain_list(project):
    plan = "## Tasks\n\n1. Tokens (FR-01, FR-02). Owner: backend\n2. Test (FR-04). Depends on: 3\n"
    found = problems(review(project, plan))
    assert "2 depends on 3, which the plan does not define." in found
    assert "Nobody owns 2." in found
    assert sum("requirement FR-" in problem for problem in found) == 1


@pytest.mark.parametrize(
    "saved",
    [
        lambda plan: "\ufeff" + plan.replace("\n", "\r\n"),
        lambda plan: plan.replace("## ", "### 2. "),
        lambda plan: changed("## Subtask List", "**Subtasks:**", plan),
        lambda plan: changed("## Subtask List", "## Who does what", plan),
        lambda plan: changed("| Task ID |", "| **ID** |", plan).replace("| IMPL-001 | I", "| `IMPL-001` | I"),
        lambda plan: changed("| quality |", "| **Checks** | | | | | |\n| | | | | | |\n| quality |", plan),
        lambda plan: plan.replace(" ", "\xa0").replace("#\xa0", "# ").replace("-\xa0", "- "),
    ],
    ids=["windows", "numbered", "bold-heading", "other-heading", "marked-cells", "captions", "nbsp"],
)
def test_a_plan_as_people_save_it_gives_the_same_result(project, saved):
    assert review(project, saved(PLAN)).json["score"] == 100
    assert [veto["requirements"] for veto in review(project, saved(UNCOVERED)).json["vetoes"]] == [["FR-03"]]


@pytest.mark.parametrize("dialect", ["kiro", "speckit", "table", "fr-heading", "openspec"])
def test_the_one_requirement_of_a_real_spec_that_has_no_task_is_found(project, corpus, dialect):
    files = sorted((corpus / "specs" / dialect).glob("*/*.md"))
    assert files
    for file in files:
        spec = Spec.load(project.write("real/spec.md", file.read_bytes()))
        left_out, *cited = [
            found.id for found in spec.requirements if not (found.is_user_story or found.is_removed)
        ]
        if not cited:
            continue
        tasks = [f"- [ ] T{n:03} Deliver requirement {name}\n" for n, name in enumerate(cited, 1)]
        project.write("real/tasks.md", "".join(tasks))
        outcome = project.run("review-plan", "real/tasks.md", "--dry-run", "-f", "json")
        assert {name for fault in outcome.json["findings"] for name in fault["requirements"]} == {left_out}, (
            file
        )
