"""Where features stand, for a terminal or as JSON."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from vcsdd.pipeline.findings import Severity
from vcsdd.pipeline.machine import WALK
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, one_line, visible
from vcsdd.referee.status import FeatureStatus, GateStatus
from vcsdd.render.style import paint

_MOST_FINDINGS = 8
_MOST_ROUNDS = 8


def statuses_json(found: Sequence[FeatureStatus], unreadable: Mapping[str, Exception]) -> dict[str, Any]:
    """Build what `vcsdd status --format json` prints."""
    errors = {name: str(error) for name, error in unreadable.items()}
    return {"features": list(map(_status_json, found)), "unreadable": errors}


def _status_json(status: FeatureStatus) -> dict[str, Any]:
    """Describe where one feature stands, for `vcsdd status --format json`."""
    feature, ledger = status.feature, status.feature.ledger
    return {
        "name": feature.name,
        "mode": feature.mode,
        "phase": feature.phase,
        "paused": ledger.pause is not None,
        "open_findings": len(status.open_findings),
        "next": status.next_step.command,
        "advice": status.next_step.advice,
        "spec_dir": status.spec_dir,
        "sprint": feature.state.sprint,
        "adopted": ledger.is_adopted,
        "begun_with": ledger.begun_with,
        "abandoned": ledger.abandoned is not None,
        "escalation": ledger.pause.escalation if ledger.pause else None,
        "has_checks": status.has_checks,
        "has_review": status.has_review,
        "reviews": [
            {
                "kind": gate.approval.kind,
                "gate": gate.approval.kind.gate,
                "standing": gate.approval.state,
                "changed": gate.approval.changed,
                "failed_rounds": gate.used,
                "limit": gate.limit,
            }
            for gate in status.gates
        ],
        "repeats": [
            {"id": tracked.finding.id, "repeats": earlier.finding.id, "review": earlier.origin}
            for tracked in status.open_findings
            if (earlier := status.repeats.get(tracked.key))
        ],
        "problems": status.problems,
        "warnings": [gap.as_json() for gap in status.assessment.overlaps],
    }


def render_status(status: FeatureStatus, width: int) -> str:
    """Show where one feature stands, and what to do next."""
    feature, ledger = status.feature, status.feature.ledger
    facts = [f"phase {feature.phase.titled}", str(feature.mode)]
    facts += [f"sprint {feature.state.sprint}"] if feature.state.sprint else []
    facts += [f"adopted at {ledger.adoption.phase}"] if ledger.adoption and ledger.is_adopted else []
    facts += (["a fix"] if ledger.begun_with == "fix" else []) + (["abandoned"] if ledger.abandoned else [])
    lines = [paint(line, "bold") for line in _wrap(f"{feature.name}: {', '.join(facts)}", width)]
    lines += [*_pipeline(feature.phase, width), ""]
    for gate in status.gates:
        colour = "green" if gate.approval.holds else "yellow"
        lines += (paint(line, colour) for line in _wrap(_gate(gate), width))
    lines += _findings(status, width)
    lines += (paint(line, "red") for problem in status.problems for line in _wrap(problem, width))
    lines += (
        paint(line, "yellow") for gap in status.assessment.overlaps for line in _wrap(gap.problem, width)
    )
    if ledger.pause:
        lines.append(paint("Paused.", "bold", "red") + visible(f" {ledger.pause.escalation or ''}".rstrip()))
    step = status.next_step
    lines += _wrap(f"Next: {step.advice}", width, " " * 6)
    return "\n".join([*lines, *([" " * 6 + paint(step.command, "cyan")] if step.command else [])])


def render_statuses(statuses: list[FeatureStatus], width: int) -> str:
    """Show several features as a table, one to a row."""
    rows = [("Feature", "Phase", "Mode", "Open", "Next")]
    for status in statuses:
        feature = status.feature
        phase = feature.phase + (
            " abandoned" if feature.ledger.abandoned else (" paused" if feature.ledger.pause else "")
        )
        open_findings = str(len(status.open_findings))
        rows.append((feature.name, phase, feature.mode, open_findings, status.next_step.command or ""))
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    shown = max(2, sum(sum(widths[: column + 1]) + 2 * column <= width for column in range(len(widths))))
    lines = ["  ".join(map(str.ljust, row[:shown], widths)).rstrip() for row in rows]
    return "\n".join([paint(lines[0], "bold"), *map(visible, lines[1:])]) if statuses else "No features."


def _pipeline(current: Phase, width: int) -> list[str]:
    """Brackets mark the phase, so the drawing needs no colour."""
    phases = sorted({*WALK[1:], current}, key=lambda phase: phase.rank)
    labels = {f"[{phase}]" if phase is current else str(phase): phase for phase in phases}
    separator = " > " if len(" > ".join(labels)) <= width else " "

    def painted(word: str) -> str:
        phase = labels.get(word)
        if phase is current:
            return paint(word, "bold", "cyan")
        return paint(word, "green" if phase and phase.before(current) else "dim")

    return [" ".join(map(painted, line.split())) for line in textwrap.wrap(separator.join(labels), width)]


def _gate(gate: GateStatus) -> str:
    approval = gate.approval
    if approval.state == "failed":
        counts = ", ".join(str(judged.finding_count) for judged in gate.failed[-_MOST_ROUNDS:])
        words = f"FAIL, {gate.used} of {gate.limit} rounds used (findings per round: {counts})"
    elif approval.state == "stale":
        return f"{approval.problem} Repeat gate {approval.kind.gate}."
    else:
        signer = approval.round.sign_off.by if approval.round and approval.round.sign_off else ""
        words = {
            "missing": f"none yet, 0 of {gate.limit} rounds used",
            "unclear": "UNKNOWN, as the verdict of its newest round cannot be told",
            "void": "PASS, but from before the feature was sent back",
            "unsigned": "PASS, waiting for a person's sign-off",
            "adopted": "taken on trust, from before adoption",
        }.get(approval.state, f"PASS, signed by {signer}" if signer else "PASS")
    return f"{approval.kind.capitalize()} review: {words}"


def _findings(status: FeatureStatus, width: int) -> list[str]:
    findings = status.open_findings
    tally = Counter(tracked.finding.severity for tracked in findings)
    severities = ", ".join(f"{tally[severity]} {severity}" for severity in Severity if tally[severity])
    lines = _wrap(count(len(findings), "open finding") + (f": {severities}" if findings else ""), width)
    findings = sorted(
        findings, key=lambda tracked: ((tracked.route or Phase.INIT).rank, tracked.finding.severity.rank)
    )
    for tracked in findings[:_MOST_FINDINGS]:
        route = f" -> {tracked.route}" if tracked.route else ""
        lines.append(
            "  " + one_line(visible(f"{tracked.finding.id}{route}: {tracked.finding.description}"), width - 2)
        )
        if earlier := status.repeats.get(tracked.key):
            repeat = (
                f"    likely a repeat of {earlier.finding.id} in {earlier.origin.partition('reviews/')[2]}"
            )
            lines += (paint(line, "yellow") for line in _wrap(repeat, width, " " * 4))
    if len(findings) > _MOST_FINDINGS:
        repeats = f", {len(status.repeats)} likely repeats in all" if status.repeats else ""
        lines += _wrap(f"  and {len(findings) - _MOST_FINDINGS} more{repeats}", width)
    return lines


def _wrap(text: str, width: int, indent: str = "  ") -> list[str]:
    return textwrap.wrap(visible(text), width, subsequent_indent=indent, break_on_hyphens=False)
