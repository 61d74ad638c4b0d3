"""What a source file is made of, whatever its language and however it was read."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from tree_sitter import Node

# A group is whatever gives its name to the definitions inside it: a class, a module or a `describe` block.
Kind = Literal["function", "group", "test", "subtest"]

_SKIP = re.compile(
    rb"skip|xfail|expectedFailure|\.todo\b|\.runIf\b|\bx(?:it|test|describe)\b|[@\[](?:Disabled|Ignore)\b"
    rb"|#\[.{0,200}\bignore\b",
    re.IGNORECASE,
)
_TEST_MARK = re.compile(rb"[@\[][\w:.]{0,80}(?:[Tt]est|Fact|Theory)")


class Extent(TypedDict):
    """The arguments that say where a part lies."""

    first_line: int
    last_line: int
    start_byte: int
    end_byte: int


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Part:
    """A stretch of a file. Lines count from 1 and include the last; the bytes are those of `Source.data`."""

    first_line: int
    last_line: int
    start_byte: int
    end_byte: int
    # The definitions around it, outermost first.
    parents: tuple[Definition, ...] = field(default=(), repr=False)
    nodes: tuple[Node, ...] = field(default=(), repr=False)

    def holds(self, other: Part) -> bool:
        """Whether the other part lies within this one."""
        return self.start_byte <= other.start_byte and other.end_byte <= self.end_byte


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Call(Part):
    """A call, with the names that lead to its function: `expect.not.toBe` for `expect(a).not.toBe(b)`."""

    callee: str

    @property
    def name(self) -> str:
        """The function's own name."""
        return self.callee.rpartition(".")[2]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Definition(Part):
    """A function, group or test. Its range includes the comments and decorators above it; `line` is its own.

    Where a title is computed, the name holds `${name}` or `${...}` in place of each computed piece.
    """

    kind: Kind
    name: str
    line: int
    decorators: tuple[str, ...] = ()
    comments: str = ""
    docstring: str = ""
    # A runner reports a table-driven test once for each row.
    is_table: bool = False
    # The type of a method that is declared outside it, as in Go.
    owner: str = ""
    body: Node | None = field(default=None, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        """Its name after those of what encloses it. A runner leaves out a helper that declares tests."""
        parents = [parent for parent in self.parents if self.kind == "function" or parent.kind != "function"]
        return (*(parent.name for parent in parents), *filter(None, [self.owner]), self.name)

    @property
    def qualified_name(self) -> str:
        """The name as a traceback would give it, such as `Cart.total`."""
        return ".".join(self.names)


class Source(ABC):
    """One file's code. Every list is in file order. `text` and `data` have LF line ends and no BOM."""

    def __init__(self, text: str, is_test_file: bool) -> None:
        self.text = text
        self.data = text.encode(errors="backslashreplace")
        self.is_test_file = is_test_file

    @property
    @abstractmethod
    def definitions(self) -> list[Definition]:
        """The functions, groups, tests and subtests, at any depth."""

    @property
    @abstractmethod
    def calls(self) -> list[Call]:
        """The calls of functions, methods, constructors and macros."""

    @property
    @abstractmethod
    def assertions(self) -> list[Part]:
        """The statements and calls that fail a test when something is not as expected."""

    @property
    @abstractmethod
    def comments(self) -> list[Part]:
        """The comments."""

    @property
    @abstractmethod
    def imports(self) -> list[Part]:
        """The imports at the top level, and directly within a group of tests."""

    @property
    @abstractmethod
    def statements(self) -> list[Part]:
        """The other statements there that are not tests, such as helpers, fixtures and constants.

        A loop or helper that declares tests is among them: take its digest `without` the tests.
        """

    @property
    @abstractmethod
    def has_errors(self) -> bool:
        """Whether the grammar could not read some of the file. There, layout and comments count as edits."""

    @abstractmethod
    def digest(self, part: Part | None = None, *, without: Iterable[Part] = ()) -> str:
        """A fingerprint of a part, or of the whole file, that a formatter does not change.

        That of a part also covers the heads of the groups around it, since `describe.skip` or a class's
        decorator changes what a test does.
        """

    @cached_property
    def tests(self) -> list[Definition]:
        """The tests, without their subtests."""
        return [definition for definition in self.definitions if definition.kind == "test"]

    @cached_property
    def functions(self) -> list[Definition]:
        """The functions and methods that are not tests."""
        return [definition for definition in self.definitions if definition.kind == "function"]

    def function_at(self, line: int) -> Definition | None:
        """The innermost function, test or subtest that holds a line."""
        for definition in reversed(self.definitions):
            if definition.kind != "group" and definition.first_line <= line <= definition.last_line:
                return definition
        return None

    def text_of(self, part: Part) -> str:
        """The part as it is written."""
        return self.data[part.start_byte : part.end_byte].decode(errors="replace")

    @property
    def asks_for_skips(self) -> bool:
        """Whether the code, apart from its comments, may mark some test to be skipped."""
        starts = [0, *(comment.end_byte for comment in self.comments)]
        ends = [*(comment.start_byte for comment in self.comments), len(self.data)]
        return any(_SKIP.search(self.data, start, end) for start, end in zip(starts, ends, strict=True))

    @property
    def may_mark_tests(self) -> bool:
        """A quick look, with no parsing, for an attribute that makes a test outside a test file."""
        return _TEST_MARK.search(self.data) is not None

    @cached_property
    def note_lines(self) -> set[int]:
        """The lines that speak about the code below them: whole comments, and notes on the whole file."""
        comments = (
            comment
            for comment in self.comments
            if not self.data[self._line_starts[comment.first_line - 1] : comment.start_byte].strip()
        )
        return {
            line
            for part in (*comments, *self._file_notes)
            for line in range(part.first_line, part.last_line + 1)
        }

    @property
    def _file_notes(self) -> list[Part]:
        return []

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(line_end.end() for line_end in re.finditer(b"\n", self.data))]

    def _line_of(self, byte: int) -> int:
        return bisect_right(self._line_starts, byte)
