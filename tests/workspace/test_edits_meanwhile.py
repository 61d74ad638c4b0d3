"""A person's save is never overwritten, whenever it comes."""

import itertools
import os
import resource
import shutil
import stat
import sys

import pytest

from tests.features import REQUIREMENTS, FeatureFiles, finding
from tests.workspace.faults import NEVER_REACHED, at_operation, run_forked

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

FEEDBACK = ["feedback", "--apply", "--analyzer", "rules"]
AMEND = ["spec", "amend", "modify", "FR-001", "-c", "The greeter SHALL answer within 1 second.", "--apply"]
NOTE = "\n## Notes\n\nSaved meanwhile.\n"


@pytest.fixture
def files(project):
    files = FeatureFiles(project).left_by_plugin("3")
    files.review("sprint-1", finding("spec_gap"))
    return files


def appending(path, text):
    def save():
        with path.open("a") as file:
            file.write(text)

    return save


def at_commit(save, times=1):
    """A `prepare` that saves once a command has decided what to write."""

    def prepare():
        saves = []

        def watch(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith(".committed.json") and len(saves) < times:
                saves.append(save())

        sys.addaudithook(watch)
        return lambda: bool(saves)

    return prepare


def test_a_save_before_each_file_operation_is_kept_and_the_amendment_is_redone(project, files, tmp_path):
    shutil.copytree(project.root, tmp_path / "saved")
    save = appending(project.root / files.spec, NOTE)
    for number in itertools.count(1):
        shutil.rmtree(project.root / ".vcsdd")
        shutil.copytree(tmp_path / "saved", project.root, dirs_exist_ok=True)
        code = run_forked(project, AMEND, at_operation(number, save, project.root))
        if code == NEVER_REACHED:
            break
        text = project.read(files.spec)
        assert (code, text.endswith(NOTE), "1 second" in text, files.phase) == (0, True, True, "1a"), number
        assert len(files.events("spec_amended")) == 1
        assert not list(project.root.rglob("*.vcsdd-*"))
    assert number > 10


def test_feedback_redoes_its_amendment_on_the_saved_text(project, files):
    assert run_forked(project, FEEDBACK, at_commit(appending(project.root / files.spec, NOTE))) == 0
    text = project.read(files.spec)
    assert (text.endswith(NOTE), text.count("NEEDS CLARIFICATION"), files.phase) == (True, 1, "1a")
    assert files.beads == [("FIND-001", "open")]


def test_a_requirement_that_was_edited_meanwhile_is_not_rewritten(project, files):
    edited = REQUIREMENTS.replace("2 seconds", "3 seconds")
    assert run_forked(project, AMEND, at_commit(lambda: project.write(files.spec, edited))) == 1
    assert (project.read(files.spec), files.phase) == (edited, "3")


def test_saves_that_never_stop_are_all_kept_and_nothing_else_changes(project, files):
    before = project.snapshot()
    assert run_forked(project, AMEND, at_commit(appending(project.root / files.spec, NOTE), times=99)) == 2
    assert project.read(files.spec) == REQUIREMENTS + NOTE * 8
    project.write(files.spec, REQUIREMENTS)
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["init", "other"], "specs/other/requirements.md"),
        (["install", "claude-code"], ".claude/settings.json"),
        (["resolve", "FIND-001", "--as", "fixed"], ".vcsdd/features/greet/state.json"),
    ],
)
def test_other_commands_refuse_and_keep_the_save(project, files, command, name):
    before = project.snapshot()
    assert run_forked(project, command, at_commit(lambda: project.write(name, "{}"))) == 2
    assert project.snapshot() == before | {name: b"{}"}


@pytest.mark.parametrize("command", [["report"], ["voice", "answers.csv"]])
def test_an_output_file_survives_a_full_disk_and_keeps_its_link_and_mode(project, files, command):
    project.write("answers.csv", "comment\nThe checkout is slow and confusing.\n")
    page = project.write("site/page.html", "The last good page.")
    page.chmod(0o640)
    os.symlink(page, project.root / "out.html")
    before = project.snapshot()
    outcome = project.spawn(
        *command, "-o", "out.html", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    )
    assert (outcome.code, project.snapshot()) == (2, before)
    assert "Cannot write out.html" in outcome.stderr
    assert project.run(*command, "-o", "out.html").code == 0
    assert ("</html>" in page.read_text(), stat.S_IMODE(page.stat().st_mode)) == (True, 0o640)


def test_more_findings_than_files_may_be_open_are_routed(project):
    files = FeatureFiles(project).left_by_plugin("3")
    files.review("sprint-1", *(finding("naming") for _ in range(300)))

    def allow_few_open_files():
        most = len(os.listdir("/dev/fd")) + 200
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        return lambda: True

    assert run_forked(project, ["feedback"], allow_few_open_files) == 0
    routed = [data for name, data in project.snapshot().items() if "/findings/" in name]
    assert len(routed) == 300 and all(b'"status": "open"' in data for data in routed)


def test_a_spec_that_is_open_for_writing_is_not_amended_and_loses_nothing(project):
    path = project.write("specs/shop/requirements.md", "### FR-001: Total\n\nIt SHALL add.\n")
    amend = ("spec", "amend", "modify", "FR-001", "specs/shop", "-c", "It SHALL add up.", "--apply")
    with path.open("a") as writer:
        refused = project.spawn(*amend)
        writer.write("\nMine.\n")
    assert (refused.code, "open for writing" in refused.stderr) == (2, True)
    assert path.read_text().endswith("It SHALL add.\n\nMine.\n")
    with path.open():
        assert project.spawn(*amend).code == 0
