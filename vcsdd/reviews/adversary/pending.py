"""The request that waits for an answer, with a fingerprint of what it showed."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from vcsdd.features.feature import Feature
from vcsdd.features.migrations.upgrade import request_in_present_format
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import read_json, shown
from vcsdd.workspace.transaction import MAX_RECORD_BYTES, Transaction


class Pending(BaseModel):
    """`moment` counts the feature's moves and this gate's rounds: an answer is for that moment alone."""

    model_config = ConfigDict(defer_build=True, extra="forbid")

    format: Literal[3] = 3

    kind: ReviewKind
    moment: tuple[int, int]
    content: Snapshot
    criteria: tuple[str, ...]
    not_shown: int
    # The files that the request shows, whole or in part.
    shown: tuple[str, ...] = ()
    # An earlier request, for other content, may be the one that a reviewer has read.
    replaces_another: bool = False
    # The content's digests are still those of an earlier format.
    has_unconverted: bool = False
    # What an answer quotes, to show which content it judges.
    id: str = ""

    def model_post_init(self, _: object) -> None:
        # A commit in between does not change the id.
        asked = (
            self.kind,
            self.moment,
            replace(self.content, commit="", layout_free={}),
            self.criteria,
            self.not_shown,
        )
        self.id = self.id or digest(repr(asked))[:12]


def moment_of(feature: Feature, kind: ReviewKind) -> tuple[int, int]:
    """Count a feature's moves and rounds, so that a request made before a later one shows."""
    return len(feature.ledger.moves), len(feature.ledger.rounds_of(kind))


def page_path(feature: Feature) -> Path:
    """Give the place of the request that a reviewer reads."""
    return feature.folder / "reviews" / "input" / "request.md"


def read_pending(feature: Feature) -> Pending | None:
    """Load the request that waits for an answer, if there is one."""
    path = _record_path(feature)
    if not path.exists():
        return None
    record = read_json(path, MAX_RECORD_BYTES)
    try:
        return Pending.model_validate(request_in_present_format(record))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{shown(path)} is damaged.", "Write it again with `vcsdd review --request`."
        ) from None


def stage_pending(transaction: Transaction, feature: Feature, pending: Pending, page: str) -> None:
    """Save a request for a review, in place of any earlier one."""
    try:
        earlier = read_pending(feature)
        pending.replaces_another = earlier is not None and (
            earlier.replaces_another or earlier.id != pending.id
        )
    except InputError:
        pending.replaces_another = True
    transaction.write(_record_path(feature), pending.model_dump_json(indent=1).encode() + b"\n")
    transaction.write(page_path(feature), page.encode())


def stage_answered(transaction: Transaction, feature: Feature) -> None:
    """Remove the waiting request, now that it has its answer."""
    if _record_path(feature).exists():
        transaction.remove(_record_path(feature))
        transaction.remove(page_path(feature))


def _record_path(feature: Feature) -> Path:
    return page_path(feature).with_suffix(".json")
