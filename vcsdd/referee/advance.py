"""Run what a gate needs, assess the feature, and move it on if nothing is missing."""

import logging
from dataclasses import dataclass, field, replace

from vcsdd.codebase.snapshots import stage_code_copies
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.verify import checks_to_run, run_checks
from vcsdd.evidence.mutation.run import measure_if_outdated
from vcsdd.evidence.recording import commit_run, stage_checks
from vcsdd.evidence.runs import readable_evidence
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.pipeline.ledger import Expectations, Ledger
from vcsdd.pipeline.mutation import MutationResult
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.referee.approvals import AS_SHIPPED, make_final
from vcsdd.referee.assessment import Assessment, GateRun, assess
from vcsdd.referee.editing import editing
from vcsdd.referee.failed_checks import CheckFindings
from vcsdd.referee.gaps import Gap, NextStep
from vcsdd.referee.gate_settings import EVIDENCE_GATES, note_settings
from vcsdd.referee.hardening import HardeningReports
from vcsdd.referee.known_facts import KnownFacts
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.phase_commit import PhaseCommit, commit_phase
from vcsdd.referee.proofs import ProofRuns, unproved
from vcsdd.referee.red_green import Excuses
from vcsdd.referee.relied_on import remember_relied_on
from vcsdd.referee.sending_back import refuse_doubtful_rounds
from vcsdd.referee.suite_run import Accepted, SuiteRun
from vcsdd.workspace.git import authorship
from vcsdd.workspace.git_commit import Repository
from vcsdd.workspace.transaction import Transaction

_OPENED_BY = {Phase.RED: ReviewKind.SPEC, Phase.HARDENING: ReviewKind.IMPLEMENTATION}

logger = logging.getLogger(__name__)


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


@dataclass
class Progress:
    """The moves that were made, and the refusal that ended them, if one did."""

    moves: list[Advance] = field(default_factory=list)
    refusal: Advance | None = None
    commits: list[PhaseCommit] = field(default_factory=list)

    @property
    def is_refused(self) -> bool:
        """It is false where the feature moved, and now only waits for the work of its new phase."""
        if self.refusal is None:
            return False
        return not (self.moves and all(gap.work_of is self.refusal.source for gap in self.refusal.gaps))


def make_progress(target: Target, excuses: Excuses, *, every: bool, commit: bool | None) -> Progress:
    """Advance once or, with `every`, until something is needed. `commit` overrides the setting git.commit."""
    feature, progress = target.require_feature(), Progress()
    commit = target.workspace.config.git.commit if commit is None else commit
    if commit:
        Repository(target.workspace.root).refuse_if_unready("go on with --no-commit")
    if feature.phase is Phase.COMPLETE and not feature.hand_edits() and not feature.ledger.pause:
        target.refuse_if_abandoned()
        # The last commit may have failed, and no later move would make up for it.
        progress.commits += filter(None, [commit_phase(target) if commit else None])
        if every or progress.commits:
            return progress
    while True:
        phase = target.require_feature().phase
        # The reasons wait for 2a. Where the feature will not come to it, `advance` refuses them.
        is_for_now = phase is Phase.RED or not (progress.moves or (every and phase.before(Phase.RED)))
        result = advance(target, excuses if is_for_now else None)
        if result.gaps:
            return replace(progress, refusal=result)
        progress.moves.append(result)
        target = target.reloaded()
        progress.commits += filter(None, [commit_phase(target) if commit else None])
        if not every or _needs_something(target, result, excuses):
            return progress
        logger.info("Moved to phase %s.", result.target.titled)


