"""Markdown in which outside text stays text."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from vcsdd.pipeline.text import one_line, plain, visible

# Words that GitHub or GitLab would turn into a mention, a reference, a link or a formula.
_ACTIVE_WORD = re.compile(r"@\w|[#!]\d|://|www\.|\$\D")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write a Markdown table whose cells cannot add markup of their own."""
    lines = [header, ["---"] * len(header), *([plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(entries: Iterable[str]) -> str:
    """Write a Markdown list whose entries cannot add markup of their own."""
    return "\n".join(f"- {plain(entry)}" for entry in entries)


def prose(text: str) -> str:
    """Outside text for a comment on a pull request, in which it must mention and link nothing."""
    runs = groupby(text.split(), key=lambda word: bool(_ACTIVE_WORD.search(word)))
    return " ".join((code_span if is_active else plain)(" ".join(words)) for is_active, words in runs)


def code_span(text: str) -> str:
    """A code span that the text cannot close."""
    line = visible(one_line(text))
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"
