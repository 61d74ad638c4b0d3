"""`vcsdd voice` and `vcsdd voice form`."""

import gc
import json
import logging
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from vcsdd.cli.options import analyzer_option, format_option, project_option
from vcsdd.cli.output import emit, emit_json
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import visible
from vcsdd.voice.layout import Choices
from vcsdd.voice.periods import PERIODS
from vcsdd.voice.render.data import report_json
from vcsdd.voice.render.document import compose
from vcsdd.voice.report import VoiceReport
from vcsdd.voice.tables import ProgressBar
from vcsdd.voice.workflow import VoiceOptions, analyse_exports, promote_themes
from vcsdd.workspace.durable import write_output
from vcsdd.workspace.folder import Workspace

_PATH = click.Path(path_type=Path)
_FORMATS = {".md": "markdown", ".html": "html", ".htm": "html", ".json": "json"}
_COLUMNS = {
    "nps": "The column of 0-10 recommendation scores.",
    "csat": "The column of 1-5 satisfaction scores.",
    "ces": "The column of 1-7 effort scores.",
    "text": "A column of comments.",
    "date": "The column of dates.",
    "segment": "The column to break the results down by.",
    "revenue": "The column of what each customer pays.",
    "reason": "The column of exit reasons.",
}

_language_option = click.option(
    "--lang",
    "language",
    type=click.Choice(["en", "ja"], case_sensitive=False),
    default="en",
    help="The language to write in. Default: en.",
)
_output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write to this file instead of printing.",
)


def _column_options(function: Callable[..., int]) -> Callable[..., int]:
    for name, summary in reversed(_COLUMNS.items()):
        function = click.option(f"--{name}", multiple=True, metavar="COLUMN", help=summary)(function)
    return function


@click.command("form")
@click.argument("kind", type=click.Choice(["nps", "csat", "ces", "exit", "widget"], case_sensitive=False))
@click.option("--post-to", required=True, metavar="URL", help="Where the form posts each answer, as JSON.")
@click.option("--product", default="", metavar="NAME", help="What the questions ask about.")
@click.option("--touchpoint", default="", metavar="NAME", help="Sent with each answer, such as checkout.")
@_language_option
@_output_option
def form(language: str, output: Path | None, **details: str) -> None:
    """Write a survey as one accessible HTML file that asks for consent.

    Save what it posts, one answer to a line, and `vcsdd voice` reads the file.
    """
    from vcsdd.voice.forms import SurveyForm
    from vcsdd.voice.render.pages import render_form

    _deliver(render_form(SurveyForm(**details), language), output)


