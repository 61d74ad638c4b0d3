"""Repeat verify, feedback and an agent until nothing is open, or until a person is needed."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from vcsdd.features.target import Target
from vcsdd.feedback.annotations import annotate
from vcsdd.feedback.outcome import FeedbackOptions, FeedbackRun
from vcsdd.llm.choose import configured_model
from vcsdd.loop.between_turns import LoopPosition, Walker
from vcsdd.loop.orders import escalate, work_order
from vcsdd.loop.protected_files import start_turn
from vcsdd.loop.records import Ending, LoopOptions, LoopRound, LoopRun
from vcsdd.loop.turn import NESTED, TakenBack, Turn, dropped_tests
from vcsdd.loop.turn_start import TurnStart
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.assessment import assess
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.workspace.secrets import mask_secrets

logger = logging.getLogger(__name__)

DEFAULT_ROUNDS = 3
# The shell's codes for a command that it cannot find or run.
_CANNOT_START = (126, 127)
_TAMPERED = "The agent changed what judges its work."


def run_loop(target: Target, options: LoopOptions) -> LoopRun:
    """Give an agent turns until the work is done, stalls or needs a person."""
    if os.environ.get(NESTED):
        problem = f"This is an agent that vcsdd started ({NESTED} is set), so it cannot start a loop."
        raise InputError(problem, "Do the work that you were given, then exit.")
    if options.build:
        target.require_feature()
    return _Loop(target, options).run()


class _Loop:
    def __init__(self, target: Target, options: LoopOptions) -> None:
        self._target, self._options = target, options
        workspace = target.workspace
        wants_review = options.review and target.feature is not None
        reviewer = configured_model(workspace.config, workspace.root) if wants_review else None
        asked = FeedbackOptions(options.apply, unattended=True, analyzer=options.analyzer)
        self._walker = Walker(target, asked, reviewer, options.build)
        self._rounds: list[LoopRound] = []

    def run(self) -> LoopRun:
        if start := TurnStart.left_behind(self._target):
            taken = Turn(self._target, start, follows_changes=True).settle_late()
            if taken.offences:
                reason = f"An earlier loop was killed during a turn. {_TAMPERED}"
                page = escalate(self._target, reason, [], [], taken)
                return self._result(
                    Ending.TAMPERED, f"Human review required. {reason}", None, page, taken.offences
                )
        position = self._walker.walk(self._walker.observe())
        while True:
            failures = _failures(position)
            outcome = self._ending_before_a_round(position, failures) or self._round(position, failures)
            if isinstance(outcome, LoopRun):
                return outcome
            position = outcome

    def _ending_before_a_round(self, position: LoopPosition, failures: tuple[str, ...]) -> LoopRun | None:
        run = position.run
        if run.pause:
            return self._result(Ending.PAUSED, run.pause, run, run.escalation)
        if position.is_clean:
            return self._result(Ending.CLEAN, self._clean_message(run), run)
        if position.waits_for:
            return self._result(Ending.WAITING, f"The loop waits for a person. {position.waits_for}", run)
        if self._is_at_limit(run.phase):
            left = len(run.findings) or len(position.gaps)
            reason = f"{left} findings remain after {len(self._rounds)} iterations."
            return self._stop(Ending.LIMIT, reason, position)
        for number, earlier in enumerate(self._rounds, 1):
            if (earlier.phase, earlier.failures) == (run.phase, failures):
                reason = f"The same failures are back as before round {number}."
                return self._stop(Ending.REPEATED, reason, position)
        return None

    def _clean_message(self, run: FeedbackRun) -> str:
        after = f" after {count(len(self._rounds), 'round')}" if self._rounds else ""
        if self._options.build and run.phase is Phase.COMPLETE:
            return f"{self._target.name} is complete{after}."
        message = f"Nothing is open{after}."
        if run.expected:
            message += f" Failing, as expected before phase 2b: {count(len(run.expected), 'check')}."
        is_approved = run.phase is Phase.SPEC_REVIEW and run.next_step and run.next_step.action == "advance"
        if is_approved or run.phase is Phase.RED or (run.phase is Phase.GREEN and not self._rounds):
            message += " The feature is yet to be built: add --build to give the agent that work."
        return message

    def _is_at_limit(self, phase: Phase | None) -> bool:
        if self._options.max_rounds:
            return len(self._rounds) >= self._options.max_rounds
        feature, limit = self._target.feature, DEFAULT_ROUNDS
        if feature:
            limit = max(limit, feature.workspace.config.round_limit(ReviewKind.IMPLEMENTATION, feature.mode))
        return sum(round_.phase is phase for round_ in self._rounds) >= limit

    def _round(self, position: LoopPosition, failures: tuple[str, ...]) -> LoopPosition | LoopRun:
        played, turn = self._play(position, failures)
        taken = turn.take_back()
        if taken.offences:
            return self._stop(Ending.TAMPERED, _TAMPERED, position, taken)
        if objection := turn.objection():
            return self._stop(Ending.PAUSED, f"The agent objects to a test: {objection}", position)
        if played.exit_code is None:
            reason = f"The agent timed out after {self._options.timeout:g} s."
            return self._stop(Ending.TIMEOUT, reason, position)
        if played.exit_code in _CANNOT_START and not played.changed:
            said = one_line(played.output[-300:]).rstrip(".")
            raise InputError(f"The agent did not start: {said}.", "Install it, or correct --agent.")

        self._walker.note_served(position.run)
        run = self._walker.observe()
        if dropped := dropped_tests(position.run.report, run.report):
            offence = f"The agent stopped failing tests from running: {some(dropped)}."
            return self._stop(Ending.TAMPERED, _TAMPERED, position, TakenBack([offence]))
        # Installing a package changes no file of the project, and can still fix a check.
        is_idle = not played.changed and run.phase is played.phase and not run.pause
        if is_idle and _failures(LoopPosition(run, position.gaps)) == failures:
            failed = f" It exited with {played.exit_code}." if played.exit_code else ""
            reason = f"The agent changed nothing in round {len(self._rounds)}.{failed}"
            return self._stop(Ending.NO_CHANGE, reason, position)
        return self._walker.walk(run)

    def _play(self, position: LoopPosition, failures: tuple[str, ...]) -> tuple[LoopRound, Turn]:
        number, phase, options = len(self._rounds) + 1, position.run.phase, self._options
        names = [tracked.finding.id for tracked in position.run.findings] + [
            gap.code for gap in position.gaps
        ]
        where = f", phase {phase}" if phase else ""
        logger.info("Round %d%s: %d open (%s). Running the agent.", number, where, len(names), some(names))
        target, order = self._target.reloaded(), work_order(position, options)
        turn = Turn(target, start_turn(target), any(round_.changed for round_ in self._rounds))
        # An agent can change how the tests come out without changing a file, as by installing a package.
        target.workspace.suite_runs.clear()
        try:
            with _interrupted_by_signals():
                finished = turn.run(options.agent, order, options.timeout)
        except KeyboardInterrupt:
            taken = turn.take_back()
            for offence in taken.offences:
                logger.warning("%s That was undone.", offence)
            if taken.kept_in:
                logger.warning("Its versions are in %s.", taken.kept_in)
            raise
        output = mask_secrets(finished.output, self._target.workspace.config.secrets)
        seconds = round(finished.duration_ms / 1000, 1)
        played = LoopRound(phase, failures, finished.exit_code, seconds, turn.changed(), output)
        self._rounds.append(played)
        ended = "was stopped" if played.exit_code is None else f"exited with {played.exit_code}"
        changed = some(played.changed) or "no file"
        logger.info("Round %d: the agent %s after %g s, and changed %s.", number, ended, seconds, changed)
        return played, turn

    def _stop(
        self, ending: Ending, reason: str, position: LoopPosition, taken: TakenBack | None = None
    ) -> LoopRun:
        taken = taken or TakenBack()
        page = escalate(self._target, reason, self._rounds, _failures(position), taken)
        return self._result(ending, f"Human review required. {reason}", position.run, page, taken.offences)

    def _result(
        self,
        ending: Ending,
        message: str,
        run: FeedbackRun | None,
        escalation: str | None = None,
        offences: list[str] | None = None,
    ) -> LoopRun:
        loaded = LoadedFeature.load(self._target.reloaded()) if self._target.feature else None
        return LoopRun(
            self._target.name,
            ending,
            message,
            loaded.feature.phase if loaded else None,
            self._rounds,
            len(loaded.ledger.open_findings if loaded else run.findings if run else ()),
            escalation,
            offences or [],
            assess(loaded).next_step if loaded else None,
        )


def _failures(position: LoopPosition) -> tuple[str, ...]:
    """Test by test and without line numbers, so that progress shows and a moved line is none."""
    findings = (
        f"{annotated.id}: {note.message}"
        for annotated in annotate(position.run)
        for note in annotated.annotations
    )
    return tuple(sorted([*findings, *(gap.problem for gap in position.gaps)]))


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Treat a request to end, or a closed terminal, as Ctrl-C. Only the main thread can ask for that."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in signal.Signals if is_main and number.name in ("SIGTERM", "SIGHUP")]
    with ExitStack() as stack:
        # One that is ignored, as under nohup, stays so.
        for number in (number for number in numbers if signal.getsignal(number) is signal.SIG_DFL):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield
