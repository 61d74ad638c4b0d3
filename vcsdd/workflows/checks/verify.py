"""Run a spec's acceptance checks."""

import logging
import threading
from collections.abc import Callable, Sequence

from vcsdd.codebase.test_runs import drop_stale_bytecode
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import some
from vcsdd.sources.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.sources.checks.results import CheckResult, VerifyReport
from vcsdd.sources.checks.running import run_check
from vcsdd.workflows.checks.project_tests import (
    checks_of_unrun_tests,
    checks_to_run,
    is_project_tests,
    without_known_failures,
)
from vcsdd.workspace.files import shown
from vcsdd.workspace.target import Target

logger = logging.getLogger(__name__)


def run_checks(
    target: Target,
    tags: Sequence[str] = (),
    fail_fast: bool = False,
    jobs: int = 1,
    *,
    with_tests: bool = True,
) -> VerifyReport:
    """Run the checks of a spec's acceptance.yaml and its tests, or those of them that `tags` select.

    Results come in the order of acceptance.yaml, however many `jobs` run at once. Nothing is saved.
    """
    target.require_spec_folder()
    checks = checks_to_run(target) if with_tests else load_checks(target.spec_dir)
    path = shown(target.spec_dir / FILE_NAME)
    if not checks:
        raise nothing_to_check(target)
    chosen = _tagged(checks, tags, path) if tags else checks
    root, config = target.workspace.root, target.workspace.config
    _prepare(chosen, target)
    stop = threading.Event()

    def run(check: Check) -> CheckResult | None:
        if check.type == "command" and not stop.is_set():
            label = f"the project's tests: {check.command}" if is_project_tests(check.id) else check.id
            logger.info("Running %s", label)
        result = run_check(check, root, config, stop)
        if fail_fast and result and result.required and not result.passed:
            stop.set()
        return result

    outcomes = [run(check) for check in chosen] if jobs == 1 else _side_by_side(run, chosen, jobs, stop)
    if with_tests and not tags:
        unrun = checks_of_unrun_tests(target, checks, list(filter(None, outcomes)))
        checks, outcomes = checks + unrun, outcomes + [run(check) for check in unrun]
    results = tuple(without_known_failures(target, list(filter(None, outcomes))))
    return VerifyReport(target.name, results, len(checks) - len(results))


def nothing_to_check(target: Target) -> InputError:
    """The error for a target that lists no check, in a project whose tests cannot be found."""
    setting = "tests.command in .vcsdd/config.yaml"
    if target.is_whole_project:
        fix = f"Set {setting}, name a feature or a spec folder, or start one with `vcsdd init NAME`."
        return InputError(
            "No feature is active. No tests were found either, so there is nothing to check.", fix
        )
    path = shown(target.spec_dir / FILE_NAME)
    problem = f"{path} does not exist" if load_checks(target.spec_dir) is None else f"{path} lists no checks"
    fix = f"Write one there, such as `checks: [{{id: tests, command: python -m pytest}}]`, or set {setting}."
    return InputError(f"Nothing to check: {problem}, and no tests were found.", fix)


def _tagged(checks: list[Check], tags: Sequence[str], path: str) -> list[Check]:
    labels = [
        {label.casefold() for label in (check.id, *check.tags, *check.requirements)} for check in checks
    ]
    known = set[str]().union(*labels)
    wanted = [word.strip() for tag in tags for word in ([tag] if tag.casefold() in known else tag.split(","))]
    for tag in wanted:
        if tag.casefold() not in known:
            fix = did_you_mean(tag.casefold(), known) or f"It has {some(sorted(known), 12)}."
            raise InputError(f"No check in {path} has the tag {tag!r}.", fix)
    folded = {tag.casefold() for tag in wanted}
    return [check for check, own in zip(checks, labels, strict=True) if own & folded]


def _prepare(checks: list[Check], target: Target) -> None:
    """A mistyped pattern is refused before the slow checks run, not after."""
    for check in checks:
        if check.patterns:
            from vcsdd.sources.checks.file_checks import compiled_patterns

            compiled_patterns(check)
    if any(check.type == "command" for check in checks):
        drop_stale_bytecode(target.workspace.root)


def _side_by_side(
    run: Callable[[Check], CheckResult | None], checks: list[Check], jobs: int, stop: threading.Event
) -> list[CheckResult | None]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(jobs) as pool:
        try:
            return list(pool.map(run, checks))
        finally:
            stop.set()
