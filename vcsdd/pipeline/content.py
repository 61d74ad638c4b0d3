"""Fingerprints of what a review or a test run looked at, and what has changed since."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from vcsdd.pipeline.text import digest


@dataclass(slots=True)
class TestFile:
    """Digests of one file's parts, so that adding a test can be told from editing one."""

    # By the test's name within the file. A test may have several digests, with spaces between.
    tests: dict[str, str] = field(default_factory=dict)
    support: list[str] = field(default_factory=list)
    # A digest for each word of the imports, likewise.
    imports: str = ""
    # What format 1 stored, kept for as long as the file differs from it.
    in_format_1: "TestFile | None" = field(default=None, compare=False)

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

    def only_adds_tests_to(self, earlier: "TestFile") -> bool:
        """Stricter: a new helper or import could change what an old test means."""
        has_new_import = not set(self.imports.split()) <= set(earlier.imports.split())
        return self.keeps(earlier) and self.support == earlier.support and not has_new_import


@dataclass(slots=True)
class Content:
    """Keys are file names: from the spec folder for `spec`, and from the project for the rest."""

    spec: dict[str, str] = field(default_factory=dict)
    source: dict[str, str] = field(default_factory=dict)
    tests: dict[str, TestFile] = field(default_factory=dict)
    contract: str | None = None
    # To tell a reformatted source file from an edited one: the commit that holds its text or, where that
    # does not, its digest without layout.
    commit: str = ""
    layout_free: dict[str, str] = field(default_factory=dict)
    # The links in links.yaml, each as a requirement's id and a test's.
    links: list[str] = field(default_factory=list)

    def code_digest(self) -> str:
        """One digest of all the source and tests."""
        tests = {name: [file.tests, file.support, file.imports] for name, file in self.tests.items()}
        return digest(json.dumps([self.source, tests], sort_keys=True))


def without_tests(files: Mapping[str, TestFile], tests: Iterable[str]) -> dict[str, TestFile]:
    """The files less some hollow tests and the set-up beside them, which may be what makes them hollow.

    Each is given as `path::name`, or as a path for all that it holds.
    """
    left = dict(files)
    for path, _, name in (test.partition("::") for test in tests):
        if path in left:
            kept = {other: body for other, body in left[path].tests.items() if name not in ("", other)}
            left[path] = replace(left[path], tests=kept, support=[])
    return left


def changed_files(then: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    """List the files that were added, removed or edited between two sets of digests."""
    if then == now:
        return []
    return sorted(name for name in then.keys() | now.keys() if then.get(name) != now.get(name))


def changed_code(
    then: Content, now: Content, is_only_reformatted: Callable[[Content, str], bool]
) -> list[str]:
    """Changed source, and tests that were edited or removed. Added tests change nothing that was judged."""
    edited = [name for name, old in then.tests.items() if not now.tests.get(name, TestFile()).keeps(old)]
    edited += (
        name
        for name in changed_files(then.source, now.source)
        if not (name in then.source and name in now.source and is_only_reformatted(then, name))
    )
    return sorted(set(edited))
