"""The gate, `feedback` and `audit` agree on a feature."""

import shutil

import pytest

from tests.features import finding
from tests.gates.greeter import CODE, NEW_TESTS
from tests.merge_gate.conftest import commit, kinds

pytestmark = pytest.mark.usefixtures("without_mutants")
DRIFTED = {
    "greeter.py": CODE.replace("Hello", "Hi"),
    "tests/test_greeter.py": NEW_TESTS.replace("Hello", "Hi"),
}


def on_a_branch(project):
    project.git("init", "-q")
    commit(project, {".gitignore": "__pycache__/\n"})
    project.git("checkout", "-qb", "work")


def gate(project):
    return project.run("gate", "-f", "json")


def test_a_feature_s_code_merges_only_once_it_is_complete(at, project):
    at("2a")
    on_a_branch(project)
    at("3")
    assert kinds(gate(project)) == ["unfinished"]
    at("complete")
    assert gate(project).code == 0


def test_a_spec_alone_may_merge(at, project):
    on_a_branch(project)
    at("2a")
    for name in ("util.py", "tests/test_util.py"):
        (project.root / name).unlink()

    assert gate(project).code == 0


def test_a_failed_review_and_deleted_records_both_block(at, project):
    files = at("complete")
    on_a_branch(project)
    files.review("sprint-1/iteration-2", finding("implementation_bug"))
    assert kinds(gate(project)) == ["unfinished"]
    shutil.rmtree(project.root / ".vcsdd/features")
    assert "records of greet were deleted" in gate(project).json["problems"][0]["message"]


def test_a_failing_proof_blocks(at, project):
    files = at("5")
    assert project.run("proof", "add", "PROP-001", "--command", "test ! -e broken.py").code == 0
    files.advance("6", "complete")
    on_a_branch(project)
    project.write("broken.py", "LIMIT = 1\n")

    assert "PROP-001" in gate(project).json["problems"][0]["message"]


def test_drift_goes_to_1a_with_an_amendment(at, project):
    files = at("complete")
    on_a_branch(project)
    commit(project, DRIFTED)
    assert kinds(gate(project)) == ["drift"]
    assert [gap["code"] for gap in files.json("audit", "--rerun", code=1)["features"][0]["problems"]] == [
        "drift"
    ]

    said = files.json("feedback", "--apply")

    assert said["phase"] == "1a" and "'Hi, you' == 'Hello, you'" in said["failures"][0]["root_cause"]
    assert "[NEEDS CLARIFICATION: drift-" in project.read("specs/greet/requirements.md")
    assert "drift" in kinds(gate(project))


def test_a_person_confirms_that_the_text_still_holds(at, project):
    files = at("complete")
    on_a_branch(project)
    commit(project, DRIFTED)

    assert files.run("link", "--confirm", "FR-001", "--reason", "Any greeting will do").code == 0

    assert (gate(project).code, files.json("feedback")["phase"]) == (0, "complete")
