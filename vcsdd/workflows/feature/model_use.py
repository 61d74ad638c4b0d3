"""What a feature's records say of the model calls made for it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from vcsdd.llm.prices import amount
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import JudgedRound
from vcsdd.workspace.files import parse_json, read_bytes, read_json
from vcsdd.workspace.target import Target
from vcsdd.workspace.transaction import MAX_RECORD_BYTES


@dataclass
class ModelUse:
    """`cost` is in USD, and leaves out the `unpriced` calls, whose cost is not on record."""

    purpose: str
    model: str
    calls: int = 0
    unpriced: int = 0
    cost: float = 0.0


def model_use(target: Target, rounds: Sequence[JudgedRound]) -> list[ModelUse]:
    """Total the model calls made for a feature, by purpose and model."""
    uses: dict[tuple[str, str], ModelUse] = {}
    for purpose, record in (*_reviews(target, rounds), *_analyses(target)):
        if isinstance(record, dict) and record.get("model"):
            key, cost = (purpose, str(record["model"])), amount(record.get("cost"))
            use = uses.setdefault(key, ModelUse(*key))
            use.calls += 1
            use.unpriced += cost is None
            use.cost += cost or 0.0
    return list(uses.values())


def _reviews(target: Target, rounds: Sequence[JudgedRound]) -> Iterator[tuple[str, object]]:
    for judged in rounds:
        account = target.workspace.root / judged.review / "reviewer.json"
        if judged.written_by_vcsdd and account.is_file():
            yield f"{judged.kind} review", read_json(account)


def _analyses(target: Target) -> Iterator[tuple[str, object]]:
    history = target.workspace.folder / "history.jsonl"
    for line in read_bytes(history, MAX_RECORD_BYTES).splitlines() if history.is_file() else ():
        # Other tools write to the history too, and `vcsdd validate` reports their damaged lines.
        with suppress(InputError, AttributeError):
            event = parse_json(line, history) if b'"model_analysed"' in line else {}
            if (event.get("event"), event.get("featureName")) == ("model_analysed", target.name):
                yield "analysis", event
