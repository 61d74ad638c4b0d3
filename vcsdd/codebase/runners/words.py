"""Split a shell command into steps and words, keeping each word as it was written."""

import shlex

from vcsdd.pipeline.regex import regex
from vcsdd.workspace.shells.spelling import with_forward_slashes

_WORD = r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|`[^`]*`|[^\s;&|()<>])+"""
_TOKEN = regex(rf"(?P<ignored>#.*|[\d&]?[<>]+&?[ \t]*{_WORD})|(?P<end>&&|\|\||[;&|()\n])|{_WORD}")


def steps_of(command: str) -> list[list[str]]:
    """The words of each step, without redirections or what a pipe leads into. A bracket is a step too."""
    steps: list[list[str]] = [[]]
    is_piped = False
    for token in _TOKEN.finditer(with_forward_slashes(command).replace("\\\n", " ")):
        if end := token["end"]:
            is_piped = end == "|"
            steps += [[end], []] if end in ("(", ")") else [[]]
        elif not token["ignored"] and not is_piped:
            steps[-1].append(token[0])
    return [step for step in steps if step]


def unquoted(word: str) -> str:
    """The word as the program receives it, short of expanding variables and globs."""
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word
