"""What `vcsdd link` suggests, and what it recorded."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from vcsdd.evidence.links.linking import Recorded
from vcsdd.evidence.links.links import BrokenLink
from vcsdd.evidence.links.suggest import Suggestions, Unlinked
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.render.style import paint
from vcsdd.specs.links_file import AcceptedLink

_TITLE_WIDTH = 100


def suggestions_json(found: Suggestions) -> dict[str, Any]:
    """Build what `vcsdd link --format json` prints."""
    requirements = [
        {
            "id": unlinked.requirement.id,
            "linked_files": unlinked.files,
            "suggestions": [
                asdict(suggestion) | {"accept": _accepting(found, unlinked, suggestion.test)}
                for suggestion in unlinked.suggestions
            ],
        }
        for unlinked in found.requirements
    ]
    broken = [link._asdict() for link in found.broken_links]
    return {"feature": found.feature, "requirements": requirements, "broken_links": broken}


def render_suggestions(found: Suggestions) -> str:
    """Show each requirement that lacks a test, with the likeliest tests and the command that accepts each."""
    lines = [line for unlinked in found.requirements for line in _suggested(found, unlinked)]
    if found.requirements:
        lacking = count(len(found.requirements), "requirement")
        lines.append(paint(f"{found.feature}: no test is linked by name to {lacking}", "bold"))
        lines.append("Nothing was written. Read a test before you accept it: shared words are no proof.")
    else:
        lines.append(visible(f"{found.feature}: every requirement has a test."))
    return "\n".join([*lines, *broken_link_lines(found.broken_links)])


def _suggested(found: Suggestions, unlinked: Unlinked) -> Iterator[str]:
    name, title = unlinked.requirement.id, one_line(unlinked.requirement.title, _TITLE_WIDTH)
    yield paint(f"{name}: {title}" if title not in ("", name) else name, "bold")
    if unlinked.files:
        yield visible(f"  It is linked only to the whole of {some(unlinked.files, 3)}.")
    if not unlinked.suggestions:
        yield visible(f"  No test shares a word with it. Write one that cites {name}.")
    for place, suggestion in enumerate(unlinked.suggestions, 1):
        yield f"  {place}. {paint(suggestion.test, 'cyan')}"
        yield visible(f"     {suggestion.why}")
        yield "     " + paint(_accepting(found, unlinked, suggestion.test), "dim")
    yield ""


def _accepting(found: Suggestions, unlinked: Unlinked, test: str) -> str:
    return f"vcsdd link {found.argument} --accept {shlex.join([unlinked.requirement.id, test])}"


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
