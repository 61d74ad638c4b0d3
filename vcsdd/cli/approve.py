"""`vcsdd approve`."""

import os
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.render.moves import decided_json, render_decided
from vcsdd.workflows.gates.decisions import approve, waive
from vcsdd.workspace.target import Target


@click.command("approve")
@target_argument
@click.option("--reason", required=True, help="Why. It goes on the record.")
@click.option(
    "--waive",
    "waived",
    multiple=True,
    metavar="ID",
    help="Let this requirement go unproved, at its present text. Repeat it, or give `all`.",
)
@click.option("--by", metavar="NAME", help="Who decides. Default: your login name.")
@project_option
@format_option()
def command(
    target: str | None,
    reason: str,
    waived: tuple[str, ...],
    by: str | None,
    project_dir: Path | None,
    output_format: str,
) -> None:
    """As a person, lift an escalation for one more round, sign the spec review, or waive a requirement.

    One call does only one of these.
    """
    name = by or os.environ.get("USER") or os.environ.get("USERNAME") or "a person"
    opened = Target.open(target, project_dir)
    decided = waive(opened, waived, reason, name) if waived else approve(opened, reason, name)
    emit_as(output_format, decided, render_decided, decided_json)
