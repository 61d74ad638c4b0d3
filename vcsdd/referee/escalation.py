"""The page that a person gets when a loop is stopped."""

import re
from collections.abc import Sequence
from pathlib import Path

from vcsdd.features.feature import Feature
from vcsdd.pipeline.findings import Finding
from vcsdd.pipeline.ledger import Hold, JudgedRound
from vcsdd.pipeline.limits import current_streak, pause_message
from vcsdd.pipeline.text import plain, visible
from vcsdd.referee.repeats import likely_repeats
from vcsdd.workspace.transaction import Transaction, now


def stage_limit_escalation(transaction: Transaction, feature: Feature, held: JudgedRound) -> None:
    """Write the page that asks a person to decide, once a gate reaches its limit of rounds."""
    rounds = current_streak(feature.ledger.rounds_of(held.kind))
    lines = [
        f"- Phase: {held.kind.gate} ({held.kind} review)",
        f"- Iterations: {held.streak}",
        f"- Limit: {held.limit}",
        "",
        "## Findings per round",
        "",
        "| Round | Review | Findings | By severity |",
        "|---|---|---|---|",
        *(
            f"| {number} | {plain(judged.review)} | {judged.finding_count} | {_severities(judged)} |"
            for number, judged in enumerate(rounds, held.streak - len(rounds) + 1)
        ),
    ]
    held.escalation = _stage_for_feature(transaction, feature, pause_message(feature.ledger), lines)
    facts = {"phase": held.kind.gate, "iteration": held.streak, "limit": held.limit}
    feature.log("escalation_created", **facts, path=held.escalation)


def stage_hold(transaction: Transaction, feature: Feature, reason: str, details: Sequence[str] = ()) -> str:
    """Pause a feature for a reason other than a review limit. `details` are lines of Markdown."""
    lines = [f"- Phase: {feature.phase}", *details]
    path = _stage_for_feature(transaction, feature, f"Human review required. {reason}", lines)
    feature.ledger.holds.append(Hold(reason, path, now()))
    feature.log("escalation_created", phase=feature.phase, reason=reason, path=path)
    return path


def stage_page(transaction: Transaction, folder: Path, title: str, lines: Sequence[str]) -> str:
    """Write a new `escalation-<timestamp>.md` in `folder`, and give its path from the project."""
    stamp = re.sub("[:.]", "-", now())
    path = folder / f"escalation-{stamp}.md"
    while transaction.read(path) is not None:
        path = path.with_stem(f"{path.stem}-2")
    transaction.write(path, visible("\n".join([f"# Escalation: {plain(title)}", "", *lines, ""])).encode())
    return path.relative_to(transaction.root).as_posix()


def _stage_for_feature(transaction: Transaction, feature: Feature, headline: str, facts: list[str]) -> str:
    repeats = likely_repeats(feature.ledger)
    lines = [f"**{plain(headline)}**", "", *facts, "", "## Open findings", ""]
    for tracked in sorted(feature.ledger.open_findings, key=lambda tracked: tracked.finding.severity.rank):
        lines.append(_finding_line(tracked.finding, f"phase {tracked.route}" if tracked.route else "no move"))
        if earlier := repeats.get(tracked.key):
            lines.append(f"  - Likely a repeat of {plain(earlier.finding.id)} in {plain(earlier.origin)}.")
    lines += [
        *([] if feature.ledger.open_findings else ["None."]),
        "",
        "## How to go on",
        "",
        "Nothing moves and nothing is amended until a person decides.",
        "",
        f"1. Close what should not stand: `vcsdd resolve ID {feature.name} --as wont-fix --note WHY`",
        f"2. Grant one more round: `vcsdd approve {feature.name} --reason WHY`",
        f"3. Route what is still open: `vcsdd feedback {feature.name}`",
    ]
    return stage_page(transaction, feature.folder / "escalations", feature.name, lines)


def _finding_line(finding: Finding, route: str) -> str:
    places = ", ".join(evidence.location for evidence in finding.evidence)
    where = f" ({plain(places)})" if places else ""
    return f"- **{plain(finding.id)}**, {finding.severity}, {route}: {plain(finding.description)}{where}"


def _severities(judged: JudgedRound) -> str:
    return ", ".join(f"{number} {severity}" for severity, number in judged.severities.items())
