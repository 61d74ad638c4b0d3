"""What to do next: whom to answer, and what to hand to whoever keeps customers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vcsdd.voice.language import Reader, tone_of
from vcsdd.voice.periods import PeriodChange
from vcsdd.voice.priority import revenue_of
from vcsdd.voice.responses import Response
from vcsdd.voice.scores import ScoreSummary
from vcsdd.voice.taxonomy import Stance, may_leave
from vcsdd.voice.themes import Mention, Quote, Theme, typical

_REPLY_KINDS = ("bug", "negative", "request", "praise")
_DRAFTS_OF_EACH_KIND = 2
_POINTS_WORSE = 5


@dataclass(frozen=True)
class DraftReply:
    kind: str
    theme: Theme
    quote: Quote


@dataclass(frozen=True)
class Retention:
    """`revenue` is that of the unhappy who have not left. `segments` gives each one's percent negative."""

    risk: str
    detractors: int
    leaving: int
    revenue: float
    segments: dict[str, float]
    themes: list[Theme]


def choose_replies(themes: Sequence[Theme]) -> list[DraftReply]:
    """For the leading themes, a typical comment of each kind to answer."""
    replies: dict[str, list[DraftReply]] = {kind: [] for kind in _REPLY_KINDS}
    answered = set()
    for theme in themes:
        by_kind = defaultdict(list)
        for mention in theme.mentions[:500]:
            if mention.response.comment not in answered:
                by_kind[_reply_kind(mention)].append(mention)
        for kind, drafts in replies.items():
            if len(drafts) < _DRAFTS_OF_EACH_KIND:
                for mention in typical(by_kind[kind], 1):
                    drafts.append(DraftReply(kind, theme, mention.quote()))
                    answered.add(mention.response.comment)
    return [reply for drafts in replies.values() for reply in drafts]


def _reply_kind(mention: Mention) -> str | None:
    if mention.stance is Stance.COMPLAINT:
        # An apology for praise is worse than no draft, so the score and the whole comment must both agree.
        if mention.response.sentiment == 1 or Reader.sentiment(tone_of(mention.response.clauses)) >= 0:
            return None
        return "bug" if "fault:bug" in mention.clause.tags else "negative"
    if mention.stance is Stance.PRAISE:
        # Someone who also complains needs more than thanks.
        content = all(clause.tone >= 0 and not clause.wants for clause in mention.response.clauses)
        return "praise" if content and mention.response.sentiment == 1 else None
    return "request" if mention.stance is Stance.REQUEST else None


def assess_retention(
    responses: Sequence[Response],
    summary: ScoreSummary,
    change: PeriodChange | None,
    segments: dict[str, ScoreSummary],
    themes: Sequence[Theme],
) -> Retention | None:
    """Judge the risk of losing customers. None if no response shows a sentiment."""
    if summary.sentiment is None:
        return None
    leaving = sum(map(may_leave, responses))
    negative, talking_of_leaving = summary.percent_feeling(-1), 100 * leaving / summary.responses
    fell = bool(change and change.nps_moved and (change.nps_change or 0) < 0)
    if fell or negative >= 40 or talking_of_leaving >= 5 or (summary.nps and summary.nps.score < 0):
        risk = "high"
    else:
        risk = "medium" if negative >= 20 or talking_of_leaving >= 1 else "low"
    shares = {
        name: segment.percent_feeling(-1) for name, segment in segments.items() if segment.responses >= 3
    }
    return Retention(
        risk=risk,
        detractors=summary.nps.people(-1) if summary.nps else 0,
        leaving=leaving,
        revenue=revenue_of(
            response for response in responses if response.sentiment == -1 and not response.reason
        ),
        segments={
            name: shares[name]
            for name in sorted(shares, key=lambda name: -shares[name])
            if shares[name] >= negative + _POINTS_WORSE
        },
        themes=[theme for theme in themes if any(map(_is_unhappy_complaint, theme.mentions))][:3],
    )


def _is_unhappy_complaint(mention: Mention) -> bool:
    return mention.stance is Stance.COMPLAINT and mention.response.sentiment == -1
