"""The few facts about a workspace that the hook needs, read in a time that does not grow with it."""

import json
import os
import sys

from vcsdd.pipeline.default_paths import SOURCE_PATHS, SPEC_HOMES, TEST_PATHS

PHASES = ("init", "1a", "1b", "1c", "2a", "2b", "2c", "3", "4", "5", "6", "complete")
MAX_RECORD_BYTES = 256 * 2**20
# Of a record over twice this size, only so much is read at each end.
_END_BYTES = 8192
_COPY_SECONDS = 10


class UnreadableError(Exception):
    """A record that the answer depends on is damaged. The message names it and the fix."""


def find_root(folder: str) -> str | None:
    """The nearest folder with a `.vcsdd`, looking no higher than the repository."""
    while not os.path.isdir(f"{folder}/.vcsdd"):
        parent = os.path.dirname(folder)
        if parent == folder or os.path.exists(f"{folder}/.git"):
            return None
        folder = parent
    return folder


def active_feature(root: str) -> str | None:
    """The feature that was made active in this clone, or else the one that this branch changes."""
    try:
        name = _member(root, ".vcsdd/index.json", "activeFeature")
    except UnreadableError:
        # The index is only a mirror, which the next command rebuilds.
        name = None
    if not (isinstance(name, str) and name.strip()):
        written = _read(root, ".vcsdd/active-feature.txt")
        name = "".join(written.decode(json.detect_encoding(written), "replace").split()[-1:])
        # `feature switch --none` leaves that file empty.
        if not name and os.path.exists(f"{root}/.vcsdd/active-feature.txt"):
            return None
    if name and is_feature(root, name := name.strip()):
        return name
    if name and os.path.exists(f"{root}/.vcsdd/features/{name}/vcsdd.json"):
        raise UnreadableError(f"The active feature, {name!r}, has no state.json. Restore it from git.")
    # None was ever made active here, or it lies on another branch.
    from vcsdd.workspace.branch import feature_of_branch

    return feature_of_branch(root)


def is_feature(root: str, name: str) -> bool:
    """Tell whether the workspace has a feature of this name."""
    return os.path.isfile(f"{root}/.vcsdd/features/{name}/state.json")


def phase_of(root: str, feature: str) -> str:
    """Read a feature's phase from its `state.json`, or raise `UnreadableError`."""
    path = f".vcsdd/features/{feature}/state.json"
    written = _member(root, path, "currentPhase")
    if phase := _as_phase(str(written).strip().lower()):
        return phase
    raise UnreadableError(f"{path}: currentPhase is {written!r}, which is not a phase. Restore it from git.")


def is_in_spec(root: str, feature: str, path: str) -> bool:
    """Tell whether a path from the project's root lies in the feature's spec folder."""
    chosen = _member(root, f".vcsdd/features/{feature}/vcsdd.json", "spec_dir")
    folders = [chosen] if chosen else [f"{home}/{feature}" for home in SPEC_HOMES]
    return any(path.startswith(f"{folder}/") for folder in folders)


def configured_globs(root: str) -> tuple[list[str], list[str]]:
    """The globs for tests and for source."""
    copy = _parse(_current_copy(root) or b"{}", ".vcsdd/hook.json", "Delete it: vcsdd writes it anew.")
    tests, source = copy.get("tests", list(TEST_PATHS)), copy.get("source", list(SOURCE_PATHS))
    if not (isinstance(tests, list) and isinstance(source, list)):
        raise UnreadableError(".vcsdd/hook.json must list globs. Delete it: vcsdd writes it anew.")
    return list(map(str, tests)), list(map(str, source))


def _current_copy(root: str) -> bytes:
    config, copy = f"{root}/.vcsdd/config.yaml", f"{root}/.vcsdd/hook.json"
    if not os.path.exists(config):
        return _read(root, ".vcsdd/hook.json")
    if os.path.exists(copy):
        if os.stat(copy).st_mtime_ns >= os.stat(config).st_mtime_ns:
            return _read(root, ".vcsdd/hook.json")
    elif not any(
        b"paths" in line.partition(b"#")[0] for line in _read(root, ".vcsdd/config.yaml").lower().splitlines()
    ):
        return b""
    # The config has been edited since the copy was made. This slow step happens once per edit.
    import subprocess

    command = [sys.executable, "-P", "-m", "vcsdd.agents.glob_copy", root]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_COPY_SECONDS)
    except subprocess.TimeoutExpired as waiting:
        # Another command holds the lock, and the globs were printed before the wait for it.
        return waiting.stdout or b""
    if not done.stdout:
        raise UnreadableError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def _as_phase(text: str) -> str | None:
    """Follows `workspace.state.parse_phase`, which takes too long to import."""
    if text in PHASES:
        return text
    if text in ("completed", "done"):
        return "complete"
    words = text.replace("_", " ").replace("-", " ")
    is_waiting = words.startswith("ready for ")
    phase = words.removeprefix("ready for ").removeprefix("phase").lstrip().partition(" ")[0]
    if phase not in PHASES[1:-1]:
        return None
    return (
        [earlier for earlier in PHASES[: PHASES.index(phase)] if earlier != "4"][-1] if is_waiting else phase
    )


def _member(root: str, path: str, key: str) -> object:
    """A top-level value of a JSON record. vcsdd and the plugin write the ones needed here near an end."""
    if not os.path.exists(f"{root}/{path}"):
        return None
    with open(f"{root}/{path}", "rb") as file:
        if os.fstat(file.fileno()).st_size > 2 * _END_BYTES:
            head = file.read(_END_BYTES)
            file.seek(-_END_BYTES, os.SEEK_END)
            if found := _near_an_end(head, file.read(), key):
                return found[key]
    return _parse(_read(root, path), path, "Restore it from git.").get(key)


def _near_an_end(head: bytes, tail: bytes, key: str) -> dict[str, object] | None:
    """A piece of the object, closed off. It parses only if the key is at the top level."""
    # An indented record that was cut short does not end like this.
    if not tail.rstrip().endswith(b"\n}"):
        return None
    label = f'"{key}"'.encode()
    pieces = [b"{" + tail[tail.rfind(label) :]] if label in tail else []
    if label in head:
        pieces.append(head[: head.find(b"\n", head.rfind(label))].rstrip(b", \r") + b"}")
    for piece in pieces:
        try:
            members: dict[str, object] = json.loads(piece)
        except (ValueError, RecursionError):
            continue
        if key in members:
            return members
    return None


def _read(root: str, path: str) -> bytes:
    if not os.path.exists(f"{root}/{path}"):
        return b""
    if os.path.getsize(f"{root}/{path}") > MAX_RECORD_BYTES:
        raise UnreadableError(f"{path} is over the limit of {MAX_RECORD_BYTES >> 20} MiB. Trim it.")
    with open(f"{root}/{path}", "rb") as file:
        return file.read()


def _parse(data: bytes, path: str, fix: str) -> dict[str, object]:
    try:
        record = json.loads(data)
    except MemoryError:
        raise UnreadableError(f"{path} does not fit in memory. Trim it.") from None
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{path} is not valid JSON: {error}. {fix}") from None
    if not isinstance(record, dict):
        raise UnreadableError(f"{path} must hold a JSON object. {fix}")
    return record
