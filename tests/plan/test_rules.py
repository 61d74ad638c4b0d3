import re

import pytest

from tests.plan.plans import PLAN, SPEC, UNCOVERED, changed, doubts, problems, review, section


def verdict(outcome):
    return outcome.code, outcome.json["verdict"], outcome.json["score"]


def test_a_sound_plan_is_approved(project):
    outcome = review(project, PLAN)
    assert verdict(outcome) == (0, "approved", 100)
    assert [result["weight"] for result in outcome.json["dimensions"].values()] == [30, 30, 25, 15]


@pytest.mark.parametrize(
    ("plan", "score", "problem"),
    [
        (changed("src/accounts.py", "lib/accounts.py"), 70, "lib/accounts.py, which does not exist"),
        (changed("| P0 | IMPL-001 |", "| P0 | IMPL-009 |"), 70, "IMPL-009, which the plan does not define"),
        (changed("| None |", "| IMPL-003 |"), 70, "form a cycle"),
        (changed("| None |", "| IMPL-001 |"), 70, "IMPL-001 -> IMPL-001"),
        (UNCOVERED, 70, "mandatory requirement FR-03"),
        (changed("the module", "NFR-03 and FR-030", UNCOVERED), 70, "mandatory requirement FR-03"),
        (changed("Use 256 random bits, and allow 5 tries an hour", ""), 75, "has no mitigation"),
    ],
    ids=["file", "undefined", "cycle", "self", "uncovered", "similar-id", "risk"],
)
def test_each_veto_rejects_and_says_what_must_change(project, plan, score, problem):
    outcome = review(project, plan)
    assert verdict(outcome) == (1, "rejected", score)
    (veto,) = outcome.json["vetoes"]
    assert problem in veto["description"]
    assert veto["change"]
    assert re.search(r"\.md:\d+$", veto["location"])


OVERLOAD = "".join(f"| backend | IMPL-01{n} | More | P2 | - | x |\n" for n in range(3))


