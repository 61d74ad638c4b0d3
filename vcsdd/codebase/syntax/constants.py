"""Read the values that are written out in code, in any language that has a `Behaviour`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from vcsdd.codebase.syntax.expressions import descendants, split_quotes, unwrapped
from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.nodes import first_field, operands, text

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_VARIABLES = ("identifier", "shorthand_property_identifier", "this", "self", "instance_variable")


class Value(NamedTuple):
    """One literal, spelled the same whatever its quotes and layout. `kind` is text, number or word."""

    kind: str
    spelling: str


def value_of(node: Node, language: Language) -> Value | None:
    """The value of a string, a number, a truth or the word for nothing."""
    behaviour = language.behaviour
    if node.type in behaviour.strings or node.type in behaviour.characters:
        is_computed = any(child.type in behaviour.interpolations for child in node.children)
        if is_computed or not (quoted := split_quotes(node)):
            return None
        is_raw = "r" in quoted[0].lower() or node.type.startswith("raw")
        plain = re.sub(r"\\([ntr\n'\"\\])", lambda escape: _ESCAPES.get(escape[1], escape[1]), quoted[1])
        return Value("text", quoted[1] if is_raw else plain)
    if node.type in behaviour.numbers:
        return Value("number", re.sub(r"_|\.0*$", "", text(node)))
    is_word = not node.named_child_count and text(node) in (*behaviour.truths, *behaviour.nothing)
    return Value("word", text(node).lower()) if is_word else None


def literals_in(node: Node, language: Language) -> Iterator[tuple[Node, Value]]:
    """Each literal within a node, in file order."""
    pending = [node]
    while pending:
        if value := value_of(inner := pending.pop(), language):
            yield inner, value
        else:
            pending += reversed(inner.named_children)


def constant_in(node: Node, language: Language) -> list[Value]:
    """The literals of an expression that uses no variable, such as `[1, 2]` or `Money(5)`, or else none."""
    names = (inner for inner in descendants(node) if inner.type in _VARIABLES)
    if any(not (value_of(name, language) or _is_label(name, language)) for name in names):
        return []
    return [value for _, value in literals_in(node, language)]


def bound_value(binding: Node) -> Node | None:
    """The expression that a binding gives to its name."""
    value = first_field(binding, "right", "value") or next(iter(operands(binding)[1:][-1:]), None)
    return unwrapped(value) if value else None


def _is_label(name: Node, language: Language) -> bool:
    """Whether a name stands for a function, a type or a field, and so for no value."""
    holder = name.parent
    if holder is None:
        return False
    if holder.type == "literal_element" and holder.parent and holder.parent.type in language.behaviour.pairs:
        return holder.start_byte == holder.parent.start_byte
    if holder.type == "scoped_identifier" or name == first_field(holder, "attribute"):
        return True
    is_called = holder.type in language.calls and name == first_field(
        holder, "function", "constructor", "macro"
    )
    return is_called or (holder.type == "keyword_argument" and name == first_field(holder, "name"))
