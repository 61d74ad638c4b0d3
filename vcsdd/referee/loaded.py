"""Bring a feature's ledger up to date with the reviews on disk, in memory."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.features.migrations.plugin import adopt, adopt_pause, is_in_play, was_sent_back
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Round, Source, Status, Verdict
from vcsdd.pipeline.ledger import JudgedRound, TrackedFinding
from vcsdd.pipeline.limits import is_at_limit, streak_after
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.routing import Router
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest
from vcsdd.referee.approvals import Approval, approval_of, content_to_approve
from vcsdd.reviews.reading.rounds import findings_to_route
from vcsdd.reviews.rounds import rounds_of, router_for
from vcsdd.specs.folder import Spec
from vcsdd.workspace.files import read_json
from vcsdd.workspace.transaction import MAX_RECORD_BYTES, Transaction, now

logger = logging.getLogger(__name__)


class _FirstSeen(BaseModel):
    """A PASS is bound to the content when it is first read, and a pause that was shown must stand.

    Commands that change no committed file note both here, until the ledger has taken in another round.
    """

    model_config = ConfigDict(defer_build=True)

    moment: str
    passes: dict[str, Snapshot] = {}
    held: Round | None = None


@dataclass
class LoadedFeature:
    """A target whose feature has taken in `rounds`, and may be assessed."""

    target: Target
    rounds: Sequence[Round]
    # Latest rounds whose verdict cannot be told, and rounds that vcsdd wrote and someone then altered.
    unclear: list[Round] = field(default_factory=list)
    altered: list[Round] = field(default_factory=list)
    newly_judged: list[JudgedRound] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.feature = self.target.require_feature()
        self.ledger = self.feature.ledger
        self._first_seen = self._read_first_seen()

    @classmethod
    def load(cls, target: Target, rounds: Sequence[Round] | None = None) -> "LoadedFeature":
        """Take in the rounds, which are those on disk by default."""
        loaded = cls(target, rounds_of(target) if rounds is None else rounds)
        adopting = not loaded.feature.has_own_records and loaded.ledger.adoption is None
        if adopting:
            adopt(loaded.feature, target.spec_dir, content_to_approve(target, ReviewKind.SPEC))
        held = loaded._first_seen.held
        # A round that was shown to have reached the limit counts, though it has since been written over.
        rounds = [held if held and held.review == round_.review else round_ for round_ in loaded.rounds]
        was_paused = loaded.ledger.pause is not None
        for kind in ReviewKind:
            of_kind = [round_ for round_ in rounds if round_.kind is kind]
            if not of_kind:
                continue
            in_play = not adopting or is_in_play(loaded.feature, kind, of_kind[-1])
            if in_play and of_kind[-1].verdict is Verdict.UNKNOWN and not loaded._was_failed(of_kind[-1]):
                loaded.unclear.append(of_kind[-1])
            if not was_paused:
                loaded._take_gate(kind, of_kind, adopting, in_play)
        if adopting:
            adopt_pause(loaded.feature)
        loaded._close_resolved()
        return loaded

    @cached_property
    def spec(self) -> Spec:
        return self.target.spec

    @cached_property
    def router(self) -> Router:
        return router_for(self.target)

    def approval(self, kind: ReviewKind) -> Approval:
        """No earlier PASS stands while the newest round's verdict cannot be told."""
        if any(round_.kind is kind for round_ in self.unclear):
            return Approval(kind, "unclear")
        return approval_of(self.target, kind)

    def focus(self, chosen: Round) -> None:
        """Make a round that the user named count, though it is not the latest or lies elsewhere."""
        if self.ledger.pause or chosen.verdict is Verdict.UNKNOWN:
            return
        if not any((j.review, j.digest) == (chosen.review, chosen.digest) for j in self.ledger.rounds):
            judged = self.judge(chosen)
            judged.held = is_at_limit(judged)
        elif not any((t.origin, t.edition) == (chosen.review, chosen.digest) for t in self.ledger.findings):
            self._track(chosen)
        self.unclear = [round_ for round_ in self.unclear if not self._was_failed(round_)]

    def _was_failed(self, round_: Round) -> bool:
        """Whether a round with no verdict of its own was taken as a FAIL when the user named it."""
        last = self.ledger.latest(round_.kind)
        return last is not None and (last.digest, last.verdict) == (round_.digest, Verdict.FAIL)

    def judge(self, round_: Round, historic: bool = False) -> JudgedRound:
        """Record one round, superseding the findings of the earlier ones at its gate."""
        earlier = self.ledger.rounds_of(round_.kind)
        judged = JudgedRound(
            round_.review,
            round_.kind,
            round_.verdict,
            round_.digest,
            now(),
            dict(Counter(finding.severity.value for finding in round_.findings)),
            streak=streak_after(earlier[-1] if earlier else None, round_.verdict),
            limit=self.target.workspace.config.round_limit(round_.kind, self.feature.mode),
            historic=historic,
            evaluated_criteria=list(round_.evaluated_criteria),
        )
        self.ledger.rounds.append(judged)
        if historic:
            return judged
        reviews = {judged.review for judged in earlier}
        for tracked in self.ledger.open_findings:
            if tracked.source is Source.REVIEW and tracked.origin in reviews:
                tracked.status = Status.SUPERSEDED
        # A doubt that this round leaves unanswered goes back to the code's author.
        for tracked in self.ledger.open_doubts:
            tracked.routed = False
        for previous in earlier:
            previous.content = None
        if round_.verdict is Verdict.PASS:
            # A verdict brought back from git is no new judgement.
            judged.void = any(
                (previous.review, previous.digest) == (judged.review, judged.digest) for previous in earlier
            )
            judged.content = None if judged.void else self._content_for(round_)
        self._track(round_)
        self._note_in_state(judged, len(earlier) + 1)
        self.newly_judged.append(judged)
        return judged

    def _take_gate(self, kind: ReviewKind, on_disk: list[Round], adopting: bool, in_play: bool) -> None:
        new = [round_ for round_ in self._unseen(kind, on_disk) if round_.verdict is not Verdict.UNKNOWN]
        # The plugin's counter knows of rounds that were overwritten in place.
        counts = self.ledger.latest(kind) is None and kind is not ReviewKind.CONTRACT
        counter = self.feature.state.iterations(kind.gate) if counts else 0
        last = None
        for round_ in new:
            if last and not last.historic and is_at_limit(last) and round_.verdict is Verdict.PASS:
                break
            last = self.judge(round_, historic=adopting and not (in_play and round_ is new[-1]))
        if last is None or last.verdict is Verdict.PASS:
            return
        if all(round_.verdict is Verdict.FAIL for round_ in new):
            last.streak = max(last.streak, counter)
        if adopting and len(new) > 1 and in_play and new[-2].verdict is Verdict.FAIL:
            self._track(new[-2], Status.SUPERSEDED)
        if adopting and was_sent_back(self.feature, kind):
            for tracked in self.ledger.open_findings:
                tracked.routed = tracked.routed or tracked.edition == last.digest
        elif not last.historic:
            last.held = is_at_limit(last)

    def _unseen(self, kind: ReviewKind, on_disk: list[Round]) -> list[Round]:
        known = {judged.review: judged for judged in self.ledger.rounds_of(kind)}
        newest_known = max((at for at, round_ in enumerate(on_disk) if round_.review in known), default=0)
        unseen = []
        for at, round_ in enumerate(on_disk):
            judged = known.get(round_.review)
            if judged and judged.digest == round_.digest:
                continue
            if judged and judged.written_by_vcsdd:
                self.altered.append(round_)
            elif at >= newest_known:
                unseen.append(round_)
            elif round_.verdict is not Verdict.UNKNOWN:
                latest = on_disk[newest_known].review
                logger.warning(
                    "%s is new or changed, but %s is a later round, and counts.", round_.review, latest
                )
        return unseen

    def _content_for(self, round_: Round) -> Snapshot:
        if round_.kind is ReviewKind.CONTRACT and round_.contract_digest:
            return Snapshot(contract=round_.contract_digest)
        return self._first_seen.passes.get(round_.digest) or content_to_approve(self.target, round_.kind)

    def stage_first_seen(self, transaction: Transaction) -> None:
        """Note on this machine the new rounds that a command has shown without saving the feature."""
        seen = self._first_seen.model_copy(deep=True)
        for judged in self.newly_judged:
            if judged.content:
                seen.passes[judged.digest] = judged.content
            elif judged.held and not seen.held:
                seen.held = next((round_ for round_ in self.rounds if round_.digest == judged.digest), None)
        if seen != self._first_seen:
            transaction.write(self._first_seen_path, seen.model_dump_json(exclude_defaults=True).encode())

    @property
    def _first_seen_path(self) -> Path:
        return self.target.workspace.folder / "cache" / "first-seen" / f"{self.target.name}.json"

    def _read_first_seen(self) -> "_FirstSeen":
        moment = digest(repr([(judged.digest, judged.at) for judged in self.ledger.rounds]))
        if self._first_seen_path.is_file():
            with suppress(InputError, ValidationError):
                seen = _FirstSeen.model_validate(read_json(self._first_seen_path, MAX_RECORD_BYTES))
                if seen.moment == moment:
                    return seen
        return _FirstSeen(moment=moment)

    def _track(self, round_: Round, status: Status = Status.OPEN) -> None:
        if round_.verdict is not Verdict.FAIL:
            return
        for finding in findings_to_route(round_):
            route = self.router.route(finding, round_.kind)
            own_status = status if finding.is_open else finding.status or status
            self.ledger.findings.append(
                TrackedFinding(
                    Source.REVIEW, round_.review, finding, route.phase, route.why, round_.digest, own_status
                )
            )

    def _note_in_state(self, judged: JudgedRound, rounds_so_far: int) -> None:
        state, gate = self.feature.state, judged.kind.gate
        name = "contract-review" if judged.kind is ReviewKind.CONTRACT else gate.value
        old = state.part("gates").get(name)
        unsigned = {"humanApproved": False} if isinstance(old, dict) and old.get("humanApproved") else {}
        state.note_gate(
            name, verdict=judged.verdict.value, timestamp=judged.at, reviewedBy="adversary", **unsigned
        )
        if judged.kind is not ReviewKind.CONTRACT:
            state.count(gate, max(state.iterations(gate), rounds_so_far))
        self.feature.log("gate_recorded", phase=name, verdict=judged.verdict, review=judged.review)

    def _close_resolved(self) -> None:
        """Take over a resolution that someone wrote into a finding's own file."""
        resolved = {
            (round_.review, round_.digest, finding.id): finding.status
            for round_ in self.rounds
            for finding in round_.findings
            if not finding.is_open
        }
        for tracked in self.ledger.open_findings if resolved else ():
            tracked.status = (
                resolved.get((tracked.origin, tracked.edition, tracked.finding.id)) or Status.OPEN
            )
