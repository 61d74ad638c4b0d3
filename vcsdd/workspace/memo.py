"""Remember what was read from the project's folder, until something may have changed it.

Nothing is remembered outside `remembering()`, so a long-lived process always sees the folder as it is.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_results: dict[tuple[object, Path], Any] | None = None


@contextmanager
def remembering() -> Iterator[None]:
    """Let one short command share what it reads."""
    global _results
    _results = {}
    try:
        yield
    finally:
        _results = None


def forget() -> None:
    """Drop what was remembered. Running a shell command and a transaction both call this."""
    global _results
    if _results is not None:
        # A new table, so that a thread which is still reading saves its result in the old one.
        _results = {}


def remembered(read: Callable[[Path], _Result]) -> Callable[[Path], _Result]:
    """Decorate a function that reads a folder. Its callers must not change the result."""

    @wraps(read)
    def read_once(folder: Path) -> _Result:
        results = {} if _results is None else _results
        if (read, folder) not in results:
            results[read, folder] = read(folder)
        result: _Result = results[read, folder]
        return result

    return read_once
