"""Group comments into themes: topics that most products share, and phrases that recur in these exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath

from vcsdd.pipeline.text import one_line
from vcsdd.voice.language import Clause, Reader
from vcsdd.voice.priority import level, mean_payment, mean_sentiment, priority, revenue_of
from vcsdd.voice.responses import Response
from vcsdd.voice.taxonomy import Stance, clause_categories, stance
from vcsdd.workspace.secrets import mask_secrets

MAX_PHRASE_THEMES = 12
QUOTES_FOR_EACH_THEME = 3
_QUOTE_CHARACTERS = 240
_CANDIDATES = 150
_URGENT = ("urgent", "critical", "緊急")
# In a large export, every theme has an urgent ticket or two.
_URGENT_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Quote:
    text: str
    export: str
    row: int
    channel: str
    stance: Stance

    @property
    def file_name(self) -> str:
        return PurePath(self.export).name


@dataclass(slots=True)
class Mention:
    response: Response
    clause: Clause
    stance: Stance

    @property
    def is_issue(self) -> bool:
        return self.stance in (Stance.COMPLAINT, Stance.REQUEST)

    @property
    def is_urgent(self) -> bool:
        return "signal:urgent" in self.clause.tags or self.response.urgency.lower() in _URGENT

    def quote(self) -> Quote:
        response = self.response
        text = response.comment if len(response.comment) <= _QUOTE_CHARACTERS else self.clause.text
        words = one_line(mask_secrets(text), _QUOTE_CHARACTERS)
        return Quote(words, response.export, response.row, response.channel, self.stance)


@dataclass
class Theme:
    """`key` is a built-in topic's tag, such as `topic:search`, or the phrase that recurs.

    There is one mention for each response. `summary` and `advice` are a model's, when one was asked.
    """

    id: str
    key: str
    mentions: list[Mention]
    stances: Counter[Stance]
    channels: Counter[str]
    category: str
    keywords: list[str]
    quotes: list[Quote]
    sentiment: float
    revenue: float
    priority: float
    is_urgent: bool
    level: str | None = None
    summary: str = ""
    advice: str = ""

    @property
    def is_topic(self) -> bool:
        return self.key.startswith("topic:")

    @property
    def raisers_sentiment(self) -> float:
        return mean_sentiment([mention.response for mention in self.mentions if mention.is_issue])

    @property
    def raised_by(self) -> int:
        return self.stances[Stance.COMPLAINT] + self.stances[Stance.REQUEST]


def find_themes(responses: Sequence[Response], product_words: set[str], reader: Reader) -> list[Theme]:
    """The most pressing first. `product_words` come from the questions, and so name no theme."""
    commented = [response for response in responses if response.clauses]
    average_revenue = mean_payment(responses)
    keys = _recurring_phrases(commented, product_words)
    mentions = mentions_of(commented, keys)
    themes = [
        _theme(key, found, average_revenue, reader)
        for key, found in mentions.items()
        if key.startswith("topic:")
    ]
    phrases = set[str]()
    for phrase in keys:
        is_a_topic = f"topic:{reader.spelled(phrase)}" in mentions
        if len(phrases) < MAX_PHRASE_THEMES and not is_a_topic and _is_new(mentions[phrase], phrases):
            themes.append(_theme(phrase, mentions[phrase], average_revenue, reader))
            phrases.add(phrase)
    themes = [theme for theme in themes if len(theme.mentions) > 1 or theme.is_urgent or len(commented) < 20]
    themes.sort(key=lambda theme: (-theme.priority, -len(theme.mentions), theme.id))
    for theme in themes:
        theme.level = level(theme.priority, themes[0].priority, theme.is_urgent) if theme.raised_by else None
    return sorted(themes, key=lambda theme: (theme.level is None, theme.level))


def mentions_of(responses: Sequence[Response], phrases: Sequence[str]) -> dict[str, list[Mention]]:
    """Who mentions each `topic:` tag and each phrase. Of one person's clauses, a complaint is what counts."""
    wanted = set(phrases)
    mentions: dict[str, list[Mention]] = defaultdict(list)
    for response in responses:
        for clause in response.clauses:
            mention = Mention(response, clause, stance(clause, response))
            for key in _keys(clause, wanted):
                found = mentions[key]
                if not found or found[-1].response is not response:
                    found.append(mention)
                elif mention.is_issue and not found[-1].is_issue:
                    found[-1] = mention
    return mentions


