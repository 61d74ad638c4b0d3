"""Run the adversary for the current gate, or hand the review to someone else and take their answer."""

import logging
from dataclasses import dataclass, field, replace

from vcsdd.codebase.change import CodeChange, change_among
from vcsdd.features.contract import contract_in_force, contract_path
from vcsdd.features.migrations.format_1 import Conversion
from vcsdd.features.target import Target
from vcsdd.llm import Model
from vcsdd.llm.ask import Unusable, ask, read_reply
from vcsdd.llm.choose import configured_model
from vcsdd.llm.command import CommandModel
from vcsdd.pipeline.errors import EXIT_PAUSED, EXIT_REFUSED, InputError
from vcsdd.pipeline.findings import Finding, Status, Verdict
from vcsdd.pipeline.ledger import JudgedRound
from vcsdd.pipeline.limits import is_at_limit
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.referee.approvals import content_to_approve
from vcsdd.referee.assessment import assess
from vcsdd.referee.editing import editing
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.known_facts import KnownFacts
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.reviews.adversary import pending as waiting
from vcsdd.reviews.adversary.answer import AdversaryAnswer, RecordedReview
from vcsdd.reviews.adversary.citations import QuoteChecker
from vcsdd.reviews.adversary.pending import Pending
from vcsdd.reviews.adversary.request import Asked, Request
from vcsdd.reviews.adversary.round_files import as_read, free_slot, round_files
from vcsdd.reviews.adversary.rules import spec_faults
from vcsdd.reviews.adversary.ruling import ReviewRuling, rule
from vcsdd.reviews.adversary.subject import Material, subject_of
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.transaction import Transaction

_OF_CODE = (ReviewKind.IMPLEMENTATION, ReviewKind.CONVERGENCE)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReviewOutcome:
    """Either a round was judged, or `request` is the path of the request that was written."""

    feature: str
    kind: ReviewKind
    next: NextStep
    request: str | None = None
    by_rules: list[Finding] = field(default_factory=list)
    judged: JudgedRound | None = None
    ruling: ReviewRuling | None = None
    # The model's name, and its cost in USD if that is known.
    model: str | None = None
    cost: float | None = 0.0
    # What changed after the reviewer saw it, which leaves a PASS stale.
    changed: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict | None:
        return self.judged.verdict if self.judged else None

    @property
    def exit_code(self) -> int:
        if self.judged and self.judged.held:
            return EXIT_PAUSED
        return EXIT_REFUSED if self.verdict is Verdict.FAIL else 0


def run_review(target: Target, model: Model | None = None) -> ReviewOutcome:
    """Have a model review the feature at its current gate.

    With no model given or configured, this writes the request. A paused feature raises PausedError.
    """
    loaded = _load(target)
    config = target.workspace.config
    model = model or configured_model(config, target.workspace.root)
    if model is None:
        logger.info("No model is configured, so the review is left to a person or another agent.")
        return request_review(target)
    pending, request = _prepare(loaded)
    _check_room(request, model)
    logger.info("Asking %s for the %s review.", model.name, pending.kind)
    # The lock is not held while the model thinks.
    answer = ask(model, config, request.instructions, request.prompt, AdversaryAnswer, request.asked.check)
    with editing(target) as (transaction, loaded):
        outcome = _judge(transaction, loaded, pending, answer.value, model.name, answer.cost)
    return replace(outcome, model=model.name, cost=answer.cost)


def request_review(target: Target) -> ReviewOutcome:
    """Write the request for a review, for a person or another agent to answer."""
    _load(target)
    with editing(target) as (transaction, loaded):
        pending, request = _prepare(loaded)
        command = f"vcsdd review {target.argument} --record FILE"
        page = mask_secrets(request.page(pending.id, command), target.workspace.config.secrets)
        waiting.stage_pending(transaction, loaded.feature, pending, visible(page))
    step = NextStep(
        "Give the request to a reviewer who had no part in the work, then record the answer.", command
    )
    path = target.workspace.relative(waiting.page_path(loaded.feature))
    return ReviewOutcome(target.name, pending.kind, step, path, request.by_rules)


def record_review(target: Target, answer: str, origin: str = "The answer") -> ReviewOutcome:
    """Judge and record a review that someone else wrote.

    `answer` is the reply to the waiting request, and `origin` is what a message should call it.
    """
    _load(target)
    with editing(target) as (transaction, loaded):
        pending = waiting.read_pending(loaded.feature)
        if pending is None:
            problem = "No review request is waiting, so there is no telling what the reviewer saw."
            raise InputError(problem, _ask_again(target))
        try:
            review = read_reply(answer, RecordedReview, target.workspace.config)
            _check_addressed(loaded, pending, review.request_id)
            return _judge(transaction, loaded, pending, review, None)
        except Unusable as unusable:
            page = target.workspace.relative(waiting.page_path(loaded.feature))
            raise InputError(f"{origin} cannot be recorded: {unusable}.", f"The form is in {page}.") from None


