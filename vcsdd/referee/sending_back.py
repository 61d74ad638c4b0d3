"""The routing step: send a feature to the earliest phase that can fix its open findings."""

import re
from dataclasses import dataclass
from pathlib import Path

from vcsdd.features.feature import Feature
from vcsdd.features.state import parse_phase
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.machine import feedback_path
from vcsdd.pipeline.phases import Phase, earliest
from vcsdd.pipeline.routing import ROUTABLE
from vcsdd.pipeline.text import count
from vcsdd.referee.editing import editing
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.reviews.reading.rounds import refuse_if_unclear

# The reason of a move for which nobody gave one.
ROUTED = re.compile(r"\d+ findings? for phase \w+")


@dataclass(frozen=True)
class Routing:
    """`path` runs from the phase that the feature was in to the one it is in now, such as 3, 4, 1a."""

    path: tuple[Phase, ...]
    by_phase: dict[Phase, list[str]]

    @property
    def from_phase(self) -> Phase:
        return self.path[0]

    @property
    def to_phase(self) -> Phase:
        return self.path[-1]


def route_feedback(
    feature: str | Path,
    target: str | None = None,
    reason: str | None = None,
    *,
    project_dir: str | Path | None = None,
) -> Routing | None:
    """Route the feature's latest review, and return None if there was nothing to route.

    `target` names a phase to go to instead, which may not be later than the findings call for. At an
    iteration limit, the escalation is written and `PausedError` is raised.
    """
    wanted = None if target is None else parse_phase(target)
    if target is not None and wanted not in ROUTABLE:
        raise InputError(f"Feedback cannot be routed to {target!r}.", f"Use one of {', '.join(ROUTABLE)}.")
    routing = None
    with editing(Target.open(feature, project_dir)) as (_, loaded):
        if not loaded.ledger.pause:
            refuse_doubtful_rounds(loaded)
            pending = loaded.ledger.pending(loaded.feature.phase)
            if wanted:
                _check_wanted(loaded.feature, wanted, pending)
            routing = route_findings(loaded.feature, pending, wanted, reason or "")
    loaded.target.refuse_if_paused()
    return routing


def route_findings(
    feature: Feature, findings: list[TrackedFinding], at_most: Phase | None = None, reason: str = ""
) -> Routing | None:
    """Mark `findings` as routed and move to the earliest of their phases and `at_most`."""
    by_phase: dict[Phase, list[str]] = {}
    for tracked in findings:
        if tracked.route:
            by_phase.setdefault(tracked.route, []).append(tracked.finding.id)
    phases = [*by_phase, *([at_most] if at_most else [])]
    path = [feature.phase, *(feedback_path(feature.phase, earliest(*phases)) if phases else [])]
    for phase in path[1:]:
        feature.move(
            phase, reason or f"{count(len(by_phase.get(path[-1], [])), 'finding')} for phase {path[-1]}"
        )
    for tracked in findings:
        tracked.routed = True
    if not by_phase and len(path) == 1:
        return None
    feature.log("feedback_routed", to=path[-1], findings=len(findings))
    return Routing(tuple(path), dict(sorted(by_phase.items(), key=lambda item: item[0].rank)))


def refuse_doubtful_rounds(loaded: LoadedFeature) -> None:
    """Raise `InputError` if a latest round is unclear, or one that vcsdd wrote was edited."""
    for round_ in loaded.unclear:
        refuse_if_unclear(round_)
    for altered in loaded.altered:
        fix = "Restore it from git; a new judgement goes in a new round, by `vcsdd review`."
        raise InputError(f"{altered.review} was edited after vcsdd wrote it.", fix)


def _check_wanted(feature: Feature, wanted: Phase, pending: list[TrackedFinding]) -> None:
    routes = [tracked.route for tracked in pending if tracked.route]
    if routes and earliest(*routes).before(wanted):
        fix = "Feedback always goes to the earliest phase affected."
        raise InputError(f"An open finding needs phase {earliest(*routes)}, which is before {wanted}.", fix)
    if feature.phase.before(wanted) and not (routes and feedback_path(feature.phase, wanted)):
        problem = f"Feedback cannot move {feature.name} forward from phase {feature.phase} to {wanted}."
        raise InputError(problem, "Use `vcsdd advance`.")
