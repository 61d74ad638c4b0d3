"""Run the tests for a gate, and keep the evidence. A log that vcsdd did not write is never read."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from vcsdd.codebase.changing_ids import ChangingIds
from vcsdd.codebase.fingerprint import asks_for_skips
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.resolved_cases import resolved
from vcsdd.codebase.support_files import is_loaded_unasked, is_snapshot
from vcsdd.codebase.test_results import TestRun
from vcsdd.codebase.test_runs import run_tests
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.recording import stage_results
from vcsdd.evidence.runs import Results
from vcsdd.features.ledger_file import LEDGER_FILE, read_ledger
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import Expectations
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, digest, one_line, some
from vcsdd.referee.gates import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proving_tests import ProvingTests
from vcsdd.referee.red_green import (
    Excuses,
    Judgement,
    Suite,
    baseline_of,
    findings_on_tests,
    judge_green,
    judge_red,
    tests_added,
)
from vcsdd.referee.red_tests import caught_old_code
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import Transaction, now

logger = logging.getLogger(__name__)


def run_suite(workspace: Workspace) -> TestRun:
    """Run the project's test command, as its settings give it."""
    tests, secrets = workspace.config.tests, workspace.config.secrets
    logger.info("Running the tests: %s", tests.command_text)
    return run_tests(tests.command, workspace.root, tests.timeout, secrets, tests.reports)


def changing_ids(workspace: Workspace, written: WrittenTests, run: TestRun) -> ChangingIds:
    """Follows the rows of this run whose ids change. In doubt, it runs the tests once more."""

    def run_again() -> set[str]:
        logger.info("Some rows of a test have new ids. A second run will show whether they always change.")
        again = run_suite(workspace)
        return set() if again.problem else {case.id for case in again.cases}

    return ChangingIds(written, () if run.problem else run.cases, run_again)


@dataclass(frozen=True)
class TestEvidence:
    """A run of the tests on the way into `phase`."""

    phase: Phase
    run: TestRun
    suite: Suite
    code: str
    excuses: Excuses
    ids: ChangingIds
    written: WrittenTests

    @classmethod
    def gather(
        cls, loaded: LoadedFeature, phase: Phase, excuses: Excuses, always: bool = False
    ) -> "TestEvidence | None":
        """None where the gate needs no run, unless one is `always` wanted."""
        if not (always or _needs_run(loaded, phase)):
            return None
        workspace = loaded.target.workspace
        # Read first: a test that rewrites files must not change what it is taken to be.
        files, code = loaded.content.tests, loaded.content.code_digest()
        run = run_suite(workspace)
        with_skips = {case.file for case in run.cases if case.outcome == "skipped"}
        skipping = frozenset(
            name for name in files if name in with_skips and asks_for_skips(workspace.root / name)
        )
        written = WrittenTests(workspace)
        ids = changing_ids(workspace, written, run)
        others = [_with_present_ids(theirs, ids) for theirs in _of_others(loaded)]
        command = workspace.config.tests.command_text
        suite = Suite(
            command,
            resolved(written, run.cases),
            files,
            skipping,
            others,
            snapshots=set(filter(is_snapshot, files)),
            loaded_unasked=set(filter(is_loaded_unasked, files)),
        )
        return cls(phase, run, suite, code, excuses, ids, written)

    def gaps(self, loaded: LoadedFeature) -> list[Gap]:
        if self.phase is Phase.RED:
            if self.run.problem:
                logger.warning("The tests could not be run for a baseline. %s", self.run.problem)
            return []
        if self.run.problem:
            fix = "Make tests.command in .vcsdd/config.yaml run the whole suite, within tests.timeout."
            return [Gap("tests_not_run", f"The test run proves nothing. {self.run.problem}", fix)]
        return self._judge(loaded).gaps

    def stage(self, transaction: Transaction, loaded: LoadedFeature) -> Results:
        """Save a sound run's results for the trace, whether or not the gate then opens."""
        seen, last = loaded.ledger.seen_tests, loaded.ledger.expectations
        if self.phase is not Phase.RED and last:
            seen.new = sorted({*seen.new, *tests_added(self.suite, last)})
        return stage_results(transaction, loaded.target, tests=self.run.cases)

    def accept(self, transaction: Transaction, loaded: LoadedFeature) -> tuple[str, str]:
        """Record the run. Gives the evidence log's digest and what the run showed."""
        ledger = loaded.ledger
        renamed = self.ids.since(ledger.own_tests)
        ledger.own_tests = [renamed.get(name, name) for name in ledger.own_tests]
        if self.phase is Phase.RED:
            suite = replace(self.suite, cases=()) if self.run.problem else self.suite
            ledger.expectations = baseline_of(suite, ledger.expectations, ledger.own_tests)
            return "", f"Baseline: {self._tally}."
        judgement = self._judge(loaded)
        if self.phase is Phase.GREEN:
            ledger.baseline = _before_the_sprint(loaded)
            self._note_red_gate(loaded, judgement)
        else:
            if self.phase is Phase.REFACTOR:
                ledger.seen_tests.answered_findings += findings_on_tests(ledger)
            ledger.baseline = None
            ledger.own_tests = sorted({*ledger.own_tests, *judgement.target} & self.suite.passed)
        ledger.expectations = replace(judgement.expectations, source=self.code)
        stage = judgement.expectations.stage
        name = f"evidence/sprint-{max(loaded.feature.state.sprint, 1)}-{stage}-phase.log"
        # The log is committed, so it should not tell where this checkout lies.
        text = ProjectPaths(loaded.target.workspace.root).shortened(self._log(judgement))
        log = text.encode(errors="backslashreplace")
        transaction.write(loaded.feature.folder / name, log)
        ledger.logs[name] = digest(log)
        shown = f"{stage.capitalize()}: {self._tally}."
        if tolerated := judgement.expectations.tolerated:
            shown += f" Not counted, as they failed before or for another feature: {some(tolerated)}."
        return ledger.logs[name], shown

    def _note_red_gate(self, loaded: LoadedFeature, judgement: Judgement) -> None:
        seen, workspace = loaded.ledger.seen_tests, loaded.target.workspace
        red = set(judgement.target)
        failed = [case for case in self.run.cases if case.id in red and case.outcome == "failed"]
        seen.red |= {
            test.id: test.likeness.whole for test in caught_old_code(workspace, self.written, failed)
        }
        seen.new = sorted({*seen.new, *(str(test) for name in red if (test := self.suite.failed[name].test))})
        seen.no_new_tests = "" if red else self.excuses.no_new_tests
        if self.excuses.dropped_tests:
            gone = ProvingTests(workspace, self.written).newly_gone()
            seen.dropped |= dict.fromkeys(gone, self.excuses.dropped_tests)

    @property
    def _tally(self) -> str:
        return f"{count(len(self.suite.passed), 'test')} passed, {len(self.suite.failed)} failed"

    def _judge(self, loaded: LoadedFeature) -> Judgement:
        ledger = loaded.ledger
        last = ledger.expectations and _with_present_ids(ledger.expectations, self.ids)
        if self.phase is Phase.GREEN:
            before = _before_the_sprint(loaded)
            before = before and _with_present_ids(before, self.ids)
            return judge_red(self.suite, before, last, self.excuses, bool(findings_on_tests(ledger)))
        sprint = loaded.feature.state.sprint
        hardened = any(move.target is Phase.HARDENING and move.sprint == sprint for move in ledger.moves)
        way_back = f"vcsdd reopen {loaded.target.argument} --to 2a --reason TEXT"
        return judge_green(self.suite, last, way_back, hardened)

    def _log(self, judgement: Judgement) -> str:
        """The first lines are the markers that the VCSDD plugin reads."""
        if self.phase is not Phase.GREEN:
            marker = "target-feature-tests: PASS"
        else:
            marker = "new-feature-tests: FAIL" if judgement.target else "coverage-retrofit: true"
        facts = {
            "regression-baseline": "PASS",
            "recorded-by": f"vcsdd, at {now()}",
            "command": self.suite.command,
            "result": f"exit {self.run.exit_code}, {self._tally}",
            "no-new-tests": self.excuses.no_new_tests,
            "dropped-tests": self.excuses.dropped_tests if judgement.dropped else "",
        }
        lines = [marker, *(f"{key}: {one_line(fact)}" for key, fact in facts.items() if fact)]
        lines += (f"target: {one_line(name)}" for name in judgement.target)
        lines += (f"dropped: {one_line(name)}" for name in judgement.dropped)
        return "\n".join([*lines, "", self.run.output.rstrip(), ""])


