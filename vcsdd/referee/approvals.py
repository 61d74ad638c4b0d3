"""Whether a gate's last review still stands for the content as it is now."""

from typing import Literal, NamedTuple, Protocol

from vcsdd.pipeline.content import Content, changed_code, changed_files
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.ledger import JudgedRound, Ledger
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.text import some

ApprovalState = Literal["missing", "failed", "unclear", "void", "stale", "unsigned", "current", "adopted"]


class Present(Protocol):
    """The project now. Each part is read only when a review was bound to it."""

    @property
    def spec_files(self) -> dict[str, str]: ...

    @property
    def content(self) -> Content: ...

    @property
    def contract_digest(self) -> str | None: ...

    def is_only_reformatted(self, then: Content, name: str) -> bool: ...


class Approval(NamedTuple):
    kind: ReviewKind
    standing: ApprovalState
    round: JudgedRound | None = None
    changed: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return self.standing in ("current", "adopted")

    @property
    def problem(self) -> str:
        review = f"{self.kind} review"
        return {
            "missing": f"There is no {review} yet.",
            "failed": f"The last {review} failed.",
            "unclear": f"The verdict of the newest {review} cannot be told.",
            "void": f"The {review} passed before the feature was sent back, so it no longer counts.",
            "stale": f"The {review} is stale: {some(list(self.changed))} changed after it.",
            "unsigned": f"The {review} passed, and strict mode needs a person to sign it.",
        }.get(self.standing, "")


def approval_of(ledger: Ledger, kind: ReviewKind, present: Present) -> Approval:
    """Tell whether a gate's latest review still approves the project as it is now."""
    judged = ledger.latest(kind)
    if judged is None or judged.historic:
        return _from_before_adoption(ledger, kind, judged, present)
    if judged.verdict is not Verdict.PASS:
        return Approval(kind, "failed", judged)
    if judged.void or judged.content is None:
        return Approval(kind, "void", judged)
    if changed := _changes(kind, judged.content, present):
        return Approval(kind, "stale", judged, tuple(changed))
    needs_signature = kind is ReviewKind.SPEC and ledger.mode is Mode.STRICT and judged.sign_off is None
    return Approval(kind, "unsigned" if needs_signature else "current", judged)


def _from_before_adoption(
    ledger: Ledger, kind: ReviewKind, judged: JudgedRound | None, now: Present
) -> Approval:
    if ledger.adoption and kind is ReviewKind.SPEC and ledger.trusts(Phase.RED):
        changed = changed_files(ledger.adoption.spec, now.spec_files)
        return Approval(kind, "stale" if changed else "adopted", judged, tuple(changed))
    if kind is ReviewKind.CONTRACT and ledger.trusts(Phase.REVIEW):
        return Approval(kind, "adopted", judged)
    if judged is None:
        return Approval(kind, "missing")
    return Approval(kind, "void" if judged.verdict is Verdict.PASS else "failed", judged)


def _changes(kind: ReviewKind, then: Content, now: Present) -> list[str]:
    if kind is ReviewKind.CONTRACT:
        return [] if then.contract == now.contract_digest else ["the contract"]
    in_spec = changed_files(then.spec, now.spec_files)
    if kind is ReviewKind.SPEC:
        return in_spec
    # The reviewer judged which tests stand for each requirement, and never saw a later link.
    in_links = [] if set(now.content.links) <= set(then.links) else ["the links in links.yaml"]
    return in_spec + in_links + changed_code(then, now.content, now.is_only_reformatted)
