"""How each requirement stands: its tests, checks and findings, and what their results are worth."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.evidence.checks.acceptance import Check
from vcsdd.evidence.links.stated import TracedBead
from vcsdd.evidence.mutation.record import is_unchanged, written_digest
from vcsdd.evidence.runs import LatestResults
from vcsdd.evidence.wordings import Wordings, requirements_of
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import (
    EvidenceLevel,
    EvidenceRecords,
    Measurement,
    Result,
    Run,
    TestRecord,
)
from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import Decision, TrackedFinding, Waiver
from vcsdd.pipeline.mutation import TriedMutant
from vcsdd.pipeline.text import count
from vcsdd.specs import ids
from vcsdd.specs.citations import Citation, CitationReader
from vcsdd.specs.folder import Requirement
from vcsdd.specs.meaning import what_changed, words_of
from vcsdd.specs.tasks import Task

TraceStatus = Literal["verified", "failing", "stale", "untested"]
Outcome = Literal["failed", "stale", "passed", "passed early", "skipped", "not run"]
_WORST_FIRST: tuple[Outcome, ...] = ("failed", "stale", "passed", "passed early", "skipped", "not run")
_STATUS: dict[Outcome, TraceStatus] = {"failed": "failing", "stale": "stale", "passed": "verified"}


@dataclass(frozen=True, slots=True)
class Link:
    """A check or a test. `decides` is false for a check whose own tests say more about this requirement."""

    id: str
    location: str
    outcome: Outcome
    decides: bool = True
    evidence: EvidenceLevel = "none"


@dataclass
class Standing:
    """All that is known of one requirement. Places are `path:line`, from the project."""

    requirement: Requirement
    location: str
    # It must be verified by completion. What was adopted as shipped need not be, until it changes.
    is_mandatory: bool
    tasks: list[Task] = field(default_factory=list)
    checks: list[Link] = field(default_factory=list)
    tests: list[Link] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    findings: list[TrackedFinding] = field(default_factory=list)
    beads: list[TracedBead] = field(default_factory=list)
    # By the id of each numbered criterion, the tests that cite it.
    criteria: dict[str, list[str]] = field(default_factory=dict)
    waiver: Decision | None = None
    # How its text differs from the one that its tests were written for.
    changes: Sequence[str] = ()
    # The wrong code that its hollow tests accept.
    survivors: list[TriedMutant] = field(default_factory=list)
    # How many mutants its tests accept, hollow or not.
    survived: int = 0
    # The names of the functions that its tests execute, by their places in `code`.
    executed: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.requirement.id

    @property
    def title(self) -> str:
        return self.requirement.title

    @property
    def verifiers(self) -> list[Link]:
        """The checks and tests that decide its status."""
        return [verifier for verifier in (*self.checks, *self.tests) if verifier.decides]

    @property
    def status(self) -> TraceStatus:
        outcome = _worst(verifier.outcome for verifier in self.verifiers if verifier.evidence != "hollow")
        return _STATUS.get(outcome, "untested")

    @property
    def evidence(self) -> EvidenceLevel:
        """The best that can be said of one of its tests or checks."""
        return max(
            (link.evidence for link in self.verifiers), key=get_args(EvidenceLevel).index, default="none"
        )

    @property
    def evidence_text(self) -> str:
        """Its evidence with the number of survivors, which belongs beside every proof."""
        is_proof = self.evidence in ("red", "mutants")
        return f"{self.evidence}, {count(self.survived, 'survivor')}" if is_proof else self.evidence

    @property
    def is_proved(self) -> bool:
        """Whether its tests have been seen to catch wrong code, and the code is not in doubt."""
        has_caught = self.evidence == "mutants" or (self.evidence == "red" and not self.survived)
        return self.status == "verified" and has_caught and not self.doubts

    @property
    def doubts(self) -> list[TrackedFinding]:
        """The open findings that its code may be fitted to its tests."""
        return [tracked for tracked in self.open_findings if tracked.source is Source.DOUBT]

    @property
    def is_outdated(self) -> bool:
        """Whether it is stale only because its results are for other content, which a run will settle."""
        return self.status == "stale" and not self.changes

    @property
    def open_findings(self) -> list[TrackedFinding]:
        return [tracked for tracked in self.findings if tracked.status is Status.OPEN]


class Standings:
    """Citations come first, since a check is judged by its tests, and a check's finding by both."""

    def __init__(self, target: Target, records: EvidenceRecords) -> None:
        self._spec, self._records, self._written = target.spec, records, target.project.tests
        self.results = LatestResults(target, records.runs)
        self._has_mutants = target.workspace.config.mutation.enabled
        spec, wordings, ledger = (
            target.spec,
            Wordings(target, records),
            target.feature and target.feature.ledger,
        )
        shipped = ledger.adoption.shipped if ledger and ledger.adoption else {}
        self.by_id = {
            requirement.id: Standing(
                requirement,
                f"{target.workspace.relative(requirement.file)}:{requirement.start_line}",
                requirement.is_mandatory and shipped.get(requirement.id) != requirement.digest,
                spec.tasks_for([requirement.id]),
                criteria={criterion: [] for criterion in requirement.criterion_ids},
                waiver=waiver_of(requirement, ledger.waivers if ledger else {}),
                changes=wordings.changes(requirement),
            )
            for requirement in spec.requirements
        }
        self._digests = {
            requirement.id: wordings.digests_in_force(requirement) for requirement in spec.requirements
        }
        self._digest_now = {requirement.id: requirement.digest for requirement in spec.requirements}
        # By the id of a test or a check, the requirements whose status it decides.
        self._decided_by: dict[str, set[str]] = defaultdict(set)

    def add_citations(self, citations: list[Citation]) -> None:
        reader = CitationReader(self._spec)
        places = {
            (
                citation.id,
                citation.file,
                citation.line if citation.test or not citation.in_tests else 0,
            ): citation
            for citation in citations
        }
        # A test that is named for itself is more than a part of a linked file.
        named = {(citation.id, citation.label) for citation in citations if not citation.is_whole_file}
        for place in places.values():
            standing = self.by_id[place.id]
            if not place.in_tests:
                standing.code.append(place.location)
                continue
            found = self.results.of_test(place.file, place.test)
            if len(found) > 1:
                # The rows of a table of cases may each name a requirement of their own.
                found = [test for test in found if place.id in reader.defined_in(test.name)] or found
            outcome = _worst(self._outcome_of_case(test, place.test, place.id) for test in found)
            evidence = self._weigh(place.label, outcome, is_whole_file=(place.id, place.label) not in named)
            standing.tests.append(Link(place.label, place.location, outcome, evidence=evidence))
            for test in found:
                self._decided_by[test.id].add(place.id)
        for citation in citations:
            criteria = self.by_id[citation.id].criteria if citation.in_tests else {}
            for criterion in _criteria_in(citation.context, criteria):
                if citation.label not in criteria[criterion]:
                    criteria[criterion].append(citation.label)

    def add_mutants(self, measurement: Measurement) -> None:
        """Add the wrong code that hollow tests accept, and the functions that the tests execute."""
        for standing in self.by_id.values():
            standing.survivors.extend(survivors_of(standing.tests, measurement))
            standing.survived = measurement.survived.get(standing.id, 0)
            for function in measurement.functions.get(standing.id, ()) if standing.tests else ():
                if found := self._written.sources.function(function):
                    standing.executed[f"{found.file}:{found.definition.line}"] = (
                        found.definition.qualified_name
                    )
            standing.code.extend([place for place in standing.executed if place not in standing.code])

    def uncited(self, citations: Iterable[Citation]) -> Iterator[Link]:
        """The feature's new tests that have passed, and are linked to no requirement."""
        linked = {citation.label for citation in citations if citation.in_tests}
        for test in filter(None, map(self._written.find, self._records.new_tests)):
            cases = (
                self.results.of_test(test.file, test.id) if linked.isdisjoint((test.id, test.file)) else []
            )
            if any(case.outcome == "passed" for case in cases):
                location = f"{test.file}:{test.definition.line}"
                yield Link(test.id, location, "passed", evidence=self._weigh(test.id, "passed"))

    def add_checks(self, checks: Sequence[Check]) -> None:
        for check in checks:
            result, run = self.results.checks.get(check.id, (None, None))
            tests = self.results.of_check(check.id)
            failures = [test.id in self._decided_by for test in tests if test.outcome == "failed"]
            # A failure that no requirement's test accounts for counts against all that the check names.
            is_explained = result is not None and (result.passed or (bool(failures) and all(failures)))
            tested = self._decided(tests) if is_explained else set()
            if_passed: EvidenceLevel = "hollow" if check.is_hollow else "passes"
            for name in requirements_of(check, self._spec):
                outcome: Outcome = "not run"
                if result and run:
                    is_outdated = self.results.is_outdated(run) or result.digest not in ("", check.digest)
                    outcome = self._outcome(result.passed, run, name, is_outdated)
                evidence = if_passed if outcome == "passed" else "none"
                self.by_id[name].checks.append(Link(check.id, "", outcome, name not in tested, evidence))
                if name not in tested:
                    self._decided_by[check.id].add(name)

    def add_findings(self, findings: Iterable[TrackedFinding]) -> None:
        for tracked in findings:
            finding, concerned = tracked.finding, set[str]()
            if tracked.source is Source.CHECK:
                failed = (test for test in self.results.of_check(finding.id) if test.outcome == "failed")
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

    def _decided(self, tests: Iterable[Result]) -> set[str]:
        return {name for test in tests for name in self._decided_by.get(test.id, ())}

    def _outcome_of_case(self, case: Result, test: str | None, requirement_id: str) -> Outcome:
        run = self.results.run_of(case)
        is_outdated = self.results.is_outdated(run, None if case.is_load_error else test)
        if case.outcome == "skipped":
            return "stale" if is_outdated else "skipped"
        return self._outcome(case.outcome == "passed", run, requirement_id, is_outdated)

    def _outcome(self, has_passed: bool, run: Run, requirement_id: str, is_outdated: bool) -> Outcome:
        if has_passed and run.is_early:
            return "passed early"
        then = run.requirements.get(requirement_id)
        is_of_this_text = then in self._digests[requirement_id] or (
            not has_passed and then == self._digest_now[requirement_id]
        )
        if is_outdated or not is_of_this_text:
            return "stale"
        return "passed" if has_passed else "failed"

    def _weigh(self, label: str, outcome: Outcome, is_whole_file: bool = False) -> EvidenceLevel:
        """The evidence that a test or a file gives. What was measured outranks what was only read.

        A test stays hollow until it is edited or measured again. A proof also ends when the code changes.
        """
        test, record = self._written.find(label), self._record_of(label)
        own_digest = written_digest(self._written, label)
        measured = (
            record.mutants
            if self._has_mutants and record.mutants and record.mutants.digest == own_digest
            else None
        )
        if measured and measured.level == "hollow" and outcome in ("passed", "stale"):
            return "hollow"
        if outcome != "passed":
            return "none"
        has_caught, was_red = bool(measured and measured.level == "mutants"), record.red == own_digest
        if test and not (has_caught or was_red) and asserts_nothing(test):
            return "hollow"
        if (
            is_whole_file
            or test is None
            or (measured and not is_unchanged(measured.code, self._written.sources))
        ):
            return "passes"
        return "mutants" if has_caught else "red" if was_red else "passes"

    def _record_of(self, label: str) -> TestRecord:
        """A test keeps its evidence when it moves to another file."""
        if label in self._records.tests:
            return self._records.tests[label]
        own_digest = written_digest(self._written, label)
        moved = (
            record
            for name, record in self._records.tests.items()
            if record.red == own_digest and not self._written.find(name)
        )
        return next(moved, TestRecord())


