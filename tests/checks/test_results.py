import pytest

from vcsdd.evidence.runs import evidence_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError

SAVED = ".vcsdd/cache/results/features/cart.json"


@pytest.fixture
def target(project):
    project.write(".vcsdd/features/cart/state.json", {"currentPhase": "2b"})
    project.write("specs/cart/requirements.md", "### FR-01: Total\n")
    project.write(
        "specs/cart/acceptance.yaml", "checks: [{id: a, command: 'true'}, {id: b, command: 'false'}]"
    )
    project.write("test_it.py", "def test_one(): ...\ndef test_two(): ...\n")
    return Target.open("cart")


def outcomes(target):
    return {check.id: check.passed for run in evidence_of(target).runs for check in run.checks}


def test_a_run_of_some_checks_keeps_the_results_of_the_others(project, target):
    project.run("verify")
    project.run("verify", "-t", "b")
    assert outcomes(target) == {"a": True, "b": False}


def test_a_newer_format_is_never_overwritten(project, target):
    project.write(SAVED, {"version": 99})
    assert "newer vcsdd" in project.run("verify").stderr
    assert project.read_json(SAVED) == {"version": 99}
    with pytest.raises(InputError, match="newer vcsdd"):
        evidence_of(target)
