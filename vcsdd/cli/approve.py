"""`vcsdd approve`."""

import os
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.render.moves import decided_json, render_decided
from vcsdd.workflows.gates.decisions import approve
from vcsdd.workspace.target import Target


@click.command("approve")
@target_argument
@click.option("--reason", required=True, help="Why. It goes on the record.")
@click.option("--by", metavar="NAME", help="Who decides. Default: your login name.")
@project_option
@format_option()
def command(
    target: str | None, reason: str, by: str | None, project_dir: Path | None, output_format: str
) -> None:
    """As a person, lift an escalation for one more round, or sign the spec review at 1c.

    One call does one of the two, never both.
    """
    name = by or os.environ.get("USER") or os.environ.get("USERNAME") or "a person"
    emit_as(
        output_format, approve(Target.open(target, project_dir), reason, name), render_decided, decided_json
    )
