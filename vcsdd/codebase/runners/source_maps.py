"""Decode a source map, as Node keeps it for a file that a loader such as tsx has rewritten."""

import posixpath
import string
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

_DIGITS = {
    digit: value
    for value, digit in enumerate(f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/")
}


def mapped_marks(cached: dict[str, Any], name: str) -> Iterator[tuple[int, int, int]]:
    """Each offset in the code that ran that stems from the named file, with its line and column there."""
    data = cached.get("data") or {}
    own = [at for at, url in enumerate(data.get("sources", ())) if posixpath.basename(unquote(url)) == name]
    line_starts = accumulate((length + 1 for length in cached.get("lineLengths") or ()), initial=0)
    source = line = column = 0
    for offset, segments in zip(line_starts, data.get("mappings", "").split(";"), strict=False):
        # Each number is the step from the one before it.
        for step, *origin in map(_numbers, filter(None, segments.split(","))):
            offset += step
            if origin:
                source, line, column = source + origin[0], line + origin[1], column + origin[2]
                # esbuild maps the helpers that it adds to the very start of the file.
                if source in own and (line or column):
                    yield offset, line + 1, column


def _numbers(segment: str) -> list[int]:
    """Each digit holds five bits and says whether more follow. A number's lowest bit is its sign."""
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.__getitem__, segment):
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
