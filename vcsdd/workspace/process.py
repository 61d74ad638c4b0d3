"""The one way that vcsdd runs a shell command: bounded in time and memory, leaving no process behind."""

import os
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vcsdd.workspace.memo import forget

KEEP_BYTES = 256 * 2**10
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5
# A command has a session of its own, so no signal to vcsdd reaches it. This shell stays behind in ours, and
# ends the command's group on a signal or when vcsdd dies, whichever thread was running it.
_WATCHDOG = """
group=$1
stop() { kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"; exit; }
trap stop INT TERM HUP
read -r line || stop
"""


@dataclass(frozen=True, slots=True)
class Finished:
    """`exit_code` is None when vcsdd stopped the command, and negative when a signal did."""

    exit_code: int | None
    output: str
    stderr: str
    timed_out: bool
    duration_ms: int
    # Whether the middle of `output` was left out.
    truncated: bool = False


class _HeadAndTail:
    """Most of the room goes to the tail, where tools put their summary."""

    def __init__(self, keep_bytes: int) -> None:
        self._head_size = keep_bytes // 4
        self._tail_size = keep_bytes - self._head_size
        self._kept = bytearray()
        self.dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if len(self._kept) > 2 * (self._head_size + self._tail_size):
            self._trim()

    def _trim(self) -> None:
        excess = max(0, len(self._kept) - self._head_size - self._tail_size)
        del self._kept[self._head_size : self._head_size + excess]
        self.dropped += excess

    def text(self) -> str:
        self._trim()
        if not self.dropped:
            return self._kept.decode(errors="replace")
        head, tail = self._kept[: self._head_size], self._kept[self._head_size :]
        # Whole lines where there are any: half a key would no longer be recognised and masked.
        head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
        left_out = self.dropped + len(self._kept) - len(head) - len(tail)
        return (head + f"\n[... {left_out:,} bytes left out ...]\n".encode() + tail).decode(errors="replace")


def head_and_tail(text: str, keep_bytes: int = KEEP_BYTES) -> str:
    """Shorten text from elsewhere just as a command's output is."""
    if len(text) <= keep_bytes and text.isascii():
        return text
    kept = _HeadAndTail(keep_bytes)
    kept.add(text.encode(errors="replace"))
    return kept.text()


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
) -> Finished:
    """Run `command` in `sh`. Another thread may set `cancel` to stop it.

    A background process that sends its output elsewhere outlives a command that ends by itself.
    """
    started = time.monotonic()
    output, errors = _HeadAndTail(keep_bytes), _HeadAndTail(keep_bytes)
    with ExitStack() as stack:
        stack.callback(forget)
        source: int = subprocess.DEVNULL
        if stdin is not None:
            # A file and not a pipe, so that nothing waits on a command that never reads it.
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(stdin.encode(errors="replace"))
            file.seek(0)
            source = file.fileno()
        process = subprocess.Popen(
            command.encode(errors="surrogateescape"),
            shell=True,
            cwd=cwd,
            env=env,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if separate_stderr else subprocess.STDOUT,
            start_new_session=True,
        )
        stack.enter_context(process)
        stack.enter_context(_guarded(process))
        pipes = stack.enter_context(selectors.DefaultSelector())
        for pipe, kept in ((process.stdout, output), (process.stderr, errors)):
            if pipe is not None:
                pipes.register(pipe, selectors.EVENT_READ, kept)
        exit_code = _follow(process, pipes, started + timeout, cancel)
        elapsed = time.monotonic() - started
        if exit_code is None or not _drained(pipes):
            _stop_group(process)
            _drained(pipes)
    timed_out = exit_code is None and elapsed >= timeout
    text = output.text()
    return Finished(exit_code, text, errors.text(), timed_out, round(elapsed * 1000), output.dropped > 0)


def temporary_folder(env: Mapping[str, str]) -> tempfile.TemporaryDirectory[str]:
    """A folder for one command's reports. It lies in the command's own temporary folder, if it has one."""
    own = env.get("TMPDIR") if env.get("TMPDIR") != os.environ.get("TMPDIR") else None
    return tempfile.TemporaryDirectory(prefix="vcsdd-", dir=own, ignore_cleanup_errors=True)


@contextmanager
def standing_by(module: str, *arguments: str) -> Iterator[None]:
    """Keep one of vcsdd's modules running beside the block, to tidy up should vcsdd be killed within it.

    The module waits for the end of its input, which comes only if vcsdd dies.
    """
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # A signal to vcsdd's whole group must not reach it. Each system ignores the other's option.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    try:
        yield
    finally:
        helper.kill()
        helper.communicate()


def _follow(
    process: subprocess.Popen[bytes],
    pipes: selectors.BaseSelector,
    deadline: float,
    cancel: threading.Event | None,
) -> int | None:
    while process.poll() is None and time.monotonic() < deadline and not (cancel and cancel.is_set()):
        if pipes.get_map():
            _read_some(pipes)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    return process.poll()


def _read_some(pipes: selectors.BaseSelector) -> None:
    for ready, _ in pipes.select(_POLL_SECONDS):
        if chunk := os.read(ready.fd, 2**16):
            ready.data.add(chunk)
        else:
            pipes.unregister(ready.fileobj)


def _drained(pipes: selectors.BaseSelector) -> bool:
    """Read what is left. False means that a background process still holds a pipe."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while pipes.get_map() and time.monotonic() < deadline:
        _read_some(pipes)
    return not pipes.get_map()


@contextmanager
def _guarded(process: subprocess.Popen[bytes]) -> Iterator[None]:
    watchdog = None
    try:
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "vcsdd-watchdog", str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        yield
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
            time.sleep(_POLL_SECONDS / 5)
    finally:
        _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
    try:
        os.killpg(process.pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
