"""The rules for test evidence: new tests fail first, and then those same tests pass."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vcsdd.pipeline.content import TestFile, without_tests
from vcsdd.pipeline.findings import Status
from vcsdd.pipeline.ledger import Expectations, Ledger
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, some
from vcsdd.referee.cases import Case, TestId, is_owed, is_touched
from vcsdd.referee.gates import Gap

_NO_TESTS = Gap("no_tests", "No test ran.", "Write tests, or correct tests.command.")


@dataclass(frozen=True)
class Suite:
    """One run of the tests, with the test files as they were when it began."""

    command: str
    cases: Sequence[Case]
    files: dict[str, TestFile]
    # The files whose own text asks for a test to be skipped.
    skipping: frozenset[str] = frozenset()
    # What the project's other features expect of the same suite.
    others: Sequence[Expectations] = ()
    # The files that a runner adds to by itself, and those that it loads though no test imports them.
    snapshots: Collection[str] = ()
    loaded_unasked: Collection[str] = ()

    @cached_property
    def passed(self) -> set[str]:
        return {case.id for case in self.cases if case.outcome == "passed"}

    @cached_property
    def failed(self) -> dict[str, Case]:
        return {case.id: case for case in self.cases if case.outcome == "failed"}

    def is_written(self, test: str) -> bool:
        """Whether a test is still in the files. Format 1 recorded only a test's own name."""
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
            and any(is_owed(case, red, self.files) for red in reds)
            and not (own and is_owed(case, own, self.files))
        }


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
    files = pinned.files if pinned else suite.files
    return Expectations("baseline", suite.command, files, sorted(suite.passed), tolerated=tolerated)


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
        and (name in still_owed or before is None or is_touched(case, before, suite.files, known))
    }
    tolerated = (failed_before | theirs) & suite.failed.keys() - red.keys()
    unloaded = [case for case in red.values() if case.is_load_error]
    untouched = {
        name: case for name, case in suite.failed.items() if name not in red and name not in tolerated
    }
    # With no passes on record, nothing can be shown to have regressed; green will still demand them.
    broken = [n for n, case in untouched.items() if n in passed_before or (case.is_load_error and known)]
    absent = sorted((passed_before | still_owed) - suite.passed - suite.failed.keys())
    waiting = {name for name in absent if any(case.may_hide(name) for case in unloaded)}
    dropped = [name for name in absent if name not in waiting]
    if before and not passed_before:
        dropped += _gone_from_files(suite, before)
    dropped += [name for name in (last.owed_names if last else ()) if not suite.is_written(name)]

    gaps = []
    if not red and not excuses.no_new_tests and not is_strengthening:
        gaps.append(_no_failing_test(sorted(tolerated)))
    elif not red and not excuses.no_new_tests and not _has_stronger_test(suite, before, known):
        fix = "Write the test that the finding asks for, or say why not with --no-new-tests REASON."
        gaps.append(Gap("no_failing_test", "No test was added or edited.", fix))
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
        suite.files,
        passing=sorted(suite.passed),
        owed=sorted(owed),
        owed_names=sorted({name for case in unloaded for name in _tests_behind(case, suite, before)}),
        unloaded=sorted(case.id for case in unloaded),
        tolerated=sorted(tolerated),
    )
    return Judgement(gaps, expectations, sorted(red), dropped)


def judge_green(suite: Suite, last: Expectations | None, way_back: str, hardened: bool) -> Judgement:
    """Decide whether a test run opens the green gate.

    `way_back` is the command that returns to 2a. Once `hardened`, test files may gain helpers too.
    """
    last = last or Expectations("baseline", suite.command, {})
    honest_fix = f"If a test or the command must change, go back with `{way_back}`."
    gaps = list(_tampering(suite, last, f"Undo that. {honest_fix}", hardened))
    theirs = suite.awaited_by_others(last)
    if failing := sorted(suite.failed.keys() - set(last.tolerated) - theirs):
        problem = f"{count(len(failing), 'test')} failing: {some(failing)}."
        fix = "Fix the code; the test command shows why they fail."
        if not set(last.passing).isdisjoint(failing):
            fix += f" To correct an old test that the spec now contradicts, go back with `{way_back}`."
        gaps.append(Gap("tests_failing", problem, fix))
    missing = sorted({*last.passing, *last.owed} - suite.passed - suite.failed.keys()) + _unrun(suite, last)
    # A file that does not load hides its tests, and is already reported.
    if missing and not any(suite.failed[name].is_load_error for name in failing):
        gaps.append(_dropped(missing, f"Restore them. {honest_fix}"))
    if not suite.passed and not gaps:
        gaps.append(_NO_TESTS)
    if last.unloaded and suite.passed <= set(last.passing) and not gaps:
        problem = f"Red came from {some(last.unloaded)}, which did not load, but no test in it has passed."
        gaps.append(Gap("no_tests", problem, f"Write its tests: go back with `{way_back}`."))
    theirs.update(name for other in suite.others for name in other.passing)
    target = {case.id for case in suite.cases if case.id not in theirs or is_owed(case, last, suite.files)}
    green = Expectations(
        "green", suite.command, suite.files, sorted(suite.passed), tolerated=sorted(suite.failed)
    )
    green.hollow = [test for test in last.hollow if _is_unedited(test, last, suite)]
    return Judgement(gaps, green, sorted(target & suite.passed - set(last.passing)))


