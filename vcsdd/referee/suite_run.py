"""Run the tests for a gate, and keep what they showed. A log that vcsdd did not write is never read."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.changing_ids import ChangingIds
from vcsdd.codebase.diagnostics.failures import how_it_failed
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.stubs import is_stub
from vcsdd.codebase.syntax.languages import language_of
from vcsdd.codebase.test_runs import TestRun
from vcsdd.codebase.written_tests import TestId, WrittenTest
from vcsdd.evidence.recording import commit_run, stage_suite
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import Result, Run
from vcsdd.pipeline.ledger import Expectations, Ledger
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.snapshot import Snapshot, TestFile
from vcsdd.pipeline.text import count, digest, one_line, some
from vcsdd.referee.frozen import expectations_of_others, support_rows, with_all_files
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
    support: dict[str, TestFile]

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
        support = {} if phase is Phase.RED else support_rows(target, run.cases)
        ids = ChangingIds(reported, () if run.problem else run.cases, run_again)
        others = [_with_present_ids(theirs, ids) for theirs in expectations_of_others(target)]
        suite = Suite(command, run.cases, Snapshot(tests=files, code=content.code), reported, others)
        return cls(phase, run, suite, content, excuses or Excuses(), ids, support)

    def gaps(self, target: Target) -> list[Gap]:
        """What its results lack. A baseline is no gate, and lacks nothing."""
        if self.phase is Phase.RED:
            if self.run.problem:
                logger.warning("The tests could not be run for a baseline. %s", self.run.problem)
            return []
        if self.run.problem:
            fix = "Make tests.command in .vcsdd/config.yaml run the whole suite, within tests.timeout."
            return [Gap("tests_not_run", f"The test run proves nothing. {self.run.problem}", fix)]
        return self._judge(target).gaps or self._passing_only_beside_new_files(target)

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
        ledger.expectations, stage = (
            replace(judgement.expectations, support=self.support),
            judgement.expectations.stage,
        )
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
        for hidden in filter(reported.written.find, judgement.expectations.hidden):
            ledger.evidence.record(hidden).is_new = True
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
        """Record which cases the feature has taken to green. No excuse counts here."""
        ledger = target.require_feature().ledger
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

    def _passing_only_beside_new_files(self, target: Target) -> list[Gap]:
        """A test file that is added after red may patch the code as it loads, so the tests run without it."""
        red = self._present(target, target.require_feature().ledger.expectations)
        if self.phase is not Phase.REFACTOR or red is None or red.stage != "red":
            return []
        added = sorted(
            path for path in self.suite.files.keys() - red.content.tests.keys() if language_of(path)
        )
        owed = [case for case in self.suite.cases if self.suite.is_owed(case, red) and case.file not in added]
        if not added or not (
            failing := sorted(case.id for case in target.project.run_again(owed) if case.outcome == "failed")
        ):
            return []
        problem = f"{some(failing)} passed only beside the new {some(added)}."
        return [
            Gap("tests_failing", problem, "Fix the code, and keep the new file from changing it.", "code")
        ]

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
    """The tests that failed an assertion on a real value or timed out, less those that called a stub."""
    paths, written = ProjectPaths(workspace.root), reported.written
    tests = {
        test.id: test
        for case in failed
        if (test := reported.test_of(case))
        and how_it_failed(case, paths, written.sources.is_test) in ("assertion", "timeout")
    }
    called = {name: test.called_names for name, test in tests.items()}
    stubs = _stubs_among({name for names in called.values() for name in names}, written.sources)
    return [test for name, test in tests.items() if stubs.isdisjoint(called[name])]


def _stubs_among(names: set[str], sources: ProjectSources) -> set[str]:
    """A stub that returns nothing raises no error that would show it. An abstract method has a namesake."""
    found = [
        (function.name, is_stub(sources.source(file), function))
        for file, function in sources.functions_named(names)
    ]
    return {name for name, _ in found} - {name for name, is_unwritten in found if not is_unwritten}


def _is_own_work(path: str, change: CodeChange) -> bool:
    """Whether the feature changed a file, and did not merely merge it from the main branch."""
    return not change.has_base or any(file.path == path for file in change.files)
