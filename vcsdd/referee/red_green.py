"""The rules for test evidence: new tests fail first, and then those same tests pass."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.reported_tests import ReportedTests, files_behind, may_hide
from vcsdd.codebase.written_tests import TestId
from vcsdd.pipeline.evidence import EvidenceRecords, Result
from vcsdd.pipeline.findings import Status
from vcsdd.pipeline.ledger import Expectations, Ledger, TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.snapshot import Snapshot, TestFile
from vcsdd.pipeline.text import count, some
from vcsdd.referee.gaps import Gap

_NO_TESTS = Gap("no_tests", "No test ran.", "Write tests, or correct tests.command.")


@dataclass(frozen=True)
class Suite:
    """One run of the tests, with the test files as they were when it began."""

    command: str
    cases: Sequence[Result]
    content: Snapshot
    reported: ReportedTests
    # What the project's other features expect of the same suite.
    others: Sequence[Expectations] = ()

    @property
    def files(self) -> dict[str, TestFile]:
        return self.content.tests

    @cached_property
    def passed(self) -> set[str]:
        return {case.id for case in self.cases if case.outcome == "passed"}

    @cached_property
    def failed(self) -> dict[str, Result]:
        return {case.id: case for case in self.cases if case.outcome == "failed"}

    def is_written(self, test: str) -> bool:
        """Whether a test is still in the files. It may be known by its bare name."""
        path, _, name = test.partition("::")
        if path in self.files:
            return name in self.files[path].tests
        return any(_is_named(written, test) for file in self.files.values() for written in file.tests)

    def awaited_by_others(self, own: Expectations | None) -> set[str]:
        """The cases that failed at another feature's red gate, and are no duty of this one."""
        reds = [expected for expected in self.others if expected.stage == "red"]
        passing = set(own.passing if own else ())
        return {
            case.id
            for case in self.cases
            if case.id not in passing
            and any(self.is_owed(case, red) for red in reds)
            and not (own and self.is_owed(case, own))
        }

    def is_owed(self, case: Result, red: Expectations) -> bool:
        """Whether the case failed at this red gate, or was hidden there by a file that did not load."""
        then = red.content.tests
        if case.is_load_error:
            behind = files_behind(case, self.files)
            return case.id in red.unloaded and all(then.get(path) == self.files[path] for path in behind)
        is_elsewhere = case.file in self.files and case.file not in then
        return case.id in red.owed or (
            not is_elsewhere and any(self.reported.is_of(case, test) for test in red.hidden)
        )

    def is_touched(self, case: Result, before: Expectations, known: Collection[str]) -> bool:
        """Whether the test is new or was edited. To edit its fixtures or its data is to edit it."""
        if not case.is_load_error and known and case.id not in known:
            return True
        then, now, test = before.content.tests, self.files, self.reported.test_of(case)
        if test and test.key.digest_in(now):
            own, is_edited = [test.file], test.key.digest_in(then) != test.key.digest_in(now)
        else:
            # A test that is made at run time counts as edited whenever its file is.
            own = files_behind(case, now) if case.is_load_error or case.file in now else []
            is_edited = any(now[path] != then.get(path) for path in own)
        if is_edited or case.id in before.tolerated:
            return is_edited
        shared = (path for path, old in then.items() if path in now and (path in own or not old.tests))
        if case.is_load_error:
            return any(now[path] != then[path] for path in shared)
        return any(not set(then[path].support) <= set(now[path].support) for path in shared)


@dataclass(frozen=True)
class Excuses:
    """Reasons that someone gave, on the record, for what the red gate would refuse."""

    no_new_tests: str = ""
    dropped_tests: str = ""


@dataclass(frozen=True)
class Judgement:
    gaps: list[Gap]
    expectations: Expectations
    # The tests that this sprint is about, and the ones that it was excused from keeping.
    target: Sequence[str] = ()
    dropped: Sequence[str] = ()


def baseline_of(suite: Suite, pinned: Expectations | None, own_tests: Sequence[str]) -> Expectations:
    """What already fails before a sprint is not its business, unless this feature once made it pass."""
    tolerated = sorted(suite.failed.keys() - set(own_tests))
    content = Snapshot(tests=pinned.content.tests if pinned else suite.files)
    return Expectations("baseline", suite.command, content, sorted(suite.passed), tolerated=tolerated)


