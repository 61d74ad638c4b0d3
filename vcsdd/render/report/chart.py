"""Findings per round as stacked bars: one panel for each gate, all on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

from vcsdd.pipeline.findings import Severity
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.referee.report import PastRound

_HEIGHT = 120
# More bars than this would not be legible on a phone, so the gate goes on in a further panel.
_MOST_BARS = 20
_TALLEST_STEP = 24


@dataclass(frozen=True)
class Segment:
    """`top` is measured up from the axis."""

    severity: Severity
    findings: int
    top: float
    height: float


@dataclass(frozen=True)
class RoundBar:
    number: int
    round: PastRound
    segments: list[Segment]


@dataclass(frozen=True)
class Panel:
    kind: ReviewKind
    bars: list[RoundBar]


def panels(rounds: Sequence[PastRound]) -> list[Panel]:
    """A bar for each round, gate by gate, all on one scale."""
    step = min(_TALLEST_STEP, _HEIGHT / max([1, *(past.judged.finding_count for past in rounds)]))
    found = []
    for kind in ReviewKind:
        at_gate = (past for past in rounds if past.judged.kind is kind)
        bars = [RoundBar(number, past, _segments(past, step)) for number, past in enumerate(at_gate, 1)]
        found += [Panel(kind, bars[at : at + _MOST_BARS]) for at in range(0, len(bars), _MOST_BARS)]
    return found


def _segments(past: PastRound, step: float) -> list[Segment]:
    segments, total = [], 0
    for severity in Severity:
        if findings := past.judged.severities.get(severity, 0):
            total += findings
            segments.append(Segment(severity, findings, round(total * step, 1), round(findings * step, 1)))
    return segments


def tallest(drawn: Sequence[Panel]) -> int:
    """The height of the tallest bar, in pixels."""
    return round(
        max([0, *(segment.top for panel in drawn for bar in panel.bars for segment in bar.segments)])
    )
