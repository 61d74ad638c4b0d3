"""Find a project's suites of tests from its files: the command for each, and what it needs in CI."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from vcsdd.codebase.files import project_files
from vcsdd.codebase.runners import RUNNERS
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Detected, Folder, Runner, Setup

_DEEPEST_SUITE = 2
# Projects under these folders are samples or other people's code.
_NOT_OURS = re.compile(
    r"(?:^|/)(?:\.[^/]+|_*(?:examples?|samples?|fixtures?|templates?|docs?|tests?(?:[_-]?(?:data|results))?"
    r"|reports|vendor|third[_-]party|dist|build)_*)/"
)


def propose_test_command(root: Path) -> str | list[str] | None:
    """A command that lists every test, or a list of them for a project with several suites."""
    suites: list[tuple[Folder, Runner, Detected]] = []
    for folder in _folders(root):
        for runner in RUNNERS.values():
            is_covered = any(
                other.suffixes == runner.suffixes
                and not found.is_guess
                and Path(folder.name).is_relative_to(above.name)
                for above, other, found in suites
            )
            if not is_covered and (detected := runner.detect(folder)):
                suites.append((folder, runner, detected))
    certain = [suite for suite in suites if not suite[2].is_guess]
    commands = [
        f"cd {shlex.quote(folder.name)} && {found.command}" if folder.name else found.command
        for folder, _, found in certain or suites[:1]
    ]
    return commands if len(commands) > 1 else next(iter(commands), None)


def setups_for(command: str | Sequence[str], root: Path) -> list[Setup]:
    """What CI must set up for a test command. Where it shows no runner, the project's files decide."""
    invocations = recognise(command, root) or recognise(propose_test_command(root) or (), root)
    setups = [found.runner.setup(Folder(root, found.folder)) for found in invocations]
    return list(dict.fromkeys(setups or _setups_by_manifest(root)))


def _setups_by_manifest(root: Path) -> list[Setup]:
    """A runner that vcsdd does not know still needs its language, and the project's dependencies."""
    by_language: dict[tuple[str, ...], Setup] = {}
    for runner in RUNNERS.values():
        if any((root / manifest).is_file() for manifest in runner.manifests):
            by_language.setdefault(runner.suffixes, runner.setup(Folder(root, "")))
    return list(by_language.values())


def _folders(root: Path) -> list[Folder]:
    """The project's own folder, and those below it that have a manifest, outermost first."""
    files = project_files(root)
    manifests = {name for runner in RUNNERS.values() for name in runner.manifests}
    names = {
        posixpath.dirname(file)
        for file in files
        if posixpath.basename(file) in manifests
        and 0 < file.count("/") <= _DEEPEST_SUITE
        and not _NOT_OURS.search(file)
    }
    below = [
        Folder(root, name, [file.removeprefix(f"{name}/") for file in files if file.startswith(f"{name}/")])
        for name in sorted(names)
    ]
    return [Folder(root, "", files), *below]
