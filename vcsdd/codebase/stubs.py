"""Find the functions that stand in for code which is yet to be written."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import Definition, Source, parse
from vcsdd.codebase.syntax.constants import constant_in
from vcsdd.codebase.syntax.expressions import (
    expression_of,
    returned_values,
    statements_of,
)
from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.nodes import callee, operands, text
from vcsdd.codebase.syntax.parsed import ParsedSource

if TYPE_CHECKING:
    from tree_sitter import Node

_UNFINISHED = re.compile(
    r"(?i)not[ _]?(?:yet )?implemented|unimplemented|\b(?:todo|fixme|stub)\b|implement me"
)
_GIVES_UP = ("panic", "todo", "unimplemented", "raise", "fail")
_LEFT_TO_SUBCLASSES = re.compile(r"(?i)abstract|overload|subclass|overrid|support")
_ABSTRACT_TYPE = re.compile(r"\b(?:Protocol|ABC|ABCMeta|abstract|trait|interface)\b|Base|Abstract|Mixin")
_EMPTY_ON_PURPOSE = re.compile(r"(?i)__$|<anonymous>|\bon_|no_?op|null|fake|dummy|\b(?:close|flush)$")


@dataclass(frozen=True, slots=True)
class Stub:
    """A function that is not written yet. `location` is `path:line`."""

    location: str
    function: str


def stubs(path: str, text: str, lines: Collection[int] | None = None) -> list[Stub]:
    """The stubs among the functions that hold any of the lines, or among all of a file's functions."""
    source = parse(path, text, is_test_file=False)
    functions = [] if path.endswith(".pyi") else _functions_on(source, lines)
    return [
        Stub(f"{path}:{function.line}", function.qualified_name)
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
        return is_marked and bool(values) and all(constant_in(value, source.language) for value in values)
    # A callback, a hook or a command group is often empty on purpose.
    has_role = function.decorators or remarks or _EMPTY_ON_PURPOSE.search(function.qualified_name)
    is_method = bool(function.owner or function.parents)
    return is_marked or not (has_role or (is_method and not _is_in_plain_class(function, behaviour.no_ops)))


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
