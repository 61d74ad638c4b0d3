import shutil

import pytest

import vcsdd
from tests.features import finding


@pytest.mark.parametrize(
    ("category", "severity", "phase"),
    [
        ("spec_ambiguity", "low", "1a"),
        ("spec_gap", "high", "1a"),
        ("requirement_mismatch", "high", "2b"),
        ("missing_edge_case", "critical", "1a"),
        ("missing_edge_case", "blocker", "1a"),
        ("missing_edge_case", "high", "2a"),
        ("test_coverage", "high", "2a"),
        ("test_quality", "low", "2a"),
        ("implementation_bug", "critical", "2b"),
        ("error_handling", "medium", "2b"),
        ("security_surface", "critical", "2b"),
        ("code_structure", "high", "2c"),
        ("naming", "low", "2c"),
        ("duplication", "low", "2c"),
        ("proof_gap", "high", "5"),
        ("invariant_violation", "high", "5"),
        ("purity_boundary", "high", "1b"),
        ("verification_tool_mismatch", "high", "1b"),
    ],
)
def test_each_category_goes_to_its_phase_through_4(at_review, category, severity, phase):
    at_review.review("sprint-1", finding(category, severity))
    assert at_review.json("feedback")["routing"] == {
        "from": "3",
        "to": phase,
        "by_phase": {phase: ["FIND-001"]},
    }
    assert [(move["from"], move["to"]) for move in at_review.state["phaseHistory"]] == [
        ("3", "4"),
        ("4", phase),
    ]


@pytest.mark.parametrize(
    ("stated", "phase"),
    [
        (finding("implementation_bug", routeToPhase="1a"), "1a"),
        (finding("spec_gap", routeToPhase="2c"), "1a"),
        (finding("naming", routeToPhase="1c"), "1a"),
        (finding("purity_boundary", routeToPhase="5"), "5"),
        (finding("purity_boundary", routeToPhase="2b"), "1b"),
        (finding(None, dimension="structural_integrity"), "2c"),
        (finding(None, evidence={"filePath": "specs/greet/requirements.md"}), "1a"),
        (finding("made_up"), "2b"),
    ],
)
def test_the_earlier_of_table_and_declaration_wins_and_the_rest_is_inferred(at_review, stated, phase):
    at_review.review("sprint-1", stated)
    assert at_review.json("feedback")["routing"]["to"] == phase


def test_the_config_adds_categories(at_review, project):
    project.write(".vcsdd/config.yaml", "routing: {Accessibility: 2C}\n")
    at_review.review("sprint-1", finding("accessibility"))
    assert at_review.json("feedback")["routing"]["to"] == "2c"


def test_the_feature_goes_to_the_earliest_phase_and_each_finding_is_opened(at_review, project):
    folder = at_review.review("sprint-1", finding("naming"), finding("test_quality"), finding("naming"))
    routing = at_review.json("feedback")["routing"]
    assert routing == {
        "from": "3",
        "to": "2a",
        "by_phase": {"2a": ["FIND-002"], "2c": ["FIND-001", "FIND-003"]},
    }
    assert at_review.beads == [("FIND-001", "open"), ("FIND-002", "open"), ("FIND-003", "open")]
    assert project.read_json(f"{folder}/findings/FIND-003.json")["resolution"] == {"status": "open"}


def test_a_second_run_reports_the_findings_again_and_changes_nothing(at_review, project):
    at_review.review("sprint-1", finding("spec_gap"), finding("naming"))
    at_review.checks({"id": "fails", "command": "exit 1"})
    at_review.json("feedback", "--apply")
    before = project.snapshot()
    again = at_review.json("feedback", "--apply")
    assert all("/evidence/" in name for name, _ in project.snapshot().items() - before.items())
    assert (again["routing"], again["amendments"]) == (None, [])
    assert [failure["check_name"] for failure in again["failures"]] == ["FIND-001", "fails", "FIND-002"]


def test_a_dry_run_tells_what_would_happen_and_writes_nothing(at_review, project):
    at_review.review("sprint-1", finding("spec_gap"))
    at_review.checks({"id": "fails", "command": "exit 1"})
    before = project.snapshot()
    result = at_review.json("feedback", "--apply", "--dry-run")
    assert project.snapshot() == before
    assert not (project.root / ".vcsdd/.lock").exists()
    assert (result["routing"]["to"], result["amendments"][0]["status"]) == ("1a", "proposed")


def test_a_spec_review_routes_directly_and_never_past_1b(files):
    files.left_by_plugin("1c").review("spec", finding("proof_gap"), finding("implementation_bug"))
    assert files.json("feedback")["routing"]["by_phase"] == {"1a": ["FIND-002"], "1b": ["FIND-001"]}
    assert [(move["from"], move["to"]) for move in files.state["phaseHistory"]] == [("1c", "1a")]


