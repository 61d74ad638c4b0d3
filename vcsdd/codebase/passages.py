"""Show the code around a place in the project, and find the functions that a failing test calls."""

import re
from collections.abc import Collection
from functools import cache, cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.sources import Function, ProjectSources
from vcsdd.codebase.syntax import Definition, language_of
from vcsdd.pipeline.findings import Evidence

MAX_FILES_SEARCHED = 5000
MAX_PASSAGE_LINES = 120
MAX_LINE_CHARACTERS = 400
MAX_CALLED_FUNCTIONS = 5
_MAX_NAMES = 40
_MAX_NAMED, _MAX_NAMESAKES = 8, 3
_LINES_AROUND = 8
_LINES_NEAR = 2
_LONGEST_UNABRIDGED = 30
_DOCSTRING_LINES = 3
# A project's own `get` or `append` is seldom the one that a test calls.
_COMMON_NAMES = frozenset({*dir(str), *dir(list), *dir(dict), "len", "list", "new", "print", "run", "test"})


class Passage(NamedTuple):
    """Lines of a file, from line `start`. `name` is that of the definition, when the passage is one."""

    path: str
    start: int
    lines: tuple[str, ...]
    name: str = ""
    # The numbers of the lines that are left out when it is shown.
    omitted: frozenset[int] = frozenset()

    @property
    def location(self) -> str:
        return f"{self.path}:{self.start}"

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def holds(self, place: Evidence) -> bool:
        return place.path == self.path and 0 <= (place.start_line or 0) - self.start < len(self.lines)

    @property
    def numbered(self) -> str:
        return "\n".join(
            "   …" if number in self.omitted else f"{number:>4}  {line}".rstrip()
            for number, line in enumerate(self.lines, self.start)
            if not self.omitted.issuperset((number - 1, number))
        )


