"""Add to and remove from a user's JSON file by splicing, so that all their other bytes stay as they are."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

JsonPath = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:\ufeff]*")
_INDENT = re.compile(r"\n([ \t]+)\S")
_STRING_OR_COMMENT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_LIST_OF_STRINGS = re.compile(r'^([ \t]*".*": )(\[\n(?:[ \t]*"[^"\n]*",?\n)+[ \t]*\])(,?)', re.MULTILINE)
_PRETTIER_WIDTH = 80
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    """`start` is where its key begins, or its value in a list."""

    name: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """The text with blanks in place of its `//` and `/* */` comments, so that every position stays."""
    if "//" not in text and "/*" not in text:
        return text
    return _STRING_OR_COMMENT.sub(
        lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text
    )


def value_at(text: str, place: JsonPath) -> Any:
    """The value there, or None. `text` is valid JSON but for any comments, here and below."""
    strict = without_comments(text)
    start = _find(strict, place)
    return None if start is None else _DECODER.raw_decode(strict, start)[0]


def put(text: str, place: JsonPath, value: Any) -> str:
    """Set an object's key, or add to a list at its length. Missing containers are made on the way."""
    # A list that is made for one string stays open, since more may join it.
    return _put(text, place, value, joins_lists=isinstance(value, dict))


def _put(text: str, place: JsonPath, value: Any, joins_lists: bool) -> str:
    *above, name = place
    strict = without_comments(text)
    start = _find(strict, tuple(above))
    if start is None:
        return _put(text, tuple(above), [value] if isinstance(name, int) else {name: value}, joins_lists)
    children, close = _children(strict, start)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := _INDENT.search(strict)) else "  "
    margin = _margin(text, children[-1].start) if children else _margin(text, start) + unit
    is_inline = bool(children) and "\n" not in text[start : children[0].start]
    written = _laid_out(json.dumps(value), None if is_inline else unit, margin, joins_lists)
    written = written.replace("\n", newline)
    if old := _named(children, name):
        return text[: old.value_start] + written + text[old.end :]
    written = written if isinstance(name, int) else f"{json.dumps(name)}: {written}"
    if not children:
        before = text[:close].rstrip()
        return f"{before}{newline}{margin}{written}{newline}{_margin(text, start)}{text[close:]}"
    end = children[-1].end
    # A comment at the end of the last member's line stays with that member.
    after = end if is_inline else end + len(text[end:close].rstrip())
    return f"{text[:end]},{text[end:after]}{' ' if is_inline else newline + margin}{written}{text[after:]}"


@lru_cache(maxsize=16)
def _laid_out(compact: str, indent: str | None, margin: str, joins_lists: bool) -> str:
    """Indenting is slow, and routing puts the same value into every finding's file."""
    written = json.dumps(json.loads(compact), indent=indent, ensure_ascii=False).replace("\n", "\n" + margin)
    return _LIST_OF_STRINGS.sub(_on_one_line, written) if joins_lists else written


def _on_one_line(found: re.Match[str]) -> str:
    """A short list, laid out as Prettier has it."""
    line = found[1] + json.dumps(json.loads(found[2]), ensure_ascii=False) + found[3]
    return line if len(line) <= _PRETTIER_WIDTH else found[0]


def remove(text: str, place: JsonPath) -> str:
    """Take out the value there, which must exist, and every container that this leaves empty.

    The comments around it stay, and so does a container that holds one.
    """
    *above, name = place
    strict = without_comments(text)
    start = _find(strict, tuple(above))
    assert start is not None
    children, close = _children(strict, start)
    child = _named(children, name)
    assert child is not None
    at = children.index(child)
    if len(children) == 1:
        before, after = text[start + 1 : child.start], text[child.end : close]
        if not (before + after).strip():
            return remove(text, tuple(above)) if above else text[: start + 1] + text[close:]
        return text[: start + 1] + _join_gaps(before, after) + text[close:]
    if at == 0:
        following = _gap_without_comma(text, strict, child.end, children[1].start)
        return text[: child.start] + following.lstrip() + text[children[1].start :]
    previous_end = children[at - 1].end
    before = _gap_without_comma(text, strict, previous_end, child.start)
    return text[:previous_end] + _join_gaps(before, text[child.end :])


def _gap_without_comma(text: str, strict: str, start: int, end: int) -> str:
    comma = strict.index(",", start, end)
    return text[start:comma] + text[comma + 1 : end]


def _join_gaps(before: str, after: str) -> str:
    """Join what stood around a removed value, without letting a `//` comment swallow what follows."""
    needs_line_break = "//" in before and not after.startswith(("\n", "\r"))
    return (before if needs_line_break else before.rstrip()) + after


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
