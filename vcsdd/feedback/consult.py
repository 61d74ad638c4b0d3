"""The model analyser: one call, a second if its fix fails or it needs code, and none for a known question."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.codebase.output import without_noise
from vcsdd.codebase.passages import Code
from vcsdd.feedback.advice import Advice, AdvisedFailure, base_digests, lay_over, matched
from vcsdd.feedback.explained import Explained
from vcsdd.feedback.prompt import instructions, prompt_for, second_prompt
from vcsdd.feedback.records import FeedbackResult
from vcsdd.llm import Model, ModelError
from vcsdd.llm.ask import Answer, ask
from vcsdd.pipeline.errors import VcsddError
from vcsdd.pipeline.snapshot import changed_files
from vcsdd.pipeline.text import digest, one_line, some
from vcsdd.referee.tried_fixes import TriedFix
from vcsdd.specs.folder import Spec
from vcsdd.specs.log import read_runs
from vcsdd.workspace.config import Config
from vcsdd.workspace.files import json_bytes, read_bytes, read_json
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import Transaction

if TYPE_CHECKING:
    from vcsdd.feedback.fixes.trial import Trial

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
    code: Code
    trial: "Trial | None"

    def improve(self, result: FeedbackResult, save: bool) -> None:
        """Lay the model's analysis over the rules' in `result`, which a ModelError leaves as it was."""
        findings = frozenset(key for explained in self.explained for key in explained.failure.keys)
        store = SavedAnalyses(self.workspace, self.spec, self._key(), findings)
        if saved := store.find():
            _logger.info(
                "Using the saved analysis of the model %s: its inputs are the same.", self.model.name
            )
            result.reused = True
            self._merge(saved, self._try(saved.advice), result)
            return
        _logger.info("Analysing with the model %s.", self.model.name)
        # Read before the call, so that an edit made while the model thinks is not taken as seen.
        fingerprint, texts = self.spec.fingerprint(), text_digests(self.spec)
        answer = self._ask(prompt_for(self.explained, self.spec, self.config), 0.0)
        advice, fixes = answer.value, self._try(answer.value)
        cost = self._ask_again(advice, fixes, answer.cost)
        saved = Saved(advice=advice, bases=base_digests(advice, self.spec), spec=fingerprint, texts=texts)
        result.total_cost, result.cost_known = cost or 0.0, cost is not None
        if save:
            store.keep(saved)
        self._merge(saved, fixes, result)

    def _ask(self, prompt: str, spent: float | None) -> Answer[Advice]:
        return ask(self.model, self.config, instructions(self.config), prompt, Advice, spent=spent)

    def _try(self, advice: Advice) -> dict[int, TriedFix | None]:
        """By the position of its failure, what became of each item's edits."""
        items = matched(advice, self.explained, is_quiet=True)
        return {at: self._fix(item, self.explained[at]) for at, item in items.items()}

    def _fix(self, item: AdvisedFailure, explained: Explained) -> TriedFix | None:
        if self.trial and explained.failing and item.edits and not item.blames_locked_test(explained):
            return self.trial.of_edits(item.edits, explained.failing)
        return None

    def _ask_again(
        self, advice: Advice, fixes: dict[int, TriedFix | None], spent: float | None
    ) -> float | None:
        """Improve the items whose fix fails or that ask for code, and their fixes. Gives the whole cost."""
        items, asked = matched(advice, self.explained, is_quiet=True), {}
        for at, item in items.items():
            fix = fixes[at]
            needed = [] if fix and fix.outcome == "passes" else self.code.named(item.needs)
            if needed or (fix and fix.outcome == "fails"):
                asked[at] = self.explained[at], fix, needed
        if not asked:
            return spent
        _logger.info("Asking the model %s once more.", self.model.name)
        try:
            answer = self._ask(second_prompt(list(asked.values()), self.spec, self.config), spent)
        except ModelError as error:
            _logger.warning("The model's first answer stands. %s", error.message)
            return error.cost
        positions = list(asked)
        for place, item in matched(answer.value, [self.explained[at] for at in positions]).items():
            at = positions[place]
            item.check_name = items[at].check_name
            # A model that gives up has not withdrawn the advice that was seen to fail.
            item.edits = item.edits or items[at].edits
            advice.failures[advice.failures.index(items[at])] = item
            fixes[at] = self._fix(item, self.explained[at])
        return answer.cost

    def _merge(self, saved: Saved, fixes: dict[int, TriedFix | None], result: FeedbackResult) -> None:
        items = matched(saved.advice, self.explained)
        for at, item in items.items():
            lay_over(self.explained[at], item, fixes[at], saved.bases, self.spec, self.config)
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
