"""The phase machine says where each kind of move leads. Whether a gate is open is decided elsewhere."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import pairwise

from transitions import Machine

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.routing import ROUTABLE


class Trigger(StrEnum):
    """The kinds of move."""

    ADVANCE = "advance"
    REVIEW_AGAIN = "review_again"
    FEEDBACK = "feedback"
    ROUTE = "route"
    ROUTE_DIRECTLY = "route_directly"


WALK = tuple(phase for phase in Phase if phase is not Phase.FEEDBACK)
_JUDGED = (Phase.REVIEW, Phase.HARDENING, Phase.CONVERGENCE, Phase.COMPLETE)

# (trigger, from, to)
MOVES: tuple[tuple[Trigger, Phase, Phase], ...] = (
    *((Trigger.ADVANCE, source, target) for source, target in pairwise(WALK)),
    (Trigger.ADVANCE, Phase.FEEDBACK, Phase.HARDENING),
    *((Trigger.REVIEW_AGAIN, source, Phase.REVIEW) for source in _JUDGED[1:]),
    *((Trigger.FEEDBACK, source, Phase.FEEDBACK) for source in _JUDGED),
    *((Trigger.ROUTE, Phase.FEEDBACK, target) for target in ROUTABLE),
    *(
        (Trigger.ROUTE_DIRECTLY, source, target)
        for source in WALK
        for target in ROUTABLE
        if target.before(source) and source.before(Phase.REVIEW)
    ),
)


@dataclass
class _Position:
    """What the machine moves. Each question gets a new one, so the machine itself never changes."""

    state: Phase


@cache
def _machine() -> Machine:
    machine = Machine(None, states=Phase, initial=Phase.INIT, auto_transitions=False)
    for trigger, source, target in MOVES:
        machine.add_transition(
            trigger.value, source, target, conditions=lambda wanted, target=target: wanted in (None, target)
        )
    return machine


def destination(trigger: Trigger, source: Phase, wanted: Phase | None = None) -> Phase | None:
    """Where the trigger leads, or None if it is refused. `wanted` chooses among several routes."""
    position, machine = _Position(source), _machine()
    # The library raises for a trigger that the phase does not have.
    if not machine.get_transitions(trigger.value, source):
        return None
    return position.state if machine.events[trigger.value].trigger(position, wanted) else None


def check_move(source: Phase, target: Phase) -> None:
    """Refuse a move that no trigger of the machine makes."""
    if not any(destination(trigger, source, target) for trigger in Trigger):
        raise InputError(f"A feature cannot move from phase {source} to {target}.")


def next_phase(phase: Phase) -> Phase | None:
    """Where `advance` leads when every gate is open."""
    return destination(Trigger.ADVANCE, phase)


def review_again(phase: Phase) -> Phase | None:
    """Where a feature goes to repeat its implementation review, or None if it is not past that review."""
    return destination(Trigger.REVIEW_AGAIN, phase)


def feedback_path(source: Phase, target: Phase) -> list[Phase]:
    """The phases that feedback enters on its way to `target`; none if it cannot go there, or already is."""
    if destination(Trigger.ROUTE, source, target) or destination(Trigger.ROUTE_DIRECTLY, source, target):
        return [target]
    through = destination(Trigger.FEEDBACK, source)
    if through and target is not source and destination(Trigger.ROUTE, through, target):
        return [through, target]
    return []


def ways_back(source: Phase) -> list[Phase]:
    """The earlier phases that `reopen` can send a feature to, in order."""
    return [
        target
        for target in WALK
        if target.before(source) and (feedback_path(source, target) or target is review_again(source))
    ]
