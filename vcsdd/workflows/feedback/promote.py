"""Put findings from a plan review, stakeholders or customers into the feedback loop."""

from collections.abc import Sequence

from vcsdd.pipeline.findings import Finding, Source
from vcsdd.specs.folder import loading_specs_once
from vcsdd.workflows.feature.reviews import rounds_of
from vcsdd.workflows.feedback.incoming import IncomingFindings, PromotedFindings
from vcsdd.workflows.feedback.records import FeedbackOptions, FeedbackRun
from vcsdd.workflows.feedback.run import settle
from vcsdd.workspace.secrets import mask_findings
from vcsdd.workspace.target import Target


@loading_specs_once()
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