def _load(target: Target) -> LoadedFeature:
    """A round that someone left on disk may have reached the limit, and then its escalation comes first."""
    target.require_feature()
    loaded = LoadedFeature.load(target.reloaded())
    if loaded.ledger.pause:
        with editing(target) as (_, loaded):
            pass
        loaded.target.refuse_if_paused()
    return loaded


def _kind(loaded: LoadedFeature) -> ReviewKind:
    phase = loaded.feature.phase
    if loaded.target.is_strict and phase in (Phase.RED, Phase.GREEN, Phase.REFACTOR):
        return ReviewKind.CONTRACT
    for kind in (ReviewKind.SPEC, ReviewKind.IMPLEMENTATION, ReviewKind.CONVERGENCE):
        if kind.gate is phase:
            return kind
    command = assess(loaded).next_step.command
    problem = f"{loaded.feature.name} is in phase {phase} ({phase.label}); reviews are at 1c, 3 and 6."
    raise InputError(problem, f"Go on with `{command}`." if command else "")


def _prepare(loaded: LoadedFeature) -> tuple[Pending, Request]:
    """The fingerprint is taken before the files are read, so that an edit in between leaves a PASS stale."""
    kind, feature, spec = _kind(loaded), loaded.feature, loaded.spec
    relative, contract = feature.workspace.relative, contract_in_force(feature)
    if spec.requirements_file is None:
        raise InputError(
            f"There is no spec to review against in {relative(spec.directory)}.", "Write it first."
        )
    content, assessment = content_to_approve(loaded.target, kind), assess(loaded)
    if kind is ReviewKind.CONTRACT:
        if contract is None or not contract.criteria:
            path = relative(
                contract.path if contract else contract_path(feature, max(feature.state.sprint, 1))
            )
            raise InputError("There is no contract to review.", f"Write {path}, with criteria from CRIT-001.")
    elif kind is not ReviewKind.SPEC and not (content.source or content.tests):
        raise InputError("There is no code to review.", "Check `source.paths` in .vcsdd/config.yaml.")
    is_graded = kind in _OF_CODE
    asked = _asked(loaded, kind, contract.criteria if contract and is_graded else ())
    cited = [place for tracked in asked.last_round for place in tracked.finding.evidence]
    known = KnownFacts(assessment) if is_graded else None
    change = known.change if known else (_spec_change(loaded) if kind is ReviewKind.SPEC else CodeChange())
    linked = known.linked_places if known else ()
    subject = subject_of(Material(kind, feature, spec, content, contract, change, cited, linked))
    pending = Pending(
        kind=kind,
        moment=waiting.moment_of(feature, kind),
        content=content,
        criteria=asked.criteria,
        not_shown=len(subject.not_shown),
        shown=tuple({**subject.diffs, **subject.excerpts, **subject.shown}),
    )
    obligations = [
        ", ".join(f"{key}: {value}" for key, value in obligation.items())
        for obligation in feature.state.obligations
    ]
    facts = known.sections() if known else {}
    if assessment.overlaps:
        facts["Other open changes to the same requirements"] = [gap.problem for gap in assessment.overlaps]
    proofs = obligations if kind is ReviewKind.CONVERGENCE else []
    return pending, Request(feature.name, asked, subject, _by_rules(loaded, kind), proofs, facts)


def _spec_change(loaded: LoadedFeature) -> CodeChange:
    """How the spec's files differ from those that its last review was recorded for."""
    workspace, reviewed = loaded.target.workspace, loaded.ledger.reviewed_spec
    if reviewed is None or reviewed.problem:
        return CodeChange(problem="vcsdd has no copy of the spec as it was at the last round.")
    return change_among(workspace.root, reviewed, {workspace.relative(path) for path in loaded.spec.files})


def _asked(loaded: LoadedFeature, kind: ReviewKind, criteria: tuple[str, ...]) -> Asked:
    last = loaded.ledger.latest(kind)
    edition = (last.review, last.digest) if last else None
    return Asked(
        kind,
        [tracked for tracked in loaded.ledger.findings if (tracked.origin, tracked.edition) == edition],
        criteria,
        [tracked.finding for tracked in loaded.ledger.open_doubts if kind in _OF_CODE],
    )


