"""Read what JavaScript executed, from V8's own coverage or from a report in Istanbul's form.

Neither says who called a function, so one that is called while a module loads counts for the tests.
"""

import json
import math
import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recorder import Observed, UnrecordableError, Watch

_Position = tuple[int, float]
_SOURCE_URL = "\n\n//# sourceURL="


@dataclass
class _Tally:
    """The lines that ran in each file."""

    in_functions: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    at_top: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    called: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def add_call(self, file: str, line: int) -> None:
        self.called[file].add(line)
        self.in_functions[file].add(line)

    def observed(self) -> Observed:
        loaded = frozenset([*self.in_functions, *self.at_top])
        return Observed({"": Executed.of(self.in_functions, self.called)}, Executed.of(self.at_top), loaded)


def folder_for(watch: Watch) -> Path:
    """Where the runner is to write its coverage."""
    return watch.scratch / "coverage"


def read_istanbul(watch: Watch) -> Observed:
    """What `coverage-final.json` says, as vitest and jest write it."""
    report = _document(folder_for(watch) / "coverage-final.json")
    if report is None:
        raise UnrecordableError(f"{watch.invocation.runner.name} wrote no coverage report.")
    tally = _Tally()
    for path, counts in report.items():
        if file := watch.file_at(path):
            _add_counts(tally, file, counts)
    return tally.observed()


def _add_counts(tally: _Tally, file: str, counts: dict[str, Any]) -> None:
    bodies = []
    for key, function in counts["fnMap"].items():
        if counts["f"][key] > 0:
            tally.add_call(file, function["decl"]["start"]["line"])
            bodies.append(_span(function["loc"]))
    spans = {key: _span(statement) for key, statement in counts["statementMap"].items()}
    starts = sorted({start[0] for start, _ in [*spans.values(), *bodies]})
    for key, (start, end) in spans.items():
        if counts["s"][key] > 0:
            is_in_function = any(first <= start <= last for first, last in bodies)
            # A statement's lines end where those of a statement within it begin.
            last_line = min(end[0], next((line - 1 for line in starts if line > start[0]), end[0]))
            lines = tally.in_functions if is_in_function else tally.at_top
            lines[file].update(range(start[0], last_line + 1))


def _span(location: dict[str, Any]) -> tuple[_Position, _Position]:
    """A column of null is the end of its line."""
    start, end = location["start"], location["end"]
    return (start["line"], start["column"] or 0), (end["line"], end["column"] or math.inf)


def read_v8(watch: Watch) -> Observed:
    """What each Node process left in the folder that NODE_V8_COVERAGE names."""
    reports = _reports_in(folder_for(watch))
    if not reports:
        raise UnrecordableError("Node wrote no coverage.")
    return _tallied(reports, watch, {}).observed()


def read_v8_by_test(watch: Watch) -> Observed:
    """The same for a run with a folder for each stretch, in which a report names the tests that own it."""
    folders = sorted(folder_for(watch).glob("*"))
    if not folders:
        raise UnrecordableError("Node wrote no coverage.")
    scripts: dict[str, _Script] = {}
    parts: dict[str, list[Executed]] = defaultdict(list)
    at_import: list[Executed] = []
    for reports in map(_reports_in, folders):
        seen = _tallied(reports, watch, scripts).observed()
        owners = [owner for report in reports for owner in report.get("owners", ())]
        at_import += [seen.at_import] if owners else [seen.at_import, seen.by_case[""]]
        for path, title in owners:
            parts[f"{watch.paths.file(path) or path}::{title}"].append(seen.by_case[""])
    by_case = {case: Executed.joined(own) for case, own in parts.items()}
    loaded = frozenset(file for part in (*at_import, *by_case.values()) for file in part.lines)
    return Observed(by_case, Executed.joined(at_import), loaded)


class _Script(NamedTuple):
    """A file as V8 saw it: its length, where its lines start, and where each has its first mark."""

    length: int
    line_starts: list[int]
    openings: list[tuple[int, int]]


def _reports_in(folder: Path) -> list[dict[str, Any]]:
    return [report for path in sorted(folder.glob("*.json")) if (report := _document(path))]


def _tallied(reports: list[dict[str, Any]], watch: Watch, scripts: dict[str, _Script]) -> _Tally:
    """`scripts` keeps the files that were seen to load, since a later report has only their functions."""
    tally = _Tally()
    for covered in (covered for report in reports for covered in report["result"]):
        url = covered["url"]
        if url.startswith("file://") and (file := watch.file_at(_path_of(url))):
            if file not in scripts:
                text = _text_that_ran(watch.invocation.root / file, covered)
                starts = [0, *(end.end() for end in re.finditer("\n", text))]
                length = covered["functions"][0]["ranges"][0]["endOffset"]
                scripts[file] = _Script(length, starts, list(_line_openings(text)))
            _add_ranges(tally, file, scripts[file], covered["functions"])
    return tally


def _text_that_ran(path: Path, script: dict[str, Any]) -> str:
    """The file with one character for each of V8's, provided that V8 saw it as it is written."""
    text = re.sub("[\U00010000-\U0010ffff]", "..", path.read_bytes().decode(errors="replace"))
    length = script["functions"][0]["ranges"][0]["endOffset"]
    # Node's own removal of types keeps every position, and only adds a comment that names the file.
    endings = ("", _SOURCE_URL + script["url"], _SOURCE_URL + os.path.realpath(path))
    for seen in (text, text.removeprefix("\ufeff")):
        if any(len(seen + ending) == length for ending in endings):
            return seen
    raise UnrecordableError(f"A loader rewrites {path.name}, so Node's coverage does not fit its lines.")


def _add_ranges(tally: _Tally, file: str, script: _Script, functions: list[dict[str, Any]]) -> None:
    not_run, at_top, in_function = b"\0", b"\1", b"\2"
    painted = bytearray(script.length)
    # Ranges nest, and come outermost first.
    for index, function in enumerate(functions):
        whole = function["ranges"][0]
        is_top = not index and not function["functionName"] and whole["endOffset"] >= script.length
        for block in function["ranges"]:
            start, end = block["startOffset"], min(block["endOffset"], script.length)
            paint = not_run if not block["count"] else at_top if is_top else in_function
            painted[start:end] = paint * (end - start)
        if not is_top and whole["count"]:
            tally.add_call(file, bisect_right(script.line_starts, whole["startOffset"]))
    for line, offset in script.openings:
        if paint := bytes(painted[offset : offset + 1]).strip(not_run):
            (tally.at_top if paint == at_top else tally.in_functions)[file].add(line)


def _line_openings(text: str) -> Iterator[tuple[int, int]]:
    """Each line that is not blank, with the offset of its first mark."""
    offset = 0
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, offset + len(line) - len(line.lstrip())
        offset += len(line) + 1


def _path_of(url: str) -> str:
    # This knows the drive in `file:///C:/`. It is slow to import.
    from urllib.request import url2pathname

    return url2pathname(urlsplit(url).path)


def _document(path: Path) -> dict[str, Any] | None:
    """None for a report that is missing, or that a killed process left unfinished."""
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return document
