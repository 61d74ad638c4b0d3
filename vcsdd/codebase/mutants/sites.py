"""Find the nodes whose behaviour a test could check, leaving out messages, types, prose and test code."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.expressions import (
    arguments_of,
    bound_name,
    condition_of,
    expression_of,
    holder_of,
    operator_in,
    statements_of,
    unwrapped,
)
from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.nodes import callee, first_field, operands, text
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.syntax.source import Definition

if TYPE_CHECKING:
    from tree_sitter import Node

_LOG_OR_ERROR = re.compile(
    r"(?i:(?:^|[._])(?:log|logger|logging|tracing)\.)|(?:Error|Exception|Warning)(?:\.new)?$"
)
_NOT_BEHAVIOUR = re.compile(
    r"__\w+__|help|metavar|doc|epilog|usage|encoding|errors|stacklevel|serialVersionUID|className|maxsize"
    r"|(?:\w+_)?(?:msg|err(?:or)?_message)",
    re.IGNORECASE,
)
# These calls take a string only as a message, or as the name of a codec.
_TAKES_NO_TEXT = re.compile(r"\.(?:expect|context|requireNonNull|encode|decode|getBytes|toString)$")
_NEVER_RUN_BY_TESTS = re.compile(r"__name__ ==|TYPE_CHECKING|require\.main ===|__FILE__ ==")
# Each mutant of an operation holds a copy of it, so a chain of thousands would take minutes to mutate.
_LARGEST_EXPRESSION = 500


@dataclass(frozen=True, slots=True)
class Site:
    """A node that may be mutated, and what is known of its surroundings."""

    source: ParsedSource
    node: Node
    function: Definition | None = None
    # The names that its value is given, outermost first.
    names: tuple[str, ...] = ()

    @property
    def language(self) -> Language:
        """The file's language."""
        return self.source.language

    @property
    def behaviour(self) -> Behaviour:
        """What the nodes of that language do."""
        return self.source.language.behaviour

    def covers(self, node: Node, lines: Sequence[int]) -> bool:
        """Whether a node lies on any of the lines, which are sorted."""
        first, last = self.source.lines_of(node)
        index = bisect_left(lines, first)
        return index < len(lines) and lines[index] <= last


def sites_in(source: ParsedSource, lines: Sequence[int]) -> Iterator[Site]:
    """The sites on the sorted lines, in file order."""
    test_only = source.language.behaviour.test_only
    definitions = {definition.nodes[-1].id: definition for definition in source.definitions}
    pending = [Site(source, source.root)]
    while pending:
        site = pending.pop()
        node = site.node
        if not site.covers(node, lines) or _is_inert(site):
            continue
        if definition := definitions.get(node.id):
            if definition.kind == "test" or re.search(test_only, " ".join(definition.decorators)):
                continue
            if definition.kind == "function":
                site = replace(site, function=definition, names=())
        if name := bound_name(node, source.language):
            site = replace(site, names=(*site.names, name))
        if not node.has_error:
            yield site
        # Any other edit to this condition might only make the function return nothing.
        spared = condition_of(site.node, site.language) if branch_to_nothing(site) is not None else None
        children = (child for child in reversed(node.named_children) if child != spared)
        pending += (Site(source, child, site.function, site.names) for child in children)


def is_message(node: Node, language: Language) -> bool:
    """Whether the node is a call that logs, prints or builds an error."""
    called = callee(node) if node.type in language.calls else ""
    return bool(called and (_LOG_OR_ERROR.search(called) or re.search(language.behaviour.messages, called)))


def branch_to_nothing(site: Site) -> bool | None:
    """The value of the site's condition that makes its function return nothing, if just one of them does."""
    node, behaviour = site.node, site.behaviour
    if site.function is None or node.type not in behaviour.branches:
        return None
    is_inverted = node.type.startswith("unless")
    taken = statements_of(first_field(node, "consequence", "body") or node.named_child(0))
    if not taken:
        return None
    if _gives_nothing(taken[-1], behaviour):
        return not is_inverted
    otherwise = statements_of(operands(node)[-1])[-1] if statements_of(operands(node)[-1]) else node
    if otherwise.type == "else_clause":
        otherwise = (statements_of(operands(otherwise)[-1]) or [otherwise])[-1]
    if _gives_nothing(otherwise, behaviour):
        return is_inverted
    ending = statements_of(site.function.body)[-1:]
    if expression_of(taken[-1]).type not in behaviour.returns or not ending or not operands(taken[-1]):
        return None
    runs_off_the_end = (
        not behaviour.is_typed and ending[0] == node and not node.child_by_field_name("alternative")
    )
    return is_inverted if runs_off_the_end or _gives_nothing(ending[0], behaviour) else None


def _gives_nothing(statement: Node, behaviour: Behaviour) -> bool:
    value = expression_of(statement)
    if value.type in behaviour.returns and operands(value):
        value = unwrapped(operands(value)[0])
    return value.child_count < 2 and text(value) in behaviour.nothing


def _is_inert(site: Site) -> bool:
    node, language, behaviour = site.node, site.language, site.behaviour
    if node.is_extra or node.is_error or node.type in behaviour.inert or node.type in behaviour.raises:
        return True
    if node.type in behaviour.operations and node.descendant_count > _LARGEST_EXPRESSION:
        return True
    if node.type in language.decorators or language.is_import(node) or is_message(node, language):
        return True
    if _NOT_BEHAVIOUR.fullmatch(bound_name(node, language)):
        return True
    if condition := condition_of(site.node, site.language):
        return bool(_NEVER_RUN_BY_TESTS.search(text(condition))) or _only_logs(node, language)
    return node.type in behaviour.strings and _is_prose_or_name(node, language)


def _only_logs(branch: Node, language: Language) -> bool:
    statements = [expression_of(line) for line in statements_of(branch.child_by_field_name("consequence"))]
    logs = (
        is_message(line, language) and re.search("(?i)log|print|console", callee(line)) for line in statements
    )
    return bool(statements) and all(logs) and not branch.child_by_field_name("alternative")


def _is_prose_or_name(string: Node, language: Language) -> bool:
    """A docstring has no effect, and a wrong name of a module, codec or type only crashes."""
    holder = holder_of(string)
    if holder.type == "expression_statement" or holder.child_by_field_name("source") == string:
        return True
    if operator_in(holder, language) and text(holder).startswith("typeof "):
        return True
    call = holder.parent
    if call is None or call.type not in language.calls or string not in arguments_of(call):
        return False
    return bool(_TAKES_NO_TEXT.search(callee(call)))
