"""Read English and Japanese comments clause by clause: how each leans, and what it is about."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from string import digits, punctuation

from vcsdd.voice.lexicon import JAPANESE, Meaning, lexicon

_REQUEST = "signal:request"
_NEUTRAL_BAND = 0.75
_WARM_PRAISE = 2.5
_NEGATION_REACH = 4
_NO_PHRASES: list[tuple[list[str], Meaning]] = []

_ENGLISH_CLAUSE_END = re.compile(r"\s(?:(?<=[.!?;]\s)|(?<=\n)|(?=(?:[Bb]ut|however|although|except)\b))")
_CLAUSE_END = re.compile(
    rf"{_ENGLISH_CLAUSE_END.pattern}|(?<=[。！？])"
    r"|(?<=[すただいる]が)[、,]|(?<=[でま]すが)|(?<=けど)|(?<=けれど)|(?<=ものの)|(?<=のに)、"
)
_CONTRAST = re.compile(r"(?i)(?:but|however)\b|しかし|でも|ただ")
_CONCESSION = ("が", "けど", "けれど", "ものの", "のに")
_TOKEN = re.compile(r"[a-z0-9à-ÿ]+(?:'[a-z]+)?|[,:(\u2764\U0001f300-\U0001faff]")
_NOT_WORDS = re.compile(r"https?://\S+|\[(?:email|phone|name)\]|@\w+|&[a-z]{2,4};|</?[a-z]{1,10} ?/?>")
_AUXILIARIES = "do does did is are was were wo would should has have had ai"
_SPELLINGS = {
    **dict.fromkeys(("can't", "cant", "couldn't", "couldnt", "unable"), "cannot"),
    **{verb + ending: "not" for verb in _AUXILIARIES.split() for ending in ("n't", "nt")},
    **dict.fromkeys(("i'd", "we'd", "it'd"), "would"),
}
_NEGATORS = {"not", "no", "never", "cannot", "without", "hardly", "barely", "nothing", "none", "nor", "zero"}
_ENDS_NEGATION = {",", ":", "(", "and", "because", "so", "only", "just", "why", "since", "when", "until"}
# "Nothing else for now", "No suggestions" or "I can't think of any", but not "Nothing works".
_NOTHING_TO_SAY = re.compile(
    r"(?i)\W*(?:no|nope|nothing|none|n/?a|not (?=really|sure|at|for|right|yet|that)"
    r"|(?:i )?(?:(?:can.?t|cannot) think|(?:don.?t|do not) (?:have|know)|have no(?:thing)?))"
    r"(?:\W*\b(?:really|sure|else|much|more|further|other|yet|so far|(?:right|for) now|at all|i can think"
    r"|at (?:this|the) (?:time|moment|point)|of|any(?:thing)?|ideas?|suggestions?|comments?|feedback|changes?"
    r"|that|to (?:add|change|improve|say)|comes to mind|in particular|special|specific|needed|found)\b)*"
    r"(?:\W*$|\s*[,.!:;–—]\W*|\s+-\W*|(?<!of)(?<!that) (?=it.?s\b|all\b|everything\b))"
)
_IMPERATIVE = re.compile(
    r"(?i)\W*(?:add|allow|bring|collect|consider|continue|create|enable|engage|expand|improve|include"
    r"|increase|let|make|need|offer|provide|publish|reduce|remove|simplify|better|more|less|fewer)"
    r" (?!than|and\b|sure|sense|down|(?:my )?life)"
)
_CONTENT = re.compile(r"(?i)\b(?:is|are|all|it.?s|very|looks|works) (?:good|fine|ok|okay|well)\b")
_UNKNOWN_SCRIPT = re.compile(r"[^\W\x00-\u024f\u3040-\u9fff]{2}")
_JAPANESE_NEGATION = re.compile(
    r"(?:く|では|じゃ|で|して?い?|でき(?:てい)?|て?い?|され|[にとらりたちっ]|って?い?|いと|だと)?[はがも]?"
    r"(?:全く|まったく|全然|特に|あまり|ほとんど|一切)?(?:感じ|思[いわえ]|言[えい]|出|起き|発生し|あり)?(?:てい)?"
    r"(?:ない|無い|なかっ|なく(?!な[らり])|なし|無し|ません|ず)(?!か|でしょうか)"
)
_JAPANESE_TERM = re.compile("[ァ-ヴ][ァ-ヴー]{2,19}|[一-龥]{2,8}")


@dataclass(slots=True)
class Clause:
    """A part of a comment that makes one point.

    `terms` are its keywords, and `wants` marks a wish or a request. `issues` are the themes that it counts
    towards if it complains or asks: at first its built-in topics, and later the phrases that it is filed
    under. `fit` says how near in meaning it is to its phrase, where a model filed it.
    """

    text: str
    tone: float
    tags: frozenset[str]
    terms: tuple[str, ...]
    wants: bool
    issues: frozenset[str] = frozenset()
    fit: float = 0

    @property
    def topics(self) -> frozenset[str]:
        """Its tags that are built-in topics, such as `topic:search`."""
        return frozenset(tag for tag in self.tags if tag.startswith("topic:"))


class Reader:
    def __init__(self) -> None:
        self._lexicon = lexicon()
        self._spellings: dict[str, str] = {}
        self._clause = lru_cache(maxsize=50_000)(self._read_clause)
        self._term = lru_cache(maxsize=200_000)(self._as_term)

    def read(self, comment: str, asks_for_change: bool = False) -> tuple[Clause, ...]:
        """Under a question such as "What should we improve?", "Better search" is a request, not praise."""
        parts = (_ENGLISH_CLAUSE_END if comment.isascii() else _CLAUSE_END).split(comment)
        said = (part[found.end() :] if (found := _NOTHING_TO_SAY.match(part)) else part for part in parts)
        texts = (part.strip(" \t\r\n,、") for part in said)
        return tuple(
            self._clause(text, asks_for_change) for text in texts if text.strip(punctuation + digits)
        )

    def spelled(self, term: str) -> str:
        """The term as people wrote it, where nobody used the singular: it may be a name that ends in s."""
        return " ".join(self._spellings.get(word, word) for word in term.split())

    @staticmethod
    def sentiment(tone: float) -> int:
        """1, 0 or -1, for a tone that is positive, neutral or negative."""
        return (tone >= _NEUTRAL_BAND) - (tone <= -_NEUTRAL_BAND)

    def _read_clause(self, text: str, asks_for_change: bool) -> Clause:
        words = plain_words(text)
        tags: set[str] = set()
        tones = self._english(words, tags)
        terms = self._terms(words)
        if not text.isascii() and JAPANESE.search(text):
            tones += self._japanese(without_markup(text).lower(), tags, terms)
        tone = sum(tones)
        # A request names something, as "All good" and an emoji do not.
        has_subject = terms or tags or _UNKNOWN_SCRIPT.search(text)
        may_ask = has_subject and max(tones, default=0) < _WARM_PRAISE and not _CONTENT.search(text)
        wants = _REQUEST in tags or bool(may_ask and (asks_for_change or _IMPERATIVE.match(text)))
        if wants:
            # "It would be great if" praises nothing.
            tone = sum(tone for tone in tones if tone < 0)
        clause = Clause(text, tone, frozenset(tags), tuple(terms), wants)
        clause.issues = clause.topics
        return clause

    def _english(self, words: list[str], tags: set[str]) -> list[float]:
        singles, phrases, tones = self._lexicon.words, self._lexicon.phrases, []
        negated_until = toned_until = -1
        unanswered_cannot = False
        for at, pair in enumerate(pairwise([*words, ""])):
            word, starting_here = pair[0], phrases.get(pair, _NO_PHRASES)
            if word in singles:
                starting_here = [*starting_here, ([], singles[word])]
            for rest, meaning in starting_here:
                if rest and words[at + 1 : at + 1 + len(rest)] != rest:
                    continue
                negated = at <= negated_until
                _add_tags(tags, meaning, negated)
                if meaning.tone is not None and at > toned_until:
                    toned_until = at + len(rest)
                    if meaning.tone:
                        tones.append(_negated(meaning.tone) if negated else meaning.tone)
                        unanswered_cannot &= not negated
            if word in _NEGATORS and not (at <= toned_until and word != "no"):
                negated_until = at + _NEGATION_REACH
                unanswered_cannot |= word == "cannot"
            elif word in _ENDS_NEGATION and not (word == "so" and at and words[at - 1] == "not"):
                negated_until = -1
        # "I cannot export" has no unhappy word in it.
        return [*tones, -1.2] if unanswered_cannot else tones

    def _japanese(self, text: str, tags: set[str], terms: list[str]) -> list[float]:
        tones, toned_until, known = [], 0, set[int]()
        for found in self._lexicon.japanese_pattern.finditer(text):
            meaning, (start, end) = self._lexicon.japanese[found[1]], found.span(1)
            negated = _JAPANESE_NEGATION.match(text, end) is not None
            known.update(range(start, end))
            if start >= toned_until or meaning.tone is None:
                _add_tags(tags, meaning, negated)
            if meaning.tone is not None and start >= toned_until:
                toned_until = end
                tones.append(_negated(meaning.tone) if negated else meaning.tone)
        terms += (
            found[0]
            for found in _JAPANESE_TERM.finditer(text)
            if found[0] not in self._lexicon.filler and not known.issuperset(range(*found.span()))
        )
        return tones

    def _terms(self, words: list[str]) -> list[str]:
        terms, previous = [], ""
        for term in map(self._term, words):
            if term:
                terms.append(term)
                if previous:
                    terms.append(f"{previous} {term}")
            previous = term
        return terms

    def _as_term(self, word: str) -> str:
        """The word in the singular, or nothing if it could not name a theme."""
        word = word.removesuffix("'s")
        singular = re.sub("(?<=[a-z]{2})ies$", "y", word)
        singular = re.sub("(?<=[a-z]{2}[^siu])s$|(?:(?<=ss)|(?<=[cs]h)|(?<=x))es$", "", singular)
        leans = word in self._lexicon.words and self._lexicon.words[word].tone
        is_filler = not self._lexicon.filler.isdisjoint((word, singular)) or word.endswith("ly")
        if leans or is_filler or not word.isalpha() or not 3 <= len(word) <= 20:
            return ""
        if word == singular or singular not in self._spellings:
            self._spellings[singular] = word
        return singular


def without_markup(text: str) -> str:
    """The text without links, handles, tags and what was masked."""
    return _NOT_WORDS.sub(" ", unicodedata.normalize("NFKC", text).replace("’", "'")).strip()


def plain_words(text: str) -> list[str]:
    """The words in lower case, with one spelling of "not", and the commas and emoji among them."""
    return [_SPELLINGS.get(word, word) for word in _TOKEN.findall(without_markup(text).lower())]


def tone_of(clauses: Sequence[Clause]) -> float:
    """How these clauses lean together. What follows "but" is what the writer means."""
    tone, previous = 0.0, ""
    for clause in clauses:
        if _CONTRAST.match(clause.text) or previous.endswith(_CONCESSION):
            tone /= 3
        tone, previous = tone + clause.tone, clause.text
    return tone


def _negated(tone: float) -> float:
    """ "Not good" is a complaint, while "not bad" is only faint praise."""
    return -max(tone * 0.75, 1) if tone > 0 else -tone * 0.6


def _add_tags(tags: set[str], meaning: Meaning, negated: bool) -> None:
    if meaning.tags:
        # "Never crashes" is about reliability, and reports no bug.
        tags.update(tag for tag in meaning.tags if not negated or tag.startswith(("topic:", "exit:")))