class _WithForm(click.Command):
    """A group would take the first FILE for the name of a subcommand."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        if args[:1] == ["form"]:
            return form.make_context(f"{info_name} form", args[1:], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


@click.command("voice", cls=_WithForm, epilog="To collect feedback, see `vcsdd voice form --help`.")
@click.argument("files", nargs=-1, required=True, type=_PATH, metavar="FILE...")
@_column_options
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read dates like 01/02/2025.")
@click.option(
    "--period",
    type=click.Choice(list(PERIODS), case_sensitive=False),
    default="month",
    help="Compare the latest such period with the one before. Default: month.",
)
@click.option(
    "--previous", multiple=True, type=_PATH, metavar="FILE", help="Compare with this export instead."
)
@_language_option
@format_option("markdown", "html")
@_output_option
@analyzer_option(
    "auto reads comments by meaning, with the semantic extra, and has a configured model sum up the leading "
    "issues. rules goes by the words, and fetches and sends nothing."
)
@click.option("--promote", multiple=True, metavar="THEME", help="Make this theme a finding. Needs --to.")
@click.option("--to", "feature", metavar="FEATURE", help="The feature that gets the finding.")
@click.option("--apply", is_flag=True, help="With --promote, also amend the spec.")
@click.option("--dry-run", is_flag=True, help="With --promote, change nothing in the project.")
@project_option
def command(
    files: tuple[Path, ...],
    date_order: Any,
    period: str,
    previous: tuple[Path, ...],
    language: str,
    output_format: str,
    output: Path | None,
    analyzer: str,
    promote: tuple[str, ...],
    feature: str | None,
    apply: bool,
    dry_run: bool,
    project_dir: Path | None,
    **columns: tuple[str, ...],
) -> int:
    """Report NPS, CSAT, CES, themes and issues from survey, review and ticket exports.

    FILE is CSV, xlsx or JSON. Columns are recognised, and the report names them. To choose one, give its
    heading or its number from 1; repeat the option for files that differ. With -o, a name that ends in .md,
    .html or .json sets the format.
    """
    if bool(promote) != bool(feature) or ((apply or dry_run) and not promote):
        raise click.UsageError(
            "--promote THEME and --to FEATURE go together; --apply and --dry-run need them."
        )
    if output:
        output_format = _format_for(output, output_format, files + previous)
    elif promote and output_format in ("markdown", "html"):
        raise click.UsageError("--promote prints what became of the finding. Give -o FILE for the report.")
    target = Target.open(feature, project_dir) if feature else None
    workspace = target.workspace if target else Workspace.find(project_dir)
    options = VoiceOptions(Choices(columns, date_order), previous, period, language, analyzer)
    with _progress() as progress, _collector_paused():
        report = analyse_exports(files, options, workspace, progress)
    if target is None:
        _deliver(_rendered(report, output_format, language), output)
        return 0

    from vcsdd.render.feedback import feedback_json, render_feedback

    run = promote_themes(report, promote, target, apply=apply, dry_run=dry_run, analyzer=analyzer)
    if output_format == "json" and not output:
        emit_json({**report_json(report, language), "promoted": feedback_json(run)})
    else:
        emit(render_feedback(run))
    if output:
        _deliver(_rendered(report, output_format, language), output)
    return run.exit_code()


def _format_for(output: Path, asked: str, inputs: Sequence[Path]) -> str:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"-o {output} would overwrite an export.", "Give the report another name.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent} for the report.", "Make it first.")
    if asked == "terminal" and output.suffix.lower() not in _FORMATS:
        raise InputError(f"-o {output} does not say which format to write.", "End it in .md, .html or .json.")
    return _FORMATS[output.suffix.lower()] if asked == "terminal" else asked


def _rendered(report: VoiceReport, output_format: str, language: str) -> str:
    if output_format == "json":
        return json.dumps(report_json(report, language), indent=2) + "\n"
    document = compose(report, language)
    if output_format == "terminal":
        from vcsdd.voice.render.terminal import render_terminal

        return render_terminal(document, shutil.get_terminal_size((120, 24)).columns)
    from vcsdd.voice.render.pages import render_html, render_markdown

    return render_html(document) if output_format == "html" else render_markdown(document)


def _deliver(text: str, output: Path | None) -> None:
    if output is None:
        emit(text)
    else:
        write_output(output, text.encode())
        logging.getLogger(__name__).info("Wrote %s.", output)


@contextmanager
def _progress() -> Iterator[ProgressBar]:
    """A bar on a terminal, which leaves nothing behind."""
    # Without the voice extra there is no bar, and the analysis says what to install.
    if not (sys.stderr.isatty() and find_spec("rich")):
        yield lambda items, *_: items
        return
    import rich.console
    import rich.progress

    label = rich.progress.TextColumn("{task.description}", markup=False)
    columns = (label, rich.progress.BarColumn(), rich.progress.MofNCompleteColumn())
    with rich.progress.Progress(*columns, console=rich.console.Console(stderr=True), transient=True) as bars:
        task = bars.add_task("Reading", total=None)

        def track(items: Any, description: str, total: int | None) -> Iterator[Any]:
            nonlocal task
            bars.remove_task(task)
            task = bars.add_task(visible(description), total=total)
            yield from bars.track(items, total, task_id=task)

        yield track


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes millions of small objects and no garbage, so collecting only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
