"""List the project's own files, as git does, and tell tests from source."""

import logging
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from vcsdd.codebase.walk import DEPENDENCY_FOLDER, GENERATED_MARKS, TOOL_FOLDERS, walk
from vcsdd.pipeline.default_paths import CODE_SUFFIXES
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.globs import Globs
from vcsdd.workspace.config import Config, SourceConfig, TestsConfig
from vcsdd.workspace.files import inside
from vcsdd.workspace.folder import Workspace, repository_root
from vcsdd.workspace.git import tracked_and_untracked
from vcsdd.workspace.memo import remembered
from vcsdd.workspace.secrets import is_secrets_file

# What editors, file managers and coverage leave behind. A fresh clone has none of it.
_LITTER = (".DS_Store", "Thumbs.db", ".coverage", ".pyc", ".swp", ".swo", "~")

logger = logging.getLogger(__name__)
_SAMPLES = re.compile(
    r"(?:^|/)_*(?:examples?|samples?|fixtures?|templates?|tests?[_-]?data|vendor|third[_-]party)_*/"
)


class Listing(NamedTuple):
    """A project's regular files, each with its size and times, and its links. Both are sorted by name."""

    files: dict[str, os.stat_result]
    links: list[str]
    tracked: frozenset[str]


def project_files(root: Path) -> list[str]:
    """Regular files, relative to `root` and sorted. Links are left out: they may lead anywhere."""
    return list(listing(root).files)


def may_quote(root: Path, name: str) -> bool:
    """Whether a file's text may reach a reviewer or a model, if it is no part of the spec.

    Local settings hold passwords in too many forms to mask, so of untracked files only code is quoted.
    """
    return not is_secrets_file(name) and (name.endswith(CODE_SUFFIXES) or name in listing(root).tracked)


@remembered
def listing(root: Path) -> Listing:
    """What git tracks or would offer to add, less what is deleted and what is in a nested checkout."""
    names, tracked = _names(root)
    found, prefix = Listing({}, [], frozenset(tracked)), os.path.join(root, "")
    for name in sorted(names):
        try:
            status = os.lstat(prefix + name)
        except OSError:
            continue
        # git lists a submodule or a nested checkout as one folder, which is neither of these.
        if stat.S_ISREG(status.st_mode):
            found.files[name] = status
        elif stat.S_ISLNK(status.st_mode):
            found.links.append(name)
    return found


def _names(root: Path) -> tuple[Iterable[str], Iterable[str]]:
    """All the names, and those that git tracks."""
    top = repository_root(root)
    if top is None:
        return walk(root), ()

    listed = tracked_and_untracked(root, also_ignored=(*TOOL_FOLDERS, DEPENDENCY_FOLDER))
    names = _own_names(root, *listed) if listed else set(walk(root, top))
    # A repository that ignores the whole project, as one for a home folder does, has no say in it.
    return names if names or root == top else walk(root), listed[0] if listed else ()


def _own_names(root: Path, tracked: list[str], untracked: list[str]) -> list[str]:
    """Leave out what tools generate, even where nobody has told git to ignore it."""
    split = (name.rpartition("/") for name in untracked)
    generated = tuple(f"{folder}/" for folder, _, last in split if folder and last in GENERATED_MARKS)
    # git repeats a file that is in conflict. Its order is kept, which makes sorting quick.
    names = dict.fromkeys([*tracked, *(name for name in untracked if not name.startswith(generated))])
    folders = {name.rpartition("/")[0] for name in names} - {""}
    for folder in list(folders):
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    # git goes on listing the files of a folder that was replaced by a link.
    foreign = tuple(
        f"{folder}/"
        for folder in folders
        if folder.rpartition("/")[2] in TOOL_FOLDERS or os.path.islink(f"{root}/{folder}")
    )
    return [name for name in names if not name.startswith(foreign)] if foreign else list(names)


@remembered
def files_through_links(root: Path) -> tuple[list[str], list[str]]:
    """The project's files with those that links inside it lead to, and the links that lead outside it."""
    own = listing(root)
    files, outward_links = list(own.files), []
    # Each link is followed once, so that a loop of them ends.
    waiting, followed = list(own.links), set()
    while waiting:
        link = waiting.pop()
        path, target = root / link, inside(root, link)
        is_generated = any(os.path.exists(path / mark) for mark in GENERATED_MARKS)
        if path.name in (*TOOL_FOLDERS, DEPENDENCY_FOLDER) or is_generated or not os.path.exists(path):
            continue
        if target is None:
            outward_links.append(link)
        elif target.is_file():
            files.append(link)
        elif (own_place := path.parent.resolve() / path.name) not in followed:
            followed.add(own_place)
            behind = listing(target)
            files += (f"{link}/{name}" for name in behind.files)
            waiting += (f"{link}/{name}" for name in behind.links)
    return sorted(files), sorted(outward_links)


def candidates(files: Iterable[str], glob: str) -> Iterator[str]:
    """The files that begin as the glob does. This spares matching it against every file of a project."""
    start = re.split(r"[*?\[{\\]", glob, maxsplit=1)[0].rpartition("/")[0]
    return (file for file in files if file.startswith(start))


def unmatched_path_warnings(workspace: Workspace) -> list[str]:
    """A sentence for each entry of `tests.paths` and `source.paths` that was set and matches no file."""
    try:
        config = workspace.config
    except InputError:
        # Whatever needs the settings reports this, and `validate` must go on to list it.
        return []
    sections: dict[str, TestsConfig | SourceConfig] = {"tests": config.tests, "source": config.source}
    given = [
        (name, glob)
        for name, section in sections.items()
        if "paths" in section.model_fields_set
        for glob in section.paths
    ]
    files = project_files(workspace.root) if given else []
    unmatched = [
        (name, glob) for name, glob in given if not any(map(Globs([glob]).match, candidates(files, glob)))
    ]
    return [
        f"`{glob}` in {name}.paths matches no file. Unless its files are yet to be written, correct it: "
        "the gates see edits only in files that match, and never in links or what git ignores."
        for name, glob in unmatched
    ]


def warn_of_unmatched_paths(workspace: Workspace) -> None:
    """Log those sentences. Each command that relies on the paths does this once."""
    for warning in unmatched_path_warnings(workspace):
        logger.warning("%s", warning)


class Roles:
    """Classes a project-relative path by the configured globs."""

    def __init__(self, config: Config) -> None:
        self._tests, self._source = Globs(config.tests.paths), Globs(config.source.paths)

    def of(self, path: str) -> Literal["test", "source"] | None:
        if path.endswith(_LITTER) or ".egg-info/" in path:
            return None
        if self._tests.match(path):
            return "test"
        return "source" if self._source.match(path) else None


def is_sample(path: str) -> bool:
    """Whether a path lies under a folder of samples, or of other people's code."""
    return bool(_SAMPLES.search(path))
