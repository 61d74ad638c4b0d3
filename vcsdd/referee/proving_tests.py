"""Remember the tests on which a feature's requirements rest, and find out later what became of each."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.written_tests import WrittenTest, WrittenTests
from vcsdd.evidence.standings import waiver_of
from vcsdd.evidence.trace import Trace
from vcsdd.features.ledger_file import LEDGER_FILE, read_ledger
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.seen_tests import ProvingTest, SeenTests
from vcsdd.referee.evidence import PROVING
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.workspace.project import Workspace


@dataclass(frozen=True)
class Fate:
    """`now` is the test as it is written today, wherever that is. A test that is gone has none."""

    test: str
    then: ProvingTest
    now: WrittenTest | None

    @property
    def is_edited(self) -> bool:
        """Whether it says something else now. A test that was only moved or renamed does not."""
        if self.now is None or self.now.likeness == self.then.likeness:
            return False
        return self.now.id == self.test or self.now.likeness.body != self.then.likeness.body


def still_needing(loaded: LoadedFeature, fate: Fate) -> list[str]:
    """The requirements that rested on a test, less those that have since been waived or dropped."""
    return [
        requirement.id
        for requirement in filter(None, map(loaded.spec.find, fate.then.requirements))
        if not (requirement.is_dropped or waiver_of(requirement, loaded.ledger.waivers))
    ]


class ProvingTests:
    """The proving tests of a project's features. All its tests are parsed only if one of those is missing."""

    def __init__(self, workspace: Workspace, written: WrittenTests | None = None) -> None:
        self._workspace, self._written = workspace, written or WrittenTests(workspace)

    def fates(self, proving: Mapping[str, ProvingTest]) -> Iterator[Fate]:
        """What became of each of one feature's proving tests."""
        for test, then in proving.items():
            yield Fate(test, then, self._written.follow(test, then.likeness, proving))

    def is_missing(self, fate: Fate) -> bool:
        """Whether the test is gone, and no feature has excused that with `--dropped-tests`."""
        return fate.now is None and not any(fate.test in seen.dropped for seen in self._of_features)

    def newly_gone(self) -> list[str]:
        """The proving tests, of any feature, that are gone and that nothing has yet excused as dropped."""
        fates = (fate for seen in self._of_features for fate in self.fates(seen.proving))
        return [fate.test for fate in fates if self.is_missing(fate)]

    def remember(self, loaded: LoadedFeature, traced: Trace) -> None:
        """Record the linked tests that were seen to catch wrong code, and all that the feature wrote.

        One that was lost stays on record, so that passing the gates again does not excuse it.
        """
        seen = loaded.ledger.seen_tests
        fates = list(self.fates(seen.proving))
        moved = {fate.test: fate.now.id for fate in fates if fate.now}
        seen.new = list(dict.fromkeys(moved.get(test, test) for test in seen.new))
        proving = {
            fate.test: fate.then for fate in fates if self.is_missing(fate) and still_needing(loaded, fate)
        }
        for chain in traced.requirements:
            for test in chain.tests:
                counts = test.evidence in PROVING or (test.evidence == "passes" and test.id in seen.new)
                if counts and (written := self._written.find(test.id)):
                    proving.setdefault(test.id, ProvingTest([], written.likeness)).requirements.append(
                        chain.id
                    )
        for test in traced.uncited:
            if test.evidence != "hollow" and (written := self._written.find(test.id)):
                proving[test.id] = ProvingTest([], written.likeness)
        seen.proving = dict(sorted(proving.items()))

    @cached_property
    def _of_features(self) -> list[SeenTests]:
        found = []
        for name in self._workspace.feature_names():
            # One with no ledger, or a damaged one, excuses nothing.
            with suppress(InputError):
                found.append(read_ledger(self._workspace.feature_folder(name) / LEDGER_FILE).seen_tests)
        return found
