"""Run the tests for a gate, and keep what they showed. A log that vcsdd did not write is never read."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.changing_ids import ChangingIds
from vcsdd.codebase.diagnostics.failures import how_it_failed
from vcsdd.codebase.files import Roles
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.shortcuts import is_stub
from vcsdd.codebase.test_runs import TestRun
from vcsdd.codebase.written_tests import TestId, WrittenTest, WrittenTests
from vcsdd.evidence.recording import commit_run, stage_suite
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import Result, Run
from vcsdd.pipeline.ledger import Expectations, Ledger
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import count, digest, one_line, some
from vcsdd.referee.frozen import expectations_of_others, with_all_files
from vcsdd.referee.gaps import Gap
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
from vcsdd.referee.relied_on import newly_gone
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import Transaction, now

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SuiteRun:
    """A run of the project's tests on the way into `phase`."""

    phase: Phase
    run: TestRun
    suite: Suite
    # The files as they were when it began: a test that rewrites some must not change what it is taken to be.
    content: Snapshot
    excuses: Excuses
    ids: ChangingIds

    @classmethod
    def start(cls, target: Target, phase: Phase, excuses: Excuses | None = None) -> Self:
        workspace, content, files = target.workspace, target.snapshot(), target.content.tests
        command = workspace.config.tests.command_text
        run = target.project.run_tests()

        def run_again() -> set[str]:
            logger.info(
                "Some rows of a test have new ids. A second run will show whether they always change."
            )
            workspace.suite_runs.clear()
            again = target.project.run_tests()
            return set() if again.problem else {case.id for case in again.cases}

        reported = ReportedTests(target.project.tests, run.cases)
        ids = ChangingIds(reported, () if run.problem else run.cases, run_again)
        others = [_with_present_ids(theirs, ids) for theirs in expectations_of_others(target)]
        suite = Suite(command, run.cases, Snapshot(tests=files, code=content.code), reported, others)
        return cls(phase, run, suite, content, excuses or Excuses(), ids)

    def gaps(self, target: Target) -> list[Gap]:
        """What its results lack. A baseline is no gate, and lacks nothing."""
        if self.phase is Phase.RED:
            if self.run.problem:
                logger.warning("The tests could not be run for a baseline. %s", self.run.problem)
            return []
        if self.run.problem:
            fix = "Make tests.command in .vcsdd/config.yaml run the whole suite, within tests.timeout."
            return [Gap("tests_not_run", f"The test run proves nothing. {self.run.problem}", fix)]
        return self._judge(target).gaps

    def stage_results(self, transaction: Transaction, target: Target, is_sound: bool) -> Run:
        """Save the results for the trace. If the run `is_sound`, other clones get them too."""
        ledger = target.require_feature().ledger
        if is_sound and self.phase is not Phase.RED and ledger.expectations:
            change = target.change()
            for test in tests_added(self.suite, with_all_files(target, ledger.expectations)):
                if _is_own_work(test.partition("::")[0], change):
                    ledger.evidence.record(test).is_new = True
        run = stage_suite(transaction, target, self.run.cases, self.content)
        if is_sound:
            commit_run(transaction, target, run)
        return run

    def accept(self, transaction: Transaction, target: Target) -> "Accepted":
        """Make the run the one that the next gate is held to."""
        feature = target.require_feature()
        ledger, records = feature.ledger, feature.ledger.evidence
        renamed = self.ids.since(records.own_cases)
        for record in records.tests.values():
            record.cases = [renamed.get(case, case) for case in record.cases]
        if self.phase is Phase.RED:
            suite = replace(self.suite, cases=()) if self.run.problem else self.suite
            ledger.expectations = baseline_of(
                suite, self._present(target, ledger.expectations), records.own_cases
            )
            return Accepted(f"Baseline: {self._tally}.")
        judgement = self._judge(target)
        self._freeze_rewritten(target)
        excuses = (
            self._note_red(target, judgement)
            if self.phase is Phase.GREEN
            else self._note_green(target, judgement)
        )
        ledger.expectations, stage = judgement.expectations, judgement.expectations.stage
        log = (
            ProjectPaths(target.workspace.root)
            .shortened(self._log(judgement))
            .encode(errors="backslashreplace")
        )
        transaction.write(
            feature.folder / f"evidence/sprint-{max(feature.state.sprint, 1)}-{stage}-phase.log", log
        )
        note = f"{stage.capitalize()}: {self._tally}."
        if tolerated := judgement.expectations.tolerated:
            note += f" Not counted, as they failed before or for another feature: {some(tolerated)}."
        return Accepted(note, digest(log), excuses)

    def _note_red(self, target: Target, judgement: Judgement) -> dict[str, str]:
        """Record which tests were red, and give the excuses that were needed."""
        ledger, reported = target.require_feature().ledger, self.suite.reported
        ledger.baseline = _before_the_sprint(ledger)
        failed = [self.suite.failed[name] for name in judgement.target]
        for test in _caught_old_code(target.workspace, reported, failed):
            ledger.evidence.record(test.id).red = test.likeness.whole
        for test in filter(None, map(reported.test_of, failed)):
            ledger.evidence.record(test.id).is_new = True
        excuses = (
            {"no-new-tests": self.excuses.no_new_tests} if self.excuses.no_new_tests and not failed else {}
        )
        if reason := self.excuses.dropped_tests:
            for gone in newly_gone(target.workspace):
                ledger.evidence.record(gone).dropped = reason
            if judgement.dropped:
                excuses["dropped-tests"] = f"{reason} ({some(list(judgement.dropped))})"
        return excuses

    def _note_green(self, target: Target, judgement: Judgement) -> dict[str, str]:
        ledger = target.require_feature().ledger
        """Record which cases the feature has taken to green. No excuse counts here."""
        for tracked in findings_on_tests(ledger) if self.phase is Phase.REFACTOR else ():
            tracked.is_answered = True
        own, ledger.baseline = {*ledger.evidence.own_cases, *judgement.target}, None
        change = target.change()
        for record in ledger.evidence.tests.values():
            record.cases = []
        for case in self.suite.cases:
            if case.id in own and case.outcome == "passed":
                test = self.suite.reported.test_of(case)
                if test is None or test.id in ledger.evidence.tests or _is_own_work(test.file, change):
                    ledger.evidence.record(test.id if test else case.id).cases.append(case.id)
        return {}

    def _freeze_rewritten(self, target: Target) -> None:
        ledger = target.require_feature().ledger
        then = with_all_files(target, ledger.expectations).content.tests if ledger.expectations else {}
        for test in ledger.evidence.rewritable_tests:
            key = TestId(*test.partition("::")[::2])
            ledger.evidence.tests[test].is_rewritable = key.digest_in(then) == key.digest_in(self.suite.files)

    @property
    def _tally(self) -> str:
        return f"{count(len(self.suite.passed), 'test')} passed, {len(self.suite.failed)} failed"

    def _present(self, target: Target, stored: Expectations | None) -> Expectations | None:
        return stored and _with_present_ids(with_all_files(target, stored), self.ids)

    def _judge(self, target: Target) -> Judgement:
        ledger = target.require_feature().ledger
        last = self._present(target, ledger.expectations)
        if self.phase is Phase.GREEN:
            before = self._present(target, _before_the_sprint(ledger))
            return judge_red(self.suite, before, last, self.excuses, bool(findings_on_tests(ledger)))
        return judge_green(
            self.suite, last, ledger.evidence, f"vcsdd reopen {target.argument} --to 2a --reason TEXT"
        )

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


