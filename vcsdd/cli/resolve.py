"""`vcsdd resolve`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Status
from vcsdd.referee.decisions import resolve
from vcsdd.render.moves import decided_json, render_decided


@click.command("resolve")
@click.argument("finding", metavar="ID")
@target_argument
@click.option(
    "--as",
    "status",
    required=True,
    type=click.Choice(["fixed", "wont-fix", "duplicate"], case_sensitive=False),
    help="How it was settled.",
)
@click.option("--note", default="", help="What was done, or why not.")
@project_option
@format_option()
def command(
    finding: str, target: str | None, status: str, note: str, project_dir: Path | None, output_format: str
) -> None:
    """Close a finding. That opens no gate: a failed review still needs a new round that passes."""
    decided = resolve(Target.open(target, project_dir), finding, Status(status), note)
    emit_as(output_format, decided, render_decided, decided_json)
