"""`vcsdd gate`."""

from pathlib import Path

import click

from vcsdd.cli.ci_output import guard_workflow_log, write_github_files
from vcsdd.cli.options import (
    CI_FORMATS,
    agent_format_option,
    format_option,
    project_option,
    refuse_two_formats,
)
from vcsdd.cli.output import emit, emit_as, emit_json
from vcsdd.feedback.annotations import annotate_gaps
from vcsdd.gate.run import run_gate
from vcsdd.pipeline.errors import EXIT_REFUSED
from vcsdd.render.ci.github import workflow_log
from vcsdd.render.ci.gitlab import code_quality
from vcsdd.render.ci.sarif import sarif_log
from vcsdd.render.gate import gate_json, gate_markdown, gate_order, render_gate


@click.command("gate")
@project_option
@click.option(
    "--since",
    metavar="REF",
    help="The base. Default: what CI names for a pull request or a push, or else the default branch.",
)
@agent_format_option("Print only a work order, to pipe to a coding agent.")
@format_option(*CI_FORMATS)
def command(project_dir: Path | None, since: str | None, agent_format: str | None, output_format: str) -> int:
    """Judge the working tree against its base, as a merge gate. It needs no init, spec or setting.

    It runs the tests and checks, tries the new tests on mutants, and runs the base's tests on the new code.
    Exits 1 when a problem blocks, and 2 when the base is missing, or code changed and no test can run.
    """
    refuse_two_formats(agent_format, output_format)
    if output_format == "github":
        guard_workflow_log()
    outcome = run_gate(project_dir, since)
    unaccepted = (problem for problem in outcome.problems if not outcome.is_accepted(problem))
    findings = annotate_gaps(unaccepted, outcome.workspace)
    if agent_format:
        emit(gate_order(outcome, agent_format))
    elif output_format == "sarif":
        emit_json(sarif_log("gate", findings, {"passed": not outcome.blocking, "since": outcome.since}))
    elif output_format == "gitlab":
        emit_json(code_quality(findings))
        # The report goes to a file, so the job's log gets the summary.
        click.echo(render_gate(outcome), err=True)
    elif output_format == "markdown":
        emit(gate_markdown(outcome))
    elif output_format == "github":
        emit(workflow_log(findings, click.unstyle(render_gate(outcome))))
        passed = "false" if outcome.blocking else "true"
        write_github_files(f"passed={passed}\n", lambda room: gate_markdown(outcome, room))
    else:
        emit_as(output_format, outcome, render_gate, gate_json)
    return EXIT_REFUSED if outcome.blocking else 0
