"""Count failed rounds, and say when a person must decide."""

from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.ledger import Hold, JudgedRound, Ledger


def streak_after(previous: JudgedRound | None, verdict: Verdict) -> int:
    """Count the rounds in a row that have failed at a gate, this one included."""
    return 0 if verdict is Verdict.PASS else (previous.streak if previous else 0) + 1


def is_at_limit(judged: JudgedRound) -> bool:
    """An approval lifts one round only: the next failure is past the limit too, and is held in its turn."""
    return judged.streak >= judged.limit


def pause_message(ledger: Ledger) -> str:
    """Say why a feature waits for a person. The text is empty if it does not."""
    pause = ledger.pause
    if pause is None or isinstance(pause, Hold):
        return f"Human review required. {pause.reason}" if pause else ""
    return (
        f"Human review required. {len(ledger.open_findings)} findings remain after {pause.streak} iterations."
    )


def current_streak(rounds: list[JudgedRound]) -> list[JudgedRound]:
    """The failed rounds since the last PASS, oldest first."""
    last_pass = max((at for at, judged in enumerate(rounds) if judged.verdict is Verdict.PASS), default=-1)
    return rounds[last_pass + 1 :]


def overruns(rounds: list[JudgedRound]) -> list[tuple[JudgedRound, int]]:
    """List the rounds at one gate that reached the limit, each with how many followed without approval."""
    found: list[tuple[JudgedRound, int]] = []
    first: int | None = None
    for at, judged in enumerate(rounds):
        if judged.approval:
            first = None
        elif first is None:
            first = at if is_at_limit(judged) else None
        elif judged.verdict is Verdict.PASS or at == len(rounds) - 1:
            found.append((rounds[first], at - first))
            first = None
    return found
