"""Run a command on Windows, in a job object that ends when vcsdd does.

The shell is the `sh` of Git for Windows or, on a machine without one, the small one in `plain.py`.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil
import win32api
import win32con
import win32job

from vcsdd.workspace.shells import Running, Streams, sh_on_windows
from vcsdd.workspace.shells.spelling import spelled_for_windows


@contextmanager
def running(
    command: str, cwd: Path, env: Mapping[str, str], streams: Streams, launcher: Sequence[str]
) -> Iterator[Running]:
    """Start the command. Its processes are ended if the block raises, or if vcsdd is killed within it."""
    with (
        tempfile.TemporaryDirectory(prefix="vcsdd-", ignore_cleanup_errors=True) as folder,
        closing(win32job.CreateJobObject(None, "")) as job,
    ):
        # A file spares the command a second layer of quoting, and the limit on a command line's length.
        script = Path(folder, "command")
        script.write_bytes(spelled_for_windows(command).encode(errors="replace"))
        _end_with_vcsdd(job, True)
        # It starts suspended, so that it cannot start another process before it is in the job.
        process = subprocess.Popen(
            [*launcher, *_shell(), script.as_posix()],
            cwd=cwd,
            # Into a pipe, Python would otherwise write in the local code page.
            env={"PYTHONIOENCODING": "utf-8:backslashreplace", **env},
            creationflags=win32con.CREATE_SUSPENDED,
            stdin=streams.stdin,
            stdout=streams.stdout,
            stderr=streams.stderr,
        )
        with process:
            try:
                with closing(win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, process.pid)) as handle:
                    win32job.AssignProcessToJobObject(job, handle)
                psutil.Process(process.pid).resume()
                yield Running(process, lambda: win32job.TerminateJobObject(job, 1))
            except BaseException:
                process.kill()
                raise
        _end_with_vcsdd(job, False)


def _end_with_vcsdd(job: Any, is_wanted: bool) -> None:
    """Say whether the job's processes end when its handle closes, as it does however vcsdd ends."""
    limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
    flags = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE if is_wanted else 0
    limits["BasicLimitInformation"]["LimitFlags"] = flags
    win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)


def _shell() -> tuple[str, ...]:
    found = sh_on_windows()
    return (found,) if found else (sys.executable, "-I", "-S", str(Path(__file__).with_name("plain.py")))