def advance(target: Target, excuses: Excuses | None = None) -> Advance:
    """Move one phase. A refusal still records the review rounds that it saw. A pause raises PausedError."""
    excuses = excuses or Excuses()
    target.refuse_if_abandoned()
    before = assess(LoadedFeature.load(target))
    source, destination = before.phase, before.destination
    if source is Phase.COMPLETE and not before.loaded.feature.hand_edits():
        fix = f"To work on it again: `vcsdd reopen {target.argument} --to 1a --reason TEXT`."
        raise InputError(f"{target.name} is complete.", fix)
    if excuses != Excuses() and source is not Phase.RED:
        raise InputError(f"--no-new-tests and --dropped-tests belong to phase 2a, not {source}.")
    # Running can take long, so it happens before the lock is taken.
    run = None if before.ledger.pause or _is_blocked(before) else _run_for_gate(before, excuses)
    gaps: list[Gap] = []
    notes: list[str] = []
    warnings: list[Gap] = []
    with editing(target) as (transaction, loaded):
        now = assess(loaded)
        is_unblocked = run is None and not loaded.ledger.pause and not _is_blocked(now)
        if (
            len(loaded.ledger.moves) != len(before.ledger.moves)
            or now.destination is not destination
            or is_unblocked
        ):
            raise StorageError(f"{target.name} changed while its gate was being checked.", "Run this again.")
        if not loaded.ledger.pause:
            now = assess(loaded, _recorded(transaction, now, run)) if run and not _is_blocked(now) else now
            gaps, warnings = now.gaps, now.warnings if run else []
            _free_hollow_tests(loaded.ledger, gaps)
        if run and not (gaps or loaded.ledger.pause):
            warnings += (
                KnownFacts(now).warnings()
                if source.before(destination) and destination in EVIDENCE_GATES
                else []
            )
            notes = _move(transaction, now, run)
    loaded.target.refuse_if_paused()
    return Advance(target.name, source, destination, gaps, assess(loaded).next_step, notes, warnings)


def _is_blocked(assessment: Assessment) -> bool:
    if not assessment.loaded.feature.hand_edits():
        refuse_doubtful_rounds(assessment.loaded)
    return bool(assessment.blockers)


def _run_for_gate(before: Assessment, excuses: Excuses) -> GateRun:
    loaded, target, destination = before.loaded, before.target, before.destination
    # A baseline is no gate: it is taken only for a move that will be made.
    if destination.before(before.phase) or (destination is Phase.RED and before.gaps):
        return GateRun()
    run = GateRun(SuiteRun.start(target, destination, excuses) if _needs_tests(before) else None)
    has_gates = before.ledger.expectations or before.phase is Phase.REFACTOR
    if destination in EVIDENCE_GATES and has_gates and assess(loaded, run).are_tests_sound:
        _log_mutants(measure_if_outdated(target))
    if destination is Phase.COMPLETE or before.failed_checks:
        # The gates judge the tests themselves, so those run as a check only where no gate has run them.
        with_tests = bool(before.failed_checks) or not has_gates
        if checks_to_run(target) if with_tests else load_checks(target.spec_dir):
            checked = CheckFindings.of(target, run_checks(target, with_tests=with_tests))
            run = replace(run, checked=replace(checked, is_whole=with_tests))
    if before.needs_hardening:
        run = replace(run, proofs=ProofRuns.gather(loaded, [status.id for status in unproved(loaded)]))
    return run


def _needs_tests(before: Assessment) -> bool:
    last = before.ledger.expectations
    if before.destination is Phase.RED:
        return last is None or (last.stage == "baseline" and not last.passing)
    if before.phase in (Phase.RED, Phase.GREEN, Phase.REFACTOR):
        return True
    if last is None or not Phase.REVIEW.before(before.destination):
        return False
    if before.has_code_changed or last.command != before.target.workspace.config.tests.command_text:
        return True
    # No digest covers the data that the code reads, and nothing is refused on old news.
    return before.destination is Phase.COMPLETE or bool(before.known_failures)


def _log_mutants(result: MutationResult | None) -> None:
    if result and result.change.verdict == "unmeasured":
        logger.info("Mutants: unmeasured. %s", result.change.explanation)
    elif result:
        caught = sum(mutant.outcome == "caught" for mutant in result.mutants)
        logger.info("Mutants: %d caught, %d survived.", caught, len(result.survivors))


