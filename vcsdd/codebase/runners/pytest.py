"""pytest: the lines of `-v` and of the short summary, joined to the tracebacks above them."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Literal

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.summaries import Summary, summary_lines
from vcsdd.codebase.test_results import TestCase

COMMAND = r"py\.?test"
_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "PASSED": "passed",
    "XPASS": "passed",
    "FAILED": "failed",
    "ERROR": "failed",
    "SKIPPED": "skipped",
    "XFAIL": "skipped",
}
_WORD = "|".join(_OUTCOMES)
_NODE = r"[^\s:\[][^:\[]{0,300}\.py(?:::[^\s\[]+(?:\[.*?\])?)?"
_VERBOSE = rf"(?P<id>{_NODE})(?: <- \S+)? (?P<word>{_WORD})(?: |$)"
_SUMMARY = rf"(?:\[gw\d+\] \[ *\d+%\] )?(?P<word>{_WORD}) (?P<id>{_NODE})(?: - (?P<message>.*))?$"
# With -s, a test's own output comes between its id and its outcome.
_STARTED = rf"(?P<id>{_NODE}) "
_HEADING = r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*|_\w.*) _+$"


def read(lines: list[str], paths: ProjectPaths) -> list[TestCase]:
    tracebacks: dict[str, deque[str]] = defaultdict(deque)
    for heading, body in sections(_before_passes(lines), _HEADING, r"={3,} .* ={3,}$|-+ Captured "):
        tracebacks[heading[1]].append(body)
    listed = {(node, _OUTCOMES[word]): message for node, word, message in _outcomes(lines)}
    cases = []
    for (node, outcome), message in listed.items():
        written, _, test = node.partition("::")
        file = paths.file(written)
        owners, bracket, parameters = test.partition("[")
        name = owners.rpartition("::")[2] + bracket + parameters
        # Tests of one name in several files have the same heading, in the order that they ran.
        waiting = tracebacks[owners.replace("::", ".") + bracket + parameters or written]
        details = waiting.popleft() if waiting and outcome == "failed" else ""
        test_id = (file or written) + node.removeprefix(written)
        cases.append(TestCase(test_id, name or written, outcome, file, message, details, not test))
    if not any(case.outcome == "failed" for case in cases):
        cases += (
            TestCase(name, name, "failed", details=body)
            for name, bodies in tracebacks.items()
            for body in bodies
            if re.search(r"(?m)^E  ", body)
        )
    return cases


def _before_passes(lines: list[str]) -> list[str]:
    return lines[: next((at for at, line in enumerate(lines) if "== PASSES ==" in line), len(lines))]


def _outcomes(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    started = None
    for line in lines:
        found = (re.match(_SUMMARY, line) or re.match(_VERBOSE, line)) if ".py" in line else None
        if found:
            started = None
            if "::" in found["id"] or found["word"] == "ERROR":
                yield found["id"], found["word"], found.groupdict().get("message") or ""
        elif ".py::" in line and (found := re.match(_STARTED, f"{line} ")):
            started = found["id"]
        elif started and (found := re.match(rf"({_WORD})(?: \(.*\))?(?: +\[ *\d+%\])?$", line)):
            yield started, found[1], ""
            started = None


def summaries(lines: list[str]) -> list[Summary]:
    """pytest ends with its counts and the time, as in `1 failed, 2 passed in 0.03s`."""
    shape = (
        r"(?:=+ )?(?:\d+ [a-z ]+, )*(?:\d+ [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)(?: \(.*\))?(?: =+)?$"
    )
    return summary_lines(lines, shape, r"\b[1-9]\d* (?:subtests )?(?:failed|errors?)\b")


def unloaded_conftest(output: str) -> TestCase | None:
    """pytest stops before it can report anything when its first conftest.py does not load."""
    if not re.search(r"(?m)^ImportError while loading conftest ", output):
        return None
    return TestCase("conftest.py", "conftest.py", "failed", None, "", output, is_load_error=True)
