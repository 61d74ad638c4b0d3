"""Hold each feature's records against its files, and assess the gates that it has passed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vcsdd.codebase.reported_tests import may_hide
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.verify import run_checks
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.migrations.plugin import passed_before_adoption
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_PAUSED, EXIT_REFUSED, InputError
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.ledger import Ledger, Move
from vcsdd.pipeline.limits import overruns, pause_message
from vcsdd.pipeline.machine import next_phase
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, some
from vcsdd.referee.approvals import AS_SHIPPED
from vcsdd.referee.assessment import Assessment, assess
from vcsdd.referee.gaps import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proofs import ProofRuns
from vcsdd.referee.relied_on import gaps_of_relied_on, no_longer_passing
from vcsdd.referee.suite_run import SuiteRun
from vcsdd.referee.tampering import gaps_in_old_tests
from vcsdd.workspace.files import inside
from vcsdd.workspace.folder import Workspace

_FROM_GIT = "Restore it from git."


@dataclass(frozen=True)
class FeatureAudit:
    """A feature that cannot be read has no `phase`."""

    name: str
    phase: Phase | None
    gaps: list[Gap]
    adopted: bool = False
    pause: str = ""
    warnings: Sequence[Gap] = ()
    abandoned: bool = False


def exit_code(audits: Sequence[FeatureAudit]) -> int:
    """Choose the audit's exit code. A gap outranks a pause."""
    if any(audit.gaps for audit in audits):
        return EXIT_REFUSED
    return EXIT_PAUSED if any(audit.pause for audit in audits) else 0


def audit(workspace: Workspace, names: Sequence[str], rerun: bool = False) -> list[FeatureAudit]:
    """Check that each named feature's records support the phase that it claims."""
    if not names:
        raise InputError(
            "There is no feature to audit.", "Start one with `vcsdd init NAME`, and commit .vcsdd."
        )
    # A bad config is the caller's error, not a fault of each feature.
    _ = workspace.config
    audits = []
    for name in names:
        try:
            audits.append(_audit(LoadedFeature.load(Target.of_feature(workspace, name)), rerun))
        except InputError as error:
            audits.append(FeatureAudit(name, None, [Gap("unreadable", error.message, error.fix)]))
    return audits


def _audit(loaded: LoadedFeature, rerun: bool) -> FeatureAudit:
    feature, ledger, assessment = loaded.feature, loaded.ledger, assess(loaded)
    if ledger.abandoned:
        return FeatureAudit(feature.name, feature.phase, [], ledger.is_adopted, abandoned=True)
    found = [*_record_gaps(assessment), *_replay_gaps(ledger, loaded.target.argument)]
    if feature.phase is ledger.phase:
        found += (*assessment.broken_gates, *_adoption_gaps(loaded))
    found += (*gaps_of_relied_on(loaded.target), *assessment.overlaps)
    if rerun and Phase.GREEN.before(feature.phase):
        found += (*_tests_again(loaded), *_checks_again(loaded))
    gaps, warnings = [gap for gap in found if gap.blocks], [gap for gap in found if not gap.blocks]
    return FeatureAudit(feature.name, feature.phase, gaps, ledger.is_adopted, pause_message(ledger), warnings)


def _record_gaps(assessment: Assessment) -> Iterator[Gap]:
    loaded = assessment.loaded
    if loaded.feature.has_lost_its_ledger:
        yield Gap("ledger_deleted", f"Its {LEDGER_FILE} has been deleted.", _FROM_GIT)
    yield from assessment.blockers if loaded.feature.hand_edits() else ()
    for altered in loaded.altered:
        yield Gap("review_changed", f"{altered.review} was edited after vcsdd wrote it.", _FROM_GIT)
    for round_ in loaded.unclear:
        fix = "Make it say PASS or FAIL, or review again."
        yield Gap("review_unclear", f"The verdict of {round_.review} cannot be told.", fix)
    on_disk = {round_.review for round_ in loaded.rounds}
    for judged in loaded.ledger.rounds:
        if judged.content and judged.review not in on_disk and not _exists(loaded, judged.review):
            yield Gap("review_deleted", f"The PASS in {judged.review} has been deleted.", _FROM_GIT)


def _exists(loaded: LoadedFeature, review: str) -> bool:
    """A round that `--review` named may lie outside the feature's folder."""
    root = loaded.target.workspace.root
    path = inside(root, review.partition("#")[0])
    return path is not None and path.exists() and not path.is_relative_to(loaded.feature.folder)


