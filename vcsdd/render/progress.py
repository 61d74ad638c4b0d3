"""What `vcsdd advance` did, over one gate or several."""

from dataclasses import asdict, replace
from typing import Any

from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, some, visible
from vcsdd.referee.advance import Advance, Progress
from vcsdd.referee.assessment import COMPLETE
from vcsdd.render.moves import advance_json, render_gaps, render_move, render_refusal
from vcsdd.render.style import render_step


def render_progress(name: str, progress: Progress) -> str:
    """Show each move and commit, and then what is missing or what comes next."""
    lines = [render_move(move) for move in progress.moves]
    lines += (
        visible(f"Committed {count(len(made.files), 'file')} as {made.commit}, tagged {made.tag}.")
        for made in progress.commits
    )
    if progress.commits and (left_out := progress.commits[-1].left_out):
        lines.append(visible(f"Changed too, and yours to commit: {some(left_out)}."))
    if refusal := progress.refusal:
        waiting = f"Phase {refusal.source} now needs:\n{render_gaps(refusal.gaps)}"
        lines += (
            [render_refusal(refusal)] if progress.is_refused else [waiting, render_step(refusal.next_step)]
        )
    elif progress.moves:
        lines.append(render_step(progress.moves[-1].next_step))
    else:
        lines.append(f"{visible(name)} is complete.")
    return "\n".join(lines)


def progress_json(name: str, progress: Progress) -> dict[str, Any]:
    """Describe all the moves as one. `moves` and `commits` list each."""
    steps = [*progress.moves, *filter(None, [progress.refusal])]
    steps = steps or [Advance(name, Phase.COMPLETE, Phase.COMPLETE, [], COMPLETE)]
    whole = replace(
        steps[-1],
        notes=[note for step in steps for note in step.notes],
        warnings=list(dict.fromkeys(warning for step in steps for warning in step.warnings)),
    )
    return advance_json(whole) | {
        "advanced": bool(progress.moves),
        "from": steps[0].source,
        "to": (progress.moves or steps)[-1].target,
        "moves": [{"from": move.source, "to": move.target} for move in progress.moves],
        "commits": [asdict(made) for made in progress.commits],
    }
