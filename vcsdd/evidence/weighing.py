"""Weigh a passing test by whether it was red, by what the mutants showed, and by what it asserts."""

from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.written_tests import WrittenTest, WrittenTests
from vcsdd.pipeline.mutation import MutationResult, TestsVerdict
from vcsdd.pipeline.seen_tests import SeenTests
from vcsdd.referee.evidence import EvidenceLevel, level_of

_UNMEASURED = TestsVerdict("unmeasured")


class Scales:
    """Weighs the tests of one feature. A bare spec folder has seen no red gate, but may have mutants."""

    def __init__(self, written: WrittenTests, seen: SeenTests, mutation: MutationResult | None) -> None:
        self._written, self._seen, self._mutation = written, seen, mutation
        self._red_by_digest = {digest: test for test, digest in seen.red.items()}

    def verdict_on(self, requirement_id: str | None) -> TestsVerdict:
        """What the mutants showed of a requirement's tests or, with no id, of those that cite none."""
        if self._mutation is None:
            return _UNMEASURED
        if requirement_id is None:
            return self._mutation.uncited
        return self._mutation.requirements.get(requirement_id, _UNMEASURED)

    def weigh(self, label: str, requirement_id: str | None, is_whole_file: bool = False) -> EvidenceLevel:
        """The evidence that a passing test gives for a requirement. `label` is a test's id, or a file."""
        test, verdict = self._written.find(label), self.verdict_on(requirement_id)
        catchers = self._mutation.catchers if self._mutation and verdict.verdict == "caught" else ()
        return level_of(
            accepts_mutants=verdict.verdict == "hollow" and label in verdict.tests,
            caught_mutant=label in catchers,
            was_red=test is not None and self._was_red(test),
            asserts_nothing=test is not None and asserts_nothing(test),
            is_whole_file=is_whole_file or test is None,
        )

    def _was_red(self, test: WrittenTest) -> bool:
        """A test keeps its red when it moves to another file, and loses it when it is edited."""
        whole = test.likeness.whole
        if self._seen.red.get(test.id) == whole:
            return True
        return whole in self._red_by_digest and self._written.find(self._red_by_digest[whole]) is None
