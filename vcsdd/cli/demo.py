"""`vcsdd demo`."""

import logging
import os
import shlex
import sys
from pathlib import Path

import click

from vcsdd.cli.options import format_option
from vcsdd.cli.output import emit_as
from vcsdd.render.feedback import feedback_json, render_feedback
from vcsdd.workflows.feature.demo import DEMO_SPEC, lay_out_demo
from vcsdd.workflows.feedback.records import FeedbackOptions
from vcsdd.workflows.feedback.run import give_feedback
from vcsdd.workspace.target import Target

logger = logging.getLogger(__name__)


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@format_option()
def command(folder: Path | None, output_format: str) -> int:
    """Lay out a small project with a bug and a failed review, and run `vcsdd feedback --apply` on it.

    DIR must be new or empty; the default is a temporary folder. It needs no key and calls no model.
    """
    root = lay_out_demo(folder)
    # The example's checks call python3, which may exist only beside vcsdd.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    logger.info("$ cd %s\n$ vcsdd feedback %s --apply", shlex.quote(str(root)), DEMO_SPEC)
    run = give_feedback(Target.open(root / DEMO_SPEC, root), FeedbackOptions(apply=True, analyzer="rules"))
    emit_as(output_format, run, render_feedback, feedback_json)
    logger.info("\nThe project is in %s. Try `vcsdd status` and `vcsdd trace` there.", root)
    return run.exit_code()
