"""Read a report that was made elsewhere: vcsdd's or intake's JSON, JUnit XML or SARIF."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from vcsdd.codebase.output import cleaned, settled
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.report_json import parse_report
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.evidence.checks.sarif import results_from_sarif
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import parse_json, read_bytes, shown
from vcsdd.workspace.secrets import IN_ENVIRONMENT, Secrets

_FORMATS = "Give the output of `vcsdd verify -f json`, a JUnit XML report or a SARIF log."


def read_report(path: Path, root: Path, secrets: Secrets = IN_ENVIRONMENT) -> VerifyReport:
    """The content decides the format, not the name. A folder stands for the JUnit reports in it."""
    paths, origin = ProjectPaths(root), shown(path)
    if path.is_dir():
        from vcsdd.codebase.junit import read_junit

        return _checked(_from_tests(settled(read_junit(path, paths), secrets)), origin, secrets)
    data = read_bytes(path)
    opening = searchable_text(data).lstrip()[:8]
    if not opening:
        raise InputError(f"{origin} is empty.", _FORMATS)
    if opening[0] == "<" and opening != "<<<<<<< ":
        from vcsdd.codebase.junit import parse_junit

        report = _from_tests(settled(parse_junit(data, path, paths), secrets))
    elif opening[0] in "{[<":
        report = _from_json(parse_json(data, path), origin, paths, secrets)
    else:
        raise InputError(f"{origin} is neither JSON nor XML.", _FORMATS)
    return _checked(report, origin, secrets)


def report_from_json(
    data: object, origin: str = "the report", secrets: Secrets = IN_ENVIRONMENT
) -> VerifyReport:
    """Read a report that is already parsed, in any of the JSON forms."""
    return _checked(_from_json(data, origin, ProjectPaths(Path.cwd()), secrets), origin, secrets)


def _from_json(data: object, origin: str, paths: ProjectPaths, secrets: Secrets) -> VerifyReport:
    if isinstance(data, dict):
        keys = {str(key).strip().lower() for key in data}
        if "runs" in data:
            return VerifyReport("", tuple(results_from_sarif(data["runs"], origin, paths)))
        if keys & {"results", "checks"}:
            report = parse_report(data, origin)
            results = (
                replace(result, tests=settled(result.tests, secrets)) if result.tests else result
                for result in report.results
            )
            return replace(report, results=tuple(results))
    raise InputError(
        f"{origin} is not a known kind of report: it has no `results`, `checks` or `runs`.", _FORMATS
    )


def _from_tests(cases: tuple[Result, ...]) -> VerifyReport:
    """Each test is a check of its own, so that its finding closes when it passes."""
    results = tuple(
        CheckResult(
            case.id,
            case.name,
            case.outcome == "passed",
            output=case.details,
            error=case.message,
            tests=(case,),
        )
        for case in cases
        if case.outcome != "skipped"
    )
    return VerifyReport("", results, len(cases) - len(results))


def _checked(report: VerifyReport, origin: str, secrets: Secrets) -> VerifyReport:
    if not report.results:
        why = "everything in it was skipped" if report.skipped else "it lists no check or test"
        raise InputError(f"{origin} shows nothing: {why}.", "Run the checks again.")
    return replace(report, results=cleaned_results(report.results, secrets))


def cleaned_results(results: tuple[CheckResult, ...], secrets: Secrets) -> tuple[CheckResult, ...]:
    """The results with no colour or secret in any text of their own, and no id used twice."""
    fields = [
        text
        for result in results
        for text in (
            result.id,
            result.name,
            result.output,
            result.error,
            result.command,
            *(place.snippet for place in result.evidence),
        )
    ]
    texts = iter(cleaned(fields, secrets))
    seen: Counter[str] = Counter()
    tidied = []
    for result in results:
        check_id, name, output, error, command = (next(texts).strip() for _ in range(5))
        seen[check_id] += 1
        tidied.append(
            replace(
                result,
                id=check_id if seen[check_id] == 1 else f"{check_id}#{seen[check_id]}",
                name=name,
                output=output,
                error=error,
                command=command,
                evidence=tuple(replace(place, snippet=next(texts)) for place in result.evidence),
            )
        )
    return tuple(tidied)
