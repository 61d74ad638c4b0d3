"""A veto needs strong evidence, and a conditional approval names its conditions."""

import pytest

from tests.plan.plans import PLAN, changed, problems, review, section

SPEC = """- **FR-001**: The system MUST provide a `BoilTimer` class.
- **FR-002**: The system MUST provide a `KeepWarm` mode.
- **FR-003**: The system MUST log each boil.
"""
TASKS = """- [ ] T001 Create the `BoilTimer` class
- [ ] T002 Create the `KeepWarm` mode
- [ ] T003 Log each boil (FR-003)
"""
RISKS = "\n## Risks\n\n- Scalding (high) → lock the lid\n"


def review_tasks(project, tasks, spec=SPEC, spec_name="spec.md", folder="specs/kettle"):
    project.write(f"{folder}/{spec_name}", spec)
    project.write(f"{folder}/tasks.md", tasks)
    return project.run("review-plan", f"{folder}/tasks.md", "-f", "json").json


def vetoed(result):
    return [name for veto in result["vetoes"] for name in veto["requirements"]]


def test_one_id_in_passing_vetoes_only_what_no_task_does(project):
    result = review_tasks(project, TASKS)
    assert result["verdict"] == "conditional"
    assert "FR-001 (probably T001), FR-002 (probably T002)" in result["conditions"][0]
    assert vetoed(review_tasks(project, TASKS.replace("`KeepWarm` mode", "lid"))) == ["FR-002"]


def test_a_task_that_plainly_does_the_work_needs_no_citation_to_pass(project):
    assert review(project, changed(" (FR-03)", "")).json["verdict"] == "conditional"


@pytest.mark.parametrize("cited", ["需求 1、2、3（全部）", "Requirement 1, 2, 3"])
def test_a_list_of_numbers_cites_each(project, cited):
    spec = "".join(f"### 需求 {number}：烧水\n\n" for number in (1, 2, 3))
    result = review_tasks(project, f"- [ ] 1. 编写\n  - _Requirements: {cited}_\n", spec)
    assert result["dimensions"]["completeness"]["result"] == "COMPLETE"


def test_an_undefined_id_is_a_condition(project):
    result = review(project, PLAN.replace("whole flow", "whole flow (FR-09)")).json
    (condition,) = result["conditions"]
    assert condition.startswith("QA-001 cites FR-09, which the spec does not define.")


@pytest.mark.parametrize(
    "sentence",
    [
        "Reuse the existing `config/local.toml`.",
        "Extend the existing `build/gen/api.py`.",
        "Read the existing `data/state.json`, which is written at run time.",
        "Possibly modify `src/gone.py`.",
    ],
)
def test_a_file_that_a_checkout_need_not_hold_is_not_missing(project, sentence):
    project.write(".gitignore", "local.toml\nbuild/\n")
    assert problems(review(project, section("Technical Analysis", sentence))) == []


def test_with_no_team_resources_are_left_out_of_the_score(project):
    (project.root / "team-config.json").unlink()
    tasks = TASKS.replace("class", "(FR-001)").replace("mode", "(FR-002)")
    result = review_tasks(project, tasks + RISKS)
    assert (result["verdict"], result["score"], result["conditions"]) == ("approved", 100, [])
    assert result["dimensions"]["resource"]["result"] == "Not applicable"


def test_only_a_format_with_a_place_for_risks_must_list_them(project):
    (project.root / "team-config.json").unlink()
    result = review_tasks(project, TASKS.replace("class", "(FR-001)").replace("mode", "(FR-002)"))
    assert (result["verdict"], result["dimensions"]["risk"]["result"]) == ("approved", "Not applicable")
    assert "lists no risks" in review(project, section("Risk Assessment", "")).json["conditions"][0]


