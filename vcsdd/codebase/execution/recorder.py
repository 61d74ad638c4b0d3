"""What a test runner's module supplies so that its runs can be watched."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vcsdd.codebase.paths import ProjectPaths

if TYPE_CHECKING:
    from vcsdd.codebase.execution.record import Executed
    from vcsdd.codebase.runners.runner import Invocation, Selection


class UnrecordableError(Exception):
    """Says in a sentence why a run cannot be recorded."""


@dataclass(frozen=True)
class Watch:
    """One run that is to be watched. Whatever is written about it goes into `scratch`."""

    invocation: Invocation
    selection: Selection
    env: Mapping[str, str]
    # The source files whose execution matters, named from the project.
    files: Sequence[str]
    scratch: Path

    @property
    def command(self) -> str:
        """The command that runs the selection, without the project's own coverage settings."""
        return self.invocation.command_for(self.selection)

    def file_at(self, path: str) -> str | None:
        """The watched file that an absolute path leads to."""
        return self._by_real_path.get(os.path.realpath(path))

    @cached_property
    def paths(self) -> ProjectPaths:
        """Resolves the paths of test files as the run's cases do."""
        return ProjectPaths(self.invocation.root)

    @cached_property
    def _by_real_path(self) -> dict[str, str]:
        root = self.invocation.root.resolve()
        return {str(root / file): file for file in self.files}


class WatchedCommand(NamedTuple):
    """The command for a watched run, and the variables that it needs besides the given ones."""

    command: str
    env: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Observed:
    """What a recorder saw. The fields are as in `ExecutionRecord`."""

    # By the id of a case. A recorder that cannot tell tests apart gives everything under "".
    by_case: Mapping[str, Executed]
    at_import: Executed
    loaded: frozenset[str]


@dataclass(frozen=True, slots=True)
class Recorder:
    """How to watch one runner. Both functions may raise `UnrecordableError`."""

    prepare: Callable[[Watch], WatchedCommand]
    read: Callable[[Watch], Observed]
    # Whether one run gives a record for each test.
    tells_tests_apart: bool = False
    # How long the first watched run may need on top, because the project is built anew for it.
    build_seconds: float = 0
