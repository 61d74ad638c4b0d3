"""Print a feedback run for a CI service, and fill the files that GitHub's runner names."""

import logging
import os
from collections.abc import Callable

from vcsdd.cli.output import emit, emit_json
from vcsdd.feedback.annotations import annotate
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.render.ci.comment import comment
from vcsdd.render.ci.github import MAX_SUMMARY_BYTES, feedback_log, inert, step_outputs
from vcsdd.render.ci.gitlab import code_quality
from vcsdd.render.ci.sarif import sarif_log


def emit_for_ci(run: FeedbackRun, output_format: str) -> None:
    """Print a feedback run in one of the formats that CI services read."""
    findings = annotate(run)
    if output_format == "sarif":
        properties = {"phase": run.phase, "openFindings": len(run.findings), "paused": bool(run.pause)}
        emit_json(sarif_log(run.target.name, findings, properties))
    elif output_format == "gitlab":
        emit_json(code_quality(findings))
    elif output_format == "markdown":
        emit(comment(run, findings))
    else:
        emit(feedback_log(run, findings))
        write_github_files(step_outputs(run), lambda room: comment(run, findings, room))


def write_github_files(outputs: str, summary_within: Callable[[int], str]) -> None:
    """Add to the step's outputs, and to its summary, which must fit in a number of bytes."""
    if path := os.environ.get("GITHUB_OUTPUT"):
        with open(path, "ab") as file:
            file.write(outputs.encode())
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "ab") as file:
            # The step's earlier commands share the limit.
            file.write(f"\n{summary_within(MAX_SUMMARY_BYTES - file.tell())}".encode(errors="replace"))


def guard_workflow_log() -> None:
    """The runner reads commands from stderr too, where warnings and errors quote outside text."""

    def defuse(record: logging.LogRecord) -> bool:
        record.msg, record.args = inert(record.getMessage()), ()
        return True

    for handler in logging.getLogger("vcsdd").handlers:
        handler.addFilter(defuse)
