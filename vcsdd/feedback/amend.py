"""Amend a spec, or undo that. Either sends a feature back to phase 1a.

Every way to amend comes through `Amending`: `spec amend`, `feedback`, the MCP server and `SpecUpdater`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from vcsdd.evidence.impact import Impact, citing_tests, impact_of
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.feedback.records import FeedbackResult
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import digest, some
from vcsdd.referee.editing import redone_after_edits, stage_feature, surveyed
from vcsdd.referee.sending_back import Routing, route_findings
from vcsdd.specs.amend import AmendmentPreview, AmendmentStatus, asks_question, stage_amendments
from vcsdd.specs.folder import Spec
from vcsdd.specs.layout import spec_file
from vcsdd.specs.log import AmendmentRun, stage_undo
from vcsdd.specs.restatements import Restatements
from vcsdd.workspace.transaction import Transaction


class Amended(NamedTuple):
    """`impact` is what the amendments make stale, or would."""

    previews: list[AmendmentPreview]
    impact: Impact
    routing: Routing | None = None
    # Only a preview can be of a paused feature.
    is_paused: bool = False

    @property
    def changes_spec(self) -> bool:
        return any(preview.status is AmendmentStatus.APPLIED for preview in self.previews)


class Undone(NamedTuple):
    run: AmendmentRun
    routing: Routing | None


class Amending:
    """Some proposed amendments, each under the key by which the log knows it, and how they may be applied.

    Make it before taking the lock. All the slow reading is done then, so that `stage` is quick and can be
    repeated if someone saves the spec in the meantime. An amendment that weakens the spec is held in strict
    mode, and when `unattended` says that no person asked for it.
    """

    def __init__(
        self,
        target: Target,
        spec: Spec,
        proposals: Sequence[tuple[str, SpecAmendment]],
        *,
        allow_weakening: bool,
        unattended: bool = False,
        with_impact: bool = True,
    ) -> None:
        self._proposals = [(key, _with_base(target, spec, amendment)) for key, amendment in proposals]
        self._allow_weakening = allow_weakening
        self._unattended = unattended
        rewords = not all(asks_question(amendment) for _, amendment in proposals)
        self._restatements = Restatements(spec) if rewords else None
        self._tests = citing_tests(target, spec) if proposals and with_impact else None

    def stage(self, transaction: Transaction, target: Target, apply: bool) -> Amended:
        """Try the amendments on the spec as it is now and, with `apply`, stage them. Nothing is routed."""
        previews = stage_amendments(
            transaction,
            target.spec_dir,
            self._proposals,
            apply=apply,
            allow_weakening=self._allow_weakening or not (self._unattended or target.is_strict),
            feature=target.name if target.feature else None,
            restatements=self._restatements,
        )
        live = [preview for preview in previews if not preview.status.is_skipped]
        if not live or self._tests is None:
            return Amended(previews, Impact())
        changed = [preview.requirement for preview in live if preview.requirement]
        return Amended(previews, impact_of(target, changed, self._tests))

    def run(self, target: Target, apply: bool) -> Amended:
        """Preview the amendments, or apply them in one transaction and send the feature back."""

        def attempt() -> Amended:
            with _amending_spec(target, apply) as (transaction, current):
                amended = self.stage(transaction, current, apply)
                if not amended.changes_spec:
                    return amended._replace(is_paused=bool(current.feature and current.feature.ledger.pause))
                return amended._replace(routing=_send_back(transaction, current, "the spec was amended"))

        return redone_after_edits(attempt)


def amend_spec(
    target: Target,
    amendments: Sequence[SpecAmendment],
    *,
    apply: bool = False,
    allow_weakening: bool = False,
    unattended: bool = False,
) -> Amended:
    """Preview or apply amendments. An empty `target_file` stands for the file that defines the section."""
    spec = target.spec
    proposals = [(uuid4().hex, _with_file(spec, amendment)) for amendment in amendments]
    amending = Amending(target, spec, proposals, allow_weakening=allow_weakening, unattended=unattended)
    return amending.run(target, apply)


def undo_amendments(target: Target) -> Undone:
    """Take back the latest run of amendments that still stands."""
    with _amending_spec(target, True) as (transaction, current):
        if current.feature is None:
            transaction.allow(current.spec_dir)
        run = stage_undo(transaction, current.spec_dir)
        return Undone(run, _send_back(transaction, current, "an amendment was undone"))


@contextmanager
def _amending_spec(target: Target, writes: bool) -> Iterator[tuple[Transaction, Target]]:
    """Unlike `editing`, this saves nothing of the feature unless the spec changes."""
    with changing(target.workspace, dry_run=not writes) as transaction:
        current = surveyed(transaction, target).target if target.feature else target
        if writes:
            current.refuse_if_paused()
        yield transaction, current


def _send_back(transaction: Transaction, target: Target, reason: str) -> Routing | None:
    if target.feature is None:
        return None
    routing = route_findings(target.feature, [], at_most=Phase.SPEC, reason=reason)
    stage_feature(transaction, target.feature)
    return routing


def _with_base(target: Target, spec: Spec, amendment: SpecAmendment) -> SpecAmendment:
    """Tie a rewrite or a removal to the text as it was first read, so that it never erases a later edit."""
    if amendment.base is None and amendment.action.strip().lower() != "add":
        # An amendment that names no usable file or section is refused, with the reason, when it is staged.
        with suppress(InputError):
            file = spec_file(target.spec_dir, amendment.target_file, target.workspace.root)
            return replace(amendment, base=spec.section_digest(file, amendment.section))
    return amendment


def _with_file(spec: Spec, amendment: SpecAmendment) -> SpecAmendment:
    if amendment.target_file:
        return amendment
    files = dict.fromkeys(requirement.file for requirement in spec.find_all(amendment.section)) or [
        spec.requirements_file
    ]
    names = [file.relative_to(spec.directory).as_posix() for file in files if file]
    if not names:
        raise InputError(
            f"{spec.directory.name} has no file of requirements.", "Write requirements.md first."
        )
    if len(names) > 1:
        raise InputError(f"{amendment.section} is defined in {some(names)}.", "Name the file to amend.")
    return replace(amendment, target_file=names[0])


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
        spec, proposals = target.spec, _proposals(result)
        amending = Amending(target, spec, proposals, allow_weakening=allow_weakening, with_impact=False)
        return amending.run(target, apply).previews


def _proposals(result: FeedbackResult) -> list[tuple[str, SpecAmendment]]:
    amendments = ((failure.check_name, failure.spec_amendment) for failure in result.failures)
    return [(f"{name}@{digest(repr(amendment))}", amendment) for name, amendment in amendments if amendment]
