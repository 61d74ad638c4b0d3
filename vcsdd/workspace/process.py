"""The one way that vcsdd runs a shell command: bounded in time and memory, leaving no process behind."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

from vcsdd.workspace.long_output import KEEP_BYTES, HeadAndTail
from vcsdd.workspace.memo import forget
from vcsdd.workspace.shells import Streams

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5


class Finished(NamedTuple):
    """`exit_code` is None when vcsdd stopped the command, and negative when a signal did."""

    exit_code: int | None
    output: str
    stderr: str
    timed_out: bool
    duration_ms: int
    # Whether the middle of `output` was left out.
    truncated: bool = False


def run_shell(
    command: str,
    cwd: Path,
    timeout: float,
    *,
    env: Mapping[str, str] | None = None,
    stdin: str | None = None,
    separate_stderr: bool = False,
    keep_bytes: int = KEEP_BYTES,
    cancel: threading.Event | None = None,
    launcher: Sequence[str] = (),
) -> Finished:
    """Run `command` in `sh`, behind any `launcher`. Another thread may set `cancel` to stop it.

    A background process that sends its output elsewhere outlives a command that ends by itself.
    """
    if sys.platform == "win32":
        from vcsdd.workspace.shells.windows import running
    else:
        from vcsdd.workspace.shells.posix import running

    started = time.monotonic()
    output, errors = HeadAndTail(keep_bytes), HeadAndTail(keep_bytes)
    with ExitStack() as stack:
        stack.callback(forget)
        source: int = subprocess.DEVNULL
        if stdin is not None:
            # A file and not a pipe, so that nothing waits on a command that never reads it.
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(stdin.encode(errors="replace"))
            file.seek(0)
            source = file.fileno()
        streams = Streams(source, subprocess.PIPE, subprocess.PIPE if separate_stderr else subprocess.STDOUT)
        process, stop = stack.enter_context(
            running(command, cwd, os.environ if env is None else env, streams, launcher)
        )
        pipes = ((process.stdout, output), (process.stderr, errors))
        readers = [_Reader(pipe, kept) for pipe, kept in pipes if pipe is not None]
        exit_code = _follow(process, readers[0], started + timeout, cancel)
        elapsed = time.monotonic() - started
        if exit_code is None or not _drained(readers):
            stop()
            _drained(readers)
        for reader in readers:
            reader.is_wanted = False
    timed_out = exit_code is None and elapsed >= timeout
    text, error_text = (kept.text().replace(os.linesep, "\n") for kept in (output, errors))
    return Finished(exit_code, text, error_text, timed_out, round(elapsed * 1000), output.dropped > 0)


def temporary_folder(env: Mapping[str, str]) -> tempfile.TemporaryDirectory[str]:
    """A folder for one command's reports. It lies in the command's own temporary folder, if it has one."""
    own = env.get("TMPDIR") if env.get("TMPDIR") != os.environ.get("TMPDIR") else None
    return tempfile.TemporaryDirectory(prefix="vcsdd-", dir=own, ignore_cleanup_errors=True)


class _Reader(threading.Thread):
    """Keeps what comes through one pipe. It is a thread because Windows cannot wait on several pipes."""

    def __init__(self, pipe: IO[bytes], kept: HeadAndTail) -> None:
        super().__init__(daemon=True)
        # A process that has escaped may hold the pipe for ever, so this thread closes a copy of its own.
        self._descriptor = os.dup(pipe.fileno())
        self._kept = kept
        self.is_wanted = True
        self.start()

    def run(self) -> None:
        try:
            while (chunk := os.read(self._descriptor, 2**16)) and self.is_wanted:
                self._kept.add(chunk)
        finally:
            os.close(self._descriptor)


def _follow(
    process: subprocess.Popen[bytes], reader: _Reader, deadline: float, cancel: threading.Event | None
) -> int | None:
    while process.poll() is None and time.monotonic() < deadline and not (cancel and cancel.is_set()):
        # The end of the output is noticed at once, whereas waiting for a process polls.
        if reader.is_alive():
            reader.join(_POLL_SECONDS)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    return process.poll()


def _drained(readers: list[_Reader]) -> bool:
    """Wait for what is left. False means that a background process still holds a pipe."""
    deadline = time.monotonic() + _GRACE_SECONDS
    for reader in readers:
        reader.join(max(0, deadline - time.monotonic()))
    return not any(reader.is_alive() for reader in readers)
