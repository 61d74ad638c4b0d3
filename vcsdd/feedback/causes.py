"""One cause of a failed check: what was seen, and where in the project."""

from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.diagnostics.record import Diagnostic
from vcsdd.codebase.output import lines_of
from vcsdd.codebase.passages import Code, Passage
from vcsdd.codebase.sources import Function
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.feedback.records import FLAKY
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import one_line, some
from vcsdd.workspace.long_output import head_and_tail

_TESTS_READ = 10
_LONGEST_TRACE = 2000


@dataclass(frozen=True)
class Cause:
    """`diagnostics` all come down to the same thing. The first speaks for them."""

    diagnostics: list[Diagnostic]
    check: CheckResult
    code: Code

    @property
    def first(self) -> Diagnostic:
        return self.diagnostics[0]

    @cached_property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(diagnostic.test for diagnostic in self.diagnostics if diagnostic.test))

    @cached_property
    def places(self) -> list[Evidence]:
        return list(
            dict.fromkeys(
                place for diagnostic in self.diagnostics[:_TESTS_READ] for place in diagnostic.places
            )
        )

    @cached_property
    def test_passages(self) -> list[Passage]:
        ends = (
            self._test_place(diagnostic)
            for diagnostic in self.diagnostics[:_TESTS_READ]
            if diagnostic.test and diagnostic.places
        )
        return [passage for place in ends if place.start_line and (passage := self.code.around(place))]

    @property
    def is_flaky(self) -> bool:
        """Whether each of its tests passed on a later attempt."""
        return all(diagnostic.case and diagnostic.case.is_flaky for diagnostic in self.diagnostics)

    @property
    def has_suspects(self) -> bool:
        """Whether code ran and did wrong. A compiler or a linter names the place itself."""
        kind = self.first.kind
        return kind in ("assertion", "exception") or (kind in ("timeout", "unknown") and bool(self.tests))

    @cached_property
    def called(self) -> list[Function]:
        """The project's functions that the first test calls by name, as far as reading it can tell."""
        first = self.first
        if not (self.has_suspects and first.test and first.places and first.places[-1].start_line):
            return []
        return self.code.called_from(self._test_place(first))

    @property
    def passages(self) -> list[Passage]:
        """The code at the innermost places of the trace, and the test."""
        pointed_to = [passage for place in self.places[:3] if (passage := self.code.around(place))]
        return list(dict.fromkeys([*pointed_to, *self.test_passages[:1]]))

    @property
    def trace(self) -> str:
        """What the first failed test printed, less the lines that only quote the project's files."""
        case, first = self.first.case, self.first
        if not (case and case.details and first.places):
            return ""
        quoted = {line.strip() for place in first.places for line in self.code.text(place.path).split("\n")}
        lines = lines_of(self.code.paths.shortened(case.details))
        # The line of a failure's values may be one that the test holds too.
        kept = (line for line in lines if line.strip() not in quoted or line in lines_of(first.excerpt))
        return head_and_tail("\n".join(filter(None, kept)), _LONGEST_TRACE)

    @property
    def statement(self) -> str:
        first = self.first
        is_placed = first.places and first.kind not in ("pattern", "missing_file")
        at = f" at {first.places[0].location}" if is_placed else ""
        others = len(self.diagnostics) - 1
        if self.is_flaky:
            tests = f"{some(self.tests, 3)} {'is' if len(self.tests) == 1 else 'are'} flaky"
            return f"{tests}: a later attempt passed, after this failure{at}: {first.message}"
        if first.message == f"{first.test} failed.":
            return f"{first.test} failed, and the output does not say why."
        if self.tests:
            return f"{some(self.tests, 3)} failed{at}: {first.message}"
        return f"{first.message}{at}" + (f" and {others} more like it" if others else "")

    @property
    def category(self) -> str:
        kind = self.first.kind
        if self.is_flaky:
            return FLAKY
        if kind == "missing_command" or (kind == "import" and not self.is_own_module):
            return "dependency_missing"
        if kind == "missing_file" and self.check.type == "command":
            return "config_issue"
        if kind == "syntax" and self.places and self.code.is_test(self.places[0].path):
            return "test_issue"
        return "implementation_gap"

    @property
    def subject(self) -> str:
        """The module, command or file that is missing."""
        return one_line(self.first.cause.partition(":")[2], 200)

    @cached_property
    def is_own_module(self) -> bool:
        """Whether the module that is missing would be one of the project's."""
        module = self.subject.rpartition(" from ")[2]
        if module.startswith((".", "/", "@/", "~/", "crate::", "super::", "self::")):
            return True
        return self.code.has_module(module)

    def _test_place(self, diagnostic: Diagnostic) -> Evidence:
        """A trace ends in the test that failed: at its innermost line, where the test has several frames."""
        test = self.code.around(diagnostic.places[-1])
        return next(
            (place for place in diagnostic.places if test and test.holds(place)), diagnostic.places[-1]
        )
