"""Starts the recorder in a new Python process, and tells it when modules load and unittest's tests run."""

from __future__ import annotations

import atexit
import os
import sys
from importlib.machinery import SourceFileLoader

from . import journal, monitoring, probes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_STANDARD_LIBRARY = os.path.dirname(os.__file__)


def start() -> None:
    """Begin to record, and then run the `sitecustomize` that ours has hidden."""
    sys.path[:] = [folder for folder in sys.path if not _holds_recorder(folder)]
    if not monitoring.start():
        probes.start()
    _watch_imports()
    # A `.pth` file may have imported these already.
    for name in _WATCHERS.keys() & sys.modules.keys():
        _WATCHERS[name](sys.modules[name])
    _write_at_exit()
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


def begin_test(file: str, name: str) -> None:
    """Give what runs from now on, here or in a process started from here, to this test."""
    path = os.path.realpath(file)
    # No relative path leads to another drive.
    if os.path.splitdrive(path)[0] == os.path.splitdrive(journal.ROOT)[0]:
        path = os.path.relpath(path, journal.ROOT)
    test = f"{path.replace(os.sep, '/')}::{name}"
    journal.enter(test)
    journal.note("ran", test, "")
    os.environ[journal.OWNER_VARIABLE] = test


def end_test(shared: list[str]) -> None:
    """End the running test, which also relied on what these shared fixtures ran."""
    for fixture in shared:
        journal.note_text("used", journal.owners[-1], fixture)
    journal.leave()
    os.environ.pop(journal.OWNER_VARIABLE, None)
    journal.write()


def _holds_recorder(folder: str) -> bool:
    """There is a second one where the recorded tests themselves run vcsdd."""
    return folder == journal.FOLDER or os.path.isdir(os.path.join(folder, __name__.partition(".")[0]))


def _watch_imports() -> None:
    plain_exec = SourceFileLoader.exec_module

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        path, name = loader.path, loader.name
        is_watched = journal.number_of(path) is not None
        if is_watched:
            journal.enter(journal.NOBODY)
        try:
            plain_exec(loader, module)
        finally:
            if is_watched:
                journal.leave()
        if name in _WATCHERS and path.startswith(_STANDARD_LIBRARY):
            _WATCHERS[name](module)

    # Warnings and tracebacks pass over the frames of this file, so they name the importer as they always do.
    exec_module.__code__ = exec_module.__code__.replace(co_filename=plain_exec.__code__.co_filename)
    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment,method-assign]


def _watch_unittest(unittest: Any) -> None:
    plain_run, plain_set_up = unittest.TestCase.run, unittest.TestSuite._handleClassSetUp

    def run(test: Any, *arguments: Any, **options: Any) -> Any:
        # pytest, or a test that runs tests of its own, has already said whose work this is.
        if journal.owners[-1] != journal.NOBODY:
            return plain_run(test, *arguments, **options)
        group = type(test)
        file = getattr(sys.modules.get(group.__module__), "__file__", None) or group.__module__
        begin_test(file, f"{group.__qualname__.replace('.', '::')}::{test._testMethodName}")
        try:
            return plain_run(test, *arguments, **options)
        finally:
            end_test([repr(group)])

    def set_up_class(suite: Any, test: Any, result: Any) -> None:
        journal.enter(journal.owners[-1] or repr(type(test)))
        try:
            plain_set_up(suite, test, result)
        finally:
            journal.leave()

    unittest.TestCase.run, unittest.TestSuite._handleClassSetUp = run, set_up_class


def _watch_subprocess(subprocess: Any) -> None:
    plain_start = subprocess.Popen._execute_child
    position = plain_start.__code__.co_varnames.index("env")

    def start_child(*arguments: Any) -> None:
        # A test that gives a process a PYTHONPATH of its own would leave the recorder behind.
        env = arguments[position]
        path = env.get("PYTHONPATH") if env else None
        if isinstance(path, str) and path and not any(map(_holds_recorder, path.split(os.pathsep))):
            ours = {
                "PYTHONPATH": journal.FOLDER + os.pathsep + path,
                journal.OWNER_VARIABLE: journal.owners[-1],
            }
            arguments = (*arguments[:position], {**env, **ours}, *arguments[position + 1 :])
        plain_start(*arguments)

    subprocess.Popen._execute_child = start_child


_WATCHERS = {"unittest": _watch_unittest, "subprocess": _watch_subprocess}


def _write_at_exit() -> None:
    plain_exit = os._exit

    def write_and_exit(status: int) -> Any:
        # A forked child, such as one of multiprocessing, ends without running exit handlers.
        journal.write()
        plain_exit(status)

    atexit.register(journal.write)
    os._exit = write_and_exit
