"""With no model, look for one small edit of a suspect that makes the failed tests pass."""

import logging
import time
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.last_pass import RecentEdits
from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.scratch.responses import Baseline
from vcsdd.codebase.scratch.runner_in_copy import RunnerInCopy
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.feedback.explained import Failing
from vcsdd.feedback.fixes.trial import Trial
from vcsdd.feedback.second_run import budget_for
from vcsdd.feedback.suspects import Candidate
from vcsdd.pipeline.evidence import Result
from vcsdd.referee.tried_fixes import TriedFix

# The slips that people make, commonest first. Other edits, such as a dropped statement, only locate a fault.
_SLIPS = ("boundary", "comparison", "arithmetic", "logic", "number", "truth", "call")
# Even the quickest check leaves time to make the copy and to try a few edits.
_LEAST_SECONDS = 3
_MOST_EDITS = 200
_MOST_NEIGHBOURS = 50
# Each of these runs every check.
_MOST_TRIALS = 4

logger = logging.getLogger(__name__)


class Search:
    """The failures of one check share a budget, which is that of its second run."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._copies = trial, trial.copies
        self._deadlines: dict[str, float] = {}

    def run(
        self, failing: Failing, suspects: Sequence[Candidate], recent: RecentEdits
    ) -> tuple[list[Mutant], TriedFix | None]:
        """The edits with which the failed tests and their neighbours pass, and the fix among them."""
        check, config = failing.check, self._copies.config
        if not (suspects and failing.cases) or any(case.is_load_error for case in failing.cases):
            return [], None
        deadline = time.monotonic() + max(budget_for(check), _LEAST_SECONDS)
        if time.monotonic() >= (deadline := self._deadlines.setdefault(check.id, deadline)):
            return [], None
        if self._copies.confinement.can_write and not config.mutation.unconfined:
            return [], None
        code = ChosenCode(CodeChange(), config, self._copies.written, self._copies.spared)
        if not (edits := _edits_of(suspects, code, recent)):
            return [], None
        logger.info("Trying single edits of the suspects in a copy.")
        with self._copies.first.with_files({}, self._trial.config_for(check)) as runner:
            try:
                hits = list(_passing(edits, failing, code, runner, deadline))
            finally:
                runner.warm.close()
        return hits, self._only_fix([hit for hit in hits if hit.kind in _SLIPS], failing, code)

    def _only_fix(self, hits: list[Mutant], failing: Failing, code: ChosenCode) -> TriedFix | None:
        """Where edits on different lines pass, the tests cannot tell which is right, so none is offered."""
        by_line = [list(own) for _, own in groupby(sorted(hits, key=_line_of), key=_line_of)]
        fixes: dict[str, TriedFix] = {}
        trials = 0
        for hit in (hit for turn in zip_longest(*by_line) for hit in turn if hit):
            if hit.location in fixes:
                continue
            if (trials := trials + 1) > _MOST_TRIALS:
                return None
            fix = self._trial.of_patch({hit.path: code.data_of(hit)}, failing, "search")
            if fix.outcome == "passes":
                fixes[hit.location] = fix
            if len(fixes) > 1:
                return None
        return next(iter(fixes.values()), None)


def _line_of(edit: Mutant) -> str:
    return edit.location


def _edits_of(suspects: Sequence[Candidate], code: ChosenCode, recent: RecentEdits) -> list[Mutant]:
    """The edits of the lines that ran: those of changed lines first, then the slips, by suspect."""
    edits = []
    for rank, suspect in enumerate(suspects):
        file, definition = suspect.function
        lines = suspect.lines_run or range(definition.line, definition.last_line + 1)
        changed = recent.lines_in(file)
        for edit in code.on_lines({file: lines}):
            slip = _SLIPS.index(edit.kind) if edit.kind in _SLIPS else len(_SLIPS)
            edits.append(((edit.line not in changed, edit.kind not in _SLIPS, rank, slip), edit))
    return list(dict.fromkeys(edit for _, edit in sorted(edits, key=lambda pair: pair[0])))[:_MOST_EDITS]


def _passing(
    edits: list[Mutant], failing: Failing, code: ChosenCode, runner: RunnerInCopy, deadline: float
) -> Iterator[Mutant]:
    """Try edits until the deadline, and the first in any case."""
    files = {case.file for case in failing.cases}
    neighbours = [case for case in failing.check.tests if case.file in files and case.outcome == "passed"]
    wanted = _as_baseline([*failing.cases, *neighbours[:_MOST_NEIGHBOURS]], failing, runner)
    failed, started = [_key(case) for case in failing.cases], time.monotonic()
    control = runner.try_edits({}, wanted.passing, wanted)
    if any(control.get(test, "passed") in ("passed", "unloaded") for test in failed):
        return
    wanted.seconds = dict.fromkeys(wanted.passing, time.monotonic() - started)
    wanted.loaded = frozenset(edit.path for edit in edits)
    tests = [*failed, *(test for test, response in control.items() if response == "passed")]
    for edit in edits:
        data = code.data_of(edit)
        responses = runner.warm.try_edit(edit.path, data, [tests], wanted, may_fail=True)
        if responses is None:
            responses = runner.try_edits({edit.path: data}, tests, wanted)
        # A warm process may answer for only some of the tests.
        if set(responses.values()) == {"passed"}:
            yield edit
        if time.monotonic() >= deadline:
            return


def _as_baseline(cases: list[Result], failing: Failing, runner: RunnerInCopy) -> Baseline:
    """The runner is told of the cases as they ought to be: passing, each in the suite that holds it."""
    suites = recognise(failing.check.command, runner.copy.root)
    passing = {
        _key(case): (next((at for at, suite in enumerate(suites) if suite.holds(case.file or "")), 0), [case])
        for case in cases
    }
    return Baseline(passing, seconds=dict.fromkeys(passing, max(budget_for(failing.check), _LEAST_SECONDS)))


def _key(case: Result) -> str:
    return f"{case.file}::{case.id}"
