"""A new feedback issue, in the form that `issues.py` reads."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line, slug
from vcsdd.stakeholders.issues import MAX_BODY_LENGTH, MAX_TITLE_LENGTH, STATUS_LABEL
from vcsdd.stakeholders.items import MAX_LABEL_LENGTH, TYPE_EMOJI, ProductDocument
from vcsdd.workspace.secrets import mask_secrets


@dataclass(frozen=True)
class IssueDraft:
    document: ProductDocument
    title: str
    feedback: str
    section: str
    type: str
    priority: str
    suggested_change: str = ""
    rationale: str = ""

    def issue(self, author: str | None = None) -> dict[str, Any]:
        """The title, body and labels to send. An issue may be public, so keys are masked."""
        given = {"title": self.title, "feedback": self.feedback, "section": slug(self.section)}
        if empty := [option for option, text in given.items() if not text.strip()]:
            raise InputError(f"--{empty[0]} holds no words.", "Give it some.")
        title = f"{TYPE_EMOJI[self.type]} Feedback: {one_line(self.title)}"
        body = self._body(author)
        for name, text, limit in (("title", title, MAX_TITLE_LENGTH), ("body", body, MAX_BODY_LENGTH)):
            if len(text) > limit:
                problem = f"The issue's {name} would have {len(text):,} characters; GitHub allows {limit:,}."
                raise InputError(problem, "Shorten it.")
        return {"title": mask_secrets(title), "body": mask_secrets(body), "labels": self._labels()}

    def _labels(self) -> list[str]:
        return [
            *self.document.labels,
            f"feedback-section:{slug(self.section)}"[:MAX_LABEL_LENGTH].rstrip("-"),
            f"feedback-type:{self.type}",
            f"{STATUS_LABEL}:new",
            f"priority:{self.priority}",
        ]

    def _body(self, author: str | None) -> str:
        facts = {"Section": one_line(self.section), "Type": self.type, "Priority": self.priority}
        parts = {
            "Feedback": self.feedback,
            "Suggested Change": self.suggested_change,
            "Context/Rationale": self.rationale,
        }
        blocks = [
            "\n".join(f"**{name}:** {value}" for name, value in facts.items()),
            *(f"## {name}\n\n{text.strip()}" for name, text in parts.items() if text.strip()),
            "---",
            f"_Submitted by {f'@{author}' if author else 'vcsdd'} on {datetime.now(UTC).date()}_",
        ]
        return "\n\n".join(blocks) + "\n"