class Code(ProjectSources):
    """The project's code, as the passages that explain a failure or a finding."""

    def has_module(self, module: str) -> bool:
        """Whether an import's first name is that of one of the project's own files or folders."""
        name = re.split(r"[./:]", module)[0]
        return any(f"/{name}/" in f"/{path.rpartition('.')[0]}/" for path in self.files)

    def resolve(self, written: str) -> str | None:
        """The file that a cited path means, if it is one of those that may be read."""
        if written in self.files:
            return written
        found = self.paths.cited(written)
        name = found.relative_to(self.paths.root).as_posix() if found else None
        return name if name in self.files else None

    @cached_property
    def paths(self) -> ProjectPaths:
        return ProjectPaths(self.root)

    def cited(self, place: Evidence) -> Passage | None:
        """Just the lines that `place` names."""
        if not place.start_line:
            return None
        return self._passage(place.path, place.start_line - 1, place.end_line or place.start_line)

    def around(self, place: Evidence) -> Passage | None:
        """The definition that holds `place`, or else the lines near it."""
        line = place.start_line or 1
        if not 0 < line <= len(self._lines(place.path)):
            return None
        end = max(line, place.end_line or 0)
        holder = self._holder(place)
        if holder is None or line - holder.line >= MAX_PASSAGE_LINES:
            return self._passage(place.path, line - 1 - _LINES_AROUND, end + _LINES_AROUND)
        name = holder.name if holder.name.isidentifier() else ""
        passage = self._passage(place.path, min(line, holder.line) - 1, max(end, holder.last_line), name)
        return passage and passage._replace(omitted=_rest_of_docstring(holder))

    def comments_above(self, passage: Passage) -> str:
        """The comments and decorators of a definition, where it often names its requirement."""
        for definition in self.source(passage.path).definitions:
            if definition.line == passage.start:
                return "\n".join([definition.comments, *definition.decorators])
        return ""

    def whole(self, function: Function) -> Passage:
        """A function from its first line to its last, however long it is, but for a long docstring."""
        path, definition = function
        lines = self._lines(path)[definition.line - 1 : definition.last_line]
        return Passage(
            path, definition.line, _shortened(lines), definition.name, _rest_of_docstring(definition)
        )

    def abridged(self, function: Function, lines_run: Collection[int]) -> Passage:
        """Of a long function, only its signature and what is near the lines that ran, if those are known."""
        passage, definition = self.whole(function), function.definition
        if not lines_run or len(passage.lines) - len(passage.omitted) <= _LONGEST_UNABRIDGED:
            return passage
        body = definition.body.start_point.row + 1 if definition.body else definition.line
        near = {line + step for line in lines_run for step in range(-_LINES_NEAR, _LINES_NEAR + 1)}
        unrun = set(range(body + 1, definition.last_line + 1)) - near
        # An ellipsis in place of one line would save nothing.
        return passage._replace(
            omitted=passage.omitted | {line for line in unrun if {line - 1, line + 1} & unrun}
        )

    def named(self, names: Collection[str]) -> list[Passage]:
        """A few whole functions for each name, which may be qualified, as in `Cart.total`."""
        found: list[Passage] = []
        for name in islice(names, _MAX_NAMED):
            words = re.findall(r"\w+", name.partition("(")[0])
            functions = list(self.functions_named(words[-1:]))
            exact = [own for own in functions if list(own.definition.names[-2:]) == words[-2:]]
            found += map(self.whole, (exact or functions)[:_MAX_NAMESAKES])
        return [passage for passage in found if passage.lines]

    def imports_of(self, path: str) -> Passage | None:
        """The imports of a file, without the code between them."""
        parts = self.source(path).imports
        lines = sorted({line for part in parts for line in range(part.first_line, part.last_line + 1)})
        passage = self._passage(path, lines[0] - 1, lines[-1]) if lines else None
        return passage and passage._replace(omitted=frozenset(range(lines[0], lines[-1])).difference(lines))

    def function_at(self, path: str, line: int) -> Function | None:
        """The innermost function that holds a line, unless that is test code."""
        definition = None if self.is_test(path) else self.source(path).function_at(line)
        return Function(path, definition) if definition and definition.kind == "function" else None

    def is_in_test(self, place: Evidence) -> bool:
        """Whether a place is in a test file, or in a test that stands among the source code."""
        if self.is_test(place.path):
            return True
        holder = self.source(place.path).function_at(place.start_line or 0)
        return holder is not None and holder.kind != "function"

    def same_language(self, path: str) -> list[str]:
        """The files into which the code of this one can call."""
        return [other for other in self.files if _family(other) == _family(path)][:MAX_FILES_SEARCHED]

    def called_from(self, place: Evidence) -> list[Function]:
        """The project's functions that the test at `place` calls, those nearest before the failure first."""
        test = self.around(place)
        if test is None:
            return []
        failing = place.start_line or test.start
        names = self._calls(test.path, failing, test.start, test.start + len(test.lines) - 1)
        names = [name for name in names if name != test.name]
        imported = imported_names(test.path, self.source(test.path))
        found: list[Function] = []
        # `names` grows as it is walked: a helper of the test is looked through, to what it calls.
        for name in names:
            for path, definition in self._nearest_definition(name, test.path, imported):
                if self.is_test(path):
                    calls = self._calls(path, 0, definition.line, definition.last_line)
                    names += [call for call in calls if call not in names][: _MAX_NAMES - len(names)]
                else:
                    found.append(Function(path, definition))
        # A test builds its objects in order to call their methods.
        return sorted(found, key=lambda called: called.definition.kind == "group")[:MAX_CALLED_FUNCTIONS]

    def _holder(self, place: Evidence) -> Definition | None:
        """The innermost definition around a line. A subtest is shown with the test that sets it up."""
        line = place.start_line or 0
        for definition in reversed(self.source(place.path).definitions):
            if definition.kind != "subtest" and definition.first_line <= line <= definition.last_line:
                return definition
        return None

    def _calls(self, path: str, failing: int, first: int, last: int) -> list[str]:
        """The names that these lines call: from the failing line upward, and then those after it."""
        calls = [call for call in self.source(path).calls if first <= call.first_line <= last]
        calls.sort(key=lambda call: (call.first_line > failing, abs(call.first_line - failing)))
        return list(dict.fromkeys(call.name for call in calls if call.name))[:_MAX_NAMES]

    def _nearest_definition(self, name: str, caller: str, imported: set[str]) -> list[tuple[str, Definition]]:
        """The definition in the file closest to the caller, or nothing when there is no telling which."""
        folder = PurePosixPath(caller).parent
        holders = [path for path in self.same_language(caller) if name in self.text(path)]
        others = [path for path in holders if path != caller and not self.is_test(path)]
        circles = [[caller], [path for path in others if module_name(path) in imported]]
        if name not in _COMMON_NAMES:
            circles += [[path for path in others if PurePosixPath(path).parent == folder], others]
        for circle in circles:
            defined = ((path, found) for path in circle if (found := self._definition_in(path, name)))
            if nearest := list(islice(defined, 2)):
                return nearest if len(nearest) == 1 else []
        return []

    def _definition_in(self, path: str, name: str) -> Definition | None:
        for definition in self.source(path).definitions:
            # A block of tests is often titled with the name of the function that it tests.
            is_title = definition.kind != "function" and self.is_test(path)
            if definition.name == name and not is_title:
                return definition
        return None

    def _passage(self, path: str, start: int, end: int, name: str = "") -> Passage | None:
        start = max(0, start)
        lines = self._lines(path)[start : min(end, start + MAX_PASSAGE_LINES)]
        return Passage(path, start + 1, _shortened(lines), name) if lines else None

    def _lines(self, path: str) -> list[str]:
        return self.quotable_text(path).rstrip().split("\n") if self.quotable_text(path) else []


def _rest_of_docstring(definition: Definition) -> frozenset[int]:
    """The lines of a docstring between its first few and its last."""
    statements = definition.body.named_children if definition.docstring and definition.body else []
    node = next((statement for statement in statements if not statement.is_extra), None)
    return frozenset(
        range(node.start_point.row + 1 + _DOCSTRING_LINES, node.end_point.row + 1) if node else ()
    )


def _shortened(lines: list[str]) -> tuple[str, ...]:
    return tuple(line[:MAX_LINE_CHARACTERS].rstrip() for line in lines)


@cache
def _family(path: str) -> str:
    """What files share when one can call into the other."""
    language = language_of(path)
    return language.family if language else PurePosixPath(path).suffix or path
