"""What every CI format says of a run and of a finding."""

from collections import Counter
from collections.abc import Sequence

from vcsdd.feedback.annotations import AnnotatedFinding, Annotation
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.feedback.records import NO_TEST_WAS_RUN
from vcsdd.pipeline.text import count, some, visible
from vcsdd.referee.tried_fixes import TriedFix

_LONGEST_DIFF = 3000


def tally(run: FeedbackRun) -> str:
    """Say in one sentence how many findings are open, by severity."""
    if not run.findings:
        return (
            f"Nothing is open in what was read. {NO_TEST_WAS_RUN}"
            if run.has_run_no_test
            else "Nothing is open."
        )
    severities = Counter(
        sorted((tracked.finding.severity for tracked in run.findings), key=lambda severity: severity.rank)
    )
    split = ", ".join(f"{number} {severity}" for severity, number in severities.items())
    return f"{count(len(run.findings), 'open finding')}: {split}."


def grade(finding: AnnotatedFinding) -> str:
    """Label a finding with its severity and the phase that it goes to."""
    return finding.severity + (f", phase {finding.route}" if finding.route else "")


def full_message(finding: AnnotatedFinding, annotation: Annotation) -> str:
    """A check's cause and fix cover all its failures, so they go with the first."""
    is_first = annotation is finding.annotations[0]
    facts = {
        "Also at": some([place.location for place in annotation.related]),
        "Cause": finding.cause if is_first else "",
        "Fix": finding.advice if is_first else "",
        "Requirements": some(list(finding.requirements), 10),
        "Tried": tried(finding) if is_first else "",
    }
    return "\n".join([annotation.message, *(f"{label}: {fact}" for label, fact in facts.items() if fact)])


def tried(finding: AnnotatedFinding) -> str:
    """What became of each fix, with its diff, as plain text."""
    return visible("\n".join(f"{fix.verdict}\n{shown_diff(fix)}".rstrip() for fix in finding.fixes))


def shown_diff(fix: TriedFix) -> str:
    """A diff is shown whole or not at all."""
    return fix.advised_diff if len(fix.advised_diff) <= _LONGEST_DIFF else "`--patch FILE` writes its diff."


def by_urgency(findings: Sequence[AnnotatedFinding]) -> list[tuple[AnnotatedFinding, Annotation]]:
    """Within a severity, findings take turns, so that one check's many failures cannot fill a cap."""
    turns = [(turn, finding, note) for finding in findings for turn, note in enumerate(finding.annotations)]
    turns.sort(key=lambda entry: (entry[1].severity.rank, entry[0]))
    return [(finding, annotation) for _, finding, annotation in turns]
