"""`vcsdd proof add|run|list`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proofs import add_proof, obligations, run_proofs
from vcsdd.render.proofs import obligations_json, render_obligations


@click.group("proof")
def command() -> None:
    """Record and run proof obligations. Phase 5 ends only when each required one holds for today's code."""


@command.command("add")
@click.argument("obligation", metavar="ID")
@target_argument
@click.option("--command", "proves", required=True, metavar="CMD", help="Exits 0 when the property holds.")
@click.option("--optional", is_flag=True, help="Record it, but let the gate open without it.")
@click.option(
    "--tier",
    type=click.IntRange(0, 3),
    default=1,
    help="0 for tests, 1 for property tests (the default), 2 for model checking, 3 for a full proof.",
)
@project_option
@format_option()
def add(
    obligation: str,
    target: str | None,
    proves: str,
    optional: bool,
    tier: int,
    project_dir: Path | None,
    output_format: str,
) -> None:
    """Record an obligation, such as PROP-001, and the command that proves it."""
    listed = add_proof(Target.open(target, project_dir), obligation, proves, not optional, tier)
    emit_as(output_format, listed, render_obligations, obligations_json)


@command.command("run")
@target_argument
@click.option("--id", "obligation", metavar="ID", help="Run only this one.")
@project_option
@format_option()
def run(target: str | None, obligation: str | None, project_dir: Path | None, output_format: str) -> int:
    """Run the obligations' commands and record the results. Exits 1 if a required one fails."""
    ran = run_proofs(Target.open(target, project_dir), obligation)
    emit_as(output_format, ran, render_obligations, obligations_json)
    return EXIT_REFUSED if any(status.required and status.status != "proved" for status in ran) else 0


@command.command("list")
@target_argument
@project_option
@format_option()
def list_(target: str | None, project_dir: Path | None, output_format: str) -> None:
    """Show each obligation: pending, failed, proved, or stale since the code changed."""
    listed = obligations(LoadedFeature.load(Target.open(target, project_dir)))
    emit_as(output_format, listed, render_obligations, obligations_json)
