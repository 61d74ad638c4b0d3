"""Markdown in which outside text stays text."""

from collections.abc import Iterable, Sequence

from vcsdd.pipeline.text import plain


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write a Markdown table whose cells cannot add markup of their own."""
    lines = [header, ["---"] * len(header), *([plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(entries: Iterable[str]) -> str:
    """Write a Markdown list whose entries cannot add markup of their own."""
    return "\n".join(f"- {plain(entry)}" for entry in entries)
