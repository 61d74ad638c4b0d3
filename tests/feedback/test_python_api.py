import pytest

import vcsdd
import vcsdd.feedback
import vcsdd.llm
from tests.features import finding
from vcsdd.feedback import AmendmentStatus, SuggestionFormatter


@pytest.fixture
def failing(at_review):
    at_review.review("sprint-1", finding("spec_gap"))
    at_review.checks({"id": "fails", "command": "exit 1"})
    return at_review


def test_a_dry_run_gives_the_commands_work_order_and_writes_nothing(failing, project):
    before = project.snapshot()
    outcome = vcsdd.run_feedback("greet", project_dir=project.root, dry_run=True)
    order = SuggestionFormatter().format(outcome.analysis, "generic", outcome.situation)
    assert order.strip() == failing.run("feedback", "--dry-run", "--agent-format", "generic").stdout.strip()
    assert project.snapshot() == before


def test_it_amends_and_routes(failing, project):
    outcome = vcsdd.run_feedback(project.root / "specs/greet", project_dir=project.root, apply=True)
    assert (outcome.feature, outcome.phase, outcome.paused) == ("greet", vcsdd.Phase.SPEC, False)
    assert (outcome.open_findings, outcome.routing.path) == (2, ("3", "4", "1a"))
    assert [preview.status for preview in outcome.amendments] == [AmendmentStatus.APPLIED]
    assert failing.state["currentPhase"] == "1a"


@pytest.mark.parametrize("bad", [{"target": "gone"}, {"analyzer": "guess"}, {"verify_report": "gone.xml"}])
def test_bad_input_raises_and_writes_nothing(failing, project, bad):
    before = project.snapshot()
    with pytest.raises(vcsdd.InputError):
        vcsdd.run_feedback(**{"target": "greet", **bad}, project_dir=project.root)
    assert project.snapshot() == before


@pytest.mark.parametrize("package", [vcsdd, vcsdd.feedback, vcsdd.llm])
def test_every_exported_name_loads(package):
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
