"""Stakeholder feedback for the terminal, and as JSON."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from vcsdd.pipeline.text import count, one_line, visible
from vcsdd.render.style import labelled, paint, paint_level
from vcsdd.stakeholders.items import Conflict, Feedback, FeedbackIssue
from vcsdd.stakeholders.workflow import Filed

_EXCERPT_WIDTH = 200


def feedback_summary_json(feedback: Feedback) -> dict[str, Any]:
    """Describe the feedback on a document, with counts by status, type and section."""
    return {
        "document": str(feedback.document),
        "total": len(feedback.items),
        "by_status": _counts(feedback.by_status),
        "by_type": _counts(feedback.by_type),
        "by_section": _counts(feedback.by_section),
        "conflicts": [conflict_json(conflict) for conflict in feedback.conflicts],
        "items": [asdict(item) for item in feedback.items],
    }


def conflict_json(conflict: Conflict) -> dict[str, Any]:
    """Describe a conflict by its section and its issues' numbers."""
    return {"section": conflict.section, "ids": [item.number for item in conflict.items]}


def filed_json(filed: Filed) -> dict[str, Any]:
    """Describe an issue that was filed, or that a dry run would file."""
    return {"number": filed.number, "url": filed.url, **filed.issue}


def render_filed(filed: Filed) -> str:
    """Show an issue that was filed, or that a dry run would file."""
    lines = [labelled("Title", filed.issue["title"]), labelled("Labels", ", ".join(filed.issue["labels"]))]
    if filed.number is None:
        return _block("Dry run: nothing was sent.", [*lines, labelled("Body", filed.issue["body"])])
    return _block(f"Filed #{filed.number}: {filed.url}", lines)


def render_view(feedback: Feedback, view: str) -> str:
    """Show the feedback on a document in one of VIEWS."""
    if not feedback.items:
        command = f"vcsdd stakeholders submit {feedback.document} --help"
        return f"No feedback has been filed on {feedback.document}. To file some, see: {command}"
    title = paint(f"Feedback on {feedback.document}: {count(len(feedback.items), 'item')}", "bold")
    return "\n\n".join([title, *VIEWS[view](feedback)])


def render_conflict(conflict: Conflict) -> str:
    """Show the items of feedback that disagree about one section."""
    lines = [paint(f"Conflict in {conflict.section}", "bold", "yellow")]
    for item in conflict.items:
        lines.append(visible(f"  #{item.number} {item.title} ({item.type}, {author(item)})"))
        lines.append(visible(f"      {one_line(item.feedback, _EXCERPT_WIDTH) or 'No details given.'}"))
    return "\n".join(lines)


def author(item: FeedbackIssue) -> str:
    """Name who wrote an item of feedback."""
    return f"@{item.author}" if item.author else "unknown author"


def _summary(feedback: Feedback) -> list[str]:
    groupings = {"status": feedback.by_status, "type": feedback.by_type, "section": feedback.by_section}
    blocks = [
        _block(f"By {name}", [f"  {len(items):>4}  {visible(group)}" for group, items in groups.items()])
        for name, groups in groupings.items()
    ]
    lines = []
    for conflict in feedback.conflicts:
        lines.append(paint(f"  {conflict.section}", "yellow"))
        lines += (visible(f"    #{item.number} {item.title} ({author(item)})") for item in conflict.items)
    return [*blocks, _block(f"Possible conflicts: {len(feedback.conflicts) or 'none'}", lines)]


def _grouped(groups: dict[str, list[FeedbackIssue]], other_fact: Callable[[FeedbackIssue], str]) -> list[str]:
    return [
        _block(f"{name} ({count(len(items), 'item')})", [_entry(item, other_fact(item)) for item in items])
        for name, items in groups.items()
    ]


def _entry(item: FeedbackIssue, fact: str) -> str:
    facts = [visible(fact), paint_level(item.priority, item.priority), visible(_status(item))]
    return visible(f"  #{item.number} {item.title}\n      ") + ", ".join([*facts, visible(_origin(item))])


def _conflicts(feedback: Feedback) -> list[str]:
    if not feedback.conflicts:
        return ["No conflicts among the open issues."]
    advice = f"To take a side: vcsdd stakeholders synthesize {feedback.document} --accept NUMBER"
    return [*map(render_conflict, feedback.conflicts), advice]


def _details(item: FeedbackIssue) -> str:
    fields = {
        "Type": item.type,
        "Section": item.section,
        "Priority": item.priority,
        "Status": _status(item),
        "By": _origin(item),
        "URL": item.url,
        "Feedback": item.feedback or "No details given.",
        "Suggested change": item.suggested_change,
        "Rationale": item.rationale,
    }
    lines = [labelled(name, text) for name, text in fields.items() if text]
    return _block(f"#{item.number} {item.title}", lines)


def _status(item: FeedbackIssue) -> str:
    return item.status if item.is_open else f"{item.status} (closed)"


def _origin(item: FeedbackIssue) -> str:
    return f"{author(item)} on {item.created}" if item.created else author(item)


def _block(title: str, lines: list[str]) -> str:
    return "\n".join([paint(title, "bold"), *lines])


def _counts(groups: dict[str, list[FeedbackIssue]]) -> dict[str, int]:
    return {name: len(items) for name, items in groups.items()}


VIEWS: dict[str, Callable[[Feedback], list[str]]] = {
    "summary": _summary,
    "section": lambda feedback: _grouped(feedback.by_section, lambda item: item.type),
    "type": lambda feedback: _grouped(feedback.by_type, lambda item: item.section),
    "conflicts": _conflicts,
    "details": lambda feedback: [_details(item) for item in feedback.items],
}
