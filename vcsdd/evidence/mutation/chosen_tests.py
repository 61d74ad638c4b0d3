"""Choose the tests that meet the mutants: those that are new or edited, and each requirement's."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from vcsdd.codebase.change import ChangedFile, CodeChange
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.links.links import links_of
from vcsdd.features.target import Target
from vcsdd.specs.citations import Citation


@dataclass(frozen=True)
class ChosenTests:
    """Tests by their written ids. A file stands for those of its tests that are not written out in it."""

    by_requirement: dict[str, frozenset[str]]
    new: frozenset[str]
    # What the requirements say. A value that they state is no sign of fitted code.
    spec_text: str
    is_fix: bool = False
    # Whether a spec says what all of them are for, even those that cite nothing.
    has_spec: bool = False
    # Tests that are each judged alone as well.
    singled_out: frozenset[str] = frozenset()
    # The project's other tests, which meet only the mutants that the ones above accept.
    others: frozenset[str] = frozenset()

    @property
    def all(self) -> frozenset[str]:
        """Every test that gets a verdict."""
        return self.new.union(*self.by_requirement.values())

    @property
    def uncited(self) -> frozenset[str]:
        return self.new.difference(*self.by_requirement.values())

    @property
    def are_judged_apart(self) -> bool:
        """Whether some verdict is on only a part of the tests."""
        groups = (self.uncited, *self.by_requirement.values(), *({test} for test in self.singled_out))
        return any(group and group != self.all for group in groups)


def choose_tests(target: Target, change: CodeChange) -> ChosenTests:
    """Each requirement's tests, and the tests that the change or the feature's sprints added or edited."""
    written, ledger = target.project.tests, target.feature.ledger if target.feature else None
    # A test also becomes the feature's own by failing, as when only its snapshot was edited.
    own = filter(written.find, ledger.evidence.new_tests if ledger else ())
    is_fix = ledger is not None and ledger.begun_with == "fix"
    new = new_or_edited(change, written).union(own)
    return ChosenTests(linked_tests(target), new, spec_text_of([target]), is_fix, ledger is not None)


def spec_text_of(targets: Iterable[Target]) -> str:
    """The words of these targets' requirements."""
    return "\n".join(requirement.text for target in targets for requirement in target.spec.requirements)


def linked_tests(target: Target, only_certain: bool = False) -> dict[str, frozenset[str]]:
    """By the id of each requirement, its tests.

    A file that is linked whole to several requirements does not say for certain whose each test is.
    """
    linked: dict[str, set[str]] = {
        requirement.id: set() for requirement in target.spec.requirements if not requirement.is_removed
    }
    citations = links_of(target, tests_only=True).own
    sharers = Counter(label for label, _ in {(citation.label, citation.id) for citation in citations})
    for citation in citations:
        is_uncertain = citation.is_whole_file and sharers[citation.label] > 1
        if citation.id in linked and not (only_certain and is_uncertain):
            linked[citation.id].update(_cited_tests(citation, target.project.tests))
    return {name: frozenset(tests) for name, tests in linked.items()}


def new_or_edited(change: CodeChange, written: WrittenTests) -> frozenset[str]:
    """The tests that a change added or edited."""
    return frozenset(test for file in change.files if file.role for test in _new_or_edited(file, written))


def _cited_tests(citation: Citation, written: WrittenTests) -> list[str]:
    if citation.test or not citation.in_tests:
        return [citation.test] if citation.test else []
    return [test.id for test in written.in_file(citation.file)] or [citation.file]


def _new_or_edited(file: ChangedFile, written: WrittenTests) -> list[str]:
    """Where a test file's helpers or tables changed and none of its tests did, they all count as edited."""
    tests = written.in_file(file.path)
    if not tests or file.is_only_reformatted:
        return []
    changed = {definition.names for definition in file.functions if definition.kind == "test"}
    if changed or file.role != "test":
        return [test.id for test in tests if test.definition.names in changed]
    then, now = (
        {source.digest(statement, without=source.tests) for statement in source.statements}
        for source in (file.old, file.new)
    )
    return [test.id for test in tests] if now - then else []
