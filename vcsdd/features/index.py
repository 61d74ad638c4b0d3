"""`index.json` and `active-feature.txt`. They only mirror the features: `state.json` is the truth."""

import json
from typing import Any

from vcsdd.features.state import State
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import encode_like, parse_json, read_text, shown
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import Transaction, now


def active_feature(workspace: Workspace) -> str | None:
    """Find the name of the feature that commands take by default."""
    active = _read(workspace, Transaction(workspace.root)).get("activeFeature")
    if isinstance(active, str) and active.strip():
        return active.strip()
    path = workspace.folder / "active-feature.txt"
    # A merge keeps both branches' lines.
    names = read_text(path).split() if path.is_file() else []
    return names[-1] if names else None


def is_switched_off(workspace: Workspace) -> bool:
    """Whether someone chose to have no active feature, so that not even an only one is taken for it."""
    path = workspace.folder / "active-feature.txt"
    return path.is_file() and not read_text(path).strip()


def stage_active(transaction: Transaction, workspace: Workspace, name: str | None) -> None:
    """Make a feature the active one, or with None leave no feature active."""
    transaction.write(workspace.folder / "active-feature.txt", f"{name}\n".encode() if name else b"")
    index = {"version": 1, "features": {}} | _read(workspace, transaction) | {"activeFeature": name}
    _stage(transaction, workspace, index)


def stage_entry(transaction: Transaction, workspace: Workspace, name: str, state: State, status: str) -> None:
    """Bring a feature's entry in `index.json` up to date."""
    index = _read(workspace, transaction)
    features = index.get("features") or {}
    old = features.get(name)
    entry = {
        **(old if isinstance(old, dict) else {"createdAt": state.data.get("createdAt", now())}),
        "status": status,
        "mode": state.mode.value,
        "currentPhase": state.phase.value,
        "updatedAt": state.data["updatedAt"],
    }
    index["features"] = {**features, name: entry} if name in features else {name: entry, **features}
    _stage(transaction, workspace, index)


def stage_entry_removal(transaction: Transaction, workspace: Workspace, name: str) -> None:
    """Take a feature's entry out of `index.json`."""
    index = _read(workspace, transaction)
    features = {other: entry for other, entry in (index.get("features") or {}).items() if other != name}
    _stage(transaction, workspace, index | {"features": features})


def _stage(transaction: Transaction, workspace: Workspace, index: dict[str, Any]) -> None:
    path = workspace.folder / "index.json"
    old_bytes = transaction.read(path)
    transaction.write(path, encode_like(_mergeable(index, old_bytes or b""), old_bytes))


def _read(workspace: Workspace, transaction: Transaction) -> dict[str, Any]:
    path = workspace.folder / "index.json"
    data = transaction.read(path)
    fix = "Correct it, or delete it: vcsdd writes it anew."
    try:
        index = {"version": 1, "activeFeature": None} if data is None else parse_json(data, path)
    except InputError as error:
        raise InputError(error.message, fix) from None
    if not isinstance(index, dict) or not isinstance(index.get("features") or {}, dict):
        raise InputError(f"{shown(path)} must be an object with `features` by name.", fix)
    return index


def _mergeable(index: dict[str, Any], old: bytes) -> str:
    """JSON that git's union merge keeps valid when two branches each add a feature.

    New entries go first, one to a line, so each ends in a comma; a blank line keeps edits to neighbours from
    touching. Entries that the plugin spread over several lines stay so, for the same reason.
    """
    spread = {line.strip() for line in searchable_text(old).split("\n") if line.rstrip().endswith("{")}
    entries = []
    for name, entry in (index["features"] or {}).items():
        label = json.dumps(name)
        if f"{label}: {{" in spread:
            entries.append(f"    {label}: {_indented(entry, 4)},\n")
        else:
            entries.append(f"    {label}: {json.dumps(entry, ensure_ascii=False)},\n\n")
    features = "{\n" + "".join(entries).rstrip(",\n") + "\n  }"
    # git joins two conflicts that are within three lines of each other, so these two keys stand well apart.
    keys = sorted(index, key=lambda key: {"activeFeature": 0, "features": 2}.get(key, 1))
    members = (f"  {json.dumps(k)}: {features if k == 'features' else _indented(index[k], 2)}" for k in keys)
    return "{\n" + ",\n\n".join(members) + "\n}\n"


def _indented(value: Any, margin: int) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n" + " " * margin)
