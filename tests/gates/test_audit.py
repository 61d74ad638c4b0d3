import shutil

import pytest

from tests.features import REQUIREMENTS, FeatureFiles, finding
from tests.gates.greeter import CODE
from tests.support import Project


def problems(files, *options):
    return [each["code"] for each in files.json("audit", *options, code=1)["features"][0]["problems"]]


def test_an_honest_feature_passes_and_nothing_is_written(at, project):
    files = at("6")
    before = project.snapshot()
    assert files.json("audit")["passed"] is True
    assert project.snapshot() == before


def test_no_feature_is_no_pass(project):
    assert project.run("audit").code == 2


def test_later_features_may_change_a_completed_ones_code_but_not_break_it(at, project):
    files = at("complete")
    project.write("greeter.py", CODE + "\n\ndef wave():\n    pass\n")
    project.write("tests/test_next.py", "def test_the_next_feature_is_red():\n    assert False\n")
    assert files.run("audit", "--rerun").code == 0
    project.write("greeter.py", CODE.replace("Hello", "Bye"))
    assert (files.run("audit").code, problems(files, "--rerun")) == (0, ["tests_failing"])
    project.write("greeter.py", "")
    assert problems(files, "--rerun") == ["tests_failing"]


@pytest.mark.parametrize(("phase", "file"), [("2a", "specs/greet/design.md"), ("5", "greeter.py")])
def test_the_fix_for_a_stale_review_leads_back_to_its_gate(at, project, phase, file):
    files = at(phase)
    project.write(file, project.read(file) + "# Changed\n")
    fix = files.json("audit", code=1)["features"][0]["problems"][0]["fix"]
    assert project.run(*fix.split("`")[1].split()[1:]).code == 0
    assert files.run("audit").code == 0


def test_a_completed_features_spec_is_still_bound(at, project):
    files = at("complete")
    project.write(files.spec, REQUIREMENTS.replace("2 seconds", "a minute"))
    assert problems(files) == ["spec_review_stale"]


def test_a_phase_forged_in_both_records_is_found_by_the_replay(at, project):
    files = at("2a")
    files.edit_state(currentPhase="2c")
    project.write(
        f"{files.folder}/vcsdd.json", project.read_json(f"{files.folder}/vcsdd.json") | {"phase": "2c"}
    )
    assert problems(files) == ["gate_skipped"]


def test_a_deleted_review_is_found(at, project):
    files = at("5")
    shutil.rmtree(project.root / files.folder / "reviews/sprint-1")
    assert problems(files) == ["review_deleted"]


def test_a_state_written_from_nothing_has_no_gates_behind_it(project):
    assert problems(FeatureFiles(project).left_by_plugin("complete")) == ["gate_skipped", "gate_skipped"]


def test_an_old_overrun_fails_until_a_person_accepts_it(project):
    files = FeatureFiles(project).left_by_plugin("2a")
    for number in (1, 2, 3):
        files.review(f"spec/iteration-{number}", finding("spec_gap"))
    files.review("spec/iteration-4")
    assert problems(files) == ["limit_overrun"]
    assert files.run("approve", "--reason", "From before vcsdd").code == 0
    assert files.run("audit").code == 0


def test_an_unreadable_feature_fails_and_the_others_are_still_audited(at, project):
    at("2a")
    project.write(".vcsdd/features/broken/state.json", "{")
    outcome = project.run("audit", "--format", "json")
    assert outcome.code == 1
    assert [len(each["problems"]) for each in outcome.json["features"]] == [1, 0]


@pytest.mark.parametrize(
    ("workspace", "overrun"),
    [("notes-app", ["app-startup", "ui-editor"]), ("payments-cli", ["blockrun-cli-agent-dx"])],
)
def test_real_workspaces_show_the_limits_that_were_overrun(corpus, workspace, overrun):
    features = Project(corpus / "workspaces" / workspace).run("audit", "--format", "json").json["features"]
    assert [each["name"] for each in features if each["problems"]] == overrun
    assert {problem["code"] for each in features for problem in each["problems"]} == {"limit_overrun"}