def test_a_failed_contract_review_leaves_the_phase(files):
    files.left_by_plugin("2c", "strict").review("contracts/sprint-1", finding("spec_gap"))
    result = files.json("feedback")
    assert (result["routing"], len(result["failures"]), files.phase) == (None, 1, "2c")


def test_findings_beside_a_pass_are_advisory(at_review):
    at_review.review("sprint-1", finding("spec_gap"), verdict="PASS")
    result = at_review.json("feedback", "--apply", "--fail-on", "low")
    assert (result["routing"], result["failures"], at_review.phase) == (None, [], "3")


def test_a_fail_with_no_findings_routes_on_its_summary_and_says_so(at_review):
    at_review.review("sprint-1", verdict="FAIL", summary="The greeting is wrong.")
    report = at_review.run("feedback").stdout
    assert "routed on its summary" in report
    assert "The greeting is wrong." in report
    assert at_review.phase == "2b"


def test_a_resolved_finding_does_not_count(at_review, project):
    folder = at_review.review("sprint-1", finding("spec_gap"), finding("naming"))
    assert at_review.resolve("find-001", "--as", "wont-fix", "--note", "Out of scope").code == 0
    assert at_review.json("feedback")["routing"]["to"] == "2c"
    assert at_review.beads == [("FIND-001", "resolved"), ("FIND-002", "open")]
    resolution = project.read_json(f"{folder}/findings/FIND-001.json")["resolution"]
    assert resolution == {"status": "wont-fix", "notes": "Out of scope"}


def test_resolving_an_unknown_id_suggests_the_nearest(at_review, project):
    at_review.review("sprint-1", finding("naming"))
    before = project.snapshot()
    outcome = at_review.resolve("FIND-01")
    assert (outcome.code, project.snapshot()) == (2, before)
    assert "Did you mean FIND-001?" in outcome.stderr


def test_a_newer_round_supersedes_the_older_though_ids_recur(at_review):
    at_review.review("sprint-1", finding("naming"))
    at_review.json("feedback")
    at_review.review("sprint-2", finding("test_quality"))
    assert at_review.json("feedback")["routing"] == {
        "from": "2c",
        "to": "2a",
        "by_phase": {"2a": ["FIND-001"]},
    }
    assert at_review.beads == [("FIND-001", "superseded"), ("FIND-001", "open")]


def test_review_names_another_round(at_review):
    older = at_review.review("sprint-1", finding("test_quality"))
    at_review.review("sprint-2")
    assert at_review.json("feedback", "--review", older)["routing"]["to"] == "2a"


def test_keys_that_vcsdd_does_not_know_are_kept(files):
    files.left_by_plugin("3", language="rust", gates={"3-sprint-7": {"odd": [1]}})
    files.review("sprint-1", finding("naming"))
    files.json("feedback")
    assert (files.state["language"], files.state["gates"]["3-sprint-7"]) == ("rust", {"odd": [1]})


@pytest.mark.parametrize(("threshold", "code"), [("critical", 0), ("high", 0), ("major", 1), ("low", 1)])
def test_fail_on_exits_1_from_that_severity_up(at_review, threshold, code):
    at_review.review("sprint-1", finding("naming", "medium"))
    assert at_review.run("feedback", "--fail-on", threshold).code == code


def test_max_suggestions_limits_suggestions_but_not_routing(at_review, project):
    project.write(".vcsdd/config.yaml", "feedback: {max_suggestions: 1}\n")
    at_review.review("sprint-1", *[finding("naming")] * 3)
    result = at_review.json("feedback")
    assert (len(result["failures"]), len(result["routing"]["by_phase"]["2c"])) == (1, 3)


def test_route_feedback_is_the_routing_step(at_review):
    at_review.review("sprint-1", finding("implementation_bug"))
    with pytest.raises(vcsdd.InputError, match="needs phase 2b"):
        vcsdd.route_feedback("greet", "2c")
    assert vcsdd.route_feedback("greet", "1a", "rethink").path == ("3", "4", "1a")
    assert at_review.state["phaseHistory"][-1]["reason"] == "rethink"
    assert vcsdd.route_feedback("greet") is None


def test_a_real_feature_rewound_to_its_failed_review_routes_to_2a(project, corpus):
    shutil.copytree(
        corpus / "workspaces/notes-app/.vcsdd", project.root / ".vcsdd", copy_function=shutil.copyfile
    )
    folder = ".vcsdd/features/ui-editor"
    for path in (project.root / ".vcsdd").rglob("*/"):
        path.chmod(0o755)
    for path in (project.root / folder / "reviews").iterdir():
        if path.name == "phase-3" or path.name >= "sprint-3":
            shutil.rmtree(path)
    project.write(f"{folder}/state.json", project.read_json(f"{folder}/state.json") | {"currentPhase": "3"})
    routing = project.run("feedback", "ui-editor", "--apply", "--format", "json").json["routing"]
    assert (routing["to"], sum(map(len, routing["by_phase"].values()))) == ("2a", 13)
