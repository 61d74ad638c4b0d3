"""Marks lines before Python 3.12, by compiling each watched module with a probe before each statement.

`sys.settrace` would be several times slower, and a coverage tool needs it for itself.
"""

from __future__ import annotations

import _ast
import builtins
import gc
import sys
from importlib.machinery import SourceFileLoader

from . import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_MARKS = "__vcsdd_marks__"
_FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)
_LOAD, _STORE = _ast.Load(), _ast.Store()


def start() -> None:
    """Begin to mark lines. Cached bytecode is neither read nor written for a watched file."""
    setattr(builtins, _MARKS, journal.marks)
    plain_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        number = journal.number_of(loader.path)
        # A loader that compiles in a way of its own must be left to do so.
        if number is None or type(loader).source_to_code is not SourceFileLoader.source_to_code:
            return plain_code(loader, name)
        source = loader.get_data(loader.path)
        # A tree has so many nodes that each would set off a search of the whole heap for cycles.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return _with_probes(source, loader.path, number)
        finally:
            if was_collecting:
                gc.enable()

    SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]
    script = next(iter(getattr(sys, "argv", ())), "")
    if journal.number_of(script) is not None and sys.gettrace() is None:
        sys.settrace(_trace_script)


def _with_probes(source: bytes, path: str, number: int) -> CodeType:
    tree: Any = compile(source, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    _add_probes(tree, number, 0)
    _keep_marks_at_hand(tree)
    code: CodeType = compile(tree, path, "exec", dont_inherit=True)
    return code


def _add_probes(node: Any, number: int, function_line: int) -> None:
    if isinstance(node, _FUNCTIONS):
        function_line = node.lineno
    for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        _add_probes(clause, number, function_line)
    for block in ("body", "orelse", "finalbody"):
        probed = []
        for statement in getattr(node, block, ()):
            if not _takes_no_probe(statement):
                probed.append(_probe(statement, number, function_line))
            probed.append(statement)
            _add_probes(statement, number, function_line)
        if probed:
            setattr(node, block, probed)
    if isinstance(node, _FUNCTIONS) and all(map(_takes_no_probe, node.body)):
        node.body.append(_probe(node.body[-1], number, function_line))


def _keep_marks_at_hand(module: Any) -> None:
    """Python resets its built-in names before the last `__del__` runs, so each module gets its own."""
    for at, statement in enumerate(module.body):
        if not _takes_no_probe(statement):
            place = _place(statement.lineno)
            target, value = _ast.Name(_MARKS, _STORE, **place), _ast.Name(_MARKS, _LOAD, **place)
            module.body.insert(at, _ast.Assign([target], value, **place))
            return


def _place(line: int) -> Any:
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


def _takes_no_probe(statement: Any) -> bool:
    """Docstrings and `__future__` imports must stay first, and a declaration runs nothing."""
    if isinstance(statement, _ast.Expr):
        return isinstance(statement.value, _ast.Constant)
    if isinstance(statement, _ast.ImportFrom):
        return statement.module == "__future__"
    return isinstance(statement, (_ast.Global, _ast.Nonlocal))


def _probe(statement: Any, number: int, function_line: int) -> Any:
    """`marks["..."] = None`, on the statement's own line so that coverage sees no other."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    is_compound = hasattr(statement, "body") or hasattr(statement, "cases")
    head = getattr(statement, "test", None) or getattr(statement, "iter", None)
    last = (head.end_lineno if head else statement.lineno) if is_compound else statement.end_lineno
    place = _place(first)
    key: Any = _ast.Constant(f"{number}:{first}:{last}:{function_line}", **place)
    if sys.version_info < (3, 9):  # noqa: UP036
        key = _ast.Index(key)
    target = _ast.Subscript(_ast.Name(_MARKS, _LOAD, **place), key, _STORE, **place)
    return _ast.Assign([target], _ast.Constant(None, **place), **place)


def _trace_script(frame: FrameType, event: str, argument: object) -> Any:
    """No loader compiles the script that Python is started with, so that one file is traced."""
    code = frame.f_code
    number = journal.number_of(code.co_filename) if frame.f_globals.get("__name__") == "__main__" else None
    if number is None:
        return None
    if event == "line":
        function_line = code.co_firstlineno if code.co_flags & 0x1 else 0
        journal.marks[f"{number}:{frame.f_lineno}:{frame.f_lineno}:{function_line}"] = None
    return _trace_script
