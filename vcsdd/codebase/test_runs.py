"""Run a command that runs tests, and learn each test's outcome."""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from vcsdd.codebase.diagnostics.compilers import build_failure
from vcsdd.codebase.files import project_files
from vcsdd.codebase.junit_files import REPORT_NAME, ReportFolders, fill_placeholder, written_reports
from vcsdd.codebase.lost_exit_code import loses_exit_code, read_printed, recording_exit_codes
from vcsdd.codebase.output import cleaned, lines_of, settled, uncoloured
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import RUNNERS, cases_by_runner, miscounted
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import JUNIT, PROJECT, Invocation
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.long_output import KEEP_BYTES, head_and_tail
from vcsdd.workspace.process import Finished, run_shell, temporary_folder
from vcsdd.workspace.secrets import IN_ENVIRONMENT, Secrets

MAX_LISTING_BYTES = 32 * 2**20
_NOT_FOUND = 127
_HOW_TO_LIST = (
    f"Make it verbose, have it write a {JUNIT} report, or name its folder of JUnit reports in tests.reports."
)


@dataclass(frozen=True, slots=True)
class TestRun:
    """`problem` says why the run cannot be believed: a timeout, no report, an unexplained failure."""

    cases: tuple[Result, ...]
    exit_code: int | None
    output: str
    problem: str = ""


@dataclass(frozen=True, slots=True)
class CommandRun:
    """How a command ended, and the tests that it reported or printed."""

    finished: Finished
    cases: list[Result]
    # Why its `{junit}` report was not read.
    unread: str = ""
    # What a runner said of a failure that the exit code does not show.
    hidden_failure: str = ""
    # Whether the cases come from a report, which lists every test.
    has_report: bool = False
    # How a runner's own count differs from the tests that were read from its output.
    miscount: str = ""


def joined_runs(runs: Mapping[str, TestRun], secrets: Secrets) -> TestRun:
    """The runs of several suites, by their commands, as one."""
    if len(runs) == 1:
        return next(iter(runs.values()))
    labelled = list(zip(cleaned(list(runs), secrets), runs.values(), strict=True))
    return TestRun(
        settled((case for run in runs.values() for case in run.cases), secrets),
        next((run.exit_code for run in runs.values() if run.exit_code != 0), 0),
        "\n\n".join(f"$ {label}\n{run.output}" for label, run in labelled),
        " ".join(f"`{one_line(label)}`: {run.problem}" for label, run in labelled if run.problem),
    )


def run_suite(
    command: str,
    root: Path,
    timeout: float,
    env: Mapping[str, str],
    secrets: Secrets = IN_ENVIRONMENT,
    reports: Sequence[str] = (),
    launcher: Sequence[str] = (),
) -> TestRun:
    """Run one suite in this folder and environment. The command may come from `Invocation.command_for`."""
    return as_test_run(start_suite(command, root, timeout, env, reports, launcher), root, timeout, secrets)


def start_suite(
    command: str,
    root: Path,
    timeout: float,
    env: Mapping[str, str],
    reports: Sequence[str],
    launcher: Sequence[str] = (),
    cancel: threading.Event | None = None,
) -> CommandRun:
    """Run a suite so that it lists every test, even past a file that does not load."""
    env = dict(env)
    for runner in RUNNERS.values():
        env |= {name: f"{env.get(name, '')} {options}".strip() for name, options in runner.keep_going.items()}
    return run_command(command, root, timeout, env, listing_bytes(command), cancel, reports, launcher)


def listing_bytes(command: str) -> int:
    """How much of its output must be kept to read each test of a command."""
    return KEEP_BYTES if JUNIT in command else MAX_LISTING_BYTES


def as_test_run(run: CommandRun, root: Path, timeout: float, secrets: Secrets) -> TestRun:
    """Say whether the run of a suite can be believed, and mask what it printed."""
    finished, cases = run.finished, run.cases
    problem = stopped(finished, timeout)
    found_none = not cases and finished.exit_code in (0, 1, 5) and _says_none_ran(finished.output)
    if not problem and (run.hidden_failure or not found_none):
        problem = run.unread or _unexplained(run)
    output, problem = cleaned([head_and_tail(finished.output, 2 * KEEP_BYTES), problem], secrets)
    hidden = [case for runner in RUNNERS.values() for case in runner.hidden(cases, output)]
    if not cases and not hidden and finished.exit_code and not stopped(finished, timeout):
        hidden = build_failure(lines_of(output), ProjectPaths(root))
    # A load error explains why there is no report.
    problem = "" if hidden and not cases else problem
    return TestRun(settled([*cases, *hidden], secrets), finished.exit_code, output, problem)


