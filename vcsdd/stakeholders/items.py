"""A document, the feedback filed on it, and where that feedback conflicts."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line, slug

MAX_LABEL_LENGTH = 50
STATUSES = ("new", "reviewed", "incorporated", "deferred")
PRIORITIES = ("high", "medium", "low")
TYPE_EMOJI = {
    "clarification": "📋",
    "concern": "⚠️",
    "suggestion": "💡",
    "addition": "➕",
    "priority": "🔢",
    "scope": "📐",
    "dependency": "🔗",
    "technical-risk": "🔧",
    "story-split": "✂️",
}
SIDES = ("concern", "suggestion")
NO_SECTION = "General"


@dataclass(frozen=True)
class ProductDocument:
    """A PRD or an epic. Its text form, such as `prd:user-auth`, is also its label."""

    kind: str
    key: str

    @classmethod
    def parse(cls, written: str) -> Self:
        kind, _, key = (part.strip() for part in written.partition(":"))
        document = cls(kind.lower(), key)
        if document.kind not in ("prd", "epic") or not re.fullmatch(r"\w[\w. -]*", key):
            problem = f"{one_line(written, 80)!r} does not name a document."
            raise InputError(problem, "Write prd:KEY or epic:KEY, such as prd:user-auth or epic:2.")
        if len(str(document)) > MAX_LABEL_LENGTH:
            problem = f"{one_line(written, 80)} is longer than a GitHub label, {MAX_LABEL_LENGTH} characters."
            raise InputError(problem, "Use a shorter key.")
        return document

    def __str__(self) -> str:
        return f"{self.kind}:{self.key}"

    @property
    def labels(self) -> tuple[str, str]:
        """Every issue about this document carries both."""
        return f"type:{self.kind}-feedback", str(self)


@dataclass(frozen=True, slots=True)
class FeedbackIssue:
    """One issue. `section` comes from its label; `section_title` is how its body spells that out."""

    number: int
    title: str
    section: str
    type: str
    status: str
    priority: str
    is_open: bool
    author: str
    created: str
    url: str
    section_title: str
    feedback: str
    suggested_change: str
    rationale: str


@dataclass(frozen=True)
class Conflict:
    section: str
    items: tuple[FeedbackIssue, ...]


@dataclass(frozen=True)
class Feedback:
    """Everything filed on one document, oldest first."""

    document: ProductDocument
    items: tuple[FeedbackIssue, ...]

    @cached_property
    def by_status(self) -> dict[str, list[FeedbackIssue]]:
        return {status: [] for status in STATUSES} | _grouped(self.items, lambda item: item.status)

    @cached_property
    def by_type(self) -> dict[str, list[FeedbackIssue]]:
        return _grouped(self.items, lambda item: item.type)

    @cached_property
    def by_section(self) -> dict[str, list[FeedbackIssue]]:
        return _grouped(self.items, lambda item: item.section)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """Among the open issues: a closed one is settled."""
        unsettled = _grouped((item for item in self.items if item.is_open), lambda item: item.section)
        return [Conflict(section, tuple(items)) for section, items in unsettled.items() if disagree(items)]


def disagree(items: Iterable[FeedbackIssue]) -> bool:
    """Two concerns, or a concern and a suggestion."""
    sides = [item.type for item in items if item.type in SIDES]
    return len(sides) > 1 and "concern" in sides


def _grouped(
    items: Iterable[FeedbackIssue], name_of: Callable[[FeedbackIssue], str]
) -> dict[str, list[FeedbackIssue]]:
    """Names that differ only in case or punctuation share a group, under the first spelling."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[FeedbackIssue]] = {}
    for item in items:
        name = name_of(item)
        groups.setdefault(spellings.setdefault(slug(name), name), []).append(item)
    return groups
