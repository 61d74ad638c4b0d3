"""The main job: verify, read the review, analyse, amend and route."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from vcsdd.codebase.runners.invocations import recognise
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.evidence.checks.verify import checks_to_run, nothing_to_check, run_checks
from vcsdd.evidence.recording import stage_checks
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.feedback.amend import Amending
from vcsdd.feedback.analyzer import analyse
from vcsdd.feedback.finding_rules import rules_amendments
from vcsdd.feedback.incoming import (
    IncomingFindings,
    changed_requirements,
    edits_to_frozen_tests,
    tampering_with_old_tests,
)
from vcsdd.feedback.outcome import FeedbackOptions, FeedbackRun
from vcsdd.feedback.records import AnalysisInput, FeedbackResult, check_key
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Round, Source, SpecAmendment
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import digest
from vcsdd.referee.assessment import COMPLETE, assess
from vcsdd.referee.editing import redone_after_edits, stage_loaded, surveyed
from vcsdd.referee.failed_checks import CheckFindings
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.sending_back import refuse_doubtful_rounds, route_findings
from vcsdd.referee.tried_fixes import stage_tried_fixes
from vcsdd.reviews.reading.rounds import refuse_if_unclear
from vcsdd.reviews.rounds import current_round, named_round, rounds_of
from vcsdd.specs.amend import AmendmentStatus, applied_keys
from vcsdd.specs.folder import Spec
from vcsdd.workspace.memo import remembering
from vcsdd.workspace.transaction import Transaction

if TYPE_CHECKING:
    from vcsdd.codebase.execution.record import ExecutionRecord

logger = logging.getLogger(__name__)


@remembering()
def give_feedback(
    target: Target,
    options: FeedbackOptions,
    report: VerifyReport | None = None,
    review: Path | None = None,
) -> FeedbackRun:
    """Run the main job on a target that is already open.

    Without a `report`, the spec's checks or the project's tests are run. `review` names a round in place of
    the latest.
    """
    chosen = named_round(target.workspace, review) if review else None
    if chosen:
        refuse_if_unclear(chosen)
    target.refuse_if_abandoned()
    if report is None:
        target.require_spec_folder()
    rounds = rounds_of(target)
    watched: dict[str, ExecutionRecord] = {}
    on_record = target.feature.ledger.findings if target.feature else []
    has_review = bool(chosen or rounds or any(not tracked.is_from_a_run for tracked in on_record))
    is_given, is_run_here = report is not None or chosen is not None, report is None
    if report is None and (load_checks(target.spec_dir) if chosen else checks_to_run(target, has_review)):
        report = run_checks(target, with_tests=chosen is None)
        if report.failures:
            from vcsdd.feedback.second_run import watch_failures

            report, watched = watch_failures(report, target.workspace)
    if not (report or chosen or rounds or (target.feature and target.feature.ledger.findings)):
        error = nothing_to_check(target)
        raise InputError(error.message, f"{error.fix} Or pass --verify-report or --review.")
    if report is None:
        return settle(target, rounds, IncomingFindings(review=chosen, has_run_no_test=is_given), options)

    checked = replace(CheckFindings.of(target, report), watched=watched, is_whole=not is_given)
    has_run_no_test = is_given and not (
        is_run_here and any(_runs_tests(result, target) for result in report.results)
    )
    return settle(target, rounds, IncomingFindings(checked, chosen, has_run_no_test=has_run_no_test), options)


def _runs_tests(result: CheckResult, target: Target) -> bool:
    return bool(result.tests or recognise(result.command, target.workspace.root))


def settle(
    target: Target, rounds: Sequence[Round], incoming: IncomingFindings, options: FeedbackOptions
) -> FeedbackRun:
    """Analyse the open findings, then amend the spec and route the feature.

    The analysis may wait on a model, so it runs first, and the lock is held only to amend and route.
    """
    loaded = LoadedFeature.load(target.reloaded(), rounds) if target.feature else None
    findings = _take_in(loaded, incoming) if loaded else incoming.untracked(target)
    changed = [] if incoming.raised else changed_requirements(loaded.target if loaded else target)
    if loaded and not incoming.raised:
        changed += edits_to_frozen_tests(loaded)
    settled = frozenset(tracked.key for tracked in changed)
    report = incoming.checked.report if incoming.checked else None
    if report and not incoming.has_run_no_test:
        changed += tampering_with_old_tests(target, report)
    findings += changed
    is_paused = bool(loaded and loaded.ledger.pause)
    # Nobody will act on a paused feature's analysis, so it is not worth a model's price.
    analyzer = "rules" if is_paused and options.analyzer == "auto" else options.analyzer
    is_fix = bool(loaded and loaded.ledger.begun_with == "fix")
    case = replace(_case(target, findings, report), settled=settled, is_fix=is_fix)
    spec = target.spec
    if checked := incoming.checked:
        locked = checked.due_with_tests_locked(loaded.feature.phase) if loaded else frozenset()
        case = replace(case, watched=checked.watched, tests_locked_for=locked)
        if checked.watched and _may_try_fixes(target, loaded):
            case = replace(
                case, trial_checks=tuple(check for check in checked.report.results if check.command)
            )
    analysis = analyse(case, target.workspace, analyzer=analyzer, save=not options.dry_run, spec=spec)
    run = FeedbackRun(target, spec, options, analysis, findings, report, incoming.review)
    run.has_run_no_test = incoming.has_run_no_test
    amending = _amending(run)
    if options.dry_run:
        _act(run, amending, Transaction(target.workspace.root), loaded)
    else:
        loaded = _save(run, amending, rounds, incoming, changed)
    if loaded:
        run.review = incoming.review or current_round(loaded.target, rounds)
        run.pause = pause_message(loaded.ledger)
        run.escalation = loaded.ledger.pause.escalation if loaded.ledger.pause else None
        run.next_step = assess(loaded).next_step
        if run.findings and run.next_step == COMPLETE:
            advice = f"Fix what is open. {target.name} stays complete, since none of its own tests fails."
            run.next_step = NextStep(advice, f"vcsdd feedback {target.argument}")
        elif not (run.pause or loaded.feature.phase.before(Phase.GREEN)) and _only_tests_are_blamed(analysis):
            advice = (
                "A test may contradict its requirement. Go back to correct it, or to 1a if the test is right."
            )
            run.next_step = NextStep(advice, f"vcsdd reopen {target.argument} --to 2a --reason TEXT")
        for edit in loaded.feature.hand_edits():
            logger.warning("state.json was edited by hand: %s. `vcsdd audit` will report it.", edit)
    return run


def _may_try_fixes(target: Target, loaded: LoadedFeature | None) -> bool:
    """Not where tests must run only once, where they are meant to fail, or where nobody will act on a fix."""
    settings = target.workspace.config.feedback
    is_idle = loaded and (loaded.ledger.pause or loaded.feature.phase.before(Phase.GREEN))
    return settings.try_fixes and settings.locate and not is_idle


def _only_tests_are_blamed(analysis: FeedbackResult) -> bool:
    return bool(analysis.failures) and all(failure.blames_locked_test for failure in analysis.failures)


def _save(
    run: FeedbackRun,
    amending: Amending,
    rounds: Sequence[Round],
    incoming: IncomingFindings,
    changed: list[TrackedFinding],
) -> LoadedFeature | None:
    """Act under the lock, and return the feature as it was saved."""
    target, feature = run.target, run.target.feature

    if feature and run.findings and feature.ledger.expectations is None:
        # Going back pins the tests. Reading them is slow, so it must not fall between reading and writing.
        target.content.code_digest()

    def attempt() -> LoadedFeature | None:
        nonlocal amending
        if feature is None:
            with changing(target.workspace) as transaction:
                _act(run, amending, transaction, None)
            return None
        with changing(target.workspace) as transaction:
            loaded = surveyed(transaction, target, rounds)
            loaded.target.refuse_if_abandoned()
            on_record = list(loaded.ledger.open_findings)
            analysed = [tracked.key for tracked in run.findings]
            run.findings = _take_in(loaded, incoming) + changed
            if [tracked.key for tracked in run.findings] != analysed:
                # Another command opened or closed a finding during the analysis.
                amending = _amending(run)
            _act(run, amending, transaction, loaded)
            if on_record or loaded.ledger.open_findings or loaded.ledger.pause or transaction.events:
                stage_loaded(transaction, loaded)
            else:
                # A run that finds nothing leaves the committed records as they are.
                loaded.stage_first_seen(transaction)
        return loaded

    return redone_after_edits(attempt)


def _take_in(loaded: LoadedFeature, incoming: IncomingFindings) -> list[TrackedFinding]:
    findings = incoming.track(loaded)
    if not loaded.ledger.pause:
        refuse_doubtful_rounds(loaded)
    return findings


def _case(
    target: Target, findings: list[TrackedFinding], report: VerifyReport | None = None
) -> AnalysisInput:
    failed = tuple(report.failures) if report else ()
    shown_as_checks = {check_key(result.id) for result in failed}
    others = tuple(tracked for tracked in findings if tracked.key not in shown_as_checks)
    return AnalysisInput(target.workspace.root, target.spec_dir, failed, others)


def _act(
    run: FeedbackRun, amending: Amending, transaction: Transaction, loaded: LoadedFeature | None
) -> None:
    run.target = loaded.target if loaded else run.target
    analysis = run.analysis
    if (analysis.analyzer == "llm" and not analysis.reused) or analysis.total_cost:
        cost = analysis.total_cost if analysis.cost_known else None
        transaction.log("model_analysed", run.target.name, model=analysis.model or "unnamed", cost=cost)
    if run.report and not run.options.dry_run:
        # Before 2b the tests may predate the requirement, so they must not make it look verified.
        is_early = bool(run.phase and run.phase.before(Phase.GREEN))
        stage_checks(transaction, run.target, run.report, is_early)
        if content := run.report.content:
            fixes = [
                (failure.title or failure.check_name, failure.fix)
                for failure in analysis.failures
                if failure.fix
            ]
            stage_tried_fixes(transaction, run.target, content, fixes)
    is_paused = bool(loaded and loaded.ledger.pause)
    amended = _amend(run, amending, transaction, may_apply=not is_paused)
    if loaded and not is_paused:
        feature = loaded.feature
        pending = feature.ledger.pending(feature.phase)
        has_drift = any(tracked.finding.category == "drift" for tracked in run.findings)
        run.routing = route_findings(feature, pending, at_most=Phase.SPEC if amended or has_drift else None)


def _amend(run: FeedbackRun, amending: Amending, transaction: Transaction, may_apply: bool) -> bool:
    """Preview or stage each finding's amendment, and say whether the spec changes."""
    apply = may_apply and (run.options.apply or run.target.workspace.config.feedback.auto_amend_spec)
    amended = amending.stage(transaction, run.target, apply)
    run.amendments, run.stale = amended.previews, amended.impact.lines()
    if run.options.dry_run:
        run.amendments = [
            replace(preview, status=AmendmentStatus.PROPOSED)
            if preview.status is AmendmentStatus.APPLIED
            else preview
            for preview in amended.previews
        ]
    return amended.changes_spec


