"""Find a failing test in the project, and the functions that it calls, in any of the usual languages.

This reads layout, not syntax: a definition runs for as long as its body is indented.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Evidence
from vcsdd.workspace.config import Config
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import read_bytes

if TYPE_CHECKING:
    from vcsdd.codebase.files import Roles

MAX_SOURCE_BYTES = 2**20
MAX_FILES_SEARCHED = 5000
MAX_PASSAGE_LINES = 120
MAX_LINE_CHARACTERS = 400
MAX_CALLED_FUNCTIONS = 5
_MAX_NAMES = 40
_LINES_AROUND = 8

_MODIFIERS = r"(?:(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|static|async|unsafe) )*"
_DEFINITION = re.compile(
    rf"\s*+{_MODIFIERS}(?:"
    r"(?:def|class|function\*?|(?:const )?fn|fun|func(?: \([^()]*\))?) (?:self\.)?(\w+)"
    r"|(?:const|let|var) (\w+)(?::[^=]+)? = (?:async )?(?:function\b|\([^=]*\)[^=]*=>|\w+ =>)"
    # A method, as JavaScript, Java and C write one.
    r"|(?!(?:if|else|for|while|switch|catch|return|match)\b)(?:[\w<>\[\],]+ )?(\w+)\([^()'\"]*\)[^()=;]*\{$)"
)
_TEST_BLOCK = re.compile(r"\s*(?:it|test)(?:\.\w+)*\(")
_CALL = re.compile(r"\b([^\W\d]\w*+)\(")
_ANNOTATIONS = ("#", "//", "/*", "*", "@")
_SCRIPTS = frozenset({".cjs", ".js", ".jsx", ".mjs", ".mts", ".svelte", ".ts", ".tsx", ".vue"})
# A project's own `get` or `append` is seldom the one that a test calls.
_COMMON_NAMES = frozenset({*dir(str), *dir(list), *dir(dict), "len", "list", "new", "print", "run", "test"})


@dataclass(frozen=True, slots=True)
class Passage:
    """Lines of a file, from line `start`. `name` is that of the definition, when the passage is one."""

    path: str
    start: int
    lines: tuple[str, ...]
    name: str = ""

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
            f"{number:>4}  {line}".rstrip() for number, line in enumerate(self.lines, self.start)
        )


class Code:
    """The project's own files, read on demand. What git ignores, and any `.env` file, is never read."""

    def __init__(self, root: Path, config: Config) -> None:
        self._root = root
        self._config = config
        self._texts: dict[str, str] = {}
        self._split: dict[str, list[str]] = {}

    @cached_property
    def _files(self) -> dict[str, None]:
        from vcsdd.codebase.files import project_files

        own = project_files(self._root)
        return dict.fromkeys(path for path in own if not path.rpartition("/")[2].startswith(".env"))

    @cached_property
    def _roles(self) -> "Roles":
        from vcsdd.codebase.files import Roles

        return Roles(self._config)

    def is_test(self, path: str) -> bool:
        return self._roles.of(path) == "test"

    def has_module(self, module: str) -> bool:
        """Whether an import's first name is that of one of the project's own files or folders."""
        name = re.split(r"[./:]", module)[0]
        return any(f"/{name}/" in f"/{path.rpartition('.')[0]}/" for path in self._files)

    def resolve(self, written: str) -> str | None:
        """The project's file that a path means, even an absolute one from another machine."""
        parts = written[-1000:].replace("\\", "/").removeprefix("./").split("/")
        is_absolute = not parts[0] or parts[0].endswith(":")
        endings = ("/".join(parts[start:]) for start in range(len(parts) if is_absolute else 1))
        return next((ending for ending in endings if ending in self._files), None)

    def cited(self, place: Evidence) -> Passage | None:
        """Just the lines that `place` names."""
        if not place.start_line:
            return None
        return self._passage(place.path, place.start_line - 1, place.end_line or place.start_line)

    def around(self, place: Evidence) -> Passage | None:
        """The definition that holds `place`, or else the lines near it."""
        lines, index = self._lines(place.path), (place.start_line or 1) - 1
        if not 0 <= index < len(lines):
            return None
        end = max(index + 1, place.end_line or 0)
        start = _enclosing_start(lines, index) if place.start_line else None
        if start is None:
            return self._passage(place.path, index - _LINES_AROUND, end + _LINES_AROUND)
        return self._passage(place.path, start, max(end, _end(lines, start)), _defined(lines[start]))

    def comments_above(self, passage: Passage) -> str:
        """Where a test or a function often names its requirement."""
        lines, start = self._lines(passage.path), passage.start - 1
        first = start
        while first > max(0, start - _LINES_AROUND) and lines[first - 1].lstrip().startswith(_ANNOTATIONS):
            first -= 1
        return "\n".join(lines[first:start])

    def called_from(self, place: Evidence) -> list[Passage]:
        """The project's functions that the test at `place` calls, those nearest before the failure first."""
        test = self.around(place)
        if test is None:
            return []
        failing = (place.start_line or test.start) - test.start
        names = _calls([*reversed(test.lines[: failing + 1]), *test.lines[failing + 1 :]])
        names = [name for name in names if name != test.name]
        found: list[Passage] = []
        # `names` grows as it is walked: a helper of the test is looked through, to what it calls.
        for name in names:
            definition = self._definition(name, test.path)
            if definition and self.is_test(definition.path):
                further = [call for call in _calls(list(definition.lines)) if call not in names]
                names += further[: _MAX_NAMES - len(names)]
            elif definition:
                found.append(definition)
        # A test builds its objects in order to call their methods.
        found.sort(key=lambda passage: "class" in passage.lines[0].split())
        return found[:MAX_CALLED_FUNCTIONS]

    def _definition(self, name: str, caller: str) -> Passage | None:
        """The definition in the file closest to the caller, or None when there is no telling which."""
        ranked: dict[int, list[Passage]] = {}
        for path in self._same_language(caller):
            if name in self._text(path) and (path == caller or not self.is_test(path)):
                for passage in self._definitions(name, path):
                    ranked.setdefault(self._distance(path, caller), []).append(passage)
                    break
        nearest = min(ranked, default=None)
        if nearest is None or len(ranked[nearest]) > 1 or (nearest > 1 and name in _COMMON_NAMES):
            return None
        return ranked[nearest][0]

    def _definitions(self, name: str, path: str) -> Iterator[Passage]:
        lines = self._lines(path)
        for index, line in enumerate(lines):
            if name in line and _defined(line) == name:
                yield Passage(path, index + 1, tuple(lines[index : _end(lines, index)]), name)

    def _distance(self, path: str, caller: str) -> int:
        """0 for the caller's own file, 1 for one that it names, 2 for one beside it, else 3."""
        file = PurePosixPath(path)
        module = file.parent.name if file.stem in ("__init__", "index", "lib", "mod") else file.stem
        if path == caller:
            return 0
        if re.search(
            rf"\b(?:import|from|use|require)\b.{{0,200}}\b{re.escape(module)}\b", self._text(caller)
        ):
            return 1
        return 2 if file.parent == PurePosixPath(caller).parent else 3

    def _same_language(self, caller: str) -> list[str]:
        suffix = PurePosixPath(caller).suffix
        suffixes = tuple(_SCRIPTS) if suffix in _SCRIPTS else (suffix,)
        return [path for path in self._files if suffix and path.endswith(suffixes)][:MAX_FILES_SEARCHED]

    def _passage(self, path: str, start: int, end: int, name: str = "") -> Passage | None:
        start = max(0, start)
        lines = self._lines(path)[start : min(end, start + MAX_PASSAGE_LINES)]
        return Passage(path, start + 1, tuple(lines), name) if lines else None

    def _text(self, path: str) -> str:
        if path not in self._texts:
            try:
                data = read_bytes(self._root / path, MAX_SOURCE_BYTES) if path in self._files else b""
            except InputError:
                data = b""
            self._texts[path] = source_text(data)
        return self._texts[path]

    def _lines(self, path: str) -> list[str]:
        if path not in self._split:
            lines = self._text(path).rstrip().split("\n") if self._text(path) else []
            self._split[path] = [line[:MAX_LINE_CHARACTERS].rstrip() for line in lines]
        return self._split[path]


def _defined(line: str) -> str:
    found = _DEFINITION.match(line)
    return found[found.lastindex or 0] if found else ""


def _calls(lines: list[str]) -> list[str]:
    code = (line for line in lines if not line.lstrip().startswith(("#", "//")))
    return list(dict.fromkeys(name for line in code for name in _CALL.findall(line)))[:_MAX_NAMES]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _enclosing_start(lines: list[str], index: int) -> int | None:
    depth = MAX_LINE_CHARACTERS
    for above in range(index, max(-1, index - MAX_PASSAGE_LINES), -1):
        line = lines[above]
        # A closing bracket may end a signature that is spread over several lines.
        if line and _indent(line) < depth and not line.lstrip().startswith(")"):
            if _defined(line) or _TEST_BLOCK.match(line):
                return above
            depth = _indent(line)
    return None


def _end(lines: list[str], start: int) -> int:
    end = start + 1
    for index in range(start + 1, min(len(lines), start + MAX_PASSAGE_LINES)):
        line = lines[index]
        if not line:
            continue
        if _indent(line) < _indent(lines[start]):
            break
        if _indent(line) == _indent(lines[start]) and not line.lstrip().startswith((")", "}", "{", "]")):
            break
        end = index + 1
    return end
