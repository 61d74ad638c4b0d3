"""Run a command in a forked process whose file operations go wrong."""

import errno
import itertools
import multiprocessing
import os
import re
import shutil
import signal
import sys

NEVER_REACHED = 99
CRASHED = 98
_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"}


def run_forked(project, arguments, prepare):
    """The exit code, or minus the signal. Forking spares each of many runs the imports."""

    def child():
        was_reached = prepare()
        try:
            code = project.run(*arguments).code
        except Exception:
            code = CRASHED
        os._exit(code if was_reached() else NEVER_REACHED)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    return process.exitcode


def fail():
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def at_operation(number, fault, root, onward=False):
    """A `prepare` that calls `fault` before that change to the project and, with `onward`, each after."""

    def prepare():
        counter, sync, reached = itertools.count(1), os.fsync, []

        def step():
            at = next(counter)
            if at == number or (onward and at > number):
                reached.append(at)
                fault()

        def watch(event, arguments):
            is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (is_write or event in _CHANGES) and str(arguments[0]).startswith(str(root)):
                step()

        def watched_sync(descriptor):
            step()
            sync(descriptor)

        sys.addaudithook(watch)
        os.fsync = watched_sync
        return lambda: bool(reached)

    return prepare


def timeless(project):
    """Every file, less the times and the digests and ids that are made from them."""
    varying = re.compile(rb'\d{4}-\d\d-\d\dT[\d:.]+Z|"seconds": \d+|"[0-9a-f]{20}"|"[0-9a-f]{8}"')
    return {name: varying.sub(b"", data) for name, data in project.snapshot().items()}


def assert_old_or_new(project, command, fault, may_skip_saving=False):
    """Run the command with the fault at each of its file operations in turn."""
    saved = project.root.parent / "saved"
    shutil.copytree(project.root, saved)
    old = timeless(project)
    assert project.run(*command).code == 0
    new = timeless(project)

    outcomes = set()
    for number in itertools.count(1):
        for child in project.root.iterdir():
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        shutil.copytree(saved, project.root, dirs_exist_ok=True)
        code = run_forked(project, command, at_operation(number, fault, project.root))
        if code == NEVER_REACHED:
            break
        assert code in ((0, 2) if fault is fail else (-9,)), number
        assert project.run("status", "--all").code == 0
        must_be_new = code == 0 and not may_skip_saving
        assert timeless(project) in ([new] if must_be_new else [old, new]), number
        outcomes.add(timeless(project) == new)
    assert outcomes == {False, True}
