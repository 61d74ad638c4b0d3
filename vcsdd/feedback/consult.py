"""The model analyser: one call, or none when the same question was answered before."""

import json
import logging
from dataclasses import dataclass

from vcsdd.codebase.output import without_noise
from vcsdd.feedback.advice import Advice, base_digests, lay_over, matched
from vcsdd.feedback.explained import Explained
from vcsdd.feedback.prompt import instructions, prompt_for
from vcsdd.feedback.records import FeedbackResult
from vcsdd.feedback.saved import Saved, SavedAnalyses, text_digests
from vcsdd.llm import Model
from vcsdd.llm.ask import ask
from vcsdd.pipeline.text import digest, one_line, some
from vcsdd.specs.folder import Spec
from vcsdd.workspace.config import Config
from vcsdd.workspace.project import Workspace

_logger = logging.getLogger(__name__)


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
