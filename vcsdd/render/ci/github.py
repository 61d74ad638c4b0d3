"""GitHub Actions: annotations for the log, and the step's outputs."""

import re
from collections import Counter
from collections.abc import Sequence

from vcsdd.feedback.annotations import AnnotatedFinding
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.pipeline.findings import Evidence, Severity
from vcsdd.pipeline.text import count, one_line, visible
from vcsdd.render.ci.wording import by_urgency, full_message, grade, tally

MAX_PER_LEVEL = 10
MAX_SUMMARY_BYTES = 2**20
_LEVELS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.LOW: "notice",
}
_MESSAGE_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_MESSAGE = str.maketrans(_MESSAGE_ESCAPES)
_IN_PROPERTY = str.maketrans({**_MESSAGE_ESCAPES, ":": "%3A", ",": "%2C"})


def workflow_log(
    findings: Sequence[AnnotatedFinding], ending: str, pause: tuple[str, str] | None = None
) -> str:
    """GitHub drops annotations past its cap without a word, so those are printed as plain lines.

    A `pause` is a title and a message, and comes first.
    """
    commands, beyond = [_command("error", *pause)] if pause else [], []
    used = Counter({"error": len(commands)})
    for finding, annotation in by_urgency(findings):
        level, title = _LEVELS[finding.severity], f"{finding.id} ({grade(finding)})"
        used[level] += 1
        if used[level] <= MAX_PER_LEVEL:
            commands.append(_command(level, title, full_message(finding, annotation), annotation.place))
        else:
            beyond.append(one_line(f"- {title} at {annotation.place.location}: {annotation.message}", 400))
    if beyond:
        beyond.insert(0, f"{count(len(beyond), 'more place')}, past GitHub's cap on annotations:")
    return "\n".join([*commands, *map(inert, [*beyond, ending])])


def feedback_log(run: FeedbackRun, findings: Sequence[AnnotatedFinding]) -> str:
    """The log of a feedback run, which ends with its tally."""
    phase, page = (
        f", phase {run.phase}" if run.phase else "",
        f"\nEscalation: {run.escalation}" if run.escalation else "",
    )
    pause = (f"{run.target.name} is paused", run.pause + page) if run.pause else None
    return workflow_log(findings, one_line(f"vcsdd: {run.target.name}{phase}: {tally(run)}"), pause)


def step_outputs(run: FeedbackRun) -> str:
    """Write the values that later steps of a GitHub job can read."""
    paused = "true" if run.pause else "false"
    return f"phase={run.phase or ''}\nopen_findings={len(run.findings)}\npaused={paused}\n"


def inert(text: str) -> str:
    """The runner obeys `::name::` at the start of a line, and `##[name]` anywhere in one."""
    return re.sub(r"(?m)^([^\S\n]*:)(?=:)|(##)(?=\[)", r"\1\2 ", visible(text))


def _command(level: str, title: str, message: str, place: Evidence | None = None) -> str:
    properties: dict[str, object] = {}
    if place:
        properties = {"file": place.path, "line": place.start_line, "endLine": place.end_line}
    properties["title"] = inert(one_line(title, 250))
    listed = ",".join(
        f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    lines = "\n".join(visible(message).splitlines())
    return f"::{level} {listed}::{inert(lines).translate(_IN_MESSAGE)}"
