import pytest

from vcsdd.evidence.checks import results as records
from vcsdd.evidence.recording import stage_results
from vcsdd.evidence.runs import latest_results
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError

SAVED = ".vcsdd/features/cart/evidence/results.json"


@pytest.fixture
def target(project):
    project.write(".vcsdd/features/cart/state.json", {"currentPhase": "2b"})
    project.write("specs/cart/requirements.md", "### FR-01: Total\n")
    project.write(
        "specs/cart/acceptance.yaml", "checks: [{id: a, command: 'true'}, {id: b, command: 'false'}]"
    )
    project.write("test_it.py", "def test_one(): ...\ndef test_two(): ...\n")
    return Target.open("cart")


def record_suite(target, *names):
    cases = [records.TestCase(name, name, "passed", "test_it.py") for name in names]
    with target.workspace.transaction() as transaction:
        stage_results(transaction, target, tests=cases)


def test_the_same_outcomes_are_the_same_bytes(project, target):
    project.run("verify")
    before = project.snapshot()
    project.run("verify", "-t", "b")
    assert project.snapshot() == before
    assert {name: each.passed for name, each in latest_results(target).checks.items()} == {
        "a": True,
        "b": False,
    }


def test_a_check_that_left_the_file_loses_its_result(project, target):
    project.run("verify")
    project.write("specs/cart/acceptance.yaml", "checks: [{id: a, command: 'true'}]")
    project.run("verify")
    assert list(latest_results(target).checks) == ["a"]


def test_a_suites_results_last_until_the_test_goes_or_the_suite_runs_without_it(project, target):
    record_suite(target, "test_one", "test_two")
    project.write("test_it.py", "def test_one(): ...\n")
    project.run("verify")
    assert list(latest_results(target).tests) == ["test_one"]
    record_suite(target)
    assert latest_results(target).tests == {}


def test_a_newer_format_is_never_overwritten(project, target):
    project.write(SAVED, {"version": 99})
    assert "newer vcsdd" in project.run("verify").stderr
    assert project.read_json(SAVED) == {"version": 99}
    with pytest.raises(InputError, match="newer vcsdd"):
        latest_results(target)
