"""Spare reading a file again while its size and times are unchanged, as git's index does.

The cache is only ever a short cut: when it is missing, damaged or cannot be written, every file is read.
"""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import TypeAdapter

from vcsdd.codebase.files import listing
from vcsdd.pipeline.content import TestFile
from vcsdd.workspace.project import Workspace

# Fewer files than this are read about as quickly as a cache of them.
FEWEST_CACHED_FILES = 50

# A file's digest as source, and its parts as a test file. It may have either, both or neither.
Digests = tuple[str | None, TestFile | None]
_Entries = dict[str, tuple[int, str | None, TestFile | None]]


def digests_of_files(workspace: Workspace, method: str, read: Callable[[str], Digests]) -> _Entries:
    """Each project file's stamp and digests. `read` is called for those that may have changed.

    `method` names all that the digests depend on besides the file. Another method starts a new cache.
    """
    files, path = listing(workspace.root).files, workspace.folder / "cache" / "files"
    is_worthwhile = len(files) >= FEWEST_CACHED_FILES and not os.path.islink(path.parent)
    saved = _load(path, method) if is_worthwhile else {}
    entries: _Entries = {}
    unread = []
    for name, status in files.items():
        # The change time cannot be set back, so it exposes an edit that restores the size and the date.
        stamp = hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
        entry = saved.get(name)
        if entry is None or entry[0] != stamp:
            entry = (stamp, None, None)
            unread.append(name)
        entries[name] = entry
    started = _file_system_time(path.parent) if unread and is_worthwhile else None
    for name in unread:
        entries[name] = (entries[name][0], *read(name))
    if started is not None:
        # A file that changed in the clock's present tick could change again and keep its times.
        unsafe = {
            name
            for name in unread
            if max(files[name].st_mtime_ns, files[name].st_ctime_ns) >= started or not name.isprintable()
        }
        if len(unsafe) < len(unread):
            _save(path, method, {name: entry for name, entry in entries.items() if name not in unsafe})
    return entries


def _file_system_time(folder: Path) -> int | None:
    """The time that a file written now would get, or None where the cache cannot be written."""
    try:
        # This fails without `.vcsdd`, which a command that only reads must not create.
        folder.mkdir(exist_ok=True)
        if not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_bytes(b"*\n")
        with tempfile.TemporaryFile(dir=folder) as file:
            return os.fstat(file.fileno()).st_mtime_ns
    except OSError:
        return None


def _checksum(method: str, body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body, zlib.crc32(method.encode(errors="replace")))


def _load(path: Path, method: str) -> _Entries:
    with suppress(OSError, ValueError):
        checksum, _, body = (path.read_bytes() if path.is_file() else b"").partition(b"\n")
        if checksum == _checksum(method, body):
            return TypeAdapter(_Entries).validate_json(body)
    return {}


def _save(path: Path, method: str, entries: _Entries) -> None:
    with suppress(OSError, ValueError), ExitStack() as cleanup:
        body = TypeAdapter(_Entries).dump_json(entries, exclude_defaults=True)
        descriptor, name = tempfile.mkstemp(dir=path.parent)
        cleanup.callback(Path(name).unlink, missing_ok=True)
        with open(descriptor, "wb") as file:
            file.write(_checksum(method, body) + b"\n" + body)
        os.replace(name, path)
