"""The description of a test runner, and the records that its functions take and give."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vcsdd.codebase.execution.recorder import Recorder, WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.settings import SettingsReader
from vcsdd.codebase.runners.summaries import Summary
from vcsdd.codebase.runners.words import unquoted
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

JUNIT = "{junit}"
# It stands in a test's id for the absolute path of the project.
PROJECT = "<project>"


@dataclass(frozen=True, slots=True)
class Folder:
    """A folder that may hold a suite of tests. Its `files` are named from the folder itself."""

    root: Path
    name: str
    files: Sequence[str] = ()

    @property
    def path(self) -> Path:
        """Where the folder is."""
        return self.root / self.name

    def matching(self, pattern: str) -> list[str]:
        """The files in whose path the pattern is found."""
        return list(filter(re.compile(pattern).search, self.files))

    def text(self, file: str) -> str:
        """The text of one of its files, or nothing if there is no such file."""
        return searchable_text(read_bytes(self.path / file)) if (self.path / file).is_file() else ""

    def name_of(self, inner: Folder) -> str:
        """A folder within this one, named from here."""
        return posixpath.relpath(f"/{inner.name}", f"/{self.name}")

    def has_here_or_above(self, file: str) -> bool:
        """Whether the file is in this folder or above it in the project, as a workspace's lock file is."""
        folders = (Path(self.name), *Path(self.name).parents)
        return any((self.root / folder / file).is_file() for folder in folders)


@dataclass(frozen=True, slots=True)
class Detected:
    """A command that lists each test of a folder. It is a guess if only a manifest points to the runner."""

    command: str
    is_guess: bool = False


@dataclass(frozen=True, slots=True)
class Setup:
    """What a fresh machine needs to run a suite. `install` is run in `folder`, and may be empty."""

    toolchain: str
    package_manager: str
    install: str
    folder: str


@dataclass(frozen=True, slots=True)
class Selection:
    """Tests from an earlier run, and whole files. A runner that cannot be so exact runs a few more."""

    tests: Sequence[Result] = ()
    files: Sequence[str] = ()
    # Whether to leave out what else the runner does, such as linting or building examples.
    only_tests: bool = False

    @property
    def all_files(self) -> list[str]:
        """The chosen files, and those of the chosen tests."""
        return list(dict.fromkeys([*self.files, *(test.file for test in self.tests if test.file)]))

    @property
    def is_by_name(self) -> bool:
        """Whether a filter on the tests' names would keep everything that is chosen."""
        return not self.files and not any(test.is_load_error for test in self.tests)


@dataclass(frozen=True, slots=True)
class Invocation:
    """One start of a runner within a command. Its words are as the shell reads them, with their quotes."""

    runner: Runner
    root: Path
    # The folder in which the runner starts, named from the project.
    folder: str
    # The steps that come first, such as `cd web` or a build.
    preparation: tuple[str, ...]
    # The words up to the runner's own name, such as `TZ=UTC uv run pytest`.
    launcher: tuple[str, ...]
    arguments: tuple[str, ...]

    def command_for(self, selection: Selection) -> str:
        """A command that runs only the selection and lists each test. It works in any copy of the project."""
        if not selection.tests and not selection.files:
            raise ValueError("Choose at least one test or file.")
        # The runner knows no test by such a name, so its whole file is run.
        if renamed := [test.file for test in selection.tests if test.file and PROJECT in test.name]:
            selection = replace(selection, files=list(dict.fromkeys([*selection.files, *renamed])))
        # Coverage slows a run, and its threshold fails a run of only a few tests.
        words = [*self.runner.without_coverage(self.launcher), *self.runner.choose(self, selection)]
        return " && ".join([*self.preparation, " ".join(words)])

    def holds(self, file: str) -> bool:
        """Whether a test file is in this runner's language, and in the project in which it starts."""
        is_within = file.endswith(self.runner.suffixes) and not self.local(file).startswith("../")
        return is_within and not self.runner.refuses(self, file)

    def local(self, file: str) -> str:
        """A project's file, named from the folder in which the runner starts."""
        return posixpath.relpath(f"/{file}", f"/{self.folder}")

    def options(self, *, valued: str, without: str) -> list[str]:
        """The arguments, less those that name tests and the options that match `without`.

        `valued` matches the options whose value is the next word. After any other option, the next word is
        taken for its value unless it looks like a path.
        """
        kept, option = [], ""
        for written in self.arguments:
            word = unquoted(written)
            if word.startswith("-"):
                name, equals, _ = word.partition("=")
                option = "" if equals else name
            else:
                is_value = re.fullmatch(valued, option) or not re.search(r"[/*.]|^(?:tests?|src)$", word)
                name, option = option if is_value else "", ""
            if name and not re.fullmatch(without, name):
                kept.append(written)
        return kept


