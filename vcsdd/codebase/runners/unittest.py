"""`python -m unittest`: the lines of `-v`, and the failures that follow with or without it."""

import re
from itertools import pairwise
from typing import Literal

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.summaries import Summary, summary_lines
from vcsdd.codebase.test_results import TestCase

COMMAND = "unittest"
_TEST = r"([\w.]+) \(([\w.]+\.\w+|\w+(?=\)$))\)"
_UNLOADED = "unittest.loader."


def read(lines: list[str], paths: ProjectPaths) -> list[TestCase]:
    cases = []
    for test, body in sections(lines, rf"{_TEST}(?: \.\.\.(.*))?$", r"={70}$|-{70}$"):
        ending = f"{test[3] or ''}\n{body}".rstrip().rpartition("\n")[2]
        if re.search(r"(?:skipped ['\"].*|expected failure)$", ending):
            cases.append(_case(test[1], test[2], "skipped", "", paths))
        elif ending.endswith("ok"):
            cases.append(_case(test[1], test[2], "passed", "", paths))
    for test, body in sections(
        lines, rf"(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_TEST}", r"={70}$|Ran \d+ tests? in "
    ):
        cases.append(_case(test[1], test[2], "failed", body.partition("-" * 70)[2].strip("-\n"), paths))
    return cases


def _case(
    name: str, where: str, outcome: Literal["passed", "failed", "skipped"], details: str, paths: ProjectPaths
) -> TestCase:
    unloaded = where.startswith(_UNLOADED)
    # Python 3.11 added the test's name to its class.
    owner = name if unloaded else where.removesuffix(f".{name}")
    file, classes = paths.module(owner) or (None, [])
    test_id = (file or name) if unloaded else "::".join([file or owner, *classes, name])
    return TestCase(test_id, name, outcome, file, "", details, unloaded and outcome == "failed")


def summaries(lines: list[str]) -> list[Summary]:
    """The verdict follows `Ran 3 tests`. It is taken alone only if a filter has removed every such line."""
    written = [line for line in lines if line]
    verdicts = [line for above, line in pairwise(written) if re.match(r"Ran \d+ tests? in ", above)]
    shape = r"OK(?: \(.*\))?$|FAILED \((?:[a-z ]+=\d+(?:, )?)+\)$"
    return summary_lines(verdicts or written, shape, "^FAILED")
