"""What the gates ask of each requirement: tests at 2a, sound tests at 3, and a pass at `complete`."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vcsdd.evidence.standings import Link, Standing, hollow_among, survivors_of
from vcsdd.evidence.trace import Trace
from vcsdd.features.target import Target
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.gaps import Gap
from vcsdd.specs.folder import Spec
from vcsdd.specs.tasks import by_themselves

_MOST_SURVIVORS = 3


class RequirementRules:
    """Rules on a feature's trace. Notes, and deferred, removed or waived requirements, need no test."""

    def __init__(self, target: Target, traced: Trace, has_just_run: bool) -> None:
        self._target, self._name, self._trace, self._has_just_run = (
            target,
            target.argument,
            traced,
            has_just_run,
        )
        self._ledger = target.require_feature().ledger
        self._all = [
            standing
            for standing in traced.requirements
            if standing.requirement.asks_for_work
            or (standing.requirement.is_success_criterion and not standing.requirement.is_dropped)
        ]
        self._unwaived = [standing for standing in self._all if not standing.waiver]
        self._hollow_uncited = hollow_among(traced.uncited)
        # The new tests that may be some requirement's, for all that vcsdd can tell.
        self._sound_uncited = 0 if self._hollow_uncited else len(traced.uncited) + len(traced.linked_by_file)

    def unlinked(self) -> Iterator[Gap]:
        """The mandatory requirements to which no test or check is linked. A fix's tests need cite nothing."""
        for standing in self._unwaived if self._ledger.begun_with != "fix" else ():
            is_linked = standing.tests or _awaits_check(standing) or self._is_tied(standing)
            if standing.is_mandatory and standing.status == "untested" and not is_linked:
                accept = f"vcsdd link {self._name} --accept {shlex.quote(standing.id)} TEST"
                fix = (
                    f"Write a test that cites {standing.id}. "
                    f"If it has one already, link that with `{accept}`."
                )
                problem = f"{standing.id} has no test: none that vcsdd can find cites it."
                yield Gap("requirement_untested", problem, fix, "tests", Phase.RED)

    def on_review(self) -> Iterator[Gap]:
        """Entering 3 refuses hollow tests. It warns of what `complete` will refuse, which is cheaper now."""
        may_refuse = "no-new-tests" not in self._ledger.excuses
        for standing in self._unwaived:
            hollow = hollow_among(standing.tests)
            is_met = standing.status == "verified" or (_awaits_check(standing) and not standing.changes)
            if hollow and standing.is_mandatory and may_refuse:
                yield self._refusal(self._hollow_problem(standing), standing.id, standing.id, hollow)
            elif hollow or (standing.is_mandatory and not (is_met or self._is_tied(standing))):
                yield replace(self._unverified(standing), blocks=False)
        if self._hollow_uncited:
            problem = (
                f"The new tests that cite no requirement are hollow: {self._why_hollow(self._trace.uncited)}"
            )
            if may_refuse and (self._unwaived or not self._all):
                yield self._refusal(problem, "the spec", "all", self._hollow_uncited)
            else:
                yield Gap("hollow_tests", problem, "Add a test that asserts the result.", blocks=False)

    def on_completion(self) -> Iterator[Gap]:
        """Entering `complete` refuses a mandatory requirement that is failing, stale, hollow or untested."""
        for standing in self._unwaived:
            if standing.status != "verified" and not self._awaits_run(standing):
                is_untested = standing.status == "untested" and not hollow_among(standing.tests)
                is_excused = is_untested and (self._is_tied(standing) or self._may_be_uncited)
                yield replace(self._unverified(standing), blocks=standing.is_mandatory and not is_excused)

    def _awaits_run(self, standing: Standing) -> bool:
        """Whether the gate's own run of the tests and checks may yet verify it."""
        if self._has_just_run or standing.changes or standing.status == "failing":
            return False
        code = self._target.content.code_digest()
        is_suite_run = any(run.content.code == code and run.results for run in self._trace.results.runs)
        has_unrun_test = not is_suite_run and any(
            test.outcome != "passed" and test.evidence != "hollow" for test in standing.tests
        )
        return standing.is_outdated or has_unrun_test or _awaits_check(standing)

    def _is_tied(self, standing: Standing) -> bool:
        return is_tested_through_others(standing, self._trace, self._target.spec)

    @property
    def _may_be_uncited(self) -> bool:
        return bool(self._sound_uncited) and not self._target.workspace.config.gates.require_links

    def _unverified(self, standing: Standing) -> Gap:
        """Why a requirement is not verified, and the shortest way to verify it."""
        name, waive = standing.id, self._or_waive(standing.id)
        back = f"`vcsdd reopen {self._name} --to 2a --reason TEXT`"
        add = f"Add a test that cites {name} and asserts what it asks. If it fails, go back with {back}."
        if standing.status == "failing":
            failed = [link.id for link in standing.verifiers if link.outcome == "failed"]
            return Gap(
                "requirement_failing",
                f"{name} is failing: {some(failed, 3)}.",
                f"Fix the code. {waive}",
                "code",
            )
        if standing.is_outdated:
            problem = f"{name} is stale: its results are for other content."
            return Gap("requirement_stale", problem, f"Run `vcsdd verify {self._name}`.")
        if standing.status == "stale":
            confirm = f"vcsdd link {self._name} --confirm {shlex.quote(name)} --reason TEXT"
            problem = (
                f"{name} has changed ({some(list(standing.changes), 3)}), "
                "and none of its tests or checks has."
            )
            return Gap(
                "requirement_stale",
                problem,
                f"{add} If its tests still hold, a person runs `{confirm}`.",
                "tests",
            )
        if hollow_among(standing.tests):
            return Gap("requirement_hollow", self._hollow_problem(standing), f"{add} {waive}", "tests")
        if checks := [check.id for check in standing.checks if check.evidence == "hollow"]:
            problem = f"{name} rests on a check that cannot fail: {some(checks, 3)}."
            return Gap("requirement_hollow", problem, f"{add} {waive}", "tests")
        if tests := [test.id for test in standing.tests]:
            problem = f"{name} is untested: {some(tests, 3)} was skipped or did not run."
            return Gap("requirement_untested", problem, f"Have tests.command run it. {add} {waive}", "tests")
        problem = f"{name} is untested: no test or check that passes is linked to it."
        if self._sound_uncited:
            problem += f" It may be among the {count(self._sound_uncited, 'new test')} with no link."
        accept = f"vcsdd link {self._name} --accept {shlex.quote(name)} TEST"
        link = (
            f"If it has a test already, link that with `{accept}`, which the implementation review must see."
        )
        return Gap("requirement_untested", problem, f"{add} {link} {waive}", "tests")

    def _refusal(self, problem: str, subject: str, waived: str, hollow: list[str]) -> Gap:
        fix = (
            f"Assert the result that {subject} asks for. You may rewrite these tests now, or add others. "
            f"Fix the code if they then fail, and run `vcsdd advance {self._name}` again. "
            f"{self._or_waive(waived)}"
        )
        return Gap("hollow_tests", problem, fix, "tests", hollow_tests=tuple(hollow))

    def _hollow_problem(self, standing: Standing) -> str:
        return f"The tests of {standing.id} are hollow: {self._why_hollow(standing.tests)}"

    def _why_hollow(self, tests: Sequence[Link]) -> str:
        """The tests with the wrong code that they accept, to follow a colon."""
        hollow, survivors = hollow_among(tests), survivors_of(tests, self._trace.measurement)
        names, is_one = some(hollow, 3), len(hollow) == 1
        if not survivors:
            return f"{names} {'asserts' if is_one else 'assert'} nothing about what the code does."
        wrong = (f"      {one_line(mutant.diff, 200)}" for mutant in survivors[:_MOST_SURVIVORS])
        return "\n".join([f"{names} still {'passes' if is_one else 'pass'} with this wrong code:", *wrong])

    def _or_waive(self, name: str) -> str:
        return f"Or a person runs `vcsdd approve {self._name} --waive {shlex.quote(name)} --reason TEXT`."


def _awaits_check(standing: Standing) -> bool:
    return any(check.outcome != "passed" for check in standing.checks)


def is_tested_through_others(standing: Standing, traced: Trace, spec: Spec) -> bool:
    """A user story and a requirement share their tests where the spec or its tasks tie them together."""
    own = standing.requirement
    tied = {found.id for found in spec.cited_in(own.text)}
    tied.update(
        name
        for task in by_themselves(spec.tasks)
        if own.id in task.requirements
        for name in task.requirements
    )
    return any(
        other.requirement.is_user_story != own.is_user_story
        and (other.id in tied or own in spec.cited_in(other.requirement.text))
        and other.tests
        and not hollow_among(other.tests)
        for other in traced.requirements
    )
