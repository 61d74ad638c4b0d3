"""`vcsdd stakeholders view|submit|synthesize`."""

from pathlib import Path
from typing import Any

import click

from vcsdd.cli.options import analyzer_option, format_option, project_option
from vcsdd.cli.output import emit, emit_json
from vcsdd.pipeline.errors import EXIT_PAUSED
from vcsdd.stakeholders import workflow as stakeholders
from vcsdd.stakeholders.draft import IssueDraft
from vcsdd.stakeholders.items import NO_SECTION, PRIORITIES, TYPE_EMOJI, ProductDocument
from vcsdd.stakeholders.render.report import feedback_report
from vcsdd.stakeholders.render.terminal import (
    VIEWS,
    feedback_summary_json,
    filed_json,
    render_filed,
    render_view,
)

_document_argument = click.argument("doc")
_repo_option = click.option(
    "--repo", metavar="OWNER/NAME", help="The repository. Default: GITHUB_REPOSITORY."
)
_export_option = click.option(
    "--from",
    "export",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Read the issues from an export by the REST API or `gh --json`, not from GitHub.",
)


@click.group("stakeholders")
def command() -> None:
    """View, file and synthesize the GitHub issues that stakeholders raise on a document.

    DOC is prd:KEY or epic:KEY, such as prd:user-auth. GitHub is reached at GITHUB_API_URL with GITHUB_TOKEN.
    """


@command.command()
@_document_argument
@_repo_option
@_export_option
@click.option(
    "--show",
    type=click.Choice(list(VIEWS), case_sensitive=False),
    default="summary",
    help="The view: counts, issues by section or by type, conflicts, or every issue in full.",
)
@format_option("markdown")
def view(doc: str, repo: str | None, export: Path | None, show: str, output_format: str) -> None:
    """Show the feedback on DOC, and where it conflicts.

    `--format markdown` exports the report.
    """
    feedback = stakeholders.read_feedback(ProductDocument.parse(doc), repo, export)
    if output_format == "json":
        emit_json(feedback_summary_json(feedback))
    else:
        emit(feedback_report(feedback) if output_format == "markdown" else render_view(feedback, show))


@command.command()
@_document_argument
@_repo_option
@click.option("--title", required=True, help="The point, in one line.")
@click.option("--feedback", "--body", required=True, help="The point in full.")
@click.option("--section", default=NO_SECTION, help="A requirement's id, or a heading.")
@click.option("--type", type=click.Choice(list(TYPE_EMOJI), case_sensitive=False), default="suggestion")
@click.option("--priority", type=click.Choice(PRIORITIES, case_sensitive=False), default="medium")
@click.option("--suggested-change", default="", help="What the document should say.")
@click.option("--rationale", default="", help="Why it matters.")
@click.option("--dry-run", is_flag=True, help="Show the issue, and send nothing.")
@format_option()
def submit(doc: str, repo: str | None, dry_run: bool, output_format: str, **fields: str) -> None:
    """File an issue on DOC, with its labels."""
    filed = stakeholders.submit(IssueDraft(ProductDocument.parse(doc), **fields), repo, dry_run)
    if output_format == "json":
        emit_json(filed_json(filed))
    else:
        emit(render_filed(filed))


@command.command()
@_document_argument
@_repo_option
@_export_option
@click.option(
    "--to",
    "--spec",
    "target",
    metavar="TARGET",
    help="The feature or spec folder. Default: the one named by DOC's key, else the active feature.",
)
@click.option(
    "--accept",
    "accepted",
    type=int,
    multiple=True,
    metavar="NUMBER",
    help="Take this issue's side in its conflict. May be repeated.",
)
@analyzer_option("auto has a model word the amendments, if one is configured.")
@click.option("--apply", is_flag=True, help="Amend the spec.")
@click.option("--allow-weakening", is_flag=True, help="In strict mode, apply amendments that weaken it too.")
@click.option("--close", is_flag=True, help="Label and close each issue whose amendment has landed.")
@click.option("--dry-run", is_flag=True, help="Write nothing, here or on GitHub.")
@project_option
@format_option()
def synthesize(doc: str, output_format: str, **options: Any) -> int:
    """Turn the new feedback on DOC into findings, and preview their amendments.

    Issues that conflict wait for a person, and the exit code is then 3.
    """
    # These load the whole feedback loop, which `view` and `submit` do without.
    from vcsdd.stakeholders import promotion as stakeholders_synthesis
    from vcsdd.stakeholders.render.promotion import render_synthesis, synthesis_json

    synthesis = stakeholders_synthesis.synthesize(
        ProductDocument.parse(doc), stakeholders_synthesis.SynthesisOptions(**options)
    )
    if output_format == "json":
        emit_json(synthesis_json(synthesis))
    else:
        emit(render_synthesis(synthesis))
    return EXIT_PAUSED if synthesis.needs_a_person else 0
