"""Load once, in the server, the libraries and regular expressions that each child would load again.

The project's own modules are left alone, since what they do on import may depend on a fixture.
"""

from __future__ import annotations

import os
import re
import site
import sys
from contextlib import suppress
from typing import Any

from .patching import files_of_modules

_LIBRARIES = (os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages())
_compiled: dict[Any, re.Pattern[Any]] = getattr(re, "_cache", {})


def mark() -> tuple[int, int]:
    """How much this process has loaded."""
    return len(sys.modules), len(_compiled)


def loaded_since(earlier: tuple[int, int]) -> list[Any]:
    """The names of the new libraries, and each new expression with its flags."""
    if earlier == mark():
        return []
    modules = [name for name, file in files_of_modules(earlier[0]) if file.startswith(_LIBRARIES)]
    keys = list(_compiled)[earlier[1] :]
    return [*modules, *(key[1:] for key in keys if key[0] is str)]


def preload(wanted: list[Any], tried: set[str]) -> bool:
    """Load what a child has loaded. Gives whether a module was imported, which a test could notice."""
    count = len(sys.modules)
    for item in wanted:
        with suppress(BaseException):
            if not isinstance(item, str):
                re.compile(*item)
            elif item not in tried:
                tried.add(item)
                __import__(item)
    wanted.clear()
    return len(sys.modules) > count
