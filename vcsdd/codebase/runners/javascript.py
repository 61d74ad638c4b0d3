"""What the output of vitest and jest has in common."""

from typing import Literal

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.summaries import Summary, summary_lines
from vcsdd.pipeline.evidence import Result

FILE = r"(\S+\.[cm]?[jt]sx?)"


def titled_case(
    written: str,
    title: str | None,
    outcome: Literal["passed", "failed", "skipped"],
    details: str,
    paths: ProjectPaths,
) -> Result:
    """A test, named by its file and titles. No title means the file itself, which did not load."""
    file = paths.file(written)
    place = file or written
    return Result(
        f"{place}::{title}" if title else place, title or place, outcome, file, "", details, not title
    )


def counts(lines: list[str], shape: str, opening: str) -> list[Summary]:
    """Join the lines of each run. A file that did not load counts as failed without any failed test."""
    runs: list[Summary] = []
    for counted in summary_lines(lines, shape, r"\b[1-9]\d* (?:failed|errors?)\b"):
        if not runs or counted.line.lstrip().startswith(opening):
            runs.append(counted)
        elif counted.has_failure:
            runs[-1] = counted
    return runs
