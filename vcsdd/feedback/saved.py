"""A model's analyses, kept so that `--apply` applies what the preview showed, at no second cost."""

import logging
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.feedback.advice import Advice
from vcsdd.pipeline.content import changed_files
from vcsdd.pipeline.errors import VcsddError
from vcsdd.pipeline.text import digest
from vcsdd.specs.folder import Spec
from vcsdd.specs.log import read_runs
from vcsdd.workspace.files import json_bytes, read_bytes, read_json
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import Transaction

MAX_SAVED = 100
_logger = logging.getLogger(__name__)


class Saved(BaseModel):
    """`spec` is the fingerprint of what the model saw, and `bases` that of each section that it amends.

    `texts` are the digests by which the amendment log knows the spec's files.
    """

    model_config = ConfigDict(defer_build=True)

    advice: Advice
    bases: dict[str, str]
    spec: dict[str, str]
    texts: dict[str, str]


def text_digests(spec: Spec) -> dict[str, str]:
    """Digest each file of the spec, so that a later edit to it shows."""
    return {path.relative_to(spec.directory).as_posix(): digest(read_bytes(path)) for path in spec.files}


@dataclass(frozen=True)
class SavedAnalyses:
    """`findings` are the keys of the failures that the analysis is about."""

    workspace: Workspace
    spec: Spec
    key: str
    findings: frozenset[str]

    @property
    def _path(self) -> Path:
        return self.workspace.folder / "cache" / "analyses" / f"{self.key}.json"

    def find(self) -> Saved | None:
        """A file that is missing or damaged only means asking again."""
        try:
            saved = Saved.model_validate(read_json(self._path))
        except (VcsddError, ValidationError):
            return None
        changed = changed_files(saved.spec, self.spec.fingerprint())
        return saved if not changed or self._amended_since(saved).issuperset(changed) else None

    def _amended_since(self, saved: Saved) -> set[str]:
        """The files changed only by these failures' own amendments, which raise no new question."""
        reached = set(saved.texts.items())
        for run in read_runs(Transaction(self.workspace.root), self.spec.directory):
            if all(
                self.findings & {amendment.key, amendment.key.rpartition("@")[0]}
                for amendment in run.amendments
            ):
                reached |= {
                    (reversal.file, reversal.after)
                    for reversal in run.reversals
                    if (reversal.file, reversal.before) in reached
                }
        return {name for name, _ in reached.intersection(text_digests(self.spec).items())}

    def keep(self, saved: Saved) -> None:
        """An answer that was paid for is shown even when it cannot be kept."""
        try:
            with self.workspace.transaction() as transaction:
                kept = sorted(self._path.parent.glob("*.json"), key=lambda path: -path.lstat().st_mtime)
                for old in kept[MAX_SAVED - 1 :]:
                    transaction.remove(old)
                transaction.write(self._path, json_bytes(saved.model_dump(mode="json", exclude_unset=True)))
        except VcsddError as error:
            _logger.warning("The analysis was not saved, so the next run will ask again. %s", error.message)
