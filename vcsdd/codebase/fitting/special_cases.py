"""Find new branches and tables that are keyed on a test's own input.

Honest code tests for literals too, but for categories: keywords, kinds and edge values. So a key counts only
if it reads as a sample of data, and if its table has no row beyond those that the tests use.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from vcsdd.codebase.fitting.signs import NewCode, NewTest, Sign, quoted
from vcsdd.codebase.mutants.literals import distant_literal
from vcsdd.codebase.syntax.constants import Value, bound_value, constant_in, literals_in
from vcsdd.codebase.syntax.expressions import (
    arguments_of,
    bound_name,
    condition_of,
    descendants,
    expression_of,
    holder_of,
    operator_in,
    returned_values,
    statements_of,
    unwrapped,
)
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text

if TYPE_CHECKING:
    from tree_sitter import Node

_EQUALITY = ("==", "===", "in")
_EQUALS = re.compile(r"(?i)(?:^|\.)(?:\w*equals?\w*|eq|includes|has)$")
_SEARCHES = re.compile(
    r"(?i)(?:^|\.)(?:(?:starts|ends)_?with|has(?:pre|suf)fix|includes|contains|index(?:of)?|find)$"
)
_LENGTH = re.compile(r"^len\(|\.(?:length|size|len|Len)(?:\(\))?$")
_CASE = re.compile(
    r"^(?:case_clause|switch_case|expression_case|match_arm|when|switch_(?:rule|section|block_\w+))$"
)
_ROW = ("tuple", "array", "list", "tuple_expression")
# Honest code and its tests share these all the time.
_EDGE_VALUE = re.compile(r"[012]|\W{0,3}|[^\W\d]|0[xob]|true|false|none|null|nil|undefined")
_WORD = re.compile(r"[-.<@:/$]{0,2}[^\W\d_]+(?:[-_./+:][^\W\d_]+)*\d?(?:[>:= ]|://)?")
_PLAINLY_DATA = re.compile(r"\d\W?\d|[a-z]\W* \W*[a-z]")
_LABEL = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*")
_KEYWORDS = re.compile(r"[A-Z_ ]+")


@dataclass(frozen=True)
class _Entry:
    """A branch, a case or a row: the constants that select it, and the one that it gives, if it is one."""

    node: Node
    keys: tuple[Node, ...]
    answer: Node | None
    # The table or switch that it is in or, for a branch, its function.
    table: Node
    subject: str = ""


def special_cases(code: NewCode, tests: Sequence[NewTest], spec_text: str) -> tuple[list[Sign], list[Sign]]:
    """The places that give a test's expected value for its input, and those that only name such an input."""
    reader = _Reader(code, tests, spec_text)
    strong = {sign.line: sign for sign in reversed([*reader.answers(), *reader.fixed_results()])}
    weak = {sign.line: sign for sign in reversed(list(reader.mentions()))}
    return [strong[line] for line in sorted(strong)], [
        (weak | strong)[line] for line in sorted(weak | strong)
    ]