def _recorded(transaction: Transaction, now: Assessment, run: GateRun) -> GateRun:
    """Stage what was run, whether or not the gate then opens."""
    loaded, target = now.loaded, now.target
    if now.needs_hardening:
        HardeningReports(loaded).note_hand_written()
    if run.tests and not run.tests.run.problem:
        run.tests.stage_results(transaction, target, assess(loaded, run).are_tests_sound)
    if run.checked:
        run.checked.track(loaded.ledger, now.phase)
        commit_run(transaction, target, stage_checks(transaction, target, run.checked.report))
    if run.proofs:
        run.proofs.record(transaction, loaded)
    return replace(run, records=readable_evidence(target, transaction))


def _free_hollow_tests(ledger: Ledger, gaps: list[Gap]) -> None:
    """The refusal asks for them to be rewritten, which needs no return to 2a."""
    for test in (test for gap in gaps for test in gap.hollow_tests):
        record = ledger.evidence.record(test)
        record.is_rewritable, record.likeness, record.requirements = True, None, []


def _move(transaction: Transaction, now: Assessment, run: GateRun) -> list[str]:
    loaded, target, destination = now.loaded, now.target, now.destination
    feature, ledger = loaded.feature, loaded.ledger
    if destination.before(feature.phase):
        reason = loaded.approval(ReviewKind.IMPLEMENTATION).problem
        feature.move(destination, reason)
        return [reason]
    accepted = run.tests.accept(transaction, target) if run.tests else Accepted()
    proof, excuses = accepted.proof, run.tests.excuses if run.tests else Excuses()
    if destination in _OPENED_BY:
        opener = loaded.approval(_OPENED_BY[destination]).round
        proof = opener.digest if opener else AS_SHIPPED if destination is Phase.HARDENING else ""
    move = feature.move(
        destination, "; ".join(filter(None, (excuses.no_new_tests, excuses.dropped_tests))), proof
    )
    move.excuses = dict(accepted.excuses)
    if destination in EVIDENCE_GATES:
        remember_relied_on(target, now.trace)
        note_settings(move, target.workspace)
    if destination is Phase.RED and feature.state.sprint <= 1:
        stage_base(transaction, target)
    if destination is Phase.COMPLETE:
        make_final(target)
        # Other features will change the tests, so a reopened feature starts from them as they are then.
        last, ledger.expectations = ledger.expectations, None
        if last and last.tolerated:
            ledger.baseline = Expectations("baseline", "", Snapshot(), tolerated=last.tolerated)
    return [accepted.note] if accepted.note else []


def stage_base(transaction: Transaction, target: Target) -> None:
    """Record the project as it is when a feature first enters 2a. Its change is counted from there."""
    base = target.project.snapshot
    authored = authorship(target.workspace.root, base.commit) if base.commit else ""
    target.require_feature().ledger.base = replace(base, authored=authored)
    stage_code_copies(transaction, target.workspace, base)


def _needs_something(target: Target, moved: Advance, excuses: Excuses) -> bool:
    """Whether the next gate is known to be shut, so that there is no point in running the tests for it."""
    if moved.next_step.action != "advance":
        return True
    now = assess(LoadedFeature.load(target))
    expected = now.ledger.expectations
    # Findings are work for their phase, even where its gate would open.
    if any(tracked.route is moved.target for tracked in now.ledger.open_findings):
        return True
    if expected and moved.target is Phase.RED:
        return expected.stage == "baseline" and not now.edited_tests and not excuses.no_new_tests
    # With no failing test, nothing else would leave room to make the change before the code is locked.
    if moved.target is Phase.GREEN and excuses.no_new_tests:
        return True
    return bool(expected and moved.target is Phase.GREEN and (expected.owed or expected.unloaded))
