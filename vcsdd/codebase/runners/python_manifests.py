"""What a Python project's manifests say that its tests need: a version of Python, extras and groups."""

import ast
import configparser
import re
from contextlib import suppress
from typing import Any

from vcsdd.codebase.runners.runner import Folder
from vcsdd.codebase.runners.settings import document, values_at

USUAL_PYTHON = "3.13"
_MINORS_BY_PREFERENCE = (*range(13, 5, -1), *range(14, 30))
_LAST_PATCH = 99
_FOR_TESTS = re.compile(r"(?i)tests?|testing|dev|develop|development")


def python_version(folders: list[Folder]) -> str:
    """The version that the first of these folders pins, or the nearest to the usual one that it allows."""
    for folder in folders:
        if pinned := re.search(r"(?m)^(?:c?python-?)?(3\.\d+)", folder.text(".python-version")):
            return pinned[1]
        required = [
            *_values(folder, "pyproject.toml", "project.requires-python", "tool.poetry.dependencies.python"),
            *map("".join, _values(folder, "setup.cfg", "options.python_requires")),
            *_literals_in_setup(folder, "python_requires"),
        ]
        if required:
            return _version_within(str(required[0]))
    return USUAL_PYTHON


def extras_for_tests(folder: Folder) -> list[str]:
    """The optional dependencies that the tests need."""
    tables = _values(folder, "pyproject.toml", "project.optional-dependencies", "tool.poetry.extras")
    # This section has a dot in its name.
    tables.append(_document(folder, "setup.cfg").get("options.extras_require"))
    return _for_tests([*tables, *_literals_in_setup(folder, "extras_require")])


def groups_for_tests(folder: Folder) -> list[str]:
    """The dependency groups that the tests need."""
    return _for_tests(_values(folder, "pyproject.toml", "dependency-groups", "tool.poetry.group"))


def has_conflicting_extras(folder: Folder) -> bool:
    """Whether uv is told that some extras cannot be installed together."""
    return any(_values(folder, "pyproject.toml", "tool.uv.conflicts"))


def _for_tests(tables: list[Any]) -> list[str]:
    """The lists that are named for tests or development, or else the first that holds pytest."""
    lists = {str(name): table[name] for table in tables if isinstance(table, dict) for name in table}
    with_pytest = [
        name for name in lists if re.fullmatch(r"\w[\w.-]*", name) and "pytest" in str(lists[name])
    ]
    return list(filter(_FOR_TESTS.fullmatch, lists)) or with_pytest[:1]


def _version_within(required: str) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    # Poetry has forms of its own: `^3.9`, `~3.9`, a bare `3.9`, and alternatives.
    standard = re.sub(r"(?:^|(?<=\|))\s*~?(3\.\d+)(?:\.[\dx*]+)?", r"==\1.*", required).replace("^", ">=")
    try:
        choices = [SpecifierSet(re.sub(r"(?<=\d) +(?=[<>!])", ",", part)) for part in standard.split("||")]
    except InvalidSpecifier:
        return USUAL_PYTHON
    # A machine takes the newest patch of a version, so a patch is named only where that one is ruled out.
    for patch in range(_LAST_PATCH, -1, -1):
        for minor in _MINORS_BY_PREFERENCE:
            if any(f"3.{minor}.{patch}" in choice for choice in choices):
                return f"3.{minor}" if patch == _LAST_PATCH else f"3.{minor}.{patch}"
    return USUAL_PYTHON


def _values(folder: Folder, file: str, *places: str) -> list[Any]:
    return list(values_at(_document(folder, file), *places).values())


def _document(folder: Folder, file: str) -> Any:
    """A damaged manifest says nothing. The installer reports it."""
    with suppress(ValueError, RecursionError, configparser.Error):
        return document(file, folder.text(file))
    return {}


def _literals_in_setup(folder: Folder, argument: str) -> list[Any]:
    """What setup.py gives for one of its arguments, where that can be told without running it."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError):
        nodes = ast.walk(ast.parse(folder.text("setup.py")))
        given = (node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == argument)
        return [
            {key and ast.literal_eval(key): "" for key in value.keys}
            if isinstance(value, ast.Dict)
            else ast.literal_eval(value)
            for value in given
        ]
    return []
