"""Notice that a requirement has changed while its tests have not. Running them again does not settle that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vcsdd.codebase.fingerprint import fingerprint_code
from vcsdd.codebase.hollow_commands import cannot_fail
from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.acceptance import Check, load_checks
from vcsdd.evidence.links.links import ProjectLinks
from vcsdd.evidence.runs import Results, TestedWording
from vcsdd.features.target import Target
from vcsdd.pipeline.seen_tests import LIKENESS_DIGITS, Likeness, is_any_added_or_edited
from vcsdd.pipeline.text import digest, one_line
from vcsdd.specs.citations import Citation
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.links_file import LinksFile, load_links
from vcsdd.specs.meaning import what_changed, words_of
from vcsdd.workspace.digest_sets import DIGITS

_LONGEST_CHANGE = 120


def requirements_of(check: Check, spec: Spec) -> list[str]:
    """The ids of the requirements that a check names, in any of its fields."""
    words = "\n".join([*check.requirements, *check.tags, check.id, check.name, check.description])
    named = [*map(spec.find, [*check.requirements, *check.tags]), *spec.cited_in(words)]
    return list(dict.fromkeys(requirement.id for requirement in named if requirement))


def is_hollow(check: Check) -> bool:
    """Whether it is a command that cannot fail."""
    return check.type == "command" and cannot_fail(check.command)


class Wordings:
    """Holds each requirement's text against the one that its tests and checks were written for."""

    def __init__(self, target: Target, spec: Spec, results: Results) -> None:
        self._target, self._spec, self._results = target, spec, results

    def changes(self, requirement: Requirement) -> list[str]:
        """How it differs from the tested text, unless a person has confirmed that its tests still hold."""
        tested = self._results.wordings.get(requirement.id)
        if tested is None or requirement.digest in tested.digests:
            return []
        changes = what_changed(tested.words, words_of(requirement.text))
        is_confirmed = changes and self._links_file.confirmation_of(requirement)
        return [] if is_confirmed else [one_line(change, _LONGEST_CHANGE) for change in changes]

    def digests_in_force(self, requirement: Requirement) -> set[str]:
        """The digests of the texts for which a result still speaks."""
        tested = self._results.wordings.get(requirement.id)
        if self.changes(requirement):
            return set()
        return {requirement.digest, *(tested.digests if tested else ())}

    def is_unanswered(self, requirement: Requirement) -> bool:
        """Whether it has changed, and no linked test or check has been added or edited since."""
        if not self.changes(requirement):
            return False
        then, now = self._results.wordings[requirement.id].verifiers, self._verifiers[requirement.id]
        # What cannot fail says nothing of the new text, and neither does a new link to an old test.
        old = self._results.old_tests
        telling = (name for name in now if name in then or self._test_digests.get(name) not in old)
        return not is_any_added_or_edited(then, {name: now[name] for name in telling if self._may_fail(name)})

    def after_a_run(self) -> Results:
        """The results to store. A changed requirement keeps its old text until it is answered."""
        kept, is_any_unanswered = {}, False
        for requirement in self._spec.requirements:
            tested, words = self._results.wordings.get(requirement.id), words_of(requirement.text)
            if tested and self.is_unanswered(requirement):
                kept[requirement.id], is_any_unanswered = tested, True
            elif verifiers := self._verifiers[requirement.id]:
                # Corrections are measured from the first text, so that many cannot add up to a change.
                words = tested.words if tested and not what_changed(tested.words, words) else words
                digests = self.digests_in_force(requirement) | {requirement.digest}
                kept[requirement.id] = TestedWording(words, sorted(digests), verifiers)
        if is_any_unanswered or not kept:
            return replace(self._results, wordings=kept)
        return replace(self._results, wordings=kept, old_tests=frozenset(self._test_digests.values()))

    def _may_fail(self, verifier: str) -> bool:
        if check := next((check for check in self._checks if check.id == verifier), None):
            return not is_hollow(check)
        test = self._project.tests.find(verifier)
        return not (test and asserts_nothing(test))

    @cached_property
    def _test_digests(self) -> dict[str, str]:
        files = fingerprint_code(self._target.workspace).tests
        return {f"{file}::{name}": own[:DIGITS] for file in files for name, own in files[file].tests.items()}

    @cached_property
    def _checks(self) -> Sequence[Check]:
        return load_checks(self._target.spec_dir) or ()

    @cached_property
    def _project(self) -> ProjectLinks:
        return ProjectLinks(self._target.workspace)

    @cached_property
    def _links_file(self) -> LinksFile:
        return load_links(self._target.spec_dir)

    @cached_property
    def _verifiers(self) -> Mapping[str, dict[str, Likeness]]:
        """By requirement, its linked tests and checks as they are written now."""
        found: dict[str, dict[str, Likeness]] = defaultdict(dict)
        for check in self._checks:
            whole = _short(repr((check.type, check.command.split(), check.paths, check.glob, check.patterns)))
            for name in requirements_of(check, self._spec):
                found[name][check.id] = Likeness(whole, whole)
        # Where nothing runs the tests, there is no need to read them.
        if self._results.tests or any(check.type == "command" for check in self._checks):
            for citation in self._project.links(self._target, self._spec, tests_only=True).own:
                if citation.in_tests:
                    found[citation.id][citation.label] = _likeness(citation, self._project.tests)
        return found


def _likeness(citation: Citation, written: WrittenTests) -> Likeness:
    """A file in which no test is recognised counts as one test."""
    if test := written.find(citation.label):
        return test.likeness
    whole = _short(written.sources.source(citation.file).digest())
    return Likeness(whole, whole)


def _short(text: str) -> str:
    return digest(text)[:LIKENESS_DIGITS]
