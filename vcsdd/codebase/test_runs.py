"""Run a command that runs tests, and learn each test's outcome."""

import os
import re
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vcsdd.codebase.junit_placeholder import JUNIT, REPORT_NAME, fill_placeholder, written_reports
from vcsdd.codebase.lost_exit_code import loses_exit_code, read_printed, recording_exit_code
from vcsdd.codebase.output import cleaned, settled
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import cases_by_runner, go, pytest
from vcsdd.codebase.test_commands import propose_test_command
from vcsdd.codebase.test_results import TestCase, TestRun
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.process import KEEP_BYTES, Finished, head_and_tail, run_shell
from vcsdd.workspace.secrets import environment_without_keys

__all__ = ["JUNIT", "drop_stale_bytecode", "propose_test_command", "run_command", "run_tests", "stopped"]

MAX_LISTING_BYTES = 32 * 2**20
_NOT_FOUND = 127
_NO_TESTS = (
    r"no tests ran|collected 0 items|\d deselected|NO TESTS RAN|Ran 0 tests|No tests found"
    r"|No test files found|no test files|no tests to run|no packages to test|running 0 tests"
    r"|\"numTotalTests\":0"
)


@dataclass(frozen=True, slots=True)
class CommandRun:
    """How a command ended, and the tests that it reported or printed."""

    finished: Finished
    cases: list[TestCase]
    # Why its `{junit}` report was not read.
    unread: str = ""
    # What a runner said of a failure that the exit code does not show.
    hidden_failure: str = ""


def run_tests(command: str | Sequence[str], root: Path, timeout: float, key_variable: str) -> TestRun:
    """Run every suite, each within `timeout`. The cases can be believed only when `problem` is empty."""
    drop_stale_bytecode(root)
    commands = [command] if isinstance(command, str) else command
    runs = [_run_suite(suite, root, timeout, key_variable) for suite in commands]
    if len(runs) == 1:
        return runs[0]
    labelled = list(zip(cleaned(commands, key_variable), runs, strict=True))
    return TestRun(
        settled((case for run in runs for case in run.cases), key_variable),
        next((run.exit_code for run in runs if run.exit_code != 0), 0),
        "\n\n".join(f"$ {label}\n{run.output}" for label, run in labelled),
        " ".join(f"`{one_line(label)}`: {run.problem}" for label, run in labelled if run.problem),
    )


def _run_suite(command: str, root: Path, timeout: float, key_variable: str) -> TestRun:
    env = environment_without_keys(key_variable)
    # One file that does not import must not hide the outcome of every other test.
    env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} --continue-on-collection-errors".strip()
    keep_bytes = KEEP_BYTES if JUNIT in command else MAX_LISTING_BYTES
    run = run_command(command, root, timeout, env, keep_bytes)
    finished, cases = run.finished, run.cases
    problem = stopped(finished, timeout)
    found_none = not cases and finished.exit_code in (0, 1, 5) and re.search(_NO_TESTS, finished.output)
    if not problem and (run.hidden_failure or not found_none):
        problem = run.unread or _unexplained(command, run)
    output, problem = cleaned([head_and_tail(finished.output, 2 * KEEP_BYTES), problem], key_variable)
    if not cases and (unloaded := pytest.unloaded_conftest(output)):
        return TestRun((unloaded,), finished.exit_code, output)
    return TestRun(settled([*cases, *go.cut_short(cases)], key_variable), finished.exit_code, output, problem)


def run_command(
    command: str,
    root: Path,
    timeout: float,
    env: dict[str, str],
    keep_bytes: int = KEEP_BYTES,
    cancel: threading.Event | None = None,
) -> CommandRun:
    """Run one command, and read its tests from its `{junit}` reports or else from what it prints."""
    paths = ProjectPaths(root)
    env = env | {"PYTHONDONTWRITEBYTECODE": "1"}
    if loses_exit_code(command):
        # Otherwise what the tests print comes after unittest's summary, and `tail` keeps that instead.
        env["PYTHONUNBUFFERED"] = "1"
    with tempfile.TemporaryDirectory(prefix="vcsdd-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        recorded = folder / "exit-code"
        filled = fill_placeholder(recording_exit_code(command, recorded), folder)
        finished = run_shell(filled, root, timeout, env=env, keep_bytes=keep_bytes, cancel=cancel)
        finished = replace(finished, output=finished.output.replace(str(folder / REPORT_NAME), JUNIT))
        run = _from_output(
            command, finished, paths, recorded.read_text().strip() if recorded.exists() else ""
        )
        if JUNIT not in command:
            return run
        if not (reports := written_reports(folder)):
            return CommandRun(finished, [], f"The command wrote no report to {JUNIT}{_last_words(finished)}")
        from vcsdd.codebase.junit import read_junit

        try:
            return replace(run, cases=[case for report in reports for case in read_junit(report, paths)])
        except InputError as error:
            return CommandRun(finished, [], re.sub(r"^.*?junit\.xml", f"The {JUNIT} report", error.message))


def _from_output(command: str, finished: Finished, paths: ProjectPaths, runner_exit_code: str) -> CommandRun:
    listed = cases_by_runner(finished.output, paths)
    if finished.exit_code != 0:
        return CommandRun(finished, [case for cases in listed.values() for case in cases])
    printed = read_printed(command, finished.output, listed, JUNIT in command, runner_exit_code)
    failure = (
        printed.failed_summary
        and f"The command exited with 0, but its tests failed: {printed.failed_summary}"
    )
    return CommandRun(finished, printed.cases, hidden_failure=failure)


def stopped(finished: Finished, timeout: float) -> str:
    """Why the command did not run to its end, if it did not."""
    if finished.exit_code is None:
        return f"Timed out after {timeout:g} s."
    if finished.exit_code < 0:
        return f"Killed by signal {-finished.exit_code}."
    return f"Command not found{_last_words(finished)}" if finished.exit_code == _NOT_FOUND else ""


def _unexplained(command: str, run: CommandRun) -> str:
    finished, cases = run.finished, run.cases
    outcomes = {case.outcome for case in cases}
    if run.hidden_failure and "failed" not in outcomes:
        return run.hidden_failure
    if finished.exit_code and "failed" not in outcomes:
        return f"The command exited with {finished.exit_code}, but no test failed{_last_words(finished)}"
    if JUNIT in command:
        return ""
    if finished.truncated:
        return f"The output is over the limit of {MAX_LISTING_BYTES // 2**20} MiB. Use a {JUNIT} report."
    passes_unlisted = "passed" not in outcomes and re.search(
        r"\b[1-9]\d{0,9} passed\b|(?m:^ok  \t)", finished.output
    )
    if not cases or (passes_unlisted and "skipped" not in outcomes):
        return f"The command does not list each test. Make it verbose, or have it write a {JUNIT} report."
    return ""


def _last_words(finished: Finished) -> str:
    line = finished.output.strip().rpartition("\n")[2]
    return f": {one_line(line)}" if 0 < len(line) <= 300 else "."


def drop_stale_bytecode(root: Path) -> None:
    """Python trusts a .pyc whose source has the same size and second, which hides a quick edit."""
    from vcsdd.codebase.files import project_files

    for folder in {os.path.dirname(file) for file in project_files(root) if file.endswith(".py")}:
        cache = root / folder / "__pycache__"
        for compiled in () if cache.is_symlink() else cache.glob("*.pyc"):
            source = root / folder / f"{compiled.name.partition('.')[0]}.py"
            with suppress(OSError):
                if source.stat().st_ctime_ns >= compiled.stat().st_mtime_ns:
                    compiled.unlink()
