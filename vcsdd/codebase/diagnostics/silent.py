"""Find what was expected, and what came, when a failed assertion has no message of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from vcsdd.codebase.diagnostics.record import Diagnostic
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import one_line

_SAYS_NOTHING = re.compile(
    r"(?i)(?:[\w.]*Assertion\w*(?: \[\w+\])?:? ?)?"
    r"(?:assert (?:False|0)|False is not true|(?:assertion )?failed:?|null|None)?\.?"
)
_EXPECTED = re.compile(r"(?i)\b(?:expected|want(?:ed)?)\b")
_ACTUAL = re.compile(r"(?i)\b(?:actual|got|received|but was)\b")
# A runner quotes the test's source, where these words are only the names of variables.
_QUOTED_SOURCE = re.compile(r">|E | {4}.*[=(,]| *\d+ *\||.*\b(?:assert\w*|print\w*|def)\b")
_MOST_LINES = 4


def says_nothing(message: str) -> bool:
    """Whether a failure's message tells no more than that something failed."""
    return _SAYS_NOTHING.fullmatch(message.strip()) is not None


def with_printed_values(
    found: Diagnostic, case: Result, output: list[str], failed_names: Sequence[str]
) -> Diagnostic:
    """Add to a bare failure the expected and actual values that its own part of the output shows."""
    is_unexplained = found.message == f"{case.name} failed."
    if not is_unexplained and not says_nothing(found.message):
        return found
    for part in (case.details.split("\n"), *_parts_about(case.name, output, failed_names)):
        if values := _values(part):
            opening = "" if is_unexplained else f"{found.message.rstrip(':. ')}; "
            return replace(
                found,
                kind="assertion",
                message=f"{opening}its output shows {one_line(', '.join(values), 300)}",
                excerpt="\n".join([found.excerpt, *values]),
            )
    return found


def _parts_about(name: str, output: list[str], failed_names: Sequence[str]) -> list[list[str]]:
    """The lines from each mention of this test up to the next mention of a failed one."""
    longest_first = sorted({name, *failed_names}, key=len, reverse=True)
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
    parts: list[tuple[str, list[str]]] = [("", [])]
    for line in output:
        if named := mention.search(line):
            parts.append((named[0], []))
        parts[-1][1].append(line[named.end() :].lstrip(" .") if named else line)
    return [lines for subject, lines in parts if subject == name]


def _values(lines: list[str]) -> list[str]:
    """The last lines that name both values. A label that stands alone is joined to the line below it."""
    said = [
        f"{line.strip()} {following.strip()}" if line.rstrip().endswith(":") else line.strip()
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
        if (_EXPECTED.search(line) or _ACTUAL.search(line)) and not _QUOTED_SOURCE.match(line)
    ][-_MOST_LINES:]
    has_both = any(map(_EXPECTED.search, said)) and any(map(_ACTUAL.search, said))
    return [line[:300] for line in said] if has_both else []
