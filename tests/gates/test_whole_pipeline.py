import json

import jsonschema
import pytest

from tests.features import FeatureFiles, finding
from tests.gates import greeter
from tests.support import Project

CONTRACT = "--- \nstatus: approved\n---\n\n1. CRIT-001: Greets by name\n- [ ] `CRIT-002`: Rejects no name\n"


def fail_until_escalation(files, rounds):
    for number in range(1, rounds + 1):
        files.review(f"sprint-1/iteration-{number}", finding("naming"))
        if number < rounds:
            assert files.json("feedback")["routing"]["to"] == "2c"
            files.advance("3")
    assert files.run("feedback").code == 3
    assert (files.run("advance").code, files.run("audit").code) == (3, 3)
    assert files.run("approve", "--reason", "One more try").code == 0
    assert files.json("feedback")["routing"]["to"] == "2c"
    files.advance("3")


def test_lean_from_init_to_complete_through_an_escalation(at, project, tmp_path):
    files = at("3")
    fail_until_escalation(files, 3)
    assert files.refusals() == ["implementation_review_failed"]
    files.review("sprint-1/iteration-4")
    files.advance("5", "6", "complete")
    assert (files.status()["next"], files.status()["adopted"]) == (None, False)

    project.write(".gitignore", "*.log\n")
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Greet")
    project.git("clone", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    audit = Project(tmp_path / "clone").run("audit", "--rerun")
    assert audit.code == 0, audit.stdout


def test_strict_from_init_to_complete_through_an_escalation(project):
    files = FeatureFiles(project)
    greeter.start(files, "--mode", "strict")
    assert files.run("approve", "--reason", "Too early").code == 2
    files.review("spec")
    assert files.refusals() == ["no_sign_off"]
    assert files.run("approve", "--reason", "Read it", "--by", "the owner").code == 0
    files.advance("2a")
    greeter.write_tests(files)
    greeter.write_code(files)

    assert files.refusals() == ["no_contract", "contract_review_missing"]
    project.write(f"{files.folder}/contracts/sprint-1.md", CONTRACT.replace("approved", "draft"))
    files.review("contracts/sprint-1")
    assert files.refusals() == ["contract_not_approved"]
    project.write(f"{files.folder}/contracts/sprint-1.md", CONTRACT + "- CRIT-003: Slipped in\n")
    assert files.refusals() == ["contract_review_stale"]
    project.write(f"{files.folder}/contracts/sprint-1.md", CONTRACT)
    files.advance("3")

    fail_until_escalation(files, 5)
    files.review("sprint-1/iteration-6", convergenceSignals={"evaluatedCriteria": ["CRIT-001"]})
    files.advance("5")
    assert project.run("proof", "add", "PROP-001", "--command", "python -c 'import greeter'").code == 0
    greeter.harden(files)
    assert files.refusals() == ["criteria_not_evaluated"]
    files.review("convergence", convergenceSignals={"evaluatedCriteria": ["CRIT-002"]})
    files.advance("complete")
    assert files.run("audit", "--rerun").code == 0


def test_the_state_and_index_stay_valid_for_the_plugin(at, project, corpus):
    files = at("5")
    project.run("proof", "add", "PROP-001", "--command", "true")
    greeter.harden(files)
    files.review("convergence", finding("spec_gap"))
    files.json("feedback", "--apply")
    for name, document in (("state", files.state), ("index", project.read_json(".vcsdd/index.json"))):
        jsonschema.validate(
            document, json.loads((corpus / f"plugin-schemas/vcsdd-{name}.schema.json").read_text())
        )
    assert files.phase == "1a"


@pytest.mark.parametrize(
    ("stage", "markers"),
    [
        ("red", ["new-feature-tests: FAIL", "regression-baseline: PASS"]),
        ("green", ["target-feature-tests: PASS", "regression-baseline: PASS"]),
    ],
)
def test_evidence_logs_are_in_the_plugins_form(at, project, stage, markers):
    files = at("2c")
    assert project.read(f"{files.folder}/evidence/sprint-1-{stage}-phase.log").splitlines()[:2] == markers


def test_a_completed_feature_is_reopened_for_a_second_sprint(at, project):
    files = at("complete")
    assert files.run("advance").code == 2
    assert files.json("reopen", "--to", "1a", "--reason", "Greet in French too")["phase"] == "1a"
    project.write(files.spec, project.read(files.spec) + "\nIt SHALL do so in French too.\n")
    files.advance("1b", "1c")
    assert files.refusals() == ["spec_review_stale"]
    files.review("spec/iteration-2")
    files.advance("2a")
    assert (files.state["sprintCount"], files.refusals()) == (2, ["no_failing_test"])


def test_an_adopted_feature_goes_on_and_is_shown_as_adopted(project):
    files = FeatureFiles(project).left_by_plugin("2b")
    project.write("tests/test_greeter.py", greeter.NEW_TESTS)
    assert files.refusals() == ["tests_failing"]
    greeter.write_code(files)
    files.advance("3")
    assert "adopted at 2b" in files.run("status").stdout


def test_findings_that_all_go_to_5_still_need_a_pass_afterwards(at):
    files = at("3")
    files.review("sprint-1", finding("proof_gap"))
    assert files.refusals()[0] == "unrouted_findings"
    assert files.json("feedback")["routing"]["to"] == "5"
    assert files.run("audit").code == 0
    files.advance("3")
