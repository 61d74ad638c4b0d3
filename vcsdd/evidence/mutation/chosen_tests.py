"""Choose the tests to judge: those that are new, edited or linked to a requirement."""

from collections.abc import Iterator
from dataclasses import dataclass

from vcsdd.codebase.change import ChangedFile, CodeChange
from vcsdd.codebase.reported_tests import tests_on_record
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.links.links import ProjectLinks
from vcsdd.features.target import Target
from vcsdd.specs.citations import Citation
from vcsdd.specs.folder import Spec


@dataclass(frozen=True)
class ChosenTests:
    """Tests by their written ids. A file stands for those of its tests that are not written out in it."""

    by_requirement: dict[str, frozenset[str]]
    new: frozenset[str]
    uncited: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        """Every test that is to be run."""
        return self.new.union(*self.by_requirement.values())


def choose_tests(target: Target, change: CodeChange, project: ProjectLinks) -> ChosenTests:
    """Each requirement's tests, and the tests that the change or the feature's sprints added or edited."""
    spec, written = Spec.of(target), project.tests
    links = project.links(target, spec, tests_only=True)
    linked: dict[str, set[str]] = {
        requirement.id: set() for requirement in spec.requirements if not requirement.is_removed
    }
    for citation in links.own:
        if citation.id in linked:
            linked[citation.id].update(_cited_tests(citation, written))
    new = {test for file in change.files if file.role for test in _new_or_edited(file, written)}
    new.update(_seen_by_gates(target, written))
    cited = {test for citation in links.own for test in _cited_tests(citation, written)}
    by_requirement = {name: frozenset(tests) for name, tests in linked.items()}
    return ChosenTests(by_requirement, frozenset(new), frozenset(new - cited))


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


def _seen_by_gates(target: Target, written: WrittenTests) -> Iterator[str]:
    """A test also becomes the feature's own by failing, as when only its snapshot was edited."""
    if target.feature is None:
        return
    ledger = target.feature.ledger
    yield from filter(written.find, ledger.seen_tests.new)
    if not ledger.seen_tests.new and ledger.own_tests:
        for file in written.files:
            yield from tests_on_record(written, file, ledger.own_tests)
