"""The test runners that vcsdd knows. To add one, describe it in one module and list it here.

`detection` proposes a project's test command, and `invocations` recognises the runner behind a command.
"""

from collections.abc import Collection, Mapping

from vcsdd.codebase.output import lines_of, uncoloured
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import cargo, go, jest, maven, mocha, nextest, node, pytest, unittest, vitest
from vcsdd.codebase.runners.runner import Runner
from vcsdd.codebase.runners.settings import settings_in
from vcsdd.pipeline.evidence import Result

# Of two runners for one language, the first that is detected is the project's.
RUNNERS: dict[str, Runner] = {
    module.RUNNER.name: module.RUNNER
    for module in (vitest, jest, mocha, node, go, cargo, nextest, maven, unittest, pytest)
}


def cases_by_runner(output: str, paths: ProjectPaths) -> dict[str, list[Result]]:
    """The tests in a command's output. It may start several runners, and list a test more than once."""
    text = uncoloured(output)
    for name, runner in RUNNERS.items():
        if cases := runner.read_json(text, paths):
            return {name: cases}
    lines = lines_of(text)
    return {name: cases for name, runner in RUNNERS.items() if (cases := runner.read(lines, paths))}


def miscounted(output: str, listed: Mapping[str, list[Result]], started: Collection[str]) -> str:
    """Says so if a runner that was started, or whose tests are listed, counted other tests than were read."""
    lines = lines_of(uncoloured(output))
    for name, runner in RUNNERS.items():
        if (name in listed or name in started) and (said := runner.miscount(lines, listed.get(name, []))):
            return f"{name} {said}"
    return ""


def runner_settings(path: str, text: str) -> str | None:
    """The part of a project's file that configures a test runner, in a form that ignores layout and comments.

    It is empty for a shared manifest with no such part, and None for a file that no runner reads.
    """
    parts = [settings_in(runner.settings, path, text) for runner in RUNNERS.values()]
    if all(part is None for part in parts):
        return None
    return "\n".join(dict.fromkeys(filter(None, parts)))


def install_advice(file: str) -> str:
    """How to provide a dependency that this source file imports."""
    fitting = (runner.install_advice for runner in RUNNERS.values() if file.endswith(runner.suffixes))
    return next(fitting, "add the package that provides it to the project's dependencies, and install it")
