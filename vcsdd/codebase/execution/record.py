"""The record of which of a project's lines and functions each test executed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from vcsdd.codebase.sources import Function, ProjectSources
from vcsdd.pipeline.evidence import Result

# What a test could be told apart from: every other test, the tests of other files, or none in its run.
Grain = Literal["test", "file", "run"]


@dataclass(frozen=True, slots=True)
class Executed:
    """The code that ran, by file. Test files and libraries are left out."""

    # Of a statement that spans several lines, some recorders give every line and others only some.
    lines: Mapping[str, frozenset[int]] = field(default_factory=dict)
    # A line of each function that was called. `lines` cannot tell a call from a definition on one line.
    called: Mapping[str, frozenset[int]] = field(default_factory=dict)
    grain: Grain = "test"

    @classmethod
    def of(cls, lines: Mapping[str, set[int]], called: Mapping[str, set[int]] | None = None) -> Executed:
        """Freeze what a recorder has gathered."""
        return cls(_union([lines]), _union([called or {}]))

    @classmethod
    def joined(cls, parts: Iterable[Executed]) -> Executed:
        """Everything that ran in any of the parts."""
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        grain = _coarsest(parts)
        return cls(_union(part.lines for part in parts), _union(part.called for part in parts), grain)

    def functions(self, sources: ProjectSources) -> list[Function]:
        """The functions that were called, in file order. A closure without a name counts as its holder."""
        found = (
            Function(file, definition)
            for file in sorted(self.called)
            for line in sorted(self.called[file])
            if (definition := sources.source(file).function_at(line)) and definition.kind == "function"
        )
        return list(dict.fromkeys(found))


@dataclass(frozen=True, slots=True)
class ExecutionRecord:
    """A watched run. Where `problem` says why nothing was recorded, only `cases` may be filled."""

    cases: tuple[Result, ...] = ()
    # By `Result.id`. A shared fixture counts for each test that uses it.
    by_case: Mapping[str, Executed] = field(default_factory=dict)
    # What ran while a module was loading, even in the middle of a test, and whatever ran between tests.
    at_import: Executed = field(default_factory=Executed)
    # The source files that were seen to load from the folder in which the tests ran.
    loaded: frozenset[str] = frozenset()
    problem: str = ""
    seconds: float = 0.0
    # How much of that went on further runs, to tell tests apart.
    narrowing_seconds: float = 0.0


def _coarsest(parts: Iterable[Executed]) -> Grain:
    grains = {part.grain for part in parts}
    return "run" if "run" in grains else "file" if "file" in grains else "test"


def _union(tables: Iterable[Mapping[str, Iterable[int]]]) -> dict[str, frozenset[int]]:
    merged: dict[str, set[int]] = {}
    for table in tables:
        for file, lines in table.items():
            merged.setdefault(file, set()).update(lines)
    return {file: frozenset(lines) for file, lines in merged.items()}
