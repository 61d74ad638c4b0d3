"""Whether a gate's last review still stands for the content as it is now."""

from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from vcsdd.codebase.fingerprint import is_only_reformatted, with_layout_record
from vcsdd.features.contract import contract_in_force
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.ledger import JudgedRound, Ledger, Move
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.snapshot import Snapshot, changed_code, changed_files
from vcsdd.pipeline.text import some
from vcsdd.specs.links_file import load_links
from vcsdd.workspace.git import has_commit

ApprovalState = Literal["missing", "failed", "unclear", "void", "stale", "unsigned", "current", "adopted"]
# What opens gate 3 for adopted work that is again as it was shipped.
AS_SHIPPED = "as shipped"


class Approval(NamedTuple):
    kind: ReviewKind
    state: ApprovalState
    round: JudgedRound | None = None
    changed: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return self.state in ("current", "adopted")

    @property
    def code(self) -> str:
        return f"{self.kind}_review_{self.state}"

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
        }.get(self.state, "")


def approval_of(target: Target, kind: ReviewKind) -> Approval:
    """Tell whether a gate's latest review still approves the project as it is now."""
    ledger = target.require_feature().ledger
    judged = ledger.latest(kind)
    if judged is None or judged.historic:
        return _from_before_adoption(target, kind, judged)
    if judged.verdict is not Verdict.PASS:
        return Approval(kind, "failed", judged)
    if judged.void or judged.content is None:
        return Approval(kind, "void", judged)
    if changed := _changes(target, judged, judged.content):
        return Approval(kind, "stale", judged, tuple(changed))
    needs_signature = kind is ReviewKind.SPEC and ledger.mode is Mode.STRICT and judged.sign_off is None
    return Approval(kind, "unsigned" if needs_signature else "current", judged)


def content_to_approve(target: Target, kind: ReviewKind) -> Snapshot:
    """What a PASS of this kind would be given for, with what it takes to recognise it after a formatter."""
    if kind is ReviewKind.CONTRACT:
        return Snapshot(contract=_contract_digest(target))
    if kind is ReviewKind.SPEC:
        return Snapshot(spec=target.spec.fingerprint())
    content = replace(target.content, spec=target.spec.fingerprint(), links=_links(target))
    return with_layout_record(target.workspace.root, content)


def make_final(target: Target) -> None:
    """Bind a newly completed feature to its spec and its own files. Others will change the rest."""
    ledger, own = target.require_feature().ledger, {file.path for file in target.change().files}
    for judged in ledger.rounds:
        if content := judged.content:
            judged.is_final = True
            if content.source or content.tests or content.folders:
                whole = target.with_all_rows(content)
                judged.content = replace(
                    whole,
                    code=target.content.code_digest(),
                    source={name: found for name, found in whole.source.items() if name in own},
                    tests={name: file for name, file in whole.tests.items() if name in own},
                    uncommitted={},
                )
    for snapshot in ledger.snapshots:
        if snapshot.spec == target.spec.fingerprint():
            snapshot.binding = target.spec.binding_digests()


def _from_before_adoption(target: Target, kind: ReviewKind, judged: JudgedRound | None) -> Approval:
    ledger = target.require_feature().ledger
    if adoption := ledger.adoption:
        if kind is ReviewKind.SPEC and ledger.trusts(Phase.RED):
            changed = _spec_changes(target, adoption.content)
            return Approval(kind, "stale" if changed else "adopted", judged, tuple(changed))
        if kind is ReviewKind.CONTRACT and ledger.trusts(Phase.REVIEW):
            return Approval(kind, "adopted", judged)
        if kind is ReviewKind.IMPLEMENTATION and _is_again_as_shipped(target, adoption.content):
            return Approval(kind, "adopted", judged)
    if judged is None:
        return Approval(kind, "missing")
    return Approval(kind, "void" if judged.verdict is Verdict.PASS else "failed", judged)


def _is_again_as_shipped(target: Target, shipped: Snapshot) -> bool:
    """Whether adopted work was sent back by a failure, and now stands as it did before that."""
    ledger = target.require_feature().ledger
    reopening = _reopening(ledger)
    if ledger.begun_with != "existing" or reopening is None or reopening.target is not Phase.FEEDBACK:
        return False
    if ledger.phase is Phase.COMPLETE:
        return True
    return not (_spec_changes(target, shipped) or _code_changes(target, shipped, is_final=True))


def _changes(target: Target, judged: JudgedRound, then: Snapshot) -> list[str]:
    if judged.kind is ReviewKind.CONTRACT:
        return [] if then.contract == _contract_digest(target) else ["the contract"]
    if judged.kind is ReviewKind.SPEC:
        return _spec_changes(target, then)
    if target.require_feature().ledger.phase is Phase.COMPLETE:
        return []
    # The reviewer judged which tests stand for each requirement, and never saw a later link.
    in_links = [] if set(_links(target)) <= set(then.links) else ["the links in links.yaml"]
    return _spec_changes(target, then) + in_links + _code_changes(target, then, judged.is_final)


def _spec_changes(target: Target, then: Snapshot) -> list[str]:
    """Only a feature that was completed has digests of its binding words, and may change the others."""
    changed = changed_files(then.spec, target.spec.fingerprint())
    if changed and then.binding:
        now = target.spec.binding_digests()
        return [name for name in changed if name not in now or now[name] != then.binding.get(name)]
    return changed


def _code_changes(target: Target, then: Snapshot, is_final: bool) -> list[str]:
    root, reopening = target.workspace.root, _reopening(target.require_feature().ledger)
    if then.code and then.code == target.content.code_digest():
        return []
    if is_final and then.code and not then.folders and reopening and has_commit(root, reopening.commit):
        # What other work changed while the feature was complete is no business of its review.
        others = target.content_at(reopening.commit)
        then = replace(
            others,
            source=others.source | then.source,
            tests=others.tests | then.tests,
            layout_free=then.layout_free,
        )
    return changed_code(target.with_all_rows(then), target.content, partial(is_only_reformatted, root))


def _reopening(ledger: Ledger) -> Move | None:
    return next((move for move in reversed(ledger.moves) if move.source is Phase.COMPLETE), None)


def _links(target: Target) -> list[str]:
    return sorted({f"{link.requirement} {link.test}" for link in load_links(target.spec_dir).links})


def _contract_digest(target: Target) -> str | None:
    contract = contract_in_force(target.require_feature())
    return contract.digest if contract else None
