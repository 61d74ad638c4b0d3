"""Each requirement's tasks, checks, tests, code and findings, and what the latest results say of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.sources.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.specs import ids
from vcsdd.specs.citations import Citation, CitationReader
from vcsdd.specs.folder import Spec, Task
from vcsdd.workflows.checks.results import CheckOutcome, Results, TestOutcome, has_passed, latest_results
from vcsdd.workflows.feature.loaded import LoadedFeature
from vcsdd.workflows.trace.accepted import BrokenLink
from vcsdd.workflows.trace.beads import TracedBead, bead_chains
from vcsdd.workflows.trace.links import ProjectLinks
from vcsdd.workspace.target import Target

TraceStatus = Literal["verified", "failing", "stale", "untested"]
Outcome = Literal["failed", "stale", "passed", "passed early", "skipped", "not run"]
_WORST_FIRST: tuple[Outcome, ...] = ("failed", "stale", "passed", "passed early", "skipped", "not run")
_STATUS: dict[Outcome, TraceStatus] = {"failed": "failing", "stale": "stale", "passed": "verified"}


@dataclass(frozen=True, slots=True)
class Verifier:
    """A check or a test. `decides` is false for a check whose own tests say more about this requirement."""

    id: str
    location: str
    outcome: Outcome
    decides: bool = True


@dataclass(frozen=True)
class Chain:
    """One requirement. Places are `path:line`, from the project."""

    id: str
    title: str
    location: str
    tasks: list[Task] = field(default_factory=list)
    checks: list[Verifier] = field(default_factory=list)
    tests: list[Verifier] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    findings: list[TrackedFinding] = field(default_factory=list)
    beads: list[TracedBead] = field(default_factory=list)

    @property
    def status(self) -> TraceStatus:
        outcome = _worst(verifier.outcome for verifier in (*self.checks, *self.tests) if verifier.decides)
        return _STATUS.get(outcome, "untested")

    @property
    def open_findings(self) -> list[TrackedFinding]:
        return [tracked for tracked in self.findings if tracked.status is Status.OPEN]


@dataclass(frozen=True, slots=True)
class Stray:
    """A cited id that is credited to no requirement."""

    id: str
    location: str
    hint: str = ""


@dataclass(frozen=True)
class Trace:
    feature: str
    requirements: list[Chain]
    # Cited, but defined by no spec.
    unknown_ids: list[Stray]
    # Defined here and in another spec, and cited with no sign of which is meant.
    ambiguous_ids: list[Stray]
    has_results: bool
    broken_links: list[BrokenLink] = field(default_factory=list)

    @property
    def percent_verified(self) -> float:
        verified = sum(requirement.status == "verified" for requirement in self.requirements)
        return 100 * verified / len(self.requirements) if self.requirements else 0.0

    def chain(self, requirement_id: str) -> Chain:
        for requirement in self.requirements:
            if ids.key(requirement.id) == ids.key(requirement_id):
                return requirement
        known = {_unpadded(requirement.id): requirement.id for requirement in self.requirements}
        same = known.get(_unpadded(requirement_id))
        hint = f"Did you mean {same}?" if same else did_you_mean(requirement_id.upper(), known.values())
        raise InputError(f"{self.feature} has no requirement {requirement_id}.", hint)


def trace(target: Target, codebase: ProjectLinks | None = None) -> Trace:
    """Reads, and runs nothing. Pass one `codebase` to trace several features of a project."""
    codebase = codebase or ProjectLinks(target.workspace)
    spec, checks = Spec.of(target), load_checks(target.spec_dir) or []
    links, results = codebase.links(target, spec), latest_results(target)
    chains = _Chains(target, spec, results)
    chains.add_citations(links.own, codebase.tests)
    chains.add_checks(checks)
    findings = LoadedFeature.load(target.reloaded()).ledger.findings if target.feature else []
    chains.add_findings(findings)
    if target.feature:
        for beads in bead_chains(target.feature.state.beads):
            if requirement := spec.find(beads[0].subject):
                chains.by_id[requirement.id].beads.extend(beads)
    unknown = [(citation.id, citation.location) for citation in links.unknown]
    unknown += (
        (name, place)
        for name, place in _undefined_in_spec(target, spec, checks)
        if not codebase.is_defined_elsewhere(target, name) or FILE_NAME in place
    )
    unknown += _undefined_in_findings(spec, findings)
    removed = {requirement.id for requirement in spec.requirements if requirement.is_removed}
    hints = {_unpadded(name): f"Did you mean {name}?" for name in chains.by_id}
    return Trace(
        target.name,
        [chain for name, chain in chains.by_id.items() if name not in removed],
        [Stray(name, place, hints.get(_unpadded(name), "")) for name, place in dict.fromkeys(unknown)],
        list(dict.fromkeys(Stray(citation.id, citation.location) for citation in links.ambiguous)),
        bool(results.checks or results.tests),
        broken_links=links.broken,
    )


class _Chains:
    """Citations come first, since a check is judged by its tests, and a check's finding by both."""

    def __init__(self, target: Target, spec: Spec, results: Results) -> None:
        self._spec, self._results = spec, results
        self.by_id = {
            requirement.id: Chain(
                requirement.id,
                requirement.title,
                f"{target.workspace.relative(requirement.file)}:{requirement.start_line}",
                spec.tasks_for([requirement.id]),
            )
            for requirement in spec.requirements
        }
        self._digests = {requirement.id: requirement.digest for requirement in spec.requirements}
        # By the id of a test or a check, the requirements whose status it decides.
        self._decided_by: dict[str, set[str]] = defaultdict(set)
        self._tests_of: dict[str | None, list[TestOutcome]] = defaultdict(list)
        for test in results.tests.values():
            self._tests_of[test.check].append(test)

    def add_citations(self, citations: list[Citation], written: WrittenTests) -> None:
        reported, reader = ReportedTests(written, self._results.tests.values()), CitationReader(self._spec)
        places = {
            (
                citation.id,
                citation.file,
                citation.line if citation.test or not citation.in_tests else 0,
            ): citation
            for citation in citations
        }
        for place in places.values():
            chain = self.by_id[place.id]
            if not place.in_tests:
                chain.code.append(place.location)
                continue
            found = reported.cases_of(place.file, place.test)
            if len(found) > 1:
                # The rows of a table of cases may each name a requirement of their own.
                found = [test for test in found if place.id in reader.defined_in(test.name)] or found
            outcome = _worst(self._outcome(test, place.id) for test in found)
            chain.tests.append(Verifier(place.label, place.location, outcome))
            for test in found:
                self._decided_by[test.id].add(place.id)

    def add_checks(self, checks: Sequence[Check]) -> None:
        for check in checks:
            result = self._results.checks.get(check.id)
            tests = self._tests_of[check.id]
            failures = [test.id in self._decided_by for test in tests if test.outcome == "failed"]
            # A failure that no requirement's test accounts for counts against all that the check names.
            is_explained = result is not None and (result.passed or (bool(failures) and all(failures)))
            tested = self._decided(tests) if is_explained else set()
            words = "\n".join([*check.requirements, *check.tags, check.id, check.name, check.description])
            named = [*map(self._spec.find, [*check.requirements, *check.tags]), *self._spec.cited_in(words)]
            for name in dict.fromkeys(requirement.id for requirement in named if requirement):
                outcome = self._outcome(result, name) if result else "not run"
                self.by_id[name].checks.append(Verifier(check.id, "", outcome, name not in tested))
                if name not in tested:
                    self._decided_by[check.id].add(name)

    def add_findings(self, findings: Iterable[TrackedFinding]) -> None:
        for tracked in findings:
            finding, concerned = tracked.finding, set[str]()
            if tracked.source is Source.CHECK:
                failed = (test for test in self._tests_of[finding.id] if test.outcome == "failed")
                concerned = self._decided(failed) | self._decided_by.get(finding.id, set())
            if tracked.status is not Status.SUPERSEDED:
                for name in concerned or self._named_by(finding):
                    self.by_id[name].findings.append(tracked)

    def _named_by(self, finding: Finding) -> set[str]:
        found = [*map(self._spec.find, finding.requirements), *self._spec.cited_in(finding.description)]
        found += (
            self._spec.at(place.path, place.start_line) for place in finding.evidence if place.start_line
        )
        return {requirement.id for requirement in found if requirement}

    def _decided(self, tests: Iterable[TestOutcome]) -> set[str]:
        return {name for test in tests for name in self._decided_by.get(test.id, ())}

    def _outcome(self, result: CheckOutcome | TestOutcome, requirement_id: str) -> Outcome:
        if isinstance(result, TestOutcome) and result.outcome == "skipped":
            return "skipped"
        if has_passed(result) and not result.digests:
            return "passed early"
        if result.digests.get(requirement_id) != self._digests[requirement_id]:
            return "stale"
        if isinstance(result, TestOutcome):
            return result.outcome
        return "passed" if result.passed else "failed"


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index, default="not run")