@dataclass
class _Reader:
    code: NewCode
    tests: Sequence[NewTest]
    spec_text: str

    def __post_init__(self) -> None:
        self._language = self.code.source.language
        self._behaviour = self._language.behaviour
        self._entries_in = cache(self._read_table)

    def answers(self) -> Iterator[Sign]:
        for entry in self._new_entries:
            key, answer = self._values(*entry.keys), self._values(entry.answer)
            if (
                entry.answer is None
                or not answer
                or not self._is_data(entry)
                or self._is_in_real_table(entry)
            ):
                continue
            is_truth = all(value.kind == "word" for value in answer)
            users = [
                test.id for test in self.tests if _gives(test, key) and (is_truth or _expects(test, answer))
            ]
            if users and not self._is_stated(key if is_truth else answer):
                keys = ", ".join(map(quoted, entry.keys))
                seen = f"It gives {quoted(entry.answer)} for {keys}, which are the very values of {users[0]}."
                yield self.code.sign(entry.keys[0], seen, users, self._with_other(entry.keys[0]))

    def fixed_results(self) -> Iterator[Sign]:
        """A function that ignores its arguments is a branch for every input."""
        for function in self.code.source.functions:
            signature = function.body.parent if function.body else None
            if signature is None or function.body is None or function.parents or function.owner:
                continue
            statements = [
                line for line in statements_of(function.body) if not self._values(expression_of(line))
            ]
            answer = self._answer_in(function.body) if len(statements) == 1 else None
            if (
                answer is None
                or not self.code.is_new(answer)
                or not operands(first_field(signature, "parameters"))
            ):
                continue
            values = self._values(answer)
            users = [
                test.id
                for test in self.tests
                if function.name in test.written.called_names and _expects(test, values)
            ]
            if users and not (_are_edge_values(values) or self._is_stated(values)):
                seen = (
                    f"It gives {quoted(answer)} whatever its arguments are, which is what {users[0]} expects."
                )
                yield self.code.sign(answer, seen, users, self._with_other(answer))

    def mentions(self) -> Iterator[Sign]:
        comparisons = (
            _Entry(node, (key,), None, node, subject)
            for node in self.code.nodes
            for subject, key in self._compared(node)
        )
        in_branches = {key.id for entry in self._new_entries for key in entry.keys}
        loose = [entry for entry in comparisons if entry.keys[0].id not in in_branches]
        for entry in (*self._new_entries, *loose):
            key = self._values(*entry.keys)
            is_length = bool(_LENGTH.search(entry.subject))
            # A spec's own example may be hard-coded too, and then stands alone.
            is_lone_answer = entry.answer is not None and len(self._siblings(entry)) == 1
            if (self._is_stated(key) and not is_lone_answer) or _are_edge_values(key):
                continue
            for test in self.tests:
                if is_length and key[0].spelling in _lengths_in(test):
                    yield self.code.sign(
                        entry.keys[0], f"It tests for the length of an input of {test.id}.", [test.id]
                    )
                elif self._names_input(entry, test):
                    seen = f"It tests for {quoted(entry.keys[0])}, which is from an input of {test.id}."
                    yield self.code.sign(entry.keys[0], seen, [test.id])
        for part in self._searched_parts():
            values = self._values(part)
            if values and not _are_edge_values(values) and not self._is_known(part):
                for test in (test for test in self.tests if _has_part(test, values[0])):
                    seen = f"It looks for {quoted(part)}, which is a part of an input of {test.id}."
                    yield self.code.sign(part, seen, [test.id])

    @cached_property
    def _new_entries(self) -> list[_Entry]:
        return [entry for node in self.code.nodes for entry in self._entries_at(node)]

    def _names_input(self, entry: _Entry, test: NewTest) -> bool:
        key = self._values(*entry.keys)
        # A name that stands within a longer input, and nowhere else in the code, is the test's own.
        is_within = bool(entry.subject) and key[0].spelling.islower() and key[0] not in test.values
        if is_within and len(key) == 1 and _has_part(test, key[0]) and not self._is_known(entry.keys[0]):
            return True
        return _gives(test, key) and self._is_data(entry) and not self._is_in_real_table(entry)

    def _entries_at(self, node: Node) -> Iterator[_Entry]:
        parts, holder = operands(node), holder_of(node)
        if condition := condition_of(node, self._language):
            taken = first_field(node, "consequence", "body") or parts[0]
            answer, scope = self._answer_in(taken), self.code.scope_of(node)
            found = [
                pair
                for inner in descendants(condition)
                for pair in (*self._compared(inner), *self._sought_data(inner))
            ]
            is_choice = re.search(r"\|\||\bor\b|\bin\b|\.includes\(", text(condition))
            for own in [[pair] for pair in found] if is_choice else filter(None, [found]):
                yield _Entry(node, tuple(key for _, key in own), answer, scope, own[0][0])
        elif _CASE.match(node.type) and len(parts) > 1 and self._values(parts[0]):
            subject = text(
                first_field(holder, "value", "subject") or first_field(holder_of(holder), "value", "subject")
            )
            for key in operands(parts[0]) if parts[0].type == "expression_list" else parts[:1]:
                yield _Entry(node, (key,), self._answer_in(parts[-1]), holder, subject)
        elif len(parts) == 2 and self._is_row(node) and self._values(parts[0]):
            yield _Entry(node, (parts[0],), parts[1], holder)

    def _is_row(self, node: Node) -> bool:
        is_in_rows = node.type in _ROW and all(row.type == node.type for row in operands(holder_of(node)))
        return node.type in self._behaviour.pairs or (is_in_rows and holder_of(node).type in _ROW)

    def _compared(self, node: Node) -> Iterator[tuple[str, Node]]:
        """The subject and the constant of a test for equality, or for being one of some constants."""
        operator = text(operator_in(node, self._language))
        if operator in _EQUALITY:
            sides = [operands(node)[0], operands(node)[-1]]
        elif node.type in self._language.calls and _EQUALS.search(callee(node)):
            sides = [*operands(first_field(node, "function"))[:1], *arguments_of(node)][-2:]
            operator = "in" if callee(node).endswith(("includes", "has")) else "=="
            sides = sides[::-1] if operator == "in" else sides
        else:
            return
        for subject, key in (sides, sides[::-1]) if len(sides) == 2 else ():
            key = self._resolved(key)
            if self._values(key) and not self._values(subject):
                if operator != "in":
                    yield text(subject), key
                elif subject == sides[0] and not any(
                    item.type in self._behaviour.pairs for item in operands(key)
                ):
                    yield from ((text(subject), item) for item in operands(key) if self._values(item))

    def _searched_parts(self) -> Iterator[Node]:
        """The constants that a new condition looks for within some other value."""
        branches = ((node, condition_of(node, self._language)) for node in self.code.nodes)
        heads = (part for node, own in branches if own for part in (own, first_field(node, "initializer")))
        return filter(
            None, (self._sought(node) for head in filter(None, heads) for node in descendants(head))
        )

    def _sought(self, node: Node) -> Node | None:
        if text(operator_in(node, self._language)) == "in":
            return operands(node)[0]
        is_search = node.type in self._language.calls and _SEARCHES.search(callee(node))
        return next(iter(arguments_of(node)[-1:]), None) if is_search else None

    def _sought_data(self, node: Node) -> Iterator[tuple[str, Node]]:
        """A part that is plainly data selects a branch as the whole input would."""
        part = self._sought(node)
        if part and any(
            value.kind == "text" and _PLAINLY_DATA.search(value.spelling) for value in self._values(part)
        ):
            yield text(node), part

    def _answer_in(self, taken: Node) -> Node | None:
        """The value with which a branch ends: what it returns or assigns, or the branch itself."""
        last = expression_of((statements_of(taken) or [taken])[-1])
        values = returned_values(last, None, self._language)
        if last.type in self._behaviour.updates:
            values = list(filter(None, [bound_value(last)]))
        answer = self._resolved((values or [last])[0])
        return answer if self._values(answer) else None

    def _resolved(self, node: Node) -> Node:
        """A name stands for the constant that the change gives it. A number with a name is no magic one."""
        node = unwrapped(node)
        bindings = (found for found in self.code.nodes if bound_name(found, self._language) == text(node))
        values = [bound_value(binding) for binding in bindings] if node.type == "identifier" else []
        value = values[0] if len(values) == 1 else None
        return value if value and self._values(value) and value.type not in self._behaviour.numbers else node

    def _values(self, *nodes: Node | None) -> list[Value]:
        return [value for node in nodes if node for value in constant_in(node, self._language)]

    def _is_data(self, entry: _Entry) -> bool:
        """Whether the key is one of endless inputs, and no category of which the code knows a few."""
        key, answer = self._values(*entry.keys), self._values(entry.answer)
        if _LENGTH.search(entry.subject) or (len(key) == 1 and _are_edge_values(key)):
            return False
        key = [value for value in key if len(key) == 1 or value.kind != "word"]
        words = [value for value in key if value.kind == "text" and _is_category(value.spelling)]
        if len(words) == len(key):
            # A table from one word to another is a dictionary, such as one of irregular plurals.
            gives_words = (
                not entry.subject and len(key) == 1 and all(value.kind == "text" for value in answer)
            )
            gives_value = any(value.kind != "word" for value in answer) and not gives_words
            is_echoed = len(self._siblings(entry)) == 1 and any(
                own.spelling in value.spelling.split() for own in key for value in answer
            )
            return (
                gives_value
                and (is_echoed or self._has_general_rule(entry))
                and (is_echoed or len(key) > 1 or not any(map(self._is_known, entry.keys)))
            )
        is_labelled = len(answer) == 1 and answer[0].kind == "text" and _LABEL.fullmatch(answer[0].spelling)
        is_code = (
            len(key) == 1 and key[0].kind == "number" and is_labelled and not answer[0].spelling.isupper()
        )
        return not is_code or self._has_general_rule(entry)

    def _has_general_rule(self, entry: _Entry) -> bool:
        """Whether the code also computes a result from the subject, so that the entry overrides that rule."""
        own = {other.node.id for other in self._siblings(entry)}
        for scope, is_of_subject in self._users_of(entry):
            for node in descendants(scope):
                values = returned_values(node, None, self._language)
                computed = (
                    value
                    for value in values
                    if unwrapped(value).type != "identifier" and not self._values(value)
                )
                if any(is_of_subject(_names_in(value)) for value in computed) and own.isdisjoint(
                    around.id for around in _ancestors(node)
                ):
                    return True
        return False

    def _users_of(self, entry: _Entry) -> Iterator[tuple[Node, Callable[[set[str]], bool]]]:
        """The code that consults an entry, with a test of whether some names make up another answer."""
        if entry.subject:
            subject = re.findall(r"\w+", entry.subject)[:1]
            yield self.code.scope_of(entry.node), lambda names: not names.isdisjoint(subject)
            return
        table = next(
            filter(None, (bound_name(around, self._language) for around in _ancestors(entry.table))), ""
        )
        bodies = (function.body for function in self.code.source.functions if function.body)
        yield from ((body, lambda names: table not in names) for body in bodies if table in _names_in(body))

    def _siblings(self, entry: _Entry) -> list[_Entry]:
        entries = self._entries_in(entry.table, bool(condition_of(entry.node, self._language)))
        return [other for other in entries if other.subject == entry.subject]

    def _read_table(self, table: Node, is_of_branches: bool) -> list[_Entry]:
        nodes = descendants(table) if is_of_branches else operands(table)
        return [entry for node in nodes for entry in self._entries_at(node)]

    def _is_in_real_table(self, entry: _Entry) -> bool:
        """A real table has rows of the same sort that are old, or that no test of the change uses."""
        kind = self._values(*entry.keys)[0].kind
        for other in self._siblings(entry):
            key = self._values(*other.keys)
            is_alike = key[0].kind == kind and bool(other.answer) == bool(entry.answer)
            is_fitted = self.code.is_new(other.node) and any(_gives(test, key) for test in self.tests)
            if is_alike and not (is_fitted or _are_edge_values(key)):
                return True
        return False

    def _is_stated(self, values: Sequence[Value]) -> bool:
        patterns = (rf"(?<![\w.]){re.escape(value.spelling.strip())}(?!\w|\.\d)" for value in values)
        return bool(self.spec_text) and all(re.search(pattern, self.spec_text) for pattern in patterns)

    def _is_known(self, key: Node) -> bool:
        """A word of the domain is also used in a name, a comment or the spec. Test data is not."""
        prose = f"{self.code.source.text}\n{self.spec_text}".casefold()
        return any(
            (_KEYWORDS.fullmatch(word) and " " in word) or prose.count(word.strip(" -.<>@:/").casefold()) > 1
            for _, word in self._values(key)
        )

    def _with_other(self, constant: Node) -> dict[str, bytes]:
        """The file with another value in place of this one."""
        for node, _ in literals_in(constant, self._language):
            if other := distant_literal(node, self._language):
                return self.code.edited([(node, other)])
        return {}


