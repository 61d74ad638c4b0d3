"""Split a shell command into steps and words, keeping each word as it was written."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from vcsdd.workspace.shells.spelling import with_forward_slashes

_WORD = r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|`[^`]*`|[^\s;&|()<>])+"""
_TOKEN = re.compile(rf"(?P<ignored>#.*|[\d&]?[<>]+&?[ \t]*{_WORD})|(?P<end>&&|\|\||[;&|()\n])|{_WORD}")


class Step(NamedTuple):
    """One program's words, without redirections. `ending` is the operator after it, such as `|`."""

    words: list[str]
    start: int
    end: int
    ending: str


def steps_in(command: str) -> Iterator[Step]:
    """Each step of a command, with its place there."""
    words: list[str] = []
    start = end = -1
    for token in _TOKEN.finditer(command.replace("\\\n", "  ")):
        if token["end"]:
            yield Step(words, start, end, token["end"])
            words, start = [], -1
        elif not token[0].startswith("#"):
            start, end = token.start() if start < 0 else start, token.end()
            words += [] if token["ignored"] else [token[0]]
    yield Step(words, start, end, "")


def steps_of(command: str) -> list[list[str]]:
    """The words of each step, without what a pipe leads into. A bracket is a step too."""
    steps: list[list[str]] = []
    is_piped = False
    for step in steps_in(with_forward_slashes(command)):
        if step.words and not is_piped:
            steps.append(step.words)
        if step.ending in ("(", ")"):
            steps.append([step.ending])
        is_piped = step.ending == "|"
    return steps


def unquoted(word: str) -> str:
    """The word as the program receives it, short of expanding variables and globs."""
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word
