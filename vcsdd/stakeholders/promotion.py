"""Put stakeholders' new issues into the feedback loop, and close those whose amendment has landed."""

import logging
import re
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.features.feature import default_spec_dir
from vcsdd.features.target import Target
from vcsdd.feedback.api import promote
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import finding_key
from vcsdd.pipeline.text import some
from vcsdd.referee.editing import editing
from vcsdd.referee.guidance import NextStep
from vcsdd.specs.amend import AmendmentStatus, amendment_log
from vcsdd.specs.folder import Spec
from vcsdd.stakeholders.api import GitHubError
from vcsdd.stakeholders.items import Feedback, FeedbackIssue, ProductDocument
from vcsdd.stakeholders.repository import IssueTracker, connect
from vcsdd.stakeholders.synthesis import Sorting, finding_id, sort_feedback
from vcsdd.stakeholders.workflow import read_feedback
from vcsdd.workspace.project import Workspace, is_feature_folder_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SynthesisOptions:
    repo: str | None = None
    export: Path | None = None
    target: str | None = None
    project_dir: Path | None = None
    accepted: tuple[int, ...] = ()
    analyzer: str = "auto"
    apply: bool = False
    allow_weakening: bool = False
    close: bool = False
    dry_run: bool = False


@dataclass
class Synthesis:
    """`run` is None when there was nothing to put into the loop. The lists hold issue numbers."""

    document: ProductDocument
    target: Target
    sorting: Sorting
    run: FeedbackRun | None = None
    closed: list[int] = field(default_factory=list)
    deferred: list[int] = field(default_factory=list)
    # Why each issue that was to be closed is still open.
    left_open: dict[int, str] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        return str(self.document).lower()

    @property
    def needs_a_person(self) -> bool:
        return bool(self.sorting.conflicts or (self.run and self.run.pause))


def synthesize(document: ProductDocument, options: SynthesisOptions) -> Synthesis:
    """Turn the stakeholders' feedback on a document into findings for its spec."""
    target = _open_target(document, options)
    spec = Spec.of(target)
    if spec.requirements_file is None:
        folder = target.workspace.relative(target.spec_dir)
        raise InputError(f"{folder} holds no spec to amend.", "Name the document's folder with --to.")
    will_close = options.close and not options.dry_run
    with connect(options.repo) if will_close else nullcontext() as repository:
        if repository:
            repository.require_token()
        feedback = read_feedback(document, options.repo, options.export)
        synthesis = Synthesis(document, target, sort_feedback(feedback, spec, options.accepted))
        synthesis.run = _promote(synthesis, feedback, options)
        if repository and synthesis.run:
            _close_landed(synthesis, synthesis.run, repository)
    if synthesis.run and synthesis.run.next_step and not options.dry_run:
        _follow_up(synthesis, synthesis.run)
    return synthesis


def _open_target(document: ProductDocument, options: SynthesisOptions) -> Target:
    """The feature or spec folder of the document's own name comes before the active feature."""
    name = options.target
    if name is None and is_feature_folder_name(document.key):
        workspace = Workspace.find(options.project_dir)
        if document.key in workspace.feature_names():
            name = document.key
        elif (folder := default_spec_dir(workspace, document.key)).is_dir():
            name = str(folder)
    return Target.open(name, options.project_dir)


def _promote(synthesis: Synthesis, feedback: Feedback, options: SynthesisOptions) -> FeedbackRun | None:
    """An earlier finding is withdrawn once its issue is closed, deferred, contested or overruled."""
    sorting, feature, origin = synthesis.sorting, synthesis.target.feature, synthesis.origin
    withdrawn = [
        *(item for item in feedback.items if not item.is_open or item.status == "deferred"),
        *(item for conflict in sorting.conflicts for item in conflict.items),
        *(item for rivals in sorting.overruled.values() for item in rivals),
    ]
    earlier = (
        [tracked.finding for tracked in feature.ledger.open_findings if tracked.origin == origin]
        if feature
        else []
    )
    gone = set(map(finding_id, withdrawn))
    findings = {finding.id: finding for finding in earlier if finding.id not in gone}
    findings |= {finding.id: finding for finding in sorting.findings.values()}
    if not findings and not earlier:
        return None
    return promote(
        synthesis.target,
        Source.STAKEHOLDER,
        origin,
        list(findings.values()),
        apply=options.apply,
        allow_weakening=options.allow_weakening,
        dry_run=options.dry_run,
        supersede=True,
        analyzer=options.analyzer,
    )


