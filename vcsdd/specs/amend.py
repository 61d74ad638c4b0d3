"""Preview a run of amendments, or stage it in a transaction, so that all of it lands or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.text import digest, one_line
from vcsdd.specs import ids
from vcsdd.specs.content import is_question
from vcsdd.specs.document import MAX_SPEC_BYTES
from vcsdd.specs.draft import ConflictError, Draft
from vcsdd.specs.layout import spec_file
from vcsdd.specs.log import AmendmentRun, LoggedAmendment, read_runs, reversal, stage_run
from vcsdd.specs.restatements import Restatements
from vcsdd.workspace.files import decode_file, encode, shown
from vcsdd.workspace.transaction import Transaction

PAST_TENSE = {"add": "Added", "modify": "Modified", "remove": "Removed"}
ACTIONS = tuple(PAST_TENSE)
MAX_SECTION_CHARACTERS = 500


class AmendmentStatus(StrEnum):
    PROPOSED = "proposed"
    APPLIED = "applied"
    HELD = "held"
    CONFLICT = "conflict"
    REFUSED = "refused"
    ALREADY_APPLIED = "already_applied"

    @property
    def is_skipped(self) -> bool:
        return self not in (self.PROPOSED, self.APPLIED, self.HELD)


@dataclass(frozen=True, slots=True)
class AmendmentPreview:
    """What became of one amendment. `reason` says why it was skipped, or how it weakens the spec.

    `requirement` is the id concerned, as the spec writes it, and None for a section that has no id.
    `would_be_held` marks a proposal that applying will hold, unless weakening is allowed.
    `also_in` lists the other places in the spec that name or repeat what it changes, which it leaves alone.
    """

    key: str
    amendment: SpecAmendment
    status: AmendmentStatus
    weakens: bool = False
    reason: str = ""
    current: str = ""
    proposed: str = ""
    diff: str = ""
    requirement: str | None = None
    would_be_held: bool = False
    also_in: tuple[str, ...] = ()

    @property
    def needs_permission(self) -> bool:
        """Whether it is held as weakening, or would be."""
        return self.would_be_held or self.status is AmendmentStatus.HELD

    @property
    def place(self) -> str:
        return one_line(f"{self.amendment.target_file} > {self.amendment.section}", MAX_SECTION_CHARACTERS)

    @property
    def summary(self) -> str:
        """One line, such as "Modified requirements.md > FR-001"."""
        if self.status is AmendmentStatus.APPLIED:
            verb = PAST_TENSE[self.amendment.action]
        else:
            verb = "Skipped" if self.status.is_skipped else self.status.capitalize()
        return f"{verb} {self.place}" + (f": {self.reason}" if self.reason else "")


def stage_amendments(
    transaction: Transaction,
    spec_dir: Path,
    proposals: Sequence[tuple[str, SpecAmendment]],
    *,
    apply: bool,
    allow_weakening: bool,
    feature: str | None = None,
    restatements: Restatements | None = None,
) -> list[AmendmentPreview]:
    """One preview for each (key, amendment), in order. Without `apply`, nothing is staged.

    For a preview, `allow_weakening` is what it would be if the amendments were applied.
    A key is applied once: it is skipped ever after, even if its amendment was undone.
    """
    if not proposals:
        return []
    if feature is None:
        transaction.allow(spec_dir)
    batch = _Batch(transaction, spec_dir, apply, allow_weakening, restatements)
    tidied = [
        (key, replace(amendment, action=amendment.action.strip().lower())) for key, amendment in proposals
    ]
    # Questions go last, so that a rewrite of the same requirement does not erase them.
    order = sorted(range(len(tidied)), key=lambda at: asks_question(tidied[at][1]))
    outcomes = {at: batch.consider(*tidied[at]) for at in order}
    previews = [outcomes[at] for at in range(len(tidied))]
    if apply:
        batch.stage(previews, feature)
    return previews


def applied_keys(transaction: Transaction, spec_dir: Path) -> set[str]:
    """Collect the keys of every amendment that was ever applied to this spec."""
    return _keys(read_runs(transaction, spec_dir))


def amendment_log(root: Path, spec_dir: Path) -> list[AmendmentRun]:
    """Every run of amendments to this spec, oldest first."""
    return read_runs(Transaction(root), spec_dir)


def _keys(runs: list[AmendmentRun]) -> set[str]:
    return {amendment.key for run in runs for amendment in run.amendments}


def asks_question(amendment: SpecAmendment) -> bool:
    """Whether it only leaves a question beside a requirement, whose words stay as they are."""
    return amendment.action == "add" and is_question(amendment.content)


class _Batch:
    def __init__(
        self,
        transaction: Transaction,
        spec_dir: Path,
        apply: bool,
        allow_weakening: bool,
        restatements: Restatements | None,
    ) -> None:
        self._transaction = transaction
        self._spec_dir = spec_dir
        self._apply = apply
        self._allow_weakening = allow_weakening
        runs = read_runs(transaction, spec_dir)
        self._applied = _keys(runs)
        self._latest = next((run for run in reversed(runs) if not run.undone_at), None)
        self._latest_fingerprints = (
            {amendment.digest for amendment in self._latest.amendments} if self._latest else set()
        )
        self._drafts: dict[Path, Draft] = {}
        self._encodings: dict[Path, str] = {}
        self._paths: dict[str, Path] = {}
        self._restatements = restatements

    def consider(self, key: str, amendment: SpecAmendment) -> AmendmentPreview:
        proposed = "" if amendment.action == "remove" else amendment.content.strip()

        def skipped(status: AmendmentStatus, reason: str) -> AmendmentPreview:
            return AmendmentPreview(key, amendment, status, reason=reason, proposed=proposed)

        if key in self._applied:
            return skipped(AmendmentStatus.ALREADY_APPLIED, "It was applied before.")
        try:
            _check_fields(amendment)
            draft = self._draft(amendment.target_file)
            step = None if self._was_just_applied(draft, amendment) else draft.plan(amendment)
            if step:
                path = self._paths[amendment.target_file]
                # Text that the file's encoding cannot hold refuses this amendment alone, in a preview too.
                encode(step.edit.text, self._encodings[path], path)
        except ConflictError as error:
            return skipped(AmendmentStatus.CONFLICT, str(error))
        except InputError as error:
            return skipped(AmendmentStatus.REFUSED, str(error))
        if step is None:
            return skipped(AmendmentStatus.ALREADY_APPLIED, "The spec already says so.")
        weakens = bool(step.weakenings)
        reason = f"It {', and '.join(step.weakenings)}." if weakens else ""
        is_held = weakens and not self._allow_weakening
        also_in = self._restatements.places(draft.reworded_by(step)) if self._restatements else ()
        if not is_held:
            draft.take(step)
        outcome = AmendmentStatus.HELD if is_held else AmendmentStatus.APPLIED
        return AmendmentPreview(
            key,
            amendment,
            outcome if self._apply else AmendmentStatus.PROPOSED,
            weakens,
            reason,
            step.current,
            proposed,
            step.diff,
            step.requirement,
            would_be_held=is_held and not self._apply,
            also_in=also_in,
        )

    def stage(self, previews: list[AmendmentPreview], feature: str | None) -> None:
        logged = [
            LoggedAmendment(
                key=preview.key,
                digest=_fingerprint(self._draft(preview.amendment.target_file), preview.amendment),
                target_file=self._draft(preview.amendment.target_file).name,
                section=preview.amendment.section,
                action=preview.amendment.action,
                requirement=preview.requirement,
                weakens=preview.weakens,
                diff=preview.diff,
            )
            for preview in previews
            if preview.status is AmendmentStatus.APPLIED
        ]
        reversals = []
        for path, draft in self._drafts.items():
            old, new = draft.original.document.raw, draft.raw
            if new != old:
                self._transaction.write(path, encode(new, self._encodings[path], path))
                reversals.append(reversal(draft.name, old, new, self._encodings[path]))
        if logged:
            stage_run(self._transaction, self._spec_dir, feature, logged, reversals)

    def _was_just_applied(self, draft: Draft, amendment: SpecAmendment) -> bool:
        """Asked twice, remove must not go on to a cross-reference that now looks like the definition."""
        if self._latest is None or _fingerprint(draft, amendment) not in self._latest_fingerprints:
            return False
        return any(
            (reversal.file, reversal.after) == (draft.name, draft.digest)
            for reversal in self._latest.reversals
        )

    def _draft(self, written: str) -> Draft:
        if written not in self._paths:
            self._paths[written] = spec_file(self._spec_dir, written, self._transaction.root)
        path = self._paths[written]
        if path not in self._drafts:
            if path.stat().st_size > MAX_SPEC_BYTES:
                raise InputError(
                    f"{shown(path)} is over the limit of {MAX_SPEC_BYTES // 2**20} MiB.", "Split it."
                )
            raw, self._encodings[path] = decode_file(self._transaction.read(path) or b"", path)
            self._drafts[path] = Draft(raw, path, path.relative_to(self._spec_dir.resolve()).as_posix())
        return self._drafts[path]


def _fingerprint(draft: Draft, amendment: SpecAmendment) -> str:
    content = "" if amendment.action == "remove" else amendment.content
    return digest("\n".join([draft.name, ids.key(amendment.section), amendment.action, content]))


def _check_fields(amendment: SpecAmendment) -> None:
    if amendment.action not in ACTIONS:
        raise InputError(
            f"{one_line(amendment.action, 40)!r} is not an action.", "Use add, modify or remove."
        )
    section = amendment.section.strip("# \t\r\n")
    if not section or len(section) > MAX_SECTION_CHARACTERS or not one_line(section).isprintable():
        raise InputError("It names no section.", "Give a requirement's id or a heading.")
