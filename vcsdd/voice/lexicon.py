"""The word lists in `words/`, over VADER's lexicon, as one table of phrases."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

_WORDS = Path(__file__).parent / "words"
JAPANESE = re.compile("[ぁ-ヶ一-龥]")


@dataclass(slots=True)
class Meaning:
    """`tone` is None for a phrase that only has `tags`, such as `topic:search`."""

    tone: float | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lexicon:
    """`phrases` lists, by their first two words, the rest of the English phrases, longest first."""

    words: dict[str, Meaning]
    phrases: dict[tuple[str, str], list[tuple[list[str], Meaning]]]
    japanese: dict[str, Meaning]
    japanese_pattern: re.Pattern[str]
    filler: frozenset[str]
    grammar: frozenset[str]
    verdicts: frozenset[str]

    def knows(self, word: str) -> bool:
        """Whether this is an everyday English word, as far as these lists can tell."""
        return word in self.words or word in self.filler

    def is_english(self, words: list[str]) -> bool:
        """Whether over a third of these are everyday English words."""
        return sum(map(self.knows, words)) * 3 > len(words)


@cache
def lexicon() -> Lexicon:
    """Load the word lists, once."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    meanings = {word: Meaning(tone) for word, tone in SentimentIntensityAnalyzer().lexicon.items()}
    for tone, entries in word_list("tone.toml").items():
        for phrase in _forms(entries):
            meanings[phrase] = Meaning(float(tone))
    for group, names in word_list("tags.toml").items():
        for name, entries in names.items():
            for phrase in set(_forms(entries)):
                meanings.setdefault(phrase, Meaning()).tags += (f"{group}:{name}",)
    japanese = {phrase: meaning for phrase, meaning in meanings.items() if JAPANESE.search(phrase)}
    for stem, meaning in japanese.items():
        # Only the longest stem at a place is found, so it takes over the topics of those that it starts with.
        shorter = (japanese[stem[:end]] for end in range(1, len(stem)) if stem[:end] in japanese)
        if meaning.tone != 0:
            meaning.tags += tuple(
                tag for meaning in shorter for tag in meaning.tags if tag.startswith("topic:")
            )
    words: dict[str, Meaning] = {}
    phrases: dict[tuple[str, str], list[tuple[list[str], Meaning]]] = {}
    for phrase in sorted(meanings.keys() - japanese.keys(), key=lambda text: (-text.count(" "), text)):
        first, *rest = phrase.split()
        if rest:
            phrases.setdefault((first, rest[0]), []).append((rest, meanings[phrase]))
        else:
            words[first] = meanings[phrase]
    # A lookahead finds overlapping stems: 使いにくい is both a topic (使いにく) and a complaint (にくい).
    pattern = re.compile(f"(?=({'|'.join(sorted(japanese, key=len, reverse=True))}))")
    filler, grammar, verdicts = (
        frozenset((_WORDS / f"{name}.txt").read_text("utf-8").split())
        for name in ("filler", "grammar", "verdicts")
    )
    return Lexicon(words, phrases, japanese, pattern, filler | grammar, grammar, verdicts)


def word_list(name: str) -> dict[str, Any]:
    """The content of a TOML file in `words/`."""
    return tomllib.loads((_WORDS / name).read_text("utf-8"))


def _forms(entries: str) -> Iterator[str]:
    for entry in entries.split(","):
        words = entry.split()
        yield " ".join(words)
        if entry.isascii():
            # The verb of "log in" comes first, and that of "not work" last.
            yield from (" ".join([form, *words[1:]]) for form in _inflected(words[0]))
            yield from (" ".join([*words[:-1], form]) for form in _inflected(words[-1]))


def _inflected(word: str) -> list[str]:
    if len(word) < 3 or word == "not":
        return []
    stem = word if word.endswith("ee") else word.removesuffix("e")
    if len(word) <= 4 and re.search("(?<![aeiou])[aeiou][bgmnpt]$", word):
        stem += word[-1]
    return [word + ("es" if word.endswith(("s", "sh", "ch", "x")) else "s"), f"{stem}ed", f"{stem}ing"]
