"""The tests that are written in a project's files, each with the one id that all of vcsdd knows it by."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vcsdd.codebase.sources import ProjectSources, is_code
from vcsdd.codebase.syntax import Definition, Source, language_of
from vcsdd.codebase.syntax.source import Call
from vcsdd.pipeline.evidence import LIKENESS_DIGITS, Likeness, successor_of
from vcsdd.pipeline.snapshot import TestFile
from vcsdd.workspace.config import Config

# What a runner fills in for each row of a table, and what a title computes.
PLACEHOLDER = re.compile(r"%[sdifjoOp#$]|\$\{[^}]*\}|\$[\w#][\w.]*")


class TestId(NamedTuple):
    """A written test: its file, and its name there after those of its groups. It is written `path::name`."""

    file: str
    name: str

    def __str__(self) -> str:
        return f"{self.file}::{self.name}"

    def digest_in(self, files: Mapping[str, TestFile]) -> str | None:
        """The test's digest in these files, if they have it."""
        return files.get(self.file, TestFile()).tests.get(self.name)


def name_in_file(path: str, test: Definition) -> str:
    """A test's name after those of its groups, joined as the runners of its language join them."""
    language = language_of(path)
    return (language.name_joint if language else "::").join(test.names)


@dataclass(frozen=True)
class WrittenTest:
    """One test as its file declares it. A runner may report it many times, once for each row or subtest."""

    file: str
    definition: Definition
    source: Source

    @cached_property
    def key(self) -> TestId:
        """The two parts of its id, by which a fingerprint of the test files is indexed."""
        return TestId(self.file, name_in_file(self.file, self.definition))

    @property
    def id(self) -> str:
        """`path::name`, as the trace shows it."""
        return str(self.key)

    @property
    def groups(self) -> tuple[str, ...]:
        """The names of the classes, modules or blocks around it, outermost first."""
        return self.definition.names[:-1]

    @cached_property
    def calls(self) -> list[Call]:
        """The calls that are written in it."""
        return list(filter(self.definition.holds, self.source.calls))

    @property
    def called_names(self) -> set[str]:
        return {call.name for call in self.calls}

    @property
    def digest(self) -> str:
        """A fingerprint that changes when the test is edited, but not when it is reformatted."""
        return self.source.digest(self.definition)

    @property
    def likeness(self) -> Likeness:
        """The digests by which it is known again once it has been moved or renamed."""
        test = self.definition
        body = replace(test, nodes=(test.body,), parents=()) if test.body else test
        return Likeness(self.digest[:LIKENESS_DIGITS], self.source.digest(body)[:LIKENESS_DIGITS])


class WrittenTests:
    """A project's tests. A file is parsed only when one of its tests is asked for."""

    def __init__(self, root: Path, config: Config) -> None:
        self.sources = ProjectSources(root, config)
        self._by_file: dict[str, list[WrittenTest]] = {}

    def __iter__(self) -> Iterator[WrittenTest]:
        return (test for file in self.files for test in self.in_file(file))

    @cached_property
    def files(self) -> list[str]:
        """The test files, and the source files that may mark a test with an attribute, as Rust's do."""
        return list(filter(self.sources.may_hold_tests, filter(is_code, self.sources.files)))

    def in_file(self, file: str) -> list[WrittenTest]:
        """The tests of one file, in order. A file that is missing has none."""
        if file not in self._by_file:
            source = self.sources.source(file)
            self._by_file[file] = [WrittenTest(file, test, source) for test in source.tests]
        return self._by_file[file]

    def find(self, test_id: str) -> WrittenTest | None:
        """The test that has this id, if it is still written. Of several, the last may hide the others."""
        tests = reversed(self.in_file(test_id.partition("::")[0]))
        return next((test for test in tests if test.id == test_id), None)

    def called_names(self, test_ids: Iterable[str]) -> set[str]:
        """The names of the functions that these tests call themselves."""
        return {name for test in filter(None, map(self.find, test_ids)) for name in test.called_names}

    def follow(self, test_id: str, then: Likeness, others: Container[str]) -> WrittenTest | None:
        """The test where it was, else the same test in another place, else the only one that has its name.

        It cannot have become one of the `others`. All the tests are parsed only if it has left its place.
        """
        if in_place := self.find(test_id):
            return in_place
        candidates = {name: now for name, now in self._likenesses.items() if name not in others}
        if successor := successor_of(test_id, then, candidates):
            return self.find(successor)
        namesakes = [name for name in candidates if name.partition("::")[2] == test_id.partition("::")[2]]
        return self.find(namesakes[0]) if len(namesakes) == 1 else None

    @cached_property
    def _likenesses(self) -> dict[str, Likeness]:
        return {test.id: test.likeness for test in self}
