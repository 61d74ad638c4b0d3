"""Recognise the files that are no tests themselves, but decide how tests and checks come out."""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from vcsdd.codebase.change import ChangedFile
from vcsdd.codebase.fingerprint import SOURCE_DIGITS, contents_of, fingerprint_test_text
from vcsdd.codebase.runners import runner_settings
from vcsdd.codebase.shell_words import split_commands
from vcsdd.codebase.snapshots import is_compared
from vcsdd.codebase.syntax.languages import language_of
from vcsdd.codebase.wording import wording_digest
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.default_paths import CODE_SUFFIXES
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.snapshot import TestFile
from vcsdd.pipeline.text import digest
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import parse_json

CHECKING_NAME = re.compile(r"(?i)(?<![a-z])(?:checks?|tests?|verify|validate|lint|accept(?:ance)?)(?![a-z])")
INTERPRETER = re.compile(r"(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl")
_LINTER_SETTINGS = re.compile(
    r"\.?(?:mypy|ruff)\.(?:ini|toml)|\.coveragerc|\.flake8|\.(?:eslintrc|golangci)\..+|eslint\.config\.\w+|tox\.ini"
)
_RECIPES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_LINTERS = ("ruff", "mypy", "coverage")
_DATA_FOLDER = re.compile(
    r"(?i)(?:^|/)_*(?:test[-_]?data|(?:test[-_]?)?fixtures?|golden|expected|snapshots)_*/"
)
# Tests may read these, but what is written there is the author's to change.
_NO_TEST_DATA = re.compile(
    r"^(?:docs?/|\.\w+/|[^/]*\.(?:md|rst|toml|lock|mod|sum)$)|(?:^|/)package[\w-]*\.json$"
)
_QUOTED_PATH = re.compile(r"""["'`]((?:[\w.-]+/)*[\w.-]*)""")
# After one of these, a runner's settings name code that it loads before the tests.
_PLUGINS = re.compile(
    r"""(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|pytest_plugins|["'\s]-[pr]|--import|\brequire)"""
    r"""["']?(?:\s*[:=,]\s*|\s+)([\[(][^\])]*|\S+)"""
)


def recipe_files(commands: Iterable[str]) -> set[str]:
    """The files that say what commands such as `make test` really run."""
    words = {word for command in commands for simple in split_commands(command) for word in simple.words}
    return {name for program, names in _RECIPES.items() if program in words for name in names}


def is_snapshot(path: str) -> bool:
    """Whether a runner adds to this file by itself, when a new snapshot test first passes."""
    return path.endswith((".snap", ".ambr"))


def is_loaded_unasked(path: str) -> bool:
    """Whether a runner loads this file though no test imports it, so that it can decide any outcome."""
    return path.rpartition("/")[2] == "conftest.py"


def is_checker_settings(path: str) -> bool:
    """Whether this file can hold the settings of a test runner, a linter or a type checker."""
    return bool(_LINTER_SETTINGS.fullmatch(path.rpartition("/")[2])) or runner_settings(path, "") is not None


def checker_settings(file: Path, data: bytes | None) -> object:
    """What such a file says about the checks. A manifest also lists dependencies, which are left out."""
    text = searchable_text(data or b"")
    if _LINTER_SETTINGS.fullmatch(file.name) or (of_runner := runner_settings(file.as_posix(), text)) is None:
        return wording_digest(file.name, text)
    others: dict[str, object] = {}
    with suppress(InputError, ValueError, AttributeError, TypeError, RecursionError):
        if file.name == "package.json":
            scripts = parse_json(data or b"{}", file).get("scripts", {})
            others = {name: script for name, script in scripts.items() if CHECKING_NAME.search(name)}
        elif file.name == "pyproject.toml":
            others = {
                name: table for name, table in tomllib.loads(text).get("tool", {}).items() if name in _LINTERS
            }
    return of_runner if data is not None else "", others


