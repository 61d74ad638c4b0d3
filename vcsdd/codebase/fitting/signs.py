"""A sign of fitted code, and what the modules that look for one are given."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from vcsdd.codebase.change import ChangedFile
from vcsdd.codebase.syntax.constants import Value, literals_in
from vcsdd.codebase.syntax.expressions import Replacement, descendants, spliced
from vcsdd.codebase.syntax.nodes import text
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.written_tests import WrittenTest
from vcsdd.pipeline.text import one_line

if TYPE_CHECKING:
    from tree_sitter import Node

_WIDEST_CODE = 70


@dataclass(frozen=True)
class Sign:
    """`seen` says what is true of the code once `tests` have been seen to fail with the `edits`."""

    path: str
    line: int
    code: str
    seen: str
    tests: tuple[str, ...]
    edits: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass
class NewCode:
    """The lines of a source file that a change added or edited, without those of its inline tests."""

    path: str
    source: ParsedSource
    lines: frozenset[int]

    @classmethod
    def among(cls, files: Iterable[ChangedFile]) -> list[NewCode]:
        return [
            cls(file.path, file.new, frozenset(file.lines) - _lines_of_tests(file.new))
            for file in files
            if isinstance(file.new, ParsedSource) and file.lines
        ]

    @cached_property
    def nodes(self) -> list[Node]:
        """The nodes that begin on those lines, in file order."""
        found, pending = [], [self.source.root]
        while pending:
            first, last = self.source.lines_of(node := pending.pop())
            if not (
                node.is_extra
                or self.source.language.is_import(node)
                or self.lines.isdisjoint(range(first, last + 1))
            ):
                found += [node] if first in self.lines else []
                pending += reversed(node.named_children)
        return found

    def is_new(self, node: Node) -> bool:
        return self.line_of(node) in self.lines

    def line_of(self, node: Node) -> int:
        return self.source.lines_of(node)[0]

    def scope_of(self, node: Node) -> Node:
        """The function that holds a node, or else its file."""
        function = self.source.function_at(self.line_of(node))
        return function.nodes[-1] if function else self.source.root

    def sign(
        self, node: Node, seen: str, tests: Iterable[str], edits: Mapping[str, bytes] | None = None
    ) -> Sign:
        line = self.line_of(node)
        return Sign(self.path, line, self.source.text.split("\n")[line - 1], seen, tuple(tests), edits or {})

    def edited(self, replacements: Iterable[Replacement]) -> dict[str, bytes]:
        return {self.path: spliced(self.source.data, replacements)}


@dataclass
class NewTest:
    """A test of the change, with the tables and constants of its file that it names."""

    written: WrittenTest
    source: ParsedSource

    @classmethod
    def among(cls, tests: Iterable[WrittenTest]) -> list[NewTest]:
        return [cls(test, test.source) for test in tests if isinstance(test.source, ParsedSource)]

    @property
    def id(self) -> str:
        return self.written.id

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for part in self.written.definition.nodes for node in descendants(part)]

    @cached_property
    def literals(self) -> list[tuple[Node, Value]]:
        parts = (*self.written.definition.nodes, *self._named_statements())
        return [found for part in parts for found in literals_in(part, self.source.language)]

    @cached_property
    def values(self) -> set[Value]:
        return {value for _, value in self.literals}

    def _named_statements(self) -> Iterator[Node]:
        names = {text(node) for node in self.nodes if "identifier" in node.type}
        for statement in self.source.statements:
            declared = re.findall(r"\w+", re.split(r"[=(:\n]", text(statement.nodes[-1]))[0])[-1:]
            if statement.holds(self.written.definition) or not names.isdisjoint(declared):
                yield statement.nodes[-1]


def quoted(node: Node) -> str:
    """A node's code, to stand in a sentence."""
    return f"`{one_line(text(node), _WIDEST_CODE)}`"


def _lines_of_tests(source: ParsedSource) -> set[int]:
    parts = [test.parents[0] if test.parents else test for test in source.tests]
    return {line for part in parts for line in range(part.first_line, part.last_line + 1)}
