"""The CI gate: hold each feature's records against its files. Nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.changing_ids import ChangingIds
from vcsdd.codebase.reported_tests import ReportedTests, may_hide
from vcsdd.codebase.test_results import TestRun
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.verify import run_checks
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.target import Target
from vcsdd.pipeline.content import TestFile, without_tests
from vcsdd.pipeline.errors import EXIT_PAUSED, EXIT_REFUSED, InputError
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, digest, some
from vcsdd.referee.facts import GateFacts, hand_edit_gaps
from vcsdd.referee.gates import Gap, gaps_to_enter
from vcsdd.referee.loaded import LoadedFeature, code_of
from vcsdd.referee.proofs import ProofRuns
from vcsdd.referee.proving_audit import ProvingAudit
from vcsdd.referee.proving_tests import ProvingTests
from vcsdd.referee.replay import replay_gaps
from vcsdd.referee.test_evidence import changing_ids, run_suite
from vcsdd.workspace.files import inside, read_bytes
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import Transaction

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
    auditor = _Auditor(workspace, rerun)
    return [auditor.audit(name) for name in names]


class _Auditor:
    def __init__(self, workspace: Workspace, rerun: bool) -> None:
        self._workspace = workspace
        self._rerun = rerun
        self._code = code_of(workspace)
        self._files = Transaction(workspace.root)
        self._written = WrittenTests(workspace)
        self._proving = ProvingTests(workspace, self._written)

    def audit(self, name: str) -> FeatureAudit:
        try:
            loaded = LoadedFeature.load(Target.of_feature(self._workspace, name), code=self._code)
            feature = loaded.feature
            if loaded.ledger.abandoned:
                return FeatureAudit(name, feature.phase, [], loaded.ledger.is_adopted, abandoned=True)
            proving = ProvingAudit(loaded, self._proving)
            gaps = [
                *self._records(loaded),
                *replay_gaps(loaded.ledger, loaded.target.argument),
                *_gates(loaded),
                *proving.gaps(),
            ]
            warnings = list(proving.warnings())
            if self._rerun and Phase.GREEN.before(feature.phase):
                gaps += (*_edited_tests(loaded), *self._tests_again(loaded, proving), *_checks_again(loaded))
        except InputError as error:
            return FeatureAudit(name, None, [Gap("unreadable", error.message, error.fix)])
        return FeatureAudit(
            name, feature.phase, gaps, loaded.ledger.is_adopted, pause_message(loaded.ledger), warnings
        )

    def _records(self, loaded: LoadedFeature) -> Iterator[Gap]:
        feature = loaded.feature
        if feature.has_lost_its_ledger(self._files):
            yield Gap("ledger_deleted", f"Its {LEDGER_FILE} has been deleted.", _FROM_GIT)
        yield from hand_edit_gaps(loaded)
        for name, written in loaded.ledger.logs.items():
            path = inside(feature.folder, name)
            if path is None or not path.is_file() or digest(read_bytes(path)) != written:
                yield Gap("evidence_changed", f"{name} is not the log that vcsdd wrote.", _FROM_GIT)
        for altered in loaded.altered:
            yield Gap("review_changed", f"{altered.review} was edited after vcsdd wrote it.", _FROM_GIT)
        for round_ in loaded.unclear:
            fix = "Make it say PASS or FAIL, or review again."
            yield Gap("review_unclear", f"The verdict of {round_.review} cannot be told.", fix)
        on_disk = {round_.review for round_ in loaded.rounds}
        for judged in loaded.ledger.rounds:
            if judged.content and judged.review not in on_disk and not _exists(loaded, judged.review):
                yield Gap("review_deleted", f"The PASS in {judged.review} has been deleted.", _FROM_GIT)

    def _tests_again(self, loaded: LoadedFeature, proving: ProvingAudit) -> Iterator[Gap]:
        ledger = loaded.ledger
        claimed = ledger.expectations.passing if ledger.expectations else ledger.own_tests
        if ledger.begun_with == "existing" and ledger.baseline and loaded.feature.phase is Phase.COMPLETE:
            claimed = [*claimed, *ledger.baseline.passing]
        if not (claimed or proving.fates):
            return
        if self._suite.problem or not self._suite.cases:
            problem = self._suite.problem or "No test ran."
            yield Gap("tests_not_run", problem, "Correct tests.command, or install what it needs.")
            return
        renamed = self._ids.since(claimed)
        claimed = [renamed.get(name, name) for name in dict.fromkeys(claimed)]
        outcomes = {case.id: case.outcome for case in self._suite.cases}
        unloaded = [case for case in self._suite.cases if case.is_load_error]

        def is_retired(name: str) -> bool:
            """Later features may rename or remove a completed one's tests, but not break their file."""
            is_gone = name not in outcomes and not any(may_hide(error, name) for error in unloaded)
            return is_gone and loaded.feature.phase is Phase.COMPLETE

        failing = [name for name in claimed if outcomes.get(name) != "passed" and not is_retired(name)]
        if loaded.feature.phase is Phase.COMPLETE:
            reported = ReportedTests(self._written, self._suite.cases)
            failing = list(dict.fromkeys([*failing, *proving.not_passing(reported)]))
        if failing:
            problem = f"{count(len(failing), 'test')} on record as passing did not pass: {some(failing)}."
            yield Gap("tests_failing", problem, "Fix the code.")

    @cached_property
    def _ids(self) -> ChangingIds:
        return changing_ids(self._workspace, self._written, self._suite)

    @cached_property
    def _suite(self) -> TestRun:
        return run_suite(self._workspace)


