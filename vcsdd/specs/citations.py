"""Find the requirement ids that a source or test file cites, and the tests that each citation speaks for."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import inf
from pathlib import PurePosixPath
from typing import Self

from vcsdd.codebase.syntax import Definition, Source
from vcsdd.codebase.written_tests import TestId, WrittenTest, name_in_file
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding
from vcsdd.specs import ids
from vcsdd.specs.folder import Spec

MAX_CITATIONS = 100_000
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_USUAL_PREFIXES = ("FR-", "NFR-", "REQ-")
PROMISE = re.compile(r"\b(?:TODO|FIXME)\b")
# Minified code and embedded data cite nothing.
_LONGEST_LINE = 2000


@dataclass(frozen=True, slots=True)
class Citation:
    """`line` counts from 1: the test's own line, when there is one. `context` is the line that cites."""

    id: str
    file: str
    line: int
    context: str
    is_defined: bool = True
    in_tests: bool = False
    # The test's id. It is None in source, and where a file's tests are not recognised.
    test: str | None = None
    groups: tuple[str, ...] = ()
    is_in_name: bool = False
    # The link is to the file, by its name, its header or a record that names it, and not to this one test.
    is_whole_file: bool = False

    @classmethod
    def of_test(cls, requirement_id: str, test: WrittenTest) -> Self:
        """A link to a test that is stated somewhere else than in the test."""
        line = test.definition.line
        return cls(requirement_id, test.file, line, "", in_tests=True, test=test.id, groups=test.groups)

    @classmethod
    def of_test_file(cls, requirement_id: str, file: str, tests: Sequence[WrittenTest]) -> list[Self]:
        """The same for a whole file: one link for each test, or one in all if no test is recognised."""
        links = [cls.of_test(requirement_id, test) for test in tests]
        whole = cls(requirement_id, file, 1, "", in_tests=True)
        return [replace(link, is_whole_file=True) for link in links or [whole]]

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def label(self) -> str:
        """The test's id, or else the file."""
        return self.test or self.file


def family(requirement_id: str) -> str:
    """What the ids of one series share: `fr` for FR-01 and fr_2. A name is a series of its own."""
    return re.sub(r"[\W_]", "", ids.split_number(requirement_id)[0]).lower()


class CitationReader:
    """Reads files for the ids of one spec, and for ids that look like them but are not defined."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        parts = [ids.split_number(requirement.id) for requirement in spec.requirements]
        self._has_names = any(not number or prefix.count(" ") > 1 for prefix, number in parts)
        # One letter and a number, such as r1, is too often something else.
        prefixes = [*_USUAL_PREFIXES, *(prefix for prefix, number in parts if number and len(prefix) > 1)]
        self._prefixes = {family(f"{prefix}1"): prefix for prefix in prefixes}
        spellings = "|".join(
            "[-_]?".join(re.findall(r"[^\W_]+", prefix)) + ("s?:?[ _]" if prefix.endswith(" ") else "[-_]?")
            for prefix in self._prefixes.values()
        )
        start = r"(?:(?<![A-Za-z\d])|(?<=[a-z])(?=[A-Z]))(?<![A-Z]-)"
        number = r"\d{1,6}(?:\.\d{1,4}){0,3}[a-z]?"
        self._coded = re.compile(rf"{start}((?i:{spellings}))({number})(?:_\d{{1,4}})?(?![a-z\d])")
        # Most lines have no number after such a word, and are passed over quickly.
        stems = {word for prefix, _ in parts for word in re.findall(r"[^\W_]+", prefix.lower())[-1:]}
        stems |= {"fr", "req", *([ids.KEYWORD] if any(" " in prefix for prefix, _ in parts) else [])}
        self._likely = re.compile("" if self._has_names else rf"(?:{'|'.join(stems)})s?[-_*:：# ]{{0,4}}\d")

    def undefined_in(self, text: str) -> list[str]:
        found = []
        for written in self._coded.finditer(text):
            series = family(f"{written[1]}1")
            prefix = self._prefixes.get(series) or self._prefixes.get(series.removesuffix("s"))
            is_variable = written[1].isalpha() and written[1].islower()
            if prefix and not is_variable and not self._spec.cited_in(written[0]):
                found.append(prefix + written[2])
        return [name for name in dict.fromkeys(found) if not self._spec.describes_defect(name)]

    def undefined_in_finding(self, finding: Finding) -> list[str]:
        """The ids that a finding cites and the spec lacks, but for any that the finding proposes to add."""
        if not self._spec.requirements:
            return []
        change = finding.amendment
        added = (
            self.undefined_in(f"{change.section}\n{change.content}")
            if change and change.action == "add"
            else []
        )
        cited = self.undefined_in("\n".join([*finding.requirements, finding.description]))
        return [name for name in cited if name not in added]

    def defined_in(self, text: str) -> list[str]:
        spaced = _WORD_BREAK.sub(" ", text) if self._has_names else text
        return [requirement.id for requirement in self._spec.cited_in(spaced)]

    def in_file(self, file: str, text: str, is_test_file: bool) -> list[Citation]:
        """The citations in a file's lines and in its name. `with_tests` joins them to its tests."""
        found: list[Citation] = []
        for at, line in enumerate(text.split("\n"), 1):
            if len(line) <= _LONGEST_LINE and self._likely.search(line.lower()):
                found += (
                    Citation(name, file, at, line, is_defined=False) for name in self.undefined_in(line)
                )
                if not PROMISE.search(line):
                    found += (
                        Citation(name, file, at, line, True, is_test_file) for name in self.defined_in(line)
                    )
        in_name = self.defined_in(PurePosixPath(file).name)
        return found + [
            Citation(name, file, 1, file, True, is_test_file, is_in_name=True) for name in in_name
        ]


