"""`vcsdd link`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.evidence.links.linking import record_links
from vcsdd.evidence.links.suggest import suggest_links
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.render.link import recorded_json, render_recorded, render_suggestions, suggestions_json


@click.command("link")
@target_argument
@project_option
@format_option()
@click.option(
    "--accept",
    "accepted",
    nargs=2,
    multiple=True,
    metavar="ID TEST",
    help="Link a test (path::name) or a whole test file to a requirement. May be repeated.",
)
@click.option(
    "--confirm",
    "confirmed",
    multiple=True,
    metavar="ID",
    help="As a person, record that the tests of a changed requirement still hold. May be repeated.",
)
@click.option("--reason", default="", metavar="TEXT", help="With --confirm: why they still hold.")
def command(
    target: str | None,
    project_dir: Path | None,
    output_format: str,
    accepted: tuple[tuple[str, str], ...],
    confirmed: tuple[str, ...],
    reason: str,
) -> None:
    """Suggest existing tests for each requirement that has none, or record a link.

    With no option, nothing is written, and a suggestion counts for nothing until it is accepted. Links and
    confirmations are kept in links.yaml in the spec folder.
    """
    if reason and not confirmed:
        raise InputError("--reason goes with --confirm.", "Add `--confirm ID`, or leave the reason out.")
    opened = Target.open(target, project_dir)
    if accepted or confirmed:
        recorded = record_links(opened, accepted, confirmed, reason)
        emit_as(output_format, recorded, render_recorded, recorded_json)
    else:
        emit_as(output_format, suggest_links(opened), render_suggestions, suggestions_json)
