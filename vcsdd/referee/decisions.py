"""Decisions that go on the record with their reason: close a finding, approve, or go back."""

from collections.abc import Sequence
from dataclasses import dataclass

from vcsdd.features.feature import Feature
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import Source, Status, Verdict
from vcsdd.pipeline.ledger import Decision, TrackedFinding, Waiver
from vcsdd.pipeline.limits import is_at_limit, overruns
from vcsdd.pipeline.machine import review_again, ways_back
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import some
from vcsdd.referee.assessment import assess
from vcsdd.referee.editing import editing, stage_feature
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.sending_back import route_findings
from vcsdd.reviews.reading.resolution import stage_resolution
from vcsdd.reviews.rounds import current_round
from vcsdd.specs.folder import Requirement
from vcsdd.specs.ids import key
from vcsdd.specs.meaning import words_of
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.transaction import now


@dataclass(frozen=True)
class Decided:
    feature: str
    phase: Phase
    outcome: str
    next_step: NextStep

    @classmethod
    def on(cls, loaded: LoadedFeature, outcome: str) -> "Decided":
        return cls(loaded.target.name, loaded.feature.phase, outcome, assess(loaded).next_step)


def resolve(target: Target, written: str, status: Status, note: str = "") -> Decided:
    """Close an open finding.

    `written` is a finding's id or, where two open findings share one, its key.
    """
    note, root = _kept(target, note), target.workspace.root
    with editing(target) as (transaction, loaded):
        # So that a finding which is closed before it was ever routed has a bead too.
        stage_feature(transaction, loaded.feature)
        tracked = _named(loaded, written.strip())
        if tracked.source is Source.DOUBT and (status is Status.FIXED or not note):
            answer = f"vcsdd resolve {tracked.finding.id} {target.argument} --as wont-fix --note TEXT"
            problem = (
                f"{tracked.finding.id} closes by itself once the code has changed and is measured again."
            )
            raise InputError(problem, f"If the code is honest, a person says why with `{answer}`.")
        stage_resolution(transaction, root, tracked.finding, status, note)
        if tracked.status is not status or note not in ("", tracked.note):
            tracked.status, tracked.note = status, note
            loaded.feature.log("finding_resolved", finding=tracked.key, status=status, note=note)
    return Decided.on(loaded, f"{tracked.finding.id} is closed as {status}.")


def _named(loaded: LoadedFeature, written: str) -> TrackedFinding:
    findings = [tracked for tracked in loaded.ledger.findings if tracked.status is not Status.SUPERSEDED]
    named = [
        tracked
        for tracked in findings
        if written.lower() in (tracked.finding.id.lower(), tracked.key.lower())
    ]
    still_open = [tracked for tracked in named if tracked.status is Status.OPEN]
    if len(still_open) > 1:
        fix = f"Name one by its key: {some([tracked.key for tracked in still_open])}."
        raise InputError(f"{len(still_open)} open findings have the id {written}.", fix)
    if still_open:
        return still_open[0]
    latest = current_round(loaded.target, loaded.rounds)
    advisory = latest.findings if latest and latest.verdict is Verdict.PASS else ()
    if any(finding.id.lower() == written.lower() for finding in advisory):
        raise InputError(f"{written} stands beside a PASS, so it is advisory.", "It needs no closing.")
    if named:
        return named[-1]
    ids = [tracked.finding.id for tracked in loaded.ledger.open_findings]
    fix = did_you_mean(written, ids) or (f"It has {some(ids, 10)}." if ids else "")
    raise InputError(f"{loaded.target.name} has no open finding {written}.", fix)


def approve(target: Target, reason: str, by: str) -> Decided:
    """Make one decision: lift a pause, sign the spec review, or accept an old overrun."""
    decision = Decision(checked_reason(target, reason), by, now())
    with editing(target) as (_, loaded):
        if pause := loaded.ledger.pause:
            pause.approval = decision
            loaded.feature.log("escalation_approved", reason=decision.reason, by=by, path=pause.escalation)
            outcome = "The pause is lifted, for one more round."
        elif _accept_overruns(loaded, decision):
            outcome = "The rounds that ran past their limit are accepted."
        else:
            _sign(loaded, decision)
            outcome = f"The spec review is signed by {by}."
    return Decided.on(loaded, outcome)


