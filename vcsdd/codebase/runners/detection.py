"""Find a project's suites of tests from its files: the command for each, and what it needs in CI."""

import posixpath
import re
import shlex
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vcsdd.codebase.files import is_sample, project_files
from vcsdd.codebase.runners import RUNNERS
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection, Setup
from vcsdd.codebase.runners.words import unquoted
from vcsdd.codebase.syntax import parse
from vcsdd.pipeline.default_paths import TEST_PATHS
from vcsdd.pipeline.globs import Globs
from vcsdd.workspace.config import Config

_DEEPEST_SUITE = 2
# A project under one of these is output or a tool's own.
_NOT_OURS = re.compile(r"(?:^|/)(?:\.[^/]+|_*(?:docs?|tests?[_-]?results|reports|dist|build)_*)/")
# A project under one of these is a sample too, though the folder itself may be a project of tests.
_UNDER_TESTS = re.compile(r"(?:^|/)_*tests?_*/")


class _Suite(NamedTuple):
    folder: Folder
    runner: Runner
    found: Detected

    def lies_around(self, folder: Folder, runner: Runner) -> bool:
        """Whether this is a sure suite in the runner's language, in that folder or above it."""
        is_alike = self.runner.suffixes == runner.suffixes and not self.found.is_guess
        return is_alike and Path(folder.name).is_relative_to(self.folder.name)


def propose_test_command(root: Path) -> str | list[str] | None:
    """A command that lists every test, or a list of them for a project with several suites."""
    suites = _suites(root)
    certain = [suite for suite in suites if not suite.found.is_guess]
    commands = [
        f"cd {shlex.quote(folder.name)} && {found.command}" if folder.name else found.command
        for folder, _, found in certain or suites[:1]
    ]
    return commands if len(commands) > 1 else next(iter(commands), None)


def suite_commands(config: Config, root: Path) -> list[str]:
    """The commands in tests.command, and one for each nested project that they ask for but do not reach."""
    commands = config.tests.commands
    starts = recognise(commands, root)
    asking = [start for start in starts if start.runner.everything in [*map(unquoted, start.arguments)]]
    nested = []
    for folder, runner, _ in _suites(root) if asking else ():
        if any(start.runner is runner and start.folder == folder.name for start in starts):
            continue
        around = (start for start in asking if Path(folder.name).is_relative_to(start.folder))
        if outer := next((start for start in around if start.runner is runner), None):
            nested.append(_command_in(folder, outer))
    return [*commands, *nested]


def _command_in(folder: Folder, outer: Invocation) -> str:
    """The same runner, with the same options, for everything in a folder below the one where it starts."""
    preparation = (*outer.preparation, f"cd {shlex.quote(outer.local(folder.name))}")
    inner = replace(outer, folder=folder.name, preparation=preparation)
    return inner.command_for(Selection(files=[f"{folder.name}/{outer.runner.everything}/*"]))


def _suites(root: Path) -> list[_Suite]:
    suites: list[_Suite] = []
    for folder in _folders(root):
        for runner in RUNNERS.values():
            if _is_open_to(runner, folder, suites) and (detected := runner.detect(folder)):
                suites.append(_Suite(folder, runner, detected))
    return [suite for suite in suites if not _is_idle(suite, suites)] or suites[:1]


def _is_open_to(runner: Runner, folder: Folder, suites: list[_Suite]) -> bool:
    """A project within another is a suite at any depth, if the outer one's command leaves it out."""
    if around := [suite for suite in suites if suite.lies_around(folder, runner)]:
        is_fixture = runner.has_fixture_projects and _UNDER_TESTS.search(folder.name)
        is_run = (outer.folder is folder or outer.runner.reaches(outer.folder, folder) for outer in around)
        return not is_fixture and not any(is_run)
    return folder.name.count("/") < _DEEPEST_SUITE and not _UNDER_TESTS.search(f"{folder.name}/")


def _is_idle(suite: _Suite, suites: list[_Suite]) -> bool:
    """Whether it is one of several nested projects, and has no test. A command that runs none fails."""
    folder, runner, _ = suite
    others = [other for other in suites if other is not suite and not other.found.is_guess]
    inner = [other.folder for other in others if suite.lies_around(other.folder, other.runner)]
    if not inner and not any(other.lies_around(folder, runner) for other in others):
        return False
    theirs, test_paths = tuple(f"{folder.name_of(other)}/" for other in inner), Globs(TEST_PATHS)
    own = (file for file in folder.files if file.endswith(runner.suffixes) and not file.startswith(theirs))
    sources = (parse(file, folder.text(file), is_test_file=test_paths.match(file)) for file in own)
    return not any((source.is_test_file or source.may_mark_tests) and source.tests for source in sources)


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
        and "/" in file
        and not (is_sample(file) or _NOT_OURS.search(file))
    }
    return [
        Folder(root, "", files),
        *(Folder(root, name, _files_under(name, files)) for name in sorted(names)),
    ]


def _files_under(folder: str, files: list[str]) -> list[str]:
    """The files are sorted, and `0` is the character after the slash."""
    within = files[bisect_left(files, f"{folder}/") : bisect_left(files, f"{folder}0")]
    return [file.removeprefix(f"{folder}/") for file in within]


def with_detected_command(config: Config, root: Path) -> Config:
    """The settings with the test command that the project's files point to, unless someone has chosen one."""
    found = None if config.tests.is_command_set else propose_test_command(root)
    tests = config.tests.model_copy(update={"command": found})
    return config.model_copy(update={"tests": tests}) if found else config
