"""Resolve each case that a runner reports to the written test that it is, or is a row or subtest of."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, Protocol, TypeVar

from vcsdd.codebase.syntax import language_of
from vcsdd.codebase.written_tests import PLACEHOLDER, WrittenTest, WrittenTests


class Reported(Protocol):
    """A case from a run, or one that was saved from an earlier run."""

    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def outcome(self) -> str: ...
    @property
    def file(self) -> str | None: ...
    @property
    def is_load_error(self) -> bool: ...


_Case = TypeVar("_Case", bound=Reported)


class ReportedTests(Generic[_Case]):
    """Reported cases joined to the written tests. Only the files that are asked about are parsed."""

    def __init__(self, written: WrittenTests, cases: Iterable[_Case]) -> None:
        self.written = written
        self._by_file: dict[str | None, list[_Case]] = defaultdict(list)
        self._load_errors: list[_Case] = []
        for case in cases:
            (self._load_errors if case.is_load_error else self._by_file[case.file]).append(case)
        self._index = cache(lambda file: _FileIndex(written.in_file(file)))
        self._by_test = cache(self._grouped_by_test)

    def test_of(self, case: Reported) -> WrittenTest | None:
        """None for a load error, and for a test that is inherited, generated or no longer written."""
        if case.is_load_error:
            return None
        return self._index(case.file).find(case) if case.file else self._unplaced(case)

    def cases_of(self, file: str, test_id: str | None = None) -> list[_Case]:
        """The cases of one test, or of a whole file. Where it did not load, that error stands for them."""
        if errors := [error for error in self._load_errors if error.file == file]:
            return errors[-1:]
        if test_id is None:
            found = self._by_file.get(file, [])
        else:
            found = self._by_test(file).get(test_id) or self._by_test(None).get(test_id, [])
        return found or [error for error in self._load_errors if _stops_build_of(error, file)]

    def may_be_written(self, case: Reported) -> bool:
        """False only when the case's file shows that its test was renamed or removed."""
        if case.file is None or self.test_of(case):
            return True
        # The test may be inherited from another class, or be declared in a way that is not recognised.
        names = {test.definition.name for test in self.written.in_file(case.file)}
        return own_name(case) in names if names else case.file in self.written.sources.files

    def _grouped_by_test(self, file: str | None) -> dict[str, list[_Case]]:
        grouped = defaultdict(list)
        for case in self._by_file.get(file, ()):
            if test := self.test_of(case):
                grouped[test.id].append(case)
        return grouped

    def _unplaced(self, case: Reported) -> WrittenTest | None:
        """Some reports name no file. A class that they name must fit, and the path settles a tie.

        A test whose title is a phrase has no class, so converters fill that field with anything.
        """
        words = set(re.findall(r"\w+", case.id))
        ranked: dict[int, list[WrittenTest]] = defaultdict(list)
        for file in self._files_by_word.get(max(re.findall(r"\w+", own_name(case)) or [""], key=len), ()):
            test = self._index(file).find(case)
            if test is None:
                continue
            has_no_class = case.id == case.name or " " in test.definition.name
            if has_no_class or test.groups or _has_word(case.id, PurePosixPath(file).stem):
                ranked[len(words.intersection(re.findall(r"\w+", file)))].append(test)
        best = ranked[max(ranked, default=0)]
        return best[0] if len(best) == 1 else None

    @cached_property
    def _files_by_word(self) -> dict[str, list[str]]:
        """This spares parsing the files that cannot hold a test."""
        files = defaultdict(list)
        for file in self.written.files:
            for word in set(re.findall(r"\w+", self.written.sources.text(file))):
                files[word].append(file)
        return files


