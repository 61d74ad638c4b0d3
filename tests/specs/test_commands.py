"""`vcsdd spec amend`, `log` and `undo`, and the same job from Python."""

import stat

import pytest

from tests.specs.dialects import INTAKE, KIRO, KITTY, OPENSPEC, SPEC_KIT
from vcsdd.features.feature import Feature
from vcsdd.features.target import Target
from vcsdd.feedback import FailureAnalysis, FeedbackResult, SpecAmendment, SpecUpdater
from vcsdd.feedback.amend import amend_spec
from vcsdd.pipeline.errors import PausedError
from vcsdd.pipeline.phases import Mode, Phase
from vcsdd.referee.escalation import stage_hold
from vcsdd.workspace.folder import Workspace

FILE = "specs/login/requirements.md"
STRICTER = ("spec", "amend", "modify", "FR-01", "specs/login", "-c", "Users MUST register by phone.")
WEAKER = ("spec", "amend", "modify", "NFR-01", "specs/login", "-c", "Pages load in 900 ms.", "--apply")
UNDO = ("spec", "undo", "specs/login")


@pytest.fixture(autouse=True)
def spec(project):
    return project.write(FILE, INTAKE)


def start_feature(project, mode=Mode.LEAN, paused=False):
    """A feature at phase 3."""
    workspace = Workspace(project.root)
    with workspace.transaction() as transaction:
        feature = Feature.create(workspace, "login", mode, project.root / "specs/login")
        for phase in ("1b", "1c", "2a", "2b", "2c", "3"):
            feature.move(Phase(phase))
        if paused:
            stage_hold(transaction, feature, "It is stuck.")
        feature.stage(transaction)


def phase(project):
    return project.read_json(".vcsdd/features/login/state.json")["currentPhase"]


def analysis(*amendments):
    return FeedbackResult(
        [FailureAnalysis("check", "why", "how", spec_amendment=each) for each in amendments]
    )


def test_a_preview_shows_the_change_and_its_impact_and_writes_nothing(project):
    project.write("specs/login/tasks.md", "## Task 1: Form\n\nFR-01\n")
    project.write("tests/test_login.py", "def test_register():\n    '''FR-01'''\n")
    before = project.snapshot()
    outcome = project.run(*STRICTER)
    for line in (
        "[1] MODIFY requirements.md > FR-01",
        'Current: "Users MUST register with an email."',
        'Proposed: "Users MUST register by phone."',
        "+Users MUST register by phone.",
        "Tasks: Task 1",
        "test_register",
    ):
        assert line in outcome.stdout
    assert (outcome.code, project.snapshot()) == (0, before)


def test_the_diff_is_one_that_git_applies(project, spec):
    diff = project.run(*STRICTER, "-f", "json").json["amendments"][0]["diff"]
    project.git("apply", "--directory=specs/login", project.write("change.patch", diff))
    assert spec.read_text() == INTAKE.replace("with an email", "by phone")


def test_applying_twice_changes_nothing_more(project):
    assert "[OK] Modified requirements.md > FR-01" in project.run(*STRICTER, "--apply").stdout
    after = project.snapshot()
    again = project.run(*STRICTER, "--apply", "-f", "json")
    assert (again.code, again.json["amendments"][0]["status"], project.snapshot()) == (0, "skipped", after)


def test_removing_twice_spares_a_cross_reference(project):
    project.write(FILE, KITTY.replace("Traceability", "Packages"))
    for _ in range(2):
        assert project.run("spec", "amend", "remove", "FR-001", "specs/login", "--apply").code == 0
    assert "| FR-001 | WP01 |" in project.read(FILE)


def test_content_comes_from_stdin_or_a_file(project):
    add = ("spec", "amend", "add", "FR-10", FILE, "--apply", "--content-file")
    project.run(*add, "-", stdin="From stdin.\n")
    project.run(*add, project.write("more.txt", "\ufeffFrom a file.\r\n"))
    assert "minutes.\n\nFrom stdin.\n\nFrom a file.\n\n## Non" in project.read(FILE)


