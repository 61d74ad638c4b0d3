"""One cause of a failed check: where it lies in the project, and what to do about it."""

import re
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.passages import Code, Passage
from vcsdd.codebase.runners import install_advice
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import one_line, some
from vcsdd.sources.checks.diagnostics import Diagnostic
from vcsdd.sources.checks.results import CheckResult

_TESTS_READ = 10
_HELP = re.compile(r"(?m)^[ =]*help: (.+)")
_NEXT_STEPS = {
    "syntax": "Correct the syntax at {at}: nothing in that file runs until then.",
    "type": "Correct the code at {at} so that {tool} accepts it, without silencing the error.",
    "lint": "Correct {at} as {tool} asks, without silencing the rule.",
    "timeout": "Look for a hang or an endless loop{near}. If it is only slow, have its timeout raised.",
    "missing_command": "Install `{subject}` or put it on PATH; this says nothing about the code yet.",
    "unknown": "Run the check, read its whole output, and fix the first error that it reports{near}.",
}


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

    @cached_property
    def called(self) -> list[Passage]:
        """An assertion's trace shows only the test, while the fault is in what the test calls."""
        first = self.first
        if first.kind not in ("assertion", "exception", "timeout") or not first.test or not first.places:
            return []
        return self.code.called_from(self._test_place(first)) if first.places[-1].start_line else []

    @property
    def passages(self) -> list[Passage]:
        pointed_to = [passage for place in self.places[:3] if (passage := self.code.around(place))]
        return list(dict.fromkeys([*pointed_to, *self.test_passages[:1], *self.called]))

    @property
    def locations(self) -> list[str]:
        suspects = self.called[:2] if self._ends_in_test else []
        return [place.location for place in self.places] + [suspect.location for suspect in suspects]

    @property
    def statement(self) -> str:
        first = self.first
        is_placed = first.places and first.kind not in ("pattern", "missing_file")
        at = f" at {first.places[0].location}" if is_placed else ""
        others = len(self.diagnostics) - 1
        if first.message == f"{first.test} failed.":
            return f"{first.test} failed, and the output does not say why."
        if self.tests:
            return f"{some(self.tests, 3)} failed{at}: {first.message}"
        return f"{first.message}{at}" + (f" and {others} more like it" if others else "")

    @property
    def category(self) -> str:
        kind = self.first.kind
        if kind == "missing_command" or (kind == "import" and not self._is_own_module):
            return "dependency_missing"
        if kind == "missing_file" and self.check.type == "command":
            return "config_issue"
        if kind == "syntax" and self.places and self.code.is_test(self.places[0].path):
            return "test_issue"
        return "implementation_gap"

    def next_step(self, requirements: list[str]) -> str:
        kind = self.first.kind
        if kind == "assertion":
            return self._after_assertion(requirements)
        if kind == "exception":
            return self._after_exception()
        if kind == "import":
            return self._after_import()
        if kind in ("missing_file", "pattern"):
            return self._after_file_check()
        if self.first.message.startswith(("Would reformat", "unformatted")):
            return "Run `ruff format`."
        if kind in ("lint", "type") and (hint := _HELP.search(self.first.excerpt)):
            return f"At {self._at}, {self.first.tool} suggests: {one_line(hint[1], 200).rstrip('.')}."
        near = f", starting at {self._at}" if self.places else ""
        return _NEXT_STEPS[kind].format(at=self._at, near=near, tool=self.first.tool, subject=self._subject)

    @property
    def _at(self) -> str:
        return self.places[0].location if self.places else "the place that it names"

    @property
    def _subject(self) -> str:
        """The module, command or file that is missing."""
        return one_line(self.first.cause.partition(":")[2], 200)

    @property
    def _ends_in_test(self) -> bool:
        """Whether the trace shows none of the code under test."""
        places = self.first.places
        if not self.first.test:
            return False
        return all(self.code.is_test(place.path) for place in places) or places[0] == self._test_place(
            self.first
        )

    @cached_property
    def _is_own_module(self) -> bool:
        module = self._subject.rpartition(" from ")[2]
        if module.startswith((".", "/", "@/", "~/", "crate::", "super::", "self::")):
            return True
        return self.code.has_module(module)

    def _test_place(self, diagnostic: Diagnostic) -> Evidence:
        """A trace ends in the test that failed: at its innermost line, where the test has several frames."""
        test = self.code.around(diagnostic.places[-1])
        return next(
            (place for place in diagnostic.places if test and test.holds(place)), diagnostic.places[-1]
        )

    def _suspect(self) -> str:
        return f"`{self.called[0].name}` ({self.called[0].location})"

    def _after_assertion(self, requirements: list[str]) -> str:
        wanted = f"does what {some(requirements, 3)} says" if requirements else "gives what the test expects"
        if not self._ends_in_test and self.places:
            return f"Find what breaks the assertion at {self._at}, and correct it so that the code {wanted}."
        if self.called:
            return (
                f"Look first at {self._suspect()}, which the test calls, and correct it so that it {wanted}."
            )
        test = f"the test at {self._at}" if self.places else "the test"
        return f"Correct the code that {test} exercises, so that it {wanted}."

    def _after_exception(self) -> str:
        if not self.places or not self.places[0].start_line:
            return "Run the test alone for its trace, and correct the code that raises this error."
        if self._ends_in_test and self.called:
            return f"Make {self._suspect()} take and give what {self._at} expects of it."
        if self._ends_in_test and self.code.is_test(self.places[0].path):
            return f"The error is raised in the test's own code, at {self._at}: provide what it needs there."
        holder = self.code.around(self.places[0])
        where = f"`{holder.name}` ({self._at})" if holder and holder.name else self._at
        return f"Make {where} handle the case that {self.tests[0] if self.tests else 'the check'} gives it."

    def _after_import(self) -> str:
        name, _, module = self._subject.rpartition(" from ")
        importer = f", which {self._at} imports" if self.places else ""
        if name and self._is_own_module:
            return f"Define `{name}` in `{module}`{importer}."
        if name:
            return f"Install a version of `{module}` that has `{name}`, or correct the import at {self._at}."
        if self._is_own_module:
            return f"Write `{module}`{importer}; if it exists, put it on the import path."
        install = install_advice(self.places[0].path if self.places else "")
        return f"Provide `{module}`{importer}: {install}. If it is the project's own, write it."

    def _after_file_check(self) -> str:
        if self.check.type == "command":
            return f"Create {self._subject}, or have the check's command corrected."
        if not self.places:
            return "Create the files that this check searches, or have its glob corrected."
        if self.check.type == "pattern_absent":
            return f"Remove what matches at {some([place.location for place in self.places])}."
        files = some(list(dict.fromkeys(place.path for place in self.places)))
        if self.check.type == "files_exist":
            return f"Create {files}."
        patterns = some(list(dict.fromkeys(re.findall(r"no match for (`.*`)", self.check.error))), 3)
        return f"Write what {patterns or 'the pattern'} looks for in {files}."
