"""Run a spec's checks, and its tests as further checks."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from vcsdd.codebase.changing_ids import ChangingIds
from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.detection import suite_commands, with_detected_command
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import JUNIT, Selection
from vcsdd.codebase.test_runs import drop_stale_bytecode
from vcsdd.evidence.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.evidence.checks.running import run_check
from vcsdd.evidence.links.links import links_of
from vcsdd.features.feature import features_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, some
from vcsdd.workspace.config import TestsConfig
from vcsdd.workspace.files import shown
from vcsdd.workspace.folder import Workspace

_ID = "project-tests"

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
    workspace, content = target.workspace, target.snapshot()
    prepare_checks(chosen, target)
    stop = threading.Event()

    def run(check: Check) -> CheckResult | None:
        if check.type == "command" and not stop.is_set():
            label = f"the project's tests: {check.command}" if is_project_tests(check.id) else check.id
            logger.info("Running %s", label)
        result = run_check(check, workspace, stop)
        if fail_fast and result and result.required and not result.passed:
            stop.set()
        return result

    outcomes = [run(check) for check in chosen] if jobs == 1 else _side_by_side(run, chosen, jobs, stop)
    if with_tests and not tags:
        unrun = checks_of_unrun_tests(target, checks, list(filter(None, outcomes)))
        checks, outcomes = checks + unrun, outcomes + [run(check) for check in unrun]
    results = tuple(without_known_failures(target, list(filter(None, outcomes))))
    return VerifyReport(target.name, results, len(checks) - len(results), content)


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


def prepare_checks(checks: Sequence[Check], target: Target) -> None:
    """A mistyped pattern is refused before the slow checks run, not after."""
    for check in checks:
        if check.patterns:
            from vcsdd.evidence.checks.file_checks import compiled_patterns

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


def checks_to_run(target: Target, has_review: bool = False) -> list[Check]:
    """The checks in acceptance.yaml and, where they are due, one for each suite of the project's tests.

    The suites are due once the gates hold a feature to them, and when nothing else would be checked.
    """
    listed = load_checks(target.spec_dir) or []
    has_code = target.feature is not None and Phase.RED.before(target.feature.phase)
    is_due = _is_held_to_suites(target) or (not listed and (has_code or not has_review))
    return listed + _suites_beside(listed, target.workspace) if is_due else listed


def checks_of_unrun_tests(target: Target, checks: list[Check], results: Sequence[CheckResult]) -> list[Check]:
    """The suites, cut down to the files with tests of this spec that the checks were not seen to run."""
    if any(is_project_tests(check.id) for check in checks):
        return []
    suites = _suites_beside(checks, target.workspace)
    if not suites or (target.feature and target.feature.phase.before(Phase.RED)):
        return []
    reported = ReportedTests(target.project.tests, (case for result in results for case in result.tests))
    citations = links_of(target, tests_only=True).own
    files = sorted(
        {
            cited.file
            for cited in citations
            if cited.in_tests and not reported.cases_of(cited.file, cited.test)
        }
    )
    unrun = []
    for suite in suites if files else ():
        starts = recognise(suite.command, target.workspace.root)
        if len(starts) != 1:
            unrun.append(suite)
        elif own := list(filter(starts[0].holds, files)):
            command = starts[0].command_for(Selection(files=own))
            unrun.append(suite.model_copy(update={"name": command, "command": command}))
    return unrun


def _suites_beside(listed: list[Check], workspace: Workspace) -> list[Check]:
    taken = {check.id for check in listed} | set(map(_what_it_runs, listed))
    return [
        check
        for check in project_test_checks(workspace)
        if taken.isdisjoint((check.id, _what_it_runs(check)))
    ]


def _is_held_to_suites(target: Target) -> bool:
    if target.feature is None:
        return False
    ledger = target.feature.ledger
    if ledger.begun_with:
        return target.workspace.config.tests.is_command_set
    return any(move.source is Phase.RED for move in ledger.moves)


def _what_it_runs(check: Check) -> str:
    """A check's command, without the words that only say how to report."""
    words = (word for word in check.command.split() if JUNIT not in word and word not in ("-q", "-v"))
    return re.sub(r"\bpython3? -m (?=pytest\b)|(?<=\bpython)3\b", "", " ".join(words))


def project_test_checks(workspace: Workspace) -> list[Check]:
    """A check for each suite of tests.command or, where that is not set, for each suite that is found."""
    config = with_detected_command(workspace.config, workspace.root)
    tests = config.tests
    # `init` writes the default command even where there is no test to run.
    if not tests.is_command_set or (tests.command == TestsConfig().command and not has_test_files(workspace)):
        return []
    commands = suite_commands(config, workspace.root)
    return [
        Check(
            id=f"{_ID}-{number}" if number > 1 else _ID, name=command, command=command, timeout=tests.timeout
        )
        for number, command in enumerate(commands, 1)
    ]


def has_test_files(workspace: Workspace) -> bool:
    """Whether the project has tests, even if vcsdd does not know how to run them."""
    return "test" in map(Roles(workspace.config).of, project_files(workspace.root))


def is_project_tests(check_id: str) -> bool:
    """Whether a check is one that `project_test_checks` makes."""
    return check_id.rstrip("0123456789").removesuffix("-") == _ID


def without_known_failures(target: Target, results: Sequence[CheckResult]) -> Iterator[CheckResult]:
    """Leave out the failed tests that are no business of this feature, as its gates do."""

    for result in results:
        failed = [case for case in result.tests if case.outcome == "failed"]
        if not (target.feature and failed and is_project_tests(result.id)):
            yield result
            continue
        known = failures_of_others(target)
        known.update(
            ChangingIds(ReportedTests(target.project.tests, result.tests), result.tests).since(known).values()
        )
        excused = sorted(case.name for case in failed if case.id in known)
        left = sorted(case.name for case in failed if case.id not in known)
        # A run in which nothing passed shows nothing, whatever excuses its failures have.
        if not excused or not any(case.outcome == "passed" for case in result.tests):
            yield result
            continue
        logger.warning("Not counted, as they failed before or for another feature: %s.", some(excused))
        yield replace(
            result,
            passed=not left,
            error=f"{count(len(left), 'test')} failed: {some(left)}." if left else "",
            tests=tuple(case for case in result.tests if case.outcome != "failed" or case.id not in known),
        )


def failures_of_others(target: Target) -> set[str]:
    """The tests that failed before the feature began, and those that another feature has yet to make pass."""
    workspace, ledger = target.workspace, target.require_feature().ledger
    own = ledger.expectations or ledger.baseline
    known = set(own.tolerated if own else ())
    duties = {*(own.passing if own else ()), *ledger.evidence.own_cases}
    for other in features_of(workspace).values():
        if other.name != target.name and (theirs := other.ledger.expectations) and not other.ledger.abandoned:
            known.update({*theirs.owed, *theirs.unloaded} - duties)
    return known
