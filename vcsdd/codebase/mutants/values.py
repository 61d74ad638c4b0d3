"""Write wrong versions of the value that a function returns, each of the same type as the right one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from vcsdd.codebase.mutants.records import NodeEdit, Rank
from vcsdd.codebase.mutants.sites import Site, is_message
from vcsdd.codebase.syntax.behaviour import ValueKind
from vcsdd.codebase.syntax.expressions import operator_in, returned_values, unwrapped
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text

if TYPE_CHECKING:
    from tree_sitter import Node

COMPARISONS = frozenset(("==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "not in", "is", "is not"))
_PREDICATE = re.compile(r"_*(?:is|has|can|should)(?:_|[A-Z]).*")
_WRONG_NUMBERS = ("{} + 1", "{} - 1")
# These bind more tightly than any operator, so they need no parentheses.
_TIGHT = re.compile(
    r"identifier|call|invocation|attribute|member|field|selector|subscript|index|comprehension"
)
# No operator gives a wrong version of these that is still of use.
_NOT_DATA = re.compile(
    r"function|lambda|closure|class|object|dictionary|hash|jsx|new_|generator|this|self|splat"
)
_DEEPEST_OPERAND = 8


def filled(template: str, code: str) -> str:
    """A template of a language's `Behaviour`, with the code in it."""
    return template.replace("{}", code)


def kind_of(node: Node, site: Site, depth: int = 0) -> ValueKind:
    """The kind of an expression's value, as far as the expression itself shows it."""
    node, behaviour = unwrapped(node), site.behaviour
    if node.type in behaviour.numbers:
        return "number"
    if node.type in behaviour.strings:
        return "text"
    if operator := text(operator_in(node, site.language)):
        if operator in COMPARISONS:
            return "truth"
        sides = operands(node) if depth < _DEEPEST_OPERAND else []
        kinds = [kind_of(side, site, depth + 1) for side in sides]
        known: tuple[ValueKind, ...] = ("text", "list", "number", "truth")
        return next((kind for kind in known if kind in kinds), "unknown")
    if node.children and node.children[0].type in ("!", "not"):
        return "truth"
    if node.type in behaviour.lists:
        return "list"
    name = callee(node).rpartition(".")[2] if node.child_count else ""
    return "truth" if _PREDICATE.fullmatch(name) else _kind_named(name or node.type, behaviour.results)


def wrong_returns(site: Site) -> Iterator[NodeEdit]:
    """Other values in place of those that the site returns."""
    values = returned_values(site.node, site.function, site.language)
    declared = _declared_types(site) if site.node.type != "yield" else []
    types = declared if len(declared) == len(values) else [""] * len(values)
    for value, type_name in zip(values, types, strict=True):
        yield from _wrong_values(site, unwrapped(value), type_name)


def _wrong_values(site: Site, value: Node, type_name: str) -> Iterator[NodeEdit]:
    behaviour, written = site.behaviour, text(value)
    if written in behaviour.truths:
        # A truth has only one other value. It is spelled twice, so that such a function can be judged too.
        yield NodeEdit(value, filled(behaviour.negated, written), "value", Rank.DOUBTFUL)
        return
    is_literal = value.type in behaviour.numbers or value.type in behaviour.strings
    if is_literal or written in behaviour.nothing or is_message(value, site.language):
        return
    wrapped = re.fullmatch(r"(?:Option|(?:\w+::)*Result)<([^,<>]+)(?:,.*)?>", type_name)
    if wrapped and callee(value) in ("Ok", "Some"):
        for inner in operands(value.child_by_field_name("arguments")):
            yield from _wrong_values(site, inner, wrapped[1])
        return
    kind = _kind_named(type_name, behaviour.types)
    if kind == "unknown" and not behaviour.is_typed:
        kind = kind_of(value, site)
        if kind == "unknown" and site.function and _PREDICATE.fullmatch(site.function.name):
            kind = "truth"
    if kind == "truth":
        # A comparison that is returned is reversed by its own operator.
        if text(operator_in(value, site.language)) not in COMPARISONS:
            yield NodeEdit(value, filled(behaviour.negated, written), "value", Rank.TELLING)
        for template in (behaviour.never, behaviour.always):
            yield NodeEdit(value, filled(template, written), "value", Rank.SUBTLE)
        return
    if kind == "unknown" and not _may_be_plain_data(value, type_name):
        yield from _wrong_fields(site, value)
        return
    operand = written if _TIGHT.search(value.type) else f"({written})"
    for index, template in enumerate(behaviour.wrong_values.get(kind, _WRONG_NUMBERS * (kind == "number"))):
        rank = Rank.GUESS if kind == "unknown" else Rank.LIKELY if index else Rank.TELLING
        yield NodeEdit(value, filled(template.replace("{type}", type_name), operand), "value", rank)


def _wrong_fields(site: Site, table: Node) -> Iterator[NodeEdit]:
    """A literal table is returned with one of its values wrong."""
    for pair in operands(table):
        if pair.type in site.behaviour.pairs and (value := pair.child_by_field_name("value")):
            yield from _wrong_values(site, unwrapped(value), "")


def _may_be_plain_data(value: Node, type_name: str) -> bool:
    if type_name[:1].isupper() or type_name in ("void", "dict") or text(value) == "self":
        return False
    is_constructed = value.child_count and callee(value).rpartition(".")[2][:1].isupper()
    return not is_constructed and not _NOT_DATA.search(value.type)


def _declared_types(site: Site) -> list[str]:
    """The types that the site's function says it returns. A closure within it may return any other."""
    function = site.function
    around: Node | None = site.node
    while around and not (
        around.child_by_field_name("parameters") or around.child_by_field_name("parameter")
    ):
        around = around.parent
    if function is None or around is None or (function.body and around != function.body.parent):
        return []
    declared = first_field(around, "return_type", "result", "returns", "type")
    if declared and declared.type == "parameter_list":
        return [text(result.child_by_field_name("type")) for result in operands(declared)]
    return [re.sub(r"^Promise<(.*)>$", r"\1", text(declared).lstrip(": "))]


def _kind_named(name: str, patterns: Mapping[ValueKind, str]) -> ValueKind:
    return next((kind for kind, pattern in patterns.items() if re.fullmatch(pattern, name)), "unknown")
