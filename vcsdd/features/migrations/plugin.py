"""Take over a feature that the VCSDD plugin left, with its rounds and any pause."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vcsdd.features.feature import Feature
from vcsdd.features.history import events_of
from vcsdd.pipeline.findings import Round, Verdict
from vcsdd.pipeline.ledger import Adoption, Hold, Proof
from vcsdd.pipeline.limits import is_at_limit
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.workspace.files import inside, read_text
from vcsdd.workspace.transaction import now

_GATE = re.compile(r"\bphase[\W_]{0,8}(?:(1c|3|6)\b|(contract))", re.IGNORECASE)
# Such as "Approved by Architect" or "**Resolution**: Architect approved", but not a form left blank.
_ANSWERED = re.compile(
    r"^[-*_# \t]*(?:\[x\] )?(?:approved(?:[*_ .]*$| (?:by|at|on)\b[*: ]*[^\W_])"
    r"|(?:resolution|status|decision|approval)[*_]*:[*_ ]*"
    r"(?:(?!not |un)\w+ )?(?:approved|resolved|closed)\b)",
    re.IGNORECASE | re.MULTILINE,
)


class OpenEscalation(NamedTuple):
    """`path` is from the project. `kind` is the review that reached its limit, if the page says."""

    path: str
    kind: ReviewKind | None


def open_escalations(feature: Feature) -> list[OpenEscalation]:
    """The pages that neither they themselves nor the history show to be answered, the newest first."""
    found = []
    for page in sorted(feature.folder.glob("escalations/*.md"), reverse=True):
        if page.stem.lower() != "readme" and page.is_file() and inside(feature.workspace.root, page):
            text = read_text(page)
            if not _ANSWERED.search(text):
                found.append(OpenEscalation(feature.workspace.relative(page), _kind_in(text)))
    events = list(events_of(feature.workspace, feature.name, "escalation_")) if found else []
    return [] if events and events[-1]["event"] == "escalation_approved" else found


def _kind_in(text: str) -> ReviewKind | None:
    named = _GATE.search(text)
    if named is None:
        return None
    gates = {"1c": ReviewKind.SPEC, "3": ReviewKind.IMPLEMENTATION, "6": ReviewKind.CONVERGENCE}
    return gates[named[1].lower()] if named[1] else ReviewKind.CONTRACT


def adopt(feature: Feature, spec_dir: Path, spec: Snapshot) -> None:
    """Begin the ledger at the feature's present phase, with the spec as it stands."""
    feature.ledger.adoption = Adoption(feature.phase, now(), spec, feature.phase)
    for obligation in feature.state.obligations:
        feature.ledger.proofs[str(obligation.get("id"))] = Proof("", bool(obligation.get("required")))
    if spec_dir.is_dir():
        feature.ledger.spec_dir = feature.workspace.relative(spec_dir)


def adopt_pause(feature: Feature) -> None:
    """A feature that the plugin stopped goes on waiting for a person."""
    if feature.phase is Phase.COMPLETE:
        return
    waiting = next((page for page in open_escalations(feature) if _is_stopped_at(feature, page.kind)), None)
    if waiting is None:
        return
    last = feature.ledger.latest(waiting.kind) if waiting.kind else None
    if last and is_at_limit(last):
        last.held, last.escalation = True, waiting.path
    elif not feature.ledger.pause:
        reason = "It was stopped before vcsdd adopted it, and its escalation has no answer."
        feature.ledger.holds.append(Hold(reason, waiting.path, now()))


def _is_stopped_at(feature: Feature, kind: ReviewKind | None) -> bool:
    """An escalation is out of date once its gate has been passed."""
    if kind is None:
        return not feature.ledger.rounds or any(
            (last := feature.ledger.latest(other)) and last.verdict is Verdict.FAIL for other in ReviewKind
        )
    last = feature.ledger.latest(kind)
    if last and last.verdict is Verdict.PASS:
        return False
    return not (Phase.FEEDBACK if kind is ReviewKind.IMPLEMENTATION else kind.gate).before(feature.phase)


def is_in_play(feature: Feature, kind: ReviewKind, latest: Round) -> bool:
    """Whether the last round that an adopted feature brings along still matters."""
    phase = feature.phase
    if latest.verdict is Verdict.PASS and was_sent_back(feature, kind):
        return False
    if kind is ReviewKind.SPEC:
        return phase.before(Phase.RED)
    if kind is ReviewKind.CONTRACT:
        return feature.mode is Mode.STRICT and phase in (Phase.RED, Phase.GREEN, Phase.REFACTOR)
    if kind is ReviewKind.CONVERGENCE:
        return phase is Phase.CONVERGENCE
    return phase is not Phase.COMPLETE and (latest.verdict is not Verdict.PASS or not phase.before(kind.gate))


def was_sent_back(feature: Feature, kind: ReviewKind) -> bool:
    """Whether the plugin had already acted on this gate's last round."""
    if kind is ReviewKind.CONTRACT or not feature.phase.before(kind.gate):
        return False
    path = feature.state.path_taken
    return bool(path) and path[-1][1].before(kind.gate) and any(not s.before(kind.gate) for s, _ in path)


def passed_before_adoption(feature: Feature, kind: ReviewKind, rounds: Sequence[Round]) -> bool:
    """The reviews on disk outrank what state.json says of them."""
    verdicts = [round_.verdict for round_ in rounds if round_.kind is kind]
    if verdicts[-1:] == [Verdict.UNKNOWN]:
        return False
    if judged := feature.ledger.latest(kind):
        return judged.verdict is Verdict.PASS
    gates = feature.state.part("gates")
    claims = (gate for name, gate in gates.items() if name.startswith(kind.gate) and isinstance(gate, dict))
    return any(claim.get("verdict") == Verdict.PASS for claim in claims)
