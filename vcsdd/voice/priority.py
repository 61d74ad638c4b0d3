"""How much an issue matters: how many raise it, what they pay, and how they feel."""

from collections.abc import Iterable, Sequence

from vcsdd.voice.responses import Response

_EXTRA_CHANNEL = 0.25


def revenue_of(responses: Iterable[Response]) -> float:
    """What these respondents pay together."""
    return sum(_payments(responses))


def mean_payment(responses: Iterable[Response]) -> float:
    """What a paying customer pays on average."""
    payments = _payments(responses)
    return sum(payments) / (len(payments) or 1)


def _payments(responses: Iterable[Response]) -> list[float]:
    """A customer who wrote several times pays once."""
    paid = {response.customer or id(response): response.revenue for response in responses if response.revenue}
    return list(paid.values())


def priority(raisers: Sequence[Response], average_revenue: float) -> float:
    """(people + their revenue in average paying customers) × (1.5 − sentiment) × channels.

    Revenue adds to the head count. As a multiplier, it would make any number of free users worth nothing.
    """
    if not raisers:
        return 0
    reach = len(raisers) + (revenue_of(raisers) / average_revenue if average_revenue else 0)
    channels = len({response.channel for response in raisers})
    return reach * (1.5 - mean_sentiment(raisers)) * (1 + _EXTRA_CHANNEL * (channels - 1))


def mean_sentiment(responses: Sequence[Response]) -> float:
    """The mean from -1 to 1, where a response with no sentiment counts as 0."""
    return sum(response.sentiment or 0 for response in responses) / len(responses)


def level(score: float, highest: float, is_urgent: bool) -> str:
    """P1, P2 or P3, by how near a priority is to the highest."""
    return "P1" if is_urgent or score >= highest / 2 else "P2" if score >= highest / 5 else "P3"
