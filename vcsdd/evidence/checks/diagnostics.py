"""Say what a failed check comes down to: the assertion or error, and the lines of the project behind it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vcsdd.codebase.diagnostics.compilers import from_messages, tool_named_in
from vcsdd.codebase.diagnostics.record import EXCERPT_LINES, Diagnostic, DiagnosticKind, diagnostic
from vcsdd.codebase.diagnostics.silent import with_printed_values
from vcsdd.codebase.diagnostics.traces import from_test, from_trace, places_in
from vcsdd.codebase.output import lines_of, settled, uncoloured
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import cases_by_runner
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.pipeline.evidence import Result

MAX_DIAGNOSTICS = 500
# The whole output is searched for the values of each assertion that has no message.
_MOST_SEARCHED = 20
_FILE_KINDS: dict[str, DiagnosticKind] = {
    "files_exist": "missing_file",
    "pattern_present": "pattern",
    "pattern_absent": "pattern",
    "sarif": "lint",
}
_NOT_FOUND = (
    r"(?m)^(?:\S*sh|make\S*|Command not found: \S+): (?:(?:line )?\d+: )?(\S+): "
    r"(?:(?:command )?not found|No such file)"
    r"|command not found: (\S+)$|^'(\S+)' is not recognized as"
)
_MISSING_FILE = (
    r"(?:file or directory not found|can't open file):? '?([^\s']+)|([^\s:']{1,300})'?: No such file"
)


def diagnose(result: CheckResult, root: Path, paths: ProjectPaths | None = None) -> list[Diagnostic]:
    """Never empty for a failed check. Share `paths` between many calls to list the project only once."""
    if result.passed:
        return []
    paths = paths or ProjectPaths(root)
    if re.match(r"(?i)(?:command )?timed out", result.error):
        tail = lines_of(paths.shortened(uncoloured(result.output)).rstrip())[-EXCERPT_LINES:]
        return [diagnostic(_tool(result), "timeout", result.error, (), tail, result.command or result.id)]
    if result.type in _FILE_KINDS:
        return [_from_evidence(result)]
    text = paths.shortened(uncoloured(f"{result.output}\n{result.error}"))
    lines, tool = lines_of(text), _tool(result)
    failed = _failed_tests(result, text, paths)
    found = list(_from_tests(failed[:MAX_DIAGNOSTICS], lines, paths))
    # The same command may lint too. What its tests printed is not the linter's.
    quoted = {line for _, case in failed for line in lines_of(paths.shortened(case.details)) if line}
    found += from_messages([line for line in lines if line not in quoted], paths, tool, not found)
    return found[:MAX_DIAGNOSTICS] or [from_trace(tool, lines, paths) or _from_shell(result, text, paths)]


def _tool(result: CheckResult) -> str:
    return result.tool or tool_named_in(result.command) or result.type


def _from_evidence(result: CheckResult) -> Diagnostic:
    kind = _FILE_KINDS[result.type] if result.evidence or result.type == "sarif" else "missing_file"
    lines = lines_of(f"{result.error}\n{result.output}".strip())
    message = result.error if kind == "lint" else " ".join(lines[:2])
    snippets = [place.snippet for place in result.evidence[:1] if kind == "lint" and place.snippet]
    files = " ".join(place.path for place in result.evidence[:1])
    identity = f"{files}:{message}" if kind == "lint" else result.error
    return diagnostic(
        _tool(result), kind, message or result.name, result.evidence, lines + snippets, identity
    )


def _failed_tests(result: CheckResult, text: str, paths: ProjectPaths) -> list[tuple[str, Result]]:
    """In a fixed order, since parallel runners finish in any: what did not load, then by id."""
    printed = cases_by_runner(text, paths)
    if failed := [case for case in result.tests if case.outcome == "failed"]:
        runners = {case.id: runner for runner, cases in printed.items() for case in cases}
        listed = [
            (runners.get(case.id, _tool(result) if result.command else "junit"), case) for case in failed
        ]
    else:
        listed = [
            (runner, case)
            for runner, cases in printed.items()
            for case in settled(cases)
            if case.outcome == "failed"
        ]
    # A test fails whenever one of its subtests does.
    parents = {case.id.rpartition("/")[0] for _, case in listed}
    telling = [(tool, case) for tool, case in listed if case.details or case.id not in parents]
    return sorted(telling, key=lambda pair: (not pair[1].is_load_error, pair[1].id))


def _from_tests(
    failed: list[tuple[str, Result]], output: list[str], paths: ProjectPaths
) -> Iterator[Diagnostic]:
    names = [case.name for _, case in failed]
    for position, (tool, case) in enumerate(failed):
        if case.is_load_error and (
            unbuilt := from_messages(lines_of(paths.shortened(case.details)), paths, tool)
        ):
            yield from (replace(message, test=case.name, case=case) for message in unbuilt)
            continue
        found = replace(from_test(tool, case, paths), case=case)
        yield with_printed_values(found, case, output, names) if position < _MOST_SEARCHED else found


def _from_shell(result: CheckResult, text: str, paths: ProjectPaths) -> Diagnostic:
    """No tool's form was found, so the last words have to do."""
    tool = _tool(result)
    tail = [line for line in lines_of(text) if line][-EXCERPT_LINES:]
    last = "\n".join(tail)
    if found := re.search(_NOT_FOUND, last):
        name = next(filter(None, found.groups()))
        return diagnostic(tool, "missing_command", f"Command not found: {name}", (), tail, name)
    if found := re.search(_MISSING_FILE, last):
        name = found[1] or found[2]
        return diagnostic(tool, "missing_file", f"No such file: {name}", (), tail, name)
    said = [line for line in lines_of(paths.shortened(uncoloured(result.output))) if line][-EXCERPT_LINES:]
    error = paths.shortened(uncoloured(result.error)).strip()
    if said and re.fullmatch(r"(?i)(?:exit(?:ed with| code:?) -?\d+\.?)?", error):
        alarming = [line for line in said if re.search(r"(?i)error|fail|expected", line)]
        error = (alarming or said)[-1]
    places = result.evidence or places_in(tail, paths)
    return diagnostic(tool, "unknown", error or f"{result.name} failed.", places, tail, result.id)
