"""Markdown for a pull request's comment or a step summary."""

from collections.abc import Sequence
from urllib.parse import quote

from vcsdd.feedback.annotations import AnnotatedFinding
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.pipeline.text import count, fenced, one_line, some, visible
from vcsdd.render.ci.wording import grade, shown_diff, tally
from vcsdd.render.markdown import code_span, prose

# GitHub refuses a comment of over 65,536 characters.
MAX_COMMENT_BYTES = 65_000
_MOST_LISTED = 20
_ROOM_FOR_OMISSION = 200


def comment(
    run: FeedbackRun, findings: Sequence[AnnotatedFinding], max_bytes: int = MAX_COMMENT_BYTES
) -> str:
    """The first line names the feature, so that a script can find the comment and update it."""
    opening, closing = _opening(run), _closing(run)
    room = max_bytes - _ROOM_FOR_OMISSION - sum(len(block.encode()) + 2 for block in (*opening, *closing))
    shown = []
    for block in map(_finding, findings):
        room -= len(block.encode()) + 2
        if room < 0:
            break
        shown.append(block)
    if left := len(findings) - len(shown):
        shown.append(f"There is no room for {count(left, 'more finding')}. `--format sarif` lists them all.")
    return "\n\n".join([*opening, *shown, *closing]) + "\n"


def _opening(run: FeedbackRun) -> list[str]:
    name = run.target.name
    facts = []
    if run.report:
        failed = len(run.report.failures)
        expected = " (expected before phase 2b)" if run.expected else ""
        facts.append(f"- Checks: {len(run.report.results) - failed} passed, {failed} failed{expected}")
    if review := run.review:
        facts.append(f"- Review: {review.kind}, {review.verdict}, in {code_span(review.review)}")
    if run.routing and len(run.routing.path) > 1:
        verb = "would move" if run.options.dry_run else "moved"
        facts.append(f"- Phase: {verb} {' → '.join(run.routing.path)} ({run.routing.to_phase.label})")
    elif run.phase:
        facts.append(f"- Phase: {run.phase} ({run.phase.label})")
    if run.escalation:
        facts.append(f"- Escalation: {code_span(run.escalation)}")
    blocks = [
        f"<!-- vcsdd:{quote(name, errors='replace')} -->\n## vcsdd: {prose(name)}",
        f"> **{prose(run.pause)}**" if run.pause else "",
        f"**{tally(run)}**",
        "\n".join(facts),
    ]
    return list(filter(None, blocks))


def _finding(finding: AnnotatedFinding) -> str:
    lines = [f"### {prose(finding.id)} ({grade(finding)})", ""]
    for annotation in finding.annotations[:_MOST_LISTED]:
        places = some([code_span(place.location) for place in (annotation.place, *annotation.related)])
        lines.append(f"- {places}: {prose(annotation.message)}")
    if (more := len(finding.annotations) - _MOST_LISTED) > 0:
        lines.append(f"- and {more} more")
    facts = {
        "Cause": finding.cause,
        "Fix": finding.advice,
        "Requirements": some(list(finding.requirements), _MOST_LISTED),
    }
    lines += (f"- **{label}:** {prose(fact)}" for label, fact in facts.items() if fact)
    for fix in finding.fixes:
        lines.append(f"- **Tried:** {prose(fix.verdict)}")
        lines += ["", fenced(visible(diff), "diff"), ""] if (diff := shown_diff(fix)) else []
    return "\n".join(lines).rstrip()


def _closing(run: FeedbackRun) -> list[str]:
    blocks = []
    if run.amendments:
        lines = []
        for preview in run.amendments[:_MOST_LISTED]:
            change = preview.amendment
            what = one_line(f"{change.action} {change.section} in {change.target_file}", 200)
            flag = " **It weakens the spec.**" if preview.weakens else ""
            flag += " It will be held without `--allow-weakening`." if preview.would_be_held else ""
            lines.append(f"- {preview.status.capitalize()}: {prose(what)}.{flag}")
        blocks += [f"### Amendments ({len(run.amendments)})", "\n".join(lines)]
    if run.options.dry_run and not run.pause and (run.routing or run.amendments):
        blocks.append(f"**Next:** {code_span(f'vcsdd feedback {run.target.argument}')}")
    elif run.next_step and run.next_step.command:
        advice = "A person decides." if run.pause else prose(one_line(run.next_step.advice, 500))
        blocks.append(f"**Next:** {advice} {code_span(run.next_step.command)}")
    return blocks
