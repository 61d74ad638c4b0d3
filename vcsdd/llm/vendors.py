"""The hosted services that vcsdd can reach from a key's name alone."""

from typing import NamedTuple


class Vendor(NamedTuple):
    """`families` start the names of models that only this vendor runs."""

    id: str
    base_url: str
    default_model: str
    families: tuple[str, ...] = ()

    @property
    def key_variable(self) -> str:
        return f"{self.id.upper()}_API_KEY"


OPENAI = Vendor("openai", "https://api.openai.com/v1", "gpt-5.4-mini", ("gpt-", "o1", "o3", "o4"))
VENDORS = (
    OPENAI,
    Vendor("anthropic", "https://api.anthropic.com/v1/", "claude-sonnet-4-6", ("claude-",)),
    # Google retires its numbered models quickly, and moves this name to the current one.
    Vendor("gemini", "https://generativelanguage.googleapis.com/v1beta/openai/", "gemini-flash-latest"),
    Vendor("openrouter", "https://openrouter.ai/api/v1", "openai/gpt-5.4-mini"),
)


def vendor_of_key(variable: str) -> Vendor | None:
    """Find the service that a key's variable belongs to.

    Only the usual name counts: AZURE_OPENAI_API_KEY, for one, is not for OpenAI's own servers.
    """
    return next((vendor for vendor in VENDORS if vendor.key_variable == variable), None)


def vendor_of_model(name: str) -> Vendor | None:
    """Find the service that hosts a model. There is none for open weights, which anyone may host."""
    bare = name.rpartition("/")[2].lower()
    if bare.startswith("gpt-oss"):
        return None
    return next((vendor for vendor in VENDORS if bare.startswith(vendor.families)), None)