def test_the_file_that_defines_the_id_is_the_default(project):
    project.write("specs/login/security.md", "- SEC-1: Lock out.\n")
    project.run("spec", "amend", "modify", "SEC-1", "specs/login", "-c", "Slow down.", "--apply")
    assert project.read("specs/login/security.md") == "- SEC-1: Slow down.\n"


def test_permissions_and_links_are_kept(project, spec):
    real = spec.rename(spec.with_name("real.md"))
    real.chmod(0o640)
    spec.symlink_to("real.md")
    project.run(*STRICTER, "--apply")
    assert (spec.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert "by phone" in real.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--file", "../other/spec.md"), "outside the spec folder"),
        (("--file", "specs/other/spec.md"), "outside the spec folder"),
        (("--file", "link.md"), "outside the spec folder"),
        (("--file", "requirement.md"), "Did you mean requirements.md?"),
        (("--file", "acceptance.yaml"), "is not Markdown"),
        (("--content-file", "-"), "either --content or --content-file"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(project, spec, arguments, message):
    spec.with_name("link.md").symlink_to(project.write("specs/other/spec.md", INTAKE))
    project.write("specs/login/acceptance.yaml", "checks: []\n")
    before = project.snapshot()
    outcome = project.run(*STRICTER, "--apply", *arguments)
    assert (outcome.code, message in outcome.stderr, project.snapshot()) == (2, True, before)


def test_a_requirement_that_changed_since_it_was_read_is_not_overwritten(project):
    digest = project.run("spec", "list", FILE, "-f", "json").json["requirements"][0]["digest"]
    project.write(FILE, INTAKE.replace("30 minutes", "an hour"))
    assert project.run(*STRICTER, "--base", digest).code == 0
    project.write(FILE, INTAKE.replace("an email", "a passkey"))
    outcome = project.run(*STRICTER, "--base", digest, "--apply")
    assert (outcome.code, "has changed since" in outcome.stdout, "passkey" in project.read(FILE)) == (
        1,
        True,
        True,
    )


def test_escapes_in_a_spec_are_shown_and_not_obeyed(project):
    project.write(FILE, "- FR-01: Ring \x1b]0;title\x07\n")
    for arguments in (STRICTER, ("spec", "list", FILE)):
        assert r"\x1b]0;title\x07" in project.run(*arguments).stdout


def test_undo_walks_back_run_by_run_and_the_log_says_so(project):
    original = "\ufeff" + INTAKE.rstrip().replace("\n", "\r\n")
    project.write(FILE, original)
    project.run(*STRICTER, "--apply")
    between = project.read(FILE)
    project.run("spec", "amend", "remove", "NFR-01", "specs/login", "--apply")
    project.run(*UNDO)
    assert project.read(FILE) == between
    runs = project.run("spec", "log", "specs/login", "-f", "json").json["runs"]
    assert [(run["amendments"][0]["action"], bool(run["undone_at"])) for run in runs] == [
        ("remove", True),
        ("modify", False),
    ]
    assert "+Users MUST register by phone." in project.run("spec", "log", "specs/login", "--diff").stdout
    project.run(*UNDO)
    assert project.read(FILE) == original
    assert "no amendment to undo" in project.run(*UNDO).stderr
    assert "[OK]" in project.run(*STRICTER, "--apply").stdout


def test_undo_refuses_to_overwrite_a_newer_edit(project):
    project.run(*STRICTER, "--apply")
    project.write(FILE, project.read(FILE).replace("by phone", "by post"))
    before = project.snapshot()
    outcome = project.run(*UNDO)
    assert (outcome.code, "edited since" in outcome.stderr, project.snapshot()) == (2, True, before)


def test_undo_works_in_a_checkout_that_converted_the_line_endings(project):
    project.run(*STRICTER, "--apply")
    for path in [project.root / FILE, *project.root.glob(".vcsdd/amendments/*")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    project.run(*UNDO)
    assert project.read(FILE) == INTAKE.replace("\n", "\r\n")


def test_a_damaged_log_is_named_with_its_line(project):
    project.run(*STRICTER, "--apply")
    [log] = project.root.glob(".vcsdd/amendments/*")
    log.write_text(log.read_text() + "<<<<<<< HEAD\n")
    outcome = project.run(*UNDO)
    assert (outcome.code, f"{log.name}:2 is damaged" in outcome.stderr) == (2, True)


def test_an_applied_amendment_sends_its_feature_back_to_1a(project):
    start_feature(project)
    project.run(*STRICTER)
    assert phase(project) == "3"
    assert "Routed: 3 -> 4 -> 1a" in project.run(*STRICTER, "--apply").stdout
    assert (phase(project), "spec_amended" in project.read(".vcsdd/history.jsonl")) == ("1a", True)


def test_weakening_is_flagged_in_lean_mode(project):
    start_feature(project)
    outcome = project.run(*WEAKER)
    assert (outcome.code, "Weakens the spec: It changes the number 200 ms." in outcome.stdout) == (0, True)


def test_weakening_is_held_in_strict_mode_until_allowed(project):
    start_feature(project, Mode.STRICT)
    before = project.snapshot()
    held = project.run(*WEAKER)
    assert (held.code, "[HELD]" in held.stdout, project.snapshot()) == (1, True, before)
    assert (project.run(*WEAKER, "--allow-weakening").code, "900 ms" in project.read(FILE)) == (0, True)


def test_weakening_is_held_when_no_person_asked(project):
    removal = SpecAmendment("", "FR-10", "remove")
    amended = amend_spec(Target.open("specs/login"), [removal], apply=True, unattended=True)
    assert (amended.previews[0].status, project.read(FILE)) == ("held", INTAKE)


def test_a_paused_feature_is_not_amended(project):
    start_feature(project, paused=True)
    before = project.snapshot()
    assert [project.run(*each).code for each in (STRICTER, (*STRICTER, "--apply"), UNDO)] == [0, 3, 3]
    with pytest.raises(PausedError):
        SpecUpdater("specs/login").apply(analysis(SpecAmendment("requirements.md", "FR-10", "remove")))
    assert project.snapshot() == before


def test_spec_updater_previews_then_applies_once(project):
    result = analysis(
        SpecAmendment("requirements.md", "FR-10", "remove"),
        SpecAmendment("missing.md", "FR-01", "modify", "X"),
        None,
    )
    updater = SpecUpdater(spec_dir="specs/login/")
    assert [each.status for each in updater.preview(result)] == ["proposed", "refused"]
    assert project.read(FILE) == INTAKE
    applied = updater.apply(result)
    assert (applied.applied, applied.skipped, "FR-10" in project.read(FILE)) == (1, 1, False)
    assert applied.details[0].startswith("Removed requirements.md > FR-10")
    assert "missing.md does not exist" in applied.details[1]
    project.run(*UNDO)
    assert (updater.apply(result).applied, project.read(FILE)) == (0, INTAKE)


def test_spec_updater_keeps_the_rules_of_a_strict_feature(project):
    start_feature(project, Mode.STRICT)
    updater, result = (
        SpecUpdater("specs/login"),
        analysis(SpecAmendment("requirements.md", "FR-10", "remove")),
    )
    assert (updater.apply(result).applied, phase(project)) == (0, "3")
    assert (updater.apply(result, allow_weakening=True).applied, phase(project)) == (1, "1a")


@pytest.mark.parametrize(
    ("file", "text", "section"),
    [
        (".kiro/specs/x/requirements.md", KIRO, "Requirement 2"),
        ("specs/001-x/spec.md", SPEC_KIT, "FR-002"),
        ("openspec/specs/x/spec.md", OPENSPEC, "Token expiry notice"),
    ],
    ids=["kiro", "spec kit", "openspec"],
)
def test_feedback_amends_another_tools_folder_with_no_configuration(project, file, text, section):
    folder = project.write(file, text).parent
    finding = {"id": "FIND-001", "category": "spec_gap", "description": f"{section} is silent on errors."}
    project.write("review/verdict.json", {"overallVerdict": "FAIL", "findings": [finding]})
    outcome = project.run("feedback", folder, "--review", "review", "--apply", "-f", "json")
    assert [(each["section"], each["status"]) for each in outcome.json["amendments"]] == [
        (section, "applied")
    ]
    assert "[NEEDS CLARIFICATION: FIND-001" in project.read(file)
    project.run("spec", "undo", folder)
    assert project.read(file) == text