def with_tests(citations: list[Citation], source: Source) -> list[Citation]:
    """One file's citations, each repeated for every test that it speaks for. Only this parses the file."""
    found = [citation for citation in citations if not citation.is_defined]
    if len(found) == len(citations) or not (source.is_test_file or source.may_mark_tests) or not source.tests:
        return citations
    by_line: dict[int, list[Citation]] = defaultdict(list)
    for citation in citations:
        if citation.is_defined and not citation.is_in_name:
            by_line[citation.line].append(citation)
    pairs = chain(
        ((citation, test) for at, test in _subjects(list(by_line), source) for citation in by_line[at]),
        ((citation, test) for citation in citations if citation.is_in_name for test in source.tests),
    )
    header_end = min(part.first_line for part in (*source.imports[:1], *source.definitions[:1]))
    for citation, test in pairs:
        is_whole_file = citation.is_in_name or citation.line < header_end
        found.append(_of_test(replace(citation, is_whole_file=is_whole_file), test) if test else citation)
        if len(found) > MAX_CITATIONS:
            raise InputError(
                f"{citation.file} links over {MAX_CITATIONS:,} tests to requirements.", "Split it."
            )
    return found


def _of_test(citation: Citation, test: Definition) -> Citation:
    test_id = str(TestId(citation.file, name_in_file(citation.file, test)))
    return replace(citation, line=test.line, in_tests=True, test=test_id, groups=test.names[:-1])


def _subjects(cited: list[int], source: Source) -> Iterator[tuple[int, Definition | None]]:
    """Each citing line with each test that it speaks for, or with None when it stands in source."""
    around_tests = {parent for test in source.tests for parent in test.parents}
    # Whatever is declared within a test, or within a helper that declares none, is a part of it.
    outline = [
        definition
        for definition in source.definitions
        if not definition.parents or definition.parents[-1] in around_tests
    ]
    starts = [definition.first_line for definition in outline]
    own: dict[Definition, list[int]] = defaultdict(list)
    # Free-standing comments, each with the last line of the group that holds it.
    headings: deque[tuple[int, float]] = deque()
    for at in cited:
        above = outline[index - 1] if (index := bisect_right(starts, at)) else None
        around = [part for part in (*above.parents, above) if at <= part.last_line] if above else []
        inner = around[-1] if around else None
        if not source.is_test_file and not (inner and inner.kind == "test"):
            yield at, None
        elif inner and inner is above and (inner not in around_tests or at <= inner.line):
            own[inner].append(at)
        elif at in source.note_lines:
            headings.append((at, inner.last_line if inner else inf))
        elif inner and inner is above:
            own[inner].append(at)
    # A heading covers the tests below it that cite nothing themselves, up to the next heading.
    current: list[tuple[int, float]] = []
    for test in source.tests:
        passed = [headings.popleft() for _ in range(bisect_right(headings, (test.first_line, 0)))]
        current = passed or current
        direct = [at for definition in (*test.parents, test) for at in own.get(definition, ())]
        yield from ((at, test) for at in direct or [at for at, end in current if test.line <= end])
