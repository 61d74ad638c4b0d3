"""Note the source when the tests pass, so that a later failure can be traced to what was edited since.

A passing run must not get slower, so the note starts no git command and parses nothing. It holds a checksum
for each line of the files that were edited last. The other files are taken to be as git had them then.
"""

import json
import time
import zlib
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.codebase.files import Roles, listing
from vcsdd.codebase.sources import ProjectSources, is_code
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import digest
from vcsdd.workspace import git
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import read_bytes, read_json
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import Transaction

_MOST_NOTED_FILES = 50
_MOST_NOTED_BYTES = 500_000


class _Note(BaseModel):
    model_config = ConfigDict(defer_build=True)

    seconds: int
    # When the newest source file had last been written, by the file system's own clock.
    newest_ns: int
    checksums: dict[str, list[int]]


def note_pass(transaction: Transaction, workspace: Workspace, spec_dir: Path) -> None:
    """Record that a spec's tests pass with the source as it is now."""
    files, roles = listing(workspace.root).files, Roles(workspace.config)
    checksums: dict[str, list[int]] = {}
    room, newest_ns = _MOST_NOTED_BYTES, 0
    for name in sorted(files, key=lambda name: -files[name].st_mtime_ns):
        if len(checksums) == _MOST_NOTED_FILES:
            break
        if is_code(name) and roles.of(name) == "source":
            newest_ns = max(newest_ns, files[name].st_mtime_ns)
            with suppress(InputError):
                checksums[name] = _checksums(source_text(read_bytes(workspace.root / name, room)))
                room -= files[name].st_size
            if room < _MOST_NOTED_BYTES // 10:
                break
    note = {"seconds": int(time.time()), "newest_ns": newest_ns, "checksums": checksums}
    transaction.write(_note_path(workspace, spec_dir), json.dumps(note).encode())


class RecentEdits:
    """The source that changed since a spec's tests last passed, or else since the last commit."""

    def __init__(self, workspace: Workspace, spec_dir: Path, sources: ProjectSources) -> None:
        self._path = _note_path(workspace, spec_dir)
        self._sources = sources
        self._lines: dict[str, set[int]] = {}

    @property
    def since(self) -> str:
        """The moment that the edits are counted from, as words that follow "since"."""
        return "the tests last passed" if self._note else "the last commit"

    @cached_property
    def files(self) -> set[str]:
        """The files that may have changed."""
        root = self._sources.root
        if note := self._note:
            written = listing(root).files.items()
            return {*note.checksums, *(name for name, file in written if file.st_mtime_ns > note.newest_ns)}
        return set(git.differing_from(root, self._commit)) if self._commit else set()

    def lines_in(self, path: str) -> set[int]:
        """The lines of a file that are new or edited, or that stand just above a deleted one."""
        if path not in self._lines:
            old = self._old_checksums(path) if path in self.files else None
            self._lines[path] = set() if old is None else _edited(old, _checksums(self._sources.text(path)))
        return self._lines[path]

    def _old_checksums(self, path: str) -> list[int] | None:
        if self._note and path in self._note.checksums:
            return self._note.checksums[path]
        if not self._commit:
            return None
        return _checksums(source_text(git.file_at(self._sources.root, self._commit, path) or b""))

    @cached_property
    def _note(self) -> _Note | None:
        try:
            return _Note.model_validate(read_json(self._path))
        except (InputError, ValidationError):
            return None

    @cached_property
    def _commit(self) -> str:
        return git.commit_before(self._sources.root, self._note.seconds if self._note else None)


def _note_path(workspace: Workspace, spec_dir: Path) -> Path:
    return workspace.folder / "cache" / "passes" / f"{digest(workspace.relative(spec_dir))[:16]}.json"


def _checksums(text: str) -> list[int]:
    return [zlib.crc32(line.rstrip().encode(errors="replace")) for line in text.split("\n")]


def _edited(old: list[int], new: list[int]) -> set[int]:
    edited: set[int] = set()
    for tag, old_start, old_end, start, end in (
        [] if old == new else SequenceMatcher(None, old, new).get_opcodes()
    ):
        # A blank line has the checksum 0.
        if written := {at + 1 for at in range(start, end) if new[at] and tag != "equal"}:
            edited |= written
        elif tag != "equal" and any(old[old_start:old_end]):
            edited.add(max(start, 1))
    return edited
