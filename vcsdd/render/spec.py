"""What the `spec` commands print."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from vcsdd.pipeline.text import count, one_line, visible
from vcsdd.render.amendments import amendment_json, render_amendments, render_run, run_json
from vcsdd.render.style import paint
from vcsdd.specs.folder import Requirement
from vcsdd.workspace.folder import Workspace

if TYPE_CHECKING:
    from vcsdd.feedback.amend import Amended, Undone
    from vcsdd.referee.sending_back import Routing

_TITLE_WIDTH = 80
_WIDEST_ID = 24


def render_requirements(requirements: Sequence[Requirement], workspace: Workspace) -> str:
    """List a spec's requirements, grouped by file."""
    lines = []
    width = min(_WIDEST_ID, max((len(requirement.id) for requirement in requirements), default=0))
    for file, of_file in groupby(requirements, lambda requirement: requirement.file):
        lines.append(paint(workspace.relative(file), "bold"))
        for requirement in of_file:
            span = (
                f"{requirement.start_line}-{requirement.end_line}"
                if requirement.end_line > requirement.start_line
                else requirement.start_line
            )
            title = "" if requirement.title == requirement.id else one_line(requirement.title, _TITLE_WIDTH)
            lines.append(visible(f"  {span:>9}  {requirement.id:<{width}}  {title}".rstrip()))
    return "\n".join([*lines, count(len(requirements), "requirement")])


def requirements_json(requirements: Sequence[Requirement], workspace: Workspace) -> dict[str, Any]:
    """Describe each requirement and where it stands."""
    names = {file: workspace.relative(file) for file in {requirement.file for requirement in requirements}}
    return {
        "requirements": [
            {
                "id": requirement.id,
                "title": requirement.title,
                "file": names[requirement.file],
                "start_line": requirement.start_line,
                "end_line": requirement.end_line,
                "digest": requirement.digest,
            }
            for requirement in requirements
        ]
    }


def render_amended(amended: "Amended") -> str:
    """Show the amendments, what they make stale, and where the feature went."""
    stale = [f"  {visible(line)}" for line in amended.impact.lines()]
    impact = "\n".join([paint("Impact:", "bold"), *stale]) if stale else ""
    amendments = render_amendments(amended.previews, amended.is_paused)
    return "\n\n".join(filter(None, [amendments, impact, _moved(amended.routing)]))


def amended_json(amended: "Amended") -> dict[str, Any]:
    """Build what `vcsdd spec amend --format json` prints."""
    impact = amended.impact
    return {
        "amendments": [amendment_json(preview) for preview in amended.previews],
        "impact": {"tasks": impact.tasks, "tests": impact.tests, "approvals": impact.approvals},
        "routing": _routing_json(amended.routing),
    }


def render_undone(undone: "Undone") -> str:
    """Show the run of amendments that was taken back, and where the feature went."""
    return "\n\n".join(filter(None, [render_run(undone.run), _moved(undone.routing)]))


def undone_json(undone: "Undone") -> dict[str, Any]:
    """Describe the run of amendments that was taken back, and where the feature went."""
    return {"undone": run_json(undone.run), "routing": _routing_json(undone.routing)}


def _moved(routing: "Routing | None") -> str:
    return f"Routed: {' -> '.join(routing.path)}" if routing else ""


def _routing_json(routing: "Routing | None") -> dict[str, str] | None:
    return {"from": routing.from_phase, "to": routing.to_phase} if routing else None
