"""`vcsdd mutate`."""

import math
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as, emit_json
from vcsdd.evidence.mutation.run import run_mutants
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.render.mutation import mutation_json, render_mutation
from vcsdd.render.stryker import stryker_report

_MOST_JOBS = 64


@click.command("mutate")
@target_argument
@project_option
@format_option("sarif", "stryker")
@click.option(
    "--since",
    metavar="REF",
    help="Count the change from this git ref. Default: the feature's base. A bare spec folder needs it.",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Look for survivors for this long. A verdict may take longer. Default: mutation.budget.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, _MOST_JOBS),
    metavar="N",
    help="Run N mutants at once, each in its own copy. The tests must not share a port or a database. "
    "Default: 1, or 2 in a long run whose confined tests are seen to pass side by side.",
)
def command(
    target: str | None,
    project_dir: Path | None,
    output_format: str,
    since: str | None,
    budget: float | None,
    jobs: int | None,
) -> int:
    """Run the tests on small wrong versions of the changed code, to learn whether they can tell.

    TARGET is a spec folder or a feature's name; the default is the active feature. The mutants run in a
    scratch copy. Exits 1 when the tests of the change, or of any requirement, are hollow.
    """
    if budget is not None and not math.isfinite(budget):
        raise click.BadParameter("give a number of seconds.", param_hint="--budget")
    opened = Target.open(target, project_dir)
    result = run_mutants(opened, since, budget, jobs)
    if output_format == "sarif":
        from vcsdd.render.ci.mutation import mutation_sarif

        emit_json(mutation_sarif(result, opened))
    elif output_format == "stryker":
        emit_json(stryker_report(result, opened.workspace))
    else:
        emit_as(output_format, result, render_mutation, mutation_json)
    return EXIT_REFUSED if result.has_hollow else 0
