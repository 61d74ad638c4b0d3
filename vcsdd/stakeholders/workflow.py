"""Read and file stakeholders' issues, and turn the new ones into findings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vcsdd.stakeholders.draft import IssueDraft
from vcsdd.stakeholders.issues import read_export
from vcsdd.stakeholders.items import Feedback, ProductDocument


@dataclass(frozen=True)
class Filed:
    """`issue` is what was sent. A dry run has no number and no URL."""

    issue: dict[str, Any]
    number: int | None = None
    url: str | None = None


def read_feedback(document: ProductDocument, repo: str | None, export: Path | None) -> Feedback:
    """Read the feedback on a document, from an export or else from GitHub."""
    if export:
        return read_export(export, document)
    # The HTTP client is slow to import, and an export does not need it.
    from vcsdd.stakeholders.repository import connect

    with connect(repo) as repository:
        return repository.feedback(document)


def submit(draft: IssueDraft, repo: str | None, dry_run: bool = False) -> Filed:
    """File a draft as a GitHub issue. A dry run sends nothing."""
    issue = draft.issue()
    if dry_run:
        return Filed(issue)
    from vcsdd.stakeholders.repository import connect

    with connect(repo) as repository:
        repository.require_token()
        issue = draft.issue(repository.login())
        return Filed(issue, *repository.create(issue))
