"""`vcsdd loop`."""

import math
from pathlib import Path

import click

from vcsdd.cli.options import (
    agent_format_option,
    analyzer_option,
    format_option,
    project_option,
    target_argument,
)
from vcsdd.cli.output import emit_as
from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.features.target import Target
from vcsdd.loop.records import LoopOptions
from vcsdd.loop.run import run_loop
from vcsdd.render.loop import loop_json, render_loop


@click.command("loop")
@target_argument
@click.option("--agent", required=True, metavar="CMD", help="A shell command that reads its work on stdin.")
@click.option(
    "--build", is_flag=True, help="Also give the agent each phase's work, from an approved spec to complete."
)
@agent_format_option("How the work order is written. Default: generic.", default="generic")
@click.option(
    "--max-rounds",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most rounds in all. Default: 3 in each phase, or gate 3's limit if that is higher.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=LoopOptions.timeout,
    metavar="SECONDS",
    help=f"How long the agent may take in one round. Default: {LoopOptions.timeout}.",
)
@click.option("--apply", is_flag=True, help="Apply proposed amendments, unless they weaken the spec.")
@click.option("--no-review", is_flag=True, help="Do not run the reviewer, though one is configured.")
@analyzer_option("As for feedback.")
@project_option
@format_option()
def command(
    target: str | None,
    agent: str,
    build: bool,
    agent_format: str,
    max_rounds: int | None,
    timeout: float,
    apply: bool,
    no_review: bool,
    analyzer: str,
    project_dir: Path | None,
    output_format: str,
) -> int:
    """Repeat verify, feedback and an agent until nothing is open.

    TARGET is a spec folder or a feature's name; the default is the active feature. Exits 3 with an escalation
    at the limit, or when the agent stalls, times out or changes what judges its work.

    \b
      vcsdd install claude-code --allow
      vcsdd loop specs/login --agent 'claude -p --permission-mode acceptEdits'
      vcsdd loop login --build --agent 'claude -p --permission-mode acceptEdits'
    """
    if not agent.strip():
        raise click.UsageError("--agent is empty. Give the command that starts your agent.")
    if not math.isfinite(timeout):
        raise click.UsageError("--timeout must be a number of seconds.")
    options = LoopOptions(
        agent, agent_format, max_rounds, timeout, apply, analyzer, review=not no_review, build=build
    )
    opened = Target.open(target, project_dir)
    warn_of_unmatched_paths(opened.workspace)
    run = run_loop(opened, options)
    emit_as(output_format, run, render_loop, loop_json)
    return run.exit_code
