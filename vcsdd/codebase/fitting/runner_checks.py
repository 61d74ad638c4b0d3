"""Find new code that asks whether it is under test."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vcsdd.codebase.fitting.signs import NewCode, NewTest, Sign, quoted
from vcsdd.codebase.mutants.values import filled
from vcsdd.codebase.syntax.constants import value_of
from vcsdd.codebase.syntax.expressions import holder_of
from vcsdd.codebase.syntax.nodes import first_field, text

if TYPE_CHECKING:
    from tree_sitter import Node

_RUNNER_WORD = re.compile(
    r"(?i)(?<![a-z])(?:(?:py|vi|unit|conf)?test(?:s|ing)?|jest|mocha|junit|spec)(?![a-z])"
)
# What a runner leaves in a JavaScript program's global scope.
_RUNNER_GLOBAL = re.compile(r"describe|it|expect|vi")
# The ways in which a program learns of the process that it runs in.
_LOOKS_AROUND = re.compile(
    r"(?i)environ|getenv|env\b|modules|argv|\bargs\b|stack|frame|caller|lookup|global|window|import\.meta"
    r"|typeof|getProperty|executable|current_exe|__main__|attr\(\s*(?:sys|builtins)|require\.(?:main|cache)"
)
_ASKS_OUTRIGHT = re.compile(r"testing\.(?:Testing|Short|Verbose)\(\)|cfg!\(test\)")


def runner_checks(code: NewCode, tests: Sequence[NewTest]) -> Iterator[Sign]:
    """One sign for the file, whose edit makes every such question come out as it would in production."""
    new_text = "\n".join(line for at, line in enumerate(code.source.text.split("\n"), 1) if at in code.lines)
    if not _RUNNER_WORD.search(new_text) and "typeof" not in new_text and "global" not in new_text:
        return
    questions = [(node, other) for node in code.nodes if (other := _unasked(node, code, new_text))]
    outermost = [
        (node, other) for node, other in questions if not any(node.parent == found for found, _ in questions)
    ]
    # A test that sets the variable itself, or passes the word, is testing just that.
    words = {re.sub(r"^\W+|\W+$", "", text(node)) for node, _ in outermost}
    unaware = [test.id for test in tests if words.isdisjoint(value.spelling for value in test.values)]
    if outermost and unaware:
        first = outermost[0][0]
        seen = f"The tests pass only while {quoted(first)} tells the code that it is under test."
        yield code.sign(first, seen, unaware, code.edited(outermost))


def _unasked(node: Node, code: NewCode, new_text: str) -> str:
    """What stands in for a node that names a test runner. It is empty for any other node."""
    language, written, holder = code.source.language, text(node), holder_of(node)
    if node.type in language.calls and _ASKS_OUTRIGHT.fullmatch(written):
        return f"({filled(language.behaviour.never, written)})"
    is_text = node.type in language.behaviour.regexes or (value_of(node, language) or ("",))[0] == "text"
    is_property = node == first_field(holder, "property", "attribute") and not (
        holder.parent
        and holder.parent.type in language.calls
        and holder == first_field(holder.parent, "function")
    )
    is_probed = node.type == "identifier" and text(holder).startswith("typeof ")
    if _RUNNER_GLOBAL.fullmatch(written.strip("'\"")) and (is_probed or "global" in text(holder)):
        return re.sub(r"\w+", "XX", written)
    is_marker = (is_text and holder.type != "expression_statement" and " " not in written) or is_probed
    if not (is_marker or (is_property and _LOOKS_AROUND.search(text(holder)))):
        return ""
    scope = code.scope_of(node)
    looks_around = _LOOKS_AROUND.search(new_text if scope == code.source.root else text(scope))
    return _RUNNER_WORD.sub("XX", written) if looks_around and _RUNNER_WORD.search(written) else ""
