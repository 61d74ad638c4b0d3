"""Collects the marks that running code leaves, and writes them down under the test that is running.

A mark is `file:first line:last line:function's line`, where the file is its number in the list of watched
files, and the function's line is 0 outside any function. Each process appends to a file of its own.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FOLDER = os.path.dirname(os.path.dirname(__file__))
# A process that a test starts learns from this variable whose work it does.
OWNER_VARIABLE = "VCSDD_RUNNING_TEST"
NOBODY = ""

with open(os.path.join(FOLDER, "watched"), encoding="utf-8", errors="surrogateescape") as _listing:
    ROOT, *_files = _listing.read().split("\0")
_NUMBERS = {os.path.normpath(os.path.join(ROOT, file)): number for number, file in enumerate(_files)}
_NAMES = {os.path.basename(file) for file in _files}

# Tests replace functions of `os` and the file system itself, so the real ones are kept.
_open, _write, _close, _getpid, _realpath = os.open, os.write, os.close, os.getpid, os.path.realpath
_JOURNAL = os.path.join(FOLDER, "journal-")
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)

marks: dict[str, None] = {}
# Whatever is marked belongs to the last of these.
owners = [os.environ.get(OWNER_VARIABLE, NOBODY)]
# Each of these is called once, when the marks are next taken away.
to_rearm: list[Callable[[], None]] = []
_entries: list[tuple[str, str, str]] = []
_numbers_by_path: dict[str, int | None] = {}


def number_of(path: str) -> int | None:
    """The number of the watched file that a path leads to."""
    if path not in _numbers_by_path:
        # Most code is ruled out by its name, with no look at a file system that a test may have replaced.
        may_be_watched = path.replace(os.sep, "/").rpartition("/")[2] in _NAMES
        _numbers_by_path[path] = _NUMBERS.get(_realpath(path)) if may_be_watched else None
    return _numbers_by_path[path]


def note(kind: str, subject: str, detail: str) -> None:
    """Add an entry for the next write."""
    _entries.append((kind, subject, detail))


def enter(owner: str) -> None:
    """Give what runs from now on to a test, a shared fixture or nobody."""
    _take_marks()
    owners.append(owner)


def leave() -> None:
    """Undo the last `enter`."""
    _take_marks()
    owners.pop()


def write() -> None:
    """Put on disk everything so far. No file is kept open, since a test may close or count them."""
    _take_marks()
    entries = _entries[:]
    del _entries[: len(entries)]
    text = "".join(f"{kind} {_hex(subject)} {detail}\n" for kind, subject, detail in entries)
    try:
        descriptor = _open(f"{_JOURNAL}{_getpid()}", _APPEND, 0o600)
    except OSError:
        # This process has outlived the run.
        return
    _write(descriptor, text.encode())
    _close(descriptor)


def note_text(kind: str, subject: str, text: str) -> None:
    """Add an entry whose detail may hold any character."""
    note(kind, subject, _hex(text))


def _hex(text: str) -> str:
    return text.encode("utf-8", "surrogatepass").hex()


def _take_marks() -> None:
    if marks:
        # Another thread may be adding to them.
        taken = list(marks)
        marks.clear()
        note("ran", owners[-1], " ".join(taken))
        while to_rearm:
            to_rearm.pop()()
