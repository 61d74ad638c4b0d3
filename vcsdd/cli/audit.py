"""`vcsdd audit`."""

from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit_as
from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.features.target import Target
from vcsdd.referee.audit import audit, exit_code
from vcsdd.render.audit import audit_json, render_audit
from vcsdd.workspace.folder import Workspace


@click.command("audit")
@target_argument
@click.option("--rerun", is_flag=True, help="Also repeat the checks, tests and proofs.")
@project_option
@format_option()
def command(target: str | None, rerun: bool, project_dir: Path | None, output_format: str) -> int:
    """Replay the records of every feature, or of TARGET alone. Writes nothing.

    Exits 1 on a phase reached without its gate, a state edited by hand, a stale approval or a limit passed
    with no approval, and 3 when the only trouble is an escalation that waits for a person.
    """
    if target:
        opened = Target.open(target, project_dir)
        workspace, names = opened.workspace, [opened.require_feature().name]
    else:
        workspace = Workspace.find(project_dir)
        names = workspace.feature_names()
    warn_of_unmatched_paths(workspace)
    audits = audit(workspace, names, rerun)
    emit_as(output_format, audits, render_audit, audit_json)
    return exit_code(audits)
