"""`vcsdd status`."""

import logging
import shutil
from pathlib import Path

import click

from vcsdd.cli.options import agent_format_option, format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.features.saving import rebuild_mirrors
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_BAD_INPUT, InputError
from vcsdd.referee.status import feature_status, statuses
from vcsdd.render.status import render_status, render_statuses, statuses_json
from vcsdd.workspace.folder import Workspace

_NARROWEST = 20


@click.command("status")
@target_argument
@click.option("--all", "every", is_flag=True, help="Show every feature.")
@click.option(
    "--changed-since", metavar="REF", help="Only the features that a change since this git ref touches."
)
@agent_format_option("Print only the work order for the phase, written for this agent.")
@project_option
@format_option("matrix")
def command(
    target: str | None,
    every: bool,
    changed_since: str | None,
    agent_format: str | None,
    project_dir: Path | None,
    output_format: str,
) -> int:
    """Show a feature's phase, its rounds and open findings, and the next command to run."""
    if agent_format:
        if every or changed_since or output_format != "terminal":
            raise click.UsageError("--agent-format prints one feature's order: give it with TARGET alone.")
        from vcsdd.feedback.phase_order import phase_order
        from vcsdd.feedback.phase_work import phase_work

        emit(phase_order(phase_work(Target.open(target, project_dir), agent_format), agent_format))
        return 0
    width = max(shutil.get_terminal_size((110, 24)).columns, _NARROWEST)
    unreadable: dict[str, InputError] = {}
    if every or changed_since:
        if target:
            raise click.UsageError("--all and --changed-since choose the features, so leave out TARGET.")
        workspace = Workspace.find(project_dir)
        names = workspace.feature_names()
        if changed_since:
            from vcsdd.referee.ci_jobs import touched_features

            names = touched_features(workspace, changed_since)
        found, unreadable = statuses(workspace, names)
        text = render_statuses(found, width)
    else:
        opened = Target.open(target, project_dir)
        workspace, found = opened.workspace, [feature_status(opened)]
        text = render_status(found[0], width)
    warn_of_unmatched_paths(workspace)
    rebuild_mirrors(workspace)
    if output_format == "json":
        emit_json(statuses_json(found, unreadable))
    elif output_format == "matrix":
        from vcsdd.referee.ci_jobs import ci_jobs
        from vcsdd.render.ci.matrix import render_matrix

        emit(render_matrix(ci_jobs(workspace, found)))
    else:
        emit(text)
    for error in unreadable.values():
        logging.getLogger(__name__).error("%s", error)
    return EXIT_BAD_INPUT if unreadable else 0
