"""The results of the commands that move or decide on a feature."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from vcsdd.pipeline.text import count, visible
from vcsdd.referee.gaps import Gap
from vcsdd.render.style import labelled, paint, render_step

if TYPE_CHECKING:
    from vcsdd.referee.advance import Advance
    from vcsdd.referee.decisions import Decided

_MOST_WARNINGS = 20


def render_move(result: "Advance") -> str:
    """Show a move that was made, with what its gate saw."""
    title = paint(f"{result.feature}: {result.source} -> {result.target.titled}", "bold", "green")
    return "\n".join([title, *map(visible, result.notes), *render_warnings(result.warnings)])


def render_refusal(result: "Advance") -> str:
    """Show what a gate still lacks."""
    move = f"{result.source} -> {result.target.titled}"
    title = f"{result.feature} cannot move {move}: {count(len(result.gaps), 'thing')} missing."
    return "\n".join(
        [paint(title, "bold", "red"), render_gaps(result.gaps), *render_warnings(result.warnings)]
    )


def render_warnings(warnings: Sequence[Gap]) -> list[str]:
    """A line for each warning. Only the first of a kind shows its fix, since the others' are like it."""
    lines, explained = [], set()
    for warning in warnings[:_MOST_WARNINGS]:
        lines.append(f"  {paint('Warning:', 'yellow')} {visible(warning.problem)}")
        if warning.fix and warning.code not in explained:
            lines.append(labelled("Fix", warning.fix, indent=4))
            explained.add(warning.code)
    if len(warnings) > _MOST_WARNINGS:
        lines.append(
            f"  And {count(len(warnings) - _MOST_WARNINGS, 'more warning')}; --format json lists all."
        )
    return lines


def render_gaps(gaps: Sequence[Gap]) -> str:
    """List what is missing, each with its fix."""
    return "\n".join(f"  - {visible(gap.problem)}\n{labelled('Fix', gap.fix, indent=4)}" for gap in gaps)


def advance_json(result: "Advance") -> dict[str, Any]:
    """Build what `vcsdd advance --format json` prints."""
    return {
        "feature": result.feature,
        "advanced": not result.gaps,
        "from": result.source,
        "to": result.target,
        "phase": result.source if result.gaps else result.target,
        "missing": [gap.as_json() for gap in result.gaps],
        "notes": result.notes,
        "warnings": [warning.as_json() for warning in result.warnings],
        "next": result.next_step.command,
    }


def render_decided(decided: "Decided") -> str:
    """Show the outcome of a person's decision, and the next step."""
    return f"{paint(decided.outcome, 'bold')}\n{render_step(decided.next_step)}"


def decided_json(decided: "Decided") -> dict[str, Any]:
    """Describe the outcome of a person's decision, and the next command."""
    step = decided.next_step
    return {
        "feature": decided.feature,
        "phase": decided.phase,
        "outcome": decided.outcome,
        "next": step.command,
    }
