"""How a loop ended, for a terminal or as JSON."""

from typing import Any

from vcsdd.loop.records import Ending, LoopRun
from vcsdd.pipeline.text import count, some, visible
from vcsdd.referee.gaps import NextStep
from vcsdd.render.style import paint, render_step


def render_loop(run: LoopRun) -> str:
    """Show what each round of the loop changed, and why the loop ended."""
    lines = []
    for number, round_ in enumerate(run.rounds, 1):
        phase = f", phase {round_.phase}" if round_.phase else ""
        changed = visible(some(round_.changed)) or "no file"
        lines.append(f"Round {number}{phase}: {count(len(round_.failures), 'failure')}; changed {changed}")
    lines.append(paint(run.message, "bold", "green" if run.ending is Ending.CLEAN else "red"))
    lines += (f"  - {visible(offence)}" for offence in run.offences)
    if run.escalation:
        lines.append(f"Escalation: {visible(run.escalation)}")
    if step := run.next_step:
        lines.append(render_step(NextStep("A person decides.", step.command) if run.escalation else step))
    return "\n".join(lines)


def loop_json(run: LoopRun) -> dict[str, Any]:
    """Build what `vcsdd loop --format json` prints."""
    return {
        "feature": run.feature,
        "outcome": run.ending,
        "summary": run.message,
        "phase": run.phase,
        "open_findings": run.open_findings,
        "escalation": run.escalation,
        "offences": run.offences,
        "rounds": [
            {
                "phase": round_.phase,
                "failures": len(round_.failures),
                "agent_exit_code": round_.exit_code,
                "seconds": round_.seconds,
                "changed": round_.changed,
                "output": round_.output,
            }
            for round_ in run.rounds
        ],
        "next": run.next_step.command if run.next_step else None,
    }
