"""Get files onto the disk whole, so that neither a full disk nor a power cut leaves half of one."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from vcsdd.pipeline.errors import StorageError

# Past this many files, flushing the whole file system once is far quicker than flushing each.
_MANY = 32
_PATIENCE_SECONDS = 3 if os.name == "nt" else 0
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write_output(path: Path, content: bytes) -> None:
    """Write a file that the user named, as with `-o`. A failure leaves the old file as it was."""
    real = os.path.realpath(path)
    if path.exists() and not os.path.isfile(real):
        # A pipe or a device, such as /dev/stdout, has nothing to lose and cannot be replaced.
        path.write_bytes(content)
        return
    # No lock is held here, so each process has a name of its own.
    temporary = os.path.join(os.path.dirname(real), f".{os.getpid()}.vcsdd-new")
    try:
        if path.exists() and not os.access(real, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        write_new(temporary, content, mode_of(real))
        _sync(temporary)
        patiently(os.replace, temporary, real)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.", "Nothing was changed.") from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def patiently(operation: Callable[..., None], *paths: str | Path) -> None:
    """Rename or remove a file. Windows refuses while any program has it open, so this waits a little."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return operation(*paths)
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.05)


def mode_of(path: str) -> int | None:
    """The permissions that a file's replacement should have, or None when there is no such file."""
    try:
        mode = stat.S_IMODE(os.stat(path).st_mode)
    except FileNotFoundError:
        return None
    if os.name == "nt" and not mode & stat.S_IWRITE:
        # Windows would neither replace this file nor remove a read-only replacement.
        raise PermissionError(errno.EACCES, "It is read-only", path)
    return mode


def write_new(path: str, content: bytes, mode: int | None = None) -> None:
    """The file is made afresh, so that a link left under this name is never followed."""
    try:
        descriptor = os.open(path, _NEW_FILE, 0o666)
    except FileExistsError:
        os.unlink(path)
        descriptor = os.open(path, _NEW_FILE, 0o666)
    try:
        if mode is not None:
            os.chmod(descriptor if os.chmod in os.supports_fd else path, mode)
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def sync_files(paths: Sequence[str]) -> None:
    """Flush the files, and their entries in their folders."""
    folders = {os.path.dirname(path) for path in paths}
    if len(paths) > _MANY and sys.platform == "linux":
        for folder in {os.stat(folder).st_dev: folder for folder in folders}.values():
            _sync(folder, whole_file_system=True)
        return
    for path in paths:
        _sync(path)
    sync_folders(folders)


def sync_folders(folders: Iterable[str]) -> None:
    """Make renames in these folders survive a power cut, where the system allows it."""
    for folder in folders if os.name == "posix" else ():
        _sync(folder)


def _sync(path: str, whole_file_system: bool = False) -> None:
    # Windows flushes only a file that is open for writing.
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        if not whole_file_system:
            os.fsync(descriptor)
            return
        import ctypes

        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    finally:
        os.close(descriptor)
