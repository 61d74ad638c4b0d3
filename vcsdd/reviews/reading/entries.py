"""Turn what a file says about a finding into the one Finding record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding, Severity, SpecAmendment, Status
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.routing import CATEGORIES, DIMENSIONS
from vcsdd.pipeline.text import one_line
from vcsdd.reviews.reading.evidence import places_in, remarks_in
from vcsdd.reviews.reading.words import (
    FINDING,
    Aliases,
    Fields,
    normalised_key,
    route_of,
    severity_of,
    status_of,
    text_of,
)
from vcsdd.specs.ids import REFERENCE
from vcsdd.workspace.config import category_name

MAX_FINDINGS = 50_000
MAX_ID_LENGTH = 100

_AMENDMENT = Aliases(file="targetfile file", section="section", action="action", content="content")
_RESOLUTION = Aliases(status="status state", advice="recommendation suggestion suggestedfix fix description")
_CITING_FIELDS = {"place": "Location", "target": "Target", "reference": "Reference", "evidence": "Evidence"}
_NAME_END = re.compile(r"[,;(（/|\n]| [-—–] ")


@dataclass(slots=True)
class Entry:
    """One file's account of one finding. `id` is empty when it gives none."""

    id: str
    fields: Fields
    file: str
    own_json_file: bool = False
    notes: tuple[str, ...] = ()


def check_count(findings: int, origin: str) -> None:
    """Refuse a round that has more findings than the limit."""
    if findings > MAX_FINDINGS:
        raise InputError(
            f"{origin} takes its round over the limit of {MAX_FINDINGS:,} findings.", "Split the review."
        )


def fields_of(written: dict[Any, Any]) -> Fields:
    """What an object says of one finding. Prose under unknown keys is better than no description."""
    fields = FINDING.pick(written)
    wrapped = fields["description"][0] if "description" in fields else None
    # As in {"finding": {...}}, which routing gives a resolution at the top.
    if (
        isinstance(wrapped, dict)
        and fields.keys() <= {"description", "resolution"}
        and (inner := fields_of(wrapped))
    ):
        inner["resolution"] = [*fields.get("resolution", ()), *inner.get("resolution", ())]
        return inner
    fields = with_other_keys(written) if fields else {}
    if "description" not in fields:
        unknown = (value for _, value in fields.get("other", ()))
        if prose := [
            value for value in unknown if isinstance(value, str) and len(value.split(maxsplit=3)) > 3
        ]:
            fields["description"] = prose
    return fields


def with_other_keys(written: dict[Any, Any]) -> Fields:
    """The known fields, and under "other" each key that is not known, with its value."""
    other = [(key, value) for key, value in written.items() if not FINDING.field(str(key))]
    return FINDING.pick(written) | ({"other": other} if other else {})


def entry_of(fields: Fields, file: str, default_id: str = "") -> Entry:
    """An entry under the id that its fields give, or else under `default_id`."""
    written = one_line(text_of(fields["id"][0]), MAX_ID_LENGTH) if "id" in fields else ""
    return Entry(written or default_id, fields, file)


def finding_of(entry: Entry) -> Finding:
    """The finding that an entry describes, with a note for each thing that had to be inferred."""
    fields, notes = entry.fields, list(entry.notes)
    status, resolution_advice = _resolution(fields)
    return Finding(
        id=entry.id,
        description=_description(entry, notes),
        severity=_severity(fields, notes),
        category=_name(text_of(fields["category"][0])) if "category" in fields else None,
        dimension=_name(text_of(fields["dimension"][0])) if "dimension" in fields else None,
        declared_route=_declared_route(fields, notes),
        evidence=places_in(fields),
        advice=text_of([*fields.get("advice", ()), resolution_advice]),
        requirements=_requirements(fields),
        amendment=_amendment(fields["amendment"][0], notes) if "amendment" in fields else None,
        status=status,
        file=entry.file,
        own_json_file=entry.own_json_file,
        notes=tuple(notes),
    )


