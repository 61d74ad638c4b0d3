"""`vcsdd review`."""

import sys
from pathlib import Path

import click

from vcsdd.cli.options import format_option, project_option, target_argument
from vcsdd.cli.output import emit, emit_json
from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.referee.review import record_review, request_review, run_review
from vcsdd.render.review import render_review, review_json
from vcsdd.workspace.files import decode, read_text, shown

MAX_ANSWER_BYTES = 4 * 2**20


@click.command("review")
@target_argument
@project_option
@format_option()
@click.option(
    "--request", is_flag=True, help="Write the request for a person or another agent; ask no model."
)
@click.option(
    "--record",
    type=click.Path(allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Take the answer to that request from FILE, or from stdin for -.",
)
def command(
    target: str | None, project_dir: Path | None, output_format: str, request: bool, record: Path | None
) -> int:
    """Have an independent reviewer judge the current gate, and write the verdict as a new round.

    The phase decides what is judged: the spec at 1c, the contract before 3 in strict mode, the code and tests
    at 3, and convergence at 6. With no model, this writes the request. Exits 0 on a PASS or a written
    request, 1 on a FAIL, and 3 when the feature is paused for a person.
    """
    if request and record:
        raise InputError("--request and --record cannot be used together.", "Request first, then record.")
    opened = Target.open(target, project_dir)
    warn_of_unmatched_paths(opened.workspace)
    if record:
        outcome = record_review(opened, *_answer(record))
    else:
        outcome = request_review(opened) if request else run_review(opened)
    if output_format == "json":
        emit_json(review_json(outcome))
    else:
        emit(render_review(outcome))
    return outcome.exit_code


def _answer(path: Path) -> tuple[str, str]:
    """The text, and what to call it."""
    if str(path) != "-":
        return read_text(path, MAX_ANSWER_BYTES), shown(path)
    data = sys.stdin.buffer.read(MAX_ANSWER_BYTES + 1)
    if len(data) > MAX_ANSWER_BYTES:
        raise InputError(
            f"The answer on stdin is over the limit of {MAX_ANSWER_BYTES // 2**20} MiB.", "Trim it."
        )
    return decode(data, Path("stdin")).removeprefix("\ufeff"), "The answer on stdin"
