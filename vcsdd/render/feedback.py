"""A feedback run, for a terminal, as JSON, or as an agent's work order."""

from dataclasses import asdict
from textwrap import indent
from typing import Any

from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.feedback.records import NO_TEST_WAS_RUN, FailureAnalysis
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.text import count, some, visible
from vcsdd.referee.gaps import NextStep
from vcsdd.render.amendments import amendment_json, render_amendments
from vcsdd.render.style import labelled, paint, paint_diff, paint_level, render_step

_TITLE = "Feedback Analysis"
_MOST_IDS = 15


def work_order(run: FeedbackRun, agent_format: str) -> str:
    """Write the instructions that a coding agent gets from a feedback run."""
    from vcsdd.feedback.formatter import SuggestionFormatter

    return SuggestionFormatter().format(run.analysis, agent_format, run.situation)


def feedback_json(run: FeedbackRun) -> dict[str, Any]:
    """Build what `vcsdd feedback --format json` prints."""
    analysis, routing = run.analysis, run.routing
    return {
        "feature": run.target.name,
        "phase": run.phase,
        "paused": bool(run.pause),
        "dry_run": run.options.dry_run,
        "review": run.review.review if run.review else None,
        "analyzer": analysis.analyzer,
        "model": analysis.model,
        "summary": run.pause or analysis.summary,
        "estimated_effort": analysis.estimated_effort,
        "total_cost": analysis.total_cost,
        "cost_known": analysis.cost_known,
        "escalation": run.escalation,
        "no_test_run": run.has_run_no_test,
        "open_findings": len(run.findings),
        "failures": [_failure_json(failure, run.undefined_ids(failure)) for failure in analysis.failures],
        "routing": routing
        and {"from": routing.from_phase, "to": routing.to_phase, "by_phase": routing.by_phase},
        "amendments": [amendment_json(preview) for preview in run.amendments],
        "stale": run.stale,
        "next": run.next_step.command if run.next_step else None,
    }


def _failure_json(failure: FailureAnalysis, undefined_ids: list[str]) -> dict[str, Any]:
    amendment = failure.spec_amendment
    return {
        "check_name": failure.check_name,
        "root_cause": failure.root_cause,
        "suggestion": failure.suggestion,
        "category": failure.category,
        "severity": failure.severity,
        "affected_tasks": failure.affected_tasks,
        "spec_amendment": amendment
        and {key: getattr(amendment, key) for key in ("target_file", "section", "action", "content")},
        "requirements": failure.requirements,
        "unknown_ids": undefined_ids,
        "locations": failure.locations,
        "suspects": [asdict(suspect) for suspect in failure.suspects],
        "located_by": failure.located_by,
        "located_note": failure.located_note,
        "fix": failure.fix and asdict(failure.fix),
    }


def render_feedback(run: FeedbackRun) -> str:
    """Show a feedback run in the terminal: its failures, amendments and route."""
    notes = _notes_by_key(run)
    blocks = [
        f"{paint(_TITLE, 'bold')}\n{'=' * len(_TITLE)}",
        _inputs(run),
        *(_failure(failure, notes, run.undefined_ids(failure)) for failure in run.analysis.failures),
        _totals(run),
        _routing(run),
        _amendments(run),
        _ending(run),
    ]
    return "\n\n".join(filter(None, blocks))


def _inputs(run: FeedbackRun) -> str:
    lines = []
    if run.report:
        failed = len(run.report.failures)
        lines.append(f"Checks: {len(run.report.results) - failed} passed, {failed} failed")
    if review := run.review:
        findings = count(len(review.findings), "finding")
        if review.verdict is Verdict.PASS:
            findings += ", advisory" if review.findings else ""
        elif not review.findings:
            findings += "; routed on its summary"
        verdict = paint_level(review.verdict, review.verdict)
        lines.append(f"Review: {visible(review.review)} ({review.kind}, {verdict}, {findings})")
        lines += (labelled("Note", note) for note in review.notes)
    return "\n".join(lines)


