"""What became of stakeholders' new issues, for the terminal and as JSON."""

from typing import Any

from vcsdd.pipeline.text import count, some, visible
from vcsdd.render.feedback import feedback_json, render_feedback
from vcsdd.render.style import paint
from vcsdd.stakeholders.promotion import Synthesis
from vcsdd.stakeholders.render.terminal import conflict_json, render_conflict

_MOST_NUMBERS = 20


def synthesis_json(synthesis: Synthesis) -> dict[str, Any]:
    """Describe the findings and conflicts that the stakeholders' feedback gave."""
    return {
        "document": str(synthesis.document),
        "findings": [
            {"id": finding.id, "issue": item.number} for item, finding in synthesis.sorting.findings.items()
        ],
        "conflicts": [conflict_json(conflict) for conflict in synthesis.sorting.conflicts],
        "overruled": _overruled(synthesis),
        "closed": synthesis.closed,
        "deferred": synthesis.deferred,
        "left_open": [{"issue": number, "reason": why} for number, why in synthesis.left_open.items()],
        "feedback": synthesis.run and feedback_json(synthesis.run),
    }


def render_synthesis(synthesis: Synthesis) -> str:
    """Show what became of each item of the stakeholders' feedback."""
    sorting = synthesis.sorting
    facts = f"{count(len(sorting.findings), 'finding')}, {count(len(sorting.conflicts), 'conflict')}"
    outcomes = {
        "Set aside for the side that you accepted": _overruled(synthesis),
        "Labelled deferred": synthesis.deferred,
        "Labelled incorporated, and closed": synthesis.closed,
    }
    lines = [
        f"{outcome}: {some([f'#{number}' for number in numbers], _MOST_NUMBERS)}"
        for outcome, numbers in outcomes.items()
        if numbers
    ]
    lines += (f"#{number} stays open: {why}." for number, why in synthesis.left_open.items())
    blocks = [
        paint(f"New feedback on {synthesis.document}, for {synthesis.target.name}: {facts}", "bold"),
        render_feedback(synthesis.run) if synthesis.run and synthesis.run.findings else "",
        visible("\n".join(lines)),
        *map(render_conflict, sorting.conflicts),
        "A person must choose: run this again with --accept NUMBER." if sorting.conflicts else "",
    ]
    return "\n\n".join(filter(None, blocks))


def _overruled(synthesis: Synthesis) -> list[int]:
    return sorted({item.number for rivals in synthesis.sorting.overruled.values() for item in rivals})
