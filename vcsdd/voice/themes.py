"""Count, rank and quote the themes: topics that most products share, and phrases from these exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath

from vcsdd.pipeline.text import one_line, slug
from vcsdd.voice.language import Clause, Reader
from vcsdd.voice.phrases import FEWEST_WITH_A_PHRASE
from vcsdd.voice.priority import level, mean_payment, mean_sentiment, priority, revenue_of
from vcsdd.voice.responses import Response
from vcsdd.voice.taxonomy import Stance, clause_categories, stance
from vcsdd.workspace.secrets import mask_secrets

QUOTES_FOR_EACH_THEME = 3
_QUOTE_CHARACTERS = 240
_QUOTE_CLAUSES = 3
_URGENT = ("urgent", "critical", "緊急")
# In a large export, every theme has an urgent ticket or two.
_URGENT_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Quote:
    """A comment as it may be shown, with where to find it."""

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
        """Whether its ticket is marked urgent, or it tells of such a thing as lost data."""
        return "signal:urgent" in self.clause.tags or self.response.urgency.lower() in _URGENT

    def quote(self) -> Quote:
        """The whole comment or, if that is long, this clause."""
        response = self.response
        is_short = len(response.comment) <= _QUOTE_CHARACTERS and len(response.clauses) <= _QUOTE_CLAUSES
        text = response.comment if is_short else self.clause.text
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
        """Whether it is built in, and not a phrase from the exports."""
        return self.key.startswith("topic:")

    @property
    def raisers_sentiment(self) -> float:
        return mean_sentiment([mention.response for mention in self.mentions if mention.is_issue])

    @property
    def raised_by(self) -> int:
        """How many responses complain or ask."""
        return self.stances[Stance.COMPLAINT] + self.stances[Stance.REQUEST]


def find_themes(responses: Sequence[Response], names: set[str], reader: Reader) -> list[Theme]:
    """The themes that the clauses are filed under, the most pressing first. `names` are not keywords."""
    is_small = sum(1 for response in responses if response.clauses) < 20
    average_revenue = mean_payment(responses)
    themes = [
        _theme(key, mentions, average_revenue, names, reader)
        for key, mentions in mentions_of(responses).items()
        if key.startswith("topic:") or len(mentions) >= FEWEST_WITH_A_PHRASE
    ]
    themes = [theme for theme in themes if len(theme.mentions) > 1 or theme.is_urgent or is_small]
    themes.sort(key=lambda theme: (-theme.priority, -len(theme.mentions), theme.id))
    for theme in themes:
        theme.level = level(theme.priority, themes[0].priority, theme.is_urgent) if theme.raised_by else None
    return sorted(themes, key=lambda theme: (theme.level is None, theme.level))


def whole_topic(responses: Sequence[Response], topic: str, themes: list[Theme]) -> Theme | None:
    """A built-in topic with all its mentions, including the complaints that were filed under a phrase."""
    key = f"topic:{topic}"
    if not (mentions := mentions_of(responses, by_topic=True)[key]):
        return None
    theme = _theme(key, mentions, mean_payment(responses), set(), Reader())
    theme.level = level(theme.priority, max((other.priority for other in themes), default=0), theme.is_urgent)
    return theme


def mentions_of(responses: Sequence[Response], by_topic: bool = False) -> dict[str, list[Mention]]:
    """Who mentions each theme, by its key. Of one person's clauses, a complaint is what counts."""
    mentions: dict[str, list[Mention]] = defaultdict(list)
    for mention in every_mention(responses):
        for key in mention.clause.issues if mention.is_issue and not by_topic else mention.clause.topics:
            found = mentions[key]
            if not found or found[-1].response is not mention.response:
                found.append(mention)
            elif mention.is_issue and not found[-1].is_issue:
                found[-1] = mention
    return mentions


def every_mention(responses: Sequence[Response]) -> Iterator[Mention]:
    """Each clause of each response, with its stance."""
    for response in responses:
        yield from (Mention(response, clause, stance(clause, response)) for clause in response.clauses)


def _theme(
    key: str, mentions: list[Mention], average_revenue: float, names: set[str], reader: Reader
) -> Theme:
    name = key.removeprefix("topic:")
    issues = [mention for mention in mentions if mention.is_issue]
    raisers = [mention.response for mention in issues]
    telling = issues or mentions
    kinds = Counter(
        chain.from_iterable(clause_categories(mention.clause, mention.stance) for mention in telling)
    )
    return Theme(
        id=slug(name),
        key=key,
        mentions=mentions,
        stances=Counter(mention.stance for mention in mentions),
        channels=Counter(mention.response.channel for mention in mentions),
        category=min(kinds, key=lambda kind: (-kinds[kind], kind), default="other"),
        keywords=[reader.spelled(term) for term in _keywords(telling, names.union(name.split()))],
        quotes=[mention.quote() for mention in typical(telling)],
        sentiment=mean_sentiment([mention.response for mention in mentions]),
        revenue=revenue_of(raisers),
        priority=priority(raisers, average_revenue),
        is_urgent=sum(issue.is_urgent for issue in issues) > _URGENT_SHARE * len(issues),
    )


def _keywords(mentions: list[Mention], left_out: set[str]) -> list[str]:
    counts = Counter(chain.from_iterable(set(mention.clause.terms) for mention in mentions))
    used, keywords = set(left_out), list[str]()
    for term in sorted(counts, key=lambda term: (-counts[term] * (1.5 if " " in term else 1), term))[:20]:
        if counts[term] > 1 and used.isdisjoint(term.split()):
            keywords.append(term)
            used.update(term.split())
    return keywords[:4]


def typical(mentions: Sequence[Mention], most: int = QUOTES_FOR_EACH_THEME) -> Iterator[Mention]:
    """Different comments, in the proportions of their stances, so that the quotes do not pick a side."""
    sample = mentions[:: len(mentions) // 2000 + 1]
    common = Counter(chain.from_iterable(set(mention.clause.terms) for mention in sample))

    def fit(mention: Mention) -> tuple[bool, float, float]:
        terms = mention.clause.terms
        shared = sum(common[term] for term in terms) / (len(terms) + 2)
        return 20 <= len(mention.response.comment) <= _QUOTE_CHARACTERS, mention.clause.fit, shared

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
