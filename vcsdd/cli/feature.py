"""`vcsdd feature switch|move|abandon`."""

from pathlib import Path

import click

from vcsdd.cli.options import by_option, format_option, project_option
from vcsdd.cli.output import emit_as
from vcsdd.referee.manage import abandon_feature, move_spec, switch_feature
from vcsdd.render.started import managed_json, render_managed
from vcsdd.workspace.folder import Workspace


@click.group("feature")
def command() -> None:
    """Choose the active feature, say where its spec has moved, or give a feature up."""


@command.command("switch")
@click.argument("name", required=False)
@click.option(
    "--none", is_flag=True, help="As a person, leave no feature active. The hook then locks no code."
)
@project_option
@format_option()
def switch(name: str | None, none: bool, project_dir: Path | None, output_format: str) -> None:
    """Choose the feature that commands take by default, and whose phase the hook goes by."""
    if none == (name is not None):
        raise click.UsageError("Give either a feature's NAME or --none.")
    emit_as(output_format, switch_feature(Workspace.find(project_dir), name), render_managed, managed_json)


@command.command("move")
@click.argument("name")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@project_option
@format_option()
def move(name: str, folder: Path, project_dir: Path | None, output_format: str) -> None:
    """Record that a feature's spec is now in DIR. No file is moved, and an unchanged spec stays approved."""
    emit_as(output_format, move_spec(Workspace.find(project_dir), name, folder), render_managed, managed_json)


@command.command("abandon")
@click.argument("name")
@click.option("--reason", required=True, help="Why. It goes on the record.")
@by_option
@project_option
@format_option()
def abandon(name: str, reason: str, by: str, project_dir: Path | None, output_format: str) -> None:
    """As a person, give a feature up. Its files and records stay, and `audit` asks nothing more of it."""
    abandoned = abandon_feature(Workspace.find(project_dir), name, reason, by)
    emit_as(output_format, abandoned, render_managed, managed_json)
