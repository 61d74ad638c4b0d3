"""Compare what failing tests executed with what passing tests did, function by function."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.execution.record import Executed, ExecutionRecord
from vcsdd.codebase.sources import Function, ProjectSources
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import count


@dataclass(frozen=True)
class Reach:
    """How the tests reach one function. The counts are of the tests that run `line`, its most telling one."""

    line: int
    failing: int
    all_failing: int
    passing: int
    all_passing: int
    # Those of its lines that the failing tests run.
    lines_run: frozenset[int]
    # False where tests share a record, so that the counts are only bounds.
    is_exact: bool

    @property
    def suspicion(self) -> float:
        """The Ochiai coefficient: 1 where every failing test runs the line, and no passing one does."""
        return self.failing / math.sqrt(self.all_failing * (self.failing + self.passing))

    @property
    def in_words(self) -> str:
        """The counts, as a clause."""
        if self.all_failing == 1:
            failing = "the failing test runs"
        elif self.is_exact:
            failing = (
                f"{self.failing} of {self.all_failing} failing tests run{'s' if self.failing == 1 else ''}"
            )
        else:
            failing = "a failing test runs"
        if self.all_passing and not self.passing:
            return f"{failing} line {self.line}, which no passing neighbour does"
        if self.all_passing and self.is_exact:
            passing = f"{self.passing} of {count(self.all_passing, 'passing test')}"
            return f"{failing} line {self.line}, against {passing}"
        return f"{failing} it"


class Spectrum:
    """One watched run of a check's tests."""

    def __init__(self, record: ExecutionRecord, first_run: Sequence[Result], sources: ProjectSources) -> None:
        self._record, self._sources = record, sources
        self.problem = record.problem
        self._failed_at_first = {case.id for case in first_run if case.outcome == "failed"}
        self._holders: dict[tuple[str, int], Function | None] = {}

    def reach_of(self, failed: Sequence[Result]) -> dict[Function, Reach]:
        """Each function that these failed tests executed."""
        failing = self._executed_by(failed)
        called = set(Executed.joined(failing).functions(self._sources))
        lines: dict[Function, list[tuple[int, int]]] = defaultdict(list)
        for (file, line), tests in sorted(_tests_by_line(failing).items()):
            if (function := self._function_at(file, line)) and function in called:
                lines[function].append((line, tests))
        is_exact = all(executed.grain == "test" for executed in (*failing, *self._passing))
        reaches = {}
        for function, run in lines.items():
            lines_run = frozenset(line for line, _ in run)
            by_line = (
                Reach(
                    line,
                    tests,
                    len(failing),
                    self._passes[function.file, line],
                    len(self._passing),
                    lines_run,
                    is_exact,
                )
                for line, tests in run
            )
            reaches[function] = max(by_line, key=lambda reach: reach.suspicion)
        return reaches

    def _executed_by(self, failed: Sequence[Result]) -> list[Executed]:
        """A row whose id differs between runs is stood for by the rows of its test that failed this time."""
        by_case = self._record.by_case
        tables = {case.id.partition("[")[0] for case in failed if case.id not in by_case}
        rows = (case for case in self._record.cases if case.id.partition("[")[0] in tables)
        ids = dict.fromkeys(case.id for case in (*failed, *rows) if case.outcome == "failed")
        return [by_case[name] for name in ids if name in by_case]

    @cached_property
    def _passing(self) -> list[Executed]:
        """What each passing test executed. Those that were not told apart count as one."""
        passed = [
            executed
            for case in self._record.cases
            if case.outcome == "passed" and case.id not in self._failed_at_first
            if (executed := self._record.by_case.get(case.id))
        ]
        shared = [executed for executed in passed if executed.grain != "test"]
        own = [executed for executed in passed if executed.grain == "test"]
        return [*own, Executed.joined(shared)] if shared else own

    @cached_property
    def _passes(self) -> Counter[tuple[str, int]]:
        return _tests_by_line(self._passing)

    def _function_at(self, file: str, line: int) -> Function | None:
        if (file, line) not in self._holders:
            definition = self._sources.source(file).function_at(line)
            self._holders[file, line] = Function(file, definition) if definition else None
        return self._holders[file, line]


def _tests_by_line(tests: Iterable[Executed]) -> Counter[tuple[str, int]]:
    return Counter((file, line) for test in tests for file, lines in test.lines.items() for line in lines)
