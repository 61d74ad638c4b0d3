"""How things stood when an agent's turn began. It is kept on disk until the turn has been judged."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.features.feature import features_of
from vcsdd.features.history import HISTORY_FILE
from vcsdd.features.index import active_feature, is_switched_off
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import Ledger
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.snapshot import TestFile
from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import MAX_FILE_BYTES, shown
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.git import last_commit_of

RECORDS = ("state.json", LEDGER_FILE, HISTORY_FILE)


class TurnStart(BaseModel):
    """A loop that is killed leaves this behind, so that the next can take back the agent's edits."""

    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    # The text of each file that may have to be put back, or None where there was no file.
    saved: dict[Path, bytes | None]
    commit: str
    spec_files: list[Path]
    tests: dict[str, TestFile]
    # The scripts that checks run, with their permissions.
    scripts: dict[Path, int]
    active: str | None
    is_switched_off: bool
    decisions: dict[str, str]
    phase: Phase | None
    ledger: Ledger | None
    hand_edits: list[str]

    @classmethod
    def take(cls, target: Target, protected: Iterable[Path], scripts: Iterable[Path]) -> Self:
        """Keep the protected files and vcsdd's own records. What is too large to keep cannot be put back."""
        workspace, feature = target.workspace, target.feature
        folders = map(workspace.feature_folder, workspace.feature_names())
        records = (folder / name for folder in folders for name in RECORDS)
        small = (file for file in protected if not file.is_file() or file.stat().st_size <= MAX_FILE_BYTES)
        start = cls(
            saved={file: contents(file) for file in (*small, *records, *review_files(target))},
            commit=last_commit_of(workspace.root),
            spec_files=list(target.spec.files),
            tests=target.project.code.tests,
            scripts={file: file.stat().st_mode for file in scripts},
            active=active_feature(workspace),
            is_switched_off=is_switched_off(workspace),
            decisions=decisions_on_features(workspace),
            phase=feature.phase if feature else None,
            ledger=feature.ledger if feature else None,
            hand_edits=feature.hand_edits() if feature else [],
        )
        with workspace.transaction() as transaction:
            transaction.write(_path(target), start.model_dump_json().encode())
        return start

    @classmethod
    def left_behind(cls, target: Target) -> Self | None:
        """The start of a turn that was never judged."""
        if not (path := _path(target)).is_file():
            return None
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            fix = (
                "Check with `git diff` that the agent left the tests and checks alone, then delete the file."
            )
            raise InputError(f"An earlier loop was killed, and {shown(path)} is damaged.", fix) from None

    def discard(self, target: Target) -> None:
        _path(target).unlink(missing_ok=True)


def decisions_on_features(workspace: Workspace) -> dict[str, str]:
    """By feature, the command with which a person freed it from its gates."""
    ledgers = {name: feature.ledger for name, feature in features_of(workspace).items()}
    adopted = {name: "init --existing" for name, ledger in ledgers.items() if ledger.begun_with == "existing"}
    return adopted | {name: "feature abandon" for name, ledger in ledgers.items() if ledger.abandoned}


def review_files(target: Target) -> list[Path]:
    """Every file of a feature's reviews."""
    feature = target.feature
    return [file for file in (feature.folder / "reviews").rglob("*") if file.is_file()] if feature else []


def contents(file: Path) -> bytes | None:
    """Read a file that may have been deleted, in which case the result is None."""
    return file.read_bytes() if file.is_file() else None


def _path(target: Target) -> Path:
    # The record holds whole paths, so a copy of the project must not take it for its own.
    return target.workspace.folder / "cache" / "turns" / f"{digest(str(target.spec_dir))[:16]}.json"
