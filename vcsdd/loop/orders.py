"""What the loop writes: the agent's work order, and the escalation that a person gets."""

from collections.abc import Sequence
from dataclasses import replace

from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.feedback.formatter import SuggestionFormatter
from vcsdd.feedback.phase_order import gap_blocks, phase_order, reference_blocks
from vcsdd.feedback.phase_work import bounds_for, phase_work
from vcsdd.loop.between_turns import LoopPosition
from vcsdd.loop.records import LoopOptions, LoopRound
from vcsdd.loop.turn import TakenBack
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import capped, fenced, one_line, visible
from vcsdd.referee.editing import stage_loaded, surveyed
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
_SEE_LOG = (
    "Where the loop ran, the `.log` file beside this page has the failures, diffs and the agent's last words."
)
_EXIT = "Exit. The loop then runs `{}` itself, and gives you the next order."


def work_order(position: LoopPosition, options: LoopOptions) -> str:
    """Write the instructions for the agent's next turn: the open findings, or else the phase's own work."""
    run, agent_format = position.run, options.agent_format
    if run.findings:
        situation = replace(run.situation, bounds=bounds_for(run.phase, position.gaps) if run.phase else "")
        blocks = [SuggestionFormatter().format(run.analysis, agent_format, situation).rstrip()]
        blocks += gap_blocks(position.gaps)
        if options.build and run.phase in (Phase.RED, Phase.GREEN):
            blocks += reference_blocks(phase_work(run.target.reloaded(), agent_format, position.gaps))
    else:
        work = phase_work(run.target.reloaded(), agent_format, position.gaps)
        blocks = [phase_order(work, agent_format, _EXIT.format(work.situation.next_command)).rstrip()]
    return visible(_masked(run.target, "\n\n".join([*blocks, _UNATTENDED]))) + "\n"


def escalate(
    target: Target, reason: str, rounds: Sequence[LoopRound], failures: Sequence[str], taken: TakenBack
) -> str:
    """A feature is paused. A bare spec folder keeps no state, so it only gets the page."""
    lines = [_masked(target, "\n\n".join(_account(rounds, taken)))]
    log = _masked(target, "\n\n".join(_quotations(rounds, failures, taken)))
    with changing(target.workspace) as transaction:
        if target.feature:
            loaded = surveyed(transaction, target)
            page = stage_hold(transaction, loaded.feature, reason, ["", *lines])
            stage_loaded(transaction, loaded)
        else:
            ending = [
                "",
                "## How to go on",
                "",
                "Nothing is paused. Fix the cause, then run `vcsdd loop` again.",
            ]
            text = [f"**Human review required. {reason}**", "", *lines, *ending]
            page = stage_page(transaction, target.workspace.folder / "escalations", target.name, text)
        transaction.write((target.workspace.root / page).with_suffix(".log"), visible(f"{log}\n").encode())
    return page


def _account(rounds: Sequence[LoopRound], taken: TakenBack) -> list[str]:
    blocks = []
    if taken.offences:
        blocks += ["## What the agent did", _listed(taken.offences)]
    if taken.diffs:
        kept = f" Its versions are in `{taken.kept_in}`." if taken.kept_in else ""
        blocks.append(f"Its edits were undone.{kept}")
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
    return [*blocks, "## Rounds", "\n".join(table), _SEE_LOG]


def _quotations(rounds: Sequence[LoopRound], failures: Sequence[str], taken: TakenBack) -> list[str]:
    """What quotes the project's files or a command's output, and so is kept out of git."""
    blocks = (
        ["## The edits that were undone", *(fenced(diff, "diff") for diff in taken.diffs)]
        if taken.diffs
        else []
    )
    if failures:
        blocks += ["## Failing at the last check", _listed(failures)]
    if rounds and rounds[-1].output.strip():
        tail = rounds[-1].output.strip().splitlines()[-_OUTPUT_LINES:]
        blocks += ["## The agent's last words", fenced("\n".join(tail))]
    return blocks


def _listed(lines: Sequence[str]) -> str:
    return fenced("\n".join(one_line(line, 400) for line in capped(lines, _MOST_LISTED)))


def _masked(target: Target, text: str) -> str:
    return mask_secrets(text, target.workspace.config.secrets)
