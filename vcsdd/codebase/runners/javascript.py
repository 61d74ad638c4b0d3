"""The failures that vitest and jest print, and every test in the JSON of `jest --json`."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any, Literal

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.summaries import Summary, summary_lines
from vcsdd.codebase.test_results import TestCase

VITEST_COMMAND = "vitest"
JEST_COMMAND = "jest"
_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {"passed": "passed", "failed": "failed"}
_FILE = r"(\S+\.[cm]?[jt]sx?)"


def read_vitest(lines: list[str], paths: ProjectPaths) -> list[TestCase]:
    cases, details = [], ""
    failures = sections(lines, rf" FAIL +(?:\|?[\w@/:.-]+\|? +)??{_FILE}(?: > (.+)| \[ .* \])$", "⎯")
    # Tests that fail alike are listed one under another, above the one error.
    for found, body in reversed(list(failures)):
        details = body or details
        cases.append(_case(found[1], found[2], "failed", details, paths))
    return cases[::-1]


def read_jest(lines: list[str], paths: ProjectPaths) -> list[TestCase]:
    cases = []
    heading = rf" ?FAIL +(?:[\w@/:.-]+ +)??{_FILE}(?: \([\d.]+ m?s\))?$"
    for suite, text in sections(lines, heading, r" ?PASS |Test Suites: |Summary of all"):
        for found, body in sections(text.split("\n"), r"  ● (?!Console$)(.+)", "  ● "):
            title = None if found[1] == "Test suite failed to run" else found[1].replace(" › ", " > ")
            cases.append(_case(suite[1], title, "failed", textwrap.dedent(body), paths))
    return cases


def read_jest_json(output: str, paths: ProjectPaths) -> list[TestCase]:
    cases: list[TestCase] = []
    for line in output.split("\n"):
        start = line.find('{"num')
        if start >= 0 and '"testResults"' in line:
            try:
                report, _ = json.JSONDecoder().raw_decode(line, start)
                cases += [case for suite in report["testResults"] for case in _suite_cases(suite, paths)]
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                return []
    return cases


def _suite_cases(suite: dict[str, Any], paths: ProjectPaths) -> Iterator[TestCase]:
    tests = suite["assertionResults"]
    for test in tests:
        title = " > ".join([*test["ancestorTitles"], test["title"]])
        details = "\n".join(test.get("failureMessages") or ())
        yield _case(suite["name"], title, _OUTCOMES.get(test["status"], "skipped"), details, paths)
    if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        details = suite["message"].replace("● Test suite failed to run", "")
        yield _case(suite["name"], None, "failed", textwrap.dedent(details).strip(), paths)


def _case(
    written: str,
    title: str | None,
    outcome: Literal["passed", "failed", "skipped"],
    details: str,
    paths: ProjectPaths,
) -> TestCase:
    """No title means the file itself, which did not load."""
    file = paths.file(written)
    place = file or written
    return TestCase(
        f"{place}::{title}" if title else place, title or place, outcome, file, "", details, not title
    )


def vitest_summaries(lines: list[str]) -> list[Summary]:
    """Files, tests and errors outside any test are counted on a line each."""
    return _counts(
        lines, r" *(?:(?:Test Files|Tests)  (?:\d+ .* \(\d+\)|no tests)|Errors  \d+ errors?)$", "Test Files"
    )


def jest_summaries(lines: list[str]) -> list[Summary]:
    """Files and tests are counted on a line each."""
    return _counts(lines, r"(?:Test Suites|Tests): +\d.* total$", "Test Suites")


def _counts(lines: list[str], shape: str, opening: str) -> list[Summary]:
    """Join the lines of each run. A file that did not load counts as failed without any failed test."""
    runs: list[Summary] = []
    for counted in summary_lines(lines, shape, r"\b[1-9]\d* (?:failed|errors?)\b"):
        if not runs or counted.line.lstrip().startswith(opening):
            runs.append(counted)
        elif counted.has_failure:
            runs[-1] = counted
    return runs
