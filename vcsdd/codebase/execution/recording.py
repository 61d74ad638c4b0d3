"""Run chosen tests, and record what each of them executes."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vcsdd.codebase.execution.record import Executed, ExecutionRecord, Grain
from vcsdd.codebase.execution.recorder import Observed, Recorder, UnrecordableError, Watch
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.runner import Invocation, Selection
from vcsdd.codebase.test_runs import TestRun, portable_ids, run_suite
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.process import temporary_folder
from vcsdd.workspace.secrets import IN_ENVIRONMENT, Secrets


def record_execution(
    invocation: Invocation,
    selection: Selection,
    written: WrittenTests,
    env: Mapping[str, str],
    budget: float,
    secrets: Secrets = IN_ENVIRONMENT,
    narrowing: float | None = None,
    launcher: Sequence[str] = (),
) -> ExecutionRecord:
    """Run the selection in `invocation.root`, which may be a copy of the project, within `budget` seconds.

    Where a runner's coverage cannot tell tests apart, they are run again alone or file by file, as far as
    the budget goes and for at most `narrowing` seconds. `Executed.grain` says how far that was. The cases
    are always those of the first run.
    """
    recorder = invocation.runner.recorder
    if recorder is None:
        return ExecutionRecord(
            problem=f"vcsdd cannot record what tests execute under {invocation.runner.name}."
        )
    sources, started = written.sources, time.monotonic()
    files = [file for file in sources.files if file.endswith(invocation.runner.suffixes)]
    own = [file for file in files if not sources.is_test(file)]
    watcher = _Watcher(recorder, invocation, env, own, secrets, started + budget, launcher)
    run, observed = watcher.watch(selection)
    if isinstance(observed, str):
        return ExecutionRecord(run.cases, problem=observed, seconds=time.monotonic() - started)
    first_ended = time.monotonic()
    ran = [case for case in run.cases if case.outcome != "skipped" and not case.is_load_error]
    if "" in observed.by_case:
        reported, by_test = ReportedTests(written, ran), defaultdict(list)
        for case in ran:
            test = reported.test_of(case)
            by_test[test.id if test else case.id].append(case)
        if narrowing is not None:
            watcher = replace(watcher, deadline=min(watcher.deadline, time.monotonic() + narrowing))
        by_case = watcher.told_apart([*by_test.values()], observed.by_case[""], time.monotonic() - started)
    else:
        portable = portable_ids(invocation.root)
        by_case = _matched(ran, {portable(case_id): seen for case_id, seen in observed.by_case.items()})
    return ExecutionRecord(
        run.cases,
        by_case,
        observed.at_import,
        observed.loaded,
        seconds=time.monotonic() - started,
        narrowing_seconds=time.monotonic() - first_ended,
    )


@dataclass(frozen=True)
class _Watcher:
    """Makes watched runs of one runner until a deadline."""

    recorder: Recorder
    invocation: Invocation
    env: Mapping[str, str]
    files: Sequence[str]
    secrets: Secrets
    deadline: float
    launcher: Sequence[str]

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def watch(self, selection: Selection) -> tuple[TestRun, Observed | str]:
        """The run, with what it executed or the reason why that is unknown."""
        run, too_slow = TestRun((), None, ""), "The tests did not finish in the time allowed for recording."
        if self.seconds_left <= 0:
            return run, too_slow
        with temporary_folder(self.env) as scratch:
            watch = Watch(self.invocation, selection, self.env, self.files, Path(scratch))
            try:
                command, added = self.recorder.prepare(watch)
                env = {**self.env, **added}
                run = run_suite(
                    command,
                    self.invocation.root,
                    self.seconds_left,
                    env,
                    self.secrets,
                    launcher=self.launcher,
                )
                if run.exit_code is None:
                    return run, too_slow
                observed = self.recorder.read(watch)
            except UnrecordableError as error:
                return run, f"{error} {run.problem}".strip()
        return run, observed if run.cases else run.problem or "None of the chosen tests ran."

    def told_apart(self, tests: list[list[Result]], whole: Executed, cost: float) -> dict[str, Executed]:
        """Narrow down what one run executed, given the cases of each test and the time that it took."""
        by_file: dict[str | None, list[Result]] = defaultdict(list)
        for cases in tests:
            by_file[cases[0].file] += cases
        grain: Grain = "test" if len(tests) == 1 else "file" if len(by_file) == 1 else "run"
        by_case = {case.id: replace(whole, grain=grain) for cases in tests for case in cases}
        if grain == "test":
            return by_case
        # A failure is worth a run of its own, even where the other tests cannot each have one.
        alone = sorted(tests, key=lambda cases: all(case.outcome != "failed" for case in cases))
        parts: list[tuple[list[Result], Grain]] = [(cases, "test") for cases in alone]
        if grain == "run" and cost * len(tests) > self.seconds_left:
            failures = sum(any(case.outcome == "failed" for case in cases) for cases in tests)
            parts[failures:failures] = [(cases, "file") for cases in by_file.values()]
        for cases, finer in parts:
            if cost > self.seconds_left:
                break
            started = time.monotonic()
            _, observed = self.watch(Selection(tests=cases))
            cost = time.monotonic() - started
            if isinstance(observed, Observed):
                executed = replace(observed.by_case[""], grain=finer)
                by_case |= {case.id: executed for case in cases if by_case[case.id].grain != "test"}
        return by_case


def _matched(cases: Sequence[Result], seen: Mapping[str, Executed]) -> dict[str, Executed]:
    """A report may respell a row's parameters. Such a row gets what all the rows of its test executed."""
    rows: dict[str, list[Executed]] = defaultdict(list)
    for case_id, executed in seen.items():
        rows[case_id.partition("[")[0]].append(executed)
    return {
        case.id: seen.get(case.id) or Executed.joined(rows[test])
        for case in cases
        if (test := case.id.partition("[")[0]) in rows
    }
