"""What the main job is asked, and what it did."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.features.target import Target
from vcsdd.feedback.records import FailureAnalysis, FeedbackResult, Situation, check_key
from vcsdd.pipeline.errors import EXIT_PAUSED, EXIT_REFUSED
from vcsdd.pipeline.findings import Round, Severity
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.sending_back import Routing
from vcsdd.specs.amend import AmendmentPreview
from vcsdd.specs.citations import CitationReader
from vcsdd.specs.folder import Spec


class FeedbackOptions(NamedTuple):
    apply: bool = False
    # Nobody typed `--apply`, as in `vcsdd loop`, so an amendment that weakens the spec is held.
    unattended: bool = False
    allow_weakening: bool = False
    dry_run: bool = False
    analyzer: str = "auto"


@dataclass
class FeedbackRun:
    """After a dry run, `target` holds the feature as it would now be."""

    target: Target
    # As it was analysed, before any amendment.
    spec: Spec
    options: FeedbackOptions
    analysis: FeedbackResult
    # All that are open, not only the few that were analysed.
    findings: list[TrackedFinding]
    report: VerifyReport | None = None
    review: Round | None = None
    routing: Routing | None = None
    amendments: list[AmendmentPreview] = field(default_factory=list)
    # The tasks, tests and approvals that the amendments make stale.
    stale: list[str] = field(default_factory=list)
    pause: str = ""
    escalation: str | None = None
    next_step: NextStep | None = None
    has_run_no_test: bool = False

    @property
    def phase(self) -> Phase | None:
        return self.target.feature.phase if self.target.feature else None

    @property
    def expected(self) -> frozenset[str]:
        """The keys of checks that are meant to fail, since the code is not written yet."""
        if self.report is None or self.phase is None or not self.phase.before(Phase.GREEN):
            return frozenset()
        failed = frozenset(check_key(result.id) for result in self.report.failures)
        return failed - {tracked.key for tracked in self.findings}

    def undefined_ids(self, failure: FailureAnalysis) -> list[str]:
        """The ids that the findings behind a failure cite and the spec does not define."""
        return [name for key in failure.keys for name in self._undefined_ids.get(key, ())]

    @cached_property
    def _undefined_ids(self) -> dict[str, list[str]]:
        analysed = {key for failure in self.analysis.failures for key in failure.keys}
        shown = [
            tracked for tracked in self.findings if tracked.key in analysed and not tracked.is_from_a_run
        ]
        if not shown:
            return {}
        reader = CitationReader(self.spec)
        return {tracked.key: reader.undefined_in_finding(tracked.finding) for tracked in shown}

    def exit_code(self, fail_on: Severity | None = None) -> int:
        if self.pause:
            return EXIT_PAUSED
        too_severe = fail_on and any(
            tracked.finding.severity.rank <= fail_on.rank for tracked in self.findings
        )
        return EXIT_REFUSED if too_severe else 0

    @property
    def situation(self) -> Situation:
        applied = [preview for preview in self.amendments if preview.status == "applied"]
        places = dict.fromkeys(place for preview in applied for place in preview.also_in)
        left_behind = [f"Also mentioned, and not changed, in {place}" for place in places]
        return Situation(
            target=self.target.as_named,
            phase=self.phase,
            stop_reason=self.pause,
            routes={tracked.key: tracked.route for tracked in self.findings} if self.phase else {},
            expected=self.expected,
            amended=tuple(
                f"{preview.amendment.action} {preview.amendment.target_file} > {preview.amendment.section}"
                for preview in applied
            ),
            stale=(*self.stale, *left_behind) if applied else (),
            next_command=(self.next_step.command or "") if self.next_step else "",
            held=self._held,
            has_run_no_test=self.has_run_no_test,
            undefined_ids=self._undefined_ids,
            work_left=self.next_step.advice if self.next_step and self.next_step.command else "",
        )

    @property
    def _held(self) -> frozenset[str]:
        """The keys of the findings whose amendments need permission. A check's amendment adds a suffix."""
        keys = {preview.key for preview in self.amendments if preview.needs_permission}
        return frozenset(keys | {key.rpartition("@")[0] for key in keys if key.startswith(check_key(""))})
