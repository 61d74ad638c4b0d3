"""`vcsdd init`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option
from vcsdd.cli.output import emit_as
from vcsdd.pipeline.phases import Mode
from vcsdd.render.moves import render_started, started_json
from vcsdd.workflows.feature.init import start_feature


@click.command("init")
@click.argument("name")
@click.option(
    "--spec",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The spec folder. Default: wherever a spec of this name is, else specs/NAME.",
)
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode], case_sensitive=False),
    default="lean",
    help="Strict adds a person's sign-off and a contract for each sprint. Default: lean.",
)
@project_option
@format_option()
def command(name: str, spec: Path | None, mode: str, project_dir: Path | None, output_format: str) -> None:
    """Start a feature at phase 1a, and make it the active one.

    Creates a spec and a config where there are none, and never changes an existing one.
    """
    emit_as(output_format, start_feature(name, spec, Mode(mode), project_dir), render_started, started_json)