def run_command(
    command: str,
    root: Path,
    timeout: float,
    env: dict[str, str],
    keep_bytes: int = KEEP_BYTES,
    cancel: threading.Event | None = None,
    reports: Sequence[str] = (),
    launcher: Sequence[str] = (),
) -> CommandRun:
    """Run one command, and read its tests from the reports that it writes, or else from what it prints.

    `reports` are globs for folders of JUnit reports. Only the files that this run writes there count.
    """
    paths = ProjectPaths(root)
    invocations = recognise(command, root)
    env = env | {"PYTHONDONTWRITEBYTECODE": "1"}
    if loses_exit_code(command):
        # Otherwise what the tests print comes after unittest's summary, and `tail` keeps that instead.
        env["PYTHONUNBUFFERED"] = "1"
    with temporary_folder(env) as name:
        scratch = Path(name)
        for runner in RUNNERS.values():
            if starts := [invocation for invocation in invocations if invocation.runner is runner]:
                env |= runner.reporting(starts, env, scratch)
        recorded = scratch / "exit-code"
        filled = fill_placeholder(recording_exit_codes(command, recorded), scratch)
        folders = ReportFolders(root, reports, invocations)
        finished = run_shell(
            filled, root, timeout, env=env, keep_bytes=keep_bytes, cancel=cancel, launcher=launcher
        )
        for report in {str(scratch / REPORT_NAME), (scratch / REPORT_NAME).as_posix()}:
            finished = finished._replace(output=finished.output.replace(report, JUNIT))
        for runner in RUNNERS.values():
            finished = finished._replace(output=runner.as_text(finished.output))
        exit_codes = recorded.read_text().split() if recorded.exists() else []
        run = _from_output(command, invocations, finished, paths, exit_codes)
        try:
            run = _with_reports(run, command, invocations, scratch, folders.fresh_reports(), paths)
        except InputError as error:
            return CommandRun(finished, [], re.sub(r"^.*?junit\.xml", f"The {JUNIT} report", error.message))
    portable = portable_ids(root)
    return replace(
        run, cases=[replace(case, id=portable(case.id), name=portable(case.name)) for case in run.cases]
    )


def portable_ids(root: Path) -> Callable[[str], str]:
    """A function that takes the project's own path out of a test's id, so that each clone gives the same."""
    written = {
        spelling
        for folder in (root.absolute(), root.resolve())
        for spelling in (str(folder), folder.as_posix())
    }
    # pytest escapes a parameter, Go has no spaces in a name, and a file's URL is quoted.
    respelled = (
        (path, path.encode("unicode_escape").decode(), path.replace(" ", "_"), quote(os.fsencode(path), "/:"))
        for path in written
    )
    longest_first = sorted({path for paths in respelled for path in paths}, key=len, reverse=True)
    pattern = re.compile(rf"(?<![^\W_]|\.)(?:{'|'.join(map(re.escape, longest_first))})(?![^\W_]|\.\w)")
    return partial(pattern.sub, PROJECT)


