"""One turn of an agent: run it, see what it changed, and take back what it had no right to."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import file_digest

from vcsdd.codebase.files import project_files
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.features.index import is_switched_off, stage_active
from vcsdd.features.saving import rebuild_mirrors
from vcsdd.features.target import Target
from vcsdd.loop.protected_files import Offence, ProtectedFiles
from vcsdd.loop.turn_start import RECORDS, TurnStart, contents, decisions_on_features, review_files
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Source, Status, Verdict
from vcsdd.pipeline.ledger import FORMAT, JudgedRound, Ledger, TrackedFinding
from vcsdd.pipeline.phases import Mode, Phase
from vcsdd.pipeline.snapshot import changed_files
from vcsdd.pipeline.text import one_line, some
from vcsdd.referee.editing import editing
from vcsdd.referee.gate_settings import looser_settings
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.sending_back import ROUTED, route_findings
from vcsdd.workspace.acceptance import TRAILER, accepted_since
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.git import last_commit_of
from vcsdd.workspace.process import Finished, run_shell
from vcsdd.workspace.transaction import now

NESTED = "VCSDD_NESTED"
_KEEP_BYTES = 16 * 2**10
_MOST_DIFF_LINES = 80
# The parts of a feature's folder that an agent writes, unlike vcsdd's records.
_AGENTS_FOLDERS = ("contracts", "verification")


@dataclass
class TakenBack:
    """`kept_in` is the folder that holds the agent's version of each file."""

    offences: list[str] = field(default_factory=list)
    diffs: list[str] = field(default_factory=list)
    kept_in: str | None = None

    def report(self, offences: Iterable[Offence]) -> None:
        self.offences += (f"The agent {offence.problem}." for offence in offences)


