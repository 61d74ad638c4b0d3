"""Keep a test runner alive in a copy of the project, so that a mutant does not wait for it to start.

The runner's own module supplies the server. They exchange lines of JSON through two named pipes:

    at the start                          {"pid"}
    {"prepare": file}                     {}, before each mutant of that file, unless the server reloads
    {"file", "line", "tests", "seconds"}  {"ending": done | timeout | refused, "report"}

The runner's `Warming` writes `tests` and reads `report`. With no file, the code runs as it is.
A server that reloads may be stuck in the mutant itself, so it is ended after `seconds`. Any other keeps
that time for each test, and answers. A reply has `changed` if the server now holds what earlier runs loaded
or left, so that a test which passed there before may no longer do so.
"""

import json
import math
import os
import select
import tempfile
import threading
import time
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.runner import Invocation, Selection, Warming
from vcsdd.codebase.scratch.project_copy import ProjectCopy
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.process import run_shell

_POLL_SECONDS, _LEAVING_SECONDS = 0.1, 0.5
# vcsdd stops the server itself.
_LIFETIME_SECONDS = 24 * 3600


class WarmRun(NamedTuple):
    """The cases that ended, and whether the next one took too long."""

    cases: Sequence[Result]
    timed_out: bool


class WarmProcess:
    """It answers None to whatever it cannot run faithfully, and to everything if it is not running."""

    def __init__(
        self,
        invocation: Invocation,
        warming: Warming,
        files: Sequence[str],
        copy: ProjectCopy,
        seconds: float,
    ) -> None:
        """Start the server for these test files, and wait for it no longer than `seconds`."""
        self.files, self._invocation, self._warming = files, invocation, warming
        self._paths, self._stop = ProjectPaths(copy.root), threading.Event()
        self.reloads, self.has_changed = warming.reloads, False
        self._passed: set[Hashable] = set()
        folder = Path(tempfile.mkdtemp(dir=copy.folder))
        for name in ("requests", "replies"):
            os.mkfifo(folder / name)
        # Opened for both directions, a pipe does not wait for the other side.
        self._requests, self._replies = (
            os.open(folder / name, os.O_RDWR) for name in ("requests", "replies")
        )
        server = warming.start(invocation, Selection(files=files), folder, copy.env)

        def serve() -> None:
            if server:
                env, launcher = {**copy.env, **server.env}, copy.launcher
                run_shell(
                    server.command,
                    copy.root,
                    _LIFETIME_SECONDS,
                    env=env,
                    cancel=self._stop,
                    launcher=launcher,
                )

        self._thread = threading.Thread(target=serve, daemon=True)
        self._thread.start()
        self.pid: int | None = self._reply(seconds).get("pid")

    @property
    def has_died(self) -> bool:
        """Whether it started and was then lost, so that another may well start."""
        return self.pid is not None and not self._thread.is_alive()

    def prepare(self, path: str) -> None:
        """Let the server read a file, and load what the tests need, while no mutant is on disk."""
        if not self.reloads:
            self._ask({"prepare": str(self._paths.root / path)})

    def passes(self, tests: Sequence[Sequence[Result]], seconds: float, failure: Hashable) -> bool:
        """Whether the tests pass in this order with no mutant. They run again for each new `failure`."""
        key = tuple(cases[0].id for cases in tests), failure
        if key not in self._passed:
            run = self.run(tests, seconds)
            outcomes = [(case.id, case.outcome) for case in run.cases] if run and not run.timed_out else []
            passed = {case for case, outcome in outcomes if outcome == "passed"}
            is_each_seen = all(any(case.id in passed for case in cases) for cases in tests)
            if not is_each_seen or any(outcome == "failed" for _, outcome in outcomes):
                return False
            self._passed.add(key)
        return True

    def run(
        self, batches: Sequence[Sequence[Result]], seconds: float, place: tuple[str, int] | None = None
    ) -> WarmRun | None:
        """Run batches of cases. `place` is the file and line of the mutant that is on disk."""
        mutated = {"file": str(self._paths.root / place[0]), "line": place[1]} if place else {}
        request = {**mutated, "tests": self._warming.choose(self._invocation, batches), "seconds": seconds}
        reply = self._ask(request, seconds if self.reloads else math.inf)
        if reply["ending"] == "refused":
            return None
        try:
            cases = self._warming.read(reply["report"], self._paths) if reply.get("report") else ()
        except InputError:
            return None
        return WarmRun(cases, reply["ending"] == "timeout")

    def close(self) -> None:
        """A server leaves by itself at the end of its requests, which is quicker than being stopped."""
        os.close(self._requests)
        self._thread.join(_LEAVING_SECONDS)
        self._end()
        os.close(self._replies)

    def _end(self) -> None:
        self._stop.set()
        self._thread.join()

    def _ask(self, request: dict[str, Any], seconds: float = math.inf) -> dict[str, Any]:
        data = json.dumps(request).encode() + b"\n"
        while data and self._thread.is_alive():
            if select.select([], [self._requests], [], _POLL_SECONDS)[1]:
                data = data[os.write(self._requests, data[: select.PIPE_BUF]) :]
        reply = {"ending": "refused"} if data else self._reply(seconds)
        self.has_changed = bool(reply.get("changed"))
        if self.has_changed:
            self._passed.clear()
        return reply

    def _reply(self, seconds: float) -> dict[str, Any]:
        data, deadline = b"", time.monotonic() + seconds
        while not data.endswith(b"\n"):
            if select.select([self._replies], [], [], _POLL_SECONDS)[0]:
                data += os.read(self._replies, 2**16)
            elif not self._thread.is_alive():
                return {"ending": "refused"}
            elif time.monotonic() > deadline:
                self._end()
                return {"ending": "timeout"}
        reply: dict[str, Any] = json.loads(data)
        return reply
