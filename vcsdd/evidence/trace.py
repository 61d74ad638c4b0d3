"""Each requirement's tasks, checks, tests, code and findings, and what the latest results say of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from vcsdd.evidence.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.evidence.links.links import BrokenLink, links_of, project_links
from vcsdd.evidence.links.stated import bead_chains
from vcsdd.evidence.mutation.record import as_tracked_doubt, is_unchanged
from vcsdd.evidence.runs import LatestResults
from vcsdd.evidence.standings import Link, Standing, Standings
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.evidence import EvidenceRecords, Measurement
from vcsdd.pipeline.findings import Status
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.mutation import TriedMutant
from vcsdd.pipeline.text import count
from vcsdd.specs import ids
from vcsdd.specs.citations import Citation, CitationReader
from vcsdd.specs.folder import Spec


@dataclass(frozen=True, slots=True)
class Stray:
    """A cited id that is credited to no requirement."""

    id: str
    location: str
    hint: str = ""


@dataclass(frozen=True)
class Trace:
    feature: str
    requirements: list[Standing]
    # Cited, but defined by no spec.
    unknown_ids: list[Stray]
    # Defined here and in another spec, and cited with no sign of which is meant.
    ambiguous_ids: list[Stray]
    results: LatestResults
    # The last run of mutants, and whether the code that it mutated is unchanged.
    measurement: Measurement | None
    is_measured: bool
    broken_links: list[BrokenLink] = field(default_factory=list)
    # The feature's new tests that pass and are linked to no requirement.
    uncited: list[Link] = field(default_factory=list)
    # The new tests that cite nothing either, but lie in a file that a task or a check links as a whole.
    linked_by_file: Sequence[str] = ()

    @property
    def percent_verified(self) -> float:
        verified = sum(requirement.status == "verified" for requirement in self.requirements)
        return 100 * verified / len(self.requirements) if self.requirements else 0.0

    @property
    def survivors(self) -> dict[TriedMutant, list[str]]:
        """The survivors of each hollow requirement's tests, with those requirements, and then the others."""
        found: dict[TriedMutant, list[str]] = {}
        for standing in self.requirements:
            for mutant in standing.survivors:
                found.setdefault(mutant, []).append(standing.id)
        others = (
            (other.mutant for other in self.measurement.survivors)
            if self.measurement and self.is_measured
            else ()
        )
        return found | {
            mutant: [] for mutant in others if mutant not in found and mutant.outcome == "survived"
        }

    @property
    def mutation_summary(self) -> str:
        """How many mutants were run and what became of them, or why there is nothing to say of this code."""
        if self.measurement is None or not (tally := self.measurement.tally):
            reason = self.measurement.unmeasured.get("", "") if self.measurement else ""
            return f"No mutant has been run on this code. {reason}".rstrip()
        if not self.is_measured:
            return "The code has changed since the mutants were run."
        tried, caught, survived = sum(tally.values()), tally.get("caught", 0), tally.get("survived", 0)
        others = tried - caught - survived
        return (
            f"{count(tried, 'mutant')} run: {caught} caught, {survived} survived, {others} crashed or hung."
        )

    def standing(self, requirement_id: str) -> Standing:
        for requirement in self.requirements:
            if ids.key(requirement.id) == ids.key(requirement_id):
                return requirement
        known = {_unpadded(requirement.id): requirement.id for requirement in self.requirements}
        same = known.get(_unpadded(requirement_id))
        hint = f"Did you mean {same}?" if same else did_you_mean(requirement_id.upper(), known.values())
        raise InputError(f"{self.feature} has no requirement {requirement_id}.", hint)


def trace_of(target: Target, records: EvidenceRecords, tests_only: bool = False) -> Trace:
    """The trace that these records give. It runs nothing. `tests_only` leaves out what the source cites."""
    spec, checks, links = (
        target.spec,
        load_checks(target.spec_dir) or [],
        links_of(target, tests_only=tests_only),
    )
    measurement = records.measurement if target.workspace.config.mutation.enabled else None
    standings = Standings(target, records)
    standings.add_citations(links.own)
    if measurement:
        standings.add_mutants(measurement)
    standings.add_checks(checks)
    findings = target.feature.ledger.findings if target.feature else untracked_doubts(target, records)
    standings.add_findings(findings)
    if target.feature:
        for beads in bead_chains(target.feature.state.beads):
            if requirement := spec.find(beads[0].subject):
                standings.by_id[requirement.id].beads.extend(beads)
    unknown = [(citation.id, citation.location) for citation in links.unknown]
    unknown += (
        (name, place)
        for name, place in _undefined_in_spec(target, spec, checks)
        if not project_links(target.workspace).is_defined_elsewhere(target, name) or FILE_NAME in place
    )
    unknown += _undefined_in_findings(spec, findings)
    removed = {requirement.id for requirement in spec.requirements if requirement.is_removed}
    hints = {_unpadded(name): f"Did you mean {name}?" for name in standings.by_id}
    return Trace(
        target.name,
        [standing for name, standing in standings.by_id.items() if name not in removed],
        [Stray(name, place, hints.get(_unpadded(name), "")) for name, place in dict.fromkeys(unknown)],
        list(dict.fromkeys(Stray(citation.id, citation.location) for citation in links.ambiguous)),
        standings.results,
        measurement,
        is_measured=measurement is not None and is_unchanged(measurement.code, target.project.sources),
        broken_links=links.broken,
        uncited=list(standings.uncited(links.own)),
        linked_by_file=_linked_only_by_file(records.new_tests, links.own),
    )


def untracked_doubts(target: Target, records: EvidenceRecords) -> list[TrackedFinding]:
    """The doubts of a bare spec folder, which has no ledger, for as long as the mutated code is the same."""
    measurement = records.measurement
    if not (measurement and measurement.doubts and is_unchanged(measurement.code, target.project.sources)):
        return []
    return list(map(as_tracked_doubt, measurement.doubts))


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
        if tracked.status is Status.OPEN and not tracked.is_from_a_run:
            place = f"{tracked.origin}#{tracked.finding.id}"
            yield from ((name, place) for name in reader.undefined_in_finding(tracked.finding))


def _unpadded(requirement_id: str) -> str:
    """What FR-001 shares with FR-01. They are different ids, but one is a likely slip for the other."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", ids.key(requirement_id))