class SupportFiles:
    """What the tests rest on outside `tests.paths`: expected data, and the runner's settings and plugins."""

    def __init__(self, written: WrittenTests) -> None:
        self._written, self._sources = written, written.sources

    def rows(self, cases: Iterable[Result]) -> dict[str, TestFile]:
        """The digests of all of them, and of the other files that define one of these reported tests."""
        outside = [
            path for path in self._sources.files if not self._sources.is_test(path) and is_compared(path)
        ]
        defining = set(outside).intersection(case.file for case in cases)
        rows = {path: self._row(path) for path in outside if self.is_data(path) or path in self._plugins}
        rows |= {path: self._row_of_tests(path) for path in defining if not self._written.in_file(path)}
        return {path: row for path, row in (rows | self._settings).items() if row != TestFile()}

    def rows_now(self, then: Mapping[str, TestFile]) -> dict[str, TestFile]:
        """The same files as they are now, with any new settings."""
        present = (path for path in then if path in self._sources.files and runner_settings(path, "") is None)
        rows = {
            path: self._row_of_tests(path) if then[path].tests and not is_snapshot(path) else self._row(path)
            for path in present
        }
        return rows | self._settings

    def is_support(self, path: str) -> bool:
        return self.is_data(path) or path in self._plugins or runner_settings(path, "") is not None

    def is_data(self, path: str) -> bool:
        """Whether tests of the code read this file, and the source does not."""
        folder, _, name = path.rpartition("/")
        if is_snapshot(path):
            return True
        is_in_data_folder = bool(_DATA_FOLDER.search(path))
        if not is_in_data_folder and (path.endswith(CODE_SUFFIXES) or _NO_TEST_DATA.search(path)):
            return False
        names = {name, folder.rpartition("/")[2]} - {""}
        is_read = (is_in_data_folder and not path.startswith("src/")) or not names.isdisjoint(
            self._named_by_tests
        )
        return is_read and names.isdisjoint(self._named_by_source)

    def is_read(self, path: str) -> bool:
        """Whether the tests or the source may read a file, such as a template that is written in Markdown."""
        folder, _, name = path.rpartition("/")
        is_named = not _NO_TEST_DATA.search(path) and not self._named_by_source.isdisjoint(
            (name, folder.rpartition("/")[2] or name)
        )
        return is_named or self.is_data(path)

    @cached_property
    def _named_by_tests(self) -> set[str]:
        """A test that calls none of the code has the file that it reads for its subject."""
        sources, texts = self._sources, []
        for path in (path for path in sources.files if sources.is_test(path) and language_of(path)):
            text, source = sources.text(path), sources.source(path)
            helpers = {function.name for function in source.functions}
            for test in self._written.in_file(path) if self._own_names & _names_in([text]) else ():
                names = set(re.findall(r"\w+", own := source.text_of(test.definition)))
                if self._own_names & _names_in([own]) and not (
                    names & helpers or any(sources.functions_named(test.called_names))
                ):
                    text = text.replace(own, "")
            texts.append(text)
        return _names_in(texts)

    @cached_property
    def _own_names(self) -> set[str]:
        """The names of the files that are no code, and of their folders."""
        return {
            name
            for path in self._sources.files
            if not path.endswith(CODE_SUFFIXES)
            for name in path.split("/")[-2:]
        }

    @cached_property
    def _named_by_source(self) -> set[str]:
        return _names_in(map(self._sources.text, self._source_files))

    @cached_property
    def _source_files(self) -> list[str]:
        code = (path for path in self._sources.files if path.endswith(CODE_SUFFIXES))
        return [
            path
            for path in code
            if not (self._sources.is_test(path) or _DATA_FOLDER.search(path) or is_checker_settings(path))
        ]

    @cached_property
    def _settings(self) -> dict[str, TestFile]:
        files = (path for path in self._settings_files if not self._sources.is_test(path))
        found = {path: runner_settings(path, self._sources.text(path)) for path in files}
        return {path: TestFile(support=[digest(own)[:SOURCE_DIGITS]]) for path, own in found.items() if own}

    @cached_property
    def _settings_files(self) -> list[str]:
        return [path for path in self._sources.files if runner_settings(path, "") is not None]

    @cached_property
    def _plugins(self) -> set[str]:
        files, found = self._sources.files, set()
        for naming in (*self._settings_files, *filter(is_loaded_unasked, files)):
            listed = " ".join(_PLUGINS.findall(self._sources.text(naming)))
            for name in re.findall(r"[\w./-]+", listed.replace("<rootDir>/", "")):
                spellings = (name, f"{name}.js", f"{name}.ts", f"{name.replace('.', '/')}.py")
                folders = ("", "src", posixpath.dirname(naming))
                found |= {
                    posixpath.normpath(posixpath.join(folder, own)) for folder in folders for own in spellings
                }
        return {path for path in found if path in files and path.endswith(CODE_SUFFIXES)}

    def _row(self, path: str) -> TestFile:
        if is_snapshot(path):
            return fingerprint_test_text(path, self._sources.text(path))
        data = contents_of(self._sources.root / path)
        is_plain = b"\0" in data or path.endswith(".md")
        return TestFile(
            support=[
                (digest(data) if is_plain else wording_digest(path, searchable_text(data)))[:SOURCE_DIGITS]
            ]
        )

    def _row_of_tests(self, path: str) -> TestFile:
        """The rest of such a file may be source."""
        return TestFile(fingerprint_test_text(path, self._sources.text(path)).tests)


def changes_runner_settings(file: ChangedFile) -> bool:
    """Whether a changed file now configures a test runner in another way."""
    if runner_settings(file.path, "") is None:
        return False
    versions = ((file.old_data, file.old), (file.new_data, file.new))
    then, now = ("" if data is None else runner_settings(file.path, source.text) for data, source in versions)
    return then != now


def _names_in(texts: Iterable[str]) -> set[str]:
    """The last name of each quoted path. That is a folder's if the rest of the path is computed."""
    paths = {path for text in texts for path in _QUOTED_PATH.findall(text)}
    return {path.rstrip("/").rpartition("/")[2] for path in paths} - {"src"}
