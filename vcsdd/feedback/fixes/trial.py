"""Judge a fix: run the failed tests in a confined copy, then the other checks, and look for doubts."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vcsdd.codebase.change import ChangedFile, CodeChange
from vcsdd.codebase.diagnostics.record import Diagnostic
from vcsdd.codebase.files import Roles
from vcsdd.codebase.mutants.safety import Hazards, Spared
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import JUNIT, Selection
from vcsdd.codebase.scratch.copies import Copies
from vcsdd.codebase.syntax import Source
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.test_runs import TestRun
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.evidence.doubts import find_doubts
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import ChosenTests
from vcsdd.evidence.mutation.verdicts import MORE_ROOM
from vcsdd.feedback.explained import Failing
from vcsdd.feedback.fixes.patches import InapplicableError, Patch, TextEdit, diff_of, merged, patch_of
from vcsdd.feedback.second_run import MOST_NAMED
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.tried_fixes import FixAuthor, FixOutcome, TriedFix
from vcsdd.workspace.config import Config
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.secrets import mask_secrets

# With a fix, a check may take this many times as long as it did, and these seconds more for a build.
_SLOWDOWN, _SLACK_SECONDS = 3, 20
_Verdict = tuple[FixOutcome, str]

logger = logging.getLogger(__name__)


class Trial:
    """Tries fixes against the command checks of one run.

    A reason names only tests that the user's own run or files name. Whatever else comes out of the copy may
    have been written by a model's code, which can read the user's files.
    """

    def __init__(self, copies: Copies, checks: Sequence[CheckResult], spec_text: str) -> None:
        self.copies, self._checks, self._spec_text = copies, checks, spec_text
        self._sources = copies.written.sources
        self._runs: dict[object, TestRun] = {}
        self._passing: dict[TriedFix, tuple[Patch, Failing]] = {}

    def config_for(self, check: CheckResult) -> Config:
        """The settings, with the check's command as that of the tests."""
        config = self.copies.config
        return config.model_copy(update={"tests": config.tests.model_copy(update={"command": check.command})})

    def of_edits(self, edits: Iterable[TextEdit], failing: Failing) -> TriedFix:
        """Try a model's edits, which may be anything."""
        try:
            return self.of_patch(patch_of(edits, self._sources), failing, "model")
        except InapplicableError as error:
            return TriedFix("", "model", "fails", str(error))

    def of_patch(self, patch: Patch, failing: Failing, by: FixAuthor) -> TriedFix:
        """Try the new bytes of some of the project's files."""
        change = CodeChange(tuple(self._changed(path, data) for path, data in sorted(patch.items())))
        outcome, reason = (
            self._refusal(change, by)
            or self._on_failed_tests(patch, failing)
            or self._on_the_rest(patch, failing)
            or self._on_doubts(patch, failing, change)
            or ("passes", self._what_was_run(failing, patch))
        )
        secrets, diff = self.copies.config.secrets, searchable_text(diff_of(self._sources.root, patch))
        fix = TriedFix(mask_secrets(diff, secrets), by, outcome, mask_secrets(reason, secrets))
        if outcome == "passes":
            self._passing[fix] = patch, failing
        return fix

    def combined(self, fixes: Iterable[TriedFix]) -> bytes:
        """The passing fixes as one diff, without any that do not pass together with those before."""
        whole: Patch = {}
        fixed: list[Failing] = []
        for patch, failing in (self._passing[fix] for fix in fixes if fix.outcome == "passes"):
            both = merged(self._sources.root, whole, patch)
            if both is None or any(self._on_the_rest(both, own) for own in (*fixed, failing)):
                logger.warning("A fix of %s clashes with an earlier one, so no patch has it.", some([*patch]))
            else:
                whole, fixed = both, [*fixed, failing]
        return diff_of(self._sources.root, whole)

    def _changed(self, path: str, data: bytes) -> ChangedFile:
        file = ChangedFile(path, Roles(self.copies.config).of(path), self._sources.root, Snapshot())
        file.old_data, file.new_data = read_bytes(self._sources.root / path), data
        return file

    def _refusal(self, change: CodeChange, by: FixAuthor) -> _Verdict | None:
        """Why the fix must not be run at all."""
        config = self.copies.config
        allowed = ChosenCode(change, config, self.copies.written).changed_files
        for file in (file for file in change.files if not file.is_only_reformatted):
            if file.role == "test" or _tests_in(file.old) != _tests_in(file.new):
                return "fails", f"It edits a test, in {file.path}."
            if file not in allowed:
                return "fails", f"It edits {file.path}, which is no source code, or is in mutation.exclude."
        if not allowed:
            return "fails", "It changes no code."
        if self.copies.confinement.can_write and not (by == "search" and config.mutation.unconfined):
            return "untried", "This system cannot keep code from writing outside a copy of the project."
        for file in allowed:
            if effect := _effect_of(file, self.copies.spared):
                return "untried", f"The code that it edits in {file.path} {effect}."
        return None

    def _on_failed_tests(self, patch: Patch, failing: Failing) -> _Verdict | None:
        check, root = failing.check, self._sources.root
        named = [case for case in failing.cases if case.file and not case.is_load_error]
        starts = [
            start for start in recognise(check.command, root) if named and start.holds(named[0].file or "")
        ]
        chosen = Selection(tests=named[:MOST_NAMED])
        command = starts[0].command_for(chosen) if len(starts) == 1 else check.command
        logger.info("Trying a fix of %s in a confined copy.", some([*patch]))
        if not self._fails_alike(failing, self._run({}, check, command)):
            return (
                "untried",
                f"Even without it, the check does not fail in a copy as it does here. {MORE_ROOM}",
            )
        if command == check.command:
            return None
        passed = {case.id for case in self._run(patch, check, command).cases if case.outcome == "passed"}
        return _still_failing([case.name for case in chosen.tests if case.id not in passed])

    def _fails_alike(self, failing: Failing, control: TestRun) -> bool:
        """Whether the unedited copy fails in the same way, and at the same place."""
        error = "Timed out." if control.exit_code is None else control.problem
        result = replace(failing.check, output=control.output, error=error, tests=control.cases)
        seen = diagnose(result, self.copies.first.copy.root) if _has_failed(control) else []
        return not set(map(_manner, seen)).isdisjoint(map(_manner, failing.diagnostics))

    def _on_the_rest(self, patch: Patch, failing: Failing) -> _Verdict | None:
        own = self._run(patch, failing.check)
        unmet = {case.id for case in own.cases if case.outcome != "passed"}
        if verdict := _still_failing([case.name for case in failing.cases if case.id in unmet]):
            return verdict
        if not failing.cases and _has_failed(own):
            return "fails", f"The check {failing.check.id} still fails."
        for check in self._checks_beside(failing):
            broken = _broken(check, self._run(patch, check))
            # What is broken without the fix too is the copy's doing.
            if broken := broken and broken - _broken(check, self._run({}, check)):
                cases = [case for case in self._run(patch, check).cases if case.id in broken]
                written = map(ReportedTests(self.copies.written, cases).test_of, cases)
                names = [case.name for case in check.tests if case.id in broken]
                names = names or list(dict.fromkeys(test.definition.name for test in written if test))
                return "fails", f"It breaks {some(names, 3) or f'the check {check.id}'}."
        return None

    def _on_doubts(self, patch: Patch, failing: Failing, change: CodeChange) -> _Verdict | None:
        reported = ReportedTests(self.copies.written, failing.cases)
        tests = {test.id for test in map(reported.test_of, failing.cases) if test}
        unloaded = (case.file for case in failing.cases if case.is_load_error and case.file)
        tests.update(test.id for file in unloaded for test in self.copies.written.in_file(file))
        config = self.config_for(failing.check)
        with self.copies.first.with_files(patch, config) as runner:
            code = ChosenCode(change, config, runner.written, self.copies.spared)
            chosen = ChosenTests({}, frozenset(tests), self._spec_text)
            doubt = next(find_doubts(code, chosen, runner.measure_baseline(tests), runner), None)
        if doubt is None:
            return None
        place = doubt.finding.evidence[0].location
        return "fails", f"It is fitted to the tests, at {place}. {doubt.finding.advice}"

    def _what_was_run(self, failing: Failing, patch: Patch) -> str:
        checks = self._checks_beside(failing)
        fixed = some([case.name for case in failing.cases], 3) or f"the check {failing.check.id}"
        commands = some([f"`{one_line(check.command, 200)}`" for check in checks], 3)
        said = f"In a copy of the project it made {fixed} pass, and broke nothing in {commands}."
        if unseen := sum(len(_broken(check, self._run(patch, check))) for check in checks):
            said += f" {count(unseen, 'test')} or checks could not be compared there. {MORE_ROOM}"
        return said

    def _checks_beside(self, failing: Failing) -> list[CheckResult]:
        """The failed check, and then the others in which something passed."""
        others = (check for check in self._checks if check.id != failing.check.id)
        return [failing.check, *(check for check in others if check.passed or check.tests)]

    def _run(self, patch: Patch, check: CheckResult, command: str = "") -> TestRun:
        command = command or check.command
        if (key := (command, *sorted(patch.items()))) not in self._runs:
            # The run without a fix may have to build everything.
            slack = _SLACK_SECONDS if patch else self.copies.config.verification.timeout_per_check
            seconds = _SLOWDOWN * check.duration_ms / 1000 + slack
            self._runs[key] = self.copies.first.try_command(patch, command, seconds)
        return self._runs[key]


