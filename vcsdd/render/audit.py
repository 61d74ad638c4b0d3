"""An audit, for a terminal or as JSON."""

from typing import Any

from vcsdd.pipeline.text import count, visible
from vcsdd.referee.audit import FeatureAudit
from vcsdd.render.moves import render_gaps, render_warnings
from vcsdd.render.style import paint


def render_audit(audits: list[FeatureAudit]) -> str:
    """Show whether each feature passed the audit, and what it lacks."""
    lines = []
    for audit in audits:
        word, colour = (
            ("FAIL", "red") if audit.gaps else ("WAIT", "yellow") if audit.pause else ("PASS", "green")
        )
        facts = [f"phase {audit.phase}" if audit.phase else "unreadable", *["adopted"] * audit.adopted]
        facts += ["abandoned"] * audit.abandoned
        lines.append(f"{paint(word, 'bold', colour)}  {visible(audit.name)} ({', '.join(facts)})")
        lines += filter(None, [render_gaps(audit.gaps), audit.pause and f"  {visible(audit.pause)}"])
        lines += render_warnings(audit.warnings)
    failed, paused = (
        sum(bool(audit.gaps) for audit in audits),
        sum(bool(feature_audit.pause) for feature_audit in audits),
    )
    return "\n".join([*lines, "", f"{count(len(audits), 'feature')}: {failed} failed, {paused} paused"])


def audit_json(audits: list[FeatureAudit]) -> dict[str, Any]:
    """Build what `vcsdd audit --format json` prints."""
    return {
        "passed": not any(audit.gaps or audit.pause for audit in audits),
        "features": [
            {
                "name": audit.name,
                "phase": audit.phase,
                "adopted": audit.adopted,
                "abandoned": audit.abandoned,
                "paused": bool(audit.pause),
                "problems": [gap.as_json() for gap in audit.gaps],
                "warnings": [warning.as_json() for warning in audit.warnings],
            }
            for audit in audits
        ],
    }
