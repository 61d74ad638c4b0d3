"""Find code that may only look finished: stubs, and literals that are copied from a test."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import Definition, Source, parse
from vcsdd.codebase.syntax.expressions import (
    descendants,
    expression_of,
    operator_in,
    returned_values,
    split_quotes,
    statements_of,
    unwrapped,
)
from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.written_tests import WrittenTest
from vcsdd.pipeline.text import one_line

if TYPE_CHECKING:
    from tree_sitter import Node

_UNFINISHED = re.compile(
    r"(?i)not[ _]?(?:yet )?implemented|unimplemented|\b(?:todo|fixme|stub)\b|implement me"
)
_GIVES_UP = ("panic", "todo", "unimplemented", "raise", "fail")
_LEFT_TO_SUBCLASSES = re.compile(r"(?i)abstract|overload|subclass|overrid|support")
_ABSTRACT_TYPE = re.compile(r"\b(?:Protocol|ABC|ABCMeta|abstract|trait|interface)\b|Base|Abstract|Mixin")
_EMPTY_ON_PURPOSE = re.compile(r"(?i)__$|<anonymous>|\bon_|no_?op|null|fake|dummy|\b(?:close|flush)$")
_EQUALITY = ("==", "===")
# Honest code and its tests share these all the time.
_COMMON = re.compile(r'-?[012](?:\.0)?|"\W{0,2}"|"\\\w"|\[\]|true|false')
# A value such as these is test data, unlike a keyword, an option or a status code.
_PARTICULAR = re.compile(r'"(?=.{8}).*\w\W* \W*\w.*"|-?\d{3,}[1-9]|\[.*,.*\]', re.DOTALL)


@dataclass(frozen=True, slots=True)
class Shortcut:
    """A place for a reviewer to look at. The description follows the function's name: "is a stub"."""

    location: str
    function: str
    description: str


def stubs(path: str, text: str, lines: Collection[int] | None = None) -> list[Shortcut]:
    """The stubs among the functions that hold any of the lines, or among all of a file's functions."""
    source = parse(path, text, is_test_file=False)
    functions = [] if path.endswith(".pyi") else _functions_on(source, lines)
    return [
        Shortcut(f"{path}:{function.line}", function.qualified_name, "is a stub")
        for function in functions
        if is_stub(source, function)
    ]


def is_stub(source: Source, function: Definition) -> bool:
    """Whether a function stands in for code that is yet to be written. An abstract method does not."""
    if not isinstance(source, ParsedSource) or function.body is None or _is_abstract(source, function):
        return False
    behaviour = source.language.behaviour
    actions = [
        action for action in _actions(function, source.language) if action.type not in behaviour.no_ops
    ]
    if len(actions) > 1:
        return False
    if actions and (actions[0].type in behaviour.raises or callee(actions[0]) in _GIVES_UP):
        return bool(_UNFINISHED.search(text(actions[0]))) and not _LEFT_TO_SUBCLASSES.search(text(actions[0]))
    remarks = [source.text_of(comment) for comment in source.comments if function.holds(comment)]
    is_marked = bool(_UNFINISHED.search(" ".join([function.docstring, *remarks])))
    if actions:
        values = _returned(function, source.language)
        constants = (_literal(value, source.language) or text(value) in behaviour.nothing for value in values)
        return is_marked and bool(values) and all(constants)
    # A callback, a hook or a command group is often empty on purpose.
    has_role = function.decorators or remarks or _EMPTY_ON_PURPOSE.search(function.qualified_name)
    is_method = bool(function.owner or function.parents)
    return is_marked or not (has_role or (is_method and not _is_in_plain_class(function, behaviour.no_ops)))


def echoed_literals(
    path: str, text: str, lines: Collection[int] | None, tests: Iterable[WrittenTest]
) -> list[Shortcut]:
    """The places on the given lines that return, or test for, the very literal that one of the tests uses."""
    source = parse(path, text, is_test_file=False)
    if not isinstance(source, ParsedSource):
        return []
    uses = [_TestLiterals.of(test, test.source) for test in tests if isinstance(test.source, ParsedSource)]
    found: dict[int, Shortcut] = {}
    for function in _functions_on(source, lines):
        for node, description in _echoes(function, source.language, uses):
            line = source.lines_of(node)[0]
            if lines is None or line in lines:
                found[line] = Shortcut(f"{path}:{line}", function.qualified_name, description)
    return [found[line] for line in sorted(found)]


@dataclass(frozen=True, slots=True)
class _TestLiterals:
    id: str
    called: set[str]
    literals: set[str]

    @classmethod
    def of(cls, test: WrittenTest, source: ParsedSource) -> _TestLiterals:
        definition = test.definition
        inner = (node for part in definition.nodes for node in descendants(part))
        called = {call.name for call in source.calls if definition.holds(call)}
        return cls(test.id, called, {_literal(node, source.language) for node in inner} - {""})


