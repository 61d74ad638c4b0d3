"""Bring a feature's ledger up to date with the reviews on disk, in memory."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from vcsdd.features.migrations.plugin import open_escalations
from vcsdd.features.target import Target
from vcsdd.pipeline.content import Content
from vcsdd.pipeline.findings import Round, Source, Status, Verdict
from vcsdd.pipeline.ledger import Adoption, Hold, JudgedRound, Proof, TrackedFinding
from vcsdd.pipeline.limits import is_at_limit, streak_after
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.routing import Router
from vcsdd.referee.approvals import Approval, approval_of
from vcsdd.referee.guidance import NextStep, next_step
from vcsdd.referee.work_done import WorkSoFar
from vcsdd.reviews.reading.rounds import findings_to_route
from vcsdd.reviews.rounds import rounds_of, router_for
from vcsdd.specs.folder import Spec
from vcsdd.specs.links_file import load_links
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import now

logger = logging.getLogger(__name__)


def code_of(workspace: Workspace) -> Callable[[], Content]:
    """The project's source and tests, read when first asked for. Most commands never ask."""

    @cache
    def read() -> Content:
        from vcsdd.codebase.fingerprint import fingerprint_code

        return fingerprint_code(workspace)

    return read


@dataclass
class LoadedFeature:
    """A target whose feature has taken in `rounds`, and the project's content as it is now."""

    target: Target
    rounds: Sequence[Round]
    code: Callable[[], Content]
    # Latest rounds whose verdict cannot be told, and rounds that vcsdd wrote and someone then altered.
    unclear: list[Round] = field(default_factory=list)
    altered: list[Round] = field(default_factory=list)
    newly_judged: list[JudgedRound] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.feature = self.target.require_feature()
        self.ledger = self.feature.ledger

    @classmethod
    def load(
        cls, target: Target, rounds: Sequence[Round] | None = None, code: Callable[[], Content] | None = None
    ) -> "LoadedFeature":
        """Several features may share one `code`, so that the project is read once."""
        if rounds is None:
            rounds = rounds_of(target)
        loaded = cls(target, rounds, code or code_of(target.workspace))
        if loaded.ledger.begun_in_format == 1:
            from vcsdd.features.migrations.format_1 import Conversion

            Conversion(target, lambda: loaded.content).convert_ledger()
        adopting = not loaded.feature.has_own_records and loaded.ledger.adoption is None
        if adopting:
            loaded._adopt()
        was_paused = loaded.ledger.pause is not None
        for kind in ReviewKind:
            of_kind = [round_ for round_ in rounds if round_.kind is kind]
            if not of_kind:
                continue
            in_play = not adopting or loaded._is_in_play(kind, of_kind[-1])
            if in_play and of_kind[-1].verdict is Verdict.UNKNOWN and not loaded._was_failed(of_kind[-1]):
                loaded.unclear.append(of_kind[-1])
            if not was_paused:
                loaded._take_gate(kind, of_kind, adopting, in_play)
        if adopting:
            loaded._adopt_pause()
        loaded._close_resolved()
        return loaded

    @cached_property
    def spec(self) -> Spec:
        return Spec.of(self.target)

    @cached_property
    def spec_files(self) -> dict[str, str]:
        return self.spec.fingerprint()

    @cached_property
    def content(self) -> Content:
        code, in_spec = self.code(), self.target.workspace.relative(self.target.spec_dir) + "/"
        source = {name: found for name, found in code.source.items() if not name.startswith(in_spec)}
        tests = {name: found for name, found in code.tests.items() if not name.startswith(in_spec)}
        links = sorted({f"{link.requirement} {link.test}" for link in load_links(self.target.spec_dir).links})
        return Content(self.spec_files, source, tests, links=links)

    @cached_property
    def contract_digest(self) -> str | None:
        from vcsdd.features.contract import contract_in_force

        contract = contract_in_force(self.feature)
        return contract.digest if contract else None

    @cached_property
    def router(self) -> Router:
        return router_for(self.target)

    def content_for_review(self) -> Content:
        """The content now, with what it takes to recognise it once a formatter has run."""
        from vcsdd.codebase.fingerprint import with_layout_record

        return with_layout_record(self.target.workspace.root, self.content)

    def is_only_reformatted(self, then: Content, name: str) -> bool:
        """Whether a source file whose bytes differ from those reviewed still says the same."""
        from vcsdd.codebase.fingerprint import is_only_reformatted

        return is_only_reformatted(self.target.workspace.root, then, name)

    def approval(self, kind: ReviewKind) -> Approval:
        """No earlier PASS stands while the newest round's verdict cannot be told."""
        if any(round_.kind is kind for round_ in self.unclear):
            return Approval(kind, "unclear")
        return approval_of(self.ledger, kind, self)

    def next_step(self) -> NextStep:
        return next_step(
            self.target.argument, self.ledger, self.feature.phase, self.approval, WorkSoFar(self)
        )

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

    def _adopt(self) -> None:
        self.ledger.adoption = Adoption(self.feature.phase, now(), self.spec_files, self.feature.phase)
        for obligation in self.feature.state.obligations:
            self.ledger.proofs[str(obligation.get("id"))] = Proof("", bool(obligation.get("required")))
        if self.target.spec_dir.is_dir():
            self.ledger.spec_dir = self.target.workspace.relative(self.target.spec_dir)

    def _adopt_pause(self) -> None:
        """A feature that the plugin stopped goes on waiting for a person."""
        if self.feature.phase is Phase.COMPLETE:
            return
        waiting = next(
            (page for page in open_escalations(self.feature) if self._is_stopped_at(page.kind)), None
        )
        if waiting is None:
            return
        last = self.ledger.latest(waiting.kind) if waiting.kind else None
        if last and is_at_limit(last):
            last.held, last.escalation = True, waiting.path
        elif not self.ledger.pause:
            reason = "It was stopped before vcsdd adopted it, and its escalation has no answer."
            self.ledger.holds.append(Hold(reason, waiting.path, now()))

    def _is_stopped_at(self, kind: ReviewKind | None) -> bool:
        """An escalation is out of date once its gate has been passed."""
        if kind is None:
            return not self.ledger.rounds or any(
                (last := self.ledger.latest(other)) and last.verdict is Verdict.FAIL for other in ReviewKind
            )
        last = self.ledger.latest(kind)
        if last and last.verdict is Verdict.PASS:
            return False
        return not (Phase.FEEDBACK if kind is ReviewKind.IMPLEMENTATION else kind.gate).before(
            self.feature.phase
        )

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
        if adopting and self._was_sent_back(kind):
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

    def _is_in_play(self, kind: ReviewKind, latest: Round) -> bool:
        """Whether the last round that an adopted feature brings along still matters."""
        phase = self.feature.phase
        if latest.verdict is Verdict.PASS and self._was_sent_back(kind):
            return False
        if kind is ReviewKind.SPEC:
            return phase.before(Phase.RED)
        if kind is ReviewKind.CONTRACT:
            return self.feature.mode is Mode.STRICT and phase in (Phase.RED, Phase.GREEN, Phase.REFACTOR)
        if kind is ReviewKind.CONVERGENCE:
            return phase is Phase.CONVERGENCE
        return phase is not Phase.COMPLETE and (
            latest.verdict is not Verdict.PASS or not phase.before(kind.gate)
        )

    def _was_sent_back(self, kind: ReviewKind) -> bool:
        """Whether the plugin had already acted on this gate's last round."""
        if kind is ReviewKind.CONTRACT or not self.feature.phase.before(kind.gate):
            return False
        path = self.feature.state.path_taken
        return bool(path) and path[-1][1].before(kind.gate) and any(not s.before(kind.gate) for s, _ in path)

    def _content_for(self, round_: Round) -> Content:
        if round_.kind is ReviewKind.SPEC:
            return Content(spec=self.spec_files)
        if round_.kind is ReviewKind.CONTRACT:
            return Content(contract=round_.contract_digest or self.contract_digest)
        return self.content_for_review()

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
