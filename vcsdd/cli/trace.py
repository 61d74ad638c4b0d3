"""`vcsdd trace`."""

import logging
import math
import shutil
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.evidence.impact import changes_since
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_REFUSED, InputError
from vcsdd.referee.assessment import trace
from vcsdd.render.trace import render_changes, render_matrix, render_standing, trace_to_json
from vcsdd.workspace.files import shown

logger = logging.getLogger(__name__)


def _percent(written: str) -> float:
    try:
        percent = float(written.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent <= 100:
        raise ValueError(f"{written!r} is not a percentage from 0 to 100.")
    return percent


@click.command("trace")
@target_argument
@project_option
@format_option()
@click.option("--id", "requirement_id", metavar="ID", help="Show one requirement's whole chain.")
@click.option(
    "--fail-under",
    type=_percent,
    metavar="PERCENT",
    help="Exit 1 when a smaller share of the requirements is verified.",
)
@click.option(
    "--changed-since",
    "ref",
    metavar="REF",
    help="List the requirements changed since this git ref, and the tasks, tests and approvals made stale.",
)
def command(
    target: str | None,
    project_dir: Path | None,
    output_format: str,
    requirement_id: str | None,
    fail_under: float | None,
    ref: str | None,
) -> int:
    """Show each requirement's tasks, checks, tests, code and findings, and whether it is verified.

    A test is linked by citing the requirement's id in its name, docstring or comment. The status comes from
    the results that `verify` and `advance` last saved: nothing is run, and nothing is written.
    """
    opened = Target.open(target, project_dir)
    traced = trace(opened)
    if not traced.requirements:
        fix = "Give each an id, such as `### FR-01: Title`."
        raise InputError(f"Nothing to trace: {shown(opened.spec_dir)} defines no requirement.", fix)
    standings = traced.requirements if requirement_id is None else [traced.standing(requirement_id)]
    changes = None if ref is None else changes_since(opened, ref)
    if output_format == "json":
        emit_json(trace_to_json(traced, standings, changes))
    else:
        parts = [render_changes(changes, traced)] if changes else []
        parts += [] if requirement_id is None else [render_standing(standings[0])]
        emit(
            "\n\n".join(parts)
            or render_matrix(traced, opened.argument, shutil.get_terminal_size((110, 0)).columns)
        )
    if fail_under is not None and traced.percent_verified < fail_under:
        verified = sum(chain.status == "verified" for chain in traced.requirements)
        logger.info(
            "%d of %d requirements are verified, under %g%%.", verified, len(traced.requirements), fail_under
        )
        return EXIT_REFUSED
    return 0
