"""What `vcsdd link` suggests, and what it recorded."""

from typing import Any

from vcsdd.pipeline.text import visible
from vcsdd.render.style import paint
from vcsdd.specs.links_file import AcceptedLink
from vcsdd.workflows.trace.accepted import BrokenLink
from vcsdd.workflows.trace.linking import Recorded


def recorded_json(recorded: Recorded) -> dict[str, Any]:
    """Build what `vcsdd link --format json` prints after `--accept` or `--confirm`."""
    return {"file": recorded.file} | recorded.added.model_dump()


def render_recorded(recorded: Recorded) -> str:
    """Say what was added to links.yaml, and what it already held."""
    lines = []
    for entry in recorded.asked:
        is_new = entry in (*recorded.added.links, *recorded.added.confirmations)
        if isinstance(entry, AcceptedLink):
            lines.append(f"{entry.requirement} is {'now' if is_new else 'already'} linked to {entry.test}.")
        else:
            state = "now" if is_new else "already"
            lines.append(f"The tests of {entry.requirement} are {state} confirmed for its present text.")
    return visible("\n".join([*lines, f"See {recorded.file}."]))


def broken_link_lines(broken: list[BrokenLink]) -> list[str]:
    """List the entries of links.yaml that link nothing any more."""
    heading = paint("Broken links, to correct or remove in links.yaml:", "yellow")
    lines = [visible(f"  {link.id}  {link.test}  {link.problem}") for link in broken]
    return ["", heading, *lines] if lines else []
