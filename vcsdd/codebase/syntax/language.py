"""The description of a language: which of its grammar's nodes mean what."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.source import Definition, Kind

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

# What stands for a node in a digest: another node, a token, or several pieces that belong together.
Piece: TypeAlias = "Node | str | Sequence[Piece]"
Parents: TypeAlias = tuple[Definition, ...]

NOTHING = re.compile(r"(?!)")


class Unordered(list[Piece]):
    """Pieces whose order means nothing, such as the imports that a formatter sorts."""


class Declared(NamedTuple):
    """What a node defines."""

    kind: Kind
    name: str
    # The statements of a group, where they are not in the node's `body` field.
    body: Node | None = None
    docstring: str = ""
    is_table: bool = False
    # The type of a method that is declared outside it.
    owner: str = ""


@dataclass(frozen=True, kw_only=True)
class Language:
    """One grammar and its meaning. Every collection holds node types, and every mapping is keyed by them."""

    # Dialects that import one another, such as JavaScript and TypeScript, share a family.
    family: str
    suffixes: tuple[str, ...]
    # The grammar's module, and the function in it that gives the grammar.
    grammar: tuple[str, str]
    behaviour: Behaviour
    # What stands between a group's name and a test's in the id of a test.
    name_joint: str = "::"
    # One error stops every test in this much of the code from running.
    built_together: Literal["file", "folder", "project"] = "file"
    # Respells valid code that the grammar cannot read, and keeps every byte's position.
    respell: Callable[[bytes], bytes] = bytes
    # Where the code lies within markup, this gives the language that reads one such file, from its data.
    embedded: Callable[[bytes], Language] | None = None
    # The words around that file's code, which count in the digest of the whole file.
    markup: str = ""
    definitions: Mapping[str, Callable[[Node, Parents], Declared | None]]
    calls: Collection[str]
    # The calls that the grammar leaves as bare tokens within a node, each as its name and its arguments.
    unparsed_calls: Mapping[str, Callable[[Node], Iterable[tuple[Node, Node]]]] = field(default_factory=dict)
    # It is searched for in `Call.callee`.
    asserting_call: re.Pattern[str]
    asserting_statements: Collection[str] = ()
    is_import: Callable[[Node], bool]
    comments: Collection[str] = ("comment",)
    # A statement that says something of all the tests in its file, such as a docstring.
    is_note: Callable[[Node], bool] | None = None
    # A comment that changes what runs.
    directive: re.Pattern[str] = NOTHING
    decorators: Collection[str] = ()
    # The decorators that make a function a test, and those that run it once for each row of a table.
    test_decorator: re.Pattern[str] = NOTHING
    table_decorator: re.Pattern[str] = NOTHING
    # Nodes that wrap a definition and count as a part of it, such as `export`.
    wrappers: Collection[str] = ()
    # Nodes that a digest leaves out.
    layout: Collection[str] = ()
    # For each node that can be written in several ways, the one form that a digest takes.
    canonical: Mapping[str, Callable[[Node], Piece]] = field(default_factory=dict)

    @property
    def has_test_attribute(self) -> bool:
        """Whether a test can stand outside a test file."""
        return self.test_decorator is not NOTHING

    def parse(self, data: bytes) -> tree_sitter.Tree:
        """Parse UTF-8 code. The first call loads the parser and this grammar."""
        import tree_sitter

        buffer = bytearray(self.respell(data))
        tree = tree_sitter.Parser(_load(*self.grammar)).parse(buffer)
        # Nodes take their text from the buffer, and must give it as it was written.
        buffer[:] = data
        return tree


@cache
def _load(module: str, function: str) -> tree_sitter.Language:
    import tree_sitter

    return tree_sitter.Language(getattr(import_module(module), function)())
