"""Judge a reported case against the test files: whether it was touched, and whether a red gate awaits it.

Cases arrive already resolved to their written tests, so nothing here knows a language or a runner.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from vcsdd.pipeline.content import TestFile
from vcsdd.pipeline.ledger import Expectations

Files = Mapping[str, TestFile]


class TestId(NamedTuple):
    """A written test: its file, and its name there after those of its groups. It is written `path::name`."""

    file: str
    name: str

    def __str__(self) -> str:
        return f"{self.file}::{self.name}"

    def digest_in(self, files: Files) -> str | None:
        """The test's digest in these files, if they have it."""
        return files.get(self.file, TestFile()).tests.get(self.name)


class Case(Protocol):
    """One outcome of a run."""

    @property
    def id(self) -> str: ...
    @property
    def outcome(self) -> str: ...
    @property
    def file(self) -> str | None: ...
    @property
    def is_load_error(self) -> bool: ...

    @property
    def test(self) -> TestId | None:
        """The written test that this is, or is a row or subtest of."""

    def is_of(self, test: str) -> bool:
        """Whether this is a case of the test with that id. Format 1 recorded only a test's own name."""

    def files_behind(self, files: Collection[str]) -> list[str]:
        """Those of the test files that this load error hides."""

    def may_hide(self, case_id: str) -> bool:
        """Whether this load error can be why another case did not run."""


def is_touched(case: Case, before: Expectations, now: Files, known: Collection[str]) -> bool:
    """Whether the test is new or was edited. To edit its fixtures or its data is to edit it."""
    if not case.is_load_error and known and case.id not in known:
        return True
    then, test = before.files, case.test
    if test and test.digest_in(now):
        own, is_edited = [test.file], test.digest_in(then) != test.digest_in(now)
    else:
        # A test that is made at run time counts as edited whenever its file is.
        own = case.files_behind(now) if case.is_load_error or case.file in now else []
        is_edited = any(now[path] != then.get(path) for path in own)
    if is_edited or case.id in before.tolerated:
        return is_edited
    shared = (path for path, old in then.items() if path in now and (path in own or not old.tests))
    if case.is_load_error:
        return any(now[path] != then[path] for path in shared)
    return any(not set(then[path].support) <= set(now[path].support) for path in shared)


def is_owed(case: Case, red: Expectations, now: Files) -> bool:
    """Whether the case failed at this red gate, or was hidden there by a file that did not load."""
    if case.is_load_error:
        return case.id in red.unloaded and all(
            red.files.get(path) == now[path] for path in case.files_behind(now)
        )
    is_elsewhere = case.file in now and case.file not in red.files
    return case.id in red.owed or (not is_elsewhere and any(map(case.is_of, red.owed_names)))
