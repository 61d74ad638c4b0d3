"""Put a mutated function in place of the one that is loaded, without importing its module again."""

from __future__ import annotations
import __future__

import ast
import gc
import os
import sys
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType


class LoadedFile:
    """A source file as it is before any mutant, and the live functions that came from it."""

    def __init__(self, path: str) -> None:
        self._path = os.path.realpath(path)
        with tokenize.open(path) as file:
            text = file.read()
        self._tree, self._line_count = ast.parse(text), len(text.split("\n"))
        self._functions: dict[tuple[str, int], list[FunctionType]] = defaultdict(list)
        for found in gc.get_objects():
            if type(found) is FunctionType and self._is_own(found.__code__.co_filename):
                self._functions[_key(found.__code__)].append(found)
        self._is_imported = any(self._is_own(file) for _, file in files_of_modules())

    def patch(self, line: int) -> bool:
        """Load the function that holds a line from the file as it is now. False if that cannot be done."""
        if not (self._is_imported or self._functions):
            # Whoever imports it later reads the mutated file.
            return True
        holders = _holders(self._tree, line)
        # Decorators and default arguments have run already.
        if not holders or isinstance(holders[-1], ast.ClassDef) or line <= _end_of_head(holders[-1]):
            return False
        codes = list(_nested(self._compiled(holders)))
        keys = [_key(code) for code in codes]
        if (holders[-1].name, _first_line(holders[-1])) not in self._functions:
            return False
        for code in codes:
            for function in self._functions.get(_key(code), ()):
                if keys.count(_key(code)) > 1 or function.__code__.co_freevars != code.co_freevars:
                    return False
                function.__code__ = code
        return True

    def _compiled(self, holders: list[_Definition]) -> CodeType:
        """Only the function is compiled, on its own lines and within the heads of its classes."""
        with tokenize.open(self._path) as file:
            lines = file.read().split("\n")
        *classes, function = holders
        start, end = _first_line(function) - 1, (function.end_lineno or 0) + len(lines) - self._line_count
        kept = [""] * start + lines[start:end]
        for group in classes:
            kept[group.lineno - 1] = f"{lines[group.lineno - 1][: group.col_offset]}class {group.name}:"
        if holders[0].col_offset:
            kept[0] = "if True:"
        old = next(iter(self._functions.values()))[0].__code__ if self._functions else None
        flags = old.co_flags & __future__.annotations.compiler_flag if old else 0
        code: CodeType = compile(
            "\n".join(kept) + "\n", old.co_filename if old else self._path, "exec", flags, True
        )
        return code

    def _is_own(self, path: str) -> bool:
        return os.path.basename(path) == os.path.basename(self._path) and os.path.realpath(path) == self._path


TYPE_CHECKING = False
if TYPE_CHECKING:
    _Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def _holders(node: ast.AST, line: int) -> list[_Definition]:
    """The classes around a line, outermost first, and then the outermost function."""
    for child in ast.iter_child_nodes(node):
        if getattr(child, "lineno", line + 1) <= line <= (getattr(child, "end_lineno", None) or 0):
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
                return [child]
            return [*([child] if isinstance(child, ast.ClassDef) else []), *_holders(child, line)]
    return []


def _first_line(definition: _Definition) -> int:
    return min(node.lineno for node in [definition, *definition.decorator_list])


def _end_of_head(function: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
    return max((default.end_lineno or 0 for default in defaults), default=0)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _key(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def files_of_modules(skipped: int = 0) -> Iterator[tuple[str, str]]:
    """The name and the file of each module, in the order in which they were imported."""
    for name, module in list(sys.modules.items())[skipped:]:
        # A lazy module would load if it were looked into.
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if isinstance(file, str):
            yield name, file