def _tests_in(source: Source) -> set[str]:
    return {source.digest(test) for test in source.tests}


def _effect_of(file: ChangedFile, spared: Spared) -> str:
    """What the edited code does that confinement would not prevent."""
    if not isinstance(file.new, ParsedSource):
        return "is in a language that vcsdd cannot read, so it may start a process"
    hazards = Hazards(file.new, spared)
    return next(filter(None, [*map(hazards.effect_of, file.functions), hazards.effect_on(file.lines)]), "")


def _still_failing(names: list[str]) -> _Verdict | None:
    return ("fails", f"Still failing: {some(names, 10)}.") if names else None


def _manner(found: Diagnostic) -> str:
    return f"{found.kind} {found.places[0].location if found.places else ''}"


def _has_failed(run: TestRun) -> bool:
    return run.exit_code != 0 or any(case.outcome == "failed" for case in run.cases)


def _broken(check: CheckResult, run: TestRun) -> set[str]:
    """The tests that fare worse than in the user's own run, and the check's id if it fails in another way."""
    before = {case.id: case.outcome for case in check.tests}
    now = {case.id: case.outcome for case in run.cases}
    broken = {name for name, outcome in before.items() if outcome == "passed" and now.get(name) != "passed"}
    broken |= {name for name, outcome in now.items() if outcome == "failed" and before.get(name) != "failed"}
    is_unexplained = run.exit_code != 0 and "failed" not in now.values()
    return broken | {check.id} if is_unexplained or (JUNIT in check.command and not now) else broken
