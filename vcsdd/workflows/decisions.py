"""Decisions that go on the record with their reason: close a finding, approve, or go back."""

from dataclasses import dataclass

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import Status, Verdict
from vcsdd.pipeline.guidance import Step
from vcsdd.pipeline.ledger import Decision, Tracked
from vcsdd.pipeline.limits import is_at_limit, overruns
from vcsdd.pipeline.machine import review_again, ways_back
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import some
from vcsdd.sources.reviews.resolution import stage_resolution
from vcsdd.workflows.bookkeeping import editing, stage_feature
from vcsdd.workflows.reviews import current_round
from vcsdd.workflows.route import route_findings
from vcsdd.workflows.survey import Survey
from vcsdd.workspace.feature import Feature
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.target import Target
from vcsdd.workspace.transaction import now


@dataclass(frozen=True)
class Decided:
    feature: str
    phase: Phase
    outcome: str
    next_step: Step

    @classmethod
    def on(cls, survey: Survey, outcome: str) -> "Decided":
        return cls(survey.target.name, survey.feature.phase, outcome, survey.next_step())


def resolve(target: Target, written: str, status: Status, note: str = "") -> Decided:
    """`written` is a finding's id or, where two open findings share one, its key."""
    note, root = _kept(target, note), target.workspace.root
    with editing(target) as (transaction, survey):
        # So that a finding which is closed before it was ever routed has a bead too.
        stage_feature(transaction, survey.feature)
        tracked = _named(survey, written.strip())
        stage_resolution(transaction, root, tracked.finding, status, note)
        if tracked.status is not status or note not in ("", tracked.note):
            tracked.status, tracked.note = status, note
            survey.feature.log("finding_resolved", finding=tracked.key, status=status, note=note)
    return Decided.on(survey, f"{tracked.finding.id} is closed as {status}.")


def _named(survey: Survey, written: str) -> Tracked:
    findings = [each for each in survey.ledger.findings if each.status is not Status.SUPERSEDED]
    named = [each for each in findings if written.lower() in (each.finding.id.lower(), each.key.lower())]
    still_open = [each for each in named if each.status is Status.OPEN]
    if len(still_open) > 1:
        fix = f"Name one by its key: {some([each.key for each in still_open])}."
        raise InputError(f"{len(still_open)} open findings have the id {written}.", fix)
    if still_open:
        return still_open[0]
    latest = current_round(survey.target, survey.rounds)
    advisory = latest.findings if latest and latest.verdict is Verdict.PASS else ()
    if any(finding.id.lower() == written.lower() for finding in advisory):
        raise InputError(f"{written} stands beside a PASS, so it is advisory.", "It needs no closing.")
    if named:
        return named[-1]
    ids = [each.finding.id for each in survey.ledger.open_findings]
    fix = did_you_mean(written, ids) or (f"It has {some(ids, 10)}." if ids else "")
    raise InputError(f"{survey.target.name} has no open finding {written}.", fix)


def approve(target: Target, reason: str, by: str) -> Decided:
    """Make one decision: lift a pause, sign the spec review, or accept an old overrun."""
    decision = Decision(_reason(target, reason), by, now())
    with editing(target) as (_, survey):
        if pause := survey.ledger.pause:
            pause.approval = decision
            survey.feature.log("escalation_approved", reason=decision.reason, by=by, path=pause.escalation)
            outcome = "The pause is lifted, for one more round."
        elif _accept_overruns(survey, decision):
            outcome = "The rounds that ran past their limit are accepted."
        else:
            _sign(survey, decision)
            outcome = f"The spec review is signed by {by}."
    return Decided.on(survey, outcome)


def _accept_overruns(survey: Survey, decision: Decision) -> bool:
    """An adopted feature may bring along limits that nothing enforced. A waiting sign-off comes first."""
    overrun = [kind for kind in ReviewKind if overruns(survey.ledger.rounds_of(kind))]
    if not overrun or survey.approval(ReviewKind.SPEC).standing == "unsigned":
        return False
    for judged in survey.ledger.rounds:
        if judged.kind in overrun and is_at_limit(judged):
            judged.approval = judged.approval or decision
    survey.feature.log("overrun_accepted", reason=decision.reason, by=decision.by)
    return True


def _sign(survey: Survey, decision: Decision) -> None:
    spec, feature = survey.approval(ReviewKind.SPEC), survey.feature
    at_gate = feature.phase is Phase.SPEC_REVIEW
    is_signable = spec.standing == "unsigned" or (at_gate and spec.standing == "current")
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
    reason = _reason(target, reason)
    with editing(target) as (_, survey):
        feature = survey.feature
        path = [feature.phase]
        if not survey.ledger.pause:
            was_edited = bool(feature.hand_edits())
            if was_edited:
                feature.take_back_hand_edits(feature.ledger.phase)
            is_in_place = was_edited and phase is feature.phase
            path = [feature.phase] if is_in_place else _go_back(feature, phase, reason)
    survey.target.refuse_if_paused()
    moved = " -> ".join(path) if len(path) > 1 else f"restored to {path[0]}"
    return Decided.on(survey, f"{feature.name}: {moved} ({feature.phase.label})")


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


def _reason(target: Target, written: str) -> str:
    if not written.strip():
        raise InputError("--reason is empty.", "Say why: it goes on the record.")
    return _kept(target, written)


def _kept(target: Target, text: str) -> str:
    return mask_secrets(text.strip(), target.workspace.config.llm.api_key_env)
