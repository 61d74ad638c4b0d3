"""A run's cases as the gates' rules take them: each with its written test, found when first asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase import reported_tests
from vcsdd.codebase.reported_tests import ReportedTests, fits, own_name
from vcsdd.codebase.test_results import TestCase
from vcsdd.codebase.written_tests import PLACEHOLDER, WrittenTests
from vcsdd.referee.cases import TestId


@dataclass(frozen=True)
class ResolvedCase:
    """What `pipeline.cases.Case` describes."""

    id: str
    outcome: str
    file: str | None
    is_load_error: bool
    _reported: TestCase
    _tests: ReportedTests[TestCase]

    @cached_property
    def test(self) -> TestId | None:
        written = self._tests.test_of(self._reported)
        return written.key if written else None

    def is_of(self, test: str) -> bool:
        file, _, name = test.partition("::")
        if not (name and self._tests.written.sources.text(file)):
            return self._has_own_name(test)
        if self.file not in (None, file):
            return False
        if self.test is None:
            # An inherited test is reported under the name of another class.
            return self._has_own_name(name.rpartition("::")[2].rpartition(" > ")[2])
        # Two titles with placeholders may both fit one row.
        return self.test == (file, name) or (PLACEHOLDER.search(name) is not None and fits(test, self.id))

    def files_behind(self, files: Collection[str]) -> list[str]:
        return reported_tests.files_behind(self._reported, files)

    def may_hide(self, case_id: str) -> bool:
        return reported_tests.may_hide(self._reported, case_id)

    def _has_own_name(self, written: str) -> bool:
        """A runner may put the names of the groups in front."""
        names = (own_name(self._reported), self._reported.name)
        return not self.is_load_error and any(
            fits(written.strip(), name) or fits(f"%s {written.strip()}", name) for name in names
        )


def resolved(written: WrittenTests, cases: Sequence[TestCase]) -> list[ResolvedCase]:
    """The cases of one run, ready for the rules."""
    tests = ReportedTests(written, cases)
    return [ResolvedCase(case.id, case.outcome, case.file, case.is_load_error, case, tests) for case in cases]
