"""`vcsdd approve`."""

from pathlib import Path

import click

from vcsdd.cli.options import by_option, format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.features.target import Target
from vcsdd.referee.decisions import approve, waive
from vcsdd.render.moves import decided_json, render_decided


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
@by_option
@project_option
@format_option()
def command(
    target: str | None,
    reason: str,
    waived: tuple[str, ...],
    by: str,
    project_dir: Path | None,
    output_format: str,
) -> None:
    """As a person, lift an escalation for one more round, sign the spec review, or waive a requirement.

    One call does only one of these.
    """
    opened = Target.open(target, project_dir)
    decided = waive(opened, waived, reason, by) if waived else approve(opened, reason, by)
    emit_as(output_format, decided, render_decided, decided_json)