def waiver_of(requirement: Requirement, waivers: Mapping[str, Waiver]) -> Decision | None:
    """The decision that waived a requirement, if it still asks what it did then."""
    waiver = waivers.get(requirement.id)
    return waiver.decision if waiver and not what_changed(waiver.words, words_of(requirement.text)) else None


def hollow_among(tests: Sequence[Link]) -> list[str]:
    """The tests that pass, if all of them are hollow."""
    passing = [test for test in tests if test.evidence != "none"]
    return [test.id for test in passing] if all(test.evidence == "hollow" for test in passing) else []


def survivors_of(tests: Sequence[Link], measurement: Measurement | None) -> list[TriedMutant]:
    """The wrong code that these tests accept, if they are hollow."""
    hollow = set(hollow_among(tests))
    return [
        found.mutant
        for found in (measurement.survivors if measurement else ())
        if hollow.intersection(found.hollow)
    ]


def _criteria_in(line: str, criteria: Iterable[str]) -> Iterator[str]:
    """The criteria that a line cites with their requirement: as `2.3`, `test_fr_002_3` or a range."""
    for criterion in criteria:
        requirement, _, number = criterion.rpartition(".")
        own = re.escape(ids.split_number(requirement)[1] or requirement)
        cited = re.findall(
            rf"(?<![\d.]){own}[._](\d{{1,4}})(?: ?(?:[-–~]|to) ?\S{{0,8}}?{own}\.(\d{{1,4}}))?", line
        )
        if any(int(first) <= int(number) <= int(last or first) for first, last in cited):
            yield criterion


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index, default="not run")
