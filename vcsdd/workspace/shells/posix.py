"""Run a command in `sh`, in a process group that ends when vcsdd does."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from vcsdd.workspace.shells import Running, Streams

_POLL_SECONDS = 0.01
_GRACE_SECONDS = 0.5
# A command has a session of its own, so no signal to vcsdd reaches it. This shell stays behind in ours, and
# ends the command's group on a signal or when vcsdd dies, whichever thread was running it.
_WATCHDOG = """
group=$1
stop() { kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"; exit; }
trap stop INT TERM HUP
read -r line || stop
"""


@contextmanager
def running(command: str, cwd: Path, env: Mapping[str, str], streams: Streams) -> Iterator[Running]:
    """Start the command. Its processes are ended if the block raises, or if vcsdd is killed within it."""
    script = command.encode(errors="surrogateescape")
    watchdog = None
    stdin, stdout, stderr = streams
    process = subprocess.Popen(
        script,
        shell=True,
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
