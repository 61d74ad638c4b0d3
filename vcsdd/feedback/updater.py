"""Preview and apply the amendments that an analysis proposes."""

from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.feedback.records import FeedbackResult
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.text import digest
from vcsdd.specs.amend import AmendmentPreview, AmendmentStatus
from vcsdd.specs.folder import Spec
from vcsdd.workflows.feedback.amend import Amending
from vcsdd.workspace.target import Target

__all__ = ["AmendmentPreview", "ApplyResult", "SpecUpdater"]


@dataclass
class ApplyResult:
    """`details` has a line for each amendment, and `previews` its record. Held ones count as skipped."""

    applied: int = 0
    skipped: int = 0
    details: list[str] = field(default_factory=list)
    previews: list[AmendmentPreview] = field(default_factory=list)


class SpecUpdater:
    def __init__(self, spec_dir: str | Path, *, project_dir: str | Path | None = None) -> None:
        self.spec_dir = Path(spec_dir)
        self._project_dir = project_dir

    def preview(self, result: FeedbackResult) -> list[AmendmentPreview]:
        """One preview for each amendment. Nothing is written."""
        return self._amend(result, apply=False, allow_weakening=False)

    def apply(self, result: FeedbackResult, *, allow_weakening: bool = False) -> ApplyResult:
        """Apply every amendment that can be applied, at once, and send a feature back to phase 1a.

        In strict mode one that weakens the spec is held, unless `allow_weakening`. Raises `PausedError`
        while the feature waits for a person.
        """
        previews = self._amend(result, apply=True, allow_weakening=allow_weakening)
        applied = sum(preview.status is AmendmentStatus.APPLIED for preview in previews)
        details = [preview.summary for preview in previews]
        return ApplyResult(applied, len(previews) - applied, details, previews)

    def _amend(self, result: FeedbackResult, apply: bool, allow_weakening: bool) -> list[AmendmentPreview]:
        target = Target.open(self.spec_dir, self._project_dir)
        spec, proposals = Spec.of(target), _proposals(result)
        amending = Amending(target, spec, proposals, allow_weakening=allow_weakening, with_impact=False)
        return amending.run(target, apply).previews


def _proposals(result: FeedbackResult) -> list[tuple[str, SpecAmendment]]:
    amendments = ((failure.check_name, failure.spec_amendment) for failure in result.failures)
    return [(f"{name}@{digest(repr(amendment))}", amendment) for name, amendment in amendments if amendment]
