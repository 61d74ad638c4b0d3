"""`vcsdd report`."""

import logging
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_json
from vcsdd.pipeline.errors import EXIT_BAD_INPUT, InputError
from vcsdd.referee.report import report
from vcsdd.workspace.durable import write_output

logger = logging.getLogger(__name__)


@click.command("report")
@target_argument
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The page to write, such as report.html.",
)
@click.option(
    "--all", "every", is_flag=True, help="Report on every feature. The default when none is active."
)
@project_option
@format_option()
def command(
    target: str | None, output: Path, every: bool, project_dir: Path | None, output_format: str
) -> int:
    """Write one HTML page on what is proved, what is not, and why the loop is not converging.

    It holds the path taken, findings per round, open findings, amendments, the trace, escalations and model
    cost, and needs no network. No check is run: `vcsdd verify` first gives fresh results.
    """
    from vcsdd.render.report.page import render_report

    if every and target:
        raise click.UsageError("--all chooses the features, so leave out TARGET.")
    # A slip such as `-o specs/x/requirements.md` must not cost a file.
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"-o {output} does not name an HTML file.", "End it in .html.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent} for the report.", "Make it first.")
    found = report(target, project_dir, every)
    write_output(output, render_report(found).encode())
    for problem in found.problems:
        logger.error("%s", problem)
    logger.info("Wrote %s%s.", output, ", without what could not be read" if found.problems else "")
    if output_format == "json":
        names = [reported.name for reported in found.features]
        emit_json({"output": str(output), "features": names, "problems": found.problems})
    return EXIT_BAD_INPUT if found.problems else 0