def judge_red(
    suite: Suite,
    before: Expectations | None,
    last: Expectations | None,
    excuses: Excuses,
    is_strengthening: bool,
) -> Judgement:
    """Decide whether a test run opens the red gate.

    `before` is the suite before this sprint's tests. `last` differs when a red gate is repeated. A sprint
    `is_strengthening` when a finding asks for better tests of code that exists, which may pass at once.
    """
    still_owed = set(last.owed) if last and last.stage == "red" else set()
    passed_before = set(before.passing if before else ())
    failed_before = set(before.tolerated if before else ())
    known = passed_before | failed_before if passed_before else set()
    theirs = suite.awaited_by_others(last)
    red = {
        name: case
        for name, case in suite.failed.items()
        if name not in theirs
        and (name in still_owed or before is None or suite.is_touched(case, before, known))
    }
    tolerated = (failed_before | theirs) & suite.failed.keys() - red.keys()
    unloaded = [case for case in red.values() if case.is_load_error]
    untouched = {
        name: case for name, case in suite.failed.items() if name not in red and name not in tolerated
    }
    # With no passes on record, nothing can be shown to have regressed; green will still demand them.
    broken = [n for n, case in untouched.items() if n in passed_before or (case.is_load_error and known)]
    absent = sorted((passed_before | still_owed) - suite.passed - suite.failed.keys())
    unwritten = _gone_from_files(suite, before) if before and unloaded else []
    waiting = {
        name
        for name in absent
        if any(may_hide(case, name) for case in unloaded)
        and not any(_is_case_of(name, test) for test in unwritten)
    }
    dropped = [name for name in absent if name not in waiting]
    if before and not passed_before:
        dropped += _gone_from_files(suite, before)
    dropped += [name for name in (last.hidden if last else ()) if not suite.is_written(name)]

    gaps = []
    if not red and not excuses.no_new_tests and not is_strengthening:
        gaps.append(_no_failing_test(sorted(tolerated)))
    elif not red and not excuses.no_new_tests and not _has_stronger_test(suite, before, known):
        fix = "Write the test that the finding asks for, or say why not with --no-new-tests REASON."
        gaps.append(Gap("no_failing_test", "No test was added or edited.", fix, work_of=Phase.RED))
    elif not suite.cases:
        gaps.append(_NO_TESTS)
    if broken:
        problem = f"{count(len(broken), 'untouched test')} passed before and no longer: {some(broken)}."
        gaps.append(Gap("regression", problem, "Undo what broke them: only new or edited tests may fail."))
    if dropped and not excuses.dropped_tests:
        gaps.append(_dropped(dropped, "Restore them, or say why with --dropped-tests REASON."))
    owed = {name for name, case in (red | untouched).items() if not case.is_load_error} | waiting
    expectations = Expectations(
        "red",
        suite.command,
        suite.content,
        passing=sorted(suite.passed),
        owed=sorted(owed),
        hidden=sorted({name for case in unloaded for name in _tests_behind(case, suite, before)}),
        unloaded=sorted(case.id for case in unloaded),
        tolerated=sorted(tolerated),
    )
    return Judgement(gaps, expectations, sorted(red), dropped)


def judge_green(
    suite: Suite, last: Expectations | None, records: EvidenceRecords, way_back: str
) -> Judgement:
    """Decide whether the results of a run open the green gate. `way_back` is the command back to 2a."""
    last = last or Expectations("baseline", suite.command, Snapshot())
    gaps = []
    theirs = suite.awaited_by_others(last)
    if failing := sorted(suite.failed.keys() - set(last.tolerated) - theirs):
        problem = f"{count(len(failing), 'test')} failing: {some(failing)}."
        fix = "Fix the code; the test command shows why they fail."
        if not set(last.passing).isdisjoint(failing):
            fix += f" To correct an old test that the spec now contradicts, go back with `{way_back}`."
        gaps.append(Gap("tests_failing", problem, fix, "code", Phase.GREEN))
    # The feature's own hollow tests may be replaced outright.
    replaceable = {
        case for test in records.tests.values() if test.is_rewritable and test.is_new for case in test.cases
    }
    missing = sorted({*last.passing, *last.owed} - suite.passed - suite.failed.keys() - replaceable) + _unrun(
        suite, last
    )
    # A file that does not load hides its tests, and is already reported.
    if missing and not any(suite.failed[name].is_load_error for name in failing):
        gaps.append(_dropped(missing, f"Restore them. If a test must change, go back with `{way_back}`."))
    if not suite.passed and not gaps:
        gaps.append(_NO_TESTS)
    if last.unloaded and suite.passed <= set(last.passing) and not gaps:
        problem = f"Red came from {some(last.unloaded)}, which did not load, but no test in it has passed."
        gaps.append(Gap("no_tests", problem, f"Write its tests: go back with `{way_back}`."))
    theirs.update(name for other in suite.others for name in other.passing)
    target = {case.id for case in suite.cases if case.id not in theirs or suite.is_owed(case, last)}
    green = Expectations(
        "green", suite.command, suite.content, sorted(suite.passed), tolerated=sorted(suite.failed)
    )
    return Judgement(gaps, green, sorted(target & suite.passed - set(last.passing)))