def _description(entry: Entry, notes: list[str]) -> str:
    """Its title and its own words, and then whatever else it holds that a Finding has no field for."""
    fields = entry.fields
    parts = map(text_of, (*fields.get("title", ()), *fields.get("description", ())))
    words = "\n\n".join(dict.fromkeys(filter(None, parts)))
    if not words:
        notes.append("no description given")
        named = f"{entry.id} is named in {entry.file}, with no details. {text_of(fields.get('context'))}"
        words = text_of(fields.get("evidence")) or named.strip()
    return "\n\n".join([words, *_further(fields, words)])


def _further(fields: Fields, words: str) -> Iterator[str]:
    for name, label in _CITING_FIELDS.items():
        if name in fields:
            # Paths under `reference` are not taken as places.
            said = [text_of(fields[name])] if name == "reference" else remarks_in(fields[name])
            yield from (f"{label}: {remark}" for remark in said if remark not in words)
    for key, value in fields.get("other", ()):
        # A table's `#` column only counts its rows.
        if (
            normalised_key(str(key))
            and value not in fields.get("description", ())
            and (text := text_of(value))
        ):
            yield f"{text_of(key)}: {text}"


def _severity(fields: Fields, notes: list[str]) -> Severity:
    for value in fields.get("severity", ()):
        if severity := severity_of(text_of(value)):
            return severity
    if "severity" in fields:
        notes.append(f"unknown severity {_quoted(fields['severity'][0])}; taken as medium")
    else:
        notes.append("no severity given; taken as medium")
    return Severity.MEDIUM


@lru_cache(maxsize=256)
def _name(written: str) -> str | None:
    """The first known category or dimension among those written, else the first."""
    names = [category_name(part.strip(" *`\"'[].")) for part in _NAME_END.split(written[:200])]
    known = (name for name in names if name in CATEGORIES or name in DIMENSIONS)
    name = next(known, names[0])
    return name if name[:1].isalpha() else None


def _declared_route(fields: Fields, notes: list[str]) -> Phase | None:
    for value in fields.get("route", ()):
        if phase := route_of(text_of(value)):
            return phase
        notes.append(f"its route {_quoted(value)} names no phase that takes findings")
    return None


def _requirements(fields: Fields) -> tuple[str, ...]:
    if fields.keys().isdisjoint(("requirements", "target", "reference")):
        return ()
    named = []
    for line in text_of(fields.get("requirements")).splitlines():
        # Some dialects' ids are plain numbers or names.
        named += REFERENCE.findall(line) or [line.strip()]
    named += REFERENCE.findall(text_of([fields.get("target"), fields.get("reference")]))
    return tuple(name for name in dict.fromkeys(named) if 0 < len(name) <= MAX_ID_LENGTH)


def _amendment(written: Any, notes: list[str]) -> SpecAmendment | None:
    fields = _AMENDMENT.pick(written) if isinstance(written, dict) else {}
    file, section, action, content = (
        text_of(fields.get(name, [None])[0]) for name in ("file", "section", "action", "content")
    )
    action = action.lower()
    if file and action in ("add", "modify", "remove") and (section or action == "add"):
        return SpecAmendment(file, section, action, content)
    notes.append("its specAmendment is not used: it needs target_file, section and add, modify or remove")
    return None


def _resolution(fields: Fields) -> tuple[Status | None, str]:
    """The status, and any advice that stands where a status should."""
    if fields.keys().isdisjoint(("resolution", "status")):
        return None, ""
    statuses, advice = [], ""
    for value in fields.get("resolution", ()):
        if isinstance(value, dict):
            parts = _RESOLUTION.pick(value)
            statuses.append(status_of(text_of(parts.get("status"))))
            advice = text_of(parts.get("advice"))
        elif status := status_of(text_of(value)):
            statuses.append(status)
        else:
            advice = text_of(value)
    statuses += (status_of(text_of(value)) for value in fields.get("status", ()))
    # Routing writes `resolution.status: open`, which must not hide a `status` that is closed later.
    closed = (status for status in statuses if status not in (None, Status.OPEN))
    return next(closed, Status.OPEN if Status.OPEN in statuses else None), advice


def _quoted(value: Any) -> str:
    return f"`{one_line(text_of(value), 40)}`"
