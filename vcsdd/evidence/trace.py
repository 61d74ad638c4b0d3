"""Each requirement's tasks, checks, tests, code and findings, and what the latest results say of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.evidence.links.links import BrokenLink, ProjectLinks
from vcsdd.evidence.links.stated import bead_chains
from vcsdd.evidence.mutation.record import latest_mutation
from vcsdd.evidence.runs import Results, has_passed, latest_results
from vcsdd.evidence.standings import Chain, Chains, TraceStatus, Verifier
from vcsdd.evidence.weighing import Scales
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import Source, Status
from vcsdd.pipeline.ledger import Ledger, TrackedFinding
from vcsdd.pipeline.mutation import TriedMutant
from vcsdd.pipeline.seen_tests import SeenTests
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.specs import ids
from vcsdd.specs.citations import Citation, CitationReader
from vcsdd.specs.folder import Spec

__all__ = ["Chain", "Stray", "Trace", "TraceStatus", "Verifier", "trace", "trace_of"]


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
    # The feature's new tests that pass and are linked to no requirement, and the wrong code that they accept.
    uncited: list[Verifier] = field(default_factory=list)
    uncited_survivors: Sequence[TriedMutant] = ()
    # The new tests that cite nothing either, but lie in a file that a task or a check links as a whole.
    linked_by_file: Sequence[str] = ()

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
    ledger = LoadedFeature.load(target.reloaded()).ledger if target.feature else None
    return trace_of(target, ledger, latest_results(target), codebase)


def trace_of(
    target: Target, ledger: Ledger | None, results: Results, codebase: ProjectLinks | None = None
) -> Trace:
    """The trace that this ledger and these results give. A gate has both before they are saved."""
    codebase = codebase or ProjectLinks(target.workspace)
    spec, checks = Spec.of(target), load_checks(target.spec_dir) or []
    links, seen = codebase.links(target, spec), ledger.seen_tests if ledger else SeenTests()
    mutation = latest_mutation(target, codebase.tests)
    scales = Scales(codebase.tests, seen, mutation)
    chains = Chains(target, spec, results, scales, ledger.waivers if ledger else {})
    chains.add_citations(links.own, codebase.tests)
    chains.add_executed(mutation.functions if mutation else {}, codebase.tests)
    chains.add_checks(checks)
    findings = ledger.findings if ledger else []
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
        uncited=list(_uncited(seen.new, links.own, codebase.tests, results, scales)),
        linked_by_file=_linked_only_by_file(seen.new, links.own),
        uncited_survivors=scales.verdict_on(None).survivors,
    )


def _uncited(
    new: Iterable[str], citations: Iterable[Citation], written: WrittenTests, results: Results, scales: Scales
) -> Iterator[Verifier]:
    linked = {citation.label for citation in citations if citation.in_tests}
    reported = ReportedTests(written, results.tests.values())
    for test in filter(None, map(written.find, new)):
        cases = reported.cases_of(test.file, test.id) if linked.isdisjoint((test.id, test.file)) else []
        if any(map(has_passed, cases)):
            location = f"{test.file}:{test.definition.line}"
            yield Verifier(test.id, location, "passed", evidence=scales.weigh(test.id, None))


def _linked_only_by_file(new: Iterable[str], citations: Sequence[Citation]) -> list[str]:
    singled_out = {citation.label for citation in citations if citation.context or not citation.is_whole_file}
    return sorted({citation.label for citation in citations}.intersection(new) - singled_out)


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
