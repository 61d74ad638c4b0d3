"""The diff of a change, and the passages of code that a reviewer needs in order to judge it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import unified_diff
from itertools import groupby, islice
from typing import NamedTuple

from vcsdd.codebase.change import ChangedFile
from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.syntax import Definition, Source, language_of
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import count

# A file this short is shown whole, and a function this long only around the lines that matter.
_SHORT_FILE_LINES = 60
_LONG_FUNCTION_LINES = 120
_LINES_AROUND = 8
_MOST_FILES_SEARCHED = 5000
_MOST_FILES_PARSED = 40
_MOST_CALLERS = 3
# A name with more definitions than this, such as `get`, does not say which of them is called.
_MOST_NAMESAKES = 2


class FileLines(NamedTuple):
    """Some lines of a file, as it is now."""

    path: str
    lines: frozenset[int]


class Excerpts:
    """The passages that have been chosen, joined file by file."""

    def __init__(self, sources: ProjectSources) -> None:
        self.sources = sources
        self._chosen: dict[str, set[int]] = defaultdict(set)

    def grown(self, passages: Iterable[FileLines]) -> str:
        """The text that these passages would add."""
        return "".join(self._text(path, lines - self._chosen[path]) for path, lines in passages)

    def add(self, passages: Sequence[FileLines]) -> dict[str, str]:
        """Choose the passages, and give the whole excerpt of each file that they lie in."""
        for path, lines in passages:
            self._chosen[path] |= lines
        return {path: text for path, _ in passages if (text := self._text(path, self._chosen[path]))}

    def _text(self, path: str, chosen: Iterable[int]) -> str:
        text = self.sources.quotable_text(path).rstrip()
        lines = text.split("\n") if text else []
        wanted = sorted(number for number in chosen if 1 <= number <= len(lines))
        pieces = []
        for _, run in groupby(enumerate(wanted), key=lambda pair: pair[1] - pair[0]):
            numbers = [number for _, number in run]
            pieces += (["..."] if numbers[0] > 1 else []) + [
                numbered(lines[numbers[0] - 1 : numbers[-1]], numbers[0])
            ]
        return "\n".join([*pieces, "..."] if wanted and wanted[-1] < len(lines) else pieces)


def numbered(lines: Iterable[str], first: int = 1) -> str:
    """The lines, each after its number."""
    return "\n".join(f"{number:>4}  {line}".rstrip() for number, line in enumerate(lines, first))


def diff_of(file: ChangedFile) -> str:
    """A file's unified diff or, where that would tell the reviewer nothing, one line about it."""
    old, new = (
        source.text.removesuffix("\n").split("\n") if source.text else [] for source in (file.old, file.new)
    )
    if not file.is_old_known:
        return f"{file.path}: {file.status}. No copy of its earlier text was kept."
    if not old and not new:
        return f"{file.path}: {file.status}. It is empty, or is not text."
    if file.is_only_reformatted:
        return f"{file.path}: only its layout changed."
    if file.role and file.status == "added" and len(new) > _SHORT_FILE_LINES:
        return f"{file.path}: added. Its {count(len(new), 'line')} are shown below."
    before = "/dev/null" if file.status == "added" else f"a/{file.path}"
    after = "/dev/null" if file.status == "deleted" else f"b/{file.path}"
    return "\n".join(unified_diff(old, new, before, after, lineterm=""))


def changed_passages(file: ChangedFile) -> list[FileLines]:
    """The functions that changed, and the surroundings of the changed lines that lie in none."""
    length = file.new.text.count("\n") + 1
    if file.status == "added" or not file.is_old_known or length <= _SHORT_FILE_LINES:
        return [FileLines(file.path, frozenset(range(1, length + 1)))]
    lines = {line for changed in file.lines for line in _around(file.new, changed)}
    lines.update(line for function in file.functions for line in _around(file.new, function.line))
    return [FileLines(file.path, frozenset(lines))]


def passages_at(places: Iterable[Evidence], sources: ProjectSources) -> Iterator[FileLines]:
    """The function at each place. A place with no line stands for the top of its file."""
    for place in places:
        if sources.text(place.path):
            source, start = sources.source(place.path), place.start_line
            lines = _around(source, start) if start else range(1, _LONG_FUNCTION_LINES + 1)
            yield FileLines(place.path, frozenset(lines))


def neighbours(changed: Sequence[ChangedFile], sources: ProjectSources) -> Iterator[FileLines]:
    """The functions that the changed lines call, and then some that call the changed functions.

    They are found by name, in the changed files and in those that import them or are imported by them.
    """
    code = (path for path in sources.files if language_of(path) and not sources.is_test(path))
    searched = list(islice(code, _MOST_FILES_SEARCHED))
    for file in changed:
        lines = set(file.lines)
        called = dict.fromkeys(call.name for call in file.new.calls if call.first_line in lines)
        imported = imported_names(file.path, file.new)
        nearby = [file.path, *(path for path in searched if module_name(path) in imported)]
        defined = _functions_by_name(list(dict.fromkeys(nearby))[:_MOST_FILES_PARSED], sources)
        for name in called:
            for path, function in defined[name] if len(defined[name]) <= _MOST_NAMESAKES else ():
                yield FileLines(path, frozenset(_around(sources.source(path), function.line)))
    for file in changed:
        if file.role == "source":
            yield from _callers(file, searched, sources)


def _callers(file: ChangedFile, searched: list[str], sources: ProjectSources) -> Iterator[FileLines]:
    module, own = module_name(file.path), _functions_by_name([file.path], sources)
    names = [function.name for function in file.functions if len(own[function.name]) <= _MOST_NAMESAKES]
    users = (
        path
        for path in searched
        if path != file.path and module in (text := sources.text(path)) and any(map(text.__contains__, names))
    )
    paths = [file.path, *islice(users, _MOST_FILES_PARSED)]
    for name in dict.fromkeys(names):
        calls = ((path, call) for path in paths for call in sources.source(path).calls if call.name == name)
        for path, call in islice(calls, _MOST_CALLERS):
            yield FileLines(path, frozenset(_around(sources.source(path), call.first_line)))


def _functions_by_name(paths: list[str], sources: ProjectSources) -> dict[str, list[tuple[str, Definition]]]:
    found = defaultdict(list)
    for path in paths:
        for function in sources.source(path).functions:
            # What is defined inside a function or test cannot be called from elsewhere.
            if all(parent.kind == "group" for parent in function.parents):
                found[function.name].append((path, function))
    return found


def _around(source: Source, line: int) -> set[int]:
    """The function that holds a line, or the lines beside it, with the first line of what encloses that."""
    function = source.function_at(line)
    heads = {holder.line for holder in source.definitions if holder.first_line <= line <= holder.last_line}
    if function and function.last_line - function.first_line < _LONG_FUNCTION_LINES:
        return heads | set(range(function.first_line, function.last_line + 1))
    return heads | set(range(line - _LINES_AROUND, line + _LINES_AROUND + 1))
