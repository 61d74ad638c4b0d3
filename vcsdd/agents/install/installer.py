"""Stage an installation's files, sparing what the user wrote, and land them together."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Literal

from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import decode, decode_file, encode, encode_like, read_bytes, shown
from vcsdd.workspace.folder import Workspace, repository_root
from vcsdd.workspace.transaction import Transaction

MAX_SETTINGS_BYTES = 2**20
_STAMP = "Written by `vcsdd install`, which leaves it alone once it is edited. {}"
_STAMP_LINE = re.compile(r"^.*Written by `vcsdd install`.* ([0-9a-f]{20})\b.*\n?", re.MULTILINE)
_HOUSEKEEPING = {".lock", ".gitignore", ".gitattributes", ".prettierrc", "hook.json"}

Action = Literal["created", "updated", "removed", "unchanged", "kept"]


@dataclass(frozen=True, slots=True)
class FileChange:
    """`kept` means that the user's own version stays in place of vcsdd's."""

    path: Path
    action: Action
    old: str
    new: str


@dataclass
class Installer:
    workspace: Workspace
    transaction: Transaction
    uninstall: bool
    force: bool
    changes: list[FileChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def repository(self) -> Path:
        root = self.workspace.root
        return repository_root(root) or root

    def place(self, path: Path, text: str) -> None:
        """Write or remove a file that is wholly vcsdd's. Its last line holds a digest of the rest."""
        is_markdown = path.suffix in (".md", ".mdc")
        # Prettier wants a blank line before a comment in Markdown.
        text += "\n" if is_markdown else ""
        stamp = _STAMP.format(digest(text))
        new = text + (f"<!-- {stamp} -->\n" if is_markdown else f"# {stamp}\n")
        self._replace(path, None if self.uninstall else new)

    def remove(self, path: Path) -> None:
        """Take out a file that `place` once wrote, unless it was edited."""
        self._replace(path, None)

    def _replace(self, path: Path, new: str | None) -> None:
        old = self.read(path)
        found = _STAMP_LINE.search(old or "")
        is_ours = old is None or (found is not None and digest(_STAMP_LINE.sub("", old)) == found[1])
        if is_ours or self.force:
            self.change(path, old, new and encode_like(new, (old or "").encode()).decode())
        else:
            self.change(path, old, old, is_kept=True, is_obsolete=new is None)

    def edit(self, path: Path, change: Callable[[str], str]) -> None:
        """Change a file that is the user's. It is empty when absent, and removed when `change` empties it."""
        old = self.read(path)
        new = change(old or "")
        self.change(path, old, old if new == (old or "") else new or None)

    def change(
        self, path: Path, old: str | None, new: str | None, is_kept: bool = False, is_obsolete: bool = False
    ) -> None:
        action: Action = "kept" if is_kept else "unchanged"
        if new is None and old is not None:
            action = "removed"
            self.transaction.remove(path)
        elif new is not None and new != old:
            action = "created" if old is None else "updated"
            encoding = decode_file(self.transaction.read(path) or b"", path)[1]
            self.transaction.write(path, encode(new, encoding, path))
        if old is not None or new is not None:
            self.changes.append(FileChange(path, action, old or "", new or ""))
        if is_kept:
            verb = "remove" if self.uninstall or is_obsolete else "replace"
            self.notes.append(f"Your own version in {shown(path)} is kept. To {verb} it, add --force.")

    def read(self, path: Path) -> str | None:
        """A file's text, or None if there is no file. Nothing lands if it is edited in the meantime."""
        content = read_bytes(path, MAX_SETTINGS_BYTES) if path.exists() else None
        self.transaction.note_read(path, content)
        return None if content is None else decode(content, path)


@contextmanager
def installing(project_dir: Path | None, uninstall: bool, force: bool, dry_run: bool) -> Iterator[Installer]:
    """Give an installer whose changes land together when the block ends."""
    workspace = Workspace.find(project_dir)
    if project_dir is None and not workspace.folder.exists():
        workspace = Workspace(repository_root(workspace.root) or workspace.root)
    had_workspace = workspace.folder.exists()
    try:
        with workspace.transaction(dry_run) as transaction:
            installer = Installer(workspace, transaction, uninstall, force)
            transaction.allow(installer.repository)
            yield installer
    finally:
        if not (had_workspace or dry_run):
            _remove_empty_workspace(workspace.folder)
    for change in installer.changes:
        if change.action == "removed" and not dry_run:
            _remove_empty_folders(change.path, installer.repository)


def template(name: str, **values: str) -> str:
    """A file from `templates/`, with each `@NAME@` filled in at its line's indentation."""

    def fill(found: re.Match[str]) -> str:
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        margin = line[: len(line) - len(line.lstrip())]
        return values[found[1].lower()].rstrip("\n").replace("\n", "\n" + margin)

    text = (files(__package__) / "templates" / name).read_text("utf-8")
    return re.sub(r" +\n", "\n", re.sub(r"@([A-Z_]+)@", fill, text))


def _remove_empty_workspace(folder: Path) -> None:
    """The lock needed a `.vcsdd`, which would now pass for a workspace."""
    with suppress(OSError):
        entries = list(folder.iterdir())
        if all(entry.name in _HOUSEKEEPING for entry in entries):
            for entry in entries:
                entry.unlink()
            folder.rmdir()


def _remove_empty_folders(removed: Path, top: Path) -> None:
    with suppress(OSError):
        for folder in removed.parents[: len(removed.parents) - len(top.parents) - 1]:
            folder.rmdir()
