"""The ways to make one node wrong. Each operator looks at a site, and gives edits if they apply to it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vcsdd.codebase.mutants.literals import wrong_characters, wrong_numbers, wrong_strings
from vcsdd.codebase.mutants.records import NodeEdit, Rank
from vcsdd.codebase.mutants.sites import Site, branch_to_nothing, is_message
from vcsdd.codebase.mutants.values import COMPARISONS, filled, kind_of, wrong_returns
from vcsdd.codebase.syntax.expressions import (
    arguments_of,
    condition_of,
    descendants,
    expression_of,
    holder_of,
    operator_in,
    statements_of,
    unwrapped,
)
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text

if TYPE_CHECKING:
    from tree_sitter import Node

_OPPOSITES = [
    *(("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("in", "not in"), ("is", "is not")),
    *(("&&", "||"), ("and", "or"), ("+", "-"), ("+=", "-="), ("<<", ">>"), ("&", "|"), ("&=", "|=")),
]
_OTHER_OPERATOR = {
    **dict(_OPPOSITES),
    **{second: first for first, second in _OPPOSITES},
    "*": "/",
    "/": "*",
    "//": "*",
    "%": "*",
    "**": "*",
    "*=": "/=",
    "/=": "*=",
    "^": "&",
}
_OTHER_BOUNDARY = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
# A condition that declares a name, or tells the compiler a type, cannot be reversed.
_DECLARES = frozenset(("let_condition", "let_chain", "declaration_pattern", "declaration_expression"))
_NARROWS = re.compile(r"\b(?:typeof|instanceof|isinstance|isArray|hasattr)\b")


def edits_at(site: Site) -> Iterator[NodeEdit]:
    """Every edit that applies to the site."""
    for operator in (wrong_returns, _literal, _operation, _condition, _call, _statement, _item, _entry):
        yield from operator(site)


def _literal(site: Site) -> Iterator[NodeEdit]:
    node, behaviour = site.node, site.behaviour
    if node.type in behaviour.numbers:
        kind, others = "number", wrong_numbers(text(node))
    elif node.type in behaviour.characters:
        kind, others = "string", wrong_characters(text(node))
    elif node.type in behaviour.strings or node.type in behaviour.regexes:
        kind, others = "string", wrong_strings(node, site.language)
    elif node.named_child_count == 0 and text(node) in behaviour.truths and "string" not in node.type:
        kind, others = "truth", [truth for truth in behaviour.truths if truth != text(node)]
        if site.function is None:
            others.append(filled(behaviour.negated, text(node)))
    else:
        return
    holder = holder_of(node)
    if holder.child_by_field_name("field") == node:
        # This is a name, as in Rust's `pair.0`.
        return
    is_key = holder.type in behaviour.pairs and holder.start_byte == node.start_byte
    is_index = holder.type in behaviour.subscripts and holder.start_byte != node.start_byte
    # A wrong key finds nothing. That shows in a table of constants, and elsewhere only crashes.
    if kind == "string" and (is_index or (is_key and site.function)):
        return
    # A loop must stay endless, and the labels of a switch distinct and complete.
    if holder.type.startswith("while") or (kind != "string" and re.search("_case$|pattern", holder.type)):
        return
    is_result = site.function is None or holder.type in behaviour.returns
    for index, other in enumerate(others):
        rank = Rank.DOUBTFUL if is_index else Rank(min(index + (not is_result), Rank.SUBTLE))
        yield NodeEdit(node, other, kind, rank)


def _operation(site: Site) -> Iterator[NodeEdit]:
    node = site.node
    operator = operator_in(node, site.language)
    written = text(operator)
    if operator is None or written not in _OTHER_OPERATOR:
        return
    left, right = operands(node)[0], operands(node)[-1]
    before, after = site.source.data[node.start_byte : operator.start_byte], operator.end_byte

    def with_operator(other: str) -> str:
        return (before + other.encode() + site.source.data[after : node.end_byte]).decode(errors="replace")

    kind = kind_of(node, site) if written not in COMPARISONS else "truth"
    if written in ("+", "+=") and kind != "number":
        # Text and lists have no minus, but any sum is wrong with one term twice.
        if _is_plain_name(right) or right.type in site.behaviour.strings:
            yield NodeEdit(node, f"{text(node)} + {text(right)}", "arithmetic", Rank.LIKELY)
        if kind == "unknown":
            yield NodeEdit(node, with_operator(_OTHER_OPERATOR[written]), "arithmetic", Rank.GUESS)
    elif written in COMPARISONS:
        if not _guards_a_value(node, site) and (written != "in" or "not" in site.behaviour.negated):
            yield NodeEdit(node, with_operator(_OTHER_OPERATOR[written]), "comparison", Rank.TELLING)
        if written in _OTHER_BOUNDARY:
            yield NodeEdit(node, with_operator(_OTHER_BOUNDARY[written]), "boundary", Rank.SUBTLE)
    elif written in ("&&", "||", "and", "or"):
        # `a and b` in place of the default in `a or b` gives nothing when `a` is missing.
        is_default = not site.behaviour.is_typed and kind != "truth" and not _is_tested(node, site)
        if not is_default and not _declares_a_name(node):
            rank = Rank.DOUBTFUL if _guards_a_value(left, site) else Rank.LIKELY
            yield NodeEdit(node, with_operator(_OTHER_OPERATOR[written]), "logic", rank)
    elif kind not in ("text", "list") and not (written == "<<" and not site.behaviour.is_typed):
        yield NodeEdit(node, with_operator(_OTHER_OPERATOR[written]), "arithmetic", Rank.TELLING)


def _condition(site: Site) -> Iterator[NodeEdit]:
    condition, behaviour = condition_of(site.node, site.language), site.behaviour
    if condition is None or _declares_a_name(condition):
        return
    written = text(condition)
    if (to_nothing := branch_to_nothing(site)) is not None:
        template = behaviour.never if to_nothing else behaviour.always
        yield NodeEdit(condition, filled(template, written), "condition", Rank.LIKELY)
        return
    is_guard = _guards_a_value(condition, site) or _raises(site)
    yield NodeEdit(
        condition, filled(behaviour.never, written), "condition", Rank.SUBTLE if is_guard else Rank.LIKELY
    )
    if text(operator_in(condition, site.language)) not in COMPARISONS or is_guard:
        rank = Rank.DOUBTFUL if is_guard else Rank.TELLING
        yield NodeEdit(condition, filled(behaviour.negated, written), "condition", rank)


def _call(site: Site) -> Iterator[NodeEdit]:
    node, behaviour = site.node, site.behaviour
    if node.type not in site.language.calls:
        return
    function = node.child_by_field_name("function") or node
    name = first_field(function, "attribute", "property", "field", "name", "method") or function
    called = callee(node).rpartition(".")[2]
    for pair in behaviour.opposites:
        if called in pair and text(name) == called:
            yield NodeEdit(name, pair[1 - pair.index(called)], "call", Rank.TELLING)
    if called in behaviour.tidying and holder_of(node).type != "expression_statement":
        receiver = first_field(function, "object", "value", "receiver", "expression")
        is_method = receiver is not None and not text(receiver)[:1].isupper()
        operand = receiver if is_method else next(iter(arguments_of(node)), None)
        if operand and "generator" not in function.type + node.children[-1].type:
            kept = text(operand) if is_method or _is_plain_name(operand) else f"({text(operand)})"
            yield NodeEdit(node, kept, "call", Rank.LIKELY)


def _statement(site: Site) -> Iterator[NodeEdit]:
    """Leave out a call or a change to a variable."""
    node, behaviour = site.node, site.behaviour
    if site.function is None or node.parent is None or node not in _siblings(node):
        return
    action = expression_of(node)
    if action.type in ("await", "await_expression"):
        action = operands(action)[0]
    is_last_value = behaviour.returns_last and not text(node).endswith(";") and not node.next_named_sibling
    if action.type in site.language.calls:
        is_needed = is_last_value or is_message(action, site.language) or callee(action).startswith("super")
    elif action.type in behaviour.updates:
        is_needed = _is_first_value(action, site) or (is_last_value and behaviour.is_typed)
    else:
        return
    if not is_needed:
        # A loop that no longer advances would only run until its timeout.
        rank = Rank.DOUBTFUL if _is_in_while(node) else Rank.LIKELY
        yield NodeEdit(node, filled(behaviour.skipped, text(node)), "statement", rank)


def _item(site: Site) -> Iterator[NodeEdit]:
    """Leave out the last item of a list that is written on one line."""
    node, behaviour = site.node, site.behaviour
    items = operands(node) if node.type in behaviour.lists else []
    if len(items) > 1 and "\n" not in text(node):
        start, end = items[-2].end_byte - node.start_byte, items[-1].end_byte - node.start_byte
        written = node.text or b""
        yield NodeEdit(node, (written[:start] + written[end:]).decode(errors="replace"), "item", Rank.SUBTLE)


def _entry(site: Site) -> Iterator[NodeEdit]:
    """Give an entry of a table of constants the value of another entry."""
    node = site.node
    if site.function or node.type not in site.behaviour.pairs or site.behaviour.is_typed:
        return
    value = operands(node)[-1]
    if not _is_plain_name(value):
        return
    others = (operands(pair)[-1] for pair in operands(node.parent) if pair.type == node.type)
    if other := next((found for found in others if _is_plain_name(found) and found.text != value.text), None):
        yield NodeEdit(value, text(other), "entry", Rank.TELLING)


def _siblings(node: Node) -> list[Node]:
    """The statements of the block that the node stands directly in."""
    block = node.parent
    return (
        statements_of(block)
        if block and re.search(r"block$|^statement_list|^body_st|^then", block.type)
        else []
    )


def _is_first_value(assignment: Node, site: Site) -> bool:
    """Without its first value a variable is missing, which crashes or gives nothing."""
    if text(operator_in(assignment, site.language) or assignment.child(1)) not in ("=", ":"):
        return False
    target, function = assignment.named_children[0], site.function
    if function is None or not target.child_count:
        earlier = descendants(function.nodes[-1]) if function else ()
        return site.behaviour.is_typed or not any(
            node.end_byte <= assignment.start_byte and node.text == target.text for node in earlier
        )
    is_constructor = function.name in ("__init__", "constructor", "initialize", *function.names[:-1])
    return is_constructor or bool(re.search("pattern|list", target.type) and len(operands(target)) > 1)


def _guards_a_value(condition: Node, site: Site) -> bool:
    """Whether the condition checks that a value is there, or has some type. Reversing that mostly crashes."""
    sides = operands(unwrapped(condition))
    return bool(_NARROWS.search(text(condition))) or any(
        text(side) in site.behaviour.nothing for side in sides
    )


def _raises(site: Site) -> bool:
    taken = statements_of(site.node.child_by_field_name("consequence"))
    return bool(taken) and taken[-1].type in site.behaviour.raises


def _declares_a_name(condition: Node) -> bool:
    return any(
        node.type in _DECLARES or (node.type == "instanceof_expression" and node.child_by_field_name("name"))
        for node in descendants(condition)
    )


def _is_tested(node: Node, site: Site) -> bool:
    holder = holder_of(node)
    while text(operator_in(holder, site.language)) in ("&&", "||", "and", "or"):
        holder = holder_of(holder)
    return holder.type in site.behaviour.branches or holder.type.startswith("while")


def _is_in_while(node: Node) -> bool:
    loop = node.parent.parent if node.parent else None
    return loop is not None and loop.type.startswith("while")


def _is_plain_name(node: Node) -> bool:
    return text(node).replace(".", "").isidentifier()