def findings_on_tests(ledger: Ledger) -> list[TrackedFinding]:
    """The findings that ask this sprint for better tests of code that is already written."""
    has_code = any(not move.source.before(Phase.GREEN) for move in ledger.moves)
    return [
        tracked
        for tracked in (ledger.findings if has_code else ())
        if tracked.route is Phase.RED
        and tracked.status in (Status.OPEN, Status.FIXED)
        and not tracked.is_answered
    ]


def tests_added(suite: Suite, last: Expectations) -> Iterator[str]:
    """The tests that were written since the last gate, less those that another feature's gate has seen."""
    for path, file in suite.files.items():
        for name in file.tests if file != last.content.tests.get(path) else ():
            test = TestId(path, name)
            if not any(test.digest_in(expected.content.tests) for expected in (last, *suite.others)):
                yield str(test)


def _has_stronger_test(suite: Suite, before: Expectations | None, known: Collection[str]) -> bool:
    passed = (case for case in suite.cases if case.outcome == "passed")
    return any(before is None or suite.is_touched(case, before, known) for case in passed)


def _unrun(suite: Suite, red: Expectations) -> list[str]:
    """The tests that a load error hid at red and that did not run, unless they were written to be skipped."""

    def unrun(cases: list[Result]) -> list[str]:
        return [test for test in red.hidden if not any(suite.reported.is_of(case, test) for case in cases)]

    ran = [case for case in suite.cases if case.outcome != "skipped"]
    missing = unrun(ran)
    if not missing or missing == red.hidden:
        return missing
    with_skips = {case.file for case in suite.cases if case.outcome == "skipped"}
    as_written = {
        path
        for path, file in suite.files.items()
        if path in with_skips
        and suite.reported.written.sources.source(path).asks_for_skips
        and file.keeps(red.content.tests.get(path, TestFile()))
    }
    return unrun(ran + [case for case in suite.cases if case.file in as_written])


def _is_named(test: str, name: str) -> bool:
    """Whether `name` is the test's whole name, or its own name without its file and groups."""
    return f"::{test}".endswith((f"::{name}", f" > {name}"))


def _is_case_of(case_id: str, name: str) -> bool:
    """Whether a case that is no longer reported was of the test that had this name in its file."""
    own = re.split(r"::| > ", name)[-1]
    return re.search(rf"(?:^|::|\.| > ){re.escape(own)}(?:$|[\[/(])", case_id) is not None


def _no_failing_test(tolerated: list[str]) -> Gap:
    problem = "No new or edited test fails."
    if tolerated:
        problem += f" Those that failed before 2a, or for another feature, do not count: {some(tolerated)}."
    fix = "Write one that fails for want of the feature, or say why not with --no-new-tests REASON."
    return Gap("no_failing_test", problem, fix, work_of=Phase.RED)


def _dropped(names: list[str], fix: str) -> Gap:
    return Gap("tests_dropped", f"{count(len(names), 'test')} vanished or skipped: {some(names)}.", fix)


def _gone_from_files(suite: Suite, before: Expectations) -> list[str]:
    """With no run on record, as in a reopened feature, the files show what is removed or newly skipped."""
    skipped = {
        test.key
        for case in suite.cases
        if case.outcome == "skipped" and (test := suite.reported.test_of(case))
    }
    return [
        name
        for path, old in before.content.tests.items()
        for name in suite.files.get(path, TestFile()).lost_tests(old)
        if not suite.is_written(name) or TestId(path, name) in skipped
    ]


def _tests_behind(error: Result, suite: Suite, before: Expectations | None) -> Iterator[str]:
    """The new and edited tests that a load error hides, less those that another feature waits for."""
    then = before.content.tests if before else {}
    for path in files_behind(error, suite.files):
        for name, body in suite.files[path].tests.items():
            test = TestId(path, name)
            pinning = (other for other in suite.others if test.digest_in(other.content.tests) == body)
            theirs = (owed for other in pinning for owed in other.hidden)
            if test.digest_in(then) != body and not any(_is_named(str(test), owed) for owed in theirs):
                yield str(test)
