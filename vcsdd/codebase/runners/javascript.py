"""What the results of the JavaScript runners have in common."""

import json
from pathlib import Path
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


def recorded_cases(journal: Path, paths: ProjectPaths) -> list[Result]:
    """The tests that vcsdd's own reporter wrote to this file, one to a line."""
    if not journal.exists():
        return []
    cases = []
    # A run that was killed may have left its last line unfinished.
    for line in journal.read_text("utf-8").split("\n")[:-1]:
        test = json.loads(line)
        outcome, is_whole = test["outcome"], test["isFile"] or test["isGroup"]
        if is_whole and (outcome != "failed" or test.get("failedInSubtest")):
            continue
        file = paths.file(test["file"])
        place, title = file or test["file"], " > ".join(test["titles"])
        message, details = (test["message"], test["details"]) if outcome == "failed" else ("", "")
        test_id, name = (place, place) if test["isFile"] else (f"{place}::{title}", title)
        is_flaky, former_id = test.get("isFlaky", False), test.get("formerId", "")
        cases.append(Result(test_id, name, outcome, file, message, details, is_whole, is_flaky, former_id))
    return cases


def counts(lines: list[str], shape: str, opening: str) -> list[Summary]:
    """Join the lines of each run. A file that did not load counts as failed without any failed test."""
    runs: list[Summary] = []
    for counted in summary_lines(lines, shape, r"\b[1-9]\d* (?:failed|errors?)\b"):
        if not runs or counted.line.lstrip().startswith(opening):
            runs.append(counted)
        elif counted.has_failure:
            runs[-1] = counted
    return runs
