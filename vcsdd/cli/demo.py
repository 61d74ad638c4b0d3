"""`vcsdd demo`."""

import logging
import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from vcsdd.cli.options import format_option
from vcsdd.cli.output import emit, emit_json
from vcsdd.evidence.mutation.run import run_mutants
from vcsdd.features.target import Target
from vcsdd.feedback.outcome import FeedbackOptions
from vcsdd.feedback.run import give_feedback
from vcsdd.gate.run import run_gate
from vcsdd.referee.demo import DEMO_SETTINGS, DEMO_SPEC, lay_out_demo, lazy_change
from vcsdd.render.feedback import feedback_json, render_feedback
from vcsdd.render.gate import render_gate
from vcsdd.render.mutation import mutation_json, render_mutation

logger = logging.getLogger(__name__)


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@format_option()
def command(folder: Path | None, output_format: str) -> int:
    """Lay out a small project with a bug, a failed review and a hollow test, and show each being caught.

    It runs `vcsdd feedback --apply` and `vcsdd mutate`, and then `vcsdd gate` on a lazy change to a copy.
    DIR must be new or empty; the default is a temporary folder. It needs no key and calls no model.
    """
    root, is_json = lay_out_demo(folder), output_format == "json"
    # The example's checks call python3, which may exist only beside vcsdd.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    os.environ.update(DEMO_SETTINGS)

    logger.info("$ cd %s\n$ vcsdd feedback %s --apply", shlex.quote(root.as_posix()), DEMO_SPEC)
    run = give_feedback(Target.open(root / DEMO_SPEC, root), FeedbackOptions(apply=True, analyzer="rules"))
    if not is_json:
        emit(render_feedback(run))

    logger.info("\n$ vcsdd mutate %s", DEMO_SPEC)
    mutation = run_mutants(Target.open(root / DEMO_SPEC, root))
    if is_json:
        emit_json(feedback_json(run) | {"mutate": mutation_json(mutation)})
    else:
        emit(render_mutation(mutation))

    if shutil.which("git") and not is_json:
        logger.info("\nWith that fix merged, an agent's change skips one test and adds another. All pass.")
        logger.info("$ vcsdd gate")
        with lazy_change(run.analysis.patch) as changed:
            emit(render_gate(run_gate(changed, "HEAD")))
    logger.info("\nThe project is in %s. Try `vcsdd status` and `vcsdd trace` there.", root.as_posix())
    return run.exit_code()