def _with_reports(
    run: CommandRun,
    command: str,
    invocations: list[Invocation],
    scratch: Path,
    fresh: list[Path],
    paths: ProjectPaths,
) -> CommandRun:
    """The run with the tests from its reports, which outrank what it printed."""
    runners = {invocation.runner.name: invocation.runner for invocation in invocations}.values()
    reported = [case for runner in runners for case in runner.collect(scratch, paths)]
    if not (reported or fresh or JUNIT in command):
        return run
    from vcsdd.codebase.junit import read_junit, read_junit_files

    reported += read_junit_files(fresh, paths)
    if JUNIT not in command:
        return replace(run, cases=[*reported, *run.cases], has_report=True)
    unbuilt = [case for case in run.cases if case.is_load_error and not case.file]
    # A copy of the runner's own reports at `{junit}` adds nothing, and may hold stale ones.
    if len(runners) == 1 and (reported or (unbuilt and next(iter(runners)).report_folders(paths.root))):
        return replace(run, cases=[*reported, *unbuilt], has_report=True)
    if written := written_reports(scratch):
        cases = [case for report in written for case in read_junit(report, paths)]
        return replace(run, cases=cases or unbuilt, has_report=True)
    if unbuilt:
        return replace(run, cases=unbuilt, has_report=True)
    return CommandRun(run.finished, [], f"The command wrote no report to {JUNIT}{_last_words(run.finished)}")


def ran_no_test(output: str) -> bool:
    """Whether the runners say that they tested nothing. Most of them exit 0 all the same."""
    text = uncoloured(output)
    return _says_none_ran(text) and not any(
        re.search(runner.ran_some, text, re.M) for runner in RUNNERS.values()
    )


def _says_none_ran(output: str) -> bool:
    text = uncoloured(output)
    return any(re.search(runner.ran_none, text, re.M) for runner in RUNNERS.values())


def _from_output(
    command: str,
    invocations: list[Invocation],
    finished: Finished,
    paths: ProjectPaths,
    exit_codes: list[str],
) -> CommandRun:
    listed = cases_by_runner(finished.output, paths)
    miscount = miscounted(finished.output, listed, {invocation.runner.name for invocation in invocations})
    miscount = miscount and f"The command does not list each test: {miscount} {_HOW_TO_LIST}"
    if finished.exit_code != 0:
        return CommandRun(finished, [case for cases in listed.values() for case in cases], miscount=miscount)
    printed = read_printed(command, finished.output, listed, JUNIT in command, exit_codes)
    failure = (
        printed.failed_summary
        and f"The command exited with 0, but its tests failed: {printed.failed_summary}"
    )
    return CommandRun(finished, printed.cases, hidden_failure=failure, miscount=miscount)


def stopped(finished: Finished, timeout: float) -> str:
    """Why the command did not run to its end, if it did not."""
    if finished.exit_code is None:
        return f"Timed out after {timeout:g} s."
    if finished.exit_code < 0:
        return f"Killed by signal {-finished.exit_code}."
    return f"Command not found{_last_words(finished)}" if finished.exit_code == _NOT_FOUND else ""


def _unexplained(run: CommandRun) -> str:
    finished, cases = run.finished, run.cases
    outcomes = {case.outcome for case in cases}
    if run.hidden_failure and "failed" not in outcomes:
        return run.hidden_failure
    if finished.exit_code and "failed" not in outcomes:
        return f"The command exited with {finished.exit_code}, but no test failed{_last_words(finished)}"
    if run.has_report:
        return ""
    if finished.truncated:
        return f"The output is over the limit of {MAX_LISTING_BYTES // 2**20} MiB. Use a {JUNIT} report."
    passes_unlisted = "passed" not in outcomes and re.search(
        r"\b[1-9]\d{0,9} passed\b|(?m:^ok  \t)", finished.output
    )
    if not cases or (passes_unlisted and "skipped" not in outcomes):
        return f"The command does not list each test. {_HOW_TO_LIST}"
    return run.miscount


def _last_words(finished: Finished) -> str:
    line = finished.output.strip().rpartition("\n")[2]
    return f": {one_line(line)}" if 0 < len(line) <= 300 else "."


def drop_stale_bytecode(root: Path) -> None:
    """Python trusts a .pyc whose source has the same size and second, which hides a quick edit."""

    for folder in {os.path.dirname(file) for file in project_files(root) if file.endswith(".py")}:
        cache = root / folder / "__pycache__"
        for compiled in () if cache.is_symlink() else cache.glob("*.pyc"):
            source = root / folder / f"{compiled.name.partition('.')[0]}.py"
            with suppress(OSError):
                # On Windows, `st_ctime` is when the file was made.
                status = source.stat()
                if max(status.st_ctime_ns, status.st_mtime_ns) >= compiled.stat().st_mtime_ns:
                    compiled.unlink()
