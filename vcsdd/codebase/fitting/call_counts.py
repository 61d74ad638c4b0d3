"""Find new code that keeps count of its calls, and chooses its answer by that count."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from vcsdd.codebase.fitting.signs import NewCode, NewTest, Sign
from vcsdd.codebase.syntax import Call, Definition, Source
from vcsdd.codebase.syntax.constants import bound_value, constant_in
from vcsdd.codebase.syntax.expressions import (
    bound_name,
    descendants,
    next_statement,
    spliced,
    statement_around,
)
from vcsdd.codebase.syntax.nodes import first_field, text

if TYPE_CHECKING:
    from tree_sitter import Node

_STATE = r"(?P<state>[\w.@$]+)(?:\[[^\]]*\])?"
_STEPS = re.compile(
    rf"{_STATE}\s*(?:\+\+|\+= *1|\^= *\w+|= *(?:not |!|1 *- *)(?P=state)\b.*|= *.*\+ *1"
    r"|\.(?:append|push|add|Add|fetch_add|(?:getAndI|i)ncrement\w*)\(.*\)|= *append\(.*\)|= *[tT]rue)"
)
_STEPS_BEFORE = re.compile(
    rf"\+\+{_STATE}|next\((?P<taken>[\w.]+).*\)|(?P<popped>[\w.]+)\.(?:pop|popleft|shift|next)\(.*\)"
)
_LOOP = re.compile(r"^(?:for|while|do)_|comprehension|generator")


def call_counts(code: NewCode, tests: Sequence[NewTest], is_own: Callable[[str], bool]) -> Iterator[Sign]:
    """Each sign's edit stands for one more call. `is_own` knows the names of the project's functions."""
    for node, state, function in _counters(code):
        for test in tests:
            calls = [call for call in test.written.calls if is_own(call.name)]
            own = [call for call in calls if call.name == function.name] or calls[-1:]
            if own and _is_meant_to_count(own[0], calls):
                continue
            seen = f"It counts its calls in `{state}`, and one more call makes {test.id} fail."
            # The count may run on from one test to the next.
            beside = [other.id for other in tests if other.written.file == test.written.file]
            if own:
                yield code.sign(
                    node, seen, beside, {test.written.file: _repeated(own[0].nodes[0], test.source)}
                )
            # An object's own count starts again with each object, so it may be a count of something else.
            if not state.startswith(("self.", "this.")):
                yield code.sign(node, seen, beside, {code.path: _repeated(node, code.source)})


def _counters(code: NewCode) -> Iterator[tuple[Node, str, Definition]]:
    """Each new step of a count that outlives its function's call, and by which that function chooses."""
    language = code.source.language
    for node in code.nodes:
        if node.type not in language.behaviour.updates and node.type not in language.calls:
            continue
        function = code.source.function_at(code.line_of(node))
        step = _STEPS.fullmatch(text(node)) or _STEPS_BEFORE.fullmatch(text(node))
        state = next(filter(None, step.groupdict().values())) if step else ""
        if (
            function
            and state
            and not _is_local(state, node, function, code)
            and _chooses(state, node, function, code)
        ):
            yield node, state, function


def _is_local(state: str, step: Node, function: Definition, code: NewCode) -> bool:
    """Whether it starts afresh with each call. What a parameter's default value holds does not."""
    base, body = state.partition(".")[0], function.body or function.nodes[-1]
    if re.search(rf"\b(?:global|nonlocal|static)\b.*\b{re.escape(base)}\b", text(body)):
        return False
    word = re.compile(rf"(?<![\w.]){re.escape(base)}\b")
    if any(word.search(names) for names in _items_named_around(step, body)):
        return True
    parameters = text(first_field(body.parent, "parameters")) if body.parent else ""
    if word.search(parameters) and re.match(rf"{re.escape(base)}\s*[-+^=]", text(step)):
        return True
    bindings = (node for node in descendants(body) if bound_name(node, code.source.language) == base)
    return any(not _STEPS.fullmatch(text(binding)) or "declarator" in binding.type for binding in bindings)


def _items_named_around(step: Node, body: Node) -> Iterator[str]:
    """What the loops and callbacks around a step call their items. A step of each item counts no calls."""
    node = step
    while node != body and node.parent:
        node = node.parent
        is_callback = node.parent is not None and node.parent.type.startswith("argument")
        if _LOOP.search(node.type) or is_callback:
            yield text(first_field(node, "parameters", "parameter", "left", "pattern", "name"))


def _chooses(state: str, step: Node, function: Definition, code: NewCode) -> bool:
    """Whether the count picks among answers. One that is returned, or also goes down, is there to count."""
    language, name, body = code.source.language, re.escape(state), text(function.nodes[-1])
    if re.search(rf"{name}\s*(?:--|-=)", code.source.text):
        return False
    if re.search(r"\bnext\(|\.(?:pop|popleft|shift|next)\(", text(step)):
        bindings = (node for node in code.nodes if bound_name(node, language) == state)
        values = filter(None, map(bound_value, bindings))
        if any(len(constant_in(value, language)) > 1 for value in values):
            return True
    elif text(step).lower().endswith("true"):
        # An object that remembers something is ordinary.
        return "." not in state and bool(re.search(rf"\bif\b.*\b{name}\b|{name} *\?", body))
    copies = (
        bound_name(node, language)
        for node in descendants(function.nodes[-1])
        if bound_name(node, language) and re.search(rf"(?<![\w.]){name}\b", text(bound_value(node)))
    )
    count = "|".join(map(re.escape, {state, *copies}))
    count = rf"(?<![\w.])(?:{count})(?:\[[^\]]*\]|\.length|\.size|\+\+|\))?"
    is_compared = rf"{count} *(?:[=!]==? *\d|[<>]=? *[012]\b|% *\d|\?)"
    is_index = rf"[\w\])}}]\[(?:\+\+|[\w.]*\()*{count}"
    is_condition = rf"\b(?:if|switch|match) \(?(?:not |!)?{count} *(?:[:){{]|else)"
    return bool(re.search(f"{is_compared}|{is_index}|{is_condition}", body))


def _is_meant_to_count(call: Call, calls: list[Call]) -> bool:
    """A test of a counter makes the same call again and again, or one that has nothing else to go by."""
    written = text(call.nodes[0])
    is_repeated = any(
        first == second == written for first, second in pairwise(text(own.nodes[0]) for own in calls)
    )
    loop: Node | None = call.nodes[0]
    while loop and not _LOOP.search(loop.type):
        loop = loop.parent
    # A loop over a table of cases gives other arguments each time.
    head, arguments = (
        set(re.findall(r"[^\W\d]\w*", code))
        for code in (text(loop).split("\n")[0], written.partition("(")[2])
    )
    return is_repeated or (loop is not None and head.isdisjoint(arguments)) or written == f"{call.name}()"


def _repeated(node: Node, source: Source) -> bytes:
    """The file with an action done once more, just before the statement that holds it."""
    node = node.parent if node.parent and node.parent.type.startswith("await") else node
    statement = statement_around(node)
    joint = next_statement(source.data, statement).lstrip(";")
    return spliced(source.data, [(statement, f"{text(node)};{joint}{text(statement)}")])