def _amending(run: FeedbackRun) -> Amending:
    """The amendments that the open findings call for and that were never applied before."""
    target, spec, options = run.target, run.spec, run.options
    proposals = _proposals(run, spec)
    done = applied_keys(Transaction(target.workspace.root), target.spec_dir) if proposals else set()
    fresh = {key: proposal for key, proposal in proposals.items() if key not in done}
    _show_beside_failures(run.analysis, list(fresh.values()))
    is_automatic = target.workspace.config.feedback.auto_amend_spec and not options.apply
    return Amending(
        target,
        spec,
        [(key, amendment) for key, (_, amendment) in fresh.items()],
        allow_weakening=options.allow_weakening,
        unattended=options.unattended or is_automatic,
    )


def _proposals(run: FeedbackRun, spec: Spec) -> dict[str, tuple[TrackedFinding, SpecAmendment]]:
    """At most one amendment for each open finding, under the key by which the amendment log knows it."""
    by_finding = {}
    by_key = {tracked.key: tracked for tracked in run.findings}
    for failure in run.analysis.failures:
        key = next((key for key in failure.keys if key in by_key), None)
        if key and failure.spec_amendment:
            by_finding[key] = failure.spec_amendment
    # The analysis covers only the first `max_suggestions` findings.
    remaining = [tracked for key, tracked in by_key.items() if key not in by_finding]
    by_finding |= rules_amendments(_case(run.target, remaining).findings, spec)
    return {
        _log_key(tracked): (tracked, by_finding[key]) for key, tracked in by_key.items() if key in by_finding
    }


def _log_key(tracked: TrackedFinding) -> str:
    """A check keeps its id for ever, so a failure for another reason is told apart by its words."""
    is_check = tracked.source is Source.CHECK
    return f"{tracked.key}@{digest(tracked.finding.description)[:8]}" if is_check else tracked.key


def _show_beside_failures(
    analysis: FeedbackResult, proposals: list[tuple[TrackedFinding, SpecAmendment]]
) -> None:
    by_finding = {tracked.key: amendment for tracked, amendment in proposals}
    for failure in analysis.failures:
        failure.spec_amendment = next((by_finding[key] for key in failure.keys if key in by_finding), None)
