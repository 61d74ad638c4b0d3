"""Between an agent's turns: take feedback, and pass every gate and review that needs no agent."""

import logging
from dataclasses import dataclass, field

from vcsdd.evidence.checks.verify import checks_to_run
from vcsdd.features.contract import contract_in_force
from vcsdd.features.target import Target
from vcsdd.feedback.incoming import IncomingFindings
from vcsdd.feedback.outcome import FeedbackOptions, FeedbackRun
from vcsdd.feedback.run import give_feedback, settle
from vcsdd.llm import Model
from vcsdd.pipeline.errors import PausedError
from vcsdd.pipeline.findings import Source, Verdict
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, some
from vcsdd.referee.advance import advance
from vcsdd.referee.assessment import assess
from vcsdd.referee.gaps import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.review import run_review
from vcsdd.reviews.rounds import rounds_of

logger = logging.getLogger(__name__)


@dataclass
class LoopPosition:
    """`gaps` are what a gate misses. `waits_for` says what only a person can give."""

    run: FeedbackRun
    gaps: list[Gap] = field(default_factory=list)
    waits_for: str = ""

    @property
    def is_clean(self) -> bool:
        return not (self.run.findings or self.gaps or self.waits_for)


class Walker:
    """With `build` it goes on until the feature is complete, and otherwise until nothing is open."""

    def __init__(self, target: Target, options: FeedbackOptions, reviewer: Model | None, build: bool) -> None:
        self._build = build
        self._target, self._options, self._reviewer = target, options, reviewer
        # The findings that an agent has been given in their own phase.
        self._served: set[str] = set()
        self._last_review = _last_review(target) if reviewer else None

    def observe(self) -> FeedbackRun:
        target = self._target.reloaded()
        # Before a feature's first review, the project's tests say nothing about it.
        can_go_on = self._last_review or self._build
        if can_go_on and not (checks_to_run(target, has_review=True) or rounds_of(target)):
            return settle(target, [], IncomingFindings(), self._options)
        return give_feedback(target, self._options)

    def note_served(self, run: FeedbackRun) -> None:
        analysed = {key for failure in run.analysis.failures for key in failure.keys}
        self._served.update(
            tracked.key
            for tracked in run.findings
            if tracked.key in analysed and _is_reached(tracked, run.phase)
        )

    def walk(self, run: FeedbackRun) -> LoopPosition:
        """Go on until an agent or a person is needed, or nothing is."""
        while self._target.feature and not run.pause:
            position, has_moved = LoopPosition(run), False
            try:
                while self._step(position):
                    has_moved = True
            except PausedError:
                has_moved = True
            if not has_moved:
                return position
            run = self.observe()
            if (position.gaps or position.waits_for) and run.routing is None:
                return LoopPosition(run, position.gaps, position.waits_for)
        return LoopPosition(run)

    def _step(self, position: LoopPosition) -> bool:
        loaded = LoadedFeature.load(self._target.reloaded())
        ledger, phase, step = loaded.ledger, loaded.feature.phase, assess(loaded).next_step
        is_due = any(self._is_due(tracked, phase) for tracked in ledger.open_findings)
        if is_due or ledger.pause or ledger.pending(phase) or not step.command or self._is_finished(loaded):
            return False
        if self._build and phase is Phase.RED and step.action == "advance":
            # `complete` would refuse these, when the review is paid for and their tests can no longer be red.
            position.gaps = assess(loaded).unlinked
            if position.gaps:
                return False
        if step.action == "advance" or (step.action == "review" and _lacks_contract(loaded)):
            moved = advance(self._target.reloaded())
            position.gaps = moved.gaps
            if self._build and moved.gaps and _is_spec_unwritten(loaded):
                position.waits_for = f"--build starts from an approved spec. {moved.gaps[0].problem}"
            if not moved.gaps:
                logger.info("Moved from phase %s to %s.", moved.source, moved.target.titled)
            return not moved.gaps
        if step.action != "review" or self._reviewer is None:
            position.waits_for = step.advice + (
                " No reviewer is configured." if step.action == "review" else ""
            )
            return False
        outcome = run_review(self._target.reloaded(), self._reviewer)
        assert outcome.judged is not None
        findings = count(outcome.judged.finding_count, "finding")
        logger.info("The %s review: %s, %s.", outcome.kind, outcome.verdict, findings)
        if outcome.verdict is Verdict.PASS and outcome.changed:
            position.waits_for = f"{some(list(outcome.changed))} changed during the {outcome.kind} review."
        return not position.waits_for

    def _is_due(self, tracked: TrackedFinding, phase: Phase) -> bool:
        """Whether the agent must have it now. Once served, a reviewer can judge a finding left unresolved."""
        if not _is_reached(tracked, phase):
            return False
        if tracked.key not in self._served:
            return True
        if tracked.source is Source.CHECK:
            return not phase.before(Phase.GREEN)
        if tracked.source is Source.DOUBT:
            # The gate into 3 measures the code again.
            return False
        return self._reviewer is None or tracked.source is not Source.REVIEW

    def _is_finished(self, loaded: LoadedFeature) -> bool:
        if self._build or loaded.ledger.open_findings:
            return False
        if self._last_review is None:
            return True
        approval = loaded.approval(self._last_review)
        return approval.holds or approval.state == "unsigned"


def _last_review(target: Target) -> ReviewKind | None:
    """The review that must pass before the loop is done. It does not start work that nobody has begun."""
    if target.feature is None or target.feature.phase is Phase.COMPLETE:
        return None
    phase = target.feature.phase
    if Phase.RED.before(phase) or any(
        round_.kind is ReviewKind.IMPLEMENTATION for round_ in rounds_of(target)
    ):
        return ReviewKind.IMPLEMENTATION
    return ReviewKind.SPEC


def _is_spec_unwritten(loaded: LoadedFeature) -> bool:
    """What to build is a person's to say, so an agent only mends a spec that a review has read."""
    return loaded.feature.phase.before(Phase.RED) and not (loaded.ledger.rounds or loaded.ledger.findings)


def _is_reached(tracked: TrackedFinding, phase: Phase | None) -> bool:
    return phase is None or tracked.is_due_in(phase)


def _lacks_contract(loaded: LoadedFeature) -> bool:
    """Then `advance` says what to write, while `review` would only refuse."""
    contract = contract_in_force(loaded.feature)
    return loaded.feature.phase is Phase.REFACTOR and not (contract and contract.criteria)
