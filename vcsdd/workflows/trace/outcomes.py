"""Join the tests that files declare to the outcomes that runners reported for them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from vcsdd.specs.citations import Citation
from vcsdd.specs.declarations import Declaration
from vcsdd.workflows.checks.results import TestOutcome

# What a runner fills in for each row of `it.each`, or a template string.
_PLACEHOLDER = re.compile(r"%[sdifjop#]|\$\{[^}]*\}|\$[a-zA-Z_][\w.]*")


class Outcomes:
    def __init__(self, tests: Iterable[TestOutcome]) -> None:
        self._by_file: dict[str, list[TestOutcome]] = defaultdict(list)
        self._by_name: dict[tuple[str | None, str], list[TestOutcome]] = defaultdict(list)
        self._unloaded: dict[str, TestOutcome] = {}
        for test in tests:
            if test.file:
                self._by_file[test.file].append(test)
            if test.is_load_error:
                self._unloaded[test.file or test.id] = test
            else:
                for name in _own_names(test.name):
                    self._by_name[test.file, name].append(test)

    def of(self, citation: Citation) -> list[TestOutcome]:
        """One declared test has many outcomes when it has parameters or subtests."""
        if citation.file in self._unloaded:
            return [self._unloaded[citation.file]]
        return self._reported(citation.file, citation.test) or self._unbuilt(PurePosixPath(citation.file))

    def _unbuilt(self, file: PurePosixPath) -> list[TestOutcome]:
        """Go names the package that did not build, and cargo stops at the first crate."""
        unplaced = [outcome for outcome in self._unloaded.values() if outcome.file is None]
        if file.suffix == ".go":
            return [outcome for outcome in unplaced if f"/{outcome.id}".endswith(f"/{file.parent}")]
        return unplaced if file.suffix == ".rs" else []

    def _reported(self, file: str, test: Declaration | None) -> list[TestOutcome]:
        if test is None:
            return self._by_file.get(file, [])
        named = self._by_name.get((file, test.name)) or self._with_full_title(file, test)
        # Reports from Java, C# and others name a class, and no file.
        owners = [group.name for group in test.groups] or [PurePosixPath(file).stem]
        unplaced = self._by_name.get((None, test.name), ())
        return [
            outcome for outcome in named if _is_within(outcome, [group.name for group in test.groups])
        ] or [test_outcome for test_outcome in unplaced if _is_within(test_outcome, owners[-1:])]

    def _with_full_title(self, file: str, test: Declaration) -> list[TestOutcome]:
        title = " ".join(declaration.name for declaration in (*test.groups, test))
        return [
            outcome
            for outcome in self._by_file.get(file, ())
            if _fits(title, outcome.name.replace(" > ", " "))
        ]


def _own_names(name: str) -> set[str]:
    """The name less its groups, parameters or subtest."""
    return {name, name.rpartition(" > ")[2], re.split(r"[\[(/]", name)[0].rpartition(".")[2]}


def _is_within(outcome: TestOutcome, groups: list[str]) -> bool:
    return all(
        re.search(rf"(?<!\w){re.escape(group)}(?!\w)", outcome.id) or _PLACEHOLDER.search(group)
        for group in groups
    )


def _fits(title: str, name: str) -> bool:
    first, *rest = _PLACEHOLDER.split(title)
    if not rest or not name.startswith(first):
        return name == title
    at = len(first)
    for piece in rest[:-1]:
        if (at := name.find(piece, at)) < 0:
            return False
        at += len(piece)
    return name.endswith(rest[-1], at)
