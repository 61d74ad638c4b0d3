"""What the loop writes: the agent's work order, and the escalation that a person gets."""

from collections.abc import Sequence
from dataclasses import replace

from vcsdd.features.target import Target
from vcsdd.feedback.formatter import SuggestionFormatter
from vcsdd.feedback.phase_order import gap_blocks, phase_order, reference_blocks
from vcsdd.feedback.phase_work import bounds_for, phase_work
from vcsdd.loop.between_turns import LoopPosition
from vcsdd.loop.records import LoopOptions, LoopRound
from vcsdd.loop.turn import TakenBack
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import fenced, one_line, visible
from vcsdd.referee.editing import editing
from vcsdd.referee.escalation import stage_hold, stage_page
from vcsdd.workspace.secrets import mask_secrets

_MOST_LISTED = 30
_OUTPUT_LINES = 30
_UNATTENDED = (
    "## You are running unattended\n\nvcsdd checks again when you exit. If you change a check or vcsdd's "
    "settings, edit a test after phase 2a unless a gate calls it hollow, weaken the spec, close a finding "
    "without a fix, waive a requirement or write a verdict, that is undone and a person is called. If one of "
    "those is the right fix, change nothing and say why."
)
_EXIT = "Exit. The loop then runs `{}` itself, and gives you the next order."


def work_order(standing: LoopPosition, options: LoopOptions) -> str:
    """Write the instructions for the agent's next turn: the open findings, or else the phase's own work."""
    run, agent_format = standing.run, options.agent_format
    if run.findings:
        situation = replace(run.situation, bounds=bounds_for(run.phase, standing.gaps) if run.phase else "")
        blocks = [SuggestionFormatter().format(run.analysis, agent_format, situation).rstrip()]
        blocks += gap_blocks(standing.gaps)
        if options.build and run.phase in (Phase.RED, Phase.GREEN):
            blocks += reference_blocks(phase_work(run.target.reloaded(), agent_format, standing.gaps))
    else:
        work = phase_work(run.target.reloaded(), agent_format, standing.gaps)
        blocks = [phase_order(work, agent_format, _EXIT.format(work.situation.next_command)).rstrip()]
    return visible(_masked(run.target, "\n\n".join([*blocks, _UNATTENDED]))) + "\n"


def escalate(
    target: Target, reason: str, rounds: Sequence[LoopRound], failures: Sequence[str], taken: TakenBack
) -> str:
    """A feature is paused. A bare spec folder keeps no state, so it only gets the page."""
    lines = [_masked(target, "\n\n".join(_account(rounds, failures, taken)))]
    if target.feature:
        with editing(target) as (transaction, loaded):
            return stage_hold(transaction, loaded.feature, reason, ["", *lines])
    ending = ["", "## How to go on", "", "Nothing is paused. Fix the cause, then run `vcsdd loop` again."]
    with target.workspace.transaction() as transaction:
        page = [f"**Human review required. {reason}**", "", *lines, *ending]
        return stage_page(transaction, target.workspace.folder / "escalations", target.name, page)


def _account(rounds: Sequence[LoopRound], failures: Sequence[str], taken: TakenBack) -> list[str]:
    blocks = []
    if taken.offences:
        blocks += ["## What the agent did", _listed(taken.offences)]
    if taken.diffs:
        kept = f" Its versions are in `{taken.kept_in}`." if taken.kept_in else ""
        blocks += [f"These edits were undone.{kept}", *(fenced(diff, "diff") for diff in taken.diffs)]
    table = ["| Round | Phase | Failures | Agent's exit | Seconds | Files changed |", "|---" * 6 + "|"]
    for number, round_ in enumerate(rounds, 1):
        exit_code = "stopped" if round_.exit_code is None else round_.exit_code
        cells = (
            number,
            round_.phase or "none",
            len(round_.failures),
            exit_code,
            round_.seconds,
            len(round_.changed),
        )
        table.append(f"| {' | '.join(map(str, cells))} |")
    blocks += ["## Rounds", "\n".join(table)]
    if failures:
        blocks += ["## Failing at the last check", _listed(failures)]
    if rounds and rounds[-1].output.strip():
        tail = rounds[-1].output.strip().splitlines()[-_OUTPUT_LINES:]
        blocks += ["## The agent's last words", fenced("\n".join(tail))]
    return blocks


def _listed(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return fenced("\n".join(one_line(line, 400) for line in [*lines[:_MOST_LISTED], *more]))


def _masked(target: Target, text: str) -> str:
    return mask_secrets(text, target.workspace.config.secrets)