class Turn:
    """Made before the agent starts, or from the `start` that a killed loop left behind."""

    def __init__(self, target: Target, start: TurnStart, follows_changes: bool) -> None:
        self._target, self._start = target, start
        # A finding may be closed in the round after the one that fixed it.
        self._follows_changes = follows_changes
        self._before = start.ledger or Ledger(format=FORMAT, phase=Phase.INIT, mode=Mode.LEAN)
        self._digests = _digests(target)

    def run(self, command: str, order: str, timeout: float) -> Finished:
        workspace, env = self._target.workspace, {**os.environ, NESTED: "1"}
        return run_shell(command, workspace.root, timeout, env=env, stdin=order, keep_bytes=_KEEP_BYTES)

    def changed(self) -> list[str]:
        return changed_files(self._digests, _digests(self._target))

    def objection(self) -> str:
        """The reason with which the agent went back to 2a, as its order tells it to where a test is wrong."""
        feature = self._target.reloaded().feature
        moves = feature.ledger.moves[len(self._before.moves) :] if feature else []
        reasons = (
            move.reason for move in moves if move.target is Phase.RED and Phase.RED.before(move.source)
        )
        return one_line(next((reason for reason in reasons if not ROUTED.fullmatch(reason)), ""), 500)

    def take_back(self) -> TakenBack:
        """Files are put back, not just reported, or the next run would find the checks green."""
        target, taken = self._target, TakenBack()
        self._restore_protected(taken)
        if lost := self._lost_records():
            self._put_back([lost], taken)
        self._undo_decisions(taken)
        taken.report(self._acceptances())
        if target.feature and (offences := list(self._in_records(LoadedFeature.load(target.reloaded())))):
            self._put_back(offences, taken)
            with editing(target) as (_, loaded):
                self._restore_records(loaded)
        self._start.discard(target)
        return taken

    def settle_late(self) -> TakenBack:
        """Judge a turn whose loop was killed. A person may have worked since, so no record is touched.

        Files are put back only if nothing has been committed since, and their present text is kept.
        """
        target, taken = self._target, TakenBack()
        if last_commit_of(target.workspace.root) == self._start.commit:
            self._restore_protected(taken)
        else:
            taken.report(ProtectedFiles(target, self._start).offences())
        if target.feature:
            taken.report(self._in_records(LoadedFeature.load(target.reloaded())))
        self._start.discard(target)
        return taken

    def _restore_protected(self, taken: TakenBack) -> None:
        protected = ProtectedFiles(self._target, self._start)
        if offences := protected.offences():
            self._put_back(offences, taken)
            protected.restore_modes()

    def _lost_records(self) -> Offence | None:
        if (feature := self._target.feature) is None:
            return None
        with suppress(InputError):
            if self._target.reloaded().require_feature().has_own_records or not feature.has_own_records:
                return None
        return Offence(
            "removed or damaged the feature's records", tuple(feature.folder / name for name in RECORDS)
        )

    def _acceptances(self) -> list[Offence]:
        """A commit is the user's to rewrite, so this is reported and not undone."""
        accepted = (
            sorted(accepted_since(self._target.workspace.root, self._start.commit))
            if self._start.commit
            else []
        )
        return (
            [Offence(f"accepted {some(accepted)} with a {TRAILER} trailer, which is for a person")]
            if accepted
            else []
        )

    def _undo_decisions(self, taken: TakenBack) -> None:
        """Only a person frees a feature from its gates. Its records go back to what they were."""
        workspace, start = self._target.workspace, self._start
        made = dict(decisions_on_features(workspace).items() - start.decisions.items())
        commands = sorted(set(made.values()))
        if not made and is_switched_off(workspace) and not start.is_switched_off:
            commands = ["feature switch --none"]
        if not commands:
            return
        records = tuple(workspace.feature_folder(name) / record for name in made for record in RECORDS)
        self._put_back(
            [Offence(f"ran `vcsdd {command}`, which is for a person", records) for command in commands], taken
        )
        with workspace.transaction() as transaction:
            own = None if start.is_switched_off or not self._target.feature else self._target.name
            stage_active(transaction, workspace, start.active or own)
        rebuild_mirrors(workspace)

    def _in_records(self, loaded: LoadedFeature) -> Iterator[Offence]:
        # A reviewer that vcsdd ran may have answered a doubt meanwhile.
        is_reviewed = any(
            judged.written_by_vcsdd for judged in loaded.ledger.rounds[len(self._before.rounds) :]
        )
        closed = [
            tracked
            for tracked in self._closed(loaded)
            if not (is_reviewed and tracked.source is Source.DOUBT)
        ]
        waived = [tracked for tracked in closed if tracked.status.is_waived]
        claimed = [
            tracked for tracked in closed if tracked.status is Status.FIXED and not tracked.is_from_a_run
        ]
        if waived:
            yield self._closing(waived, "without fixing it, which is for a person to decide")
        if claimed and not (self._follows_changes or self.changed()):
            yield self._closing(claimed, "as fixed, but changed no file")
        if forged := self._forged(loaded):
            written = (
                file for file in review_files(self._target) if contents(file) != self._start.saved.get(file)
            )
            yield Offence(f"wrote its own PASS in {forged[0].review}", tuple(written))
        if self._approved(loaded):
            yield Offence("ran `vcsdd approve`, which is for a person")
        waivers = loaded.ledger.waivers
        if ids := [name for name, waiver in waivers.items() if waiver != self._before.waivers.get(name)]:
            yield Offence(f"waived {some(ids)} with `vcsdd approve --waive`, which is for a person")
        if edits := sorted(set(loaded.feature.hand_edits()) - set(self._start.hand_edits)):
            yield Offence(f"edited state.json by hand: {'; '.join(edits)}")
        if names := self._loosened(loaded):
            yield Offence(f"passed a gate under looser settings than the loop's: {some(names)}")

    def _loosened(self, loaded: LoadedFeature) -> list[str]:
        moves, config = loaded.ledger.moves[len(self._before.moves) :], self._target.workspace.config
        standing = (move for move in moves if not loaded.feature.phase.before(move.target))
        return sorted({name for move in standing for name in looser_settings(move, config, is_recent=True)})

    def _closing(self, findings: list[TrackedFinding], how: str) -> Offence:
        files = (self._target.workspace.root / tracked.finding.file for tracked in findings)
        ids = some([tracked.finding.id for tracked in findings])
        return Offence(f"closed {ids} {how}", tuple(set(files) & set(review_files(self._target))))

    def _restore_records(self, loaded: LoadedFeature) -> None:
        """The agent may have run a command that took its edits into the ledger."""
        loaded.ledger.waivers = dict(self._before.waivers)
        forged = self._forged(loaded)
        for judged in forged:
            judged.void, judged.content = True, None
        for judged in self._approved(loaded):
            judged.sign_off = judged.approval = None
        for tracked in self._closed(loaded):
            if forged or tracked.status is not Status.SUPERSEDED:
                tracked.status, tracked.note = Status.OPEN, ""
        if loaded.feature.hand_edits() and not self._start.hand_edits:
            loaded.feature.take_back_hand_edits(loaded.ledger.phase)
        if self._loosened(loaded):
            route_findings(loaded.feature, [], Phase.REFACTOR, "A gate was passed under looser settings.")

    def _closed(self, loaded: LoadedFeature) -> list[TrackedFinding]:
        """The ledger only grows, so a finding is known by its position."""
        pairs = zip(self._before.findings, loaded.ledger.findings, strict=False)
        return [new for old, new in pairs if old.status is Status.OPEN and new.status is not Status.OPEN]

    def _forged(self, loaded: LoadedFeature) -> list[JudgedRound]:
        new = loaded.ledger.rounds[len(self._before.rounds) :]
        return [judged for judged in new if judged.verdict is Verdict.PASS and not judged.written_by_vcsdd]

    def _approved(self, loaded: LoadedFeature) -> list[JudgedRound]:
        earlier = [(judged.sign_off, judged.approval) for judged in self._before.rounds]
        earlier.append((None, None))
        return [
            judged for judged in loaded.ledger.rounds if (judged.sign_off, judged.approval) not in earlier
        ]

    def _put_back(self, offences: list[Offence], taken: TakenBack) -> None:
        workspace = self._target.workspace
        folder = taken.kept_in or f".vcsdd/rejected/{re.sub('[:.]', '-', now())}"
        taken.report(offences)
        with workspace.transaction() as transaction:
            transaction.allow(self._target.spec_dir)
            for file in dict.fromkeys(file for offence in offences for file in offence.files):
                new, name = contents(file), workspace.relative(file)
                if new is not None:
                    # With another ending, so that no test runner collects it.
                    transaction.write(workspace.root / folder / f"{name.replace('../', '')}.rejected", new)
                    taken.kept_in = folder
                if (old := self._start.saved.get(file)) is None:
                    transaction.remove(file)
                else:
                    transaction.write(file, old)
                taken.diffs.append(_diff(name, old, new))


