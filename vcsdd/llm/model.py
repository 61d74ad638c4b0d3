"""What vcsdd needs from a model, and how a call can fail."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from vcsdd.pipeline.errors import VcsddError

MAX_REPLY_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True)
class Reply:
    """`cost` is in USD, or None when it is unknown."""

    text: str
    cost: float | None = None


class Model(Protocol):
    """One question in, one reply out. vcsdd masks secrets before the call and validates the reply."""

    @property
    def name(self) -> str:
        """Shown to the user. Saved analyses are kept apart by it."""

    def complete(self, instructions: str, prompt: str, schema: dict[str, Any]) -> Reply:
        """Answer with JSON that fits `schema`, which `instructions` also holds, or raise `ModelError`."""


@runtime_checkable
class Priced(Protocol):
    """A model that can say what a call would cost before it is made."""

    def price(self, input_tokens: int, output_tokens: int) -> float | None: ...


class ModelError(VcsddError):
    """The model gave no usable answer. `cost` is what the attempt cost all the same: None if unknown."""

    code = "model"

    def __init__(self, message: str, fix: str = "", cost: float | None = 0.0) -> None:
        super().__init__(message, fix)
        self.cost = cost


class ModelTimeout(ModelError):
    """The model did not answer within `llm.timeout`."""

    code = "model_timeout"
