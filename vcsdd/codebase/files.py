"""List the project's own files, as `.gitignore` has them, and tell tests from source."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.globs import matches_any
from vcsdd.workspace.config import Config
from vcsdd.workspace.files import inside
from vcsdd.workspace.project import Workspace

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER_OURS = frozenset(
    {".git", ".vcsdd", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
    | {".hypothesis", ".tox"}
)
# What editors, file managers and coverage leave behind. A fresh clone has none of it.
_LITTER = (".DS_Store", "Thumbs.db", ".coverage", ".pyc", ".swp", ".swo", "~")
# Files that mark a folder as a virtual environment or as build output, such as cargo's `target`.
_GENERATED_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})
_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]

logger = logging.getLogger(__name__)


def project_files(root: Path) -> list[str]:
    """Regular files, relative to `root` and sorted. Links are left out: they may lead anywhere."""
    return sorted(_walk(root, "", ()))


def files_through_links(root: Path) -> tuple[list[str], list[str]]:
    """The project's files with those that links inside it lead to, and the links that lead outside it."""
    files: list[str] = []
    outward_links: list[str] = []
    for name in _walk(root, "", (), followed=set()):
        is_outward = os.path.islink(root / name) and not inside(root, name)
        (outward_links if is_outward else files).append(name)
    return sorted(files), sorted(outward_links)


def unmatched_path_warnings(workspace: Workspace) -> list[str]:
    """A sentence for each entry of `tests.paths` and `source.paths` that was set and matches no file."""
    try:
        config = workspace.config
    except InputError:
        # Whatever needs the settings reports this, and `validate` must go on to list it.
        return []
    given = config.model_dump(include={"tests": {"paths"}, "source": {"paths"}}, exclude_unset=True)
    unmatched = [(name, glob) for name, section in given.items() for glob in section.get("paths", ())]
    files = _walk(workspace.root, "", ())
    while unmatched and (file := next(files, None)):
        unmatched = [(name, glob) for name, glob in unmatched if not matches_any(file, [glob])]
    return [
        f"`{glob}` in {name}.paths matches no file. Unless its files are yet to be written, correct it: "
        "the gates see edits only in files that match, and never in links or what git ignores."
        for name, glob in unmatched
    ]


def warn_of_unmatched_paths(workspace: Workspace) -> None:
    """Log those sentences. Each command that relies on the paths does this once."""
    for warning in unmatched_path_warnings(workspace):
        logger.warning("%s", warning)


def _walk(root: Path, prefix: str, ignores: _Ignores, followed: set[Path] | None = None) -> Iterator[str]:
    """With `followed`, links count too. It collects the links to folders, so that a loop of them ends."""
    try:
        entries = {entry.name: entry for entry in os.scandir(root / prefix)}
    except OSError:
        return
    if prefix and not _GENERATED_MARKS.isdisjoint(entries):
        return
    if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
        from pathspec import GitIgnoreSpec

        # git takes this file as UTF-8 whatever it was saved as, and the two must agree on what is ignored.
        lines = Path(entries[".gitignore"]).read_text("utf-8-sig", "replace").splitlines()
        ignores = ((prefix, GitIgnoreSpec.from_lines(lines)), *ignores)
    for name, entry in entries.items():
        if entry.is_dir(follow_symlinks=False):
            if name not in _NEVER_OURS and not _is_ignored(f"{prefix}{name}/", ignores):
                yield from _walk(root, f"{prefix}{name}/", ignores, followed)
        elif entry.is_file(follow_symlinks=False):
            if not _is_ignored(prefix + name, ignores):
                yield prefix + name
        elif followed is not None and entry.is_symlink() and name not in _NEVER_OURS:
            yield from _follow(root, prefix + name, ignores, followed)


def _follow(root: Path, link: str, ignores: _Ignores, followed: set[Path]) -> Iterator[str]:
    """The files behind a link. A folder outside the project is not entered: the link stands for it."""
    path = root / link
    if _is_ignored(link + "/" * os.path.isdir(path), ignores):
        return
    if os.path.isfile(path):
        yield link
    elif os.path.isdir(path) and not any((path / mark).exists() for mark in _GENERATED_MARKS):
        own_place = path.parent.resolve() / path.name
        if not inside(root, link):
            yield link
        elif own_place not in followed:
            followed.add(own_place)
            yield from _walk(root, f"{link}/", ignores, followed)


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, spec in ignores:
        decision = spec.check_file(path.removeprefix(prefix)).include
        if decision is not None:
            return decision
    return False


class Roles:
    """Classes a project-relative path by the configured globs."""

    def __init__(self, config: Config) -> None:
        self._tests, self._source = config.tests.paths, config.source.paths

    def of(self, path: str) -> Literal["test", "source"] | None:
        if path.endswith(_LITTER) or ".egg-info/" in path:
            return None
        if matches_any(path, self._tests):
            return "test"
        return "source" if matches_any(path, self._source) else None