def waive(target: Target, requirement_ids: Sequence[str], reason: str, by: str) -> Decided:
    """Let requirements go unproved for as long as they say what they do now. An id may be `all`."""
    decision = Decision(checked_reason(target, reason), by, now())
    with editing(target) as (_, loaded):
        waived = {
            requirement.id: Waiver(decision, words_of(requirement.text))
            for written in requirement_ids
            for requirement in _requirements_named(loaded, written.strip())
        }
        loaded.ledger.waivers |= waived
        loaded.feature.log("requirements_waived", requirements=list(waived), reason=decision.reason, by=by)
    return Decided.on(
        loaded, f"Waived by {by}, for as long as the text stays as it is: {some(list(waived), 10)}."
    )


def _requirements_named(loaded: LoadedFeature, written: str) -> list[Requirement]:
    spec = loaded.spec
    found = spec.requirements if written.lower() == "all" else spec.find_all(written)
    if not found:
        known = [requirement.id for requirement in spec.requirements]
        fix = did_you_mean(written.upper(), known) or "`vcsdd trace` lists the ids."
        raise InputError(f"{loaded.target.name} has no requirement {written}.", fix)
    if any(key(written) == key(criterion) for criterion in found[0].criterion_ids):
        raise InputError(
            f"{written} is one criterion, and a waiver covers all of {found[0].id}.", "Name that."
        )
    return found


def _accept_overruns(loaded: LoadedFeature, decision: Decision) -> bool:
    """An adopted feature may bring along limits that nothing enforced. A waiting sign-off comes first."""
    overrun = [kind for kind in ReviewKind if overruns(loaded.ledger.rounds_of(kind))]
    if not overrun or loaded.approval(ReviewKind.SPEC).state == "unsigned":
        return False
    for judged in loaded.ledger.rounds:
        if judged.kind in overrun and is_at_limit(judged):
            judged.approval = judged.approval or decision
    loaded.feature.log("overrun_accepted", reason=decision.reason, by=decision.by)
    return True


def _sign(loaded: LoadedFeature, decision: Decision) -> None:
    spec, feature = loaded.approval(ReviewKind.SPEC), loaded.feature
    at_gate = feature.phase is Phase.SPEC_REVIEW
    is_signable = spec.state == "unsigned" or (at_gate and spec.state == "current")
    if not is_signable or spec.round is None or spec.round.sign_off:
        why = (
            spec.problem
            if at_gate and spec.problem
            else "It is not paused, and no gate waits for a signature."
        )
        raise InputError(f"{feature.name} has nothing to approve. {why}")
    spec.round.sign_off = decision
    signature = {"humanApproved": True, "humanVerdict": "PASS", "humanApprovedAt": decision.at}
    feature.state.note_gate(Phase.SPEC_REVIEW, adversaryVerdict="PASS", reviewedBy="human", **signature)
    feature.log("gate_signed", phase=Phase.SPEC_REVIEW, reason=decision.reason, by=decision.by)


def reopen(target: Target, phase: Phase, reason: str) -> Decided:
    """Go back to `phase`. A state that was edited by hand is first put back where vcsdd left it."""
    reason = checked_reason(target, reason)
    with editing(target) as (_, loaded):
        feature = loaded.feature
        path = [feature.phase]
        if not loaded.ledger.pause:
            was_edited = bool(feature.hand_edits())
            if was_edited:
                feature.take_back_hand_edits(feature.ledger.phase)
            is_in_place = was_edited and phase is feature.phase
            path = [feature.phase] if is_in_place else _go_back(feature, phase, reason)
    loaded.target.refuse_if_paused()
    moved = " -> ".join(path) if len(path) > 1 else f"restored to {path[0]}"
    return Decided.on(loaded, f"{feature.name}: {moved} ({feature.phase.label})")


def _go_back(feature: Feature, phase: Phase, reason: str) -> list[Phase]:
    source = feature.phase
    if phase is review_again(source):
        feature.move(phase, reason)
        return [source, phase]
    choices = ways_back(source)
    if phase not in choices:
        fix = f"Use one of {', '.join(choices)}." if choices else "There is no earlier phase."
        raise InputError(f"{feature.name} cannot go back from phase {source} to {phase}.", fix)
    routing = route_findings(feature, feature.ledger.pending(source), phase, reason)
    return list(routing.path) if routing else [source]


def checked_reason(target: Target, written: str) -> str:
    """A person's reason, as it goes on the record."""
    if not written.strip():
        raise InputError("--reason is empty.", "Say why: it goes on the record.")
    return _kept(target, written)


def _kept(target: Target, text: str) -> str:
    return mask_secrets(text.strip(), target.workspace.config.secrets)
