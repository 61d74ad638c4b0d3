"""Keep a test runner alive in a copy of the project, so that a mutant does not wait for it to start.

The runner's own module supplies the server. They exchange lines of JSON through two named pipes:

    at the start                            {"pid"}
    {"prepare": file}                       {}, before that file is first mutated
    {"file", "line", "batches", "seconds"}  {"ending": done | timeout | refused, "cases": [Result's fields]}

A batch is a list of cases' ids, and stops at its first failure. With no file, the code runs as it is.
"""

import json
import os
import select
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vcsdd.codebase.execution.recorder import WatchedCommand
from vcsdd.codebase.runners.runner import Invocation, Selection
from vcsdd.codebase.scratch.project_copy import ProjectCopy
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.process import run_shell

_POLL_SECONDS = 0.1
# vcsdd stops the server itself.
_LIFETIME_SECONDS = 24 * 3600


class WarmRun(NamedTuple):
    """The cases that ended, and whether the next one took too long."""

    cases: list[Result]
    timed_out: bool


class WarmProcess:
    """It answers None to whatever it cannot run faithfully, and to everything once it has died."""

    @classmethod
    def start(cls, invocation: Invocation, files: Sequence[str], copy: ProjectCopy) -> "WarmProcess | None":
        """A process that has collected these test files, if the runner can be kept alive."""
        folder, warm = Path(tempfile.mkdtemp(dir=copy.folder)), invocation.runner.warm
        server = warm(invocation, Selection(files=files), folder, copy.env) if warm else None
        return cls(server, folder, copy) if server else None

    def __init__(self, server: WatchedCommand, folder: Path, copy: ProjectCopy) -> None:
        self._root, self._prepared, self._stop = copy.root, set[str](), threading.Event()
        for name in ("requests", "replies"):
            os.mkfifo(folder / name)
        # Opened for both directions, a pipe does not wait for the other side.
        self._requests, self._replies = (
            os.open(folder / name, os.O_RDWR) for name in ("requests", "replies")
        )
        self._thread = threading.Thread(
            target=lambda: run_shell(
                server.command,
                copy.root,
                _LIFETIME_SECONDS,
                env={**copy.env, **server.env},
                cancel=self._stop,
                launcher=copy.launcher,
            ),
            daemon=True,
        )
        self._thread.start()
        self.pid: int | None = (self._reply() or {}).get("pid")

    def prepare(self, path: str) -> None:
        """Let the server read a file while it is still as it was loaded."""
        if path not in self._prepared:
            self._prepared.add(path)
            self._ask({"prepare": str(self._root / path)})

    def run(
        self, batches: Sequence[Sequence[str]], seconds: float, place: tuple[str, int] | None = None
    ) -> WarmRun | None:
        """Run batches of cases. `place` is the file and line of the mutant that is on disk."""
        mutated = {"file": str(self._root / place[0]), "line": place[1]} if place else {}
        reply = self._ask({**mutated, "batches": batches, "seconds": seconds})
        if reply is None or reply["ending"] == "refused":
            return None
        cases = [Result(name="", file=case["id"].partition("::")[0], **case) for case in reply["cases"]]
        return WarmRun(cases, reply["ending"] == "timeout")

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        os.close(self._requests)
        os.close(self._replies)

    def _ask(self, request: dict[str, Any]) -> dict[str, Any] | None:
        data = json.dumps(request).encode() + b"\n"
        while data and self._thread.is_alive():
            if select.select([], [self._requests], [], _POLL_SECONDS)[1]:
                data = data[os.write(self._requests, data[: select.PIPE_BUF]) :]
        return self._reply()

    def _reply(self) -> dict[str, Any] | None:
        data = b""
        while not data.endswith(b"\n"):
            if select.select([self._replies], [], [], _POLL_SECONDS)[0]:
                data += os.read(self._replies, 2**16)
            elif not self._thread.is_alive():
                return None
        reply: dict[str, Any] = json.loads(data)
        return reply
