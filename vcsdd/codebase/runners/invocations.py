"""Recognise the runners behind a project's own test command."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from vcsdd.codebase.runners import RUNNERS
from vcsdd.codebase.runners.node_packages import script_behind
from vcsdd.codebase.runners.runner import Invocation
from vcsdd.codebase.runners.words import steps_of, unquoted

_DEEPEST_SCRIPT = 5
# These steps may name a runner without starting it.
_MENTIONS = re.compile(r"(?:echo|printf|which|command|cat|grep|rm|cp|mv|mkdir|ls)\b|.* (?:install|add) ")
# The tests need nothing that these make, and a mutant that one of them refused would never be tested.
_LINTS = re.compile(
    r"(?:(?:npx|npm|pnpm|yarn)(?: run| exec| -\S+)* )?"
    r"(?:lint(?::\S+)?|eslint|jshint|tslint|oxlint|(?:semi)?standard|xo|prettier|biome|ruff|flake8)(?: |$)"
)
# A word after one of these is a package to provide, as in `uv run --with pytest pytest`.
_PACKAGE_OPTIONS = ("--with", "--from", "--package", "--group", "--extra")


def recognise(command: str | Sequence[str], root: Path) -> list[Invocation]:
    """Each start of a known runner, in order. A package's scripts are followed; Makefiles are not."""
    commands = [command] if isinstance(command, str) else command
    return [found for suite in commands for found in _invocations(suite, root, "", (), 0)]


def _invocations(
    command: str, root: Path, folder: str, preparation: tuple[str, ...], depth: int
) -> Iterator[Invocation]:
    outside_brackets: list[tuple[str, tuple[str, ...]]] = []
    for words in steps_of(command):
        found: list[Invocation] = []
        if words == ["("]:
            outside_brackets.append((folder, preparation))
            continue
        if words == [")"]:
            folder, preparation = outside_brackets.pop() if outside_brackets else (folder, preparation)
            continue
        if words[0] == "cd":
            folder = _within(folder, unquoted(words[-1]))
        elif depth < _DEEPEST_SCRIPT and (script := script_behind(words, root / folder)):
            found += _invocations(script, root, folder, preparation, depth + 1)
        elif not _MENTIONS.match(" ".join(words)):
            found += _started_by(words, root, folder, preparation)
        yield from found
        if not found and not _LINTS.match(" ".join(words)):
            preparation += (" ".join(words),)


def _started_by(words: list[str], root: Path, folder: str, preparation: tuple[str, ...]) -> list[Invocation]:
    plain = [unquoted(word) for word in words]
    for end in range(1, len(words) + 1):
        if end > 1 and plain[end - 2] in _PACKAGE_OPTIONS:
            continue
        launcher = " ".join(plain[:end])
        for runner in RUNNERS.values():
            if re.search(rf"(?<![\w.=:-])(?:{runner.command})(?:\.[cm]?js|\.exe|\.cmd)?$", launcher):
                if moved := re.search(r" (?:--directory|--dir|--cwd|-C)[ =](\S+)", launcher):
                    folder = _within(folder, moved[1])
                return [Invocation(runner, root, folder, preparation, tuple(words[:end]), tuple(words[end:]))]
    return []


def _within(folder: str, subfolder: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, subfolder))
    return "" if joined == "." else joined