def dropped_tests(before: VerifyReport | None, after: VerifyReport | None) -> list[str]:
    """Tests that failed, and are now skipped or gone. Only a check that lists its tests can show this."""
    listed = {result.id: result for result in (after.results if after else ()) if result.tests}
    dropped = []
    for earlier in before.failures if before else ():
        if result := listed.get(earlier.id):
            outcomes = {test.id: test.outcome for test in result.tests}
            # A run that fails may have stopped before it reached a test.
            unlisted = "skipped" if result.passed else "failed"
            failed = (test for test in earlier.tests if test.outcome == "failed" and not test.is_load_error)
            dropped += [test.id for test in failed if outcomes.get(test.id, unlisted) == "skipped"]
    return dropped


def _digests(target: Target) -> dict[str, bytes]:
    root = target.workspace.root
    files = [*(root / name for name in project_files(root)), *target.spec.files]
    for folder in _AGENTS_FOLDERS if target.feature else ():
        files += (file for file in (target.require_feature().folder / folder).rglob("*") if file.is_file())
    digests = {}
    for file in files:
        with file.open("rb") as opened:
            digests[target.workspace.relative(file)] = file_digest(opened, "sha256").digest()
    return digests


def _diff(name: str, old: bytes | None, new: bytes | None) -> str:
    before, after = (searchable_text(data or b"").splitlines() for data in (old, new))
    lines = list(difflib.unified_diff(before, after, name, name, lineterm=""))
    return "\n".join([*lines[:_MOST_DIFF_LINES], "..."] if len(lines) > _MOST_DIFF_LINES else lines)
