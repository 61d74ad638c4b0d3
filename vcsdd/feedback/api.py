"""The ways into the main job: from the command, from Python, and with findings from elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.evidence.checks.reports import read_report
from vcsdd.features.target import Target
from vcsdd.feedback.incoming import IncomingFindings, PromotedFindings
from vcsdd.feedback.outcome import FeedbackOptions, FeedbackRun
from vcsdd.feedback.records import FeedbackResult, Situation
from vcsdd.feedback.run import give_feedback, settle
from vcsdd.pipeline.findings import Finding, Source
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.sending_back import Routing
from vcsdd.reviews.rounds import rounds_of
from vcsdd.specs.amend import AmendmentPreview
from vcsdd.workspace.memo import remembering
from vcsdd.workspace.secrets import mask_findings


@dataclass(frozen=True, kw_only=True)
class FeedbackOutcome:
    """What `run_feedback` found and did or, after a dry run, would do."""

    feature: str
    # None for a spec folder that belongs to no feature.
    phase: Phase | None
    paused: bool
    open_findings: int
    analysis: FeedbackResult
    # None when nothing new was routed.
    routing: Routing | None
    amendments: list[AmendmentPreview]
    # What `SuggestionFormatter.format` needs, beside `analysis`, to write the command's work order.
    situation: Situation


def run_feedback(
    target: str | Path | None = None,
    *,
    project_dir: str | Path | None = None,
    verify_report: str | Path | None = None,
    review: str | Path | None = None,
    apply: bool = False,
    allow_weakening: bool = False,
    dry_run: bool = False,
    analyzer: str = "auto",
) -> FeedbackOutcome:
    """Run the checks, read the latest review, explain what failed, route the feature and amend its spec.

    Each argument means what the option of that name does in `vcsdd feedback`. Bad input raises
    `InputError`. A feature that waits for a person is no error: see `paused` in the result.
    """
    options = FeedbackOptions(apply, allow_weakening=allow_weakening, dry_run=dry_run, analyzer=analyzer)
    run = open_and_run(target, project_dir, options, verify_report, review)
    return FeedbackOutcome(
        feature=run.target.name,
        phase=run.phase,
        paused=bool(run.pause),
        open_findings=len(run.findings),
        analysis=run.analysis,
        routing=run.routing,
        amendments=run.amendments,
        situation=run.situation,
    )


@remembering()
def open_and_run(
    target: str | Path | None,
    project_dir: str | Path | None,
    options: FeedbackOptions,
    verify_report: str | Path | None,
    review: str | Path | None,
) -> FeedbackRun:
    """Open the target and the report that a user named, and run the main job on them."""
    opened = Target.open_or_project(target, project_dir)
    workspace, report = opened.workspace, None
    warn_of_unmatched_paths(workspace)
    if verify_report:
        report = read_report(Path(verify_report), workspace.root, workspace.config.secrets)
    return give_feedback(opened, options, report, Path(review) if review else None)


@remembering()
def promote(
    target: Target,
    source: Source,
    origin: str,
    findings: Sequence[Finding],
    *,
    apply: bool = False,
    allow_weakening: bool = False,
    dry_run: bool = False,
    supersede: bool = False,
    analyzer: str = "auto",
) -> FeedbackRun:
    """Add each finding once, by origin and id, then analyse, amend and route as `feedback` does.

    `supersede` closes this origin's earlier findings that are not among these.
    """
    masked = mask_findings(findings, target.workspace.config.secrets)
    incoming = IncomingFindings(raised=PromotedFindings(source, origin, masked, supersede))
    options = FeedbackOptions(
        apply=apply, allow_weakening=allow_weakening, dry_run=dry_run, analyzer=analyzer
    )
    return settle(target, rounds_of(target), incoming, options)
