"""What a test runner's module supplies so that its runs can be watched."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from vcsdd.codebase.execution.record import Executed
    from vcsdd.codebase.runners.runner import Invocation, Selection


class UnrecordableError(Exception):
    """Says in a sentence why a run cannot be recorded."""


@dataclass(frozen=True, slots=True)
class Watch:
    """One run that is to be watched. Whatever is written about it goes into `scratch`."""

    invocation: Invocation
    selection: Selection
    env: Mapping[str, str]
    # The source files whose execution matters, named from the project.
    files: Sequence[str]
    scratch: Path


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
    loaded_elsewhere: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Recorder:
    """How to watch one runner. Both functions may raise `UnrecordableError`."""

    prepare: Callable[[Watch], WatchedCommand]
    read: Callable[[Watch], Observed]
