"""`vcsdd demo`."""

import logging
import os
import shlex
import sys
from pathlib import Path

import click

from vcsdd.cli.options import format_option
from vcsdd.cli.output import emit, emit_json
from vcsdd.evidence.mutation.run import run_mutants
from vcsdd.features.target import Target
from vcsdd.feedback.outcome import FeedbackOptions
from vcsdd.feedback.run import give_feedback
from vcsdd.referee.demo import DEMO_SPEC, lay_out_demo
from vcsdd.render.feedback import feedback_json, render_feedback
from vcsdd.render.mutation import mutation_json, render_mutation

# With a budget of its own, every mutant is tried, so the demo says the same on a slow machine.
_BUDGET_SECONDS = 60

logger = logging.getLogger(__name__)


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@format_option()
def command(folder: Path | None, output_format: str) -> int:
    """Lay out a small project with a bug, a failed review and a hollow test, and show each being caught.

    It runs `vcsdd feedback --apply` and then `vcsdd mutate`.
    DIR must be new or empty; the default is a temporary folder. It needs no key and calls no model.
    """
    root = lay_out_demo(folder)
    # The example's checks call python3, which may exist only beside vcsdd.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    logger.info("$ cd %s\n$ vcsdd feedback %s --apply", shlex.quote(root.as_posix()), DEMO_SPEC)
    run = give_feedback(Target.open(root / DEMO_SPEC, root), FeedbackOptions(apply=True, analyzer="rules"))
    if output_format != "json":
        emit(render_feedback(run))
    logger.info("\n$ vcsdd mutate %s --budget %d", DEMO_SPEC, _BUDGET_SECONDS)
    target = Target.open(root / DEMO_SPEC, root)
    # The example only does sums, so its mutants are harmless even on a system that cannot confine them.
    target.workspace.config.mutation.unconfined = True
    mutation = run_mutants(target, budget=_BUDGET_SECONDS)
    if output_format == "json":
        emit_json(feedback_json(run) | {"mutate": mutation_json(mutation)})
    else:
        emit(render_mutation(mutation))
    logger.info("\nThe project is in %s. Try `vcsdd status` and `vcsdd trace` there.", root.as_posix())
    return run.exit_code()
