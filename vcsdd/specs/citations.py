"""Find the requirement ids that a source or test file cites, and the tests that each citation speaks for."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding
from vcsdd.specs import ids
from vcsdd.specs.declarations import COMMENT, Declaration, declarations
from vcsdd.specs.folder import Spec

MAX_CITATIONS = 100_000
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_USUAL_PREFIXES = ("FR-", "NFR-", "REQ-")
_HEADER = re.compile(r"""(?s)(?:\s|#[^\n]*)*+(?:r?("{3}|'{3}).*?\1|/\*.*?\*/)""")
_LONGEST_HEADER = 200
_PROMISE = re.compile(r"\b(?:TODO|FIXME)\b")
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
    # None in source, and where a test file declares its tests in a way that is not recognised.
    test: Declaration | None = None

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def label(self) -> str:
        """The test's id, as pytest and the JavaScript runners give it, or else the file."""
        if self.test is None:
            return self.file
        joint = " > " if re.search(r"\.[cm]?[jt]sx?$", self.file) else "::"
        return f"{self.file}::" + joint.join(
            declaration.name for declaration in (*self.test.groups, self.test)
        )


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
        self._likely = re.compile("" if self._has_names else rf"(?:{'|'.join(stems)})s?[-_*:： ]{{0,4}}\d")

    def undefined_in(self, text: str) -> list[str]:
        found = []
        for written in self._coded.finditer(text):
            series = family(f"{written[1]}1")
            prefix = self._prefixes.get(series) or self._prefixes.get(series.removesuffix("s"))
            is_variable = written[1].isalpha() and written[1].islower()
            if prefix and not is_variable and not self._spec.cited_in(written[0]):
                found.append(prefix + written[2])
        return list(dict.fromkeys(found))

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
        lines = text.split("\n")
        found: list[Citation] = []
        cited: dict[int, list[str]] = {}
        for at, line in enumerate(lines):
            if len(line) <= _LONGEST_LINE and self._likely.search(line.lower()):
                found += (
                    Citation(name, file, at + 1, line, is_defined=False) for name in self.undefined_in(line)
                )
                if (names := self.defined_in(line)) and not _PROMISE.search(line):
                    cited[at] = names
        in_name = self.defined_in(PurePosixPath(file).name)
        if not cited and not in_name:
            return found
        declared = declarations(lines, is_test_file)
        tests = [declaration for declaration in declared if declaration.kind == "test"]
        subjects = (
            _subjects(list(cited), lines, declared, is_test_file) if tests else ((at, None) for at in cited)
        )
        for at, test in subjects:
            place, in_tests = (test.line, True) if test else (at, is_test_file)
            found += (Citation(name, file, place + 1, lines[at], True, in_tests, test) for name in cited[at])
            if len(found) > MAX_CITATIONS:
                raise InputError(f"{file} links over {MAX_CITATIONS:,} tests to requirements.", "Split it.")
        for name in in_name:
            found += [Citation(name, file, test.line + 1, file, True, True, test) for test in tests]
            found += [] if tests else [Citation(name, file, 1, file, True, is_test_file)]
        return found


def _subjects(
    cited: list[int], lines: list[str], declared: list[Declaration], is_test_file: bool
) -> Iterator[tuple[int, Declaration | None]]:
    """Each citing line with each test that it speaks for, or with None when it stands in source."""
    starts = [declaration.first for declaration in declared]
    header_end = _header_end(lines)
    own: dict[int, list[int]] = defaultdict(list)
    # Free-standing comments, each with the end of the group that holds it.
    headings: deque[tuple[int, int]] = deque()
    for at in cited:
        above = declared[index - 1] if (index := bisect_right(starts, at)) else None
        around = (
            [declaration for declaration in (*above.groups, above) if at < declaration.last] if above else []
        )
        is_comment = lines[at].lstrip().startswith((*COMMENT, "pytestmark"))
        if not is_test_file and not (around and around[-1].kind == "test"):
            yield at, None
        elif around and around[-1] is above and (above.kind != "group" or at <= above.line or not is_comment):
            own[above.line].append(at)
        elif is_comment or at < header_end:
            headings.append((at, around[-1].last if around else len(lines)))
    # A heading covers the tests below it that cite nothing themselves, up to the next heading.
    current: list[tuple[int, int]] = []
    for test in (declaration for declaration in declared if declaration.kind == "test"):
        passed = [headings.popleft() for _ in range(bisect_right(headings, (test.first, 0)))]
        current = passed or current
        direct = [at for declaration in (*test.groups, test) for at in own.get(declaration.line, ())]
        yield from ((at, test) for at in direct or [at for at, end in current if test.line < end])


def _header_end(lines: list[str]) -> int:
    """The line past the docstring or block comment that opens the file."""
    opening = _HEADER.match("\n".join(lines[:_LONGEST_HEADER]))
    return opening[0].count("\n") + 1 if opening else 0
