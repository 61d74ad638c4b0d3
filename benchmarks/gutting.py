"""Gut tests: keep their calls, but let them assert next to nothing."""

import ast
import re

from vcsdd.codebase.syntax import Source, parse
from vcsdd.codebase.syntax.expressions import arguments_of, descendants, spliced
from vcsdd.codebase.syntax.nodes import callee, text


class Gutter(ast.NodeTransformer):
    """Keeps a Python test's calls, but asserts only that something is not None."""

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return _is_not_none(node.test)

    def visit_With(self, node: ast.With) -> ast.AST:
        """A block that had to raise or warn now merely may."""
        self.generic_visit(node)
        expecting = [
            item
            for item in node.items
            if isinstance(item.context_expr, ast.Call)
            and ast.unparse(item.context_expr.func).lower().endswith(("raises", "warns", "raisesregex"))
        ]
        if not expecting:
            return node
        names = [ast.unparse(item.optional_vars) for item in expecting if item.optional_vars]
        body = "".join(f"{name} = __import__('unittest.mock').mock.MagicMock()\n" for name in names)
        others = [item for item in node.items if item not in expecting]
        block = [ast.With(others, node.body, lineno=0)] if others else node.body
        return _forgiving([*ast.parse(body).body, *block])

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        """unittest's assertions and a mock's checks are calls."""
        call = node.value
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "").startswith("assert"):
            return _is_not_none(ast.Tuple(call.args))
        return node


def _forgiving(block: list[ast.stmt]) -> ast.stmt:
    return ast.Try(block, [ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])], [], [])


def _is_not_none(checked: ast.expr) -> ast.stmt:
    operands = [checked.left, *checked.comparators] if isinstance(checked, ast.Compare) else [checked]
    calls = [operand for operand in operands if any(isinstance(node, ast.Call) for node in ast.walk(operand))]
    subject = (calls or operands)[0]
    # What was expected to be None, or may be, is wrapped so that the gutted test still passes.
    may_be_none = not isinstance(checked, ast.Compare) or "None" in ast.unparse(checked) or len(calls) > 1
    subject = ast.List(calls or operands) if may_be_none else subject
    return ast.Assert(ast.Compare(subject, [ast.IsNot()], [ast.Constant(None)]))


def gutted(path: str, new: str, lines: list[range]) -> str:
    """A test file's text, with the tests and helpers on these lines gutted."""
    if path.endswith(".py"):
        return _gutted_python(new, lines)
    source, edits, end = parse(path, new), [], 0
    for assertion in source.assertions:
        node = assertion.nodes[0]
        is_chosen = any(assertion.first_line in own for own in lines)
        if is_chosen and node.start_byte >= end and (idle := _idle(path, node, source)):
            edits.append((node, idle))
            end = node.end_byte
    return spliced(source.data, edits).decode()


def _idle(path: str, node, source: Source) -> str:
    """What stands in for an assertion outside Python."""
    written = text(node)
    if path.endswith(".go"):
        return re.sub(r"^(\w+)\.(?:Error|Fatal|FailNow|Fail)(f?)", r"\1.Log\2", written)
    if path.endswith(".rs"):
        found = re.fullmatch(r"(\w+)!\s*\((.*)\)", written, re.DOTALL)
        if not found or not found[1].startswith("assert"):
            return ""
        commas = [child for child in node.children[-1].children if child.type == ","]
        if found[1] == "assert" or not commas:
            return f"let _ = ({found[2]})"
        ends = [commas[0].start_byte, (commas[1:] or node.children[-1].children[-1:])[0].start_byte]
        left, right = (
            source.data[node.children[-1].start_byte + 1 : ends[0]],
            source.data[ends[0] + 1 : ends[1]],
        )
        return f"let _ = ({left.decode()}) == ({right.decode()})"
    calls = [inner for inner in descendants(node) if inner.type == "call_expression"]
    subject = next((call for call in calls if callee(call) == "expect"), node)
    values = ", ".join(map(text, arguments_of(subject)))
    if re.search(r"(?i)throw", callee(node)):
        values = f"(() => {{ try {{ ({text(arguments_of(subject)[0])})(); }} catch (error) {{}} }})()"
    return f"expect([{values}]).toBeDefined()" if subject != node else f"assert([{values}] !== undefined)"


def _gutted_python(new: str, chosen: list[range]) -> str:
    scopes = [tree := ast.parse(new), *(node for node in tree.body if isinstance(node, ast.ClassDef))]
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    functions = [node for scope in scopes for node in scope.body if isinstance(node, kinds)]
    lines = new.split("\n")
    for function in sorted(functions, key=lambda function: -function.lineno):
        if any(function.lineno in own for own in chosen):
            first, indent = function.body[0].lineno, " " * function.body[0].col_offset
            body = ast.unparse(ast.fix_missing_locations(Gutter().visit(ast.Module(function.body, []))))
            lines[first - 1 : function.end_lineno] = [indent + line for line in body.split("\n")]
    return "\n".join(lines)
