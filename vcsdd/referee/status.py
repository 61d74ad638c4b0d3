"""Where features stand."""

import logging
from dataclasses import dataclass
from pathlib import Path

from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.features.feature import Feature
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.pipeline.ledger import JudgedRound, TrackedFinding
from vcsdd.pipeline.limits import current_streak
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.referee.approvals import Approval
from vcsdd.referee.assessment import Assessment, assess
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.repeats import likely_repeats
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import Transaction

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GateStatus:
    """`failed` holds the rounds since the last PASS. `used` can be more, by the plugin's own counter."""

    approval: Approval
    failed: list[JudgedRound]
    used: int
    limit: int


@dataclass(frozen=True)
class FeatureStatus:
    feature: Feature
    spec_dir: str
    gates: list[GateStatus]
    # Each open finding's key, with the earlier finding that it resembles.
    repeats: dict[str, TrackedFinding]
    problems: list[str]
    assessment: Assessment
    has_checks: bool
    has_review: bool

    @property
    def next_step(self) -> NextStep:
        return self.assessment.next_step

    @property
    def open_findings(self) -> list[TrackedFinding]:
        return self.assessment.open_findings

    @property
    def passing_now(self) -> list[TrackedFinding]:
        """The findings that stay open in the ledger only until `feedback` sees their checks pass."""
        still_open = {tracked.key for tracked in self.open_findings}
        return [tracked for tracked in self.feature.ledger.open_findings if tracked.key not in still_open]


def feature_status(target: Target, loaded: LoadedFeature | None = None) -> FeatureStatus:
    """Work out where a feature stands, and note on this machine any new PASS or pause that it shows."""
    loaded = loaded or LoadedFeature.load(target)
    if loaded.newly_judged and loaded.feature.has_own_records and not loaded.ledger.abandoned:
        _note_first_seen(loaded)
    assessment = assess(loaded)
    problems = [f"state.json was edited by hand: {edit}." for edit in loaded.feature.hand_edits()]
    problems += (f"The verdict of {round_.review} cannot be told." for round_ in loaded.unclear)
    problems += (f"{round_.review} was edited after vcsdd wrote it." for round_ in loaded.altered)
    return FeatureStatus(
        loaded.feature,
        target.workspace.relative(target.spec_dir),
        [gate for kind in ReviewKind if (gate := _gate(loaded, kind))],
        likely_repeats(loaded.ledger),
        problems,
        assessment,
        has_checks=not loaded.ledger.abandoned
        and (bool(loaded.ledger.begun_with) or has_checks(target.spec_dir)),
        has_review=not loaded.ledger.abandoned and bool(loaded.rounds),
    )


def statuses(workspace: Workspace, names: list[str]) -> tuple[list[FeatureStatus], dict[str, InputError]]:
    """One feature that cannot be read does not hide the others: it comes back with its error."""
    found, unreadable = [], {}
    for name in names:
        try:
            target = Target.of_feature(workspace, name)
            status = feature_status(target)
            # The step is worked out now, so that an error in doing so is this feature's.
            _ = status.next_step
            found.append(status)
        except InputError as error:
            unreadable[name] = error
    return found, unreadable


def _note_first_seen(loaded: LoadedFeature) -> None:
    loaded.stage_first_seen(trial := Transaction(loaded.target.workspace.root))
    try:
        if trial.changes():
            with loaded.target.workspace.transaction() as transaction:
                loaded.stage_first_seen(transaction)
    except StorageError as error:
        logger.warning("A new review was seen, but not recorded. %s", error.message)


def _gate(loaded: LoadedFeature, kind: ReviewKind) -> GateStatus | None:
    feature, rounds = loaded.feature, loaded.ledger.rounds_of(kind)
    # Other features go on changing the code of one that is complete.
    if feature.phase is Phase.COMPLETE and kind is not ReviewKind.SPEC:
        return None
    approval = loaded.approval(kind)
    is_at_gate = feature.phase is kind.gate and kind in (ReviewKind.SPEC, ReviewKind.IMPLEMENTATION)
    if not rounds and approval.state != "stale" and not is_at_gate:
        return None
    limit = feature.workspace.config.round_limit(kind, feature.mode)
    return GateStatus(approval, current_streak(rounds), rounds[-1].streak if rounds else 0, limit)


def has_checks(spec_dir: Path) -> bool:
    """Whether a spec folder lists checks of its own."""
    try:
        return bool(load_checks(spec_dir))
    except InputError:
        # `verify` will say what is wrong with them.
        return True
