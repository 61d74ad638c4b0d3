"""`vcsdd feedback`."""

import logging
from pathlib import Path

import click

from vcsdd.cli.options import (
    CI_FORMATS,
    agent_format_option,
    analyzer_option,
    format_option,
    project_option,
    refuse_two_formats,
    target_argument,
)
from vcsdd.cli.output import emit, emit_json
from vcsdd.feedback.api import open_and_run
from vcsdd.feedback.outcome import FeedbackOptions
from vcsdd.pipeline.findings import Severity
from vcsdd.render.feedback import feedback_json, render_feedback, work_order
from vcsdd.workspace.durable import write_output

logger = logging.getLogger(__name__)

# The report shows medium findings as major, so `--fail-on major` includes them.
_THRESHOLDS = {
    **{severity.value: severity for severity in Severity},
    "major": Severity.MEDIUM,
    "minor": Severity.LOW,
}


@click.command("feedback")
@target_argument
@project_option
@click.option(
    "-r",
    "--verify-report",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Read this JSON, JUnit or SARIF report instead of running the checks.",
)
@click.option(
    "--review", type=click.Path(path_type=Path), help="Take this review round instead of the latest."
)
@click.option("--apply", is_flag=True, help="Amend the spec. Without it, amendments are only previewed.")
@click.option("--allow-weakening", is_flag=True, help="Also apply amendments that are held as weakening.")
@click.option("--dry-run", is_flag=True, help="Check and analyse, but write nothing.")
@click.option(
    "--patch",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write the fixes that passed to this file, for `git apply`.",
)
@agent_format_option("Print only a work order, to pipe to a coding agent.")
@analyzer_option("Default: auto, which uses a model if one is configured.")
@click.option(
    "--fail-on",
    type=click.Choice(list(_THRESHOLDS), case_sensitive=False),
    help="Exit 1 while a finding this severe, or worse, is open.",
)
@format_option(*CI_FORMATS)
def command(
    target: str | None,
    project_dir: Path | None,
    verify_report: Path | None,
    review: Path | None,
    apply: bool,
    allow_weakening: bool,
    dry_run: bool,
    patch: Path | None,
    agent_format: str | None,
    analyzer: str,
    fail_on: str | None,
    output_format: str,
) -> int:
    """Run the checks, read the latest review, explain what failed, route the feature and amend its spec.

    TARGET is a spec folder or a feature's name; the default is the active feature. Exits 0 once it has
    analysed and routed, so that it can be piped, and 3 when a person must decide.
    """
    refuse_two_formats(agent_format, output_format)
    if output_format == "github":
        from vcsdd.cli.ci_output import guard_workflow_log

        guard_workflow_log()
    options = FeedbackOptions(apply, allow_weakening=allow_weakening, dry_run=dry_run, analyzer=analyzer)
    run = open_and_run(target, project_dir, options, verify_report, review)
    if patch:
        # An empty file keeps an earlier run's patch from being applied by mistake.
        write_output(patch, run.analysis.patch)
        logger.info("Wrote %s." if run.analysis.patch else "No fix passed, so %s is empty.", patch)
    if output_format == "json":
        emit_json(feedback_json(run))
    elif output_format in CI_FORMATS:
        from vcsdd.cli.ci_output import emit_for_ci

        emit_for_ci(run, output_format)
    else:
        emit(work_order(run, agent_format) if agent_format else render_feedback(run))
    if run.pause and (agent_format or output_format != "terminal"):
        logger.info("%s", run.pause)
    return run.exit_code(_THRESHOLDS[fail_on] if fail_on else None)