@pytest.mark.parametrize(
    ("plan", "score", "problem"),
    [
        (changed("| quality |", "| marketing |"), 85, "is not in team-config.json"),
        (changed("| backend | IMPL-001", "| quality | IMPL-001"), 92.5, 'sends "token" to backend'),
        (changed("| quality |", "| TBD |"), 92.5, "Nobody owns QA-001"),
        (changed("| quality |", f"{OVERLOAD}| quality |"), 92.5, "backend is overloaded, with 6 of 7"),
        (changed(" and the notice (FR-01, FR-04)", " (FR-01)"), 85, "optional requirement FR-04"),
        (section("Acceptance Criteria", "- FR-01 works well."), 85, "cannot be measured"),
        (section("Acceptance Criteria", ""), 85, "no acceptance criteria"),
        (changed("| QA-001 |", "| IMPL-001 |"), 85, "Two subtasks are called IMPL-001"),
        (
            changed("## Acceptance", "| quality | QA-002 | Audit |\n\n## Acceptance"),
            85,
            "rows are in no table",
        ),
        (section("Risk Assessment", "- Mail is lost. Likelihood: low. Impact: high."), 87.5, "no mitigation"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_lesser_faults_only_make_the_approval_conditional(project, plan, score, problem):
    outcome = review(project, plan)
    assert verdict(outcome) == (0, "conditional", score)
    assert problem in problems(outcome)[0]


def test_a_plan_that_cites_no_ids_is_neither_rejected_nor_cleanly_approved(project):
    outcome = review(project, re.sub(r" \(FR.*?\)", "", PLAN))
    assert verdict(outcome) == (0, "conditional", 85)
    assert outcome.json["dimensions"]["completeness"]["result"] == "Unverified"


def test_a_malformed_plan_is_a_feasibility_finding_and_the_review_goes_on(project):
    outcome = review(project, "We will reuse `src/gone.py` and hope.\n")
    assert problems(outcome) == [
        "No subtask was found in the plan.",
        "The plan relies on src/gone.py, which does not exist.",
    ]
    assert outcome.json["dimensions"]["risk"]["result"] == "Unverified"


@pytest.mark.parametrize(
    ("sentence", "is_claim"),
    [
        ("Modify `src/accounts.py` and `src/gone.py`.", True),
        ("`src/gone.py` already handles tokens.", True),
        ("The logic lives in src/gone.py:12.", True),
        ("Create `src/gone.py`, then extend `src/gone.py`.", False),
        ("There is no existing `src/gone.py`.", False),
        ("Implement the update endpoint in src/gone.py.", False),
        ("Extend the existing `accounts.py`.", False),
        ("The existing Node.js service reads https://example.com/a.json.", False),
        ("```\nModify src/gone.py\n```", False),
    ],
)
def test_only_a_file_that_is_said_to_exist_must(project, sentence, is_claim):
    assert bool(problems(review(project, section("Technical Analysis", sentence)))) is is_claim


@pytest.mark.parametrize(
    "sentence", ["Update `docs/reset.md`.", "Use existing libraries (click, ruamel.yaml)."]
)
def test_a_file_that_is_only_implied_to_exist_is_no_veto(project, sentence):
    assert verdict(review(project, section("Technical Analysis", sentence))) == (0, "conditional", 85)


def test_a_file_outside_the_project_is_unverified(project):
    outcome = review(project, section("Technical Analysis", "Reuse the existing `../other/lib.py`."))
    assert (outcome.code, doubts(outcome)) == (
        0,
        ["../other/lib.py is outside the project, so it was not looked for."],
    )


@pytest.mark.parametrize(
    ("written", "total"),
    [("IMPL-001, impl-002", 4), ("IMPL-001–IMPL-003", 5), ("`IMPL-001`<br>IMPL-002 (API)", 4), ("—", 2)],
)
def test_dependencies_as_people_write_them(project, written, total):
    outcome = review(project, changed("| P1 | IMPL-003 |", f"| P1 | {written} |"))
    assert outcome.json["verdict"] == "approved"
    assert f"with {total} dependencies" in outcome.json["dimensions"]["feasibility"]["checked"][0]


def test_a_dependency_on_something_outside_the_plan_is_unverified(project):
    outcome = review(project, changed("| None |", "| Python 3.11 |"))
    assert (outcome.code, problems(outcome)) == (0, [])
    assert "not a subtask" in doubts(outcome)[0]


@pytest.mark.parametrize(
    ("risks", "expected"),
    [
        ("- Tokens leak (high): no mitigation yet", "rejected"),
        ("| Risk | Severity | Mitigation |\n|-|-|-|\n| Leak | 🔴 **Critical** | N/A |", "rejected"),
        (
            "| Risk | Likelihood | Impact | Mitigation |\n|-|-|-|-|\n| Leak | M | Medium-High | - |",
            "rejected",
        ),
        ("| Risk | Likelihood | Impact | Mitigation |\n|-|-|-|-|\n| Leak | Low | Low | |", "approved"),
        ("| Risk | Probability | Impact |\n|-|-|-|\n| Leak | High | High |", "rejected"),
        ("| Risk | Probability | Impact | Mitigation |\n|-|-|-|-|\n| Leak | 3 | 3 | |", "conditional"),
        ("- **Leak** (high)\n  - **Mitigation**: none", "rejected"),
        ("- **Leak** (high)\n- Mitigation: hash the tokens", "approved"),
        ("- High: a leak, so we hash the tokens", "conditional"),
        ("### Leak\n\n- Impact: High\n- Mitigation: TBD\n\n### Spam\n\nMitigation: a quota", "rejected"),
        ("### Leak\n\n**Impact:** High\n\n**Mitigation:**\n\n- Hash the tokens", "approved"),
    ],
)
def test_risks_in_tables_lists_and_subsections(project, risks, expected):
    assert review(project, section("Risk Assessment", risks)).json["verdict"] == expected


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("### FR-05: Audit\n\nLog each reset.", "rejected"),
        ("### FR-05: Audit (low latency)\n\nThe system should log each reset.", "rejected"),
        ("### FR-05: Audit\n\n**Priority:** Could\n\nThe system MUST log each reset.", "conditional"),
        ("### FR-05: Audit [P3]\n\nLog each reset.", "conditional"),
        ("### FR-05: Audit\n\nThe system MAY log each reset.", "conditional"),
        ("### FR-05: Audit\n\n**Status:** Deferred\n\nThe system MUST log each reset.", "approved"),
        ("## Success\n\n- **SC-01**: Tickets must halve.", "approved"),
    ],
)
def test_what_is_mandatory(project, requirement, expected):
    project.write(f"{SPEC}/requirements.md", f"{project.read(f'{SPEC}/requirements.md')}\n{requirement}\n")
    assert review(project, PLAN).json["verdict"] == expected


@pytest.mark.parametrize(
    ("addition", "code"),
    [
        ("## Coverage\n\n| Requirement | Task |\n|-|-|\n| FR-03 | IMPL-003 |", 0),
        ("## Details\n\n### IMPL-003: Sessions\n\nThis delivers FR-03.", 0),
        ("## Notes\n\nFR-03 is left out, unlike IMPL-003.", 1),
    ],
)
def test_a_coverage_table_or_a_subtasks_own_section_covers_but_prose_does_not(project, addition, code):
    assert review(project, f"{UNCOVERED}\n{addition}\n").code == code


def test_the_request_may_stand_in_the_plan_or_in_a_file(project):
    request = "- FR-01: Mail a link.\n- FR-07: Allow a reset by text message.\n"
    project.write("plan/own.md", section("Edict Description", request))
    project.write("request.txt", request)
    for arguments in (["plan/own.md"], ["plan/revised.md", "--request", "request.txt"]):
        outcome = project.run("review-plan", *arguments, "-f", "json")
        assert [veto["requirements"] for veto in outcome.json["vetoes"]] == [["FR-07"]]


def test_with_no_request_the_missing_context_is_noted(project):
    project.write("plan/own.md", section("Edict Description", ""))
    outcome = project.run("review-plan", "plan/own.md", "-f", "json")
    assert outcome.json["verdict"] == "conditional"
    assert "no request or spec" in doubts(outcome)[0]


@pytest.mark.parametrize(
    "team",
    [
        {"departments": [{"name": "Backend", "keywords": "token, mail"}, {"name": "quality"}]},
        {"roles": ["backend", "quality"], "routing_rules": [{"department": "quality", "keywords": ["test"]}]},
        {"departments": {"backend": ["token"], "quality": ["test"]}},
    ],
)
def test_forms_of_team_config(project, team):
    project.write("team-config.json", team)
    assert review(project, PLAN).json["verdict"] == "approved"
    assert review(project, changed("| quality |", "| sales |")).json["score"] == 85


@pytest.mark.parametrize("folder", ["notes", "session/plan"])
def test_a_plan_kept_outside_any_project_is_about_the_one_in_use(project, tmp_path_factory, folder):
    plan = tmp_path_factory.mktemp("elsewhere") / folder / "reset.md"
    plan.parent.mkdir(parents=True)
    plan.write_text(PLAN)
    outcome = project.run("review-plan", plan, "--spec", SPEC, "-f", "json")
    assert verdict(outcome) == (0, "approved", 100)
    assert "Approved" in project.read(outcome.json["report"])


@pytest.mark.parametrize(
    ("words", "vetoes"),
    [("depends on QA-001", 1), ("is blocked by QA-001", 1), ("depends on UTF-8 and FR-02", 0)],
)
def test_a_listed_subtasks_dependencies_need_no_label(project, words, vetoes):
    tasks = f"- IMPL-001: Build FR-01 to FR-04, which {words}\n- QA-001: Test it (depends on IMPL-001)"
    assert len(review(project, section("Subtask List", tasks)).json["vetoes"]) == vetoes
