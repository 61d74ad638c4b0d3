"""Which feature a spec folder belongs to, and where a folder has gone that was moved."""

import json
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.workspace.folder import Workspace

# Spec Kit numbers its folders, and OpenSpec dates those that it archives.
_NUMBER_OR_DATE = re.compile(r"^(?:\d+[-_])+(?=.)")
_NOT_SEARCHED = frozenset({"node_modules", "target", "vendor", "venv", "__pycache__"})
_HIDDEN_HOMES = (".kiro", ".planning", ".specify")
_DEEPEST = 6
_MOST_FOLDERS = 20_000
# The keys that are looked for stand first in a ledger, which may be large.
_HEAD_BYTES = 1024
# A formatter may have changed the indentation.
_ABANDONED = re.compile(rb'\n[ \t]+"abandoned":')


def bare_name(folder: Path) -> str:
    """A folder's name without the number or date in front, so `007-login` gives `login`."""
    return unnumbered(folder.name).lower()


def unnumbered(name: str) -> str:
    """A name without the number or date in front."""
    return _NUMBER_OR_DATE.sub("", name)


def owner_of(workspace: Workspace, folder: Path) -> str | None:
    """The feature that has this folder on record as its spec. One that was abandoned has given it up."""
    quoted = f'"spec_dir": {json.dumps(workspace.relative(folder), ensure_ascii=False)}'.encode()
    for ledger in sorted(workspace.folder.glob(f"features/*/{LEDGER_FILE}")):
        with ledger.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if quoted in head and not _ABANDONED.search(head):
            return ledger.parent.name
    return None


def moved_folder(workspace: Workspace, missing: Path, files: Collection[str]) -> Path | None:
    """The one folder that has a missing spec's name and all its `files`, and is no other feature's.

    Whether those files still say the same is for the spec's approval to tell.
    """
    found = [
        folder
        for folder in searched_folders(workspace.root)
        if bare_name(folder) == bare_name(missing)
        and folder.name.endswith(missing.name)
        and all((folder / name).is_file() for name in files)
        and not owner_of(workspace, folder)
    ]
    return found[0] if len(found) == 1 else None


def searched_folders(root: Path) -> Iterator[Path]:
    """The folders of a project in which a spec could be, nearest first."""
    waiting = [(root, 0)]
    for visited, (folder, depth) in enumerate(waiting):
        if depth == _DEEPEST or visited == _MOST_FOLDERS:
            return
        for name in sorted(next(os.walk(folder), ("", [], []))[1]):
            child = folder / name
            is_skipped = name in _NOT_SEARCHED or (name.startswith(".") and name not in _HIDDEN_HOMES)
            if not (is_skipped or child.is_symlink() or os.path.exists(child / ".git")):
                waiting.append((child, depth + 1))
                yield child
