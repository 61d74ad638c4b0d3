"""Read a file with its language's grammar."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax.canonical import canonical_form
from vcsdd.codebase.syntax.language import Declared, Language, Parents
from vcsdd.codebase.syntax.nodes import callee, text
from vcsdd.codebase.syntax.source import Call, Definition, Extent, Kind, Part, Source
from vcsdd.pipeline.text import digest

if TYPE_CHECKING:
    from tree_sitter import Node

# Whatever is nested deeper counts as a part of the definition around it.
_DEEPEST_DEFINITION = 50


class _Place(Extent):
    parents: Parents
    nodes: tuple[Node, ...]


class ParsedSource(Source):
    """A file in a language that has a grammar."""

    def __init__(self, text: str, is_test_file: bool, language: Language) -> None:
        super().__init__(text, is_test_file)
        self._named_language = language
        self._group_heads: dict[Definition, str] = {}
        self._digests: dict[tuple[Part | None, frozenset[int]], str] = {}

    @cached_property
    def language(self) -> Language:
        """The language of the code. A component says for itself which that is."""
        embedded = self._named_language.embedded
        return embedded(self.data) if embedded else self._named_language

    @cached_property
    def root(self) -> Node:
        """The root of the syntax tree."""
        return self.language.parse(self.data).root_node

    @property
    def has_errors(self) -> bool:
        return self.root.has_error

    @property
    def definitions(self) -> list[Definition]:
        return self._outline[0]

    @cached_property
    def calls(self) -> list[Call]:
        language = self.language
        calls = []
        for node, parents in self._outline[1]:
            if node.type in language.calls:
                calls.append(Call(**self._place([node], parents), callee=callee(node)))
            elif find_calls := language.unparsed_calls.get(node.type):
                calls += (
                    Call(**self._place(call, parents), callee=text(call[0])) for call in find_calls(node)
                )
        return sorted(calls, key=lambda call: call.start_byte)

    @cached_property
    def assertions(self) -> list[Part]:
        found = self._parts_of_type(self.language.asserting_statements)
        found += (call for call in self.calls if self.language.asserting_call.search(call.callee))
        # The calls of a chain such as `expect(a).toBe(b)` start together, and the longest stands for them.
        outermost = {assertion.start_byte: assertion for assertion in reversed(found)}
        return [outermost[start] for start in sorted(outermost)]

    @cached_property
    def comments(self) -> list[Part]:
        return self._parts_of_type(self.language.comments)

    @cached_property
    def imports(self) -> list[Part]:
        return [part for part in self._beside_tests if self.language.is_import(part.nodes[-1])]

    @cached_property
    def statements(self) -> list[Part]:
        return [part for part in self._beside_tests if not self.language.is_import(part.nodes[-1])]

    def digest(self, part: Part | None = None, *, without: Iterable[Part] = ()) -> str:
        left_out = [other for other in without if part is None or part.holds(other)]
        key = part, frozenset(node.id for other in left_out for node in other.nodes)
        if key not in self._digests:
            self._digests[key] = self._digest(*key)
        return self._digests[key]

    def _digest(self, part: Part | None, omitted: frozenset[int]) -> str:
        if part is None:
            return digest(self._form([self.root], omitted) + self.language.markup)
        heads = [self._head(parent) for parent in part.parents if parent.kind == "group"]
        return digest("\0".join([*heads, self._form(part.nodes, omitted)]))

    def lines_of(self, node: Node) -> tuple[int, int]:
        """A node's first and last line."""
        return self._line_of(node.start_byte), self._line_of(max(node.start_byte, node.end_byte - 1))

    @property
    def _file_notes(self) -> list[Part]:
        is_note = self.language.is_note
        statements = self.root.named_children
        return [Part(**self._place([node], ())) for node in statements if is_note and is_note(node)]

    def _form(self, nodes: Sequence[Node], omitted: frozenset[int]) -> str:
        # In or just after a syntax error, what the grammar takes for a comment may be a line of a string.
        is_unsure = self.has_errors and (nodes[-1].has_error or nodes[-1].type in self.language.comments)
        return canonical_form(nodes, self.language, omitted, keeps_comments=is_unsure)

    def _head(self, group: Definition) -> str:
        if group not in self._group_heads:
            omitted = {group.body.id} if group.body else set()
            self._group_heads[group] = canonical_form(group.nodes, self.language, omitted)
        return self._group_heads[group]

    @cached_property
    def _outline(self) -> tuple[list[Definition], list[tuple[Node, Parents]]]:
        """The definitions, and the nodes that the other lists are made from, found in one walk."""
        language = self.language
        noted_types = {*language.calls, *language.unparsed_calls}
        noted_types |= {*language.asserting_statements, *language.comments}
        definitions: list[Definition] = []
        noted: list[tuple[Node, Parents]] = []
        stack: list[tuple[Iterator[Node], Parents]] = [(iter([self.root]), ())]
        while stack:
            remaining, parents = stack[-1]
            for node in remaining:
                node_type = node.type
                if node_type in noted_types:
                    noted.append((node, parents))
                declare = language.definitions.get(node_type)
                if declare and len(parents) < _DEEPEST_DEFINITION and (declared := declare(node, parents)):
                    definitions.append(self._definition(node, declared, parents))
                    stack.append((iter(node.named_children), (*parents, definitions[-1])))
                    break
                if node.child_count:
                    stack.append((iter(node.named_children), parents))
                    break
            else:
                stack.pop()
        return definitions, noted

    def _definition(self, node: Node, declared: Declared, parents: Parents) -> Definition:
        language = self.language
        whole = node
        while (wrapper := whole.parent) and wrapper.type in language.wrappers:
            whole = wrapper
        above = self._preamble(whole)
        # A decorator stands above the definition, within it, or among its modifiers.
        inside = [inner for child in node.children[:-1] for inner in _modifiers(child)]
        decorators = tuple(text(child) for child in (*above, *inside) if child.type in language.decorators)
        if whole != node:
            decorators += tuple(text(child) for child in whole.children if child.type in language.decorators)
        return Definition(
            **self._place([*above, whole], parents),
            kind=self._kind(declared, decorators, parents),
            name=declared.name,
            owner=declared.owner,
            line=self._line_of((node.child_by_field_name("name") or node).start_byte),
            decorators=decorators,
            comments="\n".join(text(child).rstrip() for child in above if child.type in language.comments),
            docstring=declared.docstring,
            is_table=declared.is_table or any(map(language.table_decorator.search, decorators)),
            body=declared.body or node.child_by_field_name("body"),
        )

    def _kind(self, declared: Declared, decorators: tuple[str, ...], parents: Parents) -> Kind:
        if declared.kind == "function" and any(map(self.language.test_decorator.search, decorators)):
            return "test"
        if declared.kind != "test":
            return declared.kind
        if not self.is_test_file:
            return "function"
        return "subtest" if any(parent.kind == "test" for parent in parents) else "test"

    def _preamble(self, node: Node) -> list[Node]:
        """The decorators above a node, and the comments that stand directly above it or them."""
        above: list[Node] = []
        detached: list[Node] = []
        # A grammar may put the comments above a body's first statement before the body.
        while (previous := node.prev_sibling or _before_body(node)) is not None:
            if previous.type in self.language.decorators:
                above += [*detached, previous]
                detached = []
            elif previous.type not in self.language.comments:
                break
            elif detached or not self._introduces(previous, node):
                detached.append(previous)
            else:
                above.append(previous)
            node = previous
        return above[::-1]

    def _introduces(self, comment: Node, following: Node) -> bool:
        line_start = self._line_starts[self._line_of(comment.start_byte) - 1]
        is_adjacent = self._line_of(following.start_byte) - self._line_of(comment.end_byte - 1) <= 1
        return is_adjacent and not self.data[line_start : comment.start_byte].strip()

    @cached_property
    def _beside_tests(self) -> list[Part]:
        """The statements of the file and of its groups of tests, apart from the tests and those groups."""
        in_tests = {node.id for test in self.tests for node in test.nodes}
        groups = {
            group.nodes[-1].id: group
            for test in self.tests
            for group in test.parents
            if group.kind == "group" and group.body
        }
        parts: list[Part] = []
        bodies: list[tuple[Node, Parents]] = [(self.root, ())]
        for body, parents in bodies:
            for statement in self._statements_in(body, in_tests):
                if (group := groups.get(statement[-1].id)) and group.body:
                    bodies.append((group.body, (*parents, group)))
                    statement = [node for node in statement if node not in group.nodes]
                if statement:
                    parts.append(Part(**self._place(statement, parents)))
        return sorted(parts, key=lambda part: part.start_byte)

    def _statements_in(self, body: Node, omitted: set[int]) -> Iterator[list[Node]]:
        """Each statement, after the decorators and directives that bear on it."""
        language = self.language
        pending: list[Node] = []
        follows_error = False
        # When the whole file is an error, its children need not cover it.
        for node in [body] if body.is_error else body.named_children:
            is_comment = node.type in language.comments
            follows_error = node.has_error or (follows_error and is_comment)
            if node.id in omitted or node.type in language.layout:
                continue
            if not is_comment or follows_error or language.directive.search(text(node)):
                pending.append(node)
            if follows_error or not (is_comment or node.type in language.decorators):
                yield pending
                pending = []
        if pending:
            yield pending

    def _parts_of_type(self, types: Iterable[str]) -> list[Part]:
        return [
            Part(**self._place([node], parents)) for node, parents in self._outline[1] if node.type in types
        ]

    def _place(self, nodes: Sequence[Node], parents: Parents) -> _Place:
        start, end = nodes[0].start_byte, nodes[-1].end_byte
        return _Place(
            first_line=self._line_of(start),
            last_line=self._line_of(max(start, end - 1)),
            start_byte=start,
            end_byte=end,
            parents=parents,
            nodes=tuple(nodes),
        )


def _modifiers(node: Node) -> list[Node]:
    return node.children if node.type == "modifiers" else [node]


def _before_body(node: Node) -> Node | None:
    body = node.parent
    return body.prev_sibling if body and body.start_byte == node.start_byte else None
