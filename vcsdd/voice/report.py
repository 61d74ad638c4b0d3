"""Everything that `vcsdd voice` has to say about a set of exports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from operator import attrgetter

from vcsdd.voice import periods
from vcsdd.voice.exits import Exits, find_exits
from vcsdd.voice.follow_up import DraftReply, Retention, assess_retention, choose_replies
from vcsdd.voice.language import Reader
from vcsdd.voice.responses import Export, Response
from vcsdd.voice.scales import Scale
from vcsdd.voice.scores import Summary, summarise
from vcsdd.voice.taxonomy import categories, journey_stage
from vcsdd.voice.themes import Theme, find_themes

MAX_GROUPS = 20
_BREAKDOWNS: dict[str, Callable[[Response], str]] = {
    "channels": attrgetter("channel"),
    "segments": attrgetter("segment"),
    "touchpoints": attrgetter("touchpoint"),
    "stages": journey_stage,
}


@dataclass(frozen=True)
class Group:
    """One segment, channel, touchpoint or journey stage. With no name, it holds all the smallest ones."""

    name: str
    summary: Summary
    top_issue: Theme | None


@dataclass
class VoiceReport:
    """`earlier` are the exports given for the previous period. `analyzer` is `rules` or a model's name."""

    exports: list[Export]
    earlier: list[Export]
    span: tuple[date, date] | None
    summary: Summary
    categories: Counter[str]
    themes: list[Theme]
    breakdowns: dict[str, list[Group]]
    exits: Exits | None
    change: periods.PeriodChange | None
    replies: list[DraftReply]
    retention: Retention | None
    has_revenue: bool
    analyzer: str = "rules"
    cost: float | None = 0.0

    @property
    def issues(self) -> list[Theme]:
        return [theme for theme in self.themes if theme.raised_by]

    @property
    def not_counted(self) -> int:
        return sum(len(rows) for export in self.exports for rows in export.not_counted.values())


def analyse(exports: list[Export], earlier: list[Export], period: str, reader: Reader) -> VoiceReport:
    responses = [response for export in exports for response in export.responses]
    csat = Scale.CSAT if any(Scale.CSAT in response.scores for response in responses) else Scale.STARS
    summary = summarise(responses, csat)
    themes = find_themes(responses, _product_words(exports, reader), reader)
    before = [response for export in earlier for response in export.responses]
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
        breakdowns=breakdowns,
        exits=find_exits(responses, reader),
        change=change,
        replies=choose_replies(themes),
        retention=assess_retention(responses, summary, change, segments, themes),
        has_revenue=any(response.revenue is not None for response in responses),
    )


def _product_words(exports: list[Export], reader: Reader) -> set[str]:
    """The capitalised names in the questions: people repeat them in answers on every subject."""
    headings = {column.heading for export in exports for column in export.columns}
    names = " , ".join(word for heading in headings for word in heading.split()[1:] if word[0].isupper())
    return {term for clause in reader.read(names).clauses for term in clause.terms}


def _groups(
    responses: Sequence[Response], key: Callable[[Response], str], themes: list[Theme], csat: Scale
) -> list[Group]:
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

    groups = [Group(name, summarise(people, csat), top_issue(name)) for name, people in members.items()]
    return sorted(groups, key=lambda group: (not group.name, -group.summary.responses, group.name))
