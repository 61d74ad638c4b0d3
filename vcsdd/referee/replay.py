"""Replay a ledger, to find what a feature has that it did not earn."""

from collections.abc import Iterator

from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.ledger import Ledger, Move
from vcsdd.pipeline.limits import overruns
from vcsdd.pipeline.machine import next_phase
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count
from vcsdd.referee.gates import Gap


def replay_gaps(ledger: Ledger, name: str) -> Iterator[Gap]:
    """Replay the recorded moves, and list what is wrong with them. `name` is a shell argument."""
    earned = _earned_phase(ledger)
    if earned.before(ledger.phase):
        problem = f"It is at phase {ledger.phase}, but its records lead only as far as {earned}."
        yield Gap("gate_skipped", problem, "Restore its folder under .vcsdd/features from git.")
    for kind in ReviewKind:
        for judged, more in overruns(ledger.rounds_of(kind)):
            problem = (
                f"The {kind} review (gate {kind.gate}) reached its limit of {judged.limit} at "
                f"{judged.review}, and ran {count(more, 'more round')} with no approval."
            )
            yield Gap(
                "limit_overrun", problem, f"A person accepts that with `vcsdd approve {name} --reason TEXT`."
            )


def _earned_phase(ledger: Ledger) -> Phase:
    earned = ledger.adoption.phase if ledger.adoption else Phase.INIT
    for move in ledger.moves:
        if move.target is Phase.FEEDBACK:
            earned = move.target if move.source is earned and not earned.before(Phase.REVIEW) else earned
        elif move.target.before(earned) or (move.source is earned and _was_opened(ledger, move)):
            earned = move.target
    return earned


def _was_opened(ledger: Ledger, move: Move) -> bool:
    if move.target is not next_phase(move.source):
        return False
    if move.source in (Phase.SPEC_REVIEW, Phase.REVIEW):
        passes = (judged for judged in ledger.rounds if judged.verdict is Verdict.PASS)
        return any((judged.kind.gate, judged.digest) == (move.source, move.proof) for judged in passes)
    return bool(move.proof) or move.source not in (Phase.RED, Phase.GREEN, Phase.REFACTOR)
