"""Lay out the phases in a line, with the moves that a feature really made drawn between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from vcsdd.pipeline.phases import Phase

Moves = Sequence[tuple[Phase, Phase]]
Point = tuple[float, float]

_PHASES = list(Phase)[1:]
_GAP = 16
_MARGIN = 12


@dataclass(frozen=True)
class Box:
    phase: Phase
    x: float
    y: float
    # current, visited or ahead
    state: str


@dataclass(frozen=True)
class Arrow:
    """`kind` is forward, back or untaken. The count is written at `middle`."""

    kind: str
    path: str
    middle: Point | None
    times: int
    title: str


@dataclass(frozen=True)
class Diagram:
    view_box: str
    box_width: int
    box_height: int
    boxes: list[Box]
    arrows: list[Arrow]


@dataclass(frozen=True)
class _Axis:
    """Positions are along the line of phases and across it. A phone's line runs down the page."""

    upright: bool
    length: int
    breadth: int
    first_lane: int
    lane: int

    def start(self, phase: Phase) -> int:
        return _PHASES.index(phase) * (self.length + _GAP)

    def point(self, along: float, across: float) -> Point:
        along, across = round(along, 1), round(across, 1)
        return (self.breadth - across, along) if self.upright else (along, across)

    def path(self, commands: str, *points: Point) -> str:
        return commands.format(*("{:g} {:g}".format(*self.point(*point)) for point in points))


_WIDE = _Axis(upright=False, length=92, breadth=62, first_lane=26, lane=17)
_UPRIGHT = _Axis(upright=True, length=32, breadth=196, first_lane=22, lane=22)


def laps(moves: Moves) -> list[list[Phase]]:
    """The phases entered, in order, with a new list for each return."""
    found: list[list[Phase]] = []
    for source, target in moves:
        if not found or _is_return(source, target):
            found.append([] if found or source is Phase.INIT else [source])
        if not found[-1] or found[-1][-1] is not target:
            found[-1].append(target)
    return found


def returns(moves: Moves) -> list[Phase]:
    """The phase that each return went to."""
    return [target for source, target in moves if _is_return(source, target)]


def _is_return(source: Phase, target: Phase) -> bool:
    return target.before(source) and target is not Phase.FEEDBACK


def lay_out(moves: Moves, current: Phase, upright: bool) -> Diagram:
    """Place the phases and the moves between them, in a row or, for a phone, `upright` in a column."""
    axis = _UPRIGHT if upright else _WIDE
    taken = Counter(move for move in moves if move[0] is not move[1] and Phase.INIT not in move)
    arrows = [_step(axis, move, taken.pop(move, 0)) for move in pairwise(_PHASES)]
    back, above = _arcs(axis, Counter({m: n for m, n in taken.items() if m[1].before(m[0])}), -1)
    skips, below = _arcs(axis, Counter({m: n for m, n in taken.items() if m[0].before(m[1])}), 1)
    visited = {phase for move in moves for phase in move}
    boxes = [
        Box(
            phase,
            *axis.point(axis.start(phase), axis.breadth if upright else 0),
            "current" if phase is current else "visited" if phase in visited else "ahead",
        )
        for phase in _PHASES
    ]
    along, across = axis.start(Phase.COMPLETE) + axis.length + 4, axis.breadth + above + below + 2 * _MARGIN
    if upright:
        view = f"{-below - _MARGIN} -2 {across} {along}"
        return Diagram(view, axis.breadth, axis.length, boxes, arrows + back + skips)
    view = f"-2 {-above - _MARGIN} {along} {across}"
    return Diagram(view, axis.length, axis.breadth, boxes, arrows + back + skips)


def _step(axis: _Axis, move: tuple[Phase, Phase], times: int) -> Arrow:
    end, middle = axis.start(move[1]), axis.breadth / 2
    path = axis.path("M{}L{}", (end - _GAP, middle), (end - (2 if times else 0), middle))
    return Arrow("forward" if times else "untaken", path, None, times, f"{move[0]} → {move[1]}")


def _arcs(axis: _Axis, taken: Counter[tuple[Phase, Phase]], side: int) -> tuple[list[Arrow], int]:
    """Shorter moves run in the lanes nearer the boxes. Also gives the room that the lanes take."""

    def port(phase: Phase, move: tuple[Phase, Phase]) -> float:
        # Nested moves leave a box in the order that keeps them from crossing.
        def order(other: tuple[Phase, Phase]) -> tuple[bool, int]:
            far = other[0] if other[1] is phase else other[1]
            return phase.before(far), -far.rank

        here = sorted((move for move in taken if phase in move), key=order)
        return axis.start(phase) + axis.length * (here.index(move) + 1) / (len(here) + 1)

    arrows, edge = [], axis.breadth if side > 0 else 0
    placed: list[tuple[float, float, int]] = []
    for move in sorted(taken, key=lambda ends: abs(ends[0].rank - ends[1].rank)):
        start, end = port(move[0], move), port(move[1], move)
        low, high = sorted((start, end))
        depth = max((d + axis.lane for a, b, d in placed if a < high and low < b), default=axis.first_lane)
        placed.append((low, high, depth))
        lane, bend = edge + side * depth, 9
        turn = bend if start < end else -bend
        path = axis.path(
            "M{}L{}Q{} {}L{}Q{} {}L{}",
            *((start, edge), (start, lane - side * bend), (start, lane), (start + turn, lane)),
            *((end - turn, lane), (end, lane), (end, lane - side * bend), (end, edge + side * 2)),
        )
        middle = axis.point((start + end) / 2, lane)
        arrows.append(Arrow("forward" if side > 0 else "back", path, middle, taken[move], " → ".join(move)))
    return arrows, max((depth for _, _, depth in placed), default=0)
