"""`vcsdd verify`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.evidence.checks.report_json import report_to_json
from vcsdd.evidence.checks.verify import run_checks
from vcsdd.evidence.recording import save_results
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.referee.verification import with_frozen_test_gaps
from vcsdd.render.verify import render_junit, render_verify

MAX_JOBS = 64


@click.command("verify")
@target_argument
@project_option
@format_option("junit")
@click.option(
    "-t",
    "--tag",
    "--tags",
    "tags",
    multiple=True,
    metavar="TAG",
    help="Run only the checks with this tag, id or requirement. May be repeated.",
)
@click.option("--fail-fast", is_flag=True, help="Stop at the first required check that fails.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, MAX_JOBS),
    default=1,
    metavar="N",
    help="Run N checks at once. They must not depend on each other.",
)
def command(
    target: str | None,
    project_dir: Path | None,
    output_format: str,
    tags: tuple[str, ...],
    fail_fast: bool,
    jobs: int,
) -> int:
    """Run the checks in a spec's acceptance.yaml, and show where each failure lies.

    TARGET is a spec folder or a feature's name; the default is the active feature. Its tests run too, as
    do the project's where no check is listed. Exits 0 when every required check passes, 1 when one fails or a
    frozen test was edited, and 2 when there is nothing to check.
    """
    opened = Target.open_or_project(target, project_dir)
    report = run_checks(opened, tags, fail_fast, jobs)
    save_results(opened, report)
    report = with_frozen_test_gaps(opened, report)
    if output_format == "json":
        emit_json(report_to_json(report))
    else:
        emit(
            render_junit(report) if output_format == "junit" else render_verify(report, opened.workspace.root)
        )
    return 0 if report.all_required_passed else EXIT_REFUSED
