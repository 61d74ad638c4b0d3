"""Change several files so that a crash at any point leaves all of them old or, after recovery, all new.

1. `pending.json` lists the changes.
2. Each new content is written and synced to a hidden sibling of its file.
3. `pending.json` is renamed to `committed.json`: from here on, a crash is followed by the new files.
4. Each file is compared with what was read. If someone has edited one, the change is called off.
5. The siblings replace their files, and the journal is removed.

Recovery removes the siblings of a pending journal, and finishes a committed one.
"""

import json
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vcsdd.pipeline.errors import EditedMeanwhileError, StorageError
from vcsdd.pipeline.text import digest
from vcsdd.workspace.durable import mode_of, patiently, sync_files, sync_folders, write_new
from vcsdd.workspace.files import inside, shown
from vcsdd.workspace.swap import Change, content_of, is_as_read, sibling_of, swap_all
from vcsdd.workspace.writers import is_open_for_writing

logger = logging.getLogger(__name__)


class Journal:
    """Call only while holding the workspace's lock."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = os.path.join(root, "")
        self._pending = root / ".vcsdd" / ".pending.json"
        self._committed = root / ".vcsdd" / ".committed.json"

    def is_unfinished(self) -> bool:
        return self._pending.exists() or self._committed.exists()

    def commit(self, changes: list[Change]) -> None:
        """Land every change, or raise `EditedMeanwhileError` if a file no longer holds what was read."""
        self._refuse_open_files(changes)
        written = [(change, change.new) for change in changes if change.new is not None]
        folders = map(Path, {os.path.dirname(change.path) for change, _ in written})
        missing = sorted({new for path in folders for new in (path, *path.parents) if not new.exists()})
        plan = {
            "files": [
                [self._name_of(change.path), _fingerprint(change.old), change.new is None]
                for change in changes
            ],
            "folders": [self._name_of(str(folder)) for folder in missing],
        }
        try:
            write_new(str(self._pending), json.dumps(plan).encode())
            sync_files([str(self._pending)])
            for folder in missing:
                folder.mkdir(exist_ok=True)
            sync_folders({str(folder.parent) for folder in missing})
            for change, content in written:
                write_new(sibling_of(change.path), content, mode_of(change.path))
            sync_files([sibling_of(change.path) for change, _ in written])
            patiently(os.replace, self._pending, self._committed)
        except BaseException as error:
            with suppress(OSError):
                self._roll_back()
            if isinstance(error, OSError):
                raise StorageError(_describe(error), "Nothing was changed.") from None
            raise
        try:
            sync_folders([str(self._committed.parent)])
            edited = self._land(changes)
        except OSError:
            if edited_late := self.recover():
                raise _landed_without(edited_late) from None
            return
        if edited:
            self._call_off()
            problem = f"{shown(edited.path)} was edited while vcsdd was about to change it."
            raise EditedMeanwhileError(problem, "That edit is kept and nothing was changed. Run this again.")

    def recover(self) -> list[str]:
        """Finish or drop an interrupted change, and return the files that were edited in the meantime."""
        try:
            edited = self._roll_forward() if self._committed.exists() else []
            self._roll_back()
        except OSError as error:
            fix = "The change is saved, and the next vcsdd command will finish it."
            raise StorageError(_describe(error), fix) from None
        return edited

    def _name_of(self, path: str) -> str:
        return path.removeprefix(self._prefix).replace(os.sep, "/")

    def _is_record(self, change: Change) -> bool:
        return change.path.startswith(f"{self._committed.parent}{os.sep}")

    def _refuse_open_files(self, changes: list[Change]) -> None:
        for change in changes:
            # The plugin keeps a feature's spec among its records.
            is_users = not self._is_record(change) or change.path.endswith((".md", ".yaml"))
            if is_users and is_open_for_writing(change.path):
                problem = f"Another program has {shown(change.path)} open for writing."
                raise EditedMeanwhileError(
                    problem, "Nothing was changed. Close it there, and run this again."
                )

    def _land(self, changes: list[Change]) -> Change | None:
        """Replace every file, or replace none and return the change that met an edit."""
        # A file outside `.vcsdd` is the likeliest to be in an editor, so it is compared last and goes first.
        first, *rest = sorted(changes, key=self._is_record)
        for change in rest:
            if not is_as_read(change):
                return change
        if swap_all([first]):
            return first
        if edited_late := self._finish(rest, {os.path.dirname(first.path)}):
            raise _landed_without(edited_late)
        return None

    def _call_off(self) -> None:
        patiently(os.replace, self._committed, self._pending)
        sync_folders([str(self._pending.parent)])
        self._roll_back()

    def _roll_back(self) -> None:
        if not self._pending.exists():
            return
        # A journal cut short was never followed by a sibling.
        with suppress(ValueError, KeyError, TypeError):
            plan = json.loads(self._pending.read_bytes())
            for name, _, _ in plan["files"]:
                Path(sibling_of(str(self._root / name))).unlink(missing_ok=True)
            for name in reversed(plan["folders"]):
                if folder := inside(self._root, name):
                    with suppress(OSError):
                        folder.rmdir()
        self._pending.unlink()

    def _roll_forward(self) -> list[str]:
        try:
            files = [
                (self._root / name, old, is_removal)
                for name, old, is_removal in json.loads(self._committed.read_bytes())["files"]
            ]
        except (ValueError, KeyError, TypeError):
            raise StorageError(f"{shown(self._committed)} is damaged.", "Delete it.") from None
        remaining, edited = [], []
        for path, old, is_removal in files:
            sibling = sibling_of(str(path))
            if not (inside(self._root, path) if is_removal else os.path.exists(sibling)):
                continue
            change = Change(str(path), content_of(str(path)), None if is_removal else content_of(sibling))
            if _fingerprint(change.old) == old:
                remaining.append(change)
            elif change.old != change.new:
                edited.append(_set_aside(change))
            elif not is_removal:
                os.unlink(sibling)
        return edited + self._finish(remaining, set())

    def _finish(self, changes: Sequence[Change], folders: set[str]) -> list[str]:
        """Swap the files in, sync their folders and these `folders`, and return those that were edited."""
        edited = [_set_aside(change) for change in swap_all(changes)]
        sync_folders(folders | {os.path.dirname(change.path) for change in changes})
        patiently(os.unlink, self._committed)
        return edited


def _set_aside(change: Change) -> str:
    """It is too late to call the change off, so the edit stays and the new content goes beside it."""
    if change.new is not None:
        kept = f"{change.path}.vcsdd-unapplied"
        if not os.path.exists(sibling_of(change.path)):
            write_new(sibling_of(change.path), change.new, mode_of(change.path))
        os.replace(sibling_of(change.path), kept)
        logger.warning("%s was edited meanwhile; vcsdd's change is in %s.", shown(change.path), shown(kept))
    return change.path


def _landed_without(edited: list[str]) -> StorageError:
    problem = f"{', '.join(map(shown, edited))} was edited while vcsdd was writing, and is left as it is."
    return StorageError(problem, "The other files were changed. Finish that one by hand.")


def _fingerprint(content: bytes | None) -> str | None:
    return None if content is None else digest(content)


def _describe(error: OSError) -> str:
    # A rename that fails names the hidden sibling first, and then the user's file.
    file = error.filename2 or error.filename
    place = f" {shown(file)}" if isinstance(file, str) else " the workspace"
    return f"Cannot write{place}: {error.strerror or error}."
