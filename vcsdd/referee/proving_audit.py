"""What `audit` says of the tests on which one feature's requirements rest."""

import shlex
from collections.abc import Iterator

from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.test_results import TestCase
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import some
from vcsdd.referee.gates import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proving_tests import ProvingTests, still_needing


class ProvingAudit:
    """A test that is gone fails the audit. One that later work has edited is only reported."""

    def __init__(self, loaded: LoadedFeature, proving: ProvingTests) -> None:
        self._loaded, self._proving = loaded, proving
        self.fates = list(proving.fates(loaded.ledger.seen_tests.proving))

    def gaps(self) -> Iterator[Gap]:
        """One for each test that is gone with no excuse."""
        for fate in self.fates:
            if self._proving.is_missing(fate) and (requirements := still_needing(self._loaded, fate)):
                waive = " ".join(f"--waive {shlex.quote(requirement)}" for requirement in requirements)
                approve = f"vcsdd approve {self._loaded.target.argument} {waive} --reason TEXT"
                fix = (
                    "Restore it from git. If it was meant to go, leave a feature's 2a with --dropped-tests "
                    f"REASON, or a person runs `{approve}`."
                )
                yield Gap("test_gone", f"{some(requirements)} rested on {fate.test}, which is gone.", fix)

    def warnings(self) -> Iterator[Gap]:
        """The edited tests of a completed feature, and the missing ones that cited no requirement."""
        for fate in self.fates if self._loaded.feature.phase is Phase.COMPLETE else ():
            rested = f"{some(fate.then.requirements) or 'The feature'} rested on {fate.test}"
            if fate.now and fate.is_edited:
                place = "" if fate.now.id == fate.test else f", and is now {fate.now.id}"
                emptied = " It asserts nothing now." if asserts_nothing(fate.now) else ""
                fix = "Check that it still asserts what is required."
                yield Gap("test_edited", f"{rested}, which was edited since{place}.{emptied}", fix)
            elif not fate.then.requirements and self._proving.is_missing(fate):
                yield Gap("test_gone", f"{rested}, which is gone.", "Restore it, unless it was meant to go.")

    def not_passing(self, reported: ReportedTests[TestCase]) -> Iterator[str]:
        """A test must pass wherever it has moved to. One that tests.command used to run must still be run."""
        for fate in self.fates:
            if fate.now is None or not still_needing(self._loaded, fate):
                continue
            cases = [case for case in reported.cases_of(fate.now.file, fate.now.id) if not case.is_load_error]
            name = fate.test.rpartition("::")[2]
            was_run = any(
                case_id.endswith(name) or f"{name}[" in case_id for case_id in self._loaded.ledger.own_tests
            )
            if failed := [case.id for case in cases if case.outcome == "failed"]:
                yield from failed
            elif was_run and not any(case.outcome == "passed" for case in cases):
                yield fate.now.id
