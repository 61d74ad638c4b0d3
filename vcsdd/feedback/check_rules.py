"""Explain failed checks from their own output, and from the code and the spec that it points to."""

import shlex

from vcsdd.codebase.passages import Code
from vcsdd.feedback.causes import Cause
from vcsdd.feedback.explained import Explained, concerned
from vcsdd.feedback.problems import FailedChecks
from vcsdd.feedback.records import FailureAnalysis, check_key
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import count, some
from vcsdd.sources.checks.acceptance import load_checks
from vcsdd.sources.checks.results import CheckResult
from vcsdd.specs.folder import Requirement, Spec

MAX_CAUSES = 5
_CHECKS_READ = 200


def explain_checks(problem: FailedChecks, spec: Spec, code: Code, spec_folder: str) -> Explained:
    """Explain, by rules, a group of checks that failed for one cause."""
    checks, check = problem.checks, problem.checks[0]
    causes = [Cause(diagnostics, check, code) for diagnostics in problem.causes[:MAX_CAUSES]]
    declared = _declared(checks[:_CHECKS_READ], spec)
    by_cause = [_requirements(cause, declared, spec) for cause in causes]
    steps = [
        cause.next_step([requirement.id for requirement in own])
        for cause, own in zip(causes, by_cause, strict=True)
    ]
    failure = FailureAnalysis(
        check_name=check.name,
        root_cause=_root_cause(problem, causes),
        suggestion=_listed(steps),
        category=check.category or causes[0].category,
        severity=problem.severity.suggestion_level,
        locations=[location for cause in causes for location in cause.locations],
        keys=[check_key(result.id) for result in checks],
        excerpt=_excerpt(causes),
        command=_command(check, spec, spec_folder),
    )
    return Explained(
        failure,
        names=[name for result in checks[:_CHECKS_READ] for name in (result.id, result.name)],
        report=_report(check, failure),
        passages=list(dict.fromkeys(passage for cause in causes for passage in cause.passages)),
        requirements=concerned(*by_cause),
    )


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
    in_code = [
        f"{cause.code.comments_above(passage)}\n{passage.text}" for passage in cause.passages if passage.name
    ]
    return concerned(spec.cited_in("\n".join(in_code)))


def _root_cause(problem: FailedChecks, causes: list[Cause]) -> str:
    lines = [_listed([cause.statement for cause in causes])]
    if more := len(problem.causes) - len(causes):
        lines.append(f"The output shows {count(more, 'more cause')}.")
    if others := [check.name for check in problem.checks[1:]]:
        lines.append(f"The same cause fails {some(others)}.")
    return "\n".join(lines)


def _listed(lines: list[str]) -> str:
    """Numbered when there are several, so that each step can be matched to its cause."""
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


def _report(check: CheckResult, failure: FailureAnalysis) -> str:
    facts = {
        "A failed check": check.name,
        "Command": check.command,
        "Read from its output": f"{failure.root_cause}\n{failure.excerpt}".strip(),
        "Error": check.error,
        "Output": check.output,
    }
    return "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)
