"""Run one acceptance check."""

import threading
import time
from dataclasses import replace
from pathlib import Path

from vcsdd.codebase.lost_exit_code import cuts_output, loses_exit_code
from vcsdd.codebase.output import settled
from vcsdd.codebase.project import Project
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import JUNIT
from vcsdd.codebase.test_runs import listing_bytes, ran_no_test, run_command, stopped
from vcsdd.evidence.checks.acceptance import Check
from vcsdd.evidence.checks.reports import cleaned_results
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import count, some
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.long_output import KEEP_BYTES


def run_check(check: Check, workspace: Workspace, cancel: threading.Event) -> CheckResult | None:
    """Run one check. The result is None if `cancel` was set before the check came to an end."""
    if cancel.is_set():
        return None
    started, config = time.monotonic(), workspace.config
    timeout = check.timeout or config.verification.timeout_per_check
    blank = CheckResult(
        check.id,
        check.name,
        passed=False,
        required=check.required,
        tags=tuple(check.tags),
        requirements=tuple(check.requirements),
        category=check.category,
        type=check.type,
    )
    if check.type == "command":
        result = _command(check.command, blank, workspace, timeout, cancel)
    else:
        result = _files(check, blank, workspace.root, timeout)
    if result is None:
        return None
    result = replace(
        result,
        passed=not result.error,
        duration_ms=result.duration_ms or round((time.monotonic() - started) * 1000),
    )
    return cleaned_results((result,), config.secrets)[0]


def _command(
    command: str, blank: CheckResult, workspace: Workspace, timeout: float, cancel: threading.Event
) -> CheckResult | None:
    secrets = workspace.config.secrets
    if command.strip() in (project := Project.of(workspace)).suite_commands:
        run = project.run_suite(command.strip(), timeout, cancel)
    else:
        keep_bytes = listing_bytes(command) if recognise(command, workspace.root) else KEEP_BYTES
        run = run_command(command, workspace.root, timeout, secrets.environment(), keep_bytes, cancel)
    finished = run.finished
    if finished.exit_code is None and not finished.timed_out:
        return None
    cases = settled(run.cases, secrets)
    error = stopped(finished, timeout) or run.unread
    if not error and (
        finished.exit_code or JUNIT in command or run.hidden_failure or loses_exit_code(command)
    ):
        error = _failed_tests(cases) or run.hidden_failure
    if not error and JUNIT in command and all(case.outcome == "skipped" for case in cases):
        error = "No test ran: every test was skipped." if cases else "No test ran: the report lists none."
    if not error and finished.exit_code:
        error = f"Exited with {finished.exit_code}."
    if not error and JUNIT not in command and not finished.truncated and ran_no_test(finished.output):
        error = "No test ran: the test runner found none, or skipped them all."
    # A quiet runner lists no test that passed, and is judged by its exit code.
    is_listing = any(case.outcome == "passed" for case in cases) and not run.has_report
    if not error and is_listing and not (finished.truncated or cuts_output(command)):
        error = run.miscount
    return replace(
        blank,
        command=command,
        output=finished.output,
        duration_ms=finished.duration_ms,
        error=error,
        tests=cases,
    )


def _failed_tests(cases: tuple[Result, ...]) -> str:
    names = sorted(case.name for case in cases if case.outcome == "failed")
    return f"{count(len(names), 'test')} failed: {some(names)}." if names else ""


def _files(check: Check, blank: CheckResult, root: Path, timeout: float) -> CheckResult:
    from vcsdd.evidence.checks.file_checks import find_fault

    try:
        error, evidence = find_fault(check, root, timeout) or ("", ())
    except TimeoutError:
        error, evidence = f"Timed out after {timeout:g} s.", ()
    return replace(blank, error=error, evidence=evidence)
