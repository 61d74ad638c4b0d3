"""Let one command serve on every system, by respelling the few things that Windows names differently."""

import os
import re
from collections.abc import Callable

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_START_OF_STEP = r"(?:^|(?<=[;&|(\n]))\s*(?:\w+=(?:'[^']*'|\"[^\"]*\"|[^\s'\"])*\s+)*"


def with_forward_slashes(command: str) -> str:
    r"""On Windows, the backslash in an unquoted path such as `tests\unit` is no escape."""
    return _outside_quotes(r"\\(?=[\w.])", lambda _: "/", command) if os.name == "nt" else command


def spelled_for_windows(command: str) -> str:
    """The command with Windows' names for Python and a virtual environment, and its way to list folders."""
    command = with_forward_slashes(command.replace("\r\n", "\n"))
    # `python3` is absent there, or leads past the virtual environment to the Microsoft Store.
    command = _outside_quotes(rf"{_START_OF_STEP}python3(?!\S)", lambda step: step[:-1], command)
    command = _outside_quotes(r"venv/bin/(?:python3\b(?!\.))?", _in_scripts, command)
    return _outside_quotes(rf"\bPYTHONPATH=(?:{_QUOTED}|[^\s;&|])+", _with_semicolons, command)


def _in_scripts(start: str) -> str:
    return start.replace("/bin/", "/Scripts/").removesuffix("3")


def _with_semicolons(setting: str) -> str:
    # The colon of a drive follows a single letter.
    return _outside_quotes(r"(?<![=:][A-Za-z]):|:(?!/)", lambda _: "';'", setting)


def _outside_quotes(pattern: str, respell: Callable[[str], str], command: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        return respell(found[0]) if found["wanted"] else found[0]

    return re.sub(rf"(?P<wanted>{pattern})|{_QUOTED}", replacement, command, flags=re.DOTALL)
