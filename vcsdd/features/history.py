"""Events. Each feature commits its own, and `.vcsdd/history.jsonl` joins them in one clone."""

import codecs
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import inside, read_bytes
from vcsdd.workspace.folder import Workspace, is_feature_folder_name
from vcsdd.workspace.transaction import MAX_RECORD_BYTES, Transaction

HISTORY_FILE = "history.jsonl"
# The committed events from the time when all features shared one history.
_ARCHIVE = "history"

_compact_json = json.JSONEncoder(separators=(",", ":")).encode


def events_of(workspace: Workspace, name: str, kind: str) -> Iterator[dict[str, Any]]:
    """The events of a feature or a bare spec whose kind starts with `kind`, oldest first."""
    own = [workspace.feature_folder(name) / HISTORY_FILE] if is_feature_folder_name(name) else []
    files = [*_archives(workspace), *own, workspace.folder / HISTORY_FILE]
    lines = (line for file in files if file.is_file() for line in _lines(read_bytes(file, MAX_RECORD_BYTES)))
    events = map(_event, dict.fromkeys(line for line in lines if f'"{kind}'.encode() in line))
    return (
        event
        for event in events
        if event.get("featureName") == name and str(event.get("event")).startswith(kind)
    )


def stage_events(transaction: Transaction, workspace: Workspace) -> None:
    """Add the transaction's events to the histories. A switch, or one of no feature, stays in this clone."""
    by_file: dict[Path, list[bytes]] = defaultdict(list)
    for name, events in groupby(transaction.events, lambda event: event["featureName"]):
        folder = workspace.folder / "features" / str(name)
        is_feature = is_feature_folder_name(str(name)) and transaction.exists(folder / "state.json")
        for event in events:
            line = _compact_json(event).encode() + b"\n"
            by_file[workspace.folder / HISTORY_FILE].append(line)
            if is_feature and event["event"] != "feature_switched":
                by_file[folder / HISTORY_FILE].append(line)
    for file, lines in by_file.items():
        transaction.append(file, b"".join(lines))
    transaction.events.clear()


def stage_joined_history(transaction: Transaction, workspace: Workspace) -> None:
    """Bring this clone's history up to date with the committed ones, and drop any line that is damaged."""
    path = workspace.folder / HISTORY_FILE
    local = _lines(transaction.read(path) or b"")
    sound = [line for line in local if line.startswith(b"{") and line.endswith(b"}")]
    committed = _committed_lines(transaction, workspace)
    if committed.keys() - set(sound) or sound != local:
        times = {
            line: str(event.get("timestamp"))
            for line in committed | dict.fromkeys(sound)
            if (event := _event(line))
        }
        transaction.write(path, b"".join(line + b"\n" for line in sorted(times, key=times.__getitem__)))


def stage_archive(transaction: Transaction, workspace: Workspace) -> None:
    """Commit the events that only the shared history holds, before git stops tracking that.

    The file is named for its content, so two branches that each upgrade add the same file or different ones.
    """
    committed = _committed_lines(transaction, workspace)
    shared = _lines(transaction.read(workspace.folder / HISTORY_FILE) or b"")
    # The leading space keeps git from taking this for a rename, which two branches could not merge.
    if data := b"".join(b" " + line + b"\n" for line in shared if line not in committed):
        transaction.write(workspace.folder / _ARCHIVE / f"{digest(data)[:12]}.jsonl", data)


def _committed_lines(transaction: Transaction, workspace: Workspace) -> dict[bytes, None]:
    files = [*_archives(workspace), *sorted(workspace.folder.glob(f"features/*/{HISTORY_FILE}"))]
    lines = (
        line
        for file in files
        if inside(workspace.root, file)
        for line in _lines(transaction.read(file) or b"")
    )
    return dict.fromkeys(lines)


def _archives(workspace: Workspace) -> list[Path]:
    return sorted(workspace.folder.glob(f"{_ARCHIVE}/*.jsonl"))


def _lines(data: bytes) -> list[bytes]:
    return list(filter(None, map(bytes.strip, data.removeprefix(codecs.BOM_UTF8).split(b"\n"))))


def _event(line: bytes) -> dict[str, Any]:
    """Other tools write to the history too, and `vcsdd validate` reports their damaged lines."""
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(line), dict):
            return event
    return {}
