"""Judge the tone of comments by what they mean, with an embedding model."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vcsdd.voice.embedding import Embedder, Vectors
from vcsdd.voice.language import Clause, plain_words, without_markup
from vcsdd.voice.lexicon import lexicon, word_list
from vcsdd.voice.responses import Response
from vcsdd.voice.tables import ProgressBar

_TONES = {"complaint": -1, "praise": 1}
# A clause's tone is a sum of what it means and what its words say, on the scale of `words/tone.toml`.
_MEANING_WEIGHT = 4
_SHORT = re.compile(r"[A-Za-z]+(?:\W+[A-Za-z]+){0,2}\W*")
_RIDGE = 0.3
# A model that puts these close together reads more than English.
_TRANSLATIONS = ("The food was cold.", "Das Essen war kalt.", "料理が冷めていた。")
_TRANSLATED = 0.7


class MeaningReader:
    """Reads those comments again that are in a language of the model."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.examples = {kind: text.strip().splitlines() for kind, text in word_list("examples.toml").items()}
        english, *translated = embedder.vectors(list(_TRANSLATIONS))
        self._is_multilingual = all(english @ vector > _TRANSLATED for vector in translated)

    def judge_tone(self, responses: Sequence[Response], progress: ProgressBar) -> None:
        """Set the tone of each clause, and the sentiment of each response that has no score."""
        readable = [response for response in responses if self._can_read(response.comment)]
        if len(readable) * 2 > len(responses):
            # Among English comments, "gooood" is misspelt English, though it is too short to tell by itself.
            known = set(map(id, readable))
            readable += (
                response
                for response in responses
                if id(response) not in known and _SHORT.fullmatch(response.comment)
            )
        clauses = list({id(clause): clause for response in readable for clause in response.clauses}.values())
        self.embedder.learn((without_markup(clause.text) for clause in clauses), progress)
        for clause in clauses:
            # A wish always implies a lack, so there only the words can tell a request from a complaint.
            if not clause.wants:
                clause.tone += _MEANING_WEIGHT * float(self.vectors([clause])[0] @ self.towards_praise)
        for response in readable:
            response.read_by_model = True
            response.settle_sentiment()

    def vectors(self, clauses: Sequence[Clause]) -> Vectors:
        return self.embedder.vectors([without_markup(clause.text) for clause in clauses])

    @cached_property
    def towards_praise(self) -> Vectors:
        """A vector's product with this is its tone. It is a ridge regression on the example sentences."""
        vectors = self.embedder.vectors([text for kind in _TONES for text in self.examples[kind]])
        tones = [tone for kind, tone in _TONES.items() for _ in self.examples[kind]]
        weights = np.linalg.solve(vectors @ vectors.T + _RIDGE * np.eye(len(tones)), tones)
        return np.asarray(vectors.T @ weights, np.float32)

    def _can_read(self, comment: str) -> bool:
        """Text is English if many of its words are everyday ones, or the model knows most of them whole."""
        letters = re.findall(r"[^\W\d_]", without_markup(comment))
        if not letters or self._is_multilingual:
            return bool(letters)
        words = [word for word in plain_words(comment) if word.isalpha()]
        if not words or sum(map(str.isascii, letters)) < 0.9 * len(letters):
            return False
        first = words[:30]
        return lexicon().is_english(words) or self.embedder.count_pieces(" ".join(first)) <= 1.25 * len(first)
