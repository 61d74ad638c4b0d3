"""A verification report, for a terminal or as JUnit XML."""

from pathlib import Path
from xml.etree import ElementTree

from vcsdd.codebase.diagnostics.record import Diagnostic
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.pipeline.text import count, some, visible
from vcsdd.render.style import paint

_MOST_CAUSES = 8
_MARGIN = " " * 6


def render_verify(report: VerifyReport, root: Path) -> str:
    """Show each check's outcome, with the reasons for those that failed."""
    lines, paths = [], ProjectPaths(root)
    for result in report.results:
        lines.append(_headline(result))
        if not result.passed:
            lines += (_MARGIN + line for line in _reasons(result, paths))
    failed = len(report.failures)
    optional = sum(not result.required for result in report.failures)
    tally = f"{len(report.results) - failed} passed, {failed} failed"
    tally += (f" ({optional} optional)" if optional else "") + (
        f", {report.skipped} not run" if report.skipped else ""
    )
    colour = "green" if report.all_required_passed else "red"
    return "\n".join([*lines, "", paint(f"{report.spec_name}: {tally}", "bold", colour)])


def _headline(result: CheckResult) -> str:
    word, colour = ("PASS", "green") if result.passed else ("FAIL", "red" if result.required else "yellow")
    notes = ([result.id] if result.id != result.name else []) + ([] if result.required else ["optional"])
    if passed := sum(test.outcome == "passed" for test in result.tests):
        notes.append(f"{count(passed, 'test')} passed")
    if flaky := [test.name for test in result.tests if test.is_flaky]:
        notes.append(f"flaky: {some(flaky, 3)}")
    notes.append(f"{result.duration_ms / 1000:.1f} s")
    return f"{paint(word, 'bold', colour)}  {visible(result.name)} " + paint(f"({', '.join(notes)})", "dim")


def _reasons(result: CheckResult, paths: ProjectPaths) -> list[str]:
    if result.type != "command":
        return visible(result.error).split("\n")
    causes: dict[str, list[Diagnostic]] = {}
    for diagnostic in diagnose(result, paths.root, paths):
        causes.setdefault(diagnostic.cause, []).append(diagnostic)
    lines = [line for alike in list(causes.values())[:_MOST_CAUSES] for line in _cause(alike)]
    if len(causes) > _MOST_CAUSES:
        lines.append(paint(f"and {len(causes) - _MOST_CAUSES} more; --format json has the output", "dim"))
    return lines


def _cause(alike: list[Diagnostic]) -> list[str]:
    first = alike[0]
    place = "".join(f"{paint(place.location, 'cyan')}: " for place in first.places[:1])
    others = f" and {len(alike) - 1} more" if len(alike) > 1 else ""
    where = f"in {first.test}{others}" if first.test else others.strip()
    lines = [place + visible(first.message) + (" " + paint(f"({where})", "dim") if where else "")]
    if first.kind in ("unknown", "timeout"):
        lines += (
            paint(f"| {line}", "dim") for line in first.excerpt.split("\n") if line not in first.message
        )
    return lines


def render_junit(report: VerifyReport) -> str:
    """One case for each check. An optional failure is a skip, so that CI agrees with the exit code."""
    required = sum(result.required for result in report.failures)
    totals = {
        "name": _xml_text(report.spec_name),
        "tests": str(len(report.results)),
        "failures": str(required),
        "errors": "0",
        "skipped": str(len(report.failures) - required),
    }
    suites = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(suites, "testsuite", totals)
    for result in report.results:
        name, seconds = _xml_text(result.name), f"{result.duration_ms / 1000:.3f}"
        owner = _xml_text(f"{report.spec_name}/{result.id}")
        case = ElementTree.SubElement(suite, "testcase", classname=owner, name=name, time=seconds)
        if not result.passed:
            tag, label = ("failure", "") if result.required else ("skipped", "Optional check failed. ")
            fault = ElementTree.SubElement(case, tag, message=label + _xml_text(result.error))
            fault.text = _xml_text(result.output or result.error)
    ElementTree.indent(suites)
    # ASCII, so that the declaration holds whatever the terminal's encoding.
    body = ElementTree.tostring(suites, "unicode").encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def _xml_text(text: str) -> str:
    return visible(text).replace("\ufffe", "").replace("\uffff", "")
