"""What differs between systems in running a command. A command is written for POSIX `sh` on all of them.

`posix` and `windows` each have `running`, which starts a command and gives a `Running` for it.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Streams(NamedTuple):
    """A command's standard streams, as `subprocess.Popen` takes them."""

    stdin: int
    stdout: int
    stderr: int


class Running(NamedTuple):
    """The shell's process, and a function that ends it with everything that it has started."""

    process: subprocess.Popen[bytes]
    stop: Callable[[], None]


def has_whole_shell() -> bool:
    """Whether commands run in a real `sh`, and not in the small one in `plain.py`."""
    return sys.platform != "win32" or sh_on_windows() is not None


@cache
def sh_on_windows() -> str | None:
    """The `sh` of Git for Windows, or else one on PATH."""
    git = shutil.which("git")
    # Git puts only its `cmd` folder on PATH. The `sh` in its `bin` brings `grep`, `tail` and the rest.
    for folder in Path(git).resolve().parents[1:3] if git else ():
        if (shell := folder / "bin" / "sh.exe").is_file():
            return str(shell)
    return shutil.which("sh.exe")
