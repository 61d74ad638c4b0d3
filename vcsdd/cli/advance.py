"""`vcsdd advance`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.pipeline.red_green import Excuses
from vcsdd.render.moves import advance_json, render_advance
from vcsdd.workflows.gates.advance import advance
from vcsdd.workspace.target import Target


@click.command("advance")
@target_argument
@click.option("--no-new-tests", metavar="REASON", help="In 2a: why this sprint needs no new failing test.")
@click.option("--dropped-tests", metavar="REASON", help="In 2a: why some tests were removed or skipped.")
@project_option
@format_option()
def command(
    target: str | None,
    no_new_tests: str | None,
    dropped_tests: str | None,
    project_dir: Path | None,
    output_format: str,
) -> int:
    """Check the gate and move one phase on. vcsdd runs the tests itself.

    Exits 1 and lists everything that is missing, each with its fix, or 3 when a person must decide.
    """
    if any(reason is not None and not reason.strip() for reason in (no_new_tests, dropped_tests)):
        raise click.UsageError("The REASON is empty. Say why: it goes on the record.")
    opened = Target.open(target, project_dir)
    warn_of_unmatched_paths(opened.workspace)
    result = advance(opened, Excuses(no_new_tests or "", dropped_tests or ""))
    emit_as(output_format, result, render_advance, advance_json)
    return EXIT_REFUSED if result.gaps else 0
