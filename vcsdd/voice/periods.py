"""The latest period against the one before it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from vcsdd.voice.responses import Response
from vcsdd.voice.scales import Scale
from vcsdd.voice.scores import ScoreSummary, summarise
from vcsdd.voice.themes import Theme, mentions_of

PERIODS: dict[str, Callable[[date], str]] = {
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year}-{day.month:02}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
_HISTORY = 12
_Z_90 = 1.645


@dataclass(frozen=True)
class PeriodChange:
    """`trends` says up, down or stable for each theme. With earlier files, the labels are empty."""

    label: str
    previous_label: str
    current: ScoreSummary
    previous: ScoreSummary
    trends: dict[str, str]
    history: dict[str, ScoreSummary]

    @property
    def nps_change(self) -> float | None:
        return (
            self.current.nps.score - self.previous.nps.score
            if self.current.nps and self.previous.nps
            else None
        )

    @property
    def nps_moved(self) -> bool:
        """Whether the change is beyond its own margin of error."""
        now, before = self.current.nps, self.previous.nps
        return bool(now and before and abs(now.score - before.score) > math.hypot(now.margin, before.margin))


def by_date(
    responses: Sequence[Response], period: str, themes: list[Theme], csat: Scale
) -> PeriodChange | None:
    """Compare the two latest periods that have responses. None if there are fewer."""
    labels = {day: PERIODS[period](day) for day in {response.day for response in responses} if day}
    grouped = defaultdict(list)
    for response in responses:
        if response.day:
            grouped[labels[response.day]].append(response)
    if len(grouped) < 2:
        return None
    history = {label: summarise(grouped[label], csat) for label in sorted(grouped)[-_HISTORY:]}
    *_, before, latest = history
    trends = _trends(themes, grouped[latest], grouped[before])
    return PeriodChange(latest, before, history[latest], history[before], trends, history)


def by_files(
    responses: Sequence[Response], earlier: Sequence[Response], themes: list[Theme], csat: Scale
) -> PeriodChange:
    """Compare all the responses with those of the earlier exports."""
    return PeriodChange(
        "", "", summarise(responses, csat), summarise(earlier, csat), _trends(themes, responses, earlier), {}
    )


def _trends(themes: list[Theme], now: Sequence[Response], before: Sequence[Response]) -> dict[str, str]:
    """A theme moves when its share of the comments changes by more than chance would explain."""
    totals = [sum(1 for response in group if response.clauses) for group in (now, before)]
    if not all(totals):
        return {}
    mentions = [mentions_of(group) for group in (now, before)]
    trends = {}
    for theme in themes:
        counts = [len(found[theme.key]) for found in mentions]
        pooled = sum(counts) / sum(totals)
        noise = _Z_90 * math.sqrt(pooled * (1 - pooled) * (1 / totals[0] + 1 / totals[1]))
        change = counts[0] / totals[0] - counts[1] / totals[1]
        trends[theme.id] = (
            "stable" if abs(change) <= noise or max(counts) < 3 else "up" if change > 0 else "down"
        )
    return trends
