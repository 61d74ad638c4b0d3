"""Read tests from what each runner prints, so that none of them needs a reporter installed."""

from collections.abc import Callable
from dataclasses import dataclass

from vcsdd.codebase.output import lines_of, uncoloured
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import cargo, go, javascript, maven, node, pytest, unittest
from vcsdd.codebase.runners.summaries import Summary
from vcsdd.codebase.test_results import TestCase


@dataclass(frozen=True, slots=True)
class Runner:
    """`command` is a pattern for the words that start it. With no `read`, its tests come from JUnit."""

    command: str
    summaries: Callable[[list[str]], list[Summary]]
    read: Callable[[list[str], ProjectPaths], list[TestCase]] | None = None


RUNNERS = {
    "pytest": Runner(pytest.COMMAND, pytest.summaries, pytest.read),
    "unittest": Runner(unittest.COMMAND, unittest.summaries, unittest.read),
    "vitest": Runner(javascript.VITEST_COMMAND, javascript.vitest_summaries, javascript.read_vitest),
    "jest": Runner(javascript.JEST_COMMAND, javascript.jest_summaries, javascript.read_jest),
    "node:test": Runner(node.COMMAND, node.summaries),
    "go": Runner(go.COMMAND, go.summaries, go.read),
    "cargo": Runner(cargo.COMMAND, cargo.summaries, cargo.read),
    "Maven": Runner(maven.COMMAND, maven.summaries),
}


def cases_by_runner(output: str, paths: ProjectPaths) -> dict[str, list[TestCase]]:
    """One command, such as `make test`, may start several runners. A test may be listed more than once."""
    text = uncoloured(output)
    if cases := javascript.read_jest_json(text, paths):
        return {"jest": cases}
    lines = lines_of(text)
    return {
        name: cases
        for name, runner in RUNNERS.items()
        if runner.read and (cases := runner.read(lines, paths))
    }
