"""The places that a finding points to, from an object, a list or prose."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from vcsdd.pipeline.findings import Evidence
from vcsdd.reviews.reading.words import Aliases, Fields, text_of

MAX_PLACES = 100

_PLACE = Aliases(
    path="filepath path file filename artifactpath",
    lines="linerange lines line range linenumber linenumbers startline linestart",
    last_line="endline lineend",
    snippet="snippet excerpt quote code",
    kind="type",
)
# Without a folder or a line, only these tell `cart.py` from `cart.total`.
_EXTENSIONS = frozenset(
    "c cc cpp cs css dart ex go h hpp html java js json jsx kt md mjs php py rb rs scala sh sql svelte "  # noqa: SIM905
    "swift toml ts tsx txt vue yaml yml zig".split()
)
_MENTION = re.compile(
    r"(?<![\w./\\@+=~-])(?P<path>(?:[A-Za-z]:[\\/])?[\w./\\@+=~-]{1,400}\.(?P<extension>[A-Za-z]\w{0,7}))\b"
    r"(?:(?::L?|#L|`?,? \(?~?(?:lines? |L))"
    r"(?P<lines>\d[\dL,–-]{0,60}(?:(?<=,) \d[\d,–-]{0,20}+(?! ?\w)){0,20}))?"
    # The code that it goes on to quote, between backticks or indented below it.
    r"(?=:? `(?P<span>[^`\n]{1,2000})`$|:\n(?P<block>(?:[ \t].{0,500}\n?){1,100})|)",
    re.ASCII | re.MULTILINE,
)
_LINE_SUFFIX = re.compile(r"(?::|#L)(\d[\dL, –-]{0,60})(?::\d{1,9})?$")
_NEXT_RUN = re.compile(r"(?:[,;]|\band\b) ?(?=L?\d)")
_LINES = re.compile(r"(\d{1,9})(?:\s{0,3}(?:[-–—~]|\.\.|to)\s{0,3}L?(\d{1,9}))?")


def places_in(fields: Fields) -> tuple[Evidence, ...]:
    """Each place that a finding's fields cite, once, with the code that they quote from it."""
    places: list[Evidence] = []
    for value in fields.get("place", ()):
        places += _places(value, fields.get("lines", [None])[0])
    for value in (*fields.get("evidence", ()), *fields.get("target", ())):
        places += _places(value)
    if len(places) < 2:
        return tuple(places)
    by_location: dict[str, Evidence] = {}
    for place in places:
        # A bare `location` often comes before the `evidence` that quotes the same lines.
        known = by_location.setdefault(place.location, place)
        if place.snippet not in known.snippet:
            by_location[place.location] = replace(
                place, snippet=f"{known.snippet}\n{place.snippet}".lstrip("\n")
            )
    return tuple(islice(by_location.values(), MAX_PLACES))


def remarks_in(value: Any) -> Iterator[str]:
    """What evidence says besides the places and the quotations that `places_in` takes from it."""
    if isinstance(value, list):
        for part in value[:MAX_PLACES]:
            yield from remarks_in(part)
        yield text_of(value[MAX_PLACES:])
    elif isinstance(value, dict):
        has_place = any(_places(value))
        for key, part in value.items():
            if not (has_place and _PLACE.field(str(key))):
                yield from (f"{text_of(key)}: {remark}" for remark in remarks_in(part) if remark)
    else:
        text = rest = text_of(value)
        for place in _places(text):
            rest = rest.replace(place.snippet, "", 1)
        rest = _MENTION.sub(lambda found: "" if _is_file(found) else found[0], rest)
        if any(map(str.isalnum, rest)):
            yield text


def _places(value: Any, lines: Any = None) -> Iterator[Evidence]:
    if isinstance(value, str):
        yield from islice(_mentioned(value, lines), MAX_PLACES)
    elif isinstance(value, list):
        for part in value[:MAX_PLACES]:
            yield from _places(part)
    elif isinstance(value, dict):
        fields = _PLACE.pick(value)
        if "path" in fields and isinstance(fields["path"][0], str):
            places = _stated(fields)
        else:
            parts = (part for key, part in value.items() if _PLACE.field(str(key)) != "snippet")
            places = [place for part in parts for place in _places(part, fields.get("lines", [None])[0])]
        if places and "snippet" in fields:
            places[0] = replace(places[0], snippet=text_of(fields["snippet"]))
        yield from places


def _stated(fields: Fields) -> list[Evidence]:
    path, lines = text_of(fields["path"][0]), fields.get("lines", [None])[0]
    if suffix := _LINE_SUFFIX.search(path):
        path, lines = path[: suffix.start()], lines or suffix[1]
    first, *others = _runs(path.replace("\\", "/"), lines)
    if "last_line" in fields:
        first = replace(first, end_line=_span(text_of(fields["last_line"][0]))[0])
    return [first, *others]


def _mentioned(text: str, lines: Any) -> Iterator[Evidence]:
    for found in _MENTION.finditer(text):
        if _is_file(found):
            first, *others = _runs(found["path"].replace("\\", "/"), found["lines"] or lines)
            yield (
                replace(first, snippet=(found["span"] or found["block"] or "").rstrip())
                if first.start_line
                else first
            )
            yield from others


def _is_file(mention: re.Match[str]) -> bool:
    path = mention["path"].replace("\\", "/")
    is_marked = mention["extension"].lower() in _EXTENSIONS or bool(mention["lines"])
    return (is_marked or path == mention.string.strip()) and not path.startswith("//")


def _runs(path: str, lines: Any) -> list[Evidence]:
    """A place for each run of lines in `3, 9-11`. With no lines, the whole file."""
    spans = map(_span, _NEXT_RUN.split(text_of(lines), MAX_PLACES))
    return [Evidence(path, start, end) for start, end in spans if start] or [Evidence(path)]


def _span(lines: str) -> tuple[int | None, int | None]:
    """The first run of lines in `12-20`, `12` or `3,9-11`."""
    found = _LINES.search(lines)
    if not found or not (start := int(found[1])):
        return None, None
    return start, max(start, int(found[2] or start))