def _close_landed(synthesis: Synthesis, run: FeedbackRun, repository: IssueTracker) -> None:
    landed = _landed_keys(run)
    tracked = run.target.feature.ledger.findings if run.target.feature else []
    as_tracked: dict[str, Finding] = {entry.key: entry.finding for entry in tracked}
    for item, finding in synthesis.sorting.findings.items():
        key = finding_key(synthesis.origin, finding.id)
        if key not in landed:
            synthesis.left_open[item.number] = "its amendment is not in the spec"
        elif as_tracked.get(key, finding).description != finding.description:
            synthesis.left_open[item.number] = "it was edited after it became a finding"
        else:
            try:
                _close(synthesis, item, repository)
            except GitHubError as error:
                fix = f"{error.fix} The spec is amended; run this again to finish closing."
                raise GitHubError(f"#{item.number} was not closed. {error.message}", fix.strip()) from None


def _close(synthesis: Synthesis, item: FeedbackIssue, repository: IssueTracker) -> None:
    """Rivals go first: with the winner closed, a rival that is still new would meet no conflict."""
    for rival in synthesis.sorting.overruled.get(item.number, ()):
        if rival.number in synthesis.deferred:
            continue
        if not repository.set_status(synthesis.document, rival, "deferred", close=False):
            synthesis.left_open[item.number] = f"its rival #{rival.number} has changed since it was read"
            return
        synthesis.deferred.append(rival.number)
    if repository.set_status(synthesis.document, item, "incorporated", close=True):
        logger.info("Closed #%d.", item.number)
        synthesis.closed.append(item.number)
    else:
        synthesis.left_open[item.number] = "it has changed since it was read"


def _follow_up(synthesis: Synthesis, run: FeedbackRun) -> None:
    """Withdraw the closed issues' findings, and ask nobody to fix what the spec already says."""
    closed = {
        finding.id for item, finding in synthesis.sorting.findings.items() if item.number in synthesis.closed
    }
    if closed:
        with editing(synthesis.target) as (_, loaded):
            for tracked in loaded.ledger.open_findings:
                if tracked.origin == synthesis.origin and tracked.finding.id in closed:
                    tracked.status = Status.SUPERSEDED
        run.next_step = loaded.next_step()
    questions = Spec.afresh(run.target).clarifications()
    asked = {name for _, _, text in questions for name in re.findall(r"GH-\d+", text)}
    landed = _landed_keys(run)
    amended = (tracked.finding.id for tracked in run.findings if tracked.key in landed)
    written = [name for name in amended if name not in asked and name not in closed]
    if written and not run.pause:
        advice = f"The spec is amended for {some(written)}. Check the wording, then close each finding."
        run.next_step = NextStep(advice, f"vcsdd resolve {written[0]} {run.target.argument} --as fixed")


def _landed_keys(run: FeedbackRun) -> set[str]:
    """From the log, which also knows what was undone, and what landed for a finding since resolved."""
    runs = amendment_log(run.target.workspace.root, run.target.spec_dir)
    landed = {amendment.key for logged in runs if not logged.undone_at for amendment in logged.amendments}
    # In a preview, the spec may "already say so" only by another amendment that is still a proposal.
    if not any(amendment.status is AmendmentStatus.PROPOSED for amendment in run.amendments):
        landed |= {
            amendment.key
            for amendment in run.amendments
            if amendment.status is AmendmentStatus.ALREADY_APPLIED
        }
    return landed