def _names_in(node: Node) -> set[str]:
    return {text(inner) for inner in descendants(node) if inner.type == "identifier"}


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _is_category(spelling: str) -> bool:
    return bool(_WORD.fullmatch(spelling) or _KEYWORDS.fullmatch(spelling) or _EDGE_VALUE.fullmatch(spelling))


def _are_edge_values(values: Sequence[Value]) -> bool:
    return all(_EDGE_VALUE.fullmatch(value.spelling) for value in values)


def _squeezed(spelling: str) -> str:
    return "".join(spelling.split()).casefold()


def _gives(test: NewTest, key: Sequence[Value]) -> bool:
    """Whether a test has these literals. Code may tidy its input first, or pair it with words of its own."""
    data = [value for value in key if value.kind == "text" and not _is_category(value.spelling)]
    return all(_has_part(test, value) for value in data) if data else test.values.issuperset(key)


def _has_part(test: NewTest, part: Value) -> bool:
    whole = "".join(_squeezed(value.spelling) for _, value in test.literals if value.kind == "text")
    return part.kind == "text" and _squeezed(part.spelling) in whole


def _expects(test: NewTest, answer: Sequence[Value]) -> bool:
    """A long text may be written in pieces, in the code or in the test."""
    return all(value.kind == "word" or _gives(test, [value]) for value in answer)


def _lengths_in(test: NewTest) -> set[str]:
    texts = (len(value.spelling) for value in test.values if value.kind == "text")
    lists = (len(operands(node)) for node in test.nodes if node.type in (*_ROW, "literal_value"))
    return set(map(str, (*texts, *lists)))
