"""A temporary folder that is removed, with every process started in it, however vcsdd ends."""

from __future__ import annotations

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

# A command is given this variable, with the scratch folder or one within it, so that it is known for ours.
FOLDER_VARIABLE = "VCSDD_SCRATCH"
_PREFIX = "vcsdd-scratch-"
_LOCK, _IS_LOCKED = "lock", "locked"
_MOST_SWEEPS = 10
# The remover is seldom needed, so where there is a shell, that does its waiting and Python never starts.
_AFTER_INPUT = (
    () if sys.platform == "win32" else ("/bin/sh", "-c", 'read -r line; exec "$@"', "vcsdd-remover")
)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """If vcsdd is killed, a second process removes the folder. If both are, the next run does."""
    import filelock

    _remove_orphans()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    lock = filelock.FileLock(folder / _LOCK)
    # It runs this module, and waits for the end of its input, which comes when vcsdd is gone.
    remover = subprocess.Popen(
        [*_AFTER_INPUT, sys.executable, "-P", "-m", __name__, str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # A signal to vcsdd's whole group must not reach it. Each system ignores the other's option.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    try:
        with lock:
            (folder / _IS_LOCKED).touch()
            yield folder
    finally:
        # If a second Ctrl-C cuts this short, the remover is left to finish it.
        _remove(folder)
        remover.kill()
        remover.communicate()


def memory_used_in(folder: Path) -> int:
    """The bytes of memory that the processes of a folder hold between them."""
    import psutil

    used = 0
    for process in _processes_in(folder):
        with suppress(psutil.Error):
            used += process.memory_info().rss
    return used


def end_processes_in(folder: Path, servers: Iterable[int] = ()) -> None:
    """End what our commands started in a folder, even a process that has left its parent's group.

    The `servers` are spared, with the processes that started them and those that still work for them.
    """
    import psutil

    spared: set[Process] = set()
    for number in servers:
        with suppress(psutil.Error):
            server = psutil.Process(number)
            spared.update([server, *server.parents(), *server.children(recursive=True)])
    # A process may start another while the list is being made.
    for _ in range(_MOST_SWEEPS):
        if not (processes := _processes_in(folder) - spared):
            return
        for process in processes:
            with suppress(psutil.Error):
                process.kill()


def _processes_in(folder: Path) -> set[Process]:
    """Those that work in the folder and carry our variable, and their descendants."""
    import psutil

    found: set[Process] = set()
    prefix = os.path.normcase(f"{folder}{os.sep}")
    for number in psutil.pids():
        with suppress(psutil.Error, OSError):
            # Describing a process takes far longer than reading this link does.
            works_in = os.readlink(f"/proc/{number}/cwd") if psutil.LINUX else psutil.Process(number).cwd()
            if (
                not os.path.normcase(works_in + os.sep).startswith(prefix)
                or (process := psutil.Process(number)) in found
            ):
                continue
            if Path(process.environ().get(FOLDER_VARIABLE, "")).is_relative_to(folder):
                found.update([process, *process.children(recursive=True)])
    return found


def _remove(folder: Path) -> None:
    end_processes_in(folder)
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # Tests and build tools leave read-only files and folders.
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *files)):
            if os.path.realpath(path) == path:
                with suppress(OSError):
                    os.chmod(path, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _remove_orphans() -> None:
    """A folder is an orphan once the lock that its owner took is free again."""
    import filelock

    for mark in Path(tempfile.gettempdir()).resolve().glob(f"{_PREFIX}*/{_IS_LOCKED}"):
        with suppress(filelock.Timeout, OSError):
            if not mark.parent.is_symlink():
                with filelock.FileLock(mark.with_name(_LOCK), timeout=0):
                    pass
                _remove(mark.parent)


if __name__ == "__main__":
    sys.stdin.read()
    _remove(Path(sys.argv[1]))
