"""`index.json` and `active-feature.txt`. They belong to one clone, and the index is only a mirror."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import json_bytes, parse_json, read_bytes
from vcsdd.workspace.folder import Workspace, is_feature_folder_name
from vcsdd.workspace.transaction import Transaction, now

if TYPE_CHECKING:
    from vcsdd.features.feature import Feature

_ACTIVE_FILE, _INDEX_FILE = "active-feature.txt", "index.json"


def active_feature(workspace: Workspace) -> str | None:
    """The feature that was made active in this clone. It may lie on another branch."""
    active = _read(workspace, Transaction(workspace.root)).get("activeFeature")
    if isinstance(active, str) and active.strip():
        return active.strip()
    path = workspace.folder / _ACTIVE_FILE
    return "".join(searchable_text(read_bytes(path)).split()[-1:]) or None if path.is_file() else None


def is_switched_off(workspace: Workspace) -> bool:
    """Whether someone chose to have no active feature, so that not even an only one is taken for it."""
    return (workspace.folder / _ACTIVE_FILE).is_file() and active_feature(workspace) is None


def stage_active(transaction: Transaction, workspace: Workspace, name: str | None) -> None:
    """Make a feature the active one, or with None leave no feature active."""
    transaction.write(workspace.folder / _ACTIVE_FILE, f"{name}\n".encode() if name else b"")
    _stage(transaction, workspace, _read(workspace, transaction) | {"activeFeature": name})


def stage_entry(transaction: Transaction, feature: "Feature") -> None:
    """Bring a feature's entry up to date."""
    index, state = _read(feature.workspace, transaction), feature.state
    old = index["features"].get(feature.name)
    index["features"][feature.name] = {
        **(old if isinstance(old, dict) else {"createdAt": state.data.get("createdAt", now())}),
        "status": feature.status,
        "mode": state.mode.value,
        "currentPhase": state.phase.value,
        **({"updatedAt": state.data["updatedAt"]} if "updatedAt" in state.data else {}),
    }
    _stage(transaction, feature.workspace, index)


def stage_index(transaction: Transaction, workspace: Workspace, load: Callable[[str], "Feature"]) -> None:
    """Rebuild what is missing or damaged in the index, or was outdated by a checkout or a merge."""
    index, path = _read(workspace, transaction), workspace.folder / _INDEX_FILE
    names = [
        name
        for name in {*workspace.feature_names(), *index["features"]}
        if _has_state(transaction, workspace, name)
    ]
    is_chosen = transaction.is_staged(workspace.folder / _ACTIVE_FILE)
    active = index["activeFeature"] if is_chosen else active_feature(workspace)
    entries = {name: entry for name, entry in index["features"].items() if name in names}
    _stage(transaction, workspace, index | {"activeFeature": active, "features": entries})
    for name in sorted(names):
        state = workspace.feature_folder(name) / "state.json"
        if not transaction.is_staged(state) and (name not in entries or _is_newer(state, path)):
            with suppress(InputError):
                stage_entry(transaction, load(name))


def _is_newer(path: Path, than: Path) -> bool:
    """Whether a file was written after its mirror, or has none."""
    return not than.exists() or path.stat().st_mtime_ns >= than.stat().st_mtime_ns


def _has_state(transaction: Transaction, workspace: Workspace, name: str) -> bool:
    return is_feature_folder_name(name) and transaction.exists(workspace.feature_folder(name) / "state.json")


def _stage(transaction: Transaction, workspace: Workspace, index: dict[str, Any]) -> None:
    path = workspace.folder / _INDEX_FILE
    transaction.write(path, json_bytes(index, transaction.read(path)))


def _read(workspace: Workspace, transaction: Transaction) -> dict[str, Any]:
    path = workspace.folder / _INDEX_FILE
    empty: dict[str, Any] = {"version": 1, "activeFeature": None, "features": {}}
    with suppress(InputError):
        index = parse_json(transaction.read(path) or b"", path)
        if isinstance(index, dict) and isinstance(index.get("features", {}), dict):
            return empty | index
    return empty
