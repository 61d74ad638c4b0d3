"""Stakeholder feedback as a Markdown report."""

from vcsdd.pipeline.text import plain
from vcsdd.render.markdown import bullets, table
from vcsdd.stakeholders.items import Feedback, FeedbackIssue
from vcsdd.stakeholders.render.terminal import author
from vcsdd.workspace.transaction import now


def feedback_report(feedback: Feedback) -> str:
    """Write the feedback on a document as a Markdown report."""
    blocks = [
        f"# Feedback Report: {plain(str(feedback.document))}",
        bullets([f"Generated: {now()}", f"Total Feedback: {len(feedback.items)}"]),
        "## Summary",
        table(("Type", "Count"), ((name, len(items)) for name, items in feedback.by_type.items())),
        table(("Status", "Count"), ((name, len(items)) for name, items in feedback.by_status.items())),
        "## By Section",
    ]
    for section, items in feedback.by_section.items():
        blocks += [f"### {plain(section)}", "\n".join(map(_entry, items))]
    blocks.append("## Conflicts")
    for conflict in feedback.conflicts:
        blocks += [f"### {plain(conflict.section)}", "\n".join(map(_entry, conflict.items))]
    return "\n\n".join(blocks if feedback.conflicts else [*blocks, "No conflicts among the open issues."])


def _entry(item: FeedbackIssue) -> str:
    facts = plain(f"({item.type}, {item.priority}, {item.status}) - {author(item)} #{item.number}")
    return f"- **{plain(item.title) or 'Untitled'}** {facts}"
