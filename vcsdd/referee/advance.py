"""Check a gate, and move one phase on if nothing is missing."""

from dataclasses import dataclass, field

from vcsdd.codebase.base import stage_base
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.verify import checks_to_run, run_checks
from vcsdd.evidence.recording import stage_results
from vcsdd.evidence.runs import Results
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.pipeline.findings import Source
from vcsdd.pipeline.ledger import Expectations, TrackedFinding
from vcsdd.pipeline.machine import next_phase, review_again
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.editing import editing
from vcsdd.referee.facts import GateFacts, hand_edit_gaps
from vcsdd.referee.failed_checks import CheckFindings
from vcsdd.referee.gates import Gap, gaps_to_enter
from vcsdd.referee.guidance import NextStep
from vcsdd.referee.hardening import HardeningReports
from vcsdd.referee.hardening_account import stage_missing_reports
from vcsdd.referee.known_facts import KnownFacts
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proofs import ProofRuns, proof_gaps, unproved
from vcsdd.referee.red_green import Excuses
from vcsdd.referee.requirement_gates import RequirementGate, has_unsettled_tests, run_mutants
from vcsdd.referee.sending_back import refuse_doubtful_rounds
from vcsdd.referee.test_evidence import TestEvidence
from vcsdd.workspace.transaction import Transaction

_OPENED_BY = {Phase.RED: ReviewKind.SPEC, Phase.HARDENING: ReviewKind.IMPLEMENTATION}
_JUDGING_REQUIREMENTS = (Phase.REVIEW, Phase.COMPLETE)


@dataclass(frozen=True)
class Advance:
    """The feature moved from `source` to `target` unless there are `gaps`."""

    feature: str
    source: Phase
    target: Phase
    gaps: list[Gap]
    next_step: NextStep
    notes: list[str] = field(default_factory=list)
    # What would be a gap, were this feature not excused from it or were it not yet due.
    warnings: list[Gap] = field(default_factory=list)


@dataclass(frozen=True)
class _Gathered:
    """What vcsdd ran for itself. That can take long, so it happens before the lock is taken."""

    tests: TestEvidence | None = None
    checked: CheckFindings | None = None
    proofs: ProofRuns | None = None
    # False when something made it pointless to run anything.
    is_whole: bool = False


def advance(target: Target, excuses: Excuses | None = None) -> Advance:
    """A refusal still records the review rounds that it saw. A paused feature raises PausedError."""
    excuses = excuses or Excuses()
    target.refuse_if_abandoned()
    before = LoadedFeature.load(target)
    source, destination = before.feature.phase, _destination(before)
    if excuses != Excuses() and source is not Phase.RED:
        raise InputError(f"--no-new-tests and --dropped-tests belong to phase 2a, not {source}.")
    is_blocked = before.ledger.pause or _blockers(before)
    gathered = _Gathered() if is_blocked else _gather(before, destination, excuses)

    with editing(target) as (transaction, loaded):
        if len(loaded.ledger.moves) != len(before.ledger.moves) or _destination(loaded) is not destination:
            raise StorageError(f"{target.name} changed while its gate was being checked.", "Run this again.")
        gaps, warnings, results = (
            ([], [], None) if loaded.ledger.pause else _gaps(transaction, loaded, destination, gathered)
        )
        if is_blocked and not gaps and not loaded.ledger.pause:
            raise StorageError(f"{target.name} changed while its gate was being checked.", "Run this again.")
        notes: list[str] = []
        if not (gaps or loaded.ledger.pause):
            notes += _move(transaction, loaded, destination, gathered)
            if source.before(destination) and destination in (*_JUDGING_REQUIREMENTS, Phase.CONVERGENCE):
                known = KnownFacts(loaded, results)
                if _needs_hardening(loaded, destination):
                    notes += stage_missing_reports(transaction, known)
                if destination in _JUDGING_REQUIREMENTS:
                    warnings += known.warnings()
    loaded.target.refuse_if_paused()
    return Advance(target.name, source, destination, gaps, loaded.next_step(), notes, warnings)


def _destination(loaded: LoadedFeature) -> Phase:
    phase = loaded.feature.phase
    following = next_phase(phase)
    if following is None:
        if hand_edit_gaps(loaded):
            return phase
        fix = f"To work on it again: `vcsdd reopen {loaded.target.argument} --to 1a --reason TEXT`."
        raise InputError(f"{loaded.target.name} is complete.", fix)
    back = review_again(phase)
    return back if back and not loaded.approval(ReviewKind.IMPLEMENTATION).holds else following


def _blockers(loaded: LoadedFeature) -> list[Gap]:
    """What makes it pointless to run anything."""
    feature, name = loaded.feature, loaded.target.argument
    if gaps := hand_edit_gaps(loaded):
        return gaps
    refuse_doubtful_rounds(loaded)
    if ids := [
        tracked.finding.id
        for tracked in feature.ledger.pending(feature.phase)
        if tracked.source is not Source.CHECK
    ]:
        problem = f"{count(len(ids), 'finding')} not yet routed: {some(ids)}."
        return [Gap("unrouted_findings", problem, f"Run `vcsdd feedback {name}`.")]
    return []


