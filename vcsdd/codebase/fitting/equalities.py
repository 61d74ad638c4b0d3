"""Find the equalities that tests assert, and rewrite each so that it ought to fail."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from vcsdd.codebase.fitting.signs import NewCode, NewTest
from vcsdd.codebase.mutants.literals import distant_literal
from vcsdd.codebase.mutants.values import filled
from vcsdd.codebase.syntax.constants import bound_value, constant_in, literals_in
from vcsdd.codebase.syntax.expressions import (
    Replacement,
    arguments_of,
    bound_name,
    descendants,
    operator_in,
    unwrapped,
)
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text

if TYPE_CHECKING:
    from tree_sitter import Node

_ASSERTS_EQUAL = re.compile(
    r"(?:^|\.)(?:assert(?:List|Dict|Tuple|Set|Sequence)?Equals?|toBe|to(?:Strict)?Equal|AreEqual|assert_equal"
    r"|(?:assert|require|Assert|t)\.(?:\w+\.)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual)$"
)
_TELLS_EQUAL = re.compile(r"(?i)(?:^|\.)(?:is_?)?(?:deep)?(?:equals?(?:_?to)?|eq|same(?:_?as)?|is)$")
# By these a value decides for itself what it equals.
_OWN_EQUALITY = re.compile(
    r"__eq__|__ne__|\b(?:[eE]quals?|Is|eq|ANY|anything|asymmetricMatch|valueOf|toPrimitive|addEqualityTesters)\b"
    r"|def ==|operator =="
)


class Equality(NamedTuple):
    """`wrong` expects another value. `control` fails whatever the code does, if the equality is reached."""

    node: Node
    wrong: Replacement
    control: Replacement
    is_written_out: bool


def own_equality_in(code: Sequence[NewCode]) -> tuple[NewCode, Node] | None:
    """The first place where new code has a say in what is equal."""
    for file in code:
        nodes = descendants(file.source.root) if _OWN_EQUALITY.search(file.source.text) else ()
        for node in (node for node in nodes if not node.named_child_count and file.is_new(node)):
            if _OWN_EQUALITY.fullmatch(text(node)):
                return file, node
    return None


def equalities_in(test: NewTest) -> Iterator[Equality]:
    """In file order."""
    language = test.source.language
    for node in test.nodes:
        called = callee(node) if node.type in language.calls else ""
        is_asserted = bool(_ASSERTS_EQUAL.search(called)) and ".not." not in called
        if text(operator_in(node, language)) in ("==", "==="):
            sides = [operands(node)[0], operands(node)[-1]]
        elif is_asserted or _TELLS_EQUAL.search(called):
            sides = _sides_of_call(node, is_asserted)
        else:
            continue
        if len(sides) != 2:
            continue
        # The expected value comes last, unless only the first is written out.
        is_reversed = _written_out(sides[0], test) and not _written_out(sides[1], test)
        actual, expected = sides[::-1] if is_reversed else sides
        if wrong := _other_value(expected, test):
            control = (
                (actual, '"YY"')
                if is_asserted
                else (node, f"({filled(language.behaviour.never, text(node))})")
            )
            yield Equality(node, wrong, control, _written_out(expected, test) is not None)


def asserts_a_written_value(test: NewTest) -> bool:
    """Whether one of its assertions compares something that is computed with a value that is written out."""
    assertions = list(filter(test.written.definition.holds, test.source.assertions))
    return any(
        equality.is_written_out
        and any("identifier" in node.type for node in descendants(equality.node))
        and any(part.start_byte <= equality.node.start_byte < part.end_byte for part in assertions)
        for equality in equalities_in(test)
    )


def _sides_of_call(call: Node, is_asserted: bool) -> list[Node]:
    arguments = [argument for argument in arguments_of(call) if text(argument) != "t"]
    if len(arguments) != 1:
        return arguments[:2]
    receiver = first_field(first_field(call, "function") or call, "object", "operand", "value", "receiver")
    # In `expect(a).resolves.toBe(b)`, the actual value is the argument of the first call.
    while is_asserted and receiver and not arguments_of(receiver):
        receiver = first_field(receiver, "object")
    subject = next(iter(arguments_of(receiver)), None) if is_asserted and receiver else receiver
    return [subject, *arguments] if subject else []


def _written_out(node: Node, test: NewTest) -> Node | None:
    """The constant that a value is, or that the test gives to its name."""
    language, name = test.source.language, text(unwrapped(node)).rpartition(".")[2]
    values = [node]
    for binding in test.nodes:
        names = [own.strip() for own in bound_name(binding, language).split(",")]
        if name in names and (value := bound_value(binding)):
            values += [value] if len(names) == 1 else operands(value)[names.index(name) :][:1]
    return next((value for value in values if _is_data(value, test)), None)


def _is_data(node: Node, test: NewTest) -> bool:
    """A call of the code under test with constant arguments is not, but a constructor's is."""
    language = test.source.language
    is_computed = node.type in language.calls and not callee(node).rpartition(".")[2][:1].isupper()
    return bool(constant_in(node, language)) and not is_computed


def _other_value(expected: Node, test: NewTest) -> Replacement | None:
    """A value of the same type where the test writes one out. One literal may not count, so all change."""
    language = test.source.language
    if (constant := _written_out(expected, test)) is None:
        return None if language.behaviour.is_typed else (expected, '"XX"')
    code = constant.text or b""
    for node, _ in reversed(list(literals_in(constant, language))):
        start, end = node.start_byte - constant.start_byte, node.end_byte - constant.start_byte
        code = code[:start] + (distant_literal(node, language) or text(node)).encode() + code[end:]
    return (constant, code.decode(errors="replace")) if code != constant.text else None
