"""Find the phrases that could name an issue, and file complaints under those that recur."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from vcsdd.voice.language import Clause, Reader, plain_words, tone_of
from vcsdd.voice.lexicon import lexicon

MAX_PHRASE_THEMES = 12
FEWEST_WITH_A_PHRASE = 3
_LONGEST_PHRASE = 4
_CANDIDATES = 150
_NEGATORS = ("not", "no", "cannot")
# In the letters of `PhraseFinder._role_of`.
_PAIR_SHAPE = re.compile("S[SF]|FS")
_LOOSE_SHAPE = re.compile("(?=.*(?:[SF]|N.*E))[SFEN][SFENG]*[SFE]")
_ENDS_A_PHRASE = re.compile("i|we|you|they|he|she|it|me|us|and|or|but|because|if|when|that|this|so")
# A noun with what is wrong with it, as in "the buses are few", or with any of the ways to wish for it.
_JAPANESE_PHRASE = re.compile(
    "(?P<noun>[ァ-ヴー一-龥]{2,12})(?:など)?[がもを](?:もっと|もう少し|少し|とても|やや)?"
    "(?:[欲ほ]し|あ(?:ると|れば|ったら)|増[えや]|追加|(?P<fault>ない|不便|不足|[一-龥わ][ぁ-ん]{0,4}?い))"
)


@dataclass
class Sides:
    """The clauses that complain or ask, those that did so in an earlier period, and the rest of today's."""

    raised: list[Clause] = field(default_factory=list)
    earlier: list[Clause] = field(default_factory=list)
    rest: list[Clause] = field(default_factory=list)


class PhraseFinder:
    """Picks out a few words that say what is wrong or wanted, with no name or mere verdict among them."""

    def __init__(self, names: set[str]) -> None:
        self._lexicon = lexicon()
        self._names = names
        self._reader = Reader()
        self._role = cache(self._role_of)

    def in_clause(self, clause: Clause, loosely: bool = False) -> set[str]:
        """`loosely` also admits phrases such as "waiting on hold", which need a model to judge."""
        words = plain_words(clause.text)
        if len(words) > 5 and not (loosely or self._lexicon.is_english(words)):
            # In an unknown language, the commonest pairs are only grammar.
            words = []
        roles = "".join(map(self._role, words))
        shape, longest = (_LOOSE_SHAPE, _LONGEST_PHRASE) if loosely else (_PAIR_SHAPE, 2)
        found = {
            " ".join(words[start:end])
            for start in range(len(words) - 1)
            for end in range(start + 2, min(start + longest, len(words)) + 1)
            if shape.fullmatch(roles[start:end])
        }
        return found if clause.text.isascii() else found.union(self._in_japanese(clause.text))

    def is_whole(self, phrase: str, clause: Clause) -> bool:
        """Whether the phrase was not cut out of a longer one: only grammar or a break stands beside it."""
        before, _, after = f" {' '.join(plain_words(clause.text))} ".partition(f" {phrase} ")
        return all(self._role(word) in "GX" for word in before.split()[-1:] + after.split()[:1])

    def _role_of(self, word: str) -> str:
        """One letter: Subject, Fault, Everyday word, Negator, Grammar, or X for what ends a phrase."""
        word = word.removesuffix("'s")
        meaning = self._lexicon.words.get(word)
        if word in self._names or word in self._lexicon.verdicts or not word.isalpha():
            return "X"
        if word in _NEGATORS:
            return "N"
        if word in self._lexicon.grammar:
            return "X" if _ENDS_A_PHRASE.fullmatch(word) else "G"
        if meaning and (meaning.tone or 0) < 0:
            return "F"
        if {word, word.removesuffix("s")} & self._lexicon.filler:
            return "E"
        return "E" if len(word) < 3 or word.endswith("ly") or (meaning and meaning.tone) else "S"

    def _in_japanese(self, text: str) -> Iterator[str]:
        for noun, fault in _JAPANESE_PHRASE.findall(text):
            is_praise = tone_of(self._reader.read(fault)) > 0
            if noun not in self._lexicon.filler and noun not in self._names and not is_praise:
                yield f"{noun}が{fault or '欲しい'}"


def fewest_in_a_theme(complaints: int) -> int:
    """How many of so many complaints must agree before they are more than a coincidence."""
    return max(FEWEST_WITH_A_PHRASE, complaints // 300)


def group_by_words(sides: Sides, finder: PhraseFinder) -> None:
    """File complaints under the phrases that recur in them.

    A phrase is passed over if a topic already accounts for it, or if it is also common outside the
    complaints, where it only says what the product is.
    """
    holders, wordings = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for clause in sides.raised:
        for subject, phrase in _by_subject(finder.in_clause(clause)).items():
            holders[subject].append(clause)
            wordings[subject][phrase] += 1
    elsewhere = Counter(phrase for clause in sides.rest for phrase in finder.in_clause(clause))
    chosen: dict[str, str] = {}
    for subject in sorted(holders, key=lambda subject: (-len(holders[subject]), subject))[:_CANDIDATES]:
        clauses, ((phrase, _),) = holders[subject], wordings[subject].most_common(1)
        if len(clauses) < fewest_in_a_theme(len(sides.raised)) or len(chosen) == MAX_PHRASE_THEMES:
            break
        filed_under = Counter(key for clause in clauses for key in clause.issues)
        if max([elsewhere[phrase], *filed_under.values()]) * 2 <= len(clauses):
            chosen[subject] = phrase
            for clause in clauses:
                clause.issues |= {phrase}
    for clause in sides.earlier:
        clause.issues |= {
            chosen[subject] for subject in chosen.keys() & _by_subject(finder.in_clause(clause))
        }


def _by_subject(phrases: set[str]) -> dict[str, str]:
    """Japanese phrases on one noun count together, since "too few" and "I want more" seldom share a word."""
    return {phrase.partition("が")[0]: phrase for phrase in sorted(phrases)}
