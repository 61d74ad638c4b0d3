"""The records of mutation: an edit to a tree, the mutant that it gives, and what was left alone."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.expressions import statement_around

if TYPE_CHECKING:
    from tree_sitter import Node

    from vcsdd.codebase.mutants.sites import Site


class Rank(IntEnum):
    """How likely an edit is to give a wrong result, rather than the same result or a crash."""

    TELLING = 0
    LIKELY = 1
    SUBTLE = 2
    DOUBTFUL = 4
    # It assumes a type that the code does not state.
    GUESS = 5


@dataclass(frozen=True, slots=True)
class NodeEdit:
    """Other code in place of one node."""

    node: Node
    replacement: str
    kind: str
    rank: Rank


@dataclass(frozen=True, slots=True, kw_only=True)
class Mutant:
    """One wrong version of a file. Outside any function, `function` is empty and its lines are its own."""

    path: str
    line: int
    last_line: int
    function: str
    function_lines: range
    statement_lines: range
    kind: str
    original: str
    replacement: str
    rank: Rank
    # The characters before it on its line.
    column: int
    unmutated_text: str = field(repr=False)

    @classmethod
    def of(cls, path: str, text: str, site: Site, edit: NodeEdit) -> Mutant:
        """The mutant that an edit makes of a file's text."""
        node, function = edit.node, site.function
        line, last_line = site.source.lines_of(node)
        line_start = site.source.data.rfind(b"\n", 0, node.start_byte) + 1
        around = (function.first_line, function.last_line) if function else (line, last_line)
        first_of_statement, last_of_statement = site.source.lines_of(statement_around(node))
        return cls(
            path=path,
            line=line,
            last_line=last_line,
            function=function.qualified_name if function else "",
            function_lines=range(around[0], around[1] + 1),
            statement_lines=range(first_of_statement, last_of_statement + 1),
            kind=edit.kind,
            original=nodes.text(node),
            replacement=edit.replacement,
            rank=edit.rank,
            column=len(site.source.data[line_start : node.start_byte].decode(errors="replace")),
            unmutated_text=text,
        )

    @property
    def location(self) -> str:
        """`path:line`."""
        return f"{self.path}:{self.line}"

    @property
    def diff(self) -> str:
        """The change on one line."""
        return " ".join(f"{self.original} -> {self.replacement}".split())

    @property
    def text(self) -> str:
        """The whole mutated file, with its own line ends. Later code is never moved up a line."""
        body = self.unmutated_text.removeprefix("\ufeff")
        mark = self.unmutated_text[: len(self.unmutated_text) - len(body)]
        # Lines and their ends alternate.
        pieces = re.split(r"(\r\n|\r|\n)", body)
        first, last = 2 * (self.line - 1), 2 * (self.last_line - 1)
        old = "\n".join(pieces[first : last + 1 : 2])
        new = old[: self.column] + self.replacement + old[self.column + len(self.original) :]
        new += "\n" * (old.count("\n") - new.count("\n"))
        line_end = pieces[1] if len(pieces) > 1 else "\n"
        return "".join([mark, *pieces[:first], new.replace("\n", line_end), *pieces[last + 1 :]])


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Code that was not mutated, with a reason such as "it starts a process (subprocess.run)"."""

    location: str
    function: str
    reason: str
    # Otherwise it is only a value, such as an address.
    is_whole_function: bool = False


@dataclass(frozen=True, slots=True)
class FileMutants:
    """A file's mutants, the most telling first, and the code that was left alone."""

    mutants: list[Mutant]
    left_out: list[LeftOut]