class _FileIndex:
    """One file's tests, by each form in which a runner may name them."""

    def __init__(self, tests: list[WrittenTest]) -> None:
        self._by_id = {test.id: test for test in tests}
        self._by_title = {" ".join(test.definition.names): test for test in tests}
        self._by_name: dict[str, list[WrittenTest]] = defaultdict(list)
        for test in sorted(tests, key=lambda test: -len("".join(test.groups))):
            self._by_name[test.definition.name].append(test)
        # Where two templates fit a name, the one with more fixed text is meant.
        templates = filter(PLACEHOLDER.search, self._by_title)
        self._templates = sorted(templates, key=lambda title: -len(PLACEHOLDER.sub("", title)))

    def find(self, case: Reported) -> WrittenTest | None:
        if test := self._by_id.get(case.id):
            return test
        # A subtest's title follows that of its test.
        titles = case.name.split(" > ")
        for length in range(len(titles), 0, -1):
            title = " ".join(titles[:length])
            if " " in title:
                fitting = (template for template in self._templates if fits(template, title))
                if test := self._by_title.get(title) or self._by_title.get(next(fitting, "")):
                    return test
        # A row may also be a module under its test, as in `adds::case_1`.
        for name in (case.name, titles[-1], own_name(case), *case.id.split("::")[-2:-1]):
            owners = case.id.rpartition(name)[0]
            for test in self._by_name.get(name, ()):
                if all(_has_word(owners, group) or PLACEHOLDER.search(group) for group in test.groups):
                    return test
        return next((self._by_title[title] for title in self._templates if fits(title, case.name)), None)


class _Recorded(NamedTuple):
    id: str
    name: str
    file: str
    outcome: str = ""
    is_load_error: bool = False


def tests_on_record(written: WrittenTests, file: str, case_ids: Iterable[str]) -> set[str]:
    """The ids of the tests in a file that these cases were of. A ledger keeps only the id of a case."""
    language, index = language_of(file), _FileIndex(written.in_file(file))
    # The runners of compiled languages name a package or a class in place of the file.
    names_files = language is not None and language.built_together == "file"
    cases = (
        _Recorded(case_id, case_id.partition("[")[0].rpartition("::")[2], file)
        for case_id in case_ids
        if case_id.startswith(f"{file}::") or not names_files
    )
    return {test.id for case in cases if (test := index.find(case))}


def own_name(case: Reported) -> str:
    """The name without its groups, the parameters of `test_x[1]` or the subtest of `TestX/empty`."""
    function = re.match(r"(?:\w+\.)*(\w+)(?:[\[(/]|$)", case.name)
    return function[1] if function else case.name.rpartition(" > ")[2]


def fits(template: str, name: str) -> bool:
    """Whether a name is what a written title gives once its placeholders are filled in."""
    first, *rest = PLACEHOLDER.split(template.replace("%%", "%"))
    if not rest or not name.startswith(first):
        return name == template
    at = len(first)
    for piece in rest[:-1]:
        if (at := name.find(piece, at)) < 0:
            return False
        at += len(piece)
    return name.endswith(rest[-1], at)


def files_behind(error: Reported, files: Collection[str]) -> list[str]:
    """Those of the test files that a load error hides. An error that names no file may hide them all."""
    if error.file and error.file in files:
        return [error.file]
    return [file for file in files if _names_folder_of(error, file)] or list(files)


def may_hide(error: Reported, case_id: str) -> bool:
    """Whether a load error can be why the case that had this id did not run."""
    if not error.file:
        is_package = "/" in error.id and "::" not in error.id
        return case_id.startswith(f"{error.id}::") or not is_package
    language = language_of(error.file)
    is_loaded_alone = language is not None and language.built_together == "file"
    return not is_loaded_alone or _has_word(case_id, PurePosixPath(error.file).stem)


def _stops_build_of(error: Reported, file: str) -> bool:
    language = language_of(file)
    if error.file or language is None or language.built_together == "file":
        return False
    return language.built_together == "project" or _names_folder_of(error, file)


def _names_folder_of(error: Reported, file: str) -> bool:
    return f"/{error.id}".endswith("/" + file.rpartition("/")[0])


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None
