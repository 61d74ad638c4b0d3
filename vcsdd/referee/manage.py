"""Choose the active feature, give a feature another spec folder, or give it up."""

from dataclasses import dataclass
from pathlib import Path

from vcsdd.features.index import active_feature, stage_active
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.ledger import Decision
from vcsdd.referee.assessment import assess
from vcsdd.referee.decisions import checked_reason
from vcsdd.referee.editing import editing
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.start import chosen_folder, refuse_if_owned
from vcsdd.specs.folder import Spec
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import now

_NO_FEATURE = NextStep("Switch to a feature, or start one with `vcsdd init NAME`.", "vcsdd status --all")


@dataclass(frozen=True)
class Managed:
    """What a `vcsdd feature` command did. `target` is None after `switch --none`."""

    target: Target | None
    active: str | None
    outcome: str
    next_step: NextStep


def switch_feature(workspace: Workspace, name: str | None) -> Managed:
    """Make a feature the one that commands take by default and the hook goes by. None leaves no such one."""
    target = _named(workspace, name) if name is not None else None
    if target:
        target.refuse_if_abandoned()
    step = assess(LoadedFeature.load(target)).next_step if target else _NO_FEATURE
    if workspace.feature_names():
        with changing(workspace) as transaction:
            stage_active(transaction, workspace, name)
            if transaction.changes():
                transaction.log("feature_switched", name)
    outcome = f"{name} is now the active feature." if name else "No feature is active, so no code is locked."
    return Managed(target, name, outcome, step)


def move_spec(workspace: Workspace, name: str, folder: Path) -> Managed:
    """Point a feature at the folder that its spec is in now. Approvals stand if the spec says the same."""
    target, spec_dir = _named(workspace, name), chosen_folder(workspace, folder)
    shown = workspace.relative(spec_dir)
    if not Spec.load(spec_dir).files:
        fix = "Move the files there first, with `git mv`: this command only records where they are."
        raise InputError(f"{shown} holds no spec.", fix)
    with editing(target) as (_, loaded):
        refuse_if_owned(workspace, spec_dir, name)
        if loaded.ledger.spec_dir != shown:
            loaded.feature.log("spec_moved", **{"from": loaded.ledger.spec_dir, "to": shown})
            loaded.ledger.spec_dir = shown
    moved = Target.of_feature(workspace, name)
    step = assess(LoadedFeature.load(moved)).next_step
    return Managed(moved, active_feature(workspace), f"The spec of {name} is now {shown}.", step)


def abandon_feature(workspace: Workspace, name: str, reason: str, by: str) -> Managed:
    """Give a feature up. Its records and its spec stay, and nothing is asked of it any more."""
    target = _named(workspace, name)
    decision = Decision(checked_reason(target, reason), by, now())
    with editing(target) as (transaction, loaded):
        loaded.ledger.abandoned = decision
        loaded.feature.log("feature_abandoned", reason=decision.reason, by=by)
        if active_feature(workspace) in (name, None):
            stage_active(transaction, workspace, None)
    outcome = f"{name} is abandoned at phase {loaded.feature.phase}. Its spec, tests and code are untouched."
    return Managed(loaded.target, active_feature(workspace), outcome, _NO_FEATURE)


def _named(workspace: Workspace, name: str) -> Target:
    names = workspace.feature_names()
    if name not in names:
        fix = did_you_mean(name, names) or "`vcsdd status --all` lists the features."
        raise InputError(f"There is no feature called {name!r}.", fix)
    return Target.of_feature(workspace, name)
