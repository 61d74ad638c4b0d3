"""Read issues in either of GitHub's shapes: the REST API's, or that of `gh --json`."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import SEVERITY_WORDS
from vcsdd.pipeline.text import one_line, slug
from vcsdd.stakeholders.items import NO_SECTION, STATUSES, Feedback, FeedbackIssue, ProductDocument
from vcsdd.workspace.files import read_json, shown
from vcsdd.workspace.secrets import mask_secrets

logger = logging.getLogger(__name__)

MAX_ISSUES = 20_000
MAX_TITLE_LENGTH = 256
MAX_BODY_LENGTH = 65_536
STATUS_LABEL = "feedback-status"
EXPORT_COMMAND = (
    "gh issue list --state all --limit 1000 --json number,title,body,labels,state,author,createdAt,url"
)

_GH_DEFAULT_LIMIT = 30
_TITLE_PREFIX = re.compile(r"^(?:\S+ )?Feedback: ?", re.I)
_SECTION_LINE = re.compile(r"^\*\*Section(?::\*\*|\*\*:)(.*)", re.I | re.M)
_PART_HEADING = re.compile(
    r"^#{2,3} +(feedback|suggested change|context ?/ ?rationale|context|rationale):? *$", re.I | re.M
)
_FOOTER = re.compile(r"[_*]{0,2}Submitted (?:by|on) ", re.I)


def read_export(path: Path, document: ProductDocument) -> Feedback:
    """A list of issues, a list of pages of them, or a search result."""
    data = read_json(path)
    issues = []
    for entry in data if isinstance(data, list) else [data]:
        page = entry.get("items", entry) if isinstance(entry, dict) else entry
        issues += page if isinstance(page, list) else [page]
    if len(issues) == _GH_DEFAULT_LIMIT:
        logger.warning("%s holds exactly 30 issues, where gh stops unless given --limit.", shown(path))
    return read_issues(issues, document, shown(path))


def read_issues(issues: list[Any], document: ProductDocument, origin: str) -> Feedback:
    """Keep the issues about `document`, each once, and no pull request."""
    if len(issues) > MAX_ISSUES:
        raise InputError(f"{origin} holds over {MAX_ISSUES:,} issues.", f"Export those labelled {document}.")
    items: dict[int, FeedbackIssue] = {}
    documents = set()
    for position, issue in enumerate(issues, 1):
        _check_shape(issue, f"{origin}: entry {position}")
        labels = {_tidy(name).lower() for name in label_names(issue)}
        documents |= {label for label in labels if label.startswith(("prd:", "epic:"))}
        if labels.issuperset(map(str.lower, document.labels)) and not _is_pull_request(issue):
            item = _item(issue)
            items[item.number] = item
    if documents and str(document).lower() not in documents:
        logger.warning("No issue is labelled %s. %s", document, did_you_mean(str(document), documents))
    return Feedback(document, tuple(items[number] for number in sorted(items)))


def label_names(issue: dict[str, Any]) -> list[str]:
    """List an issue's labels, whether they come as names or as objects."""
    return [
        str(label.get("name") if isinstance(label, dict) else label) for label in issue.get("labels") or []
    ]


def with_status(labels: Iterable[str], status: str) -> list[str]:
    """Replace the status label among an issue's labels."""
    kept = [label for label in labels if not _values([label], STATUS_LABEL)]
    return [*kept, f"{STATUS_LABEL}:{status}"]


def _check_shape(issue: Any, place: str) -> None:
    fix = f"Export with: {EXPORT_COMMAND}"
    if not isinstance(issue, dict):
        raise InputError(f"{place} is not an issue.", fix)
    if missing := [key for key in ("number", "title", "labels") if key not in issue]:
        raise InputError(f"{place} has no `{missing[0]}`.", fix)
    if not re.fullmatch(r"[0-9]{1,12}", str(issue["number"]).strip()):
        raise InputError(f"{place}: `number` is not an issue number.", fix)
    if not isinstance(issue["labels"], list | None):
        raise InputError(f"{place}: `labels` is not a list.", fix)
    if len(str(issue.get("body"))) > 4 * MAX_BODY_LENGTH:
        raise InputError(f"{place}: `body` is over {4 * MAX_BODY_LENGTH:,} characters.", "Trim it.")


def _is_pull_request(issue: dict[str, Any]) -> bool:
    return bool(issue.get("pull_request") is not None or re.search(r"/pull/\d+$", _text(issue, "url")))


def _item(issue: dict[str, Any]) -> FeedbackIssue:
    labels = label_names(issue)
    body = mask_secrets(_text(issue, "body").replace("\r\n", "\n"))
    parts = _body_parts(body)
    section = next(iter(_values(labels, "feedback-section")), NO_SECTION)
    section_line = _SECTION_LINE.search(body)
    statuses = [status.lower() for status in _values(labels, STATUS_LABEL)] or ["new"]
    author = issue.get("user") or issue.get("author")
    return FeedbackIssue(
        number=int(issue["number"]),
        title=_TITLE_PREFIX.sub("", one_line(mask_secrets(_text(issue, "title")), MAX_TITLE_LENGTH)),
        section=NO_SECTION if slug(section) == slug(NO_SECTION) else section,
        type=slug(next(iter(_values(labels, "feedback-type")), "suggestion")),
        # People add the next status and forget to remove the last.
        status=max(statuses, key=lambda status: STATUSES.index(status) if status in STATUSES else 1),
        priority=_priority(_values(labels, "priority")),
        is_open=_text(issue, "state").lower() != "closed",
        author=one_line(_text(author, "login")) if isinstance(author, dict) else "",
        created=_text(issue, "created_at", "createdAt")[:10],
        url=one_line(_text(issue, "html_url", "url")),
        section_title=one_line(section_line[1]) if section_line else section,
        feedback=parts.get("feedback", parts[""]),
        suggested_change=parts.get("suggested change", ""),
        rationale=parts.get("rationale", ""),
    )


def _priority(written: list[str]) -> str:
    lowered = [priority.lower() for priority in written]
    known = [priority for priority in lowered if priority in SEVERITY_WORDS]
    return min(known, key=lambda word: SEVERITY_WORDS[word].rank) if known else [*lowered, "medium"][0]


def _body_parts(body: str) -> dict[str, str]:
    """The text under each known heading, without the footer. What comes before them is under ""."""
    above, _, last_line = body.rpartition("\n")
    opening, *rest = _PART_HEADING.split(above if _FOOTER.match(last_line) else body)
    parts = {"": opening}
    for heading, text in zip(map(str.lower, rest[::2]), rest[1::2], strict=True):
        name = heading if heading in ("feedback", "suggested change") else "rationale"
        parts[name] = parts.get(name, "") + text
    # An issue form writes "_No response_" for a field left empty.
    return {
        name: text.strip().removesuffix("---").strip().removeprefix("_No response_")
        for name, text in parts.items()
    }


def _values(labels: Iterable[str], prefix: str) -> list[str]:
    pairs = (_tidy(label).partition(":") for label in labels)
    return [value for name, _, value in pairs if name.lower() == prefix and value]


def _tidy(label: str) -> str:
    """`priority: high` means `priority:high`."""
    return ":".join(one_line(part) for part in label.split(":", 1))


def _text(record: dict[str, Any], *keys: str) -> str:
    return next((str(record[key]).strip() for key in keys if record.get(key)), "")
