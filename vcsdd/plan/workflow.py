"""Review a plan, count the round, and write the report beside the log."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.feedback.api import promote
from vcsdd.llm.choose import fall_back_to_rules, model_for
from vcsdd.llm.model import ModelError, ModelTimeout
from vcsdd.pipeline.errors import InputError, PausedError
from vcsdd.pipeline.findings import Source
from vcsdd.pipeline.text import digest, slug
from vcsdd.plan.inputs import Inputs, gather
from vcsdd.plan.judge import judge
from vcsdd.plan.records import Plan
from vcsdd.plan.requirements import PlanRequirement
from vcsdd.plan.review_log import PlanReviewLog
from vcsdd.plan.rules import apply_rules
from vcsdd.plan.verdict import PlanReview
from vcsdd.workspace.files import encode_like, shown
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import Transaction

if TYPE_CHECKING:
    from vcsdd.feedback.outcome import FeedbackRun

logger = logging.getLogger(__name__)

REPORT = "review/menxia-review.md"
LOG = "discoveries.ndjson"
HOW_TO_LIFT = "A person allows one more round with --another-round REASON."


@dataclass(frozen=True)
class PlanOptions:
    """`analyzer` is auto, rules or llm. `feature` names the feature that the findings go to."""

    project_dir: Path | None = None
    spec: Path | None = None
    request: Path | None = None
    team: Path | None = None
    out: Path | None = None
    feature: str | None = None
    analyzer: str = "auto"
    another_round: str | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class PlanRun:
    """`report` and `escalation` are paths from the project, and None where no such file was written."""

    plan: Plan
    wanted: tuple[PlanRequirement, ...]
    review: PlanReview
    round: int
    limit: int
    is_escalated: bool
    report: str | None = None
    escalation: str | None = None
    promoted: "FeedbackRun | None" = None

    @property
    def pause_message(self) -> str:
        """What a person is told when the rounds run out."""
        return _pause_message(len(self.review.vetoes), self.round)


@dataclass(frozen=True)
class Pages:
    """How a run is written down. Rendering lies a layer above, so the caller supplies it."""

    report: Callable[[PlanRun], str]
    escalation: Callable[[PlanRun], str]


def review_plan(path: Path, options: PlanOptions, pages: Pages) -> PlanRun:
    """Review the plan, log the round, write the report, and pass the findings to a feature if asked."""
    workspace = _project_of(path, options)
    target = _open_feature(workspace, options.feature)
    spec = options.spec or (target.spec_dir if target else None)
    inputs = gather(workspace, path, spec, options.request, options.team)
    out = (options.out or _default_out(workspace, path)).resolve()
    _refuse_to_overwrite(workspace, inputs, out)
    # A model may take minutes, so it is asked before the lock is taken.
    earlier = _open_ledger(Transaction(workspace.root), out, inputs.plan, options).last_vetoes
    review = _judged(apply_rules(inputs), inputs, workspace, options.analyzer, earlier)
    with changing(workspace, options.dry_run) as transaction:
        ledger = _open_ledger(transaction, out, inputs.plan, options)
        number, limit = ledger.rejections + 1, ledger.limit
        ledger.record(review)
        run = PlanRun(inputs.plan, inputs.wanted, review, number, limit, ledger.is_escalated)
        if not options.dry_run:
            run = replace(run, report=_write(workspace, transaction, out / REPORT, pages.report(run)))
            if run.is_escalated:
                escalation = out / "review" / "escalation.md"
                run = replace(
                    run, escalation=_write(workspace, transaction, escalation, pages.escalation(run))
                )
    if target is None or run.is_escalated:
        return run
    return replace(run, promoted=_promote(target, run, options.dry_run))


def _project_of(plan: Path, options: PlanOptions) -> Workspace:
    """Agents often keep their plans in a folder that is no project. Such a plan is about the one in use."""
    own, in_use = (Workspace.find(options.project_dir, near=path) for path in (plan, options.spec))
    marked = (
        workspace
        for workspace in (own, in_use)
        if workspace.folder.is_dir() or (workspace.root / ".git").exists()
    )
    return next(marked, in_use if options.spec else own)


def _open_feature(workspace: Workspace, name: str | None) -> Target | None:
    if name is None:
        return None
    target = Target.open(name, workspace.root)
    target.require_feature()
    target.refuse_if_paused()
    return target


def _default_out(workspace: Workspace, plan: Path) -> Path:
    """Never beside the plan itself, which is often a spec folder, where a report would pass for the spec."""
    plan = plan.resolve()
    if plan.parent.name == "plan" and plan.parent != workspace.root:
        return plan.parent.parent
    name = workspace.relative(plan)
    return workspace.folder / "plans" / f"{slug(name.removesuffix(plan.suffix))[-60:]}-{digest(name)[:6]}"


def _refuse_to_overwrite(workspace: Workspace, inputs: Inputs, out: Path) -> None:
    read = {(workspace.root / name).resolve() for name in inputs.documents}
    for written in (out / REPORT, out / "review" / "escalation.md", out / LOG):
        if written.resolve() in read:
            raise InputError(f"The review would be written over {shown(written)}.", "Give another --out.")


def _open_ledger(transaction: Transaction, out: Path, plan: Plan, options: PlanOptions) -> PlanReviewLog:
    if options.out or plan.path.startswith("../"):
        transaction.allow(out)
    ledger = PlanReviewLog(transaction, out / LOG, plan.path)
    if options.another_round is not None:
        if not ledger.is_escalated:
            raise InputError(f"The review of {plan.path} is not paused.", "Leave out --another-round.")
        if not options.another_round.strip():
            raise InputError("--another-round has no reason.", "Say why one more round should help.")
        ledger.grant_round(options.another_round)
    if ledger.is_escalated:
        raise PausedError(_pause_message(len(ledger.last_vetoes), ledger.rejections), HOW_TO_LIFT)
    return ledger


def _judged(
    review: PlanReview, inputs: Inputs, workspace: Workspace, analyzer: str, earlier: list[str]
) -> PlanReview:
    config = workspace.config
    try:
        model = model_for(analyzer, config, workspace.root)
        return judge(review, inputs, earlier, model, config) if model else review
    except ModelTimeout as error:
        logger.warning("%s The review is PARTIAL: it holds only what the rules found.", error)
        for assessment in review.assessments:
            assessment.is_partial = True
        return replace(review, cost=error.cost)
    except ModelError as error:
        fall_back_to_rules(analyzer, error)
        return replace(review, cost=error.cost)


def _write(workspace: Workspace, transaction: Transaction, path: Path, text: str) -> str:
    transaction.write(path, encode_like(text, transaction.read(path)))
    return workspace.relative(path)


def _promote(target: Target, run: PlanRun, dry_run: bool) -> "FeedbackRun":

    # An approval's conditions are advice, and send no feature back. A fault in the spec does.
    findings = [point.as_finding() for point in run.review.points if run.review.vetoes or point.faults_spec]
    # What a partial review did not find again may still be there.
    supersede = not run.review.is_partial
    # The review has had its model already, and the rules never propose a change to the plan.
    return promote(
        target, Source.PLAN, run.plan.path, findings, dry_run=dry_run, supersede=supersede, analyzer="rules"
    )


def _pause_message(findings: int, rounds: int) -> str:
    return f"Human review required. {findings} findings remain after {rounds} iterations."
