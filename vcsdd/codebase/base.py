"""A feature's base: the project as it was when the feature first entered 2a.

It is kept in the feature's `base.json`, as a commit and copies of the source and tests that differed from it.
"""

import base64
import zlib
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.fingerprint import contents_of
from vcsdd.codebase.sources import MAX_SOURCE_BYTES
from vcsdd.features.feature import Feature
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import digest
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import json_bytes, read_json, shown
from vcsdd.workspace.git import authorship, differing_from, last_commit_of
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.secrets import is_secrets_file, mask_secrets
from vcsdd.workspace.transaction import Transaction

BASE_FILE = "base.json"
# The spec as it was when its last review was recorded, in the same form.
SPEC_BASE_FILE = "spec-base.json"
# The base is committed with the feature's records, so its size is bounded.
_MOST_FILES = 3000
_MOST_COPIED_CHARACTERS = 400_000


class Base(BaseModel):
    """The project at the start of a feature's work: `.vcsdd/features/<name>/base.json`."""

    model_config = ConfigDict(defer_build=True)

    format: Literal[1] = 1
    # Empty outside git, and before the first commit.
    commit: str = Field(default="", pattern="^[0-9a-f]*$")
    authored: str = ""
    # Each file that differed from the commit, with its digest, or None if it had been deleted.
    uncommitted: dict[str, str | None] = Field(default_factory=dict)
    # Those files' bytes, compressed, as far as they fit and hold no secret.
    copies: dict[str, str] = Field(default_factory=dict)
    # Why the base could not be taken.
    problem: str = ""

    def copy_of(self, name: str) -> bytes | None:
        """The bytes of an uncommitted file, or None if no sound copy of them was kept."""
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(self.copies[name]), MAX_SOURCE_BYTES)
        except (KeyError, ValueError, zlib.error):
            return None
        return data if digest(data) == self.uncommitted.get(name) else None


def stage_base(transaction: Transaction, feature: Feature) -> None:
    """Record the base of a feature that has just entered 2a. Later sprints keep that of the first."""
    if feature.state.sprint <= 1:
        record = take_base(feature.workspace).model_dump()
        transaction.write(feature.folder / BASE_FILE, json_bytes(record))


def stage_spec_base(transaction: Transaction, feature: Feature, spec_files: Iterable[Path]) -> None:
    """Record the spec that a round has just judged, so that the next round can be shown what changed."""
    names = [feature.workspace.relative(path) for path in spec_files]
    record = snapshot(feature.workspace.root, names, copied=names).model_dump()
    transaction.write(feature.folder / SPEC_BASE_FILE, json_bytes(record))


def take_base(workspace: Workspace) -> Base:
    """The project as it is now."""
    root, roles = workspace.root, Roles(workspace.config)
    present, commit = set(project_files(root)), _commit_that_holds(root)
    differing = differing_from(root, commit) if commit else sorted(present)
    names = [name for name in differing if is_compared(name) and (name in present or _is_gone(root, name))]
    if len(names) > _MOST_FILES:
        return Base(problem=f"Over {_MOST_FILES:,} files were not committed when the feature entered 2a.")
    # Source gets the room before tests do, since only source is mutated.
    names.sort(key=lambda name: roles.of(name) != "source")
    base = snapshot(root, names, copied=set(filter(roles.of, names)))
    return base.model_copy(update={"commit": commit, "authored": authorship(root, commit) if commit else ""})


def snapshot(root: Path, names: Iterable[str], copied: Container[str]) -> Base:
    """A base of these files alone. Those that are to be `copied` get the room in the order of `names`."""
    base, room = Base(), _MOST_COPIED_CHARACTERS
    for name in names:
        data = contents_of(root / name) if (root / name).is_file() else None
        base.uncommitted[name] = None if data is None else digest(data)
        if data is not None and name in copied and len(data) <= MAX_SOURCE_BYTES and room > 0:
            copy = base64.b64encode(zlib.compress(data)).decode()
            if len(copy) <= room and _may_be_copied(data):
                base.copies[name] = copy
                room -= len(copy)
    return base


def read_base(feature: Feature, name: str = BASE_FILE) -> Base:
    """A feature's stored base. Where it has none that can be read, the result says why in `problem`."""
    path = feature.folder / name
    if not path.exists():
        return Base(problem=f"vcsdd has no record of the project as it was when {feature.name} entered 2a.")
    try:
        return Base.model_validate(read_json(path))
    except (InputError, ValidationError):
        return Base(problem=f"{shown(path)} is damaged. Restore it from git.")


def is_compared(name: str) -> bool:
    """Whether a file can be part of a change. vcsdd's own records and files of secrets never are."""
    return not name.startswith(".vcsdd/") and not is_secrets_file(name)


def _commit_that_holds(root: Path) -> str:
    """The newest commit, if it has any file of the project. A repository around it may ignore them all."""
    return last_commit_of(root) if last_commit_of(root, ".") else ""


def _is_gone(root: Path, name: str) -> bool:
    return not (root / name).exists()


def _may_be_copied(data: bytes) -> bool:
    text = source_text(data)
    return (bool(text) or not data) and mask_secrets(text) == text
