"""Replace a file only while it still holds what was read, since no editor respects vcsdd's lock."""

import os
import stat
from collections.abc import Sequence
from typing import NamedTuple

from vcsdd.workspace.durable import patiently, sync_files, write_new
from vcsdd.workspace.files import FOR_READING


class Change(NamedTuple):
    """`old` or `new` is None where the file does not exist. A Path for each of thousands would be slow."""

    path: str
    old: bytes | None
    new: bytes | None


def sibling_of(path: str) -> str:
    """The hidden file in which a file's new content waits."""
    folder, _, name = path.rpartition(os.sep)
    return f"{folder}{os.sep}.{name}.vcsdd-new"


def content_of(path: str) -> bytes | None:
    """What the file holds now, or None when there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except FileNotFoundError:
        return None


def is_as_read(change: Change) -> bool:
    """Whether nobody has edited, made or removed the file since it was read."""
    try:
        descriptor = os.open(change.path, FOR_READING)
    except FileNotFoundError:
        return change.old is None
    try:
        return change.old is not None and os.read(descriptor, len(change.old) + 1) == change.old
    finally:
        os.close(descriptor)


def swap_all(changes: Sequence[Change]) -> list[Change]:
    """Put each sibling in its file's place, or remove the file, and return the changes that met an edit."""
    return [change for change in changes if not _swap_in(change)]


def _swap_in(change: Change) -> bool:
    """False means that an edit stands instead."""
    if change.old is None or os.name != "posix":
        # There is no file to hold open, or the system cannot replace an open one.
        if not is_as_read(change):
            return False
        _put_in_place(change)
        return True
    try:
        replaced = os.open(change.path, FOR_READING)
    except FileNotFoundError:
        return False
    try:
        if not _holds(replaced, change.old):
            return False
        _put_in_place(change)
        # A save between the comparison and the rename went into the file that is still open here.
        if _holds(replaced, change.old):
            return True
        found = os.fstat(replaced)
        saved, mode = os.pread(replaced, found.st_size, 0), stat.S_IMODE(found.st_mode)
    finally:
        os.close(replaced)
    sibling = sibling_of(change.path)
    write_new(sibling, saved, mode)
    os.replace(sibling, change.path)
    sync_files([change.path])
    return False


def _holds(descriptor: int, content: bytes) -> bool:
    return os.pread(descriptor, len(content) + 1, 0) == content


def _put_in_place(change: Change) -> None:
    if change.new is None:
        patiently(os.unlink, change.path)
    else:
        patiently(os.replace, sibling_of(change.path), change.path)
