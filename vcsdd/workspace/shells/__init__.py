"""What differs between systems in running a command. A command is written for POSIX `sh` on all of them.

`posix` and `windows` each have `running`, which starts a command and gives a `Running` for it.
"""

import subprocess
from collections.abc import Callable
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
