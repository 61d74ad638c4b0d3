"""Ask what an expression is and where it stands, in any language that has a `Behaviour`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text
from vcsdd.codebase.syntax.source import Definition

if TYPE_CHECKING:
    from tree_sitter import Node

# A node, and the code that is to stand in its place.
Replacement: TypeAlias = "tuple[Node, str]"
# Nodes that only wrap the one within them.
_WRAPPERS = frozenset(
    ("parenthesized_expression", "parenthesized_statements", "expression_list", "argument", "literal_element")
)
_BLOCKS = frozenset(("block", "statement_block", "statement_list", "body_statement", "then", "else"))
_QUOTED = re.compile(r"""([A-Za-z@$]*#*("{3}|'{3}|["'`/]))(.*)(\2[#a-z]*)""", re.DOTALL)


def descendants(node: Node) -> Iterator[Node]:
    """The node and all the named nodes within it, in file order."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def unwrapped(node: Node) -> Node:
    """The expression within any parentheses."""
    while node.type in _WRAPPERS and len(inner := operands(node)) == 1:
        node = inner[0]
    return node


def holder_of(node: Node) -> Node:
    """The node that uses an expression, beyond any parentheses. The root holds itself."""
    holder = node.parent or node
    while holder.type in _WRAPPERS and len(operands(holder)) == 1 and holder.parent:
        holder = holder.parent
    return holder


def statements_of(body: Node | None) -> list[Node]:
    """The statements of a block. Anything else is its own only statement."""
    if body is None:
        return []
    if body.type not in _BLOCKS:
        return [body]
    statements = operands(body)
    return statements_of(statements[0]) if len(statements) == 1 else statements


def statement_around(node: Node) -> Node:
    """The innermost statement that holds a node."""
    while node.parent and node.parent.parent and node.parent.type not in _BLOCKS:
        node = node.parent
    return node


def expression_of(statement: Node) -> Node:
    """The expression that a statement consists of, or else the statement."""
    inner = operands(statement)
    return inner[0] if statement.type == "expression_statement" and len(inner) == 1 else statement


def arguments_of(call: Node) -> list[Node]:
    """The expressions that a call is given."""
    return [unwrapped(argument) for argument in operands(call.child_by_field_name("arguments"))]


def call_around(node: Node, language: Language) -> str:
    """The callee of the call that takes the node as an argument, if there is one."""
    arguments = holder_of(node)
    call = arguments.parent
    is_argument = call and call.type in language.calls and arguments.end_byte == call.end_byte
    return callee(call) if call and is_argument else ""


def bound_name(node: Node, language: Language) -> str:
    """The name that a node gives to a value, if it is a binding."""
    if node.type not in language.behaviour.bindings:
        return ""
    return text(first_field(node, "left", "name", "key", "pattern") or node.named_child(0))


def operator_in(node: Node, language: Language) -> Node | None:
    """The operator of an operation that has two operands."""
    if node.type not in language.behaviour.operations:
        return None
    children = [child for child in node.children if not child.is_extra]
    return children[1] if len(children) == 3 else None


def split_quotes(literal: Node) -> tuple[str, str, str] | None:
    """A string's opening, content and closing, unless it is quoted in some rarer way."""
    quoted = _QUOTED.fullmatch(text(literal))
    return (quoted[1], quoted[3], quoted[4]) if quoted else None


def condition_of(node: Node, language: Language) -> Node | None:
    """The condition, if the node is a branch."""
    if node.type not in language.behaviour.branches:
        return None
    after_if = (child.next_named_sibling for child in node.children if child.type == "if")
    condition = node.child_by_field_name("condition") or next(after_if, None)
    return unwrapped(condition) if condition else None


def returned_values(node: Node, function: Definition | None, language: Language) -> list[Node]:
    """The values that a node returns: those of a return statement, or of a function's last expression."""
    behaviour = language.behaviour
    if node.type in behaviour.returns:
        values = operands(node)
        is_several = len(values) == 1 and values[0].type in ("expression_list", "argument_list")
        return operands(values[0]) if is_several else values
    if function is None or node != function.body:
        return []
    if node.type not in _BLOCKS:
        return [node] if node.parent and node.parent.type == "arrow_function" else []
    last = statements_of(node)[-1:] if behaviour.returns_last else []
    not_values = {*behaviour.returns, *behaviour.updates, "expression_statement", "let_declaration", "rescue"}
    return [value for value in last if value.type not in not_values]


def spliced(data: bytes, replacements: Iterable[Replacement]) -> bytes:
    """A file's bytes with other code in place of some nodes, none of which holds another."""
    for node, code in sorted(replacements, key=lambda pair: -pair[0].start_byte):
        data = data[: node.start_byte] + code.encode(errors="replace") + data[node.end_byte :]
    return data


def next_statement(data: bytes, statement: Node) -> str:
    """What must follow new code that is put in front of a statement."""
    margin = data[data.rfind(b"\n", 0, statement.start_byte) + 1 : statement.start_byte]
    return "; " if margin.strip() else f"\n{margin.decode()}"