class Accepted(NamedTuple):
    """What an accepted run showed, the digest of its log, and the excuses that it needed."""

    note: str = ""
    proof: str = ""
    excuses: Mapping[str, str] = {}


def _with_present_ids(expected: Expectations, ids: ChangingIds) -> Expectations:
    renamed = ids.since([*expected.passing, *expected.owed, *expected.tolerated])
    passing, owed, tolerated = (
        [renamed.get(name, name) for name in names]
        for names in (expected.passing, expected.owed, expected.tolerated)
    )
    return replace(expected, passing=passing, owed=owed, tolerated=tolerated)


def _before_the_sprint(ledger: Ledger) -> Expectations | None:
    last = ledger.expectations
    return ledger.baseline if last and last.stage == "red" else last


def _caught_old_code(
    workspace: Workspace, reported: ReportedTests, failed: list[Result]
) -> list[WrittenTest]:
    """The tests behind these failures, less those that did not load, missed a name or called a stub."""
    paths, written = ProjectPaths(workspace.root), reported.written
    tests = {
        test.id: test
        for case in failed
        if (test := reported.test_of(case))
        and how_it_failed(case, paths, written.sources.is_test) != "missing"
    }
    called = {name: _called_by(test) for name, test in tests.items()}
    stubs = set(_stubs_among({name for names in called.values() for name in names}, workspace, written))
    return [test for name, test in tests.items() if stubs.isdisjoint(called[name])]


def _called_by(test: WrittenTest) -> set[str]:
    return {call.name for call in test.source.calls if test.definition.holds(call)}


def _stubs_among(names: Iterable[str], workspace: Workspace, written: WrittenTests) -> Iterator[str]:
    """A stub that returns nothing raises no error that would show it. An abstract method has a namesake."""
    sources, roles = written.sources, Roles(workspace.config)
    for name in names:
        functions = (
            is_stub(sources.source(file), function)
            for file in sources.files
            if roles.of(file) == "source" and name in sources.text(file)
            for function in sources.source(file).functions
            if function.name == name
        )
        # The first function that is no stub ends the search.
        if next(functions, False) and all(functions):
            yield name


def _is_own_work(path: str, change: CodeChange) -> bool:
    """Whether the feature changed a file, and did not merely merge it from the main branch."""
    return not change.has_base or any(file.path == path for file in change.files)
