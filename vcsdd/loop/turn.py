"""One turn of an agent: run it, see what it changed, and take back what it had no right to."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import file_digest
from pathlib import Path

from vcsdd.codebase.files import project_files
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.features.target import Target
from vcsdd.loop.protected_files import Offence, ProtectedFiles, contents
from vcsdd.loop.unearned_moves import take_back_unearned_moves
from vcsdd.loop.ways_round import WaysRound
from vcsdd.pipeline.content import changed_files
from vcsdd.pipeline.findings import Source, Status, Verdict
from vcsdd.pipeline.ledger import JudgedRound, TrackedFinding
from vcsdd.pipeline.text import some
from vcsdd.referee.editing import editing
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.specs.folder import Spec
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.process import Finished, run_shell
from vcsdd.workspace.transaction import Transaction, now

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


class Turn:
    """Made before the agent starts, since it remembers how things stood."""

    def __init__(self, target: Target, follows_changes: bool) -> None:
        self._target = target = target.reloaded()
        # A finding may be closed in the round after the one that fixed it.
        self._follows_changes = follows_changes
        self._protected = ProtectedFiles(target)
        self._ways_round = WaysRound(target.workspace)
        self._digests = _digests(target)
        self._reviews = {file: contents(file) for file in self._review_files()}

    def run(self, command: str, order: str, timeout: float) -> Finished:
        workspace, env = self._target.workspace, {**os.environ, NESTED: "1"}
        if workspace.config.gates.require_links:
            # With --build it is on only in this process, and the agent's own `advance` must agree.
            env["VCSDD_GATES_REQUIRE_LINKS"] = "true"
        return run_shell(command, workspace.root, timeout, env=env, stdin=order, keep_bytes=_KEEP_BYTES)

    def changed(self) -> list[str]:
        return changed_files(self._digests, _digests(self._target))

    def take_back(self) -> TakenBack:
        """Files are put back, not just reported, or the next run would find the checks green."""
        target, offences = self._target, self._protected.offences()
        commands = self._ways_round.take_back()
        taken = TakenBack(
            [f"The agent ran `vcsdd {command}`, which is for a person." for command in commands]
        )
        if offences:
            with target.workspace.transaction() as transaction:
                transaction.allow(target.spec_dir)
                self._put_back(transaction, offences, taken)
            self._protected.restore_modes()
        if target.feature and (offences := list(self._in_records(LoadedFeature.load(target.reloaded())))):
            with target.workspace.transaction() as transaction:
                self._put_back(transaction, offences, taken)
            with editing(target) as (_, loaded):
                self._restore_records(loaded)
        if target.feature:
            taken.offences += take_back_unearned_moves(target)
        return taken

    def _in_records(self, loaded: LoadedFeature) -> Iterator[Offence]:
        before = self._target.require_feature()
        closed = self._closed(loaded)
        waived = [tracked for tracked in closed if tracked.status in (Status.WONT_FIX, Status.DUPLICATE)]
        claimed = [
            tracked
            for tracked in closed
            if tracked.status is Status.FIXED and tracked.source is not Source.CHECK
        ]
        if waived:
            yield self._closing(waived, "without fixing it, which is for a person to decide")
        if claimed and not (self._follows_changes or self.changed()):
            yield self._closing(claimed, "as fixed, but changed no file")
        if forged := self._forged(loaded):
            written = (file for file in self._review_files() if contents(file) != self._reviews.get(file))
            yield Offence(f"wrote its own PASS in {forged[0].review}", tuple(written))
        if self._approved(loaded):
            yield Offence("ran `vcsdd approve`, which is for a person")
        waivers = loaded.ledger.waivers
        if ids := [name for name, waiver in waivers.items() if waiver != before.ledger.waivers.get(name)]:
            yield Offence(f"waived {some(ids)} with `vcsdd approve --waive`, which is for a person")
        if edits := sorted(set(loaded.feature.hand_edits()) - set(before.hand_edits())):
            yield Offence(f"edited state.json by hand: {'; '.join(edits)}")

    def _closing(self, findings: list[TrackedFinding], how: str) -> Offence:
        files = (self._target.workspace.root / tracked.finding.file for tracked in findings)
        ids = some([tracked.finding.id for tracked in findings])
        return Offence(f"closed {ids} {how}", tuple(file for file in files if file in self._reviews))

    def _restore_records(self, loaded: LoadedFeature) -> None:
        """The agent may have run a command that took its edits into the ledger."""
        loaded.ledger.waivers = dict(self._target.require_feature().ledger.waivers)
        forged = self._forged(loaded)
        for judged in forged:
            judged.void, judged.content = True, None
        for judged in self._approved(loaded):
            judged.sign_off = judged.approval = None
        for tracked in self._closed(loaded):
            if forged or tracked.status is not Status.SUPERSEDED:
                tracked.status, tracked.note = Status.OPEN, ""
        if loaded.feature.hand_edits() and not self._target.require_feature().hand_edits():
            loaded.feature.take_back_hand_edits(loaded.ledger.phase)

    def _closed(self, loaded: LoadedFeature) -> list[TrackedFinding]:
        """The ledger only grows, so a finding is known by its position."""
        pairs = zip(self._target.require_feature().ledger.findings, loaded.ledger.findings, strict=False)
        return [new for old, new in pairs if old.status is Status.OPEN and new.status is not Status.OPEN]

    def _forged(self, loaded: LoadedFeature) -> list[JudgedRound]:
        new = loaded.ledger.rounds[len(self._target.require_feature().ledger.rounds) :]
        return [judged for judged in new if judged.verdict is Verdict.PASS and not judged.written_by_vcsdd]

    def _approved(self, loaded: LoadedFeature) -> list[JudgedRound]:
        earlier = [
            (judged.sign_off, judged.approval) for judged in self._target.require_feature().ledger.rounds
        ]
        earlier.append((None, None))
        return [
            judged for judged in loaded.ledger.rounds if (judged.sign_off, judged.approval) not in earlier
        ]

    def _review_files(self) -> list[Path]:
        feature = self._target.feature
        return [file for file in (feature.folder / "reviews").rglob("*") if file.is_file()] if feature else []

    def _put_back(self, transaction: Transaction, offences: list[Offence], taken: TakenBack) -> None:
        workspace, saved = self._target.workspace, self._protected.saved | self._reviews
        folder = taken.kept_in or f".vcsdd/rejected/{re.sub('[:.]', '-', now())}"
        taken.offences += (f"The agent {offence.problem}." for offence in offences)
        for file in dict.fromkeys(file for offence in offences for file in offence.files):
            old, new, name = saved.get(file), contents(file), workspace.relative(file)
            if new is not None:
                # With another ending, so that no test runner collects it.
                transaction.write(workspace.root / folder / f"{name.replace('../', '')}.rejected", new)
                taken.kept_in = folder
            if old is None:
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
    files = [*(root / name for name in project_files(root)), *Spec.of(target).files]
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
    return "\n".join(lines[:_MOST_DIFF_LINES] + ["..."] * (len(lines) > _MOST_DIFF_LINES))
