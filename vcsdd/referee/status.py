"""Where features stand."""

import logging
from dataclasses import dataclass
from pathlib import Path

from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.features.feature import Feature
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.ledger import JudgedRound, TrackedFinding
from vcsdd.pipeline.limits import current_streak
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.referee.approvals import Approval
from vcsdd.referee.editing import editing
from vcsdd.referee.guidance import NextStep
from vcsdd.referee.loaded import LoadedFeature, code_of
from vcsdd.referee.repeats import likely_repeats
from vcsdd.workspace.project import Workspace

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
    next_step: NextStep
    has_checks: bool
    has_review: bool


def feature_status(target: Target, loaded: LoadedFeature | None = None) -> FeatureStatus:
    """Work out where a feature stands, and record any new PASS or pause that its reviews bring."""
    loaded = loaded or LoadedFeature.load(target)
    if (
        loaded.feature.has_own_records
        and not loaded.ledger.abandoned
        and any(judged.verdict is Verdict.PASS or judged.held for judged in loaded.newly_judged)
    ):
        loaded = _recorded(loaded)
    problems = [f"state.json was edited by hand: {edit}." for edit in loaded.feature.hand_edits()]
    step = loaded.next_step()
    if problems and not (
        loaded.ledger.abandoned or loaded.ledger.pause or loaded.ledger.pending(loaded.feature.phase)
    ):
        command = f"vcsdd reopen {target.argument} --to {loaded.ledger.phase} --reason TEXT"
        step = NextStep("Restore state.json from git, or put the feature back.", command)
    problems += (f"The verdict of {round_.review} cannot be told." for round_ in loaded.unclear)
    problems += (f"{round_.review} was edited after vcsdd wrote it." for round_ in loaded.altered)
    return FeatureStatus(
        loaded.feature,
        target.workspace.relative(target.spec_dir),
        [gate for kind in ReviewKind if (gate := _gate(loaded, kind))],
        likely_repeats(loaded.ledger),
        problems,
        step,
        has_checks=not loaded.ledger.abandoned
        and (bool(loaded.ledger.begun_with) or has_checks(target.spec_dir)),
        has_review=not loaded.ledger.abandoned and bool(loaded.rounds),
    )


def statuses(workspace: Workspace, names: list[str]) -> tuple[list[FeatureStatus], dict[str, InputError]]:
    """One feature that cannot be read does not hide the others: it comes back with its error."""
    found, unreadable = [], {}
    code = code_of(workspace)
    for name in names:
        try:
            target = Target.of_feature(workspace, name)
            found.append(feature_status(target, LoadedFeature.load(target, code=code)))
        except InputError as error:
            unreadable[name] = error
    return found, unreadable


def _recorded(loaded: LoadedFeature) -> LoadedFeature:
    """A PASS is bound to the content when first read, and a pause that was shown must not be written over."""
    try:
        with editing(loaded.target, loaded.rounds) as (_, saved):
            return saved
    except StorageError as error:
        logger.warning("A new review was seen, but not recorded. %s", error.message)
        return loaded


def _gate(loaded: LoadedFeature, kind: ReviewKind) -> GateStatus | None:
    feature, rounds = loaded.feature, loaded.ledger.rounds_of(kind)
    # Other features go on changing the code of one that is complete.
    if feature.phase is Phase.COMPLETE and kind is not ReviewKind.SPEC:
        return None
    approval = loaded.approval(kind)
    is_at_gate = feature.phase is kind.gate and kind in (ReviewKind.SPEC, ReviewKind.IMPLEMENTATION)
    if not rounds and approval.standing != "stale" and not is_at_gate:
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
