"""Find the lines in which a runner sums up a run, for when its exit code is lost."""

import re
from dataclasses import dataclass

from vcsdd.pipeline.text import count


@dataclass(frozen=True, slots=True)
class Summary:
    """A runner's closing words on one run."""

    line: str
    has_failure: bool


def summary_lines(lines: list[str], shape: str, failure: str) -> list[Summary]:
    """The summaries of a runner that prints one line of this `shape` for each run."""
    return [Summary(line, bool(re.search(failure, line))) for line in lines if re.match(shape, line)]


def miscount(counts: list[int], read: int, at_most: int | None = None) -> str:
    """Says so if the number of tests that were read does not fit a runner's counts, one for each of its runs.

    The last count may stand alone, since a script may repeat a run, and a test may print a run of its own.
    """
    if not counts or any(read <= total <= (at_most or read) for total in (sum(counts), counts[-1])):
        return ""
    return f"counted {count(sum(counts), 'test')}, but {read} could be read from its output."


def summaries_of_parts(
    lines: list[str], *, failed: str, passed: str, started: str, ended: str
) -> list[Summary]:
    """One summary for a runner that reports each package or binary apart: it failed if any part did.

    A line is a test's own output if a test `ended` well after it, and nothing `started` in between.
    """
    settled: list[Summary] = []
    recent: list[Summary] = []
    for line in lines:
        if re.match(started, line):
            settled += recent
            recent = []
        elif re.search(ended, line):
            recent = []
        elif re.match(failed, line) or re.match(passed, line):
            recent.append(Summary(line, bool(re.match(failed, line))))
    parts = settled + recent
    return [part for part in parts if part.has_failure][:1] or parts[-1:]
