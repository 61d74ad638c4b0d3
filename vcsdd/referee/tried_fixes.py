"""A fix that was tried, and the local record from which the report shows the latest ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.workspace.files import read_json
from vcsdd.workspace.transaction import Transaction

FixAuthor = Literal["model", "search"]
FixOutcome = Literal["passes", "fails", "untried"]
_VERDICTS: dict[FixOutcome, str] = {
    "passes": "passes the tests, which does not show that it is right",
    "fails": "fails",
    "untried": "was not tried",
}


@dataclass(frozen=True)
class TriedFix:
    """`reason` says what was run, or why nothing was. `diff` is empty for edits that do not apply."""

    diff: str
    by: FixAuthor
    outcome: FixOutcome
    reason: str

    @property
    def verdict(self) -> str:
        """What every format says of it."""
        subject = "The model's fix" if self.by == "model" else "A single edit"
        return f"{subject} {_VERDICTS[self.outcome]}. {self.reason}"

    @property
    def advised_diff(self) -> str:
        """The diff, unless it was seen to fail and must not be taken for advice."""
        return "" if self.outcome == "fails" else self.diff


@dataclass(frozen=True)
class _Saved:
    """The fixes, each with the name of its failure, and the digest of the code that they were tried on."""

    code: str
    fixes: list[tuple[str, TriedFix]]


def stage_tried_fixes(
    transaction: Transaction, target: Target, content: Snapshot, fixes: list[tuple[str, TriedFix]]
) -> None:
    """They go in the cache and are never committed, since a diff quotes the user's code."""
    if fixes:
        transaction.write(_path(target), TypeAdapter(_Saved).dump_json(_Saved(content.code_digest(), fixes)))
    elif _path(target).exists():
        transaction.remove(_path(target))


def tried_fixes(target: Target) -> list[tuple[str, TriedFix]]:
    """The fixes that `feedback` last tried on this machine, unless the code has changed since."""
    try:
        saved = TypeAdapter(_Saved).validate_python(read_json(_path(target)))
    except (InputError, ValidationError):
        return []
    return saved.fixes if saved.code == target.content.code_digest() else []


def _path(target: Target) -> Path:
    return target.workspace.folder / "cache" / "fixes" / f"{target.cache_name}.json"
