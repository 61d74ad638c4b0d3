"""List a folder as git would, for a project that is outside git or a machine that has no git."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

TOOL_FOLDERS = frozenset(
    {".git", ".vcsdd", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox"}
)
DEPENDENCY_FOLDER = "node_modules"
# Files that mark a folder as a virtual environment or as build output, such as cargo's `target`.
GENERATED_MARKS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})

# Each set of rules with the folder that it is for, innermost first.
_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]


def walk(root: Path, top: Path | None = None) -> Iterator[str]:
    """The files and links under `root` that are neither ignored nor in a nested checkout.

    `top` is the repository that holds `root`. The rules between the two apply as well.
    """
    prefix = ""
    ignores = _with_rules(top / ".git/info/exclude", "", ()) if top else ()
    for name in root.relative_to(top).parts if top else ():
        ignores = _with_rules((top or root) / prefix / ".gitignore", prefix, ignores)
        prefix += f"{name}/"
    for path in _walk(root, prefix, ignores, GENERATED_MARKS | {".git"}, is_root=True):
        yield path.removeprefix(prefix)


def would_ignore(top: Path, path: str) -> bool:
    """Whether the rules of the repository at `top` ignore a file or a folder, which need not exist."""
    prefix, ignores = "", _with_rules(top / ".git/info/exclude", "", ())
    for name in path.split("/"):
        ignores = _with_rules(top / prefix / ".gitignore", prefix, ignores)
        prefix += f"{name}/"
        if _is_ignored(prefix, ignores):
            return True
    return False


def walked_files(root: Path) -> list[str]:
    """The regular files that format 1 took for the project's. Its stored digests cover just these."""
    names = _walk(root, "", (), GENERATED_MARKS, is_root=True)
    return sorted(name for name in names if not os.path.islink(root / name))


def _walk(
    folder: Path, prefix: str, ignores: _Ignores, foreign_marks: frozenset[str], is_root: bool = False
) -> Iterator[str]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    if not is_root and not foreign_marks.isdisjoint(entries):
        return
    if ".gitignore" in entries:
        ignores = _with_rules(folder / ".gitignore", prefix, ignores)
    for name, entry in entries.items():
        if entry.is_dir(follow_symlinks=False):
            is_ours = name not in TOOL_FOLDERS and name != DEPENDENCY_FOLDER
            if is_ours and not _is_ignored(f"{prefix}{name}/", ignores):
                yield from _walk(folder / name, f"{prefix}{name}/", ignores, foreign_marks)
        elif (entry.is_symlink() or entry.is_file()) and not _is_ignored(prefix + name, ignores):
            yield prefix + name


def _with_rules(file: Path, prefix: str, ignores: _Ignores) -> _Ignores:
    if os.path.islink(file) or not os.path.isfile(file) or not os.access(file, os.R_OK):
        return ignores
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    # git takes this file as UTF-8 whatever it was saved as, and the two must agree on what is ignored.
    for line in file.read_text("utf-8-sig", "replace").splitlines():
        # To git, a line that is no valid pattern, such as `bin\`, matches nothing.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((prefix, GitIgnoreSpec(patterns)), *ignores)


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, rules in ignores:
        decision = rules.check_file(path.removeprefix(prefix)).include
        if decision is not None:
            return decision
    return False
