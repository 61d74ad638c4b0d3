"""Whatever goes wrong, and wherever, the project is left as it was or as it should be."""

import errno
import itertools
import os
import resource
import shutil
import subprocess
import sys

import pytest

from tests.features import FeatureFiles, finding
from tests.workspace.faults import (
    NEVER_REACHED,
    assert_old_or_new,
    at_operation,
    die,
    fail,
    run_forked,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def amending(files):
    files.left_by_plugin("3").review("sprint-1", finding("spec_gap"), finding("naming"))
    return ["feedback", "--apply"]


def advancing(files):
    files.project.write("report.xml", '<testsuite><testcase name="test_a"/></testsuite>')
    files.project.write(".vcsdd/config.yaml", "tests: {command: 'cp report.xml {junit}'}")
    files.left_by_plugin("2b")
    return ["advance"]


def approving(files):
    files.left_by_plugin("3", iterations={"3": 3}).review("sprint-1", finding("naming"))
    assert files.run("feedback").code == 3
    return ["approve", "--reason", "Go on"]


def switching(files):
    assert [files.run("init").code, files.project.run("init", "other").code] == [0, 0]
    return ["feature", "switch", files.name]


def moving(files):
    assert files.run("init").code == 0
    (files.project.root / "specs/greet").rename(files.project.root / "specs/hello")
    return ["feature", "move", files.name, "specs/hello"]


def abandoning(files):
    assert files.run("init").code == 0
    return ["feature", "abandon", files.name, "--reason", "Not wanted"]


def committing(files):
    """Something of the user's is staged, and must stay so."""
    assert files.run("init").code == 0
    files.write_spec().project.write("notes.txt", "Mine\n")
    files.project.git("init", "--template=")
    files.project.git("config", "user.name", "test")
    files.project.git("config", "user.email", "test@example.com")
    files.project.git("add", "notes.txt")
    return ["advance", "--commit"]


def linking(files):
    assert files.write_spec().run("init").code == 0
    files.project.write("test_greeter.py", "def test_greets():\n    assert greet()\n")
    files.project.write("specs/greet/links.yaml", "# Mine\n")
    return ["link", "--accept", "FR-001", "test_greets", "--confirm", "FR-001", "--reason", "It holds"]


def mutating(files):
    """With no test to run, the result is saved at once, in the same way as any other."""
    assert files.write_spec().run("init").code == 0
    return ["mutate"]


@pytest.mark.parametrize("fault", [fail, die])
@pytest.mark.parametrize(
    "scenario", [amending, advancing, approving, switching, moving, abandoning, committing, linking, mutating]
)
def test_a_fault_at_each_file_operation_leaves_the_old_or_the_new(project, scenario, fault):
    # `mutate` still gives its verdict when it cannot save it, with a warning.
    assert_old_or_new(project, scenario(FeatureFiles(project)), fault, may_skip_saving=scenario is mutating)


@pytest.mark.parametrize("fault", ["exit 1", "kill -9 $PPID; exit 1"])
@pytest.mark.parametrize("step", ["add", "commit", "tag"])
def test_a_fault_at_each_write_to_git_is_made_up_for_by_the_next_commit(project, monkeypatch, step, fault):
    command = committing(FeatureFiles(project))
    faulty_git = f'#!/bin/sh\nif [ "$1" = {step} ]; then {fault}; fi\nexec {shutil.which("git")} "$@"\n'
    folder = project.write("../bin/git", faulty_git).parent
    (folder / "git").chmod(0o755)
    with monkeypatch.context() as patched:
        patched.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        assert run_forked(project, command, lambda: lambda: True) == (2 if fault == "exit 1" else -9)
    assert project.git("diff", "--cached", "--name-only") == "notes.txt\n"
    assert (project.run(*command).code, project.run("audit").code) == (0, 0)
    assert (project.git("status", "--short"), project.git("tag")) == (
        "A  notes.txt\n",
        "vcsdd/greet/phase-1c\n",
    )


@pytest.mark.parametrize("fault", [fail, die])
def test_a_fault_while_a_patch_is_written_leaves_the_old_patch_or_the_new(project, fault):
    command = [*amending(FeatureFiles(project)), "--dry-run", "--patch", project.root / "fix.patch"]
    found = []
    for number in itertools.count(1):
        project.write("fix.patch", "An earlier patch\n")
        code = run_forked(project, list(map(str, command)), at_operation(number, fault, project.root))
        if code == NEVER_REACHED:
            break
        found.append((code, project.read("fix.patch")))
    stopped = 2 if fault is fail else -9
    assert (stopped, "An earlier patch\n") in found
    assert set(found) <= {(stopped, "An earlier patch\n"), (stopped, ""), (0, "")}


def test_an_edit_made_after_a_crash_is_never_overwritten(project):
    files = FeatureFiles(project)
    command = amending(files)
    for number in itertools.count(1):
        run_forked(project, command, at_operation(number, die, project.root))
        if (project.root / ".vcsdd/.committed.json").exists():
            break
        project.run("status")
    project.write(files.spec, "# Rewritten by its author\n")
    assert "requirements.md.vcsdd-unapplied" in project.run("status").stderr
    assert project.read(files.spec) == "# Rewritten by its author\n"
    assert "NEEDS CLARIFICATION" in project.read(f"{files.spec}.vcsdd-unapplied")


def test_a_full_disk_changes_nothing(project):
    command = amending(FeatureFiles(project))
    before = project.snapshot()
    outcome = project.spawn(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))
    )
    assert (outcome.code, project.snapshot()) == (2, before)
    assert "Nothing was changed" in outcome.stderr


def test_a_read_only_checkout_refuses_writing_but_allows_a_dry_run(project):
    def refuse():
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    command = amending(FeatureFiles(project))
    read_only = at_operation(1, refuse, project.root, onward=True)
    assert run_forked(project, command, read_only) == 2
    for reading in ([*command, "--dry-run"], ["status"], ["findings"], ["audit"]):
        assert run_forked(project, reading, read_only) == NEVER_REACHED


def test_a_lock_whose_holder_died_is_free(project):
    files = FeatureFiles(project)
    command = amending(files)
    hold = "import filelock, os\nwith filelock.FileLock('.vcsdd/.lock'): os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", hold]).returncode == -9
    assert (project.run(*command).code, files.phase) == (0, "1a")


def test_a_closed_pipe_ends_quietly_with_the_work_done(project):
    files = FeatureFiles(project)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "vcsdd", *amending(files), "--analyzer", "rules"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr, files.phase) == (141, b"", "1a")
