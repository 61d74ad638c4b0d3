"""The project's files at some moment, and what has changed since."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from vcsdd.pipeline.text import digest


@dataclass(slots=True)
class TestFile:
    """Digests of one file's parts, so that adding a test can be told from editing one."""

    # By the test's name within the file. A test may have several digests, with spaces between.
    tests: dict[str, str] = field(default_factory=dict)
    support: list[str] = field(default_factory=list)
    # A digest for each word of the imports, likewise.
    imports: str = ""
    # The digests that an earlier format stored, until a text that gives them is found.
    unconverted: "TestFile | None" = field(default=None, compare=False)

    def keeps(self, earlier: "TestFile") -> bool:
        """Whether everything that was there still is, whatever was added."""
        return self == earlier or (not self.lost_tests(earlier) and set(earlier.support) <= set(self.support))

    def lost_tests(self, earlier: "TestFile") -> list[str]:
        """The names of the tests that were edited or removed."""
        return [
            name
            for name, bodies in earlier.tests.items()
            if bodies != self.tests.get(name)
            and Counter(bodies.split()) - Counter(self.tests.get(name, "").split())
        ]

    def has_new_import(self, earlier: "TestFile") -> bool:
        """Whether an import was added, which can give any name in the file another meaning."""
        return not set(self.imports.split()) <= set(earlier.imports.split())

    def only_adds_tests_to(self, earlier: "TestFile") -> bool:
        """Stricter than `keeps`: a new helper or import could change what an old test means."""
        return self.keeps(earlier) and self.support == earlier.support and not self.has_new_import(earlier)


@dataclass(slots=True)
class Snapshot:
    """The files at some moment: a feature's base, a run of the tests, or a PASS.

    Its digests tell whether a file has changed, in any clone. Its commit, with the local copies of what was
    uncommitted, gives the old text. Each use fills in only what it needs.
    """

    # Empty outside git, and before the first commit. A rebase keeps `authored`.
    commit: str = ""
    authored: str = ""
    # Each file that differed from the commit, with its digest, or None if it had been deleted.
    uncommitted: dict[str, str | None] = field(default_factory=dict)
    # Why the old text cannot be had.
    problem: str = ""

    # By name from the spec folder: the digest of all of a file, and of only the words that bind the code.
    spec: dict[str, str] = field(default_factory=dict)
    binding: dict[str, str] = field(default_factory=dict)
    contract: str | None = None
    # The links in links.yaml, each as a requirement's id and a test's.
    links: list[str] = field(default_factory=list)
    source: dict[str, str] = field(default_factory=dict)
    tests: dict[str, TestFile] = field(default_factory=dict)
    # The digests without layout of the source files that the commit does not hold.
    layout_free: dict[str, str] = field(default_factory=dict)
    # Where rows are left out of `source` and `tests`: one digest of them all, and one for each folder's.
    code: str = ""
    folders: dict[str, str] = field(default_factory=dict)

    def code_digest(self) -> str:
        """One digest of all the source and tests."""
        if self.code:
            return self.code
        tests = {name: [file.tests, file.support, file.imports] for name, file in self.tests.items()}
        return digest(json.dumps([self.source, tests], sort_keys=True))


def changed_files(then: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    """List the files that were added, removed or edited between two sets of digests."""
    if then == now:
        return []
    return sorted(name for name in then.keys() | now.keys() if then.get(name) != now.get(name))


def changed_code(
    then: Snapshot, now: Snapshot, is_only_reformatted: Callable[[Snapshot, str], bool]
) -> list[str]:
    """Changed source, and tests that were edited or removed. Added tests change nothing that was judged."""
    edited = [name for name, old in then.tests.items() if not now.tests.get(name, TestFile()).keeps(old)]
    edited += (
        name
        for name in changed_files(then.source, now.source)
        if not (name in then.source and name in now.source and is_only_reformatted(then, name))
    )
    return sorted(set(edited))
