"""`vcsdd init`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option
from vcsdd.cli.output import emit_as
from vcsdd.pipeline.phases import Mode
from vcsdd.referee.start import start_feature
from vcsdd.render.started import render_started, started_json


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
@click.option(
    "--existing",
    is_flag=True,
    help="As a person, adopt shipped work as complete. Today's passing tests are its baseline.",
)
@click.option(
    "--fix", metavar="TEXT", help="Start a bug fix or small change at 2a, with TEXT as its one requirement."
)
@project_option
@format_option()
def command(
    name: str,
    spec: Path | None,
    mode: str,
    existing: bool,
    fix: str | None,
    project_dir: Path | None,
    output_format: str,
) -> None:
    """Start a feature and make it the active one. It starts at phase 1a, but for --existing and --fix.

    Creates a spec and a config where there are none, and never changes an existing one.
    """
    if existing and fix is not None:
        raise click.UsageError(
            "--existing is for work that is done, and --fix for work to do. Give one of them."
        )
    if existing:
        from vcsdd.referee.short_starts import adopt_existing

        started = adopt_existing(name, spec, Mode(mode), project_dir)
    elif fix is not None:
        from vcsdd.referee.short_starts import start_fix

        started = start_fix(name, fix, spec, Mode(mode), project_dir)
    else:
        started = start_feature(name, spec, Mode(mode), project_dir)
    emit_as(output_format, started, render_started, started_json)
