"""Runners print each failure under a heading of its own."""

import re
from collections.abc import Iterator


def sections(lines: list[str], heading: str, end: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each line that matches `heading`, with the text up to the next one or to a line that matches `end`."""
    starts, ends = re.compile(heading).match, re.compile(end).match
    current, body = None, list[str]()
    for line in lines:
        found = starts(line)
        if found or ends(line):
            if current:
                yield current, "\n".join(body).strip("\n")
            current, body = found, []
        elif current:
            body.append(line)
    if current:
        yield current, "\n".join(body).strip("\n")
