"""Run the project's tests, checks and proof obligations, and say what fails and since when."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter

from vcsdd.codebase.diagnostics.traces import from_test
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.project import Project
from vcsdd.codebase.test_runs import TestRun, run_command
from vcsdd.evidence.checks.acceptance import FILE_NAME, Check
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.evidence.checks.running import run_check
from vcsdd.evidence.checks.verify import prepare_checks
from vcsdd.evidence.old_tests import OldTests
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.ledger import Proof
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.gaps import Gap
from vcsdd.workspace.git import file_at

# More failures than this have some common cause, and are not worth a second run each.
_MOST_RUN_AGAIN = 50
_AT_BASE_TOO = " It fails at the base too."

logger = logging.getLogger(__name__)


def failing_tests(run: TestRun, project: Project, old_tests: OldTests) -> Iterator[Gap]:
    """One gap for each cause. Only the failed tests are run again, here and at the base."""
    failed = [case for case in run.cases if case.outcome == "failed"]
    if run.problem and run.cases:
        yield Gap("failing", run.problem, "Make the test command succeed.", subject="the test command")
    if not failed:
        return
    logger.info("Running %s again, here and at the base.", count(len(failed), "failed test"))
    sample = [case for case in failed if not case.is_load_error][:_MOST_RUN_AGAIN]
    flaky = {case.id for case in project.run_again(sample) if case.outcome == "passed"}
    written = {case.id: test.id for case in sample if (test := old_tests.reported.test_of(case))}
    with old_tests.at_base() as runner:
        at_base = runner.measure_baseline(
            [test for test in set(written.values()) if runner.written.find(test)]
        )
    paths = ProjectPaths(project.workspace.root)
    by_cause: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for case in failed:
        found, then = from_test("", case, paths), at_base.failing.get(written.get(case.id, ""))
        # In the confined copy a test may fail for another reason, which says nothing of the base.
        history = _AT_BASE_TOO if then and then.message[:20] == found.message[:20] else ""
        if case.is_flaky or case.id in flaky:
            history = " It passed when it was run again alone, so it is flaky or depends on other tests."
        by_cause[found.cause if found.kind == "assertion" else found.message, history].append(case)
    for (_, history), cases in by_cause.items():
        found, names = from_test("", cases[0], paths), [case.id for case in cases]
        verb = "does not load" if cases[0].is_load_error else "fails" if len(cases) == 1 else "fail"
        problem = f"{some(names, 3)} {verb}: {found.message.rstrip('.')}.{history}"
        fix = "Make it pass. `vcsdd feedback` looks for the fault."
        yield Gap("failing", problem, fix, subject=names[0], place=next(iter(found.places), None))


def run_checks_of(target: Target, checks: Sequence[Check], done: dict[str, CheckResult]) -> list[CheckResult]:
    """`done` has the results so far, by what they ask, since many specs list the same command."""
    prepare_checks([check for check in checks if _demand(check) not in done], target)
    for check in checks:
        if (demand := _demand(check)) not in done:
            logger.info("Running %s", check.id)
            result = run_check(check, target.workspace, threading.Event())
            assert result is not None
            done[demand] = result
    return [
        replace(done[_demand(check)], id=check.id, name=check.name, required=check.required)
        for check in checks
    ]


def failing_check(target: Target, result: CheckResult, old_tests: OldTests, what: str = "check") -> Gap:
    """A failed check or proof obligation."""
    place = next(iter(result.evidence), None)
    listing = Evidence(target.workspace.relative(target.spec_dir / FILE_NAME)) if what == "check" else None
    history = ""
    if result.command:
        with old_tests.at_base() as runner:
            copy, seconds = runner.copy, target.workspace.config.tests.timeout
            base = run_command(
                copy.command(result.command), copy.root, seconds, copy.env, launcher=copy.launcher
            )
        history = _AT_BASE_TOO if base.finished.exit_code else ""
    problem = f"The {what} {result.id} of {target.name} fails. {one_line(result.error, 300)}{history}"
    fix = f"Make it pass. `vcsdd feedback {target.argument}` explains it."
    return Gap("failing", problem, fix, subject=f"{target.name} {result.id}", place=place or listing)


def proofs_of(target: Target, base: str) -> list[Check]:
    """A feature's required proof obligations, with the commands that the base has for them."""
    if target.feature is None or target.feature.phase.before(Phase.CONVERGENCE):
        return []
    workspace, proofs = target.workspace, dict(target.feature.ledger.proofs)
    data = file_at(workspace.root, base, workspace.relative(target.feature.folder / LEDGER_FILE))
    with suppress(ValueError, AttributeError):
        then = TypeAdapter(dict[str, Proof]).validate_python(json.loads(data or b"{}").get("proofs", {}))
        proofs |= {name: proof for name, proof in then.items() if proof.required and proof.command}
    return [
        Check(id=name, command=proof.command, timeout=workspace.config.tests.timeout)
        for name, proof in proofs.items()
        if proof.required and proof.command
    ]


def _demand(check: Check) -> str:
    return repr([check.type, check.command, check.paths, check.glob, check.patterns, check.timeout])
