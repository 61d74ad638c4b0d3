"""Save a loaded feature: its beads, resolutions and escalation follow from its ledger."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from vcsdd.codebase.snapshots import abridge, digests_of, is_worth_abridging, stage_copies
from vcsdd.features.feature import Feature
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EditedMeanwhileError
from vcsdd.pipeline.findings import Round, Status
from vcsdd.pipeline.ledger import Expectations, JudgedRound, TrackedFinding
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.workspace.swap import content_of
from vcsdd.workspace.transaction import Transaction, now

_ATTEMPTS = 8
_Result = TypeVar("_Result")
_BEAD_STATUS = {Status.OPEN: "open", Status.SUPERSEDED: "superseded"}


@contextmanager
def editing(
    target: Target, rounds: Sequence[Round] | None = None, dry_run: bool = False
) -> Iterator[tuple[Transaction, LoadedFeature]]:
    """Lock, load the feature afresh, let the block change it, and commit everything at once."""
    target.require_feature()
    with changing(target.workspace, dry_run) as transaction:
        loaded = surveyed(transaction, target, rounds)
        loaded.target.refuse_if_abandoned()
        yield transaction, loaded
        if not dry_run:
            stage_loaded(transaction, loaded)


def surveyed(
    transaction: Transaction, target: Target, rounds: Sequence[Round] | None = None
) -> LoadedFeature:
    """Load the feature afresh, so that an edit to its records from now on is a conflict for `transaction`."""
    feature = target.require_feature()
    for record in (feature.state.path, feature.folder / LEDGER_FILE):
        transaction.note_read(record, content_of(str(record)))
    return LoadedFeature.load(target.reloaded(), rounds)


def redone_after_edits(attempt: Callable[[], _Result]) -> _Result:
    """Run a transaction, and run it again on the new text while someone's saves get in its way."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(EditedMeanwhileError):
            return attempt()
    return attempt()


def stage_loaded(transaction: Transaction, loaded: LoadedFeature) -> None:
    """Stage a feature with the snapshots that its new rounds and moves call for."""
    target, root = loaded.target, loaded.target.workspace.root
    _pin_tests(loaded)
    if any(judged.kind is ReviewKind.SPEC for judged in loaded.newly_judged):
        # The next round is shown what has changed since this one.
        names = [target.workspace.relative(path) for path in loaded.spec.files]
        loaded.ledger.reviewed_spec = Snapshot(uncommitted=digests_of(root, names))
        stage_copies(transaction, root, loaded.ledger.reviewed_spec, names)
    abridge_snapshots(target)
    stage_feature(transaction, loaded.feature)


def abridge_snapshots(target: Target) -> None:
    """Leave out of a large project's snapshots the rows that git can give back."""
    long = list(filter(is_worth_abridging, target.require_feature().ledger.snapshots))
    if long and (commit := target.project.snapshot.commit):
        committed = target.content_at(commit)
        for snapshot in long:
            abridge(snapshot, committed)


def _pin_tests(loaded: LoadedFeature) -> None:
    """A feature that is sent back with no test run on record must still keep the tests that it has."""
    ledger = loaded.ledger
    had_code = any(not move.source.before(Phase.GREEN) for move in ledger.moves)
    was_complete = any(move.source is Phase.COMPLETE for move in ledger.moves)
    limit = Phase.COMPLETE if was_complete else Phase.REVIEW
    if had_code and ledger.expectations is None and loaded.feature.phase.before(limit):
        tolerated = ledger.baseline.tolerated if ledger.baseline else []
        ledger.expectations = Expectations(
            "baseline", "", Snapshot(tests=loaded.target.content.tests), tolerated=tolerated
        )


def stage_feature(transaction: Transaction, feature: Feature) -> None:
    """Stage a feature's records, with the beads and the escalation that follow from its ledger."""
    from vcsdd.reviews.reading.resolution import stage_resolution

    new = [tracked for tracked in feature.ledger.open_findings if tracked.bead is None]
    _give_beads(feature, new)
    for tracked in new:
        if tracked.finding.status is None:
            stage_resolution(transaction, feature.workspace.root, tracked.finding, Status.OPEN)
    _update_beads(feature)
    pause = feature.ledger.pause
    if isinstance(pause, JudgedRound) and pause.escalation is None:
        from vcsdd.referee.escalation import stage_limit_escalation

        stage_limit_escalation(transaction, feature, pause)
    feature.stage(transaction)


def _give_beads(feature: Feature, findings: list[TrackedFinding]) -> None:
    """Take over the bead that the plugin made for this very finding, or else make one."""
    if not findings:
        return
    claimed = {tracked.bead for tracked in feature.ledger.findings}
    prefix = feature.workspace.relative(feature.folder) + "/"
    unclaimed = {
        (str(bead.get("artifactPath")).removeprefix(prefix), str(bead.get("externalId"))): bead["beadId"]
        for bead in feature.state.beads
        if isinstance(bead.get("beadId"), str) and bead["beadId"] not in claimed
    }
    made: list[tuple[TrackedFinding, dict[str, Any]]] = []
    created_at = now()
    for tracked in findings:
        path = tracked.finding.file or prefix + LEDGER_FILE
        tracked.bead = unclaimed.pop((path.removeprefix(prefix), tracked.finding.id), None)
        if tracked.bead is None:
            bead = {
                "beadId": "",
                "type": "adversary-finding",
                "artifactPath": path,
                "status": "open",
                "linkedBeads": [],
                "createdAt": created_at,
                "createdInPhase": feature.phase.value,
                "externalId": tracked.finding.id,
            }
            made.append((tracked, bead))
    feature.state.add_beads([bead for _, bead in made])
    for tracked, bead in made:
        tracked.bead = str(bead["beadId"])
        feature.log("bead_created", beadId=tracked.bead, type=bead["type"], externalId=tracked.finding.id)


def _update_beads(feature: Feature) -> None:
    wanted = {t.bead: _BEAD_STATUS.get(t.status, "resolved") for t in feature.ledger.findings if t.bead}
    for bead in feature.state.beads:
        status = wanted.get(str(bead.get("beadId")))
        if status and bead.get("status") != status:
            bead["status"] = status
            feature.log("bead_updated", beadId=bead["beadId"], status=status)
