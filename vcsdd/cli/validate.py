"""`vcsdd validate`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.render.validate import render_validation, validation_json
from vcsdd.validation.validate import validate_workspace


@click.command("validate")
@target_argument
@project_option
@format_option()
def command(target: str | None, project_dir: Path | None, output_format: str) -> int:
    """Check the workspace against the schemas, and name each file, JSON path and fix.

    This is the strict view: other commands read much that it reports. TARGET narrows it to one feature or
    spec folder. Exits 0 when every file is valid, 1 when one is not, and 2 when there is nothing to check.
    """
    result = validate_workspace(target, project_dir)
    if output_format == "json":
        emit_json(validation_json(result))
    else:
        emit(render_validation(result))
    return EXIT_REFUSED if result.problems else 0
