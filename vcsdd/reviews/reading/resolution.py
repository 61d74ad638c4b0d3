"""Record a finding's status in its own JSON file."""

from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding, Status
from vcsdd.reviews.reading.words import normalised_key, text_of
from vcsdd.workspace import json_text
from vcsdd.workspace.encoding import encode_json
from vcsdd.workspace.files import decode_file, parse_json, shown
from vcsdd.workspace.transaction import Transaction


def stage_resolution(
    transaction: Transaction, root: Path, finding: Finding, status: Status, note: str = ""
) -> None:
    """Set `resolution.status`. OPEN only fills a gap, and SUPERSEDED is not in the plugin's schema."""
    if not finding.own_json_file or status is Status.SUPERSEDED:
        return
    path = f"{root}/{finding.file}"
    old = transaction.read(path)
    if old is None:
        return
    document = parse_json(old, path)
    if not isinstance(document, dict):
        raise InputError(f"{shown(path)} is no longer a finding.", "Restore it.")
    key = next((key for key in document if normalised_key(key) == "resolution"), "resolution")
    if status is Status.OPEN and (document.get(key) or not finding.is_open):
        return
    resolution = _resolution(document.get(key), status, note)
    if resolution != document.get(key):
        text, encoding = decode_file(old, path)
        transaction.write(path, encode_json(json_text.put(text, (key,), resolution), encoding))


def _resolution(old: Any, status: Status, note: str) -> dict[str, Any]:
    """Whatever stood there is kept: it is sometimes the reviewer's advice."""
    resolution = dict(old) if isinstance(old, dict) else {"status": "", "notes": text_of(old)}
    resolution[next((key for key in resolution if normalised_key(key) == "status"), "status")] = status.value
    notes = text_of(resolution.get("notes"))
    if note and not notes.endswith(note):
        resolution["notes"] = f"{notes}\n{note}".strip()
    elif not notes:
        resolution.pop("notes", None)
    return resolution