@dataclass(frozen=True, slots=True)
class Warming:
    """How to keep a runner alive between mutants. `scratch/warm.py` describes the messages."""

    # The server's command, if it can serve this invocation. It is given a folder, and the environment.
    start: Callable[[Invocation, Selection, Path, Mapping[str, str]], WatchedCommand | None]
    # How to ask the server for some batches of cases. A batch may stop at its first failure.
    choose: Callable[[Invocation, Sequence[Sequence[Result]]], object]
    read: Callable[[Any, ProjectPaths], Sequence[Result]]
    # Whether each run loads the project's modules afresh. Otherwise the server patches a loaded function.
    reloads: bool = False


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Everything that vcsdd knows of one test runner."""

    name: str
    # A pattern for the words that start it.
    command: str
    # The endings of its test files, and the files that mark the top of a project.
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]
    detect: Callable[[Folder], Detected | None]
    # Whether its command for one folder also runs the tests of a project that lies within that folder.
    reaches: Callable[[Folder, Folder], bool] = lambda outer, inner: True
    # The argument that asks for the tests of every folder, if it has one.
    everything: str | None = None
    # Whether a project within a folder of tests is only a fixture for them.
    has_fixture_projects: bool = True
    # Whether it would fail as a whole if it were asked to run this file, which lies under its folder.
    refuses: Callable[[Invocation, str], bool] = lambda invocation, file: False
    setup: Callable[[Folder], Setup]
    # Patterns for the files that say which tests it runs and how it judges them, each with its reader.
    settings: Mapping[str, SettingsReader]
    # How to add a missing dependency, as the end of a sentence.
    install_advice: str
    # The arguments that run a selection, in place of the invocation's own.
    choose: Callable[[Invocation, Selection], list[str]]
    # A launcher less the coverage tool that it wraps around the runner.
    without_coverage: Callable[[tuple[str, ...]], tuple[str, ...]] = tuple
    summaries: Callable[[list[str]], list[Summary]]
    # The tests in the lines that it printed.
    read: Callable[[list[str], ProjectPaths], list[Result]] = lambda lines, paths: []
    # Says so if the tests that were read from those lines are not as many as it counted there.
    miscount: Callable[[list[str], list[Result]], str] = lambda lines, cases: ""
    # Its output as it would have printed it for a person, where it printed a stream of events.
    as_text: Callable[[str], str] = str
    # The tests in a JSON document that it printed, which may be one very long line.
    read_json: Callable[[str, ProjectPaths], list[Result]] = lambda output, paths: []
    # Load errors that stand for the tests which never got to run, given the cases and the output.
    hidden: Callable[[list[Result], str], list[Result]] = lambda cases, output: []
    # Patterns for its words when it ran no test, and when it ran some.
    ran_none: str
    ran_some: str = r"\b[1-9]\d{0,9} passed\b"
    # Options that are added to these variables, so that one broken file does not hide the other tests.
    keep_going: Mapping[str, str] = field(default_factory=dict)
    # The variables that make it name each test's file. It is given the environment and a scratch folder.
    reporting: Callable[[Sequence[Invocation], Mapping[str, str], Path], dict[str, str]] = lambda *_: {}
    # The tests that it then left in that scratch folder.
    collect: Callable[[Path, ProjectPaths], list[Result]] = lambda scratch, paths: []
    # The folders in which it always leaves JUnit reports, given the folder in which it starts.
    report_folders: Callable[[Path], list[Path]] = lambda folder: []
    # What its toolchain must write outside the project, even when it is confined.
    caches: Callable[[], list[Path]] = list
    # How to learn what its tests execute, where that can be done.
    recorder: Recorder | None = None
    warm: Warming | None = None
    # One that sees only which functions are called. That ranks suspects, but cannot judge a mutant.
    call_recorder: Recorder | None = None


def home_of(variable: str, usual: str) -> Path:
    """A tool's folder: the one that its variable names, or else the usual one in the home folder."""
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{usual}"))
