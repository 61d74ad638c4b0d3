"""Recognise the files that are no tests themselves, but decide how tests and checks come out."""

import re
import tomllib
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import parse_json

CHECKING_NAME = re.compile(r"(?i)(?<![a-z])(?:checks?|tests?|verify|validate|lint|accept(?:ance)?)(?![a-z])")
INTERPRETER = re.compile(r"(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl")
_CHECKER_SETTINGS = re.compile(
    r"\.?(?:pytest|tox|mypy|ruff)\.(?:ini|toml)|\.coveragerc|\.flake8|\.(?:eslintrc|mocharc|golangci)\..+"
    r"|(?:jest|vitest|eslint)\.config\.\w+|pyproject\.toml|package\.json"
)
_CHECKERS = ("pytest", "ruff", "mypy", "coverage", "jest")


def is_snapshot(path: str) -> bool:
    """Whether a runner adds to this file by itself, when a new snapshot test first passes."""
    return path.endswith((".snap", ".ambr"))


def is_loaded_unasked(path: str) -> bool:
    """Whether a runner loads this file though no test imports it, so that it can decide any outcome."""
    return path.rpartition("/")[2] == "conftest.py"


def is_checker_settings(path: str) -> bool:
    """Whether this file can hold the settings of a test runner, a linter or a type checker."""
    return bool(_CHECKER_SETTINGS.fullmatch(path.rpartition("/")[2]))


def manifest_settings(file: Path, data: bytes | None) -> object | None:
    """What a manifest says about the checks, without its dependencies. None if the file is no manifest."""
    try:
        if file.name == "package.json":
            manifest = parse_json(data or b"{}", file)
            scripts = manifest.get("scripts", {})
            checking = {name: script for name, script in scripts.items() if CHECKING_NAME.search(name)}
        elif file.name == "pyproject.toml":
            manifest, checking = tomllib.loads(searchable_text(data or b"")).get("tool", {}), {}
        else:
            return None
        return checking, {name: manifest[name] for name in _CHECKERS if name in manifest}
    except (InputError, ValueError, AttributeError, TypeError, RecursionError):
        return {}, {}
