"""Find the project, and lock its `.vcsdd` folder for a transaction."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.workspace.config import Config
from vcsdd.workspace.files import json_bytes, relative_path, shown
from vcsdd.workspace.journal import Journal
from vcsdd.workspace.memo import forget
from vcsdd.workspace.transaction import Transaction

LOCK_SECONDS = 60
_FEATURE_FOLDER = re.compile(r"[^\W_][\w.+ -]{0,127}")
LOCAL_FILES = (
    *(".lock", ".pending.json", ".committed.json", "cache", "rejected", "escalations/*.log"),
    *("active-feature.txt", "index.json", "history.jsonl", "hook.json"),
)
LOCAL_IN_FEATURE = ("evidence", "reviews/input", "verification/proof-results", "escalations/*.log")
_IN_LOCAL_FOLDER = re.compile(
    r"(cache|rejected|features/[^/]+/(?:evidence|reviews/input|verification/proof-results))/|(.*escalations)/[^/]+\.log$"
)
_LEAVE_TO_VCSDD = b"""\
# Prettier leaves these records alone. Its JSON parser would not wait for a pragma.
requirePragma: true
overrides: [{ files: ["*.json", ".prettierrc"], options: { parser: yaml } }]
"""
# Projects ignore names such as output/, build/ or coverage/, which features and review rounds also have.
_IGNORE = b"""\
# Records are committed, whatever the project ignores.
!/config.yaml
!/amendments/
!/history/
!*.jsonl
!/features/
!/features/*/
!/features/*/*/
!/features/*/*.json
!/features/*/reviews/**/
!/features/*/reviews/**/*.json
!/features/*/reviews/**/*.md
# These belong to one clone: every branch would change them, or they may quote anything.
""" + "".join(
    f"/{name}\n" for name in (*LOCAL_FILES, *(f"features/*/{name}" for name in LOCAL_IN_FEATURE))
).encode()
OTHER_TOOLS_FILES = {
    ".gitignore": _IGNORE,
    ".gitattributes": b"* linguist-generated\nconfig.yaml -linguist-generated\n*.md -linguist-generated\n",
    ".prettierrc": _LEAVE_TO_VCSDD,
}


class Workspace:
    """A project folder and its `.vcsdd`, which need not exist until the first write."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.folder = self.root / ".vcsdd"
        self._journal = Journal(self.root)
        # The test suites that this command has run, by their commands and the content that they ran on.
        self.suite_runs: dict[object, Any] = {}

    @classmethod
    def find(cls, project_dir: str | Path | None = None, near: str | Path | None = None) -> Self:
        """The project that holds `project_dir` (default: the working folder), with any crash recovered.

        `near` is a path that the user named, such as a spec folder. If it lies outside, its project wins.
        """
        start = Path(project_dir or ".").resolve()
        if not start.is_dir():
            raise InputError(f"The project folder {project_dir} does not exist.")
        root = _marked_root(start) or start
        if project_dir is None and near is not None and os.path.exists(near):
            named = Path(near).resolve()
            folder = named if named.is_dir() else named.parent
            own = _marked_root(folder)
            if own and (own.is_relative_to(root) or not named.is_relative_to(root)):
                root = own
            elif not named.is_relative_to(root):
                root = repository_root(folder) or _above_specs(folder)
        workspace = cls(root)
        if workspace._journal.is_unfinished():
            with workspace._locked():
                pass
        return workspace

    @cached_property
    def config(self) -> Config:
        return Config.load(self.root)

    def relative(self, path: Path) -> str:
        """A path as results and records give it: from the project, with forward slashes."""
        return relative_path(path, self.root)

    def feature_folder(self, name: str) -> Path:
        if not is_feature_folder_name(name):
            raise InputError(f"{name!r} cannot name a feature.", "Use lower-case letters, digits and dashes.")
        return self.folder / "features" / name

    def feature_names(self) -> list[str]:
        return sorted(state.parent.name for state in self.folder.glob("features/*/state.json"))

    @contextmanager
    def transaction(self, dry_run: bool = False) -> Iterator[Transaction]:
        """Hold the lock while the block reads, decides and stages; commit if it ends without an exception."""
        transaction = Transaction(self.root)
        if dry_run:
            yield transaction
            return
        with self._locked():
            yield transaction
            if transaction.changes():
                self._stage_housekeeping(transaction)
                self._journal.commit(transaction.changes())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        import filelock

        lock = self.folder / ".lock"
        with ExitStack() as held:
            try:
                self.folder.mkdir(exist_ok=True)
                held.enter_context(filelock.FileLock(lock, timeout=LOCK_SECONDS))
            except filelock.Timeout:
                problem = f"Another vcsdd has held {shown(lock)} for {LOCK_SECONDS} seconds."
                raise StorageError(problem, "Wait for it, or stop it.") from None
            except OSError as error:
                fix = "Nothing was changed. In a read-only checkout, use --dry-run."
                raise StorageError(f"Cannot lock {shown(lock)}: {error.strerror}.", fix) from None
            self._journal.recover()
            forget()
            held.callback(forget)
            yield

    def _stage_housekeeping(self, transaction: Transaction) -> None:
        for name, content in OTHER_TOOLS_FILES.items():
            if transaction.read(self.folder / name) is None:
                transaction.write(self.folder / name, content)
        for folder, rule in _local_folders(self.folder, transaction):
            if transaction.read(folder / ".gitignore") is None:
                transaction.write(folder / ".gitignore", rule)
        # The hook cannot afford to parse YAML, so it reads this copy of the configured globs.
        given = self.config.model_dump(exclude_unset=True)
        globs = {name: section["paths"] for name, section in given.items() if "paths" in section}
        old = transaction.read(self.folder / "hook.json")
        if globs or old is not None:
            transaction.write(self.folder / "hook.json", json_bytes(globs, old))


def _local_folders(home: Path, transaction: Transaction) -> set[tuple[Path, bytes]]:
    """The folders that get local files, each with its own rule, which no checkout takes away."""
    written = (Path(change.path) for change in transaction.changes() if change.new is not None)
    return {
        (home / found[1], b"*\n") if found[1] else (home / found[2], b"*.log\n.gitignore\n")
        for path in written
        if path.is_relative_to(home) and (found := _IN_LOCAL_FOLDER.match(path.relative_to(home).as_posix()))
    }


def is_feature_folder_name(name: str) -> bool:
    """Tell whether a name could be that of a folder in `.vcsdd/features`."""
    return _FEATURE_FOLDER.fullmatch(name) is not None


def _marked_root(start: Path) -> Path | None:
    """The nearest folder with a `.vcsdd` or an `.intake.yaml`, looking no higher than the repository."""
    for folder in (start, *start.parents):
        if (folder / ".vcsdd").is_dir() or (folder / ".intake.yaml").is_file():
            return folder
        if (folder / ".git").exists():
            break
    return None


def repository_root(start: Path) -> Path | None:
    """The top of the git checkout that holds `start`, if one does."""
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)


def _above_specs(folder: Path) -> Path:
    """The project that a spec folder's usual place implies, such as `.` for `.kiro/specs/x`."""
    if not folder.parent.name.endswith("specs"):
        return folder
    above = folder.parent.parent
    return above.parent if above.name in (".kiro", "openspec") else above
