"""Explain failed checks from their own output, and from the code and the spec that it points to."""

import shlex
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from vcsdd.codebase.execution.record import ExecutionRecord
from vcsdd.codebase.last_pass import RecentEdits
from vcsdd.codebase.passages import Code
from vcsdd.codebase.sources import Function
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.feedback.causes import Cause
from vcsdd.feedback.explained import Explained, Failing, concerned
from vcsdd.feedback.problems import FailedChecks
from vcsdd.feedback.records import AnalysisInput, FailureAnalysis, Suspect, check_key
from vcsdd.feedback.spectrum import Spectrum
from vcsdd.feedback.steps import next_step
from vcsdd.feedback.suspects import Locator, Ranking
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import count, some
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.workspace.folder import Workspace

if TYPE_CHECKING:
    from vcsdd.feedback.fixes.search import Search

MAX_SUSPECTS = 5
# How many items one check may give, and how many causes one item states.
MAX_ITEMS = 5
MAX_CAUSES = 5
_CAUSES_RANKED = 20
_SUSPECTS_COMPARED = 3
_CHECKS_READ = 200
_TRACES_SHOWN = 2
# A model is shown the first suspects, and those that came next as far as its prompt has room.
_ALWAYS_SHOWN, _FUNCTIONS_SHOWN = 2, 30
_NOT_RUN_HERE = ExecutionRecord(problem="The report was made elsewhere, so the tests were not run again.")


@dataclass(frozen=True)
class _Subject:
    """Checks that fail alike, with what is needed to explain them."""

    problem: FailedChecks
    spec: Spec
    code: Code
    locator: Locator
    declared: list[Requirement]
    command: str
    are_tests_locked: bool
    may_try_fixes: bool
    search: "Search | None"

    def requirements(self, causes: list[Cause]) -> list[Requirement]:
        return concerned(*(_requirements(cause, self.declared, self.spec) for cause in causes[:MAX_CAUSES]))

    def ranking(self, causes: list[Cause]) -> Ranking:
        return self.locator.rank(causes, self.requirements(causes)) if causes[0].has_suspects else Ranking()


def explain_checks(
    problem: FailedChecks,
    case: AnalysisInput,
    spec: Spec,
    code: Code,
    workspace: Workspace,
    search: "Search | None",
) -> list[Explained]:
    """Explain, by rules, a group of checks that fail alike. Unrelated causes give separate items."""
    check = problem.checks[0]
    edits = RecentEdits(workspace, case.spec_dir)
    subject = _Subject(
        problem,
        spec,
        code,
        Locator(Spectrum(case.watched.get(check.id, _NOT_RUN_HERE), check.tests, code), code, edits, spec),
        _declared(problem.checks[:_CHECKS_READ], spec) or concerned(spec.requirements if case.is_fix else ()),
        _command(check, spec, workspace.relative(spec.directory)),
        check.id in case.tests_locked_for,
        check in case.trial_checks,
        search,
    )
    groups = _related([Cause(alike, check, code) for alike in problem.causes[:_CAUSES_RANKED]], subject)
    explained = [_explain(causes, subject) for causes in groups[:MAX_ITEMS]]
    if more := len(problem.causes) - sum(len(causes[:MAX_CAUSES]) for causes in groups[:MAX_ITEMS]):
        explained[-1].failure.root_cause += f"\nThe output shows {count(more, 'more cause')}."
    if others := [other.name for other in problem.checks[1:]]:
        explained[0].failure.root_cause += f"\nThe same cause fails {some(others)}."
    return explained


def _related(causes: list[Cause], subject: _Subject) -> list[list[Cause]]:
    """Group the causes that may have one fault. Flaky tests are one group, and so are a tool's messages."""
    if len(causes) == 1:
        return [causes]
    groups: dict[object, list[Cause]] = {}
    leads: list[list[Function]] = []
    for cause in causes:
        key: object = "flaky" if cause.is_flaky else cause.first.cause if cause.tests else "messages"
        ranked = [] if cause.is_flaky else subject.ranking([cause]).candidates[:_SUSPECTS_COMPARED]
        if own := [candidate.function for candidate in ranked]:
            # Two causes are related if the first suspect of each is among the first few of the other.
            alike = next((lead for lead in leads if own[0] in lead and lead[0] in own), None)
            leads += [] if alike else [own]
            key = (alike or own)[0]
        groups.setdefault(key, []).append(cause)
    return sorted(
        groups.values(),
        key=lambda group: (group[0].is_flaky, -sum(len(cause.diagnostics) for cause in group)),
    )