def _exists(loaded: LoadedFeature, review: str) -> bool:
    """A round that `--review` named may lie outside the feature's folder."""
    root = loaded.target.workspace.root
    path = inside(root, review.partition("#")[0])
    return path is not None and path.exists() and not path.is_relative_to(loaded.feature.folder)


def _gates(loaded: LoadedFeature) -> Iterator[Gap]:
    phase, ledger = loaded.feature.phase, loaded.ledger
    if loaded.feature.phase is not ledger.phase:
        return
    # Findings can send a feature to 5 with no PASS, and it is not moving on while it is paused.
    excused = {"implementation_review_failed"} if phase is Phase.HARDENING or ledger.pause else set()
    # These are reported with the records, whatever the phase.
    excused |= {f"{kind}_review_unclear" for kind in ReviewKind}
    if phase is Phase.COMPLETE:
        excused |= {"implementation_review_stale", "convergence_review_stale"}
    for gap in gaps_to_enter(phase, GateFacts(loaded)):
        is_trusted = ledger.trusts(Phase.COMPLETE) or (
            ledger.trusts(Phase.HARDENING) and gap.code == "implementation_review_missing"
        )
        if gap.code not in excused and not (is_trusted and gap.code != "spec_review_stale"):
            yield gap
    for kind, needed_for in ((ReviewKind.SPEC, Phase.RED), (ReviewKind.IMPLEMENTATION, Phase.CONVERGENCE)):
        if ledger.is_from_plugin and ledger.trusts(needed_for) and not _passed_before_adoption(loaded, kind):
            problem = f"It was adopted at phase {phase}, but its last {kind} review is no PASS."
            back_to = Phase.ARCHITECTURE if kind is ReviewKind.SPEC else Phase.REVIEW
            reopen = f"vcsdd reopen {loaded.target.argument} --to {back_to} --reason TEXT"
            yield Gap("gate_skipped", problem, f"Repeat gate {kind.gate}: `{reopen}`.")


def _passed_before_adoption(loaded: LoadedFeature, kind: ReviewKind) -> bool:
    """The reviews on disk outrank what state.json says of them."""
    verdicts = [round_.verdict for round_ in loaded.rounds if round_.kind is kind]
    if verdicts[-1:] == [Verdict.UNKNOWN]:
        return False
    if judged := loaded.ledger.latest(kind):
        return judged.verdict is Verdict.PASS
    gates = loaded.feature.state.part("gates")
    claims = (gate for name, gate in gates.items() if name.startswith(kind.gate) and isinstance(gate, dict))
    return any(claim.get("verdict") == Verdict.PASS for claim in claims)


def _edited_tests(loaded: LoadedFeature) -> Iterator[Gap]:
    """A test that passes again shows nothing if it was edited. Later features may edit a completed one's."""
    last = loaded.ledger.expectations
    if last is None or loaded.feature.phase is Phase.COMPLETE:
        return
    frozen, now = without_tests(last.files, last.hollow), loaded.content.tests
    if edited := [name for name, old in frozen.items() if not now.get(name, TestFile()).keeps(old)]:
        fix = f"Undo that, or go back with `vcsdd reopen {loaded.target.argument} --to 2a --reason TEXT`."
        yield Gap("tests_edited", f"Tests were edited or removed since the last gate: {some(edited)}.", fix)


def _checks_again(loaded: LoadedFeature) -> Iterator[Gap]:
    target, ledger = loaded.target, loaded.ledger
    fix = f"`vcsdd feedback {target.argument} --dry-run` explains it."
    for result in run_checks(target).failures if load_checks(target.spec_dir) else ():
        if result.required:
            yield Gap("check_failing", f"The check {result.id} fails. {result.error}", fix)
    proved = [name for name, proof in ledger.proofs.items() if proof.required and proof.proved_for]
    for name, result in ProofRuns.gather(loaded, proved).results.items():
        if not result.passed:
            yield Gap(
                "proof_failed", f"{name} is on record as proved, but fails. {result.error}", "Fix the code."
            )