def _gather(loaded: LoadedFeature, destination: Phase, excuses: Excuses) -> _Gathered:
    if destination.before(loaded.feature.phase):
        return _Gathered()
    # A baseline is no gate: it is taken only for a move that will be made.
    if destination is Phase.RED and gaps_to_enter(destination, GateFacts(loaded)):
        return _Gathered()
    must_run = destination is Phase.COMPLETE and has_unsettled_tests(loaded)
    tests = TestEvidence.gather(loaded, destination, excuses, must_run)
    if destination in _JUDGING_REQUIREMENTS and not (tests and tests.gaps(loaded)):
        run_mutants(loaded)
    target, checked, proofs = loaded.target, None, None
    if destination is Phase.COMPLETE or _due_checks(loaded):
        # The gates judge the project's tests themselves, so those run as a check only to close a finding.
        checks = checks_to_run(target) if _due_checks(loaded) else load_checks(target.spec_dir)
        checked = CheckFindings.of(target, run_checks(target)) if checks else None
    if _needs_hardening(loaded, destination):
        proofs = ProofRuns.gather(loaded, [status.id for status in unproved(loaded)])
    return _Gathered(tests, checked, proofs, is_whole=True)


def _gaps(
    transaction: Transaction, loaded: LoadedFeature, destination: Phase, gathered: _Gathered
) -> tuple[list[Gap], list[Gap], Results | None]:
    """What the gate misses, what it only warns of, and the results that it has staged."""
    gaps = _blockers(loaded)
    if destination.before(loaded.feature.phase) or loaded.feature.hand_edits():
        return gaps, [], None
    gaps += gaps_to_enter(destination, GateFacts(loaded))
    if _needs_hardening(loaded, destination):
        HardeningReports(loaded).note_hand_written()
    results: Results | None = None
    test_gaps = gathered.tests.gaps(loaded) if gathered.tests else []
    gaps += test_gaps
    if gathered.tests and not test_gaps:
        results = gathered.tests.stage(transaction, loaded)
    if gathered.checked:
        gathered.checked.track(loaded.ledger, loaded.feature.phase)
        results = stage_results(transaction, loaded.target, report=gathered.checked.report)
    for tracked in _due_checks(loaded):
        fix = f"Fix it; `vcsdd feedback {loaded.target.argument}` explains the failure."
        problem = f"The check {tracked.finding.id} fails: {one_line(tracked.finding.description, 160)}"
        gaps.append(Gap("check_failing", problem, fix))
    if gathered.proofs:
        gathered.proofs.record(transaction, loaded)
        gaps += proof_gaps(loaded)
    if destination not in _JUDGING_REQUIREMENTS or test_gaps or not gathered.is_whole:
        return gaps, [], results
    gate = RequirementGate(loaded, results)
    ruling = gate.on_review(gathered.tests) if destination is Phase.REVIEW else gate.on_completion()
    if not (gaps or ruling.refusals):
        gate.remember_proving_tests()
    return gaps + ruling.refusals, ruling.warnings, results


def _due_checks(loaded: LoadedFeature) -> list[TrackedFinding]:
    """The failed checks that this phase, or an earlier one, was to fix."""
    phase = loaded.feature.phase
    failing = [tracked for tracked in loaded.ledger.open_findings if tracked.source is Source.CHECK]
    return (
        []
        if phase.before(Phase.GREEN)
        else [tracked for tracked in failing if not phase.before(tracked.route or phase)]
    )


def _needs_hardening(loaded: LoadedFeature, destination: Phase) -> bool:
    return Phase.HARDENING.before(destination) and not loaded.ledger.trusts(Phase.CONVERGENCE)


def _move(
    transaction: Transaction, loaded: LoadedFeature, destination: Phase, gathered: _Gathered
) -> list[str]:
    feature = loaded.feature
    if destination.before(feature.phase):
        reason = loaded.approval(ReviewKind.IMPLEMENTATION).problem
        feature.move(destination, reason)
        return [reason]
    proof, shown = gathered.tests.accept(transaction, loaded) if gathered.tests else ("", "")
    if destination in _OPENED_BY and (opener := loaded.approval(_OPENED_BY[destination]).round):
        proof = opener.digest
    excuses = gathered.tests.excuses if gathered.tests else Excuses()
    feature.move(destination, "; ".join(filter(None, (excuses.no_new_tests, excuses.dropped_tests))), proof)
    if destination is Phase.RED:
        stage_base(transaction, feature)
    if destination is Phase.COMPLETE:
        # Other features will change the tests, so a reopened feature starts from them as they are then.
        last, feature.ledger.expectations = feature.ledger.expectations, None
        if last and last.tolerated:
            feature.ledger.baseline = Expectations("baseline", "", {}, tolerated=last.tolerated)
    return [shown] if shown else []
