"""A preview foretells what applying does, and an early run is on record without verifying anything."""

import pytest

from tests.features import REQUIREMENTS, finding
from vcsdd.feedback import FailureAnalysis, FeedbackResult, SpecAmendment, SpecUpdater

SLOWER = 'The greeter SHALL answer "Hello, NAME" within 20 seconds.'
AMENDMENT = {"targetFile": "requirements.md", "section": "FR-001", "action": "modify", "content": SLOWER}
COMMANDS = [("feedback", "greet"), ("spec", "amend", "modify", "FR-001", "greet", "-c", SLOWER)]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("mode", "flags", "is_held"),
    [("lean", [], False), ("strict", [], True), ("strict", ["--allow-weakening"], False)],
)
def test_a_preview_says_whether_apply_will_hold_it(files, project, command, mode, flags, is_held):
    files.left_by_plugin("3", mode).review("sprint-1", finding("spec_gap", specAmendment=AMENDMENT))
    shown = project.run(*command, *flags).stdout.lower()
    assert ("will be held" in shown, "use --apply" in shown) == (is_held, not is_held)
    (preview,) = project.run(*command, *flags, "--format", "json").json["amendments"]
    assert (preview["status"], preview["would_be_held"]) == ("proposed", is_held)
    (outcome,) = project.run(*command, *flags, "--apply", "--format", "json").json["amendments"]
    assert outcome["status"] == ("held" if is_held else "applied")


@pytest.mark.parametrize(("mode", "is_held"), [("lean", False), ("strict", True)])
def test_the_work_order_and_the_library_foretell_it_too(files, project, mode, is_held):
    files.left_by_plugin("3", mode).review("sprint-1", finding("spec_gap", specAmendment=AMENDMENT))
    order = files.run("feedback", "--agent-format", "generic").stdout
    assert ("--apply` makes it" in order, "held for a person" in order) == (not is_held, is_held)
    amendment = SpecAmendment("requirements.md", "FR-001", "modify", SLOWER)
    result = FeedbackResult([FailureAnalysis("check", "why", "how", spec_amendment=amendment)])
    (preview,) = SpecUpdater(project.root / "specs/greet", project_dir=project.root).preview(result)
    assert preview.would_be_held is is_held


@pytest.mark.parametrize("command", COMMANDS)
def test_a_paused_feature_is_not_told_to_apply(files, project, command):
    files.left_by_plugin("1c")
    for number in (1, 2, 3, 4):
        files.review(f"spec/iteration-{number}", finding("spec_gap", specAmendment=AMENDMENT))
    shown = project.run(*command).stdout
    assert "Nothing can be applied while the feature is paused." in shown
    assert "use --apply" not in shown.lower()


def run_check(files, command):
    """Run `feedback` with one check of FR-001, and give that requirement's status and the check's outcome."""
    files.checks({"id": "greets", "command": command, "requirements": ["FR-001"]})
    files.json("feedback")
    chain = files.json("trace")["requirements"][0]
    return chain["status"], chain["outcomes"]["greets"]


def test_before_2b_a_failure_is_on_record_and_a_pass_verifies_nothing(files, project):
    files.left_by_plugin("1a")
    assert run_check(files, "false") == ("failing", "failed")
    files.run("report", "-o", "report.html")
    assert "1 check failed: greets." in project.read("report.html")
    assert run_check(files, "true") == ("untested", "passed early")
    assert "Nothing has been run" not in files.run("trace").stdout


def test_a_pass_before_2b_leaves_an_edited_requirement_stale(files, project):
    command = f"grep -q Hello {files.spec}"
    files.left_by_plugin("1a").checks({"id": "greets", "command": command, "requirements": ["FR-001"]})
    files.run("verify")
    assert run_check(files, command) == ("verified", "passed")
    project.write(files.spec, REQUIREMENTS.replace("2 seconds", "1 second"))
    assert run_check(files, command) == ("stale", "stale")
