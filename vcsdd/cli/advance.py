"""`vcsdd advance`."""

from functools import partial
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.referee.advance import make_progress
from vcsdd.referee.red_green import Excuses
from vcsdd.render.progress import progress_json, render_progress


@click.command("advance")
@target_argument
@click.option("--all", "every", is_flag=True, help="Move on until something is needed.")
@click.option(
    "--commit/--no-commit",
    default=None,
    help="Commit the feature's files after each move, and tag the phase. Default: the setting git.commit.",
)
@click.option("--no-new-tests", metavar="REASON", help="In 2a: why this sprint needs no new failing test.")
@click.option("--dropped-tests", metavar="REASON", help="In 2a: why some tests were removed or skipped.")
@project_option
@format_option()
def command(
    target: str | None,
    every: bool,
    commit: bool | None,
    no_new_tests: str | None,
    dropped_tests: str | None,
    project_dir: Path | None,
    output_format: str,
) -> int:
    """Check the gate and move one phase on. vcsdd runs the tests itself.

    Exits 1 and lists everything that is missing, each with its fix, or 3 when a person must decide. With
    --all, it exits 0 if the feature is complete, or has moved and now only waits for work or a review.
    """
    if any(reason is not None and not reason.strip() for reason in (no_new_tests, dropped_tests)):
        raise click.UsageError("The REASON is empty. Say why: it goes on the record.")
    opened = Target.open(target, project_dir)
    warn_of_unmatched_paths(opened.workspace)
    progress = make_progress(
        opened, Excuses(no_new_tests or "", dropped_tests or ""), every=every, commit=commit
    )
    emit_as(
        output_format, progress, partial(render_progress, opened.name), partial(progress_json, opened.name)
    )
    return EXIT_REFUSED if progress.is_refused else 0
