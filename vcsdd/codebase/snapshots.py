"""Take snapshots of the project, store them briefly, and get back the files that they stand for."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.fingerprint import SOURCE_DIGITS, contents_of, fingerprint_file
from vcsdd.codebase.sources import MAX_SOURCE_BYTES
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.snapshot import Snapshot, TestFile, changed_files
from vcsdd.pipeline.text import digest, slug
from vcsdd.workspace import git
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import is_secrets_file
from vcsdd.workspace.transaction import Transaction

# A snapshot is committed with a feature's records, so its size is bounded.
_MOST_UNCOMMITTED_FILES = 3000
_MOST_COPIED_BYTES = 2_000_000
# A project with no more files than this has a row for each.
_MOST_PLAIN_ROWS = 200


def take_snapshot(workspace: Workspace) -> Snapshot:
    """The newest commit, and the files that differ from it now."""
    root = workspace.root
    # A repository around the project may ignore all its files.
    present, commit = (
        set(project_files(root)),
        git.last_commit_of(root) if git.last_commit_of(root, ".") else "",
    )
    differing = git.differing_from(root, commit) if commit else sorted(present)
    names = [
        name for name in differing if is_compared(name) and (name in present or not (root / name).exists())
    ]
    if len(names) > _MOST_UNCOMMITTED_FILES:
        return Snapshot(problem=f"Over {_MOST_UNCOMMITTED_FILES:,} files were not committed at the time.")
    return Snapshot(commit, uncommitted=digests_of(root, names))


def digests_of(root: Path, names: Iterable[str]) -> dict[str, str | None]:
    """What a snapshot holds of uncommitted files."""
    return {name: digest(contents_of(root / name)) if (root / name).is_file() else None for name in names}


def is_compared(name: str) -> bool:
    """Whether a file can be part of a change. vcsdd's own records and files of secrets never are."""
    return not name.startswith(".vcsdd/") and not is_secrets_file(name)


def stage_copies(transaction: Transaction, root: Path, snapshot: Snapshot, names: Iterable[str]) -> None:
    """Keep, on this machine only, the text of some of its uncommitted files, as far as there is room."""
    room = _MOST_COPIED_BYTES
    for name in names:
        wanted, file = snapshot.uncommitted.get(name), root / name
        if wanted and file.is_file() and (size := file.stat().st_size) <= min(room, MAX_SOURCE_BYTES):
            room -= size
            if not _copy_path(root, wanted).exists() and digest(data := read_bytes(file)) == wanted:
                stage_copy(transaction, root, data)


def stage_copy(transaction: Transaction, root: Path, data: bytes) -> None:
    """Keep a text, to be found again by its digest."""
    transaction.write(_copy_path(root, digest(data)), zlib.compress(data))


def stage_code_copies(transaction: Transaction, workspace: Workspace, snapshot: Snapshot) -> None:
    """Keep its uncommitted source and tests. Source gets the room first, since only that is mutated."""
    roles = Roles(workspace.config)
    names = sorted(filter(roles.of, snapshot.uncommitted), key=lambda name: roles.of(name) != "source")
    stage_copies(transaction, workspace.root, snapshot, names)


def old_bytes(root: Path, snapshot: Snapshot, name: str) -> bytes | None:
    """A file as it was. None if it did not exist, or if neither a local copy nor git has that text."""
    if name not in snapshot.uncommitted:
        return git.file_at(root, snapshot.commit, name) if snapshot.commit.isalnum() else None
    if not (wanted := snapshot.uncommitted[name]):
        return None
    with suppress(InputError, zlib.error):
        copy = zlib.decompressobj().decompress(read_bytes(_copy_path(root, wanted)), MAX_SOURCE_BYTES)
        if digest(copy) == wanted:
            return copy
    return next((data for data in git.versions_of(root, name) if digest(data) == wanted), None)


def _copy_path(root: Path, of_digest: str) -> Path:
    return root / ".vcsdd" / "cache" / "copies" / slug(of_digest)


def as_committed(workspace: Workspace, now: Snapshot, commit: str) -> Snapshot:
    """The digests of the source and tests at a commit. Only the files that differ from `now` are read."""
    then, roles = (
        replace(now, commit=commit, source=dict(now.source), tests=dict(now.tests)),
        Roles(workspace.config),
    )
    for name in git.differing_from(workspace.root, commit):
        if (role := roles.of(name)) and not name.startswith(".vcsdd/"):
            data = git.file_at(workspace.root, commit, name)
            source, tests = (None, None) if data is None else fingerprint_file(name, role, data)
            then.source.pop(name, None)
            then.tests.pop(name, None)
            then.source |= {name: source} if source else {}
            then.tests |= {name: tests} if tests else {}
    return then


def is_worth_abridging(snapshot: Snapshot) -> bool:
    """Whether it has more rows than a person would care to see in a diff."""
    return not snapshot.folders and len(snapshot.source) + len(snapshot.tests) > _MOST_PLAIN_ROWS


def abridge(snapshot: Snapshot, committed: Snapshot) -> None:
    """Put one digest for each folder in place of the rows that are as `committed` has them."""
    rows, known = _rows(snapshot, bool(snapshot.source)), _rows(committed, bool(snapshot.source))
    changed = set(changed_files(rows, known))
    snapshot.code = snapshot.code_digest() if snapshot.source else snapshot.code
    snapshot.commit = snapshot.commit or committed.commit
    snapshot.folders = _folder_digests({name: row for name, row in rows.items() if name not in changed})
    snapshot.source = {name: found for name, found in snapshot.source.items() if name in changed}
    snapshot.tests = {name: file for name, file in snapshot.tests.items() if name in changed}
    snapshot.uncommitted = {name: None for name in sorted(changed) if name not in rows}


def unabridged(snapshot: Snapshot, candidates: Iterable[Snapshot], with_source: bool) -> Snapshot:
    """The snapshot with all its rows. Each folder's come from the first candidate that gives their digest.

    A folder that none gives keeps one row that matches no file, so that it shows as changed.
    """
    whole = replace(snapshot, source=dict(snapshot.source), tests=dict(snapshot.tests), folders={})
    listed, missing = {*snapshot.source, *snapshot.tests, *snapshot.uncommitted}, dict(snapshot.folders)
    for candidate in candidates:
        rows = {name: row for name, row in _rows(candidate, with_source).items() if name not in listed}
        found = {folder for folder, own in _folder_digests(rows).items() if missing.get(folder) == own}
        for name in (name for name in rows if _folder_of(name) in found):
            if with_source and name in candidate.source:
                whole.source[name] = candidate.source[name]
            if name in candidate.tests:
                whole.tests[name] = candidate.tests[name]
        if not (missing := {folder: own for folder, own in missing.items() if folder not in found}):
            break
    whole.tests |= {f"{folder}*": TestFile(support=[own]) for folder, own in missing.items()}
    return whole


def _rows(snapshot: Snapshot, with_source: bool) -> dict[str, str]:
    rows = dict(snapshot.source) if with_source else {}
    for name, file in snapshot.tests.items():
        rows[name] = f"{rows.get(name, '')}{file.tests}{file.support}{file.imports}"
    return rows


def _folder_digests(rows: Mapping[str, str]) -> dict[str, str]:
    by_folder = defaultdict(list)
    for name in sorted(rows):
        by_folder[_folder_of(name)].append(f"{name} {rows[name]}")
    return {folder: digest("\n".join(own))[:SOURCE_DIGITS] for folder, own in by_folder.items()}


def _folder_of(name: str) -> str:
    return name[: name.rfind("/") + 1]