def _by_rules(loaded: LoadedFeature, kind: ReviewKind) -> list[Finding]:
    """What was once closed as wont-fix is not found again."""
    if kind is not ReviewKind.SPEC:
        return []
    closed = (tracked for tracked in loaded.ledger.findings if tracked.status is Status.WONT_FIX)
    waived = {tracked.finding.description.partition("\n")[0] for tracked in closed}
    return [
        fault
        for fault in spec_faults(loaded.spec, loaded.target.workspace)
        if fault.description not in waived
    ]


def _check_room(request: Request, model: Model) -> None:
    """An agent's command can open what the prompt leaves out. A server cannot."""
    subject = request.subject
    if isinstance(model, CommandModel) or not subject.not_shown:
        return
    if subject.lacking:
        problem = f"What is to be judged does not fit in one prompt: {some(subject.lacking)}."
        raise InputError(problem, "Use a reviewer who can open files: `llm.command`, or `review --request`.")
    left_out = count(len(subject.not_shown), "file")
    logger.warning(
        "The prompt has no room for %s, which the model will not see: %s.", left_out, some(subject.not_shown)
    )


def _check_addressed(loaded: LoadedFeature, pending: Pending, request_id: str) -> None:
    """Without its id, an old PASS could be taken for the answer to a request for other content."""
    passed_before = any(judged.verdict is Verdict.PASS for judged in loaded.ledger.rounds_of(pending.kind))
    if request_id and request_id.lower() != pending.id:
        raise Unusable("its requestId is not that of the waiting request, so it judges other content")
    if not request_id and (pending.replaces_another or passed_before):
        raise Unusable("it has no requestId, and could be the answer to an earlier request")


def _ask_again(target: Target) -> str:
    return f"Write a request with `vcsdd review {target.argument} --request`, and have that answered."


def _judge(
    transaction: Transaction,
    loaded: LoadedFeature,
    pending: Pending,
    review: AdversaryAnswer,
    model: str | None,
    cost: float | None = None,
) -> ReviewOutcome:
    feature, kind, target = loaded.feature, pending.kind, loaded.target
    target.refuse_if_paused()
    if pending.moment != waiting.moment_of(feature, kind) or kind is not _kind(loaded):
        problem = f"{feature.name} has moved, or had another round judged, since this review was asked for."
        raise InputError(problem, _ask_again(target))
    asked = _asked(loaded, kind, pending.criteria)
    asked.check(review)
    workspace, contract = target.workspace, contract_in_force(feature)
    criteria_file = workspace.relative(contract.path) if contract else ""
    citations = QuoteChecker([workspace.root, target.spec_dir, feature.folder], workspace.config.secrets)
    ruling = rule(review, asked, _by_rules(loaded, kind), criteria_file, citations, loaded.router)

    slot = free_slot(feature, kind, loaded.rounds)
    seen = contract and replace(contract, digest=pending.content.contract or contract.digest)
    account = {"model": model, "cost": cost, "requestId": pending.id, "filesNotShown": pending.not_shown}
    files = round_files(slot, feature, ruling, seen, pending, account)
    for path, content in files.items():
        transaction.write(workspace.root / path, content)
    waiting.stage_answered(transaction, feature)

    is_first = loaded.ledger.latest(kind) is None and kind is not ReviewKind.CONTRACT
    counted = feature.state.iterations(kind.gate) if is_first else 0
    _answer_doubts(loaded, review, asked)
    judged = loaded.judge(as_read(slot, files))
    judged.written_by_vcsdd, judged.evaluated_criteria = True, list(asked.criteria)
    if judged.verdict is Verdict.PASS:
        judged.content = pending.content
        if pending.has_unconverted:
            Conversion(target).convert_content(judged.content)
    else:
        judged.streak = max(judged.streak, counted)
        judged.held = is_at_limit(judged)
    changed = loaded.approval(kind).changed
    return ReviewOutcome(
        feature.name, kind, assess(loaded).next_step, judged=judged, ruling=ruling, changed=changed
    )


def _answer_doubts(loaded: LoadedFeature, review: AdversaryAnswer, asked: Asked) -> None:
    """Close the doubts of which the reviewer says, by their ids, that the code is honest."""
    reasons = {answer.id: answer.reason for answer in review.previous_findings if answer.fixed}
    for tracked in loaded.ledger.open_doubts:
        if tracked.finding in asked.doubts and tracked.finding.id in reasons:
            reason = mask_secrets(reasons[tracked.finding.id], loaded.target.workspace.config.secrets)
            tracked.status, tracked.note = (
                Status.WONT_FIX,
                one_line(f"The reviewer found the code honest. {reason}", 500),
            )
            loaded.feature.log(
                "finding_resolved", finding=tracked.key, status=tracked.status, note=tracked.note
            )
