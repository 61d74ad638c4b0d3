"""`vcsdd findings`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.pipeline.errors import InputError
from vcsdd.referee.listing import list_named_round, list_target_rounds
from vcsdd.render.findings import findings_json, render_findings


@click.command("findings")
@target_argument
@project_option
@click.option(
    "--review",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Read this round: its folder or its verdict file.",
)
@click.option("--all-rounds", is_flag=True, help="Read every round, by kind and then oldest first.")
@format_option()
def command(
    target: str | None, project_dir: Path | None, review: Path | None, all_rounds: bool, output_format: str
) -> None:
    """Read reviews, and show where each finding goes and why. Writes nothing.

    TARGET is a spec folder or a feature's name; the default is the active feature. The round shown is the one
    that `vcsdd feedback` would take: the latest at the current gate.
    """
    if review and all_rounds:
        raise InputError("--review and --all-rounds cannot be combined.", "Give one of them.")
    if review:
        listing = list_named_round(review, target, project_dir)
    else:
        listing = list_target_rounds(target, project_dir, all_rounds)
    if output_format == "json":
        emit_json(findings_json(listing))
    else:
        emit(render_findings(listing))