def _replay_gaps(ledger: Ledger, name: str) -> Iterator[Gap]:
    """Replay the recorded moves, and list what is wrong with them. `name` is a shell argument."""
    earned = _earned_phase(ledger)
    if earned.before(ledger.phase):
        problem = f"It is at phase {ledger.phase}, but its records lead only as far as {earned}."
        yield Gap("gate_skipped", problem, "Restore its folder under .vcsdd/features from git.")
    for kind in ReviewKind:
        for judged, more in overruns(ledger.rounds_of(kind)):
            problem = (
                f"The {kind} review (gate {kind.gate}) reached its limit of {judged.limit} at "
                f"{judged.review}, and ran {count(more, 'more round')} with no approval."
            )
            yield Gap(
                "limit_overrun", problem, f"A person accepts that with `vcsdd approve {name} --reason TEXT`."
            )


def _earned_phase(ledger: Ledger) -> Phase:
    earned = ledger.adoption.phase if ledger.adoption else Phase.INIT
    for move in ledger.moves:
        if move.target is Phase.FEEDBACK:
            earned = move.target if move.source is earned and not earned.before(Phase.REVIEW) else earned
        elif move.target.before(earned) or (move.source is earned and _was_opened(ledger, move)):
            earned = move.target
    return earned


def _was_opened(ledger: Ledger, move: Move) -> bool:
    if move.target is not next_phase(move.source):
        return False
    if move.source in (Phase.SPEC_REVIEW, Phase.REVIEW):
        passes = (judged for judged in ledger.rounds if judged.verdict is Verdict.PASS)
        if move.source is Phase.REVIEW and move.proof == AS_SHIPPED:
            return ledger.begun_with == "existing"
        return any((judged.kind.gate, judged.digest) == (move.source, move.proof) for judged in passes)
    return bool(move.proof) or move.source not in (Phase.RED, Phase.GREEN, Phase.REFACTOR)


def _adoption_gaps(loaded: LoadedFeature) -> Iterator[Gap]:
    """Of a feature that the plugin began, only a PASS is asked for each review that lies behind it."""
    feature = loaded.feature
    for kind, needed_for in ((ReviewKind.SPEC, Phase.RED), (ReviewKind.IMPLEMENTATION, Phase.CONVERGENCE)):
        is_behind = loaded.ledger.is_from_plugin and loaded.ledger.trusts(needed_for)
        if is_behind and not passed_before_adoption(feature, kind, loaded.rounds):
            problem = f"It was adopted at phase {feature.phase}, but its last {kind} review is no PASS."
            back_to = Phase.ARCHITECTURE if kind is ReviewKind.SPEC else Phase.REVIEW
            reopen = f"vcsdd reopen {loaded.target.argument} --to {back_to} --reason TEXT"
            yield Gap("gate_skipped", problem, f"Repeat gate {kind.gate}: `{reopen}`.")


def _tests_again(loaded: LoadedFeature) -> Iterator[Gap]:
    """An unfinished feature meets its green gate again. A completed one answers only for its own tests."""
    ledger, target = loaded.ledger, loaded.target
    if ledger.expectations and loaded.feature.phase is not Phase.COMPLETE:
        yield from SuiteRun.start(target, loaded.feature.phase).gaps(target)
        return
    shipped = ledger.baseline.passing if ledger.begun_with == "existing" and ledger.baseline else []
    claimed = list(dict.fromkeys([*ledger.evidence.own_cases, *shipped]))
    if not (claimed or ledger.evidence.relied_on):
        return
    tests = SuiteRun.start(target, Phase.COMPLETE)
    if tests.run.problem or not tests.run.cases:
        yield Gap(
            "tests_not_run",
            tests.run.problem or "No test ran.",
            "Correct tests.command, or install what it needs.",
        )
        return
    renamed, reported = tests.ids.since(claimed), {case.id for case in tests.run.cases}
    unloaded = [case for case in tests.run.cases if case.is_load_error]
    # Later features may rename or remove a completed one's tests, but not break their file.
    failing = [
        name
        for name in (renamed.get(old, old) for old in claimed)
        if name not in tests.suite.passed
        and (name in reported or any(may_hide(error, name) for error in unloaded))
    ]
    if failing := list(dict.fromkeys([*failing, *no_longer_passing(target, tests.suite.reported)])):
        problem = f"{count(len(failing), 'test')} on record as passing did not pass: {some(failing)}."
        yield Gap("tests_failing", problem, "Fix the code.")
    yield from gaps_in_old_tests(target, tests.run.cases)


def _checks_again(loaded: LoadedFeature) -> Iterator[Gap]:
    target, ledger = loaded.target, loaded.ledger
    fix = f"`vcsdd feedback {target.argument} --dry-run` explains it."
    for result in run_checks(target, with_tests=False).failures if load_checks(target.spec_dir) else ():
        if result.required:
            yield Gap("check_failing", f"The check {result.id} fails. {result.error}", fix)
    proved = [name for name, proof in ledger.proofs.items() if proof.required and proof.proved_for]
    for name, result in ProofRuns.gather(loaded, proved).results.items():
        if not result.passed:
            yield Gap(
                "proof_failed", f"{name} is on record as proved, but fails. {result.error}", "Fix the code."
            )
