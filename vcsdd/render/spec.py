"""What the `spec` commands print."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from vcsdd.pipeline.text import count, one_line, visible
from vcsdd.render.amendments import amendment_json, render_amendments, render_run, run_json
from vcsdd.render.style import paint
from vcsdd.specs.folder import Requirement
from vcsdd.workspace.project import Workspace

if TYPE_CHECKING:
    from vcsdd.workflows.amend import Amended, Undone
    from vcsdd.workflows.route import Routing

_TITLE_WIDTH = 80
_WIDEST_ID = 24


def render_requirements(requirements: Sequence[Requirement], workspace: Workspace) -> str:
    lines = []
    width = min(_WIDEST_ID, max((len(each.id) for each in requirements), default=0))
    for file, of_file in groupby(requirements, lambda each: each.file):
        lines.append(paint(workspace.relative(file), "bold"))
        for each in of_file:
            span = (
                f"{each.start_line}-{each.end_line}" if each.end_line > each.start_line else each.start_line
            )
            title = "" if each.title == each.id else one_line(each.title, _TITLE_WIDTH)
            lines.append(visible(f"  {span:>9}  {each.id:<{width}}  {title}".rstrip()))
    return "\n".join([*lines, count(len(requirements), "requirement")])


def requirements_json(requirements: Sequence[Requirement], workspace: Workspace) -> dict[str, Any]:
    names = {file: workspace.relative(file) for file in {each.file for each in requirements}}
    return {
        "requirements": [
            {
                "id": each.id,
                "title": each.title,
                "file": names[each.file],
                "start_line": each.start_line,
                "end_line": each.end_line,
                "digest": each.digest,
            }
            for each in requirements
        ]
    }


def render_amended(amended: "Amended") -> str:
    stale = [f"  {visible(line)}" for line in amended.impact.lines()]
    impact = "\n".join([paint("Impact:", "bold"), *stale]) if stale else ""
    amendments = render_amendments(amended.previews, amended.is_paused)
    return "\n\n".join(filter(None, [amendments, impact, _moved(amended.routing)]))


def amended_json(amended: "Amended") -> dict[str, Any]:
    impact = amended.impact
    return {
        "amendments": [amendment_json(each) for each in amended.previews],
        "impact": {"tasks": impact.tasks, "tests": impact.tests, "approvals": impact.approvals},
        "routing": _routing_json(amended.routing),
    }


def render_undone(undone: "Undone") -> str:
    return "\n\n".join(filter(None, [render_run(undone.run), _moved(undone.routing)]))


def undone_json(undone: "Undone") -> dict[str, Any]:
    return {"undone": run_json(undone.run), "routing": _routing_json(undone.routing)}


def _moved(routing: "Routing | None") -> str:
    return f"Routed: {' -> '.join(routing.path)}" if routing else ""


def _routing_json(routing: "Routing | None") -> dict[str, str] | None:
    return {"from": routing.from_phase, "to": routing.to_phase} if routing else None
