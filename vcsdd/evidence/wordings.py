"""Notice that a requirement has changed while its tests have not. Running them again does not settle that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vcsdd.codebase.files import Roles
from vcsdd.codebase.fingerprint import fingerprint_file
from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.snapshots import old_bytes
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.acceptance import Check, load_checks
from vcsdd.evidence.links.links import links_of
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import (
    LIKENESS_DIGITS,
    EvidenceRecords,
    Likeness,
    TestedWording,
    is_any_added_or_edited,
)
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest, one_line
from vcsdd.specs.citations import Citation
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.links_file import LinksFile, load_links
from vcsdd.specs.meaning import what_changed, words_of

_LONGEST_CHANGE = 120


def requirements_of(check: Check, spec: Spec) -> list[str]:
    """The ids of the requirements that a check names, in any of its fields."""
    words = "\n".join([*check.requirements, *check.tags, check.id, check.name, check.description])
    named = [*map(spec.find, [*check.requirements, *check.tags]), *spec.cited_in(words)]
    return list(dict.fromkeys(requirement.id for requirement in named if requirement))


class Wordings:
    """Holds each requirement's text against the one that its tests and checks were written for."""

    def __init__(self, target: Target, records: EvidenceRecords) -> None:
        self._target, self._spec, self._records = target, target.spec, records

    def changes(self, requirement: Requirement) -> list[str]:
        """How it differs from the tested text, unless a person has confirmed that its tests still hold."""
        tested = self._records.wordings.get(requirement.id)
        if tested is None or requirement.digest in tested.digests:
            return []
        changes = what_changed(tested.words, words_of(requirement.text))
        is_confirmed = changes and self._links_file.confirmation_of(requirement)
        return [] if is_confirmed else [one_line(change, _LONGEST_CHANGE) for change in changes]

    def digests_in_force(self, requirement: Requirement) -> set[str]:
        """The digests of the texts for which a result still speaks."""
        tested = self._records.wordings.get(requirement.id)
        if self.changes(requirement):
            return set()
        return {requirement.digest, *(tested.digests if tested else ())}

    def is_unanswered(self, requirement: Requirement) -> bool:
        """Whether it has changed, and no linked test or check has been added or edited since."""
        if not self.changes(requirement):
            return False
        then, now = self._records.wordings[requirement.id].verifiers, self._verifiers[requirement.id]
        # What cannot fail says nothing of the new text, and neither does a new link to an old test.
        telling = (name for name in now if name in then or not self._is_old(name))
        return not is_any_added_or_edited(then, {name: now[name] for name in telling if self._may_fail(name)})

    def after_a_run(self, content: Snapshot) -> tuple[dict[str, TestedWording], Snapshot | None]:
        """The wordings to store, and their moment. A changed text is kept as it was until it is answered."""
        kept, is_any_unanswered = {}, False
        for requirement in self._spec.requirements:
            tested = self._records.wordings.get(requirement.id)
            if tested and self.is_unanswered(requirement):
                kept[requirement.id], is_any_unanswered = tested, True
            elif verifiers := self._verifiers[requirement.id]:
                digests = self.digests_in_force(requirement) | {requirement.digest}
                kept[requirement.id] = TestedWording(words_of(requirement.text), sorted(digests), verifiers)
        if is_any_unanswered or not kept:
            return kept, self._records.worded_at
        roles = Roles(self._target.workspace.config)
        return kept, replace(
            content,
            code="",
            uncommitted={name: found for name, found in content.uncommitted.items() if roles.of(name)},
        )

    def _is_old(self, test_id: str) -> bool:
        """Whether the test was already written just so when the wordings were recorded."""
        then, (file, _, name) = self._records.worded_at, test_id.partition("::")
        now = self._target.content.tests.get(file)
        if (
            then is None
            or now is None
            or (data := old_bytes(self._target.workspace.root, then, file)) is None
        ):
            return False
        old = fingerprint_file(file, "test", data)[1]
        return old is not None and name in now.tests and old.tests.get(name) == now.tests[name]

    def _may_fail(self, verifier: str) -> bool:
        if check := next((check for check in self._checks if check.id == verifier), None):
            return not check.is_hollow
        test = self._target.project.tests.find(verifier)
        return not (test and asserts_nothing(test))

    @cached_property
    def _checks(self) -> Sequence[Check]:
        return load_checks(self._target.spec_dir) or ()

    @cached_property
    def _links_file(self) -> LinksFile:
        return load_links(self._target.spec_dir)

    @cached_property
    def _verifiers(self) -> Mapping[str, dict[str, Likeness]]:
        """By requirement, its linked tests and checks as they are written now."""
        found: dict[str, dict[str, Likeness]] = defaultdict(dict)
        for check in self._checks:
            for name in requirements_of(check, self._spec):
                found[name][check.id] = Likeness(check.digest, check.digest)
        # Where nothing runs the tests, there is no need to read them.
        if any(run.results for run in self._records.runs) or any(
            check.type == "command" for check in self._checks
        ):
            for citation in links_of(self._target, tests_only=True).own:
                if citation.in_tests:
                    found[citation.id][citation.label] = _likeness(citation, self._target.project.tests)
        return found


def _likeness(citation: Citation, written: WrittenTests) -> Likeness:
    """A file in which no test is recognised counts as one test."""
    if test := written.find(citation.label):
        return test.likeness
    whole = digest(written.sources.source(citation.file).digest())[:LIKENESS_DIGITS]
    return Likeness(whole, whole)