def _undefined_in_spec(target: Target, spec: Spec, checks: Sequence[Check]) -> Iterator[tuple[str, str]]:
    reader, relative = CitationReader(spec), target.workspace.relative
    for task in spec.tasks:
        yield from ((name, f"{relative(task.file)}:{task.line}") for name in reader.undefined_in(task.text))
    for check in checks:
        names = [
            requirement
            for requirement in check.requirements
            if not spec.find(requirement) and not spec.cited_in(requirement)
        ]
        names += reader.undefined_in("\n".join([*check.tags, check.name]))
        yield from ((name, f"{relative(target.spec_dir / FILE_NAME)}#{check.id}") for name in names)


def _undefined_in_findings(spec: Spec, findings: Iterable[TrackedFinding]) -> Iterator[tuple[str, str]]:
    """A check's finding only repeats the ids in acceptance.yaml."""
    reader = CitationReader(spec)
    for tracked in findings:
        if tracked.status is Status.OPEN and tracked.source is not Source.CHECK:
            place = f"{tracked.origin}#{tracked.finding.id}"
            yield from ((name, place) for name in reader.undefined_in_finding(tracked.finding))


def _unpadded(requirement_id: str) -> str:
    """What FR-001 shares with FR-01. They are different ids, but one is a likely slip for the other."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", ids.key(requirement_id))
