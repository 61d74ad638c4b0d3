"""The project's own tests as checks."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import JUNIT, Selection
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, some
from vcsdd.sources.checks.acceptance import Check, load_checks
from vcsdd.sources.checks.results import CheckResult
from vcsdd.specs.folder import Spec
from vcsdd.workflows.trace.links import ProjectLinks
from vcsdd.workspace.config import TestsConfig
from vcsdd.workspace.ledger import LEDGER_FILE, read_ledger
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.target import Target

_ID = "project-tests"

logger = logging.getLogger(__name__)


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
    project = ProjectLinks(target.workspace)
    reported = ReportedTests(project.tests, (case for result in results for case in result.tests))
    citations = project.links(target, Spec.of(target), tests_only=True).own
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
    """A check for each command in tests.command or, where that is not set, for each suite that is found."""
    from vcsdd.codebase.runners.detection import propose_test_command

    tests = workspace.config.tests
    found = tests.command if tests.is_command_set else propose_test_command(workspace.root) or []
    # `init` writes the default command even where there is no test to run.
    if found == TestsConfig().command and not has_test_files(workspace):
        return []
    commands = [found] if isinstance(found, str) else found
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
    from vcsdd.codebase.changing_ids import ChangingIds

    for result in results:
        failed = [case for case in result.tests if case.outcome == "failed"]
        if not (target.feature and failed and is_project_tests(result.id)):
            yield result
            continue
        known = _known_failures(target)
        known.update(ChangingIds(WrittenTests(target.workspace), result.tests).since(known).values())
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


def _known_failures(target: Target) -> set[str]:
    """The tests that failed before the feature began, and those that another feature has yet to make pass."""
    workspace, ledger = target.workspace, target.require_feature().ledger
    own = ledger.expectations or ledger.baseline
    known = set(own.tolerated if own else ())
    for name in set(workspace.feature_names()) - {target.name}:
        # A feature with no ledger, or a damaged one, excuses nothing.
        with suppress(InputError):
            other = read_ledger(workspace.feature_folder(name) / LEDGER_FILE)
            if other.expectations and not other.abandoned:
                known.update(
                    {*other.expectations.owed, *other.expectations.unloaded} - {*(own.passing if own else ())}
                )
    return known
