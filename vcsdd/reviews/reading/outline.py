"""A Markdown review as nested sections of labelled lines.

Reviews are only read, never edited, and come by the thousand, so one pass over the lines is enough.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vcsdd.pipeline.errors import InputError
from vcsdd.reviews.reading.words import is_about_earlier_round
from vcsdd.workspace.files import MAX_YAML_BYTES, parse_yaml, shown
from vcsdd.workspace.front_matter import front_matter_of

MAX_LINES = 250_000

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u00a0\u3000](.*)")
_FENCE = re.compile(r"\s{0,12}(?:[-*+] )?(`{3,}+(?!.*`)|~{3,}|<!--(?!.*-->))")
_LABEL = re.compile(
    r"(?P<lead>\s{0,12}(?:[-*+] {1,4})?(?P<bold>\*\*|__)?)(?P<name>[^\W\d][\w /-]{0,40})"
    r"(?:\*\*|__)? ?(?:[(（][^()（）]{0,80}[)）])?(?:\*\*|__)?\s{0,3}(?:[:：=]|[—–]|- )(?:\*\*(?=\s|$))?"
)
_LONGEST_HEADING = 500


@dataclass(slots=True)
class Section:
    """A heading with its own lines, each marked True when it is prose, not code or a comment."""

    level: int
    heading: str
    # Whether it, or a section around it, reports on the findings of an earlier round.
    looks_back: bool = False
    lines: list[tuple[str, bool]] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    @property
    def prose(self) -> list[str]:
        """Its own lines, less blank ones, code and comments."""
        return [line for line, is_prose in self.lines if is_prose and line.strip()]

    def walk(self) -> Iterator["Section"]:
        """This section and all those below it, in reading order."""
        yield self
        for child in self.children:
            yield from child.walk()


class Label(NamedTuple):
    """A line such as `- **Severity**: high`, or the table row `| Severity | high |`."""

    name: str
    value: str
    is_bold: bool = False


def parse_outline(text: str, path: Path) -> tuple[dict[Any, Any], Section]:
    """The front matter, and the document as a section of level 0."""
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{shown(path)} is over the limit of {MAX_LINES:,} lines.", "Split or trim it.")
    front_matter, body = _split_front_matter(text, path)
    open_sections = [Section(0, "")]
    for line, is_prose in _marked_lines(body, path, text.count("\n") - body.count("\n") + 1):
        if is_prose and (heading := _HEADING.match(line)):
            level, title = len(heading[1]), heading[2].strip()[:_LONGEST_HEADING]
            while open_sections[-1].level >= level:
                open_sections.pop()
            parent = open_sections[-1]
            # A document's title often mentions what went before.
            section = Section(
                level, title, parent.looks_back or (level > 1 and is_about_earlier_round(title))
            )
            parent.children.append(section)
            open_sections.append(section)
        else:
            open_sections[-1].lines.append((line, is_prose))
    return front_matter, open_sections[0]


def label_of(line: str) -> Label | None:
    """The label that a line or a table row opens with, if it has one."""
    if row := cells_of(line):
        return Label(row[0], row[1]) if len(row) > 1 else None
    found = _LABEL.match(line)
    return Label(found["name"], line[found.end() :].strip(), bool(found["bold"])) if found else None


def cells_of(line: str) -> list[str]:
    """A table row's cells, or none for any other line."""
    row = line.strip()
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip("|"))] if row.startswith("|") else []


def _marked_lines(body: str, path: Path, first_number: int) -> Iterator[tuple[str, bool]]:
    fence, opened_at, hides_heading = "", 0, False
    for number, line in enumerate(body.split("\n"), first_number):
        marker = _FENCE.match(line)
        if not fence and line.startswith("<<<<<<< "):
            fix = "Finish the merge: keep one side and remove the markers."
            raise InputError(f"{shown(path)}:{number} has a merge-conflict marker.", fix)
        yield line, not (fence or marker)
        if marker and not fence:
            fence, opened_at, hides_heading = marker[1].replace("<!--", "-->"), number, False
        elif (fence == "-->" and fence in line) or (
            marker and line.strip() == marker[1] and fence in marker[1]
        ):
            fence = ""
        elif fence and line.startswith("##"):
            hides_heading = True
    if fence and hides_heading:
        problem = f"{shown(path)}:{opened_at} opens a code block or comment that hides the sections after it."
        raise InputError(problem, f"Close it with {fence[:10]}.")


def _split_front_matter(text: str, path: Path) -> tuple[dict[Any, Any], str]:
    found = front_matter_of(text[:MAX_YAML_BYTES])
    if not found:
        return {}, text
    try:
        front_matter = parse_yaml(found.settings.encode(), path)
    except InputError:
        # An unquoted colon in a title is common. The lines still read as labels.
        return {}, text
    return (front_matter, text[len(found.block) :]) if isinstance(front_matter, dict) else ({}, text)
