"""Resolve each case that a runner reports to the written test that it is, or is a row or subtest of."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import PurePosixPath

from vcsdd.codebase.syntax import language_of
from vcsdd.codebase.written_tests import PLACEHOLDER, WrittenTest, WrittenTests
from vcsdd.pipeline.evidence import Result


class ReportedTests:
    """Result cases joined to the written tests. Only the files that are asked about are parsed."""

    def __init__(self, written: WrittenTests, cases: Iterable[Result]) -> None:
        self.written, self.cases = written, list(cases)
        self._by_file: dict[str | None, list[Result]] = defaultdict(list)
        self._load_errors: list[Result] = []
        for case in self.cases:
            (self._load_errors if case.is_load_error else self._by_file[case.file]).append(case)
        self._index = cache(lambda file: _FileIndex(written.in_file(file)))
        self._by_test = cache(self._grouped_by_test)
        self._tied: dict[str, WrittenTest | None] = {}

    def test_of(self, case: Result) -> WrittenTest | None:
        """None for a load error, and for a test that is inherited, generated or no longer written."""
        if case.is_load_error:
            return None
        if case.id not in self._tied:
            self._tied[case.id] = self._index(case.file).find(case) if case.file else self._unplaced(case)
        return self._tied[case.id]

    def is_of(self, case: Result, test_id: str) -> bool:
        """Whether this is a case of the test with that id, or with that bare name."""
        file, _, name = test_id.partition("::")
        if not (name and self.written.sources.text(file)):
            return _has_own_name(case, test_id)
        if case.file not in (None, file):
            return False
        if (test := self.test_of(case)) is None:
            # An inherited test is reported under the name of another class.
            return _has_own_name(case, name.rpartition("::")[2].rpartition(" > ")[2])
        # Two titles with placeholders may both fit one row.
        return test.id == test_id or (PLACEHOLDER.search(name) is not None and fits(test_id, case.id))

    def cases_of(self, file: str, test_id: str | None = None) -> list[Result]:
        """The cases of one test, or of a whole file. Where it did not load, that error stands for them."""
        if errors := [error for error in self._load_errors if error.file == file]:
            return errors[-1:]
        if test_id is None:
            found = self._by_file.get(file, [])
        else:
            found = self._by_test(file).get(test_id) or self._by_test(None).get(test_id, [])
        return found or [error for error in self._load_errors if _stops_build_of(error, file)]

    def _grouped_by_test(self, file: str | None) -> dict[str, list[Result]]:
        grouped = defaultdict(list)
        for case in self._by_file.get(file, ()):
            if test := self.test_of(case):
                grouped[test.id].append(case)
        return grouped

    def _unplaced(self, case: Result) -> WrittenTest | None:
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

    def find(self, case: Result) -> WrittenTest | None:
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


def own_name(case: Result) -> str:
    """The name without its groups, the parameters of `test_x[1]` or the subtest of `TestX/empty`."""
    function = re.match(r"(?:\w+\.)*(\w+)(?:[\[(/]|$)", case.name)
    return function[1] if function else case.name.rpartition(" > ")[2]


def _has_own_name(case: Result, written: str) -> bool:
    """A runner may put the names of the groups in front."""
    return not case.is_load_error and any(
        fits(written.strip(), name) or fits(f"%s {written.strip()}", name)
        for name in (own_name(case), case.name)
    )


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


def files_behind(error: Result, files: Collection[str]) -> list[str]:
    """Those of the test files that a load error hides. An error that names no file may hide them all."""
    if error.file and error.file in files:
        return [error.file]
    return [file for file in files if _names_folder_of(error, file)] or list(files)


def may_hide(error: Result, case_id: str) -> bool:
    """Whether a load error can be why the case that had this id did not run."""
    if not error.file:
        is_package = "/" in error.id and "::" not in error.id
        return case_id.startswith(f"{error.id}::") or not is_package
    language = language_of(error.file)
    is_loaded_alone = language is not None and language.built_together == "file"
    return not is_loaded_alone or _has_word(case_id, PurePosixPath(error.file).stem)


def _stops_build_of(error: Result, file: str) -> bool:
    language = language_of(file)
    if error.file or language is None or language.built_together == "file":
        return False
    return language.built_together == "project" or _names_folder_of(error, file)


def _names_folder_of(error: Result, file: str) -> bool:
    return f"/{error.id}".endswith("/" + file.rpartition("/")[0])


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None