def findings_on_tests(ledger: Ledger) -> list[str]:
    """The keys of the findings that ask this sprint for better tests of code that is already written."""
    has_code = any(not move.source.before(Phase.GREEN) for move in ledger.moves)
    return [
        tracked.key
        for tracked in (ledger.findings if has_code else ())
        if tracked.route is Phase.RED
        and tracked.status in (Status.OPEN, Status.FIXED)
        and tracked.key not in ledger.seen_tests.answered_findings
    ]


def tests_added(suite: Suite, last: Expectations) -> Iterator[str]:
    """The tests that were written since the last gate, less those that another feature's gate has seen."""
    for path, file in suite.files.items():
        for name in file.tests if file != last.files.get(path) else ():
            test = TestId(path, name)
            if not any(test.digest_in(expected.files) for expected in (last, *suite.others)):
                yield str(test)


def with_hollow_tests(
    last: Expectations, hollow: Collection[str], own: Collection[str], cases: Sequence[Case]
) -> Expectations:
    """Let hollow tests be rewritten with no return to 2a. The feature's `own` may be replaced outright."""
    replaceable = {case.id for case in cases if str(case.test) in hollow and str(case.test) in own}
    passing = [name for name in last.passing if name not in replaceable]
    return replace(last, passing=passing, hollow=sorted({*last.hollow, *hollow}))


def _is_unedited(test: str, last: Expectations, suite: Suite) -> bool:
    path, _, name = test.partition("::")
    return TestId(path, name).digest_in(last.files) == TestId(path, name).digest_in(suite.files)


def _has_stronger_test(suite: Suite, before: Expectations | None, known: Collection[str]) -> bool:
    passed = (case for case in suite.cases if case.outcome == "passed")
    return any(before is None or is_touched(case, before, suite.files, known) for case in passed)


def _unrun(suite: Suite, red: Expectations) -> list[str]:
    """The tests that a load error hid at red and that did not run, unless they were written to be skipped."""

    def unrun(cases: list[Case]) -> list[str]:
        return [test for test in red.owed_names if not any(case.is_of(test) for case in cases)]

    ran = [case for case in suite.cases if case.outcome != "skipped"]
    missing = unrun(ran)
    if not missing or missing == red.owed_names:
        return missing
    as_written = {path for path in suite.skipping if suite.files[path].keeps(red.files.get(path, TestFile()))}
    return unrun(ran + [case for case in suite.cases if case.file in as_written])


def _is_named(test: str, name: str) -> bool:
    """Whether `name` is the test's whole name, or its own name without its file and groups."""
    return f"::{test}".endswith((f"::{name}", f" > {name}"))


def _no_failing_test(tolerated: list[str]) -> Gap:
    problem = "No new or edited test fails."
    if tolerated:
        problem += f" Those that failed before 2a, or for another feature, do not count: {some(tolerated)}."
    fix = "Write one that fails for want of the feature, or say why not with --no-new-tests REASON."
    return Gap("no_failing_test", problem, fix)


def _dropped(names: list[str], fix: str) -> Gap:
    return Gap("tests_dropped", f"{count(len(names), 'test')} vanished or skipped: {some(names)}.", fix)


def _gone_from_files(suite: Suite, before: Expectations) -> list[str]:
    """With no run on record, as in a reopened feature, the files show what is removed or newly skipped."""
    skipped = {case.test for case in suite.cases if case.outcome == "skipped"}
    return [
        name
        for path, old in before.files.items()
        for name in suite.files.get(path, TestFile()).lost_tests(old)
        if not suite.is_written(name) or TestId(path, name) in skipped
    ]


def _tests_behind(error: Case, suite: Suite, before: Expectations | None) -> Iterator[str]:
    """The new and edited tests that a load error hides, less those that another feature waits for."""
    then = before.files if before else {}
    for path in error.files_behind(suite.files):
        for name, body in suite.files[path].tests.items():
            test = TestId(path, name)
            pinning = (other for other in suite.others if test.digest_in(other.files) == body)
            theirs = (owed for other in pinning for owed in other.owed_names)
            if test.digest_in(then) != body and not any(_is_named(str(test), owed) for owed in theirs):
                yield str(test)


def _tampering(suite: Suite, last: Expectations, fix: str, hardened: bool) -> Iterator[Gap]:
    if last.stage != "baseline" and suite.command != last.command:
        yield Gap("command_changed", f"The test command changed; it was `{last.command}`.", fix)
    edits, frozen = [], without_tests(last.files, last.hollow)
    with_hollow = {test.partition("::")[0] for test in last.hollow}
    for path in sorted(frozen.keys() | suite.files.keys()):
        old, new = frozen.get(path), suite.files.get(path)
        is_from_other_feature = any(other.files.get(path) == new for other in suite.others)
        may_grow = hardened or is_from_other_feature or path in suite.snapshots or path in with_hollow
        if old is None:
            # Such a file can decide any test's outcome.
            if last.files and path in suite.loaded_unasked and not may_grow:
                edits.append(f"{path} (new)")
        elif new is None:
            edits += [f"{path} (removed)"] if not TestFile().keeps(old) else []
        elif not (new.keeps(old) if may_grow else new.only_adds_tests_to(old)):
            edits.append(f"{path} ({some(new.lost_tests(old)) or 'outside its tests'})")
    if edits:
        yield Gap("tests_edited", f"Tests were edited or removed since the last gate: {some(edits)}.", fix)
