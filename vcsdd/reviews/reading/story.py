"""The code review that BMAD writes into a story, as boxes such as `- [ ] [Review][Patch] Title [a.py:3]`."""

import re
from collections.abc import Iterator

from vcsdd.pipeline.findings import Status
from vcsdd.reviews.reading.entries import Entry
from vcsdd.reviews.reading.outline import Section
from vcsdd.reviews.reading.words import Fields, normalised_key, severity_of

_BOX = re.compile(
    r"(?i)\s{0,12}[-*+] +\[(?P<mark>[ x])\] +(?P<bold>\**)\[(?:AI-)?Review\]"
    r"(?P<tags>(?: ?\[[^\W\d][\w -]{0,20}\]){0,3})(?P<closed>\**)"
)
_SET_ASIDE = ("defer", "dismiss", "reject")


def review_boxes(document: Section, file: str) -> Iterator[Entry]:
    """A finding for each box, with the lines that are indented below it. A ticked one is closed."""
    for section in document.walk():
        for at, (line, is_prose) in enumerate(section.lines):
            if is_prose and (box := _BOX.match(line)):
                opening = ("" if box["closed"] else box["bold"]) + line[box.end() :].strip()
                yield Entry("", _fields(box, "\n".join([opening, *_lines_below(section, at)]).strip()), file)


def _lines_below(section: Section, at: int) -> Iterator[str]:
    for position in range(at + 1, len(section.lines)):
        line = section.lines[position][0]
        if line[:1].strip() or _BOX.match(line):
            return
        yield line.strip()


def _fields(box: re.Match[str], words: str) -> Fields:
    fields: Fields = {"description": [words], "evidence": [words]}
    tags = re.findall(r"\[(.*?)\]", box["tags"])
    kinds = [normalised_key(tag) for tag in tags]
    if severities := list(filter(severity_of, tags)):
        fields["severity"] = severities
    # A decision is one that the spec should have made.
    if any(kind.startswith("decision") for kind in kinds):
        fields["category"] = ["spec_ambiguity"]
    if any(kind.startswith(_SET_ASIDE) for kind in kinds):
        fields["status"] = [Status.WONT_FIX]
    elif box["mark"] != " ":
        fields["status"] = [Status.FIXED]
    return fields
