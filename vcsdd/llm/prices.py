"""What a call costs, from the prices that genai-prices bundles. Nothing here opens a socket."""

from contextlib import suppress
from urllib.parse import urlsplit

from vcsdd.llm.vendors import vendor_of_model


def price(model: str, base_url: str, input_tokens: int, output_tokens: int, cached: int = 0) -> float | None:
    """Work out what a call costs in USD. The result is None if the price is unknown.

    Behind a gateway, a model that only its vendor runs is taken at the vendor's price. Any other name proves
    nothing: a self-hosted model is not billed as its namesake is.
    """
    vendor = vendor_of_model(model)
    # No priced service speaks plain HTTP, so a local model need not wait for the price list to load.
    if vendor is None and urlsplit(base_url).scheme != "https":
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=min(cached, input_tokens)
    )
    with suppress(LookupError):
        return float(calc_price(usage, model, provider_api_url=base_url).total_price)
    if vendor:
        with suppress(LookupError):
            return float(calc_price(usage, model.rpartition("/")[2], provider_id=vendor.id).total_price)
    return None


def amount(value: object) -> float | None:
    """A count or a cost that a server reported, if it is one."""
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None


def added(first: float | None, second: float | None) -> float | None:
    """A sum with an unknown part is unknown."""
    return None if first is None or second is None else first + second