@pytest.mark.parametrize("task", ["Build FR-001", "Export the kettle's boil report 1 (FR-001)"])
def test_one_subtask_does_not_stand_for_forty_requirements(project, task):
    spec = "".join(f"- **FR-{n:03}**: The kettle MUST export boil report {n}.\n" for n in range(1, 41))
    result = review_tasks(project, f"- [ ] T001 {task}\n", spec)
    assert (result["verdict"], len(vetoed(result))) == ("rejected", 39)


UNCITED = TASKS.replace(" (FR-003)", "")
STORY = "## User Story 1 - Boil\n\n## Requirements\n\n"
DESCALING = "- **FR-004**: The system MUST remind its owner to descale.\n"


@pytest.mark.parametrize(
    ("tasks", "spec", "expected"),
    [
        (UNCITED, SPEC + DESCALING, ["FR-004"]),
        (UNCITED.replace("Create", "[US1] Create"), STORY + SPEC + DESCALING, ["FR-004"]),
        (f"{UNCITED}\nThe timer also reminds the owner.\n", SPEC + DESCALING, []),
        (UNCITED, f"{SPEC}- **FR-004**: The system MUST NOT need a network.\n", []),
        (UNCITED, "- **FR-001**: 沸騰までの時間を表示しなければならない\n", []),
        (UNCITED, "- **FR-001**: El sistema DEBE mostrar la duración de cada ebullición.\n", []),
    ],
    ids=["no-ids", "by-story", "in-prose", "prohibition", "japanese", "spanish"],
)
def test_a_requirement_that_nothing_resembles_is_a_veto_where_words_can_tell(project, tasks, spec, expected):
    assert vetoed(review_tasks(project, tasks, spec)) == expected


@pytest.mark.parametrize(
    "line",
    ["**Spec:** `docs/my specs/k.md`", "**Date**: today | **Spec**: [k](../k.md)", "Spec: docs/k.md, agreed"],
)
def test_a_spec_line_names_the_spec(project, line):
    for name in ("docs/k.md", "docs/my specs/k.md"):
        project.write(name, SPEC)
    project.write("docs/plans/k.md", f"# Plan\n\n{line}\n\n{TASKS}")
    result = project.run("review-plan", "docs/plans/k.md", "-f", "json").json
    assert result["dimensions"]["completeness"]["checked"] == ["Subtasks cite 1 of 3 requirements."]


def test_an_openspec_change_is_reviewed_against_its_deltas(project):
    names = ("Quiet mode", "Version display", "Dry run mode", "Descaling reminder")
    spec = "## ADDED Requirements\n" + "".join(f"### Requirement: {name}\n" for name in names)
    spec += "## REMOVED Requirements\n### Requirement: Old whistle\n"
    tasks = "- [ ] 1.1 Add quiet mode\n- [ ] 1.2 Add the version display\n- [ ] 1.3 Add `--dry-run`\n"
    result = review_tasks(project, tasks, spec, "specs/cli/spec.md", "openspec/changes/flags")
    assert vetoed(result) == ["Descaling reminder"]


def test_other_talk_of_run_time_excuses_no_missing_file(project):
    sentence = "Modify `src/gone.py` so that tokens are generated at run time."
    assert review(project, section("Technical Analysis", sentence)).json["verdict"] == "rejected"


@pytest.mark.parametrize(("last", "verdict"), [("", "conditional"), (" (FR-001)", "rejected")])
def test_silence_on_a_requirement_is_a_veto_only_where_every_subtask_cites(project, last, verdict):
    wants = ["store each order", "email a receipt for each paid invoice", "export invoice totals to finance"]
    spec = "".join(f"- **FR-00{at}**: The shop MUST {want}.\n" for at, want in enumerate(wants, 1))
    project.write("specs/shop/spec.md", spec)
    tasks = f"- [ ] T001 Store each order (FR-001)\n- [ ] T002 Draft the invoice page{last}\n"
    project.write("specs/shop/tasks.md", tasks)

    assert project.run("review-plan", "specs/shop/tasks.md", "-f", "json").json["verdict"] == verdict
