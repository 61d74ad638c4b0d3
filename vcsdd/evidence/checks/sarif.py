"""SARIF 2.1, so that any linter or scanner yields findings."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Evidence, Severity
from vcsdd.pipeline.text import digest

MAX_RESULTS = 100_000
_LEVELS = {"error": Severity.HIGH, "warning": Severity.MEDIUM, "note": Severity.LOW, "none": Severity.LOW}
_SECURITY_SCORES = ((9, Severity.CRITICAL), (7, Severity.HIGH), (4, Severity.MEDIUM), (0, Severity.LOW))


def results_from_sarif(runs: Any, origin: str, paths: ProjectPaths) -> list[CheckResult]:
    """A failure for each result that stands, and a pass for each tool that has none."""
    if not isinstance(runs, list) or not runs:
        raise InputError(f"{origin} is SARIF with no runs, so nothing was checked.", "Run the scanner again.")
    failures: list[CheckResult] = []
    tools: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for number, run in enumerate(runs):
        tool = _text(run, "tool", "driver", "name") or "scanner"
        tools[tool] = None
        rules = _rules(run)
        for result in _standing(run, f"{origin}: runs[{number}]"):
            failures.append(_failure(result, tool, run, rules, paths, seen))
            if len(failures) > MAX_RESULTS:
                raise InputError(f"{origin} has over the limit of {MAX_RESULTS:,} results.", "Split it.")
    failing = {failure.tool for failure in failures}
    clean = [tool for tool in tools if tool not in failing]
    return failures + [CheckResult(tool, tool, True, type="sarif", tool=tool) for tool in clean]


def _standing(run: Any, origin: str) -> Iterator[dict[str, Any]]:
    results = _at(run, "results")
    crashed = any(_at(member, "executionSuccessful") is False for member in _items(run, "invocations"))
    # Some linters call a run unsuccessful because it found something.
    if not isinstance(results, list) or (crashed and not results):
        raise InputError(f"{origin} has no results: the tool did not finish.", "Run the scanner again.")
    for number, result in enumerate(results):
        if not isinstance(result, dict):
            raise InputError(f"{origin}.results[{number}] is not a SARIF result.", "Run the scanner again.")
        statuses = {
            _text(member, "status").lower() or "accepted" for member in _items(result, "suppressions")
        }
        is_fault = _text(result, "kind").lower() not in ("pass", "notapplicable", "informational")
        if is_fault and statuses != {"accepted"} and _text(result, "baselineState").lower() != "absent":
            yield result


def _rules(run: Any) -> dict[str, Any]:
    components = [_at(run, "tool", "driver"), *_items(run, "tool", "extensions")]
    return {_text(rule, "id"): rule for component in components for rule in _items(component, "rules")}


def _failure(
    result: dict[str, Any],
    tool: str,
    run: Any,
    rules: dict[str, Any],
    paths: ProjectPaths,
    seen: Counter[str],
) -> CheckResult:
    indexed = _at(run, "tool", "driver", "rules", _number(result, "ruleIndex"))
    rule_id = _text(result, "ruleId") or _text(result, "rule", "id") or _text(indexed, "id") or "result"
    rule = rules.get(rule_id, indexed)
    message = _message(result, rule) or rule_id
    evidence = tuple(filter(None, (_place(member, run, paths) for member in _items(result, "locations"))))
    # No line number, so that the id survives edits above it.
    key = ":".join([tool, rule_id, *(place.path for place in evidence[:1]), digest(message)[:6]])
    seen[key] += 1
    advice = _text(result, "fixes", 0, "description", "text")
    tags = _items(rule, "properties", "tags")
    is_security = "security" in tags or _text(rule, "properties", "security-severity")
    return CheckResult(
        id=key if seen[key] == 1 else f"{key}#{seen[key]}",
        name=f"{tool} {rule_id}" + "".join(f" at {place.location}" for place in evidence[:1]),
        passed=False,
        output=f"help: {advice}" if advice else "",
        error=f"{rule_id} {message}",
        category="security_surface" if is_security else None,
        evidence=evidence,
        severity=_severity(result, rule),
        type="sarif",
        tool=tool,
    )


def _message(result: Any, rule: Any) -> str:
    template = (
        _text(result, "message", "text")
        or _text(rule, "messageStrings", _text(result, "message", "id"), "text")
        or _text(result, "message", "markdown")
        or _text(rule, "shortDescription", "text")
    )
    return re.sub(
        r"\{(\d{1,3})\}",
        lambda slot: _text(result, "message", "arguments", int(slot[1]))[:1000] or slot[0],
        template,
        count=20,
    )


def _severity(result: Any, rule: Any) -> Severity:
    score = _text(rule, "properties", "security-severity")
    if re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)?", score):
        return next(severity for least, severity in _SECURITY_SCORES if float(score) >= least)
    level = _text(result, "level") or _text(rule, "defaultConfiguration", "level")
    return _LEVELS.get(level.lower(), Severity.MEDIUM)


def _place(location: Any, run: Any, paths: ProjectPaths) -> Evidence | None:
    artifact, region = (_at(location, "physicalLocation", key) for key in ("artifactLocation", "region"))
    listed = _text(run, "artifacts", _number(artifact, "index"), "location", "uri")
    uri = unquote(_text(artifact, "uri") or listed)
    if not uri:
        return None
    path = paths.file(uri) or paths.shortened(uri).removeprefix("file://")
    lines = (_number(region, "startLine") or None, _number(region, "endLine") or None)
    return Evidence(path, *lines, snippet=_text(region, "snippet", "text"))


def _at(node: Any, *steps: str | int | None) -> Any:
    """What lies at that path, or None: nearly every part of SARIF is optional."""
    for step in steps:
        if isinstance(node, dict):
            node = node.get(step)
        elif isinstance(node, list) and isinstance(step, int) and step < len(node):
            node = node[step]
        else:
            return None
    return node


def _text(node: Any, *steps: str | int | None) -> str:
    value = _at(node, *steps)
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _number(node: Any, key: str) -> int | None:
    found = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", _text(node, key))
    return int(found[1]) if found else None


def _items(node: Any, *steps: str) -> list[Any]:
    value = _at(node, *steps)
    return value if isinstance(value, list) else []
