"""Record a finding's status in its own JSON file."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding, Status
from vcsdd.sources.reviews.words import normalised_key, text_of
from vcsdd.workspace.encoding import BYTE_ORDER_MARK, encode_json
from vcsdd.workspace.files import decode_file, parse_json, shown
from vcsdd.workspace.transaction import Transaction

_INDENT = re.compile(r"\{[ \t]*[\r\n]+([ \t]*)")


def stage_resolution(
    transaction: Transaction, root: Path, finding: Finding, status: Status, note: str = ""
) -> None:
    """Set `resolution.status`. OPEN only fills a gap, and SUPERSEDED is not in the plugin's schema."""
    if not finding.own_json_file or status is Status.SUPERSEDED:
        return
    path = root / finding.file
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
        mark = BYTE_ORDER_MARK * text.startswith(BYTE_ORDER_MARK)
        edited = _with_member(text.removeprefix(mark), document, key, resolution)
        transaction.write(path, encode_json(mark + edited, encoding))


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


def _with_member(text: str, document: dict[str, Any], key: str, value: Any) -> str:
    """Splice one member in, so that every other byte stays as its author wrote it."""
    found = _INDENT.match(text.lstrip())
    indent = found[1] if found else None
    new_line = ("\r\n" if "\r\n" in text else "\n") + (indent or "")
    written = _indented(json.dumps(value), indent).replace("\n", new_line)
    if key in document:
        start, end = _value_span(text, key)
        return text[:start] + written + text[end:]
    end = len(text.rstrip()[:-1].rstrip())
    separator = ("," if document else "") + (" " if indent is None else new_line)
    return f'{text[:end]}{separator}"{key}": {written}{text[end:]}'


@lru_cache(maxsize=8)
def _indented(compact: str, indent: str | None) -> str:
    """Indenting is json's slow path, and routing writes the same resolution into every finding."""
    return json.dumps(json.loads(compact), indent=indent, ensure_ascii=False)


def _value_span(text: str, key: str) -> tuple[int, int]:
    """Where a top-level member's value stands. Of a repeated key, the last is the one that counts."""
    decode, gap = json.JSONDecoder().raw_decode, re.compile(r"[^\s,:]")
    span, end = (0, 0), text.index("{") + 1
    while (name_at := gap.search(text, end)) and name_at[0] != "}":
        name, end = decode(text, name_at.start())
        value_at = gap.search(text, end)
        assert value_at is not None
        _, end = decode(text, value_at.start())
        if name == key:
            span = value_at.start(), end
    return span
