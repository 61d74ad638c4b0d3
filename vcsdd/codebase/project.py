"""What one command knows of the user's code."""

import logging
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from vcsdd.codebase.files import listing
from vcsdd.codebase.fingerprint import fingerprint_code
from vcsdd.codebase.runners.detection import suite_commands
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Selection
from vcsdd.codebase.snapshots import take_snapshot
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.test_runs import (
    CommandRun,
    TestRun,
    as_test_run,
    drop_stale_bytecode,
    joined_runs,
    start_suite,
)
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.memo import remembered

logger = logging.getLogger(__name__)


class Project:
    """Each part is read when it is first asked for, and again after vcsdd has run or written anything."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @staticmethod
    @remembered
    def of(workspace: Workspace) -> "Project":
        """The one that all the steps of this command share."""
        return Project(workspace)

    @cached_property
    def tests(self) -> WrittenTests:
        return WrittenTests(self.workspace.root, self.workspace.config)

    @property
    def sources(self) -> ProjectSources:
        return self.tests.sources

    @cached_property
    def code(self) -> Snapshot:
        """The digests of the source and tests."""
        return fingerprint_code(self.workspace)

    @cached_property
    def snapshot(self) -> Snapshot:
        """The newest commit, and what differs from it."""
        return take_snapshot(self.workspace)

    @property
    def suite_commands(self) -> list[str]:
        """The command of each suite."""
        return suite_commands(self.workspace.config, self.workspace.root)

    def run_suite(self, command: str, timeout: float, cancel: threading.Event | None = None) -> CommandRun:
        """Run one of the project's test commands, unless this command has already run it on these files."""
        workspace, code = self.workspace, self.code.code_digest()
        if (key := (command, code, _stamp(workspace.root))) in workspace.suite_runs:
            earlier: CommandRun = workspace.suite_runs[key]
            return earlier
        config = workspace.config
        drop_stale_bytecode(workspace.root)
        run = start_suite(
            command,
            workspace.root,
            timeout,
            config.secrets.environment(),
            config.tests.reports,
            cancel=cancel,
        )
        # The stamp is taken afresh, since tests leave files of their own.
        if run.finished.exit_code is not None:
            workspace.suite_runs[command, code, _stamp(workspace.root)] = run
        return run

    def run_tests(self) -> TestRun:
        """Run every suite. The cases can be believed only when the result has no `problem`."""
        config, files = self.workspace.config, (self.code.code_digest(), _stamp(self.workspace.root))
        commands = self.suite_commands
        if any((command, *files) not in self.workspace.suite_runs for command in commands):
            logger.info("Running the tests: %s", config.tests.command_text)
        runs = {
            command: as_test_run(
                self.run_suite(command, config.tests.timeout),
                self.workspace.root,
                config.tests.timeout,
                config.secrets,
            )
            for command in commands
        }
        return joined_runs(runs, config.secrets)

    def run_again(self, cases: Sequence[Result]) -> list[Result]:
        """Run only these cases, as far as their runners can choose them."""
        config, root, asked = self.workspace.config, self.workspace.root, {case.id for case in cases}
        again: list[Result] = []
        for invocation in recognise(self.suite_commands, root):
            if own := [case for case in cases if case.file and invocation.holds(case.file)]:
                run = self.run_suite(invocation.command_for(Selection(tests=own)), config.tests.timeout)
                again += as_test_run(run, root, config.tests.timeout, config.secrets).cases
        return [case for case in again if case.id in asked]


def _stamp(root: Path) -> int:
    return hash(tuple((name, file.st_size, file.st_mtime_ns) for name, file in listing(root).files.items()))
