"""Print a feedback run for a CI service, and fill the files that GitHub's runner names."""

import logging
import os

from vcsdd.cli.output import emit, emit_json
from vcsdd.feedback.annotations import annotate
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.render.ci.comment import comment
from vcsdd.render.ci.github import MAX_SUMMARY_BYTES, inert, step_outputs, workflow_log
from vcsdd.render.ci.gitlab import code_quality
from vcsdd.render.ci.sarif import sarif_log


def emit_for_ci(run: FeedbackRun, output_format: str) -> None:
    """Print a feedback run in one of the formats that CI services read."""
    findings = annotate(run)
    if output_format == "sarif":
        emit_json(sarif_log(run, findings))
    elif output_format == "gitlab":
        emit_json(code_quality(findings))
    elif output_format == "markdown":
        emit(comment(run, findings))
    else:
        emit(workflow_log(run, findings))
        if path := os.environ.get("GITHUB_OUTPUT"):
            with open(path, "ab") as outputs:
                outputs.write(step_outputs(run).encode())
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(path, "ab") as summary:
                # The step's earlier commands share the limit.
                room = MAX_SUMMARY_BYTES - summary.tell()
                summary.write(f"\n{comment(run, findings, room)}".encode())


def guard_workflow_log() -> None:
    """The runner reads commands from stderr too, where warnings and errors quote outside text."""

    def defuse(record: logging.LogRecord) -> bool:
        record.msg, record.args = inert(record.getMessage()), ()
        return True

    for handler in logging.getLogger("vcsdd").handlers:
        handler.addFilter(defuse)