def _notes_by_key(run: FeedbackRun) -> dict[str, str]:
    """When each analysed failure is due."""
    if run.phase is None:
        return {}
    analysed = {key for failure in run.analysis.failures for key in failure.keys}
    notes = dict.fromkeys(run.expected, "expected to fail before phase 2b")
    for tracked in run.findings:
        if tracked.route and tracked.key in analysed:
            notes[tracked.key] = f"{'later, in ' * run.phase.before(tracked.route)}phase {tracked.route}"
    return notes


def _failure(failure: FailureAnalysis, notes: dict[str, str], undefined_ids: list[str]) -> str:
    note = next((notes[key] for key in failure.keys if key in notes), "")
    headline = (
        f"{paint_level(failure.severity.upper(), failure.severity)}  {paint(failure.check_name, 'bold')}"
    )
    change = failure.spec_amendment
    facts = {
        "Root cause": failure.root_cause,
        "Where": some(failure.locations, 3),
        "Fix": failure.suggestion,
        "Requirements": ", ".join(failure.requirements),
        "Cited, but not defined in the spec": some(undefined_ids, _MOST_IDS),
        "Affected tasks": ", ".join(failure.affected_tasks),
        "Amendment": f"{change.action.capitalize()} {change.target_file} section {change.section}"
        if change
        else "",
    }
    lines = [labelled(label, fact) for label, fact in facts.items() if fact]
    if failure.suspects:
        lines.append(f"  Suspects, {failure.how_located}:")
        lines += (
            f"    {number}. {visible(str(suspect))}" for number, suspect in enumerate(failure.suspects, 1)
        )
    if fix := failure.fix:
        lines.append(labelled("Tried", fix.verdict))
        lines += [indent(paint_diff(fix.advised_diff), "    ")] if fix.advised_diff else []
    return "\n".join([headline + (f"  {paint(f'({note})', 'dim')}" if note else ""), *lines])


def _totals(run: FeedbackRun) -> str:
    analysis = run.analysis
    lines = [labelled("Summary", analysis.summary, indent=0)]
    if run.has_run_no_test:
        lines.append(NO_TEST_WAS_RUN)
    notes = dict.fromkeys(failure.located_note for failure in analysis.failures if failure.located_note)
    lines += (labelled("Why the code was read, not run", note, indent=0) for note in notes)
    if analysis.omitted:
        lines.append(f"Shown: the first {len(analysis.failures)}; feedback.max_suggestions sets how many")
    if analysis.failures:
        lines.append(f"Estimated effort: {analysis.estimated_effort}")
    if analysis.analyzer == "llm":
        cost = f"${analysis.total_cost:.4f}" if analysis.cost_known else "unknown"
        saved = "none, from the saved analysis" if analysis.reused else cost
        lines.append(f"Model: {visible(analysis.model or 'llm.command')} (cost: {saved})")
    if proposed := sum(preview.status == "proposed" for preview in run.amendments):
        held = sum(preview.would_be_held for preview in run.amendments)
        advice = f" ({held} will be held without --allow-weakening)" if held else " (use --apply to apply)"
        hint = "" if run.pause or run.options.apply else advice
        lines.append(f"Amendments: {proposed} proposed{hint}")
    return "\n".join(lines)


def _routing(run: FeedbackRun) -> str:
    if run.routing is None:
        return ""
    path, end = run.routing.path, run.routing.to_phase
    move = " -> ".join(path) if len(path) > 1 else f"stays at {end}"
    by_phase = (
        f"  {phase:<3} {visible(some(ids, _MOST_IDS))}" for phase, ids in run.routing.by_phase.items()
    )
    return "\n".join([f"Routing: {paint(move, 'bold')} ({end.label})", *by_phase])


def _amendments(run: FeedbackRun) -> str:
    if not run.amendments:
        return ""
    stale = "".join(f"\n  {visible(line)}" for line in run.stale)
    amendments = render_amendments(run.amendments, is_paused=bool(run.pause))
    return amendments + (f"\n\nMade stale by this change:{stale}" if stale else "")


def _ending(run: FeedbackRun) -> str:
    lines = [paint(run.pause, "bold", "red")] if run.pause else []
    if run.escalation:
        lines.append(f"Escalation: {visible(run.escalation)}")
    if run.options.dry_run:
        lines.append("Dry run: nothing was written.")
    elif step := run.next_step:
        lines.append(render_step(NextStep("A person decides.", step.command) if run.pause else step))
    return "\n".join(lines)
