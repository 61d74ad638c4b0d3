"""Amendments and their log, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.render.style import labelled, paint, paint_diff
from vcsdd.specs.amend import PAST_TENSE, AmendmentPreview, AmendmentStatus
from vcsdd.specs.log import AmendmentRun, LoggedAmendment

_QUOTE_WIDTH = 300
_INDENT = 6
_MOST_PLACES = 10


def render_amendments(previews: Sequence[AmendmentPreview], is_paused: bool = False) -> str:
    """A preview of each amendment or, once they were applied, what became of each. Empty for none."""
    if not previews:
        return ""
    tally = Counter(preview.status for preview in previews)
    applied, held = tally[AmendmentStatus.APPLIED], tally[AmendmentStatus.HELD]
    if tally[AmendmentStatus.PROPOSED]:
        title, advice = "Proposed amendments:", _how_to_apply(previews, is_paused)
    else:
        title = f"Applied {applied} amendment(s), skipped {len(previews) - applied - held}"
        title += f", held {held}" if held else ""
        advice = "Read what is held, and use --allow-weakening if it is right." if held else ""
    entries = [_entry(number, preview) for number, preview in enumerate(previews, 1)]
    return "\n".join([paint(title, "bold"), *entries, *(["", advice] if advice else [])])


def _how_to_apply(previews: Sequence[AmendmentPreview], is_paused: bool) -> str:
    if is_paused:
        return "Nothing can be applied while the feature is paused."
    held = sum(preview.needs_permission for preview in previews)
    if not held:
        return "Use --apply to apply these amendments."
    return (
        f"With --apply alone, {count(held, 'amendment')} will be held for weakening the spec. "
        "Read the change, and add --allow-weakening if it is right."
    )


def _entry(number: int, preview: AmendmentPreview) -> str:
    amendment, status = preview.amendment, preview.status
    place = visible(preview.place)
    action = visible(one_line(amendment.action, 20).upper())
    if status.is_skipped:
        return f"  {paint('[SKIP]', 'yellow')} {action} {place}: {visible(preview.reason)}"
    if status is AmendmentStatus.APPLIED:
        lines = [f"  {paint('[OK]', 'green')} {PAST_TENSE[amendment.action]} {place}"]
    else:
        tag = paint("[HELD]", "yellow") if status is AmendmentStatus.HELD else f"[{number}]"
        quoted = {"Current": preview.current, "Proposed": preview.proposed}
        lines = [f"  {tag} {action} {place}"]
        lines += (
            labelled(label, f'"{one_line(text, _QUOTE_WIDTH)}"', _INDENT)
            for label, text in quoted.items()
            if text
        )
    if preview.weakens:
        lines.append(labelled(paint("Weakens the spec", "bold", "yellow"), preview.reason, _INDENT))
    if preview.would_be_held:
        lines.append(
            labelled(paint("Will be held", "bold", "yellow"), "It needs --allow-weakening.", _INDENT)
        )
    if preview.also_in:
        places = some(list(preview.also_in), _MOST_PLACES)
        lines.append(labelled(paint("Also mentioned, and not changed, in", "yellow"), places, _INDENT))
    return "\n".join([*lines, _hunk(preview.diff)])


def _hunk(diff: str) -> str:
    """Without the two lines that name the file, which the entry has done."""
    margin = " " * _INDENT
    return margin + paint_diff(diff.split("\n", 2)[-1]).replace("\n", f"\n{margin}")


def amendment_json(preview: AmendmentPreview) -> dict[str, Any]:
    """Describe one amendment and what became of it.

    `status` is proposed, applied, held or skipped; `skipped_as` tells the kinds of skipping apart.
    """
    amendment, status = preview.amendment, preview.status
    return {
        "target_file": amendment.target_file,
        "section": amendment.section,
        "action": amendment.action,
        "status": "skipped" if status.is_skipped else status.value,
        "skipped_as": status.value if status.is_skipped else None,
        "weakens": preview.weakens,
        "would_be_held": preview.would_be_held,
        "also_in": preview.also_in,
        "reason": preview.reason,
        "requirement": preview.requirement,
        "current": preview.current,
        "proposed": preview.proposed,
        "diff": preview.diff,
    }


def render_log(runs: Sequence[AmendmentRun], with_diffs: bool = False) -> str:
    """Newest first, as git has it."""
    return "\n\n".join(render_run(run, with_diffs) for run in reversed(runs)) or "No amendments yet."


def render_run(run: AmendmentRun, with_diffs: bool = False) -> str:
    """Show one logged run of amendments in the terminal."""
    undone = f", undone {run.undone_at}" if run.undone_at else ""
    lines = [
        paint(run.id, "yellow") + visible(f"  {run.at}  {count(len(run.amendments), 'amendment')}{undone}")
    ]
    for amendment in run.amendments:
        lines += [_logged(amendment), *([_hunk(amendment.diff)] if with_diffs else [])]
    return "\n".join(lines)


def _logged(amendment: LoggedAmendment) -> str:
    line = one_line(f"{PAST_TENSE.get(amendment.action)} {amendment.target_file} > {amendment.section}")
    return f"  {visible(line)}" + (paint(" (weakens)", "yellow") if amendment.weakens else "")


def run_json(run: AmendmentRun) -> dict[str, Any]:
    """Describe one logged run of amendments, without the data that undoes it."""
    return run.model_dump(exclude={"format", "reversals"})
