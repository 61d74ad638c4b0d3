"""Tell whether the VCSDD plugin left a feature waiting for a person."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vcsdd.features.feature import Feature
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.workspace.files import inside, parse_json, read_bytes, read_text
from vcsdd.workspace.transaction import MAX_RECORD_BYTES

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
    history = feature.workspace.folder / "history.jsonl"
    return [] if found and _last_event(history, feature.name) == "escalation_approved" else found


def _kind_in(text: str) -> ReviewKind | None:
    named = _GATE.search(text)
    if named is None:
        return None
    gates = {"1c": ReviewKind.SPEC, "3": ReviewKind.IMPLEMENTATION, "6": ReviewKind.CONVERGENCE}
    return gates[named[1].lower()] if named[1] else ReviewKind.CONTRACT


def _last_event(history: Path, name: str) -> str | None:
    """The last that the history says of this feature's escalations."""
    last = None
    for line in io.BytesIO(read_bytes(history, MAX_RECORD_BYTES) if history.is_file() else b""):
        with suppress(InputError):
            event = parse_json(line, history) if b'"escalation_' in line else None
            if isinstance(event, dict) and event.get("featureName") == name:
                last = event.get("event")
    return last
