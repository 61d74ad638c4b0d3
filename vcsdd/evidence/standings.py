"""Join each requirement to its tests, checks and findings, and tell its status and its evidence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.acceptance import Check
from vcsdd.evidence.executed_code import executed_functions
from vcsdd.evidence.links.stated import TracedBead
from vcsdd.evidence.runs import CheckOutcome, Results, TestOutcome, has_passed
from vcsdd.evidence.weighing import Scales
from vcsdd.evidence.wordings import Wordings, is_hollow, requirements_of
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import Decision, TrackedFinding, Waiver
from vcsdd.pipeline.mutation import TriedMutant
from vcsdd.referee.evidence import PROVING, EvidenceLevel, best
from vcsdd.specs import ids
from vcsdd.specs.citations import Citation, CitationReader
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.meaning import says_the_same, words_of
from vcsdd.specs.tasks import Task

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
    evidence: EvidenceLevel = "none"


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
    # By the id of each numbered criterion, the tests that cite it.
    criteria: dict[str, list[str]] = field(default_factory=dict)
    waiver: Decision | None = None
    # How its text differs from the one that its tests were written for.
    changes: Sequence[str] = ()
    # The wrong code that all its tests accept.
    survivors: Sequence[TriedMutant] = ()
    # The names of the functions that its tests execute, by their places in `code`.
    executed: dict[str, str] = field(default_factory=dict)

    @property
    def verifiers(self) -> list[Verifier]:
        """The checks and tests that decide its status."""
        return [verifier for verifier in (*self.checks, *self.tests) if verifier.decides]

    @property
    def status(self) -> TraceStatus:
        outcome = _worst(verifier.outcome for verifier in self.verifiers if verifier.evidence != "hollow")
        return _STATUS.get(outcome, "untested")

    @property
    def evidence(self) -> EvidenceLevel:
        """The best that can be said of one of its tests or checks."""
        return best(verifier.evidence for verifier in self.verifiers)

    @property
    def is_proved(self) -> bool:
        """Whether it is verified by a test that has been seen to catch wrong code."""
        return self.status == "verified" and self.evidence in PROVING

    @property
    def open_findings(self) -> list[TrackedFinding]:
        return [tracked for tracked in self.findings if tracked.status is Status.OPEN]


class Chains:
    """Citations come first, since a check is judged by its tests, and a check's finding by both."""

    def __init__(
        self, target: Target, spec: Spec, results: Results, scales: Scales, waivers: Mapping[str, Waiver]
    ) -> None:
        self._spec, self._results, self._scales = spec, results, scales
        wordings = Wordings(target, spec, results)
        self.by_id = {
            requirement.id: Chain(
                requirement.id,
                requirement.title,
                f"{target.workspace.relative(requirement.file)}:{requirement.start_line}",
                spec.tasks_for([requirement.id]),
                criteria={criterion: [] for criterion in requirement.criterion_ids},
                waiver=waiver_of(requirement, waivers),
                changes=wordings.changes(requirement),
                survivors=scales.verdict_on(requirement.id).survivors,
            )
            for requirement in spec.requirements
        }
        self._digests = {
            requirement.id: wordings.digests_in_force(requirement) for requirement in spec.requirements
        }
        self._digest_now = {requirement.id: requirement.digest for requirement in spec.requirements}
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
        # A test that is named for itself is more than a part of a linked file.
        named = {(citation.id, citation.label) for citation in citations if not citation.is_whole_file}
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
            is_whole_file = (place.id, place.label) not in named
            evidence = (
                self._scales.weigh(place.label, place.id, is_whole_file) if outcome == "passed" else "none"
            )
            chain.tests.append(Verifier(place.label, place.location, outcome, evidence=evidence))
            for test in found:
                self._decided_by[test.id].add(place.id)
        for citation in citations:
            criteria = self.by_id[citation.id].criteria if citation.in_tests else {}
            for criterion in _criteria_in(citation.context, criteria):
                if citation.label not in criteria[criterion]:
                    criteria[criterion].append(citation.label)

    def add_executed(self, functions: Mapping[str, Sequence[str]], written: WrittenTests) -> None:
        """Put the functions that each requirement's tests execute after the places that cite it."""
        for chain in self.by_id.values():
            if chain.tests:
                chain.executed.update(executed_functions(functions.get(chain.id, ()), written.sources))
                chain.code.extend([place for place in chain.executed if place not in chain.code])

    def add_checks(self, checks: Sequence[Check]) -> None:
        for check in checks:
            result = self._results.checks.get(check.id)
            tests = self._tests_of[check.id]
            failures = [test.id in self._decided_by for test in tests if test.outcome == "failed"]
            # A failure that no requirement's test accounts for counts against all that the check names.
            is_explained = result is not None and (result.passed or (bool(failures) and all(failures)))
            tested = self._decided(tests) if is_explained else set()
            if_passed: EvidenceLevel = "hollow" if is_hollow(check) else "passes"
            for name in requirements_of(check, self._spec):
                outcome = self._outcome(result, name) if result else "not run"
                evidence = if_passed if outcome == "passed" else "none"
                self.by_id[name].checks.append(Verifier(check.id, "", outcome, name not in tested, evidence))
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
        then = result.digests.get(requirement_id)
        if then == self._digest_now[requirement_id] and not has_passed(result):
            return "failed"
        if then not in self._digests[requirement_id]:
            return "stale"
        return "passed" if has_passed(result) else "failed"


def waiver_of(requirement: Requirement, waivers: Mapping[str, Waiver]) -> Decision | None:
    """The decision that waived a requirement, if it still asks what it did then."""
    waiver = waivers.get(requirement.id)
    return waiver.decision if waiver and says_the_same(waiver.words, words_of(requirement.text)) else None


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
