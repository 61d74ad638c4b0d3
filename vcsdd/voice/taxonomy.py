"""One set of tags for every channel: a clause's stance, and a response's categories and stage."""

from enum import StrEnum

from vcsdd.voice.language import Clause, Reader
from vcsdd.voice.responses import Response

_PLAIN_COMPLAINT = -1.2
_FAULTS = {f"fault:{name}": name for name in ("bug", "performance", "ux", "feature")}
_SUBJECTS = {
    "topic:price": "pricing",
    "topic:billing": "pricing",
    "topic:support": "support",
    "topic:documentation": "content",
}
# What respondents call their own feedback, in the widget or a ticket form.
_OWN_TYPES = {
    **dict.fromkeys(("bug", "bug report", "incident", "problem", "バグ報告", "不具合"), "bug"),
    **dict.fromkeys(
        ("feature", "feature request", "improvement", "機能リクエスト", "改善提案", "要望"), "feature"
    ),
    **dict.fromkeys(("praise", "良かった点"), "praise"),
}


class Stance(StrEnum):
    """What a writer is doing in one clause."""

    COMPLAINT = "complaint"
    REQUEST = "request"
    PRAISE = "praise"
    REMARK = "remark"


_OWN_STANCES = {"bug": Stance.COMPLAINT, "feature": Stance.REQUEST, "praise": Stance.PRAISE}


def stance(clause: Clause, response: Response) -> Stance:
    """A promoter can still complain, so the words come first. Where they do not lean, the respondent does."""
    lean = Reader.sentiment(clause.tone)
    # From a happy customer, a faint lean is more often a misreading than a complaint.
    if lean < 0 and (response.sentiment != 1 or clause.tone <= _PLAIN_COMPLAINT):
        return Stance.COMPLAINT
    if clause.wants:
        return Stance.REQUEST
    if lean > 0:
        return Stance.PRAISE
    if response.type and (own := _OWN_TYPES.get(response.type.lower())):
        return _OWN_STANCES[own]
    if "fault:feature" in clause.tags:
        return Stance.REQUEST
    is_unhappy = response.sentiment == -1 and (response.scores or response.reason)
    if is_unhappy or ("fault:bug" in clause.tags and response.sentiment != 1):
        return Stance.COMPLAINT
    return Stance.REMARK


def clause_categories(clause: Clause, taken: Stance) -> list[str]:
    """The categories of a clause, given the stance that it takes."""
    if taken is Stance.PRAISE:
        return ["praise"]
    found = [_SUBJECTS[tag] for tag in clause.tags if tag in _SUBJECTS]
    if taken is not Stance.REMARK:
        found += (_FAULTS[tag] for tag in clause.tags if tag in _FAULTS)
    return found or (["feature"] if taken is Stance.REQUEST else [])


def categories(response: Response) -> set[str]:
    """The categories of a whole response, or `other` if it has none."""
    found = {
        name for clause in response.clauses for name in clause_categories(clause, stance(clause, response))
    }
    if own := _OWN_TYPES.get(response.type.lower()):
        found.add(own)
    if response.sentiment == -1:
        found.discard("praise")
    return found or {"other"}


def may_leave(response: Response) -> bool:
    """Whether someone who is still a customer talks of going."""
    signals = (clause.tags for clause in response.volunteered if "signal:in_use" not in clause.tags)
    is_leaving = any("signal:leaving" in tags for tags in signals)
    return is_leaving and not response.reason and response.sentiment != 1


def journey_stage(response: Response) -> str:
    """The stage that the export gives, or else the one that the response suggests."""
    if response.stage:
        return response.stage.lower()
    if response.reason:
        return "churned"
    if (response.scores and response.sentiment == -1) or may_leave(response):
        return "at-risk"
    touchpoint = response.touchpoint.lower()
    return "onboarding" if "onboarding" in touchpoint or "オンボーディング" in touchpoint else "active"
