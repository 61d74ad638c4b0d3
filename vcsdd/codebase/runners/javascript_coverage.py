"""Read what JavaScript executed, from V8's own coverage or from a report in Istanbul's form.

Neither says who called a function, so one that is called while a module loads counts for the tests.
"""

import json
import math
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recorder import Observed, UnrecordableError, Watch
from vcsdd.codebase.runners.source_maps import mapped_marks
from vcsdd.codebase.syntax import language_of, parse
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import read_bytes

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
            _require_true_lines(watch.invocation.root / file, counts)
            _add_counts(tally, file, counts)
    return tally.observed()


def _require_true_lines(path: Path, counts: dict[str, Any]) -> None:
    """A component passes through several compilers, and any of them may lose its source map."""
    language = language_of(path.name)
    if language is None or not language.embedded:
        return
    written: dict[str, set[int]] = defaultdict(set)
    for function in parse(path.name, source_text(read_bytes(path)), is_test_file=False).functions:
        written[function.name].update(range(function.first_line, function.last_line + 1))
    reported = (function for function in counts["fnMap"].values() if function["name"] in written)
    # A function that the compiler adds may happen to have the name of a written one.
    fits = [function["decl"]["start"]["line"] in written[function["name"]] for function in reported]
    if fits.count(False) > fits.count(True):
        raise UnrecordableError(f"The coverage of {path.name} does not fit its lines.")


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
    return _V8Reader(watch, reports).observed(reports)


def read_v8_by_test(watch: Watch) -> Observed:
    """The same for a run with a folder for each stretch, in which a report names the tests that own it."""
    stretches = [_reports_in(folder) for folder in sorted(folder_for(watch).glob("*"))]
    reader = _V8Reader(watch, [report for reports in stretches for report in reports])
    parts: dict[str, list[Executed]] = defaultdict(list)
    at_import: list[Executed] = []
    for reports in stretches:
        seen = reader.observed(reports)
        owners = [owner for report in reports for owner in report.get("owners", ())]
        at_import += [seen.at_import] if owners else [seen.at_import, seen.by_case[""]]
        for path, title in owners:
            parts[f"{watch.paths.file(path) or path}::{title}"].append(seen.by_case[""])
    by_case = {case: Executed.joined(own) for case, own in parts.items()}
    loaded = frozenset(file for part in (*at_import, *by_case.values()) for file in part.lines)
    return Observed(by_case, Executed.joined(at_import), loaded)


def _reports_in(folder: Path) -> list[dict[str, Any]]:
    return [report for path in sorted(folder.glob("*.json")) if (report := _document(path))]


class _Script(NamedTuple):
    """A file as V8 saw it. Each pair is an offset there, and the line of the file that it stems from."""

    length: int
    # The first mark of each line of the file.
    openings: list[tuple[int, int]]
    # Every mark that is known, in order, if a loader rewrote the file.
    rewritten: list[tuple[int, int]]

    def is_spanned_by(self, start: int, end: int) -> bool:
        """Whether this range is the whole file's. A loader may wrap the file in a function of its own."""
        if self.rewritten and start < self.rewritten[0][0] and self.rewritten[-1][0] < end:
            return True
        return start == 0 and end >= self.length

    def line_of_function(self, start: int, end: int) -> int | None:
        """None for a function that the loader added."""
        if not self.rewritten:
            return self.openings[max(0, bisect_left(self.openings, (start + 1, 0)) - 1)][1]
        first = bisect_left(self.rewritten, (start, 0))
        return next((line for offset, line in self.rewritten[first : first + 1] if offset < end), None)


class _V8Reader:
    """Turns the offsets in any of a run's reports into lines."""

    def __init__(self, watch: Watch, reports: list[dict[str, Any]]) -> None:
        if not reports:
            raise UnrecordableError("Node wrote no coverage.")
        self._file_at = cache(lambda url: url.startswith("file://") and watch.file_at(_path_of(url)))
        # Only the report in which a file loads has the whole of it. Later ones have just its functions.
        lengths: dict[str, int] = defaultdict(int)
        for file, functions in self._covered(reports):
            lengths[file] = max(lengths[file], functions[0]["ranges"][0]["endOffset"])
        maps = (entry for report in reports for entry in report.get("source-map-cache", {}).items())
        by_file = {self._file_at(url): cached for url, cached in maps}
        root = watch.invocation.root
        self._scripts = {
            file: _script(root / file, length, by_file.get(file, {})) for file, length in lengths.items()
        }

    def observed(self, reports: list[dict[str, Any]]) -> Observed:
        tally = _Tally()
        for file, functions in self._covered(reports):
            _add_ranges(tally, file, self._scripts[file], functions)
        return tally.observed()

    def _covered(self, reports: list[dict[str, Any]]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        scripts = (script for report in reports for script in report["result"])
        return ((file, script["functions"]) for script in scripts if (file := self._file_at(script["url"])))


def _script(path: Path, length: int, source_map: dict[str, Any]) -> _Script:
    # V8 counts two characters for each of these.
    text = re.sub("[\U00010000-\U0010ffff]", "..", path.read_bytes().decode(errors="replace"))
    real = Path(os.path.realpath(path))
    # Node's own removal of types keeps every position, and only adds a comment that names the file.
    endings = ("", f"{_SOURCE_URL}{real.as_uri()}", f"{_SOURCE_URL}{real}")
    for seen in (text, text.removeprefix("\ufeff")):
        if any(len(seen + ending) == length for ending in endings):
            return _Script(length, list(_line_openings(seen)), [])
    marks = sorted(mapped_marks(source_map, path.name))
    if not marks:
        raise UnrecordableError(f"A loader rewrites {path.name}, so Node's coverage does not fit its lines.")
    leftmost_last = sorted(marks, key=lambda mark: (mark[2], mark[0]), reverse=True)
    openings = {line: offset for offset, line, _ in leftmost_last}
    return _Script(
        length, [(offset, line) for line, offset in openings.items()], [mark[:2] for mark in marks]
    )


def _add_ranges(tally: _Tally, file: str, script: _Script, functions: list[dict[str, Any]]) -> None:
    not_run, at_top, in_function = b"\0", b"\1", b"\2"
    painted = bytearray(script.length)
    # Ranges nest, and come outermost first.
    for function in functions:
        whole = function["ranges"][0]
        span = whole["startOffset"], whole["endOffset"]
        is_top = not function["functionName"] and script.is_spanned_by(*span)
        for block in function["ranges"]:
            start, end = block["startOffset"], min(block["endOffset"], script.length)
            paint = not_run if not block["count"] else at_top if is_top else in_function
            painted[start:end] = paint * (end - start)
        if whole["count"] and not is_top and (line := script.line_of_function(*span)):
            tally.add_call(file, line)
    for offset, line in script.openings:
        if paint := bytes(painted[offset : offset + 1]).strip(not_run):
            (tally.at_top if paint == at_top else tally.in_functions)[file].add(line)


def _line_openings(text: str) -> Iterator[tuple[int, int]]:
    """The offset of the first mark of each line that is not blank, with the line's number."""
    offset = 0
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield offset + len(line) - len(line.lstrip()), number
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
