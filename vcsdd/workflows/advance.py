"""Check a gate, and move one phase on if nothing is missing."""

from dataclasses import dataclass, field

from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.pipeline.findings import Source
from vcsdd.pipeline.gates import Gap, gaps_to_enter
from vcsdd.pipeline.guidance import Step
from vcsdd.pipeline.ledger import Expectations, Tracked
from vcsdd.pipeline.machine import next_phase, review_again
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.red_green import Excuses
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.sources.checks.acceptance import load_checks
from vcsdd.workflows.bookkeeping import editing
from vcsdd.workflows.check_findings import Checked
from vcsdd.workflows.gate_facts import GateFacts, hand_edit_gaps
from vcsdd.workflows.proofs import ProofRuns, proof_gaps, unproved
from vcsdd.workflows.results import stage_results
from vcsdd.workflows.route import refuse_doubtful_rounds
from vcsdd.workflows.survey import Survey
from vcsdd.workflows.test_evidence import TestEvidence
from vcsdd.workflows.verify import run_checks
from vcsdd.workspace.target import Target
from vcsdd.workspace.transaction import Transaction

_OPENED_BY = {Phase.RED: ReviewKind.SPEC, Phase.HARDENING: ReviewKind.IMPLEMENTATION}


@dataclass(frozen=True)
class Advance:
    """The feature moved from `source` to `target` unless there are `gaps`."""

    feature: str
    source: Phase
    target: Phase
    gaps: list[Gap]
    next_step: Step
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Gathered:
    """What vcsdd ran for itself. That can take long, so it happens before the lock is taken."""

    tests: TestEvidence | None = None
    checked: Checked | None = None
    proofs: ProofRuns | None = None


def advance(target: Target, excuses: Excuses | None = None) -> Advance:
    """A refusal still records the review rounds that it saw. A paused feature raises PausedError."""
    excuses = excuses or Excuses()
    before = Survey.take(target)
    source, destination = before.feature.phase, _destination(before)
    if excuses != Excuses() and source is not Phase.RED:
        raise InputError(f"--no-new-tests and --dropped-tests belong to phase 2a, not {source}.")
    is_blocked = before.ledger.pause or _blockers(before)
    gathered = _Gathered() if is_blocked else _gather(before, destination, excuses)

    with editing(target) as (transaction, survey):
        if len(survey.ledger.moves) != len(before.ledger.moves) or _destination(survey) is not destination:
            raise StorageError(f"{target.name} changed while its gate was being checked.", "Run this again.")
        gaps = [] if survey.ledger.pause else _gaps(transaction, survey, destination, gathered)
        if is_blocked and not gaps and not survey.ledger.pause:
            raise StorageError(f"{target.name} changed while its gate was being checked.", "Run this again.")
        notes = [] if gaps or survey.ledger.pause else _move(transaction, survey, destination, gathered)
    survey.target.refuse_if_paused()
    return Advance(target.name, source, destination, gaps, survey.next_step(), notes)


def _destination(survey: Survey) -> Phase:
    phase = survey.feature.phase
    following = next_phase(phase)
    if following is None:
        if hand_edit_gaps(survey):
            return phase
        fix = f"To work on it again: `vcsdd reopen {survey.target.argument} --to 1a --reason TEXT`."
        raise InputError(f"{survey.target.name} is complete.", fix)
    back = review_again(phase)
    return back if back and not survey.approval(ReviewKind.IMPLEMENTATION).holds else following


def _blockers(survey: Survey) -> list[Gap]:
    """What makes it pointless to run anything."""
    feature, name = survey.feature, survey.target.argument
    if gaps := hand_edit_gaps(survey):
        return gaps
    refuse_doubtful_rounds(survey)
    if ids := [
        each.finding.id for each in feature.ledger.pending(feature.phase) if each.source is not Source.CHECK
    ]:
        problem = f"{count(len(ids), 'finding')} not yet routed: {some(ids)}."
        return [Gap("unrouted_findings", problem, f"Run `vcsdd feedback {name}`.")]
    return []


def _gather(survey: Survey, destination: Phase, excuses: Excuses) -> _Gathered:
    if destination.before(survey.feature.phase):
        return _Gathered()
    # A baseline is no gate: it is taken only for a move that will be made.
    if destination is Phase.RED and gaps_to_enter(destination, GateFacts(survey)):
        return _Gathered()
    tests = TestEvidence.gather(survey, destination, excuses)
    target, checked, proofs = survey.target, None, None
    if destination is Phase.COMPLETE or _due_checks(survey):
        checked = Checked.of(target, run_checks(target)) if load_checks(target.spec_dir) else None
    if _needs_proofs(survey, destination):
        proofs = ProofRuns.gather(survey, [each.id for each in unproved(survey)])
    return _Gathered(tests, checked, proofs)


def _gaps(transaction: Transaction, survey: Survey, destination: Phase, gathered: _Gathered) -> list[Gap]:
    gaps = _blockers(survey)
    if destination.before(survey.feature.phase) or survey.feature.hand_edits():
        return gaps
    gaps += gaps_to_enter(destination, GateFacts(survey))
    if gathered.tests:
        gaps += gathered.tests.gaps(survey)
    if gathered.checked:
        gathered.checked.track(survey.ledger, survey.feature.phase)
        stage_results(transaction, survey.target, report=gathered.checked.report)
    for tracked in _due_checks(survey):
        fix = f"Fix it; `vcsdd feedback {survey.target.argument}` explains the failure."
        problem = f"The check {tracked.finding.id} fails: {one_line(tracked.finding.description, 160)}"
        gaps.append(Gap("check_failing", problem, fix))
    if gathered.proofs:
        gathered.proofs.record(transaction, survey)
        gaps += proof_gaps(survey)
    return gaps


def _due_checks(survey: Survey) -> list[Tracked]:
    """The failed checks that this phase, or an earlier one, was to fix."""
    phase = survey.feature.phase
    failing = [each for each in survey.ledger.open_findings if each.source is Source.CHECK]
    return (
        []
        if phase.before(Phase.GREEN)
        else [each for each in failing if not phase.before(each.route or phase)]
    )


def _needs_proofs(survey: Survey, destination: Phase) -> bool:
    return Phase.HARDENING.before(destination) and not survey.ledger.trusts(Phase.CONVERGENCE)


def _move(transaction: Transaction, survey: Survey, destination: Phase, gathered: _Gathered) -> list[str]:
    feature = survey.feature
    if destination.before(feature.phase):
        reason = survey.approval(ReviewKind.IMPLEMENTATION).problem
        feature.move(destination, reason)
        return [reason]
    proof, shown = gathered.tests.accept(transaction, survey) if gathered.tests else ("", "")
    if destination in _OPENED_BY and (opener := survey.approval(_OPENED_BY[destination]).round):
        proof = opener.digest
    excuses = gathered.tests.excuses if gathered.tests else Excuses()
    feature.move(destination, "; ".join(filter(None, (excuses.no_new_tests, excuses.dropped_tests))), proof)
    if destination is Phase.COMPLETE:
        # Other features will change the tests, so a reopened feature starts from them as they are then.
        last, feature.ledger.expectations = feature.ledger.expectations, None
        if last and last.tolerated:
            feature.ledger.baseline = Expectations("baseline", "", {}, tolerated=last.tolerated)
    return [shown] if shown else []
