"""The model analyser: one call, or none when the same question was answered before."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.codebase.output import without_noise
from vcsdd.feedback.advice import Advice, base_digests, lay_over, matched
from vcsdd.feedback.explained import Explained
from vcsdd.feedback.prompt import instructions, prompt_for
from vcsdd.feedback.records import FeedbackResult
from vcsdd.llm import Model
from vcsdd.llm.ask import ask
from vcsdd.pipeline.errors import VcsddError
from vcsdd.pipeline.snapshot import changed_files
from vcsdd.pipeline.text import digest, one_line, some
from vcsdd.specs.folder import Spec
from vcsdd.specs.log import read_runs
from vcsdd.workspace.config import Config
from vcsdd.workspace.files import json_bytes, read_bytes, read_json
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import Transaction

_logger = logging.getLogger(__name__)
MAX_SAVED = 100


class Saved(BaseModel):
    """`spec` is the fingerprint of what the model saw, and `bases` that of each section that it amends.

    `texts` are the digests by which the amendment log knows the spec's files.
    """

    model_config = ConfigDict(defer_build=True)

    advice: Advice
    bases: dict[str, str]
    spec: dict[str, str]
    texts: dict[str, str]


@dataclass(frozen=True)
class Consultation:
    model: Model
    explained: list[Explained]
    spec: Spec
    workspace: Workspace
    config: Config

    def improve(self, result: FeedbackResult, save: bool) -> None:
        """Lay the model's analysis over the rules' in `result`, which a ModelError leaves as it was."""
        findings = frozenset(key for explained in self.explained for key in explained.failure.keys)
        store = SavedAnalyses(self.workspace, self.spec, self._key(), findings)
        saved = store.find()
        if saved:
            _logger.info(
                "Using the saved analysis of the model %s: its inputs are the same.", self.model.name
            )
            result.reused = True
        else:
            _logger.info("Analysing with the model %s.", self.model.name)
            # Read before the call, so that an edit made while the model thinks is not taken as seen.
            fingerprint, texts = self.spec.fingerprint(), text_digests(self.spec)
            prompt = prompt_for(self.explained, self.spec, self.config)
            answer = ask(self.model, self.config, instructions(self.config), prompt, Advice)
            bases = base_digests(answer.value, self.spec)
            saved = Saved(advice=answer.value, bases=bases, spec=fingerprint, texts=texts)
            result.total_cost, result.cost_known = answer.cost or 0.0, answer.cost is not None
            if save:
                store.keep(saved)
        self._merge(saved, result)

    def _merge(self, saved: Saved, result: FeedbackResult) -> None:
        items = matched(saved.advice, self.explained)
        for position, item in items.items():
            lay_over(self.explained[position], item, saved.bases, self.spec, self.config)
        if left_out := [
            explained.failure.check_name for at, explained in enumerate(self.explained) if at not in items
        ]:
            _logger.warning("The model left out %s; the rules analysis stands there.", some(left_out))
        result.analyzer, result.model = "llm", self.model.name
        # What it says of the whole is worth keeping only if it was speaking of these failures.
        if len(items) == len(saved.advice.failures) == len(self.explained):
            result.summary = one_line(saved.advice.summary, 500)
            result.estimated_effort = saved.advice.estimated_effort

    def _key(self) -> str:
        """All that the answer depends on but the spec, which a saved analysis accounts for itself."""
        llm = self.config.llm
        inputs = [
            [self.model.name, llm.base_url, llm.temperature, instructions(self.config)],
            self.workspace.relative(self.spec.directory),
            *(
                [
                    explained.names[0],
                    explained.are_tests_locked,
                    explained.report if explained.is_finding else without_noise(explained.report),
                    [[passage.location, passage.text] for passage in explained.passages],
                ]
                for explained in self.explained
            ),
        ]
        return digest(json.dumps(inputs))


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
