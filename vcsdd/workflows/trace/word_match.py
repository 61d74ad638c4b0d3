"""Score test files and tests by the words that they share with a requirement, with Okapi BM25."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from vcsdd.pipeline.regex import regex
from vcsdd.specs.terms import terms_in

# BM25's usual constants: how soon a repeated word stops counting, and how much a long text is held back.
_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
# The hyphen keeps an id such as FR-01 in one piece, so that it is recognised and dropped.
_CHUNK = regex(r"[^\W_][\w-]*")
# Labels that a spec's template puts in every requirement.
_TEMPLATE = regex(
    r"(?i)acceptance (?:criteria|scenarios)|user story|why this priority|priority:|independent test"
)


def count_terms(text: str) -> Counter[str]:
    """How often each term occurs. Code repeats its words, so each is taken apart only once."""
    counts: Counter[str] = Counter()
    for chunk, times in Counter(_CHUNK.findall(unicodedata.normalize("NFKC", text))).items():
        for term in _terms_of_chunk(chunk):
            counts[term] += times
    return counts


@lru_cache(2**16)
def _terms_of_chunk(chunk: str) -> list[str]:
    return [term for term, _ in terms_in(chunk.replace("_", " "))]


class Wanted:
    """A requirement's terms, and the way back from them to its own words."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFKC", text).replace("_", " ")
        self.terms = dict(terms_in(_TEMPLATE.sub(" ", self._text)))

    def words_for(self, terms: list[str]) -> list[str]:
        """The words that gave these terms. Pairs of characters that overlap are joined up again."""
        words = []
        for term in terms:
            word = self.terms[term]
            if _is_pair(term):
                start = self._text.find(word)
                end = start + 2
                while start and self._text[start - 1 : start + 1] in terms:
                    start -= 1
                while self._text[end - 1 : end + 1] in terms:
                    end += 1
                word = self._text[start:end]
            words.append(word)
        return list(dict.fromkeys(words))


class WordIndex:
    """Some named texts, each given as its terms."""

    def __init__(self, texts: Mapping[str, Counter[str]]) -> None:
        self._count = len(texts)
        average = sum(terms.total() for terms in texts.values()) / max(1, len(texts)) or 1
        self._strengths: dict[str, dict[str, float]] = {}
        for name, terms in texts.items():
            damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * terms.total() / average)
            for term, times in terms.items():
                self._strengths.setdefault(term, {})[name] = times / (times + damping)

    def scores(self, wanted: Iterable[str]) -> dict[str, float]:
        """Score each text that has any of these terms, as a share of the best score."""
        scores: dict[str, float] = {}
        for term in wanted:
            rarity = self._rarity(term)
            for name, strength in self._strengths.get(term, {}).items():
                scores[name] = scores.get(name, 0) + rarity * strength
        best = max(scores.values(), default=1)
        return {name: score / best for name, score in scores.items()}

    def shared(self, wanted: Iterable[str], name: str) -> list[str]:
        """Those of the terms that one text has, the most telling first."""
        found = [term for term in wanted if name in self._strengths.get(term, ())]
        return sorted(found, key=lambda term: -self._rarity(term) * self._strengths[term][name])

    def _rarity(self, term: str) -> float:
        users = len(self._strengths.get(term, ()))
        rarity = math.log(1 + (self._count - users + 0.5) / (users + 0.5))
        # Pairs of characters overlap, so each character would count twice.
        return rarity / 2 if _is_pair(term) else rarity


def _is_pair(term: str) -> bool:
    """Any other term has at least three letters."""
    return len(term) == 2
