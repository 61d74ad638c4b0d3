"""Read a file that has no grammar, or is too long to parse, by its indentation and a few common keywords.

This serves Kotlin, Swift, PHP, C++, Dart, Perl, Bats, Gherkin and the like. Nothing here can tell layout from
content, so a digest ignores only blank lines, trailing spaces and the comments above a definition.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from vcsdd.codebase.syntax.source import Call, Definition, Extent, Kind, Part, Source
from vcsdd.pipeline.text import digest

_MODIFIERS = r"(?:(?:public|private|protected|internal|export|default|final|static|async|override|open) )*"
_TITLE = r"""(?:\.\w+){0,3}[ (]\s*(?P<quote>['"`])(?P<name>(?:\\.|(?!(?P=quote))[^\\])+)(?P=quote)"""
_OPENINGS: tuple[tuple[Kind, str], ...] = (
    ("test", rf"{_MODIFIERS}(?:def|func|function|sub|void) (?P<name>(?:[tT]est|Fuzz|Example)\w*)"),
    ("test", rf"(?:[xf]?it|x?test|specify|@test|TEST_CASE){_TITLE}"),
    ("test", r"(?:TYPED_)?TEST(?:_[FP])?\(\s*\w+,\s*(?P<name>\w+)"),
    ("test", r"Scenario(?: Outline)?: *(?P<name>.+)"),
    ("group", rf"(?:\w+\.)?(?:[xf]?describe|context|suite|group){_TITLE}"),
    ("group", rf"{_MODIFIERS}(?:class|mod) (?P<name>\w+)"),
    ("function", rf"(?:@\w+ )*{_MODIFIERS}(?:def|func|function|fn|fun|sub) `?(?P<name>(?<=`)[^`]+|\w+)"),
    ("function", rf"{_MODIFIERS}(?:const|let|var) (?P<name>\w+) = (?:async )?(?:function\b|[^=]*=>)"),
    (
        "function",
        r"(?!(?:if|else|for|while|switch|catch|return|match)\b)(?:[\w<>\[\],*&:]+ ){0,5}"
        r"""(?P<name>\w+)\([^()'"]*\)[^()=;]*\{$""",
    ),
)
_TEST_ATTRIBUTE = r"(?:@|#?\[)(?:Parameterized)?[Tt]est\b"
_COMMENT = rb"\s*(?:#(?![\[!a-z])|//|/\*|\*(?: |/|$)|-- )"
_DECORATOR = rb"\s*(?:@|#?\[)"
_IMPORT = rb"\s*(?:import|use|using|require|#include)\b"
_CONTINUATION = rb"\s*(?:[)\]}{]|end\b)"
_LONG_QUOTE = rb"\"{3}|'{3}"
_LONGEST_LINE = 500
_DEEPEST_DEFINITION = 50


class PlainSource(Source):
    """A file whose blocks are told by their indentation."""

    has_errors = False

    @cached_property
    def definitions(self) -> list[Definition]:
        openings = [(kind, re.compile(pattern)) for kind, pattern in _OPENINGS]
        found: list[Definition] = []
        parents: tuple[Definition, ...] = ()
        preamble: list[int] = []
        for line, last in self._block_ends.items():
            written = self._lines[line][:_LONGEST_LINE].decode(errors="replace").strip()
            parents = tuple(parent for parent in parents if parent.last_line >= line)
            preamble = preamble if preamble and self._block_ends[preamble[-1]] >= line - 1 else []
            opening = next(((kind, match) for kind, form in openings if (match := form.match(written))), None)
            if opening and len(parents) < _DEEPEST_DEFINITION:
                found.append(self._definition(*opening, [*preamble, line], last, parents))
                parents, preamble = (*parents, found[-1]), []
            elif re.match(_COMMENT, self._lines[line]) or re.match(_DECORATOR, self._lines[line]):
                preamble.append(line)
        return found

    def _definition(
        self, kind: Kind, opening: re.Match[str], head: list[int], last: int, parents: tuple[Definition, ...]
    ) -> Definition:
        above = {line: self._lines[line].decode(errors="replace").strip() for line in head[:-1]}
        comments = [above.pop(line) for line in head[:-1] if re.match(_COMMENT, self._lines[line])]
        if kind == "test" and not self.is_test_file:
            kind = "function"
        if kind == "function" and re.search(_TEST_ATTRIBUTE, " ".join([*above.values(), opening[0]])):
            kind = "test"
        if kind == "test" and any(parent.kind == "test" for parent in parents):
            kind = "subtest"
        return Definition(
            **self._place(head[0], last),
            parents=parents,
            kind=kind,
            name=re.sub(r"\\(.)", r"\1", opening["name"]),
            line=head[-1],
            decorators=tuple(above.values()),
            comments="\n".join(comments),
        )

    @cached_property
    def calls(self) -> list[Call]:
        not_calls = {comment.first_line for comment in self.comments}
        return [
            Call(**self._place(line, line), callee=name.decode())
            for line in self._block_ends
            if line not in not_calls
            for name in re.findall(rb"\b([A-Za-z_]\w*+)\(", self._lines[line])
        ]

    @cached_property
    def assertions(self) -> list[Part]:
        return [call for call in self.calls if re.search("(?i)assert|expect|require|verify|check", call.name)]

    @cached_property
    def comments(self) -> list[Part]:
        lines = (line for line in self._block_ends if re.match(_COMMENT, self._lines[line]))
        return [Part(**self._place(line, line)) for line in lines]

    @cached_property
    def imports(self) -> list[Part]:
        return [part for part in self._beside_tests if re.match(_IMPORT, self._lines[part.first_line])]

    @cached_property
    def statements(self) -> list[Part]:
        return [part for part in self._beside_tests if not re.match(_IMPORT, self._lines[part.first_line])]

    def digest(self, part: Part | None = None, *, without: Iterable[Part] = ()) -> str:
        first, last = (part.first_line, part.last_line) if part else (1, len(self._lines) - 1)
        left_out = [other for other in without if part is None or part.holds(other)]
        omitted = {line for other in left_out for line in range(other.first_line, other.last_line + 1)}
        lines = (line for line in range(first, last + 1) if line not in omitted and line not in self._notes)
        return digest(b"\n".join(filter(None, (self._lines[line] for line in lines))))

    @cached_property
    def _notes(self) -> set[int]:
        """The lines of the comments above definitions."""
        heads = (range(definition.first_line, definition.line) for definition in self.definitions)
        return {line for head in heads for line in head if re.match(_COMMENT, self._lines[line])}

    @cached_property
    def _beside_tests(self) -> list[Part]:
        tests = {test.first_line: test.last_line for test in self.tests}
        parts: list[Part] = []
        covered = 0
        for line, last in self._block_ends.items():
            if line > covered and (line in tests or line not in self._notes):
                covered = tests.get(line, last)
                parts += [] if line in tests else [Part(**self._place(line, last))]
        return parts

    @cached_property
    def _lines(self) -> list[bytes]:
        """The lines, indexed by their numbers."""
        return [b"", *(line.rstrip() for line in self.data.split(b"\n"))]

    @cached_property
    def _block_ends(self) -> dict[int, int]:
        """For each line of code, the last line that is indented under it, continues it or closes it."""
        ends: dict[int, int] = {}
        open_blocks: list[tuple[int, int]] = []
        last, in_string = 0, False
        for line, written in enumerate(self._lines):
            if written and not in_string:
                depth = len(written) - len(written.lstrip())
                continues = re.match(_CONTINUATION, written) is not None
                while open_blocks and open_blocks[-1][0] >= depth + continues:
                    ends[open_blocks.pop()[1]] = last
                ends[line] = line
                open_blocks += [] if continues and open_blocks else [(depth, line)]
            in_string ^= len(re.findall(_LONG_QUOTE, written)) % 2 == 1
            last = line if written else last
        return ends | {line: last for _, line in open_blocks}

    def _place(self, first: int, last: int) -> Extent:
        start, end = self._line_starts[first - 1], self._line_starts[last - 1] + len(self._lines[last])
        return Extent(first_line=first, last_line=last, start_byte=start, end_byte=end)
