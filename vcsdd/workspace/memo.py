"""Remember what was read from the project's folder, until something may have changed it.

Nothing is remembered outside `remembering()`, so a long-lived process always sees the folder as it is.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")
_results: dict[tuple[object, ...], Any] | None = None
_users = 0


@contextmanager
def remembering() -> Iterator[None]:
    """Let the steps of one command share what they read."""
    global _results, _users
    _results, _users = {}, _users + 1
    try:
        yield
    finally:
        _users -= 1
        _results = {} if _users else None


def forget() -> None:
    """Drop what was remembered. Running a shell command and a transaction both call this."""
    global _results
    if _results is not None:
        # A new table, so that a thread which is still reading saves its result in the old one.
        _results = {}


def remembered(read: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a function that reads the project. Its callers must not change the result."""

    @wraps(read)
    def read_once(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        results, key = {} if _results is None else _results, (read, *arguments, *options.items())
        if key not in results:
            results[key] = read(*arguments, **options)
        result: _Result = results[key]
        return result

    return read_once
