"""`vcsdd spec`."""

import logging
import sys
from collections import Counter
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import EXIT_REFUSED, InputError
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.text import some
from vcsdd.render import spec as render
from vcsdd.render.amendments import render_log, run_json
from vcsdd.specs.amend import ACTIONS, AmendmentStatus, amendment_log
from vcsdd.specs.content import MAX_CONTENT_BYTES
from vcsdd.specs.folder import Spec
from vcsdd.workspace.files import decode, read_text

logger = logging.getLogger(__name__)


@click.group("spec")
def command() -> None:
    """List, amend and restore requirements."""


@command.command("list")
@click.argument("path", required=False)
@project_option
@format_option()
def list_requirements(path: str | None, project_dir: Path | None, output_format: str) -> None:
    """Show each requirement, and the lines that define it.

    PATH is a Markdown file, a spec folder or a feature's name; the default is the active feature.
    """
    opened = Target.open(path, project_dir)
    named = _named_file(path, opened)
    requirements = (Spec.load(named) if named else opened.spec).requirements
    places = Counter((requirement.file, requirement.id) for requirement in requirements)
    if repeated := [name for (_, name), times in places.items() if times > 1]:
        logger.warning("Defined more than once in one file, so not amendable: %s.", some(repeated))
    if output_format == "json":
        emit_json(render.requirements_json(requirements, opened.workspace))
    else:
        emit(render.render_requirements(requirements, opened.workspace))


@command.command("amend")
@click.argument("action", type=click.Choice(ACTIONS, case_sensitive=False))
@click.argument("section")
@target_argument
@click.option("-c", "--content", metavar="TEXT", help="The new text.")
@click.option(
    "--content-file",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Read the new text from a file, or from stdin with -.",
)
@click.option("--file", metavar="NAME", help="The file in the spec. Default: the one that defines SECTION.")
@click.option("--base", metavar="DIGEST", help="Amend only if the requirement still has this digest.")
@click.option("--apply", is_flag=True, help="Write the change. Without this, it is only shown.")
@click.option("--allow-weakening", is_flag=True, help="In strict mode, apply it even if it asks less.")
@project_option
@format_option()
def amend(
    action: str,
    section: str,
    target: str | None,
    content: str | None,
    content_file: Path | None,
    file: str | None,
    base: str | None,
    apply: bool,
    allow_weakening: bool,
    project_dir: Path | None,
    output_format: str,
) -> int:
    """Add, modify or remove one requirement, and change no other byte.

    SECTION is a requirement's id or a heading. TARGET is a spec folder, a file in it or a feature's name; the
    default is the active feature. Exits 1 when the amendment is held or conflicts with a newer edit.

    \b
      vcsdd spec amend modify FR-01 --content "Users MUST register by email."
      vcsdd spec amend add FR-07 specs/login --content-file new.md --apply
    """
    from vcsdd.feedback.amend import amend_spec

    text = _content(action, content, content_file)
    opened = Target.open(target, project_dir)
    if file is None and (named := _named_file(target, opened)):
        file = named.name
    amendment = SpecAmendment(file or "", section, action, text, base)
    amended = amend_spec(opened, [amendment], apply=apply, allow_weakening=allow_weakening)
    preview = amended.previews[0]
    if preview.status is AmendmentStatus.REFUSED:
        raise InputError(preview.reason)
    if output_format == "json":
        emit_json(render.amended_json(amended))
    else:
        emit(render.render_amended(amended))
    return EXIT_REFUSED if preview.status in (AmendmentStatus.HELD, AmendmentStatus.CONFLICT) else 0


@command.command("log")
@target_argument
@click.option("--diff", "with_diffs", is_flag=True, help="Show what each amendment changed.")
@project_option
@format_option()
def log(target: str | None, with_diffs: bool, project_dir: Path | None, output_format: str) -> None:
    """Show the amendments that were applied, newest first.

    TARGET is a spec folder or a feature's name; the default is the active feature.
    """
    opened = Target.open(target, project_dir)
    runs = amendment_log(opened.workspace.root, opened.spec_dir)
    if output_format == "json":
        emit_json({"runs": [run_json(run) for run in reversed(runs)]})
    else:
        emit(render_log(runs, with_diffs))


@command.command("undo")
@target_argument
@project_option
@format_option()
def undo(target: str | None, project_dir: Path | None, output_format: str) -> None:
    """Take back the latest run of amendments, byte for byte.

    TARGET is a spec folder or a feature's name; the default is the active feature. Refuses if an amended file
    has been edited since. Run it again to go further back.
    """
    from vcsdd.feedback.amend import undo_amendments

    undone = undo_amendments(Target.open(target, project_dir))
    if output_format == "json":
        emit_json(render.undone_json(undone))
    else:
        emit(render.render_undone(undone))


def _named_file(written: str | None, opened: Target) -> Path | None:
    places = (Path(written), opened.workspace.root / written) if written else ()
    return next((place.parent.resolve() / place.name for place in places if place.is_file()), None)


def _content(action: str, content: str | None, file: Path | None) -> str:
    given = (content is not None) + (file is not None)
    if action == "remove" and given:
        raise InputError("remove takes no content.", "Use modify to replace a requirement's text.")
    if action != "remove" and given != 1:
        raise InputError(f"{action} needs the new text.", "Give either --content or --content-file.")
    if file is None:
        return content or ""
    if file == Path("-"):
        return decode(sys.stdin.buffer.read(MAX_CONTENT_BYTES + 1), Path("stdin"))
    return read_text(file, MAX_CONTENT_BYTES)
