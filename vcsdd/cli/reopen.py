"""`vcsdd reopen`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.features.target import Target
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.decisions import reopen
from vcsdd.render.moves import decided_json, render_decided


@click.command("reopen")
@target_argument
@click.option(
    "--to",
    "phase",
    required=True,
    type=click.Choice([phase.value for phase in Phase], case_sensitive=False),
    metavar="PHASE",
    help="The phase to go back to: 1a, 1b, 2a, 2b, 2c, 3 or 5.",
)
@click.option("--reason", required=True, help="Why. It goes on the record.")
@project_option
@format_option()
def command(
    target: str | None, phase: str, reason: str, project_dir: Path | None, output_format: str
) -> None:
    """Go back to an earlier phase: to fix a test (2a), change the spec (1a), or reopen a completed feature.

    Every gate after that phase must be passed again. If state.json was edited by hand, the feature is first
    put back where vcsdd left it.
    """
    decided = reopen(Target.open(target, project_dir), Phase(phase), reason)
    emit_as(output_format, decided, render_decided, decided_json)