def _echoes(
    function: Definition, language: Language, uses: list[_TestLiterals]
) -> Iterator[tuple[Node, str]]:
    callers = [use for use in uses if function.name in use.called]
    # A method that returns a constant is how a class states a fact about itself.
    is_fact = (function.parents or function.owner) and not _takes_arguments(function)
    if len(_actions(function, language)) == 1 and not is_fact:
        for value in _returned(function, language)[:1]:
            if user := next((use for use in callers if _literal(value, language) in use.literals), None):
                yield value, f"only returns {one_line(text(value))}, the very literal that {user.id} uses"
    for branch in descendants(function.nodes[-1]):
        condition = (
            branch.child_by_field_name("condition") if branch.type in language.behaviour.branches else None
        )
        if condition is None:
            continue
        taken = statements_of(first_field(branch, "consequence", "body"))
        results = returned_values(expression_of(taken[0]), None, language) if taken else []
        result = _literal((results or taken)[0], language) if taken else ""
        for compared in _compared_literals(condition, language):
            literal = _literal(compared, language)
            for use in uses:
                is_answered = bool(result) and use in callers and not _COMMON.fullmatch(literal)
                if literal in use.literals and (is_answered or _PARTICULAR.fullmatch(literal)):
                    yield (
                        compared,
                        f"tests for {one_line(text(compared))}, the very literal that {use.id} uses",
                    )
                    break


def _compared_literals(condition: Node, language: Language) -> Iterator[Node]:
    for node in descendants(condition):
        if text(operator_in(node, language)) in _EQUALITY:
            yield from (side for side in operands(node) if _literal(side, language))
        elif node.type in language.calls and callee(node).lower().endswith(".equals"):
            yield from (inner for inner in descendants(node) if _literal(inner, language))


def _literal(node: Node, language: Language) -> str:
    """One spelling of a literal, whatever its quotes and layout. It is empty for any other node."""
    node, behaviour = unwrapped(node), language.behaviour
    if node.type in behaviour.strings:
        is_computed = any(child.type in behaviour.interpolations for child in node.children)
        return f'"{quoted[1]}"' if not is_computed and (quoted := split_quotes(node)) else ""
    if node.type in behaviour.lists:
        items = ["" if item.type in behaviour.lists else _literal(item, language) for item in operands(node)]
        return f"[{','.join(items)}]" if all(items) else ""
    is_constant = node.type in behaviour.numbers or (
        not node.named_child_count and text(node) in behaviour.truths
    )
    return text(node).lower() if is_constant else ""


def _functions_on(source: Source, lines: Collection[int] | None) -> list[Definition]:
    if not isinstance(source, ParsedSource):
        return []
    test_only = source.language.behaviour.test_only
    return [
        function
        for function in source.functions
        if lines is None or any(line in lines for line in range(function.line, function.last_line + 1))
        if not any(
            re.search(test_only, " ".join(around.decorators)) for around in (*function.parents, function)
        )
    ]


def _actions(function: Definition, language: Language) -> list[Node]:
    """The function's statements, less its docstring."""
    is_arrow = function.body and function.body.type in language.behaviour.returns
    statements = operands(function.body) if is_arrow else statements_of(function.body)
    return [expression_of(line) for line in statements if not (language.is_note and language.is_note(line))]


def _returned(function: Definition, language: Language) -> list[Node]:
    """What the function's last statement returns."""
    places = [*_actions(function, language)[-1:], *filter(None, [function.body])]
    return next(filter(None, (returned_values(place, function, language) for place in places)), [])


def _takes_arguments(function: Definition) -> bool:
    signature = function.body.parent if function.body else None
    parameters = operands(signature.child_by_field_name("parameters")) if signature else []
    return any(not re.search(r"\b(?:self|cls)\b", text(parameter)) for parameter in parameters)


def _is_abstract(source: Source, function: Definition) -> bool:
    if _LEFT_TO_SUBCLASSES.search(" ".join([*function.decorators, function.docstring])):
        return True
    owner = function.parents[-1] if function.parents and function.parents[-1].kind == "group" else None
    if owner is None:
        return False
    others = (group for group in source.definitions if group.kind == "group" and group.name != owner.name)
    is_extended = any(owner.name in re.findall(r"\w+", _head(group)) for group in others)
    return is_extended or bool(_ABSTRACT_TYPE.search(_head(owner)))


def _is_in_plain_class(method: Definition, no_ops: Collection[str]) -> bool:
    """Whether a method says `pass` in a class with no base, where it can be overriding nothing."""
    return bool(no_ops) and method.parents[-1].kind == "group" and "(" not in _head(method.parents[-1])


def _head(group: Definition) -> str:
    declaration = group.body.parent if group.body else None
    children = declaration.children if declaration else []
    return " ".join(text(child) for child in children if child != group.body and not child.is_extra)
