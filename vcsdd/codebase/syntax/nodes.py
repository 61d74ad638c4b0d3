"""Ways to read a node that several languages share."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax.language import Declared, Parents, Piece
from vcsdd.codebase.syntax.source import Kind

if TYPE_CHECKING:
    from tree_sitter import Node

# In `a.b`, the grammars keep `b` in one of the first fields, and `a` in one of the second.
_MEMBER_FIELDS = ("attribute", "property", "field", "name", "method")
_OWNER_FIELDS = (
    *("function", "object", "operand", "receiver", "value", "expression"),
    *("path", "constructor", "macro", "type"),
)
_LONGEST_CHAIN = 16
_ESCAPE = re.compile(r"\\(x\w\w|u\w{4}|U\w{8}|[uN]\{[\w -]*\}|.)", re.DOTALL)
_DECIMAL = re.compile(r"([\d_]*)\.([\d_]*)(.*)")


def text(node: Node | None) -> str:
    """The node as it is written, or nothing if it is absent."""
    return (node.text or b"").decode(errors="replace") if node else ""


def name_of(node: Node) -> str:
    """The text of the node's `name` field."""
    return text(node.child_by_field_name("name"))


def words_of_name(name: str) -> list[str]:
    """The words of a name in any case style, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])|[^\W_]+", name)]


def operands(node: Node | None) -> list[Node]:
    """The node's children, without punctuation, keywords and comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_field(node: Node, *fields: str) -> Node | None:
    """The child in the first of the fields that the node has."""
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def callee(call: Node) -> str:
    """The names that lead to the function that a node calls, joined by dots."""
    names: list[str] = []
    link: Node | None = call
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            break
        member = first_field(link, *_MEMBER_FIELDS)
        if member or not link.child_count or link.type == "generic_name":
            names.append(text(member or link).partition("<")[0])
        link = first_field(link, *_OWNER_FIELDS)
    return ".".join(reversed(names))


def defines(kind: Kind) -> Callable[[Node, Parents], Declared]:
    """Describe a node that always defines one kind of thing, which its `name` field names."""
    return lambda node, _parents: Declared(kind, name_of(node))


def is_one_of(*types: str) -> Callable[[Node], bool]:
    """A test for the given node types."""
    return lambda node: node.type in types


def title(argument: Node) -> str:
    """The title that a test's first argument gives, with a placeholder for whatever is computed."""
    pieces = []
    for operand in flattened(
        argument, lambda link: operator_of(link) == "+" or link.type == "chained_string"
    ):
        is_string = "string" in operand.type
        for piece in operand.named_children if is_string else [operand]:
            is_computed = not is_string or piece.type in ("template_substitution", "interpolation")
            pieces.append(
                _placeholder(piece) if is_computed else _ESCAPE.sub(_escaped_character, text(piece))
            )
    # JavaScript escapes a character beyond the first plane as two halves.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _placeholder(computed: Node) -> str:
    """A plain name is kept, since it tells two titles apart. A formatter might respell anything else."""
    return text(computed) if re.fullmatch(r"\$\{[\w.]+\}", text(computed)) else "${...}"


def _escaped_character(escape: re.Match[str]) -> str:
    code = re.fullmatch(r"[xuU]\{?0*((?:10|[\da-fA-F])?[\da-fA-F]{1,4})\}?", escape[1])
    return chr(int(code[1], 16)) if code else {"n": "\n", "t": "\t", "\n": ""}.get(escape[1], escape[1])


def string_token(content: str) -> str:
    """The token for a string's content. The length keeps it from passing for other tokens."""
    return f'"{len(content)}:{content}'


def without_quote_escapes(content: str) -> str:
    """A string's content, less the escapes that follow from its quotes and the case of hexadecimal ones."""
    return _ESCAPE.sub(_canonical_escape, content)


def _canonical_escape(escape: re.Match[str]) -> str:
    if escape[1] in "'\"":
        return escape[1]
    return "\\" + escape[1][0] + escape[1][1:].lower()


def number(node: Node) -> str:
    """One spelling for `1.50E+3` and `1.5e3`. A point stays, since it may make the number a float."""
    written = text(node).lower()
    if written.startswith("0x"):
        return written
    if decimal := _DECIMAL.fullmatch(written):
        written = f"{decimal[1] or 0}.{decimal[2].rstrip('0')}{decimal[3]}"
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", written)


def flattened(node: Node, is_link: Callable[[Node], bool]) -> list[Node]:
    """The operands of a chain such as `a | (b | c)`, where it does not matter how they are grouped."""
    chain: list[Node] = []
    pending = [node]
    while pending:
        operand = pending.pop()
        if is_link(operand) or operand.type == "parenthesized_expression":
            pending += reversed(operand.named_children)
        else:
            chain.append(operand)
    return chain


def operator_of(node: Node) -> str:
    """The text of the node's `operator` field."""
    return text(node.child_by_field_name("operator"))


def without(*tokens: str) -> Callable[[Node], list[Piece]]:
    """The canonical form of a node in which these tokens are optional."""
    return lambda node: [child for child in node.children if child.type not in tokens]


# The tree already says what the parentheses group.
unparenthesized = without("(", ")")
