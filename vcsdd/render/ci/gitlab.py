"""GitLab's Code Quality report."""

from collections.abc import Sequence
from typing import Any

from vcsdd.feedback.annotations import AnnotatedFinding
from vcsdd.pipeline.text import one_line
from vcsdd.render.ci.wording import by_urgency, tried


def code_quality(findings: Sequence[AnnotatedFinding]) -> list[dict[str, Any]]:
    """Build the report that GitLab shows in a merge request's Code Quality widget."""
    return [
        {
            "description": one_line(f"{finding.id}: {annotation.message}")
            + (f"\n{tried(finding)}" if finding.fixes and annotation is finding.annotations[0] else ""),
            "check_name": finding.rule,
            "fingerprint": annotation.fingerprint,
            "severity": finding.severity.suggestion_level,
            "location": {"path": annotation.place.path, "lines": {"begin": annotation.place.start_line or 1}},
        }
        for finding, annotation in by_urgency(findings)
    ]
