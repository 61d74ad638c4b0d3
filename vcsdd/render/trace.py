"""The requirement matrix, one requirement's standing, and the impact of a change."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from vcsdd.evidence.impact import Changes
from vcsdd.evidence.standings import Link, Standing
from vcsdd.evidence.trace import Stray, Trace
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.render.link import broken_link_lines
from vcsdd.render.style import paint, paint_level

_MOST_STRAYS = 10
_HEADINGS = ("Requirement", "Status", "Evidence", "Tasks", "Checks", "Tests", "Code", "Findings", "Title")
_MEANINGS = {
    "none": "nothing that is linked passes now",
    "hollow": "it passes, and cannot tell right from wrong",
    "passes": "it passes, and has not been seen to catch wrong code",
    "red": "a test failed against the code as it was before, and passes now",
    "mutants": "a test passes and caught a mutant",
}
_COLOURS = {"passed": "green", "failed": "red", "stale": "yellow"}


def trace_to_json(trace: Trace, shown: list[Standing], changes: Changes | None) -> dict[str, Any]:
    """Build what `vcsdd trace --format json` prints."""
    document = {
        "feature": trace.feature,
        "percent_verified": _percent(trace),
        "requirements": [_standing_to_json(standing) for standing in shown],
        "unknown_ids": [asdict(stray) for stray in trace.unknown_ids],
        "ambiguous_ids": [asdict(stray) for stray in trace.ambiguous_ids],
        "broken_links": [link._asdict() for link in trace.broken_links],
    }
    if changes:
        document["changes"] = {
            "since": changes.ref,
            "requirements": changes.requirements,
            "also_in": changes.also_in,
        }
        document["impact"] = changes.impact._asdict()
    return document


def _standing_to_json(standing: Standing) -> dict[str, Any]:
    return {
        "id": standing.id,
        "title": standing.title,
        "location": standing.location,
        "status": standing.status,
        "evidence": standing.evidence,
        "proved": standing.is_proved,
        "survivors": standing.survived,
        "waived": standing.waiver is not None,
        "criteria": [{"id": criterion, "tests": tests} for criterion, tests in standing.criteria.items()],
        "tasks": [task.label for task in standing.tasks],
        "checks": [verifier.id for verifier in standing.checks],
        "tests": [verifier.id for verifier in standing.tests],
        "code": standing.code,
        "executed": [{"function": name, "location": place} for place, name in standing.executed.items()],
        "findings": [tracked.finding.id for tracked in standing.open_findings],
        "outcomes": {verifier.id: verifier.outcome for verifier in (*standing.checks, *standing.tests)},
        "beads": [bead._asdict() for bead in standing.beads],
    }


def render_matrix(trace: Trace, argument: str, width: int) -> str:
    """Show the requirements as a table of their status and links.

    `argument` names the target in a suggested command. Titles are cut to fit `width`.
    """
    rows = [_HEADINGS, *map(_row, trace.requirements)]
    widths = [max(len(row[column]) for row in rows) for column in range(len(_HEADINGS) - 1)]
    room = width - sum(widths) - 2 * len(widths)
    lines = []
    for row in rows:
        cells = [cell.ljust(size) for cell, size in zip(row, widths, strict=False)]
        cells += [visible(one_line(row[-1], room))] if room >= len(_HEADINGS[-1]) else []
        if row is _HEADINGS:
            lines.append(paint("  ".join(cells).rstrip(), "bold"))
        else:
            lines.append("  ".join([cells[0], paint_level(cells[1], row[1]), *cells[2:]]).rstrip())
    lines += ["", paint(_tally(trace), "bold"), *_evidence_notes(trace), *_advice(trace, argument)]
    lines += _strays("Cited, but not defined:", trace.unknown_ids)
    lines += _strays("Not credited, since another spec has the same id:", trace.ambiguous_ids)
    if trace.ambiguous_ids:
        lines.append(visible(f"Add the comment `Feature: {trace.feature}` to the files that mean this spec."))
    return "\n".join([*lines, *broken_link_lines(trace.broken_links)])


def _row(standing: Standing) -> tuple[str, ...]:
    def share(done: int, total: int) -> str:
        return f"{done}/{total}" if total else "-"

    return (
        visible(standing.id),
        standing.status,
        standing.evidence + (", waived" if standing.waiver else ""),
        share(sum(task.done for task in standing.tasks), len(standing.tasks)),
        *(
            share(sum(verifier.outcome == "passed" for verifier in run), len(run))
            for run in (standing.checks, standing.tests)
        ),
        str(len(standing.code) or "-"),
        str(len(standing.open_findings) or "-"),
        standing.title if standing.title != standing.id else "",
    )


def _percent(trace: Trace) -> float:
    """Rounded down, so that 100 means all."""
    return math.floor(round(trace.percent_verified * 10, 6)) / 10


def _tally(trace: Trace) -> str:
    statuses = Counter(standing.status for standing in trace.requirements)
    total = count(len(trace.requirements), "requirement")
    others = "".join(
        f", {statuses[unverified]} {unverified}"
        for unverified in ("failing", "stale", "untested")
        if statuses[unverified]
    )
    return f"{trace.feature}: {statuses['verified']} of {total} verified ({_percent(trace):g}%){others}"


def _evidence_notes(trace: Trace) -> Iterator[str]:
    standings = trace.requirements
    if any(standing.status == "verified" for standing in standings):
        proved = sum(standing.is_proved for standing in standings)
        if proved:
            survived = count(
                sum(standing.survived for standing in standings if standing.is_proved), "survivor"
            )
            yield f"{proved} proved by a test that has been seen to catch wrong code, with {survived}."
        elif not any(standing.evidence in ("red", "mutants") for standing in standings):
            yield "No test has been seen to catch wrong code yet: `vcsdd mutate` tries some."
    if doubted := [standing.id for standing in standings if standing.doubts]:
        yield f"Not proved while the code may be fitted to its tests: {some(doubted)}."
    if hollow := [standing.id for standing in standings if standing.evidence == "hollow"]:
        yield visible(f"Hollow, as what passes cannot tell right from wrong: {some(hollow)}. --id shows why.")
    for standing in standings:
        untested = [criterion for criterion, tests in standing.criteria.items() if not tests]
        if untested and standing.tests:
            share = f"{len(standing.criteria) - len(untested)} of {len(standing.criteria)}"
            yield visible(f"{standing.id}: {share} criteria have a test. None cites {some(untested)}.")


def _advice(trace: Trace, argument: str) -> Iterator[str]:
    outcomes = {
        verifier.outcome
        for standing in trace.requirements
        for verifier in (*standing.checks, *standing.tests)
    }
    verify = visible(f"`vcsdd verify {argument}`")
    if not outcomes:
        if not trace.ambiguous_ids:
            yield "Nothing cites a requirement. Put its id in a test's name or comment, or in a check's tags."
            yield visible(f"`vcsdd link {argument}` suggests existing tests, and links them without an edit.")
    elif not trace.results.runs:
        yield f"Nothing has been run yet: {verify} records results."
    elif "stale" in outcomes and any(standing.changes for standing in trace.requirements):
        yield f"Stale requirements changed after they were tested. Update their tests, then run {verify}."
        confirm = visible(f"`vcsdd link {argument} --confirm ID --reason TEXT`")
        yield f"If the tests still hold as they are, a person runs {confirm}."
    elif "stale" in outcomes:
        yield f"Stale results are for code or tests that have since changed: {verify} renews them."
    elif trace.measurement and not trace.is_measured:
        yield visible(f"{trace.mutation_summary} `vcsdd mutate {argument}` runs them again.")
    elif "passed early" in outcomes:
        yield "What passed before phase 2b verifies nothing yet, since it may predate the requirement."
    elif any(test.outcome == "not run" for standing in trace.requirements for test in standing.tests):
        yield "Some tests have no result. Have a check list every test, as a `{junit}` report does."


def _strays(heading: str, strays: list[Stray]) -> Iterator[str]:
    places: dict[tuple[str, str], list[str]] = {}
    for stray in strays:
        places.setdefault((stray.id, stray.hint), []).append(stray.location)
    if places:
        yield f"\n{paint(heading, 'yellow')}"
    for (name, hint), locations in list(places.items())[:_MOST_STRAYS]:
        yield visible(f"  {name}  {some(locations, 3)}  {hint}".rstrip())
    if len(places) > _MOST_STRAYS:
        yield f"  and {len(places) - _MOST_STRAYS} more; --format json lists them all"


def render_standing(standing: Standing) -> str:
    """Show one requirement with everything that is linked to it."""
    title = f": {standing.title}" if standing.title != standing.id else ""
    parts = {
        "Evidence": list(_evidence(standing)),
        "Tasks": [
            visible(f"[{'x' if task.done else ' '}] {task.label}: {task.title}") for task in standing.tasks
        ],
        "Checks": list(map(_verifier, standing.checks)),
        "Tests": list(map(_verifier, standing.tests)),
        "Code": [_code(place, standing.executed.get(place)) for place in standing.code],
        "Findings": list(map(_finding, standing.findings)),
    }
    if standing.criteria:
        parts["Criteria"] = [
            f"{visible(criterion)}  {visible(some(tests, 3)) or paint('no test', 'dim')}"
            for criterion, tests in standing.criteria.items()
        ]
    if standing.beads:
        parts["Beads"] = [
            visible(one_line(f"{bead.id} {bead.type} {bead.subject} ({bead.status}) {bead.path}"))
            for bead in standing.beads
        ]
    lines = [
        f"{paint(standing.id + title, 'bold')}  {paint_level(standing.status, standing.status)}",
        paint(standing.location, "cyan"),
        "",
    ]
    for heading, items in parts.items():
        for number, item in enumerate(items or [paint("none", "dim")]):
            lines.append(f"{'' if number else heading:<10}{item}")
    return "\n".join(lines)


def _evidence(standing: Standing) -> Iterator[str]:
    opening = "proved, as " if standing.is_proved else ""
    yield f"{standing.evidence_text}: {opening}{_MEANINGS[standing.evidence]}"
    yield from (visible(f"accepts {mutant.diff}") for mutant in standing.survivors)
    yield from (visible(f"since it was tested, {change}") for change in standing.changes)
    if waiver := standing.waiver:
        yield visible(one_line(f"waived by {waiver.by}: {waiver.reason}"))


def _finding(tracked: TrackedFinding) -> str:
    finding = tracked.finding
    return visible(
        f"{finding.id} ({finding.severity}, {tracked.status}): {one_line(finding.description, 100)}"
    )


def _code(place: str, function: str | None) -> str:
    return paint(place, "cyan") + (f"  its tests execute {visible(function)}" if function else "")


def _verifier(verifier: Link) -> str:
    note = verifier.location if verifier.decides else "this requirement's own tests decide"
    if verifier.decides and verifier.evidence != "none":
        note = f"{note}  {verifier.evidence}".strip()
    outcome = paint(f"{verifier.outcome:<7}", _COLOURS.get(verifier.outcome, "dim"))
    return f"{outcome}  {visible(verifier.id)}" + (f"  {paint(note, 'dim')}" if note else "")


def render_changes(changes: Changes, trace: Trace) -> str:
    """Show which requirements a change touches, and their status."""
    statuses = {standing.id: standing.status for standing in trace.requirements}
    amount = count(len(changes.requirements), "requirement") if changes.requirements else "no requirement"
    lines = [paint(f"{trace.feature}: {amount} changed since {changes.ref}", "bold")]
    for name, change in changes.requirements.items():
        status = f"  {paint_level(statuses[name], statuses[name])}" if name in statuses else ""
        lines.append(f"  {change:<8}  {visible(name)}{status}")
    for kind, names in changes.impact._asdict().items():
        lines += (
            ["", paint(f"Stale {kind}:", "yellow"), *(f"  {visible(name)}" for name in names)]
            if names
            else []
        )
    if changes.also_in:
        lines += [
            "",
            paint("Also mentioned in:", "yellow"),
            *(f"  {visible(place)}" for place in changes.also_in),
        ]
    return "\n".join(lines if changes.impact or changes.also_in else [*lines, "Nothing is made stale."])