def _explain(causes: list[Cause], subject: _Subject) -> Explained:
    checks, code, stated = subject.problem.checks, subject.code, causes[:MAX_CAUSES]
    check, ranking, requirements = checks[0], subject.ranking(causes), subject.requirements(causes)
    failing, fix = None, None
    if subject.may_try_fixes and not causes[0].is_flaky:
        failing = Failing(check, [found for cause in causes for found in cause.diagnostics])
    if failing and subject.search:
        hits, fix = subject.search.run(failing, ranking.candidates[:MAX_SUSPECTS], subject.locator.edits)
        ranking = ranking.after_edits(hits)
    suspects = [candidate.suspect for candidate in ranking.candidates[:MAX_SUSPECTS]]
    ids = [requirement.id for requirement in requirements]
    # Failed tests are in one item because one fix may do for them all.
    fixes = [causes] if causes[0].tests else [[cause] for cause in stated]
    failure = FailureAnalysis(
        check_name=check.name,
        root_cause=_listed([cause.statement for cause in stated]),
        suggestion=_listed([next_step(fixed, suspects, ids, subject.are_tests_locked) for fixed in fixes]),
        category=check.category or causes[0].category,
        severity=subject.problem.severity.suggestion_level,
        locations=_locations(stated, suspects, code),
        keys=[check_key(result.id) for result in checks],
        excerpt=_excerpt(stated),
        command=subject.command,
        suspects=suspects,
        located_by=ranking.located_by,
        located_note=ranking.note,
        fix=fix,
        title=_title(check, causes),
    )
    shown = [code.abridged(own.function, own.lines_run) for own in ranking.candidates[:_FUNCTIONS_SHOWN]]
    pointed_to = [passage for cause in stated for passage in cause.passages]
    # A function that is both a suspect and in a trace is shown once, as a suspect.
    as_suspect = {passage.location: passage for passage in shown}
    passages = [
        *shown[:_ALWAYS_SHOWN],
        *(as_suspect.get(passage.location, passage) for passage in pointed_to),
    ]
    passages += filter(None, (code.imports_of(passage.path) for passage in shown[:1]))
    # The likelier and the shorter a function is, the better it repays its room.
    by_worth = sorted(enumerate(shown), key=lambda pair: pair[0] * len(pair[1].numbered))
    return Explained(
        failure,
        names=[name for result in checks[:_CHECKS_READ] for name in (result.id, result.name)],
        report=_report(check, failure, stated),
        passages=list(dict.fromkeys(passages)),
        requirements=requirements,
        runners_up=[passage for _, passage in by_worth if passage not in passages],
        failing=failing,
        are_tests_locked=subject.are_tests_locked,
    )


def _title(check: CheckResult, causes: list[Cause]) -> str:
    """A check that is named after its command goes by its failed tests, or else by its id."""
    tests = list(dict.fromkeys(test for cause in causes for test in cause.tests))
    return (some(tests, 2) or check.id) if check.name == check.command else ""


def _locations(causes: list[Cause], suspects: list[Suspect], code: Code) -> list[str]:
    """Where the test failed, then the suspects in their order, and then the rest of each stack trace."""
    in_test = takewhile(code.is_in_test, causes[0].first.places)
    return [
        *(place.location for place in in_test if suspects),
        *(suspect.location for suspect in suspects),
        *(place.location for cause in causes for place in cause.places),
    ]


def _declared(checks: list[CheckResult], spec: Spec) -> list[Requirement]:
    return concerned(
        (spec.find(name) for check in checks for name in check.requirements),
        spec.cited_in("\n".join(text for check in checks for text in (*check.tags, check.name, check.id))),
    )


def _requirements(cause: Cause, declared: list[Requirement], spec: Spec) -> list[Requirement]:
    """A check may cover many requirements. The failing test, or else the code at fault, tells which."""
    in_tests = [f"{cause.code.comments_above(passage)}\n{passage.text}" for passage in cause.test_passages]
    cited = spec.cited_in("\n".join([*cause.tests, cause.first.message, *in_tests]))
    if any(requirement in declared for requirement in cited):
        return concerned(cited)
    if cited or declared:
        return concerned(cited, declared)
    passages = [*cause.passages, *map(cause.code.whole, cause.called)]
    in_code = [
        f"{cause.code.comments_above(passage)}\n{passage.text}" for passage in passages if passage.name
    ]
    return concerned(spec.cited_in("\n".join(in_code)))


def _listed(lines: list[str]) -> str:
    """Numbered when there are several, so that each step can be matched to its cause."""
    lines = list(dict.fromkeys(lines))
    return lines[0] if len(lines) == 1 else "\n".join(f"{at}. {line}" for at, line in enumerate(lines, 1))


def _excerpt(causes: list[Cause]) -> str:
    return "\n\n".join(dict.fromkeys(cause.first.excerpt for cause in causes if cause.first.excerpt))


def _command(check: CheckResult, spec: Spec, spec_folder: str) -> str:
    """A report from elsewhere may name checks that this spec does not have; those run as they did there."""
    if check.id in _check_ids(spec):
        return shlex.join(["vcsdd", "verify", spec_folder, "-t", check.id])
    return "" if "{junit}" in check.command else check.command


def _check_ids(spec: Spec) -> set[str]:
    try:
        return {check.id for check in load_checks(spec.directory) or ()}
    except InputError:
        return set()


def _report(check: CheckResult, failure: FailureAnalysis, causes: list[Cause]) -> str:
    """Where the failed tests have traces of their own, those stand for the whole output."""
    traces = "\n\n".join(filter(None, (cause.trace for cause in causes[:_TRACES_SHOWN])))
    facts = {
        "A failed check": check.name,
        "Command": "" if check.command == check.name else check.command,
        "Read from its output": f"{failure.root_cause}\n{'' if traces else failure.excerpt}".strip(),
        "Error": "" if traces else check.error,
        "Output": traces or check.output,
    }
    return "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)
