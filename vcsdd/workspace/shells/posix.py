"""Run a command in `sh`, in a process group that ends when vcsdd does."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from vcsdd.workspace.shells import Running, Streams

_POLL_SECONDS = 0.01
_GRACE_SECONDS = 0.5
# A command has a session of its own, so no signal to vcsdd reaches it. This shell ends the command's group
# when vcsdd dies. It has its own session too, so that it outlives a kill of vcsdd's whole group.
_WATCHDOG = """read -r line || { kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"; }"""


@contextmanager
def running(
    command: str, cwd: Path, env: Mapping[str, str], streams: Streams, launcher: Sequence[str]
) -> Iterator[Running]:
    """Start the command. Its processes are ended if the block raises, or if vcsdd is killed within it."""
    script = command.encode(errors="surrogateescape")
    watchdog = None
    stdin, stdout, stderr = streams
    process = subprocess.Popen(
        [*launcher, "/bin/sh", "-c", script],
        cwd=cwd,
        env=env,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    with process:
        try:
            watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "vcsdd-watchdog", str(process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            yield Running(process, lambda: _stop_group(process))
        except BaseException:
            _stop_group(process)
            raise
        finally:
            if watchdog is not None:
                watchdog.kill()
                watchdog.communicate()


def _stop_group(process: subprocess.Popen[bytes]) -> None:
    """Ask first, so that test runners can remove their servers and containers."""
    try:
        _signal_group(process, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline and (process.poll() is None or _signal_group(process, 0)):
            time.sleep(_POLL_SECONDS)
    finally:
        _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
    try:
        os.killpg(process.pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
