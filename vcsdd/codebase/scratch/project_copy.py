"""A copy of the project in a scratch folder: its files, the environment for its tests, and edits to it."""

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from vcsdd.codebase.files import listing
from vcsdd.codebase.runners.python_recording import first_on_path
from vcsdd.codebase.scratch import python_startup
from vcsdd.codebase.walk import DEPENDENCY_FOLDER, TOOL_FOLDERS
from vcsdd.workspace.folder import repository_root
from vcsdd.workspace.git import share_history
from vcsdd.workspace.scratch import FOLDER_VARIABLE, end_processes_in, memory_used_in
from vcsdd.workspace.secrets import Secrets

# The new bytes of each file, or None for a file that is to be absent.
Edits = Mapping[str, bytes | None]

MEMORY_LIMIT_BYTES = 2 * 2**30
_WATCH_SECONDS = 0.25
# These would make git or cargo work on the user's own repository or build.
_LEADING_BACK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")
# The dependencies are shared with the project, so no package manager may bring them into line with the copy.
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "POETRY_VIRTUALENVS_CREATE": "false",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
# Ignored files are copied up to these sizes, smallest first. A build cache repays its copying in full.
_IGNORED_BYTES = 256 * 2**20
_BUILD_CACHE_BYTES = 2 * 2**30
# Making a file takes about as long as copying this much.
_BYTES_FOR_A_FILE = 16 * 2**10
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# Tools write these among the packages.
_PACKAGE_CACHES = (".cache", ".vite", ".tmp")


class ProjectCopy:
    """`root` is the project's place within `folder`, and `left_out` names the ignored files that it lacks."""

    def __init__(self, original: Path, folder: Path, secrets: Secrets, launcher: Sequence[str]) -> None:
        self.folder, self.launcher = folder, launcher
        self._original_top = top_of(original)
        self._top = folder / "copy" / self._original_top.name
        self.root = self._top / original.relative_to(self._original_top)
        self.left_out = copy_tree(self._original_top, self._top)
        share_history(self._original_top, self._top)
        self._startup, temporary = folder / "startup", folder / "tmp"
        self._startup.mkdir()
        temporary.mkdir()
        shutil.copy(python_startup.__file__, self._startup / "sitecustomize.py")
        self._last_written = time.time()
        # A script that an edit deletes must come back executable.
        self._modes: dict[str, int] = {}
        inherited = secrets.environment()
        env = {name: self._relocated(value) for name, value in inherited.items() if name not in _LEADING_BACK}
        self.env = {
            **env,
            **_NO_INSTALLS,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
            **first_on_path(self._startup, "", env).env,
            # Java ignores TMPDIR.
            "JAVA_TOOL_OPTIONS": f'{env.get("JAVA_TOOL_OPTIONS", "")} "-Djava.io.tmpdir={temporary}"'.strip(),
            "GIT_CEILING_DIRECTORIES": str(folder),
            python_startup.ORIGINAL_VARIABLE: str(self._original_top),
            python_startup.COPY_VARIABLE: str(self._top),
            FOLDER_VARIABLE: str(folder),
        }

    def command(self, written: str) -> str:
        """One of the project's commands, made to work on the copy even if it names the project's folder."""
        return first_on_path(self._startup, self._relocated(written), {}).command

    @contextmanager
    def edited(self, edits: Edits) -> Iterator[None]:
        """Alter some files for the length of the block."""
        before = {name: self.read(name) for name in edits}
        self._write(edits)
        try:
            yield
        finally:
            self._write(before)

    @contextmanager
    def watched(self, stop: threading.Event) -> Iterator[None]:
        """End the block's processes when they take too much memory, and when told to stop."""
        is_over = threading.Event()

        def watch() -> None:
            while not is_over.wait(_WATCH_SECONDS):
                if stop.is_set() or memory_used_in(self.folder) > MEMORY_LIMIT_BYTES:
                    end_processes_in(self.folder)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            is_over.set()
            watcher.join()

    def touch(self, names: Iterable[str]) -> None:
        """Have files built anew, since what a build cache holds of them may name the project's own folder."""
        self._write({name: self.read(name) for name in names})

    def read(self, name: str) -> bytes | None:
        """A file as it is in the copy, if it is there."""
        return (self.root / name).read_bytes() if (self.root / name).is_file() else None

    def _write(self, edits: Edits) -> None:
        # Some caches know a file by its size and the second in which it was written.
        self._last_written = max(time.time(), self._last_written + 1)
        for name, data in edits.items():
            path = self.root / name
            if path.resolve() != path or path.is_dir():
                continue
            if path.exists():
                self._modes[name] = path.stat().st_mode
            path.unlink(missing_ok=True)
            if data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                os.utime(path, (self._last_written, self._last_written))
                path.chmod(self._modes.get(name, 0o644))

    def _relocated(self, text: str) -> str:
        def in_copy(found: re.Match[str]) -> str:
            first_name = found[1] or ""
            is_left_out = os.path.exists(found[0]) and not os.path.exists(f"{self._top}{first_name}")
            copy = str(self._top) if os.sep in found[0] else self._top.as_posix()
            return found[0] if is_left_out else copy + first_name

        top = re.escape(self._original_top.as_posix())
        if os.name == "nt":
            top = "(?i:" + top.replace("/", r"[/\\]") + ")"
        return re.sub(rf"(?<![\w.-]){top}([/\\][\w.-]+)?(?![\w.-])", in_copy, text)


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
