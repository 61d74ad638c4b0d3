"""Runs as `sitecustomize` in the project's own Python, to fit it for running in a copy of the project.

It points editable installs at the copy, and keeps bytecode in the scratch folder between runs.
It must work from Python 3.8 on, and imports only what every Python has loaded by then.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

ORIGINAL_VARIABLE, COPY_VARIABLE = "VCSDD_ORIGINAL", "VCSDD_COPY"


def _relocated(path: str) -> str:
    """The copy of a path in the project. A virtual environment there is only linked, and so stays."""
    original, real = os.environ[ORIGINAL_VARIABLE], os.path.realpath(path)
    if not (real + os.sep).startswith(original + os.sep):
        return path
    copy = os.environ[COPY_VARIABLE] + real[len(original) :]
    return copy if os.path.exists(copy) and os.path.realpath(copy) == copy else path


class _RelocatingFinder:
    """Some installers map each package to its folder in an import hook, and leave `sys.path` alone."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def find_spec(self, *arguments: Any, **options: Any) -> ModuleSpec | None:
        from importlib.util import spec_from_file_location

        spec: ModuleSpec | None = self._finder.find_spec(*arguments, **options)
        if spec is None or not spec.origin or _relocated(spec.origin) == spec.origin:
            return spec
        return spec_from_file_location(spec.name, _relocated(spec.origin))


def _cache_bytecode() -> None:
    """Compile each module once for all the mutants, unless its usual cache has it already."""
    loaders: Any = sys.modules["_frozen_importlib_external"]
    in_scratch = loaders.cache_from_source

    def cache_from_source(source: str, *arguments: Any, **options: Any) -> str:
        cached: str = in_scratch(source, *arguments, **options)
        usual = os.path.join(os.path.dirname(source), "__pycache__", os.path.basename(cached))
        return usual if os.path.exists(usual) else cached

    loaders.cache_from_source = cache_from_source
    sys.pycache_prefix = os.path.join(os.path.dirname(__file__), "bytecode")
    sys.dont_write_bytecode = False


def _start() -> None:
    _cache_bytecode()
    if ORIGINAL_VARIABLE in os.environ and COPY_VARIABLE in os.environ:
        sys.path[:] = map(_relocated, sys.path)
        sys.meta_path[:] = [
            _RelocatingFinder(finder) if "editable" in finder.__module__ else finder
            for finder in sys.meta_path
        ]
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    # The project may have a `sitecustomize` too, which this one has hidden.
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    _start()
