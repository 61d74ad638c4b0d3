"""The one way that vcsdd changes files: stage every write, then land them all or none."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import read_bytes, shown
from vcsdd.workspace.swap import Change

MAX_RECORD_BYTES = 256 * 2**20


def now() -> str:
    """Give the present time in UTC, as the records write it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Transaction:
    """Staged writes over the project's files. Reads see what is staged.

    `Workspace.transaction()` locks and commits one. One that is built directly is a dry run.
    The commit is refused if a file that it writes has changed since it was first read.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._allowed = [os.path.join(root.resolve(), "")]
        self._old: dict[str, bytes | None] = {}
        self._new: dict[str, bytes | None] = {}
        self.events: list[dict[str, Any]] = []
        self._real_folders: dict[str, str] = {}
        self._real_files: dict[str, str] = {}

    def allow(self, folder: Path) -> None:
        """Permit writes under a folder that the user named, though it lies outside the project."""
        self._allowed.append(os.path.join(folder.resolve(), ""))

    def read(self, path: Path | str) -> bytes | None:
        real = self._real(path)
        return self._new[real] if real in self._new else self._original(real)

    def is_staged(self, path: Path) -> bool:
        return self._real(path) in self._new

    def exists(self, path: Path) -> bool:
        return self._new[self._real(path)] is not None if self.is_staged(path) else path.exists()

    def note_read(self, path: Path, content: bytes | None) -> None:
        """Record what a file held when it was read by other means, so that a later edit is a conflict."""
        self._old.setdefault(os.path.realpath(path), content)

    def write(self, path: Path | str, content: bytes) -> None:
        """A symlink stays a symlink: its target is what changes."""
        self._stage(path, content)

    def append(self, path: Path, content: bytes) -> None:
        """Add lines to a log, even one whose last line was left open."""
        old = self.read(path) or b""
        self.write(path, old + (b"\n" if old and not old.endswith(b"\n") else b"") + content)

    def remove(self, path: Path) -> None:
        self._stage(path, None)

    def log(self, event: str, feature: str | None, **details: Any) -> None:
        """Note an event for the history."""
        self.events.append({"timestamp": now(), "event": event, "featureName": feature, **details})

    def changes(self) -> list[Change]:
        return [
            Change(path, self._old[path], new) for path, new in self._new.items() if new != self._old[path]
        ]

    def _stage(self, path: Path | str, content: bytes | None) -> None:
        real = self._real(path)
        self._original(real)
        self._new[real] = content

    def _original(self, real: str) -> bytes | None:
        if real not in self._old:
            self._old[real] = read_bytes(real, MAX_RECORD_BYTES) if os.path.exists(real) else None
        return self._old[real]

    def _real(self, path: Path | str) -> str:
        written = str(path)
        if written not in self._real_files:
            folder, name = os.path.split(written)
            if folder not in self._real_folders:
                self._real_folders[folder] = os.path.realpath(folder)
            real = os.path.join(self._real_folders[folder], name)
            if name == ".." or os.path.islink(real):
                real = os.path.realpath(real)
            if not real.startswith(tuple(self._allowed)):
                raise InputError(f"{shown(path)} leads outside the project.", "Move the file inside it.")
            self._real_files[written] = real
        return self._real_files[written]
