"""`vcsdd review-plan`."""

from pathlib import Path
from typing import Any

import click

from vcsdd.cli.options import analyzer_option, format_option, project_option
from vcsdd.cli.output import emit, emit_json
from vcsdd.pipeline.errors import EXIT_PAUSED, EXIT_REFUSED
from vcsdd.plan.render.report import PAGES
from vcsdd.plan.render.terminal import plan_json, render_plan
from vcsdd.plan.workflow import PlanOptions, review_plan

_PATH = click.Path(path_type=Path)


@click.command("review-plan")
@click.argument("plan", type=_PATH)
@click.option("--spec", type=_PATH, metavar="DIR", help="The spec whose requirements the plan must cover.")
@click.option("--request", type=_PATH, metavar="FILE", help="What was asked for, if the plan does not say.")
@click.option("--team", type=_PATH, metavar="FILE", help="Default: the nearest team-config.json above PLAN.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the report and the log go. Default: above a plan/ folder, else under .vcsdd/plans/.",
)
@click.option("--to", "feature", metavar="FEATURE", help="Put the findings on this feature, and route them.")
@analyzer_option("auto adds a model's judgement when one is configured.")
@click.option(
    "--another-round", metavar="REASON", help="As a person, allow one more round after an escalation."
)
@click.option("--dry-run", is_flag=True, help="Write nothing, and use up no round.")
@project_option
@format_option()
def command(plan: Path, output_format: str, **options: Any) -> int:
    """Review a plan's feasibility, completeness, risk and resources. The plan is never edited.

    PLAN has a table of subtasks, or is a Spec Kit or Kiro plan or task list. Exits 0 when it is approved,
    with or without conditions, 1 when it is rejected, and 3 on the third rejection in a row.
    """
    run = review_plan(plan, PlanOptions(**options), PAGES)
    if output_format == "json":
        emit_json(plan_json(run))
    else:
        emit(render_plan(run))
    return EXIT_PAUSED if run.is_escalated else EXIT_REFUSED if run.review.vetoes else 0