def _with_present_ids(expected: Expectations, ids: ChangingIds) -> Expectations:
    renamed = ids.since([*expected.passing, *expected.owed, *expected.tolerated])
    passing, owed, tolerated = (
        [renamed.get(name, name) for name in names]
        for names in (expected.passing, expected.owed, expected.tolerated)
    )
    return replace(expected, passing=passing, owed=owed, tolerated=tolerated)


def _of_others(loaded: LoadedFeature) -> Iterator[Expectations]:
    """What the last red or green gate of each other feature accepted."""
    workspace = loaded.target.workspace
    for name in set(workspace.feature_names()) - {loaded.target.name}:
        # One with no ledger, or a damaged one, excuses nothing.
        with suppress(InputError):
            ledger = read_ledger(workspace.feature_folder(name) / LEDGER_FILE)
            if ledger.begun_in_format == 1:
                # Loading converts its digests, which could not otherwise be compared with ours.
                ledger = LoadedFeature.load(Target.of_feature(workspace, name), (), loaded.code).ledger
            theirs = ledger.expectations
            if theirs and theirs.stage != "baseline" and not ledger.abandoned:
                yield theirs


def _needs_run(loaded: LoadedFeature, phase: Phase) -> bool:
    last = loaded.ledger.expectations
    if phase is Phase.RED:
        return last is None or (last.stage == "baseline" and not last.passing)
    if loaded.feature.phase in (Phase.RED, Phase.GREEN, Phase.REFACTOR):
        return True
    if last is None or not Phase.REVIEW.before(phase):
        return False
    command = loaded.target.workspace.config.tests.command_text
    return (last.source, last.command) != (loaded.content.code_digest(), command)


def _before_the_sprint(loaded: LoadedFeature) -> Expectations | None:
    last = loaded.ledger.expectations
    return loaded.ledger.baseline if last and last.stage == "red" else last
