"""Add to and remove from a user's JSON file by splicing, so that all their other bytes stay as they are."""

import json
import re
from dataclasses import dataclass
from typing import Any

JsonPath = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:\ufeff]*")
_INDENT = re.compile(r"\n([ \t]+)\S")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class _Child:
    """`start` is where its key begins, or its value in a list."""

    name: str | int
    start: int
    value_start: int
    end: int


def value_at(text: str, place: JsonPath) -> Any:
    """The value there, or None. `text` is valid JSON, here and below."""
    start = _find(text, place)
    return None if start is None else _DECODER.raw_decode(text, start)[0]


def put(text: str, place: JsonPath, value: Any) -> str:
    """Set an object's key, or add to a list at its length. Missing containers are made on the way."""
    *above, name = place
    start = _find(text, tuple(above))
    if start is None:
        return put(text, tuple(above), [value] if isinstance(name, int) else {name: value})
    children, close = _children(text, start)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := _INDENT.search(text)) else "  "
    margin = _margin(text, children[-1].start) if children else _margin(text, start) + unit
    is_inline = bool(children) and "\n" not in text[start : children[0].start]
    written = json.dumps(value, indent=None if is_inline else unit, ensure_ascii=False)
    written = written.replace("\n", newline + margin)
    if old := _named(children, name):
        return text[: old.value_start] + written + text[old.end :]
    written = written if isinstance(name, int) else f"{json.dumps(name)}: {written}"
    if not children:
        return f"{text[: start + 1]}{newline}{margin}{written}{newline}{_margin(text, start)}{text[close:]}"
    end = children[-1].end
    return f"{text[:end]},{' ' if is_inline else newline + margin}{written}{text[end:]}"


def remove(text: str, place: JsonPath) -> str:
    """Take out the value there, which must exist, and every container that this leaves empty."""
    *above, name = place
    start = _find(text, tuple(above))
    assert start is not None
    children, close = _children(text, start)
    child = _named(children, name)
    assert child is not None
    if len(children) == 1:
        return remove(text, tuple(above)) if above else text[: start + 1] + text[close:]
    at = children.index(child)
    if at == 0:
        return text[: child.start] + text[children[1].start :]
    return text[: children[at - 1].end] + text[child.end :]


def _find(text: str, place: JsonPath) -> int | None:
    start = _skip_gap(text, 0)
    for name in place:
        child = _named(_children(text, start)[0], name) if text[start] in "{[" else None
        if child is None:
            return None
        start = child.value_start
    return start


def _children(text: str, start: int) -> tuple[list[_Child], int]:
    """The members of the object or list that opens at `start`, and where it closes."""
    children: list[_Child] = []
    at = _skip_gap(text, start + 1)
    while text[at] not in "}]":
        name, value_start = len(children), at
        if text[start] == "{":
            name, key_end = _DECODER.raw_decode(text, at)
            value_start = _skip_gap(text, key_end)
        end = _DECODER.raw_decode(text, value_start)[1]
        children.append(_Child(name, at, value_start, end))
        at = _skip_gap(text, end)
    return children, at


def _named(children: list[_Child], name: str | int) -> _Child | None:
    # Of a key given twice, readers take the last.
    return next((child for child in reversed(children) if child.name == name), None)


def _skip_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
