"""Copy a project, with as much of what git ignores as its tests may need.

Whatever a test could reasonably write to is a real copy, since a link of either kind would let the write
through. Only installed dependencies are linked.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from vcsdd.codebase.files import listing
from vcsdd.codebase.walk import DEPENDENCY_FOLDER, TOOL_FOLDERS
from vcsdd.workspace.project import repository_root

# Ignored files are copied up to these sizes, smallest first. A build cache repays its copying in full.
_IGNORED_BYTES = 256 * 2**20
_BUILD_CACHE_BYTES = 2 * 2**30
# Making a file takes about as long as copying this much.
_BYTES_FOR_A_FILE = 16 * 2**10
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Tools write these among the packages.
_PACKAGE_CACHES = (".cache", ".vite", ".tmp")


def top_of(root: Path) -> Path:
    """The folder to copy. In a monorepo, a project needs its siblings and the packages hoisted above it."""
    top = repository_root(root) or root
    prefix = f"{root.relative_to(top).as_posix()}/"
    return top if top == root or any(name.startswith(prefix) for name in listing(top).files) else root


def copy_tree(top: Path, destination: Path) -> list[str]:
    """Copy `top`, keeping the files' times for the sake of build caches. Gives what was too large to copy."""
    own, copier = listing(top), _Copier(top, destination)
    holders = {name.rpartition("/")[0] for name in (*own.files, *own.links)}
    folders = {"", *holders, *(str(above) for name in holders for above in PurePosixPath(name).parents[:-1])}
    ignored = []
    for folder in sorted(folders):
        (destination / folder).mkdir(parents=True, exist_ok=True)
        for entry in _entries(top / folder):
            name = f"{folder}/{entry.name}".removeprefix("/")
            if name in own.files:
                with suppress(PermissionError, FileNotFoundError):
                    shutil.copy2(entry, f"{destination}/{name}")
            elif name not in folders:
                ignored.append(entry)
    caches = [entry for entry in ignored if os.path.exists(Path(entry, "CACHEDIR.TAG"))]
    others = [entry for entry in ignored if entry not in caches]
    return [*copier.place_within(caches, _BUILD_CACHE_BYTES), *copier.place_within(others, _IGNORED_BYTES)]


class _Copier:
    def __init__(self, top: Path, destination: Path) -> None:
        self._top, self._destination = str(top), str(destination)

    def place_within(self, entries: list[os.DirEntry[str]], allowance: int) -> Iterator[str]:
        sizes = {entry: self._size(entry, allowance) for entry in entries}
        for entry in sorted(entries, key=lambda entry: (sizes[entry], entry.path)):
            allowance -= sizes[entry]
            if allowance >= 0:
                self.place(entry)
            else:
                yield Path(entry).relative_to(self._top).as_posix()

    def place(self, entry: os.DirEntry[str]) -> None:
        # What cannot be read, or has just been deleted, is of no use to the project's own test run either.
        with suppress(PermissionError, FileNotFoundError):
            if self._is_plain_folder(entry):
                os.makedirs(self._counterpart(entry.path), exist_ok=True)
                for child in _entries(entry):
                    self.place(child)
            elif entry.name == DEPENDENCY_FOLDER and entry.is_dir():
                self._link_packages(entry)
            elif entry.is_symlink() or _is_environment(entry):
                self._link(entry)
            elif entry.is_file() and entry.name not in TOOL_FOLDERS:
                shutil.copy2(entry, self._counterpart(entry.path))

    def _is_plain_folder(self, entry: os.DirEntry[str]) -> bool:
        return (
            entry.is_dir(follow_symlinks=False)
            and entry.name not in (*TOOL_FOLDERS, DEPENDENCY_FOLDER)
            and not _is_environment(entry)
            # The temporary folder may itself lie in the project.
            and not Path(self._destination).is_relative_to(entry)
        )

    def _size(self, entry: os.DirEntry[str], most: int) -> int:
        """The cost of placing an entry, counted no further than `most`."""
        size, waiting = 0, [entry]
        while waiting and size <= most:
            entry = waiting.pop()
            if self._is_plain_folder(entry):
                waiting += _entries(entry)
            elif entry.is_file(follow_symlinks=False):
                with suppress(OSError):
                    size += _BYTES_FOR_A_FILE + entry.stat().st_size
        return size

    def _link_packages(self, folder: os.DirEntry[str]) -> None:
        """Each package has its own link, so that workspace packages and tools' caches are the copy's."""
        os.mkdir(self._counterpart(folder.path))
        for entry in _entries(folder):
            if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
                self._link_packages(entry)
            elif entry.is_file(follow_symlinks=False):
                self.place(entry)
            elif not entry.name.startswith(_PACKAGE_CACHES):
                self._link(entry)

    def _link(self, entry: os.DirEntry[str]) -> None:
        """A link to the project's own files leads to their copies."""
        real = Path(os.path.realpath(entry))
        is_own = real.is_relative_to(self._top) and DEPENDENCY_FOLDER not in real.relative_to(self._top).parts
        target = self._counterpart(str(real)) if is_own and real != Path(entry) else str(real)
        link = self._counterpart(entry.path)
        if sys.platform != "win32":
            os.symlink(target, link)
        elif real.is_dir():
            import _winapi

            # A junction needs no privilege, as a symbolic link would, but its target must exist.
            os.makedirs(target, exist_ok=True)
            _winapi.CreateJunction(target, link)
        else:
            shutil.copy2(real, link)

    def _counterpart(self, path: str) -> str:
        return self._destination + path.removeprefix(self._top)


def _entries(folder: os.PathLike[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _is_environment(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir() and any(os.path.exists(Path(entry, mark)) for mark in _ENVIRONMENT_MARKS)
