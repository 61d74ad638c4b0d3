"""A target's review rounds: read them, tell which one counts, and route their findings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Round, Verdict
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.routing import Router
from vcsdd.reviews.reading.rounds import read_round, read_rounds
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import mask_findings, mask_secrets


def rounds_of(target: Target) -> list[Round]:
    """The rounds of the target's feature. A bare spec folder has none."""
    return rounds_in(target.workspace, target.feature.folder) if target.feature else []


def rounds_in(workspace: Workspace, feature_folder: Path) -> list[Round]:
    """The rounds under a feature's folder, whether or not it has a state."""
    return [_masked(round_, workspace) for round_ in read_rounds(workspace.root, feature_folder)]


def named_round(workspace: Workspace, path: Path) -> Round:
    """Read the review round that the user named, with secrets masked."""
    return _masked(read_round(workspace.root, path), workspace)


def _masked(round_: Round, workspace: Workspace) -> Round:
    """A reviewer may quote a leaked key, which must go no further."""
    secrets = workspace.config.secrets
    findings, summary = mask_findings(round_.findings, secrets), mask_secrets(round_.summary, secrets)
    return replace(round_, findings=findings, summary=summary)


def router_for(target: Target) -> Router:
    """Build a router that knows which cited paths belong to the target's spec."""
    folder = target.workspace.relative(target.spec_dir)
    names = {path.name for path in target.spec.files}

    def in_spec(written: str) -> bool:
        # Reviewers cite from the project, from the feature's folder, or from another machine's root.
        parent, _, name = written.replace("\\", "/").removeprefix("./").rpartition("/")
        return f"/{folder}/" in f"/{parent}/" or (name in names and parent in ("", "specs"))

    return Router(target.workspace.config.routing, in_spec)


def current_round(target: Target, rounds: Sequence[Round]) -> Round | None:
    """The latest round at the current gate or, if that one is settled, the round still being answered."""
    latest = {round_.kind: round_ for round_ in rounds}
    if target.feature is None or not rounds:
        return None
    at_gate = next((latest[kind] for kind in _kinds_in_play(target, latest) if kind in latest), None)
    ledger = target.feature.ledger
    is_known = at_gate is None or any(judged.digest == at_gate.digest for judged in ledger.rounds)
    if is_known and (at_gate is None or at_gate.verdict is Verdict.PASS):
        unanswered = {(tracked.origin, tracked.edition) for tracked in ledger.open_findings}
        return next((round_ for round_ in rounds if (round_.review, round_.digest) in unanswered), at_gate)
    return at_gate


def _kinds_in_play(target: Target, latest: dict[ReviewKind, Round]) -> list[ReviewKind]:
    phase = target.require_feature().phase
    if phase.before(Phase.RED):
        return [ReviewKind.SPEC, ReviewKind.IMPLEMENTATION]
    if phase.before(Phase.REVIEW):
        contract = latest.get(ReviewKind.CONTRACT)
        negotiating = (
            phase is Phase.REFACTOR and contract is not None and contract.verdict is not Verdict.PASS
        )
        earlier = [ReviewKind.IMPLEMENTATION, ReviewKind.CONTRACT, ReviewKind.SPEC]
        return [ReviewKind.CONTRACT] if negotiating else earlier
    if phase.before(Phase.CONVERGENCE):
        return [ReviewKind.IMPLEMENTATION]
    return [ReviewKind.CONVERGENCE, ReviewKind.IMPLEMENTATION]