def _is_new(mentions: list[Mention], phrases: set[str]) -> bool:
    """Whether no topic, and no phrase already taken, accounts for most of these mentions."""
    others = Counter(chain.from_iterable(_keys(mention.clause, phrases) for mention in mentions))
    return max(others.values(), default=0) * 2 <= len(mentions)


def _keys(clause: Clause, phrases: set[str]) -> list[str]:
    return [*(tag for tag in clause.tags if tag.startswith("topic:")), *phrases.intersection(clause.terms)]


def _recurring_phrases(responses: Sequence[Response], product_words: set[str]) -> list[str]:
    people = Counter(
        chain.from_iterable(
            {term for clause in response.clauses for term in clause.terms} for response in responses
        )
    )
    fewest = max(3, len(responses) // 500)
    recurring = [term for term, count in people.items() if count >= fewest and term not in product_words]
    # A pair says more than either of its words, so it goes first where it accounts for a good part of them.
    recurring.sort(key=lambda term: (-people[term] * (2.5 if " " in term else 1), term))
    return recurring[:_CANDIDATES]


def _theme(key: str, mentions: list[Mention], average_revenue: float, reader: Reader) -> Theme:
    name = key.removeprefix("topic:")
    issues = [mention for mention in mentions if mention.is_issue]
    raisers = [mention.response for mention in issues]
    telling = issues or mentions
    kinds = Counter(
        chain.from_iterable(clause_categories(mention.clause, mention.stance) for mention in telling)
    )
    return Theme(
        id=reader.spelled(key).removeprefix("topic:").replace(" ", "-"),
        key=key,
        mentions=mentions,
        stances=Counter(mention.stance for mention in mentions),
        channels=Counter(mention.response.channel for mention in mentions),
        category=min(kinds, key=lambda kind: (-kinds[kind], kind), default="other"),
        keywords=[reader.spelled(term) for term in _keywords(telling, name)],
        quotes=[mention.quote() for mention in typical(mentions)],
        sentiment=mean_sentiment([mention.response for mention in mentions]),
        revenue=revenue_of(raisers),
        priority=priority(raisers, average_revenue),
        is_urgent=sum(issue.is_urgent for issue in issues) > _URGENT_SHARE * len(issues),
    )


def _keywords(mentions: list[Mention], name: str) -> list[str]:
    counts = Counter(chain.from_iterable(set(mention.clause.terms) for mention in mentions))
    used, keywords = set(name.split()), list[str]()
    for term in sorted(counts, key=lambda term: (-counts[term] * (1.5 if " " in term else 1), term))[:20]:
        if counts[term] > 1 and used.isdisjoint(term.split()):
            keywords.append(term)
            used.update(term.split())
    return keywords[:4]


def typical(mentions: Sequence[Mention], most: int = QUOTES_FOR_EACH_THEME) -> Iterator[Mention]:
    """Different comments, in the proportions of their stances, so that the quotes do not pick a side."""
    sample = mentions[:: len(mentions) // 2000 + 1]
    common = Counter(chain.from_iterable(set(mention.clause.terms) for mention in sample))

    def fit(mention: Mention) -> tuple[bool, float]:
        terms = mention.clause.terms
        shared = sum(common[term] for term in terms) / (len(terms) + 2)
        return 20 <= len(mention.response.comment) <= _QUOTE_CHARACTERS, shared

    waiting: dict[Stance, list[Mention]] = defaultdict(list)
    for mention in sorted(sample, key=fit):
        waiting[mention.stance].append(mention)
    sizes = {side: len(group) for side, group in waiting.items()}
    given, said = Counter[Stance](), set[str]()
    while len(said) < most and (sides := [side for side in Stance if waiting[side]]):
        side = max(
            sides,
            key=lambda stance: sizes[stance] / (given[stance] + 0.5) / (3 if stance is Stance.REMARK else 1),
        )
        mention = waiting[side].pop()
        if (words := re.sub(r"\W", "", mention.clause.text.lower())) not in said:
            said.add(words)
            given[side] += 1
            yield mention
