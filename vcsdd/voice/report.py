"""Everything that `vcsdd voice` has to say about a set of exports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING

from vcsdd.voice import periods
from vcsdd.voice.exits import Exits, find_exits
from vcsdd.voice.follow_up import DraftReply, Retention, assess_retention, choose_replies
from vcsdd.voice.language import Reader
from vcsdd.voice.lexicon import lexicon
from vcsdd.voice.phrases import PhraseFinder, Sides, group_by_words
from vcsdd.voice.responses import Export, Response
from vcsdd.voice.scales import Scale
from vcsdd.voice.scores import ScoreSummary, summarise
from vcsdd.voice.taxonomy import categories, journey_stage
from vcsdd.voice.themes import Theme, every_mention, find_themes

if TYPE_CHECKING:
    from vcsdd.voice.meaning import MeaningReader

MAX_GROUPS = 20
_BREAKDOWNS: dict[str, Callable[[Response], str]] = {
    "channels": attrgetter("channel"),
    "segments": attrgetter("segment"),
    "touchpoints": attrgetter("touchpoint"),
    "stages": journey_stage,
}


@dataclass(frozen=True)
class Breakdown:
    """One segment, channel, touchpoint or journey stage. With no name, it holds all the smallest ones."""

    name: str
    summary: ScoreSummary
    top_issue: Theme | None


@dataclass
class VoiceReport:
    """What the renderers show.

    `earlier` are the exports given for the previous period. `without_theme` counts the responses that
    complain or ask, and belong to no issue. `read_by_model` counts the comments that `embedding_model`
    read, and `why_by_words` is a code for why it did not read the others. `analyzer` is `rules` or the name
    of a chat model.
    """

    exports: list[Export]
    earlier: list[Export]
    span: tuple[date, date] | None
    summary: ScoreSummary
    categories: Counter[str]
    themes: list[Theme]
    without_theme: int
    read_by_model: int
    breakdowns: dict[str, list[Breakdown]]
    exits: Exits | None
    change: periods.PeriodChange | None
    replies: list[DraftReply]
    retention: Retention | None
    has_revenue: bool
    embedding_model: str = ""
    why_by_words: str = ""
    analyzer: str = "rules"
    cost: float | None = 0.0

    @property
    def issues(self) -> list[Theme]:
        """The themes that somebody complains of or asks for, the most pressing first."""
        return [theme for theme in self.themes if theme.raised_by]

    @property
    def not_counted(self) -> int:
        return sum(len(rows) for export in self.exports for rows in export.not_counted.values())


def analyse(
    exports: list[Export], earlier: list[Export], period: str, reader: Reader, meaning: "MeaningReader | None"
) -> VoiceReport:
    """Work out every section of the report. `meaning` has already judged the comments that it can read."""
    responses = [response for export in exports for response in export.responses]
    csat = Scale.CSAT if any(Scale.CSAT in response.scores for response in responses) else Scale.STARS
    summary = summarise(responses, csat)
    before = [response for export in earlier for response in export.responses]
    names = {name for export in exports for name in export.names if not lexicon().knows(name)}
    _file_issues(responses, before, names, meaning)
    themes = find_themes(responses, names, reader)
    change = (
        periods.by_files(responses, before, themes, csat)
        if earlier
        else periods.by_date(responses, period, themes, csat)
    )
    breakdowns = {name: _groups(responses, key, themes, csat) for name, key in _BREAKDOWNS.items()}
    segments = {group.name: group.summary for group in breakdowns["segments"] if group.name}
    days = [response.day for response in responses if response.day]
    return VoiceReport(
        exports=exports,
        earlier=earlier,
        span=(min(days), max(days)) if days else None,
        summary=summary,
        categories=Counter(
            chain.from_iterable(sorted(categories(response)) for response in responses if response.clauses)
        ),
        themes=themes,
        without_theme=_count_without_theme(responses, themes),
        read_by_model=sum(response.read_by_model for response in responses),
        breakdowns=breakdowns,
        exits=find_exits(responses, reader),
        change=change,
        replies=choose_replies(themes),
        retention=assess_retention(responses, summary, change, segments, themes),
        has_revenue=any(response.revenue is not None for response in responses),
    )


def _file_issues(
    responses: list[Response], before: list[Response], names: set[str], meaning: "MeaningReader | None"
) -> None:
    """File complaints and requests under phrases: by meaning where the model read them, else by words."""
    by_words, by_meaning = Sides(), Sides()
    for mention in every_mention(responses):
        sides = by_meaning if mention.response.read_by_model else by_words
        (sides.raised if mention.is_issue else sides.rest).append(mention.clause)
    for mention in every_mention(before):
        if mention.is_issue:
            (by_meaning if mention.response.read_by_model else by_words).earlier.append(mention.clause)
    finder = PhraseFinder(names)
    group_by_words(by_words, finder)
    if meaning:
        from vcsdd.voice.grouping import group_by_meaning

        group_by_meaning(by_meaning, finder, meaning)


def _count_without_theme(responses: list[Response], themes: list[Theme]) -> int:
    raisers = {id(mention.response) for mention in every_mention(responses) if mention.is_issue}
    filed = {id(mention.response) for theme in themes for mention in theme.mentions if mention.is_issue}
    return len(raisers - filed)


def _groups(
    responses: Sequence[Response], key: Callable[[Response], str], themes: list[Theme], csat: Scale
) -> list[Breakdown]:
    names = {id(response): key(response) for response in responses}
    largest = {name for name, _ in Counter(filter(None, names.values())).most_common(MAX_GROUPS)}
    members = defaultdict(list)
    for response in responses:
        if name := names[id(response)]:
            members[name if name in largest else ""].append(response)
    raised = [
        Counter([names[id(mention.response)] for mention in theme.mentions if mention.is_issue])
        for theme in themes
    ]

    def top_issue(name: str) -> Theme | None:
        counts = [people[name] for people in raised]
        return themes[counts.index(max(counts))] if name and any(counts) else None

    groups = [Breakdown(name, summarise(people, csat), top_issue(name)) for name, people in members.items()]
    return sorted(groups, key=lambda group: (not group.name, -group.summary.responses, group.name))
