"""NPS, CSAT, CES and sentiment for any group of responses."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from vcsdd.voice.responses import Response
from vcsdd.voice.scales import Scale

CES_TARGET, HIGH_EFFORT_TARGET, LOW_EFFORT_TARGET = 5.5, 20, 60
_GOOD = 30
_BANDS = {70: "world_class", 50: "excellent", _GOOD: "good", 0: "needs_improvement", -100: "critical"}
_Z_95 = 1.96


def rounded(value: float, places: int = 0) -> float:
    """Halves go away from zero, as in a spreadsheet."""
    steps = int(Decimal(repr(value)).scaleb(places).to_integral_value(ROUND_HALF_UP))
    return steps / 10.0**places if places else steps


@dataclass(frozen=True)
class Tally:
    """How many people gave each score."""

    scale: Scale
    counts: Counter[int]

    @property
    def answers(self) -> int:
        return self.counts.total()

    @property
    def mean(self) -> float:
        return sum(score * people for score, people in self.counts.items()) / self.answers

    def people(self, sentiment: int) -> int:
        """With 1 the promoters, the satisfied or those who found it easy; with -1 their opposites."""
        return sum(
            people for score, people in self.counts.items() if self.scale.sentiment(score) == sentiment
        )

    def percent(self, sentiment: int) -> float:
        """The share of the answers that `people` counts."""
        return 100 * self.people(sentiment) / self.answers


class Nps(Tally):
    @property
    def score(self) -> float:
        """The percent of promoters, less the percent of detractors."""
        return 100 * (self.people(1) - self.people(-1)) / self.answers

    @property
    def band(self) -> str:
        """The boldest word that the whole interval bears out, or `unclear` if it may be good or may not."""
        centre = self.score * self.answers / (self.answers + 3)
        lowest, highest = rounded(centre - self.margin), rounded(centre + self.margin)
        if lowest < _GOOD <= highest:
            return "unclear"
        bound = lowest if lowest >= _GOOD else highest
        return next(band for floor, band in _BANDS.items() if bound >= floor)

    @property
    def margin(self) -> float:
        """Half the 95% adjusted Wald interval. Unadjusted, three promoters would give a margin of 0."""
        answers = self.answers + 3
        promoters, detractors = ((self.people(side) + 0.75) / answers for side in (1, -1))
        return 100 * _Z_95 * math.sqrt((promoters + detractors - (promoters - detractors) ** 2) / answers)


class Ces(Tally):
    @property
    def targets_met(self) -> dict[str, bool]:
        return {
            "mean": self.mean >= CES_TARGET,
            "high_effort": self.percent(-1) < HIGH_EFFORT_TARGET,
            "low_effort": self.percent(1) > LOW_EFFORT_TARGET,
        }


@dataclass(frozen=True)
class ScoreSummary:
    """`csat` falls back on star ratings where nobody was asked about satisfaction."""

    responses: int
    comments: int
    nps: Nps | None
    csat: Tally | None
    ces: Ces | None
    stars: Tally | None
    recommend: Tally | None
    sentiments: Counter[int]
    scored: int

    @property
    def sentiment(self) -> float | None:
        """The mean from -1 to 1, or None if no response shows a sentiment."""
        total = self.sentiments.total()
        return (self.sentiments[1] - self.sentiments[-1]) / total if total else None

    def percent_feeling(self, sentiment: int) -> float:
        """The share that has this sentiment, of the responses that show one."""
        return 100 * self.sentiments[sentiment] / (self.sentiments.total() or 1)


def summarise(responses: Sequence[Response], csat_scale: Scale) -> ScoreSummary:
    """Count the scores and sentiments of these responses. `csat_scale` says what stands for CSAT."""
    counts = defaultdict[Scale, Counter[int]](Counter)
    for scale, score in (answer for response in responses for answer in response.scores.items()):
        counts[scale][score] += 1
    tallies = {scale: Tally(scale, given) for scale, given in counts.items()}
    return ScoreSummary(
        responses=len(responses),
        comments=sum(1 for response in responses if response.clauses),
        nps=Nps(Scale.NPS, counts[Scale.NPS]) if counts[Scale.NPS] else None,
        csat=tallies.get(csat_scale),
        ces=Ces(Scale.CES, counts[Scale.CES]) if counts[Scale.CES] else None,
        stars=tallies.get(Scale.STARS),
        recommend=tallies.get(Scale.RECOMMEND),
        sentiments=Counter([response.sentiment for response in responses if response.sentiment is not None]),
        scored=sum(1 for response in responses if response.scores),
    )
