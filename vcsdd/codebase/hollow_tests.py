"""Tell, by reading a test, that it asserts nothing about the code.

Any name that is not known to be harmless may lead into the project, or to a helper, a fixture or a process
that asserts. So a test is hollow only if it is made of constants, its own variables and mocks, and ordinary
assertions.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import Definition
from vcsdd.codebase.syntax.expressions import bound_name, descendants, holder_of
from vcsdd.codebase.syntax.nodes import first_field, operands, text, words_of_name
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.written_tests import WrittenTest

if TYPE_CHECKING:
    from tree_sitter import Node

# The words of the assertions that testing libraries supply. A name with any other word may be a helper.
_ASSERTION_WORD = re.compile(
    r"self|t|assert(?:ions)?|expect|refute|require|to|be|is|are|not|that|ok|true|false|truthy|falsy|eq|ne|equals?"
    r"|same|strict|deep|none|null|nil|defined|undefined|in|contain|greater|less|than|or|almost|have|length"
    r"|errorf?|fatalf?|fail|panic"
)
_PRINTS = re.compile(
    r"print|println|puts|console\.log|t\.(?:Logf?|Parallel)|(?:fmt|System\.out)\.[pP]rint\w*"
)
_BUILT_IN = re.compile(r"len|str|int|bool|list|dict|isinstance|eq|be|be_(?:truthy|falsey|nil)|done|_")
_NEW_MOCK = re.compile(r"(?:mock\.)?(?:Magic|Async)?Mock|(?:vi|jest|mock)\.fn")
# The parameters that a runner supplies. Any other is a fixture or a row of data.
_RUNNER_PARAMETER = re.compile(r"(?:self|cls|t|done|_)\b.*", re.DOTALL)
# A decorator that only labels a test.
_LABEL = re.compile(
    r"@pytest\.mark\.(?!usefixtures)|@(?:DisplayName|Tag|Nested)\b|#\[cfg\(|\[Test(?:Class|Fix)"
)
_HOOK = re.compile(r"(?i)set_?up|tear_?down|before|after|autouse|dispose")
_NAME_TYPE = re.compile(r"identifier|^(?:constant|this|self|super|import|subshell|\w+_variable)$")


def asserts_nothing(test: WrittenTest) -> bool:
    """Whether the test would pass whatever the project's code did. When in doubt, it is not said to."""
    source, definition = test.source, test.definition
    if not isinstance(source, ParsedSource) or definition.nodes[-1].has_error:
        return False
    if _may_use_a_fixture(source, definition):
        return False
    if definition.body is None:
        # An empty Ruby block has no body. In JavaScript, the test's function is then written elsewhere.
        return source.language.behaviour.returns_last
    return not _foreign_names(source, definition, definition.body)


def _foreign_names(source: ParsedSource, test: Definition, body: Node) -> list[Node]:
    """The names in the body that may mean something outside it."""
    language = source.language
    inner = list(descendants(body))
    own = {bound_name(node, language) for node in inner}
    defined = {function.name for function in source.functions}
    imported = {text(node) for part in source.imports for node in descendants(part.nodes[-1])}
    ordinary: set[int] = set()
    for call in filter(test.holds, source.calls):
        is_ordinary = language.asserting_call.search(call.callee) and all(
            map(_ASSERTION_WORD.fullmatch, words_of_name(call.callee))
        )
        is_argument = "argument" in holder_of(call.nodes[0]).type
        if call.name not in defined and not is_argument and (is_ordinary or _PRINTS.fullmatch(call.callee)):
            names = call.callee.split(".")
            ordinary |= {node.id for node in descendants(call.nodes[0]) if text(node) in names}
        own.discard(call.name)
    harmless = ordinary | _own_values(source, test, inner, defined)
    return [
        node
        for node in inner
        if _NAME_TYPE.search(node.type)
        and node.id not in harmless
        and text(node) not in own
        and not (_BUILT_IN.fullmatch(text(node)) and text(node) not in defined | imported)
    ]


def _own_values(source: ParsedSource, test: Definition, inner: list[Node], defined: set[str]) -> set[int]:
    """The ids of the names that make a mock, or lead into a literal or a variable of the test's own."""
    language = source.language
    if not language.behaviour.members:
        return set()
    assignments = (node for node in inner if node.child_by_field_name("key") is None)
    local = {bound_name(node, language) for node in assignments if "argument" not in node.type}
    found = {node.id for node in inner if text(node) in local}
    for call in filter(test.holds, source.calls):
        if _NEW_MOCK.fullmatch(call.callee) and call.name not in defined:
            found |= {node.id for node in descendants(call.nodes[0].children[0])}
    # Inner accesses come first, so that a whole chain follows its start.
    for node in reversed(inner):
        is_literal = node.type in (*language.behaviour.strings, *language.behaviour.lists)
        if is_literal or (node.type in language.calls and node.children[0].id in found):
            found.add(node.id)
        elif node.type in language.behaviour.members and node.children[0].id in found:
            found |= {node.id, node.children[-1].id}
    return found


def _may_use_a_fixture(source: ParsedSource, test: Definition) -> bool:
    signature = test.body.parent if test.body else None
    parameters = operands(first_field(signature, "parameters")) if signature else []
    if not all(_RUNNER_PARAMETER.fullmatch(text(parameter)) for parameter in parameters):
        return True
    decorators = (decorator for around in (*test.parents, test) for decorator in around.decorators)
    if not all(_LABEL.match(found) or source.language.test_decorator.search(found) for found in decorators):
        return True
    hooks = [
        function
        for function in source.functions
        if _HOOK.search(" ".join([function.name, *function.decorators]))
    ]
    hook_calls = [call for call in source.calls if _HOOK.match(call.callee)]
    return any(hook.holds(assertion) for hook in (*hooks, *hook_calls) for assertion in source.assertions)
