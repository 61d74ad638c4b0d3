"""Ask a model one question, and accept only an answer of the expected shape."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from vcsdd.llm.model import MAX_REPLY_CHARACTERS, Model, ModelError, Priced
from vcsdd.llm.prices import added
from vcsdd.pipeline.text import fenced, one_line, visible
from vcsdd.workspace.config import Config
from vcsdd.workspace.secrets import Secrets, mask_secrets

T = TypeVar("T", bound=BaseModel)
_logger = logging.getLogger(__name__)

# Low on purpose: code takes more tokens than prose, and the estimate guards a budget.
_BYTES_PER_TOKEN = 3
_QUOTED_REPLY_CHARACTERS = 8000
_OBJECT_START = re.compile(r'\{\s*["}]')
_NOT_ENFORCED = frozenset({"default", "title"})


@dataclass(frozen=True)
class Answer(Generic[T]):
    """`cost` is in USD, a repair included, or None when it is unknown."""

    value: T
    cost: float | None


class Unusable(Exception):
    """What is wrong with a reply, in words that the model and the user can both act on."""


def ask(
    model: Model,
    config: Config,
    instructions: str,
    prompt: str,
    shape: type[T],
    check: Callable[[T], None] = lambda _: None,
    spent: float | None = 0.0,
) -> Answer[T]:
    """One call, and one more if the reply does not fit `shape` or `check` finds it Unusable.

    Every failure is a ModelError. What was `spent` before counts toward the limit, and is part of the cost.
    """
    schema = strict(shape.model_json_schema())
    # Some servers ignore the schema in a request, and others enforce it without showing it to the model.
    instructions += (
        "\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n"
        + json.dumps(schema, separators=(",", ":"), ensure_ascii=False)
    )
    instructions, question = _sendable(instructions, config), prompt
    for is_repair in (False, True):
        question = _sendable(question, config)
        try:
            _check_budget(model, config, instructions + question, spent or 0.0)
            reply = model.complete(instructions, question, schema)
        except ModelError as error:
            error.cost = added(spent, error.cost)
            raise
        spent = added(spent, reply.cost)
        try:
            value = read_reply(reply.text, shape, config)
            check(value)
            return Answer(value, spent)
        except Unusable as unusable:
            problem = str(unusable)
        if not is_repair:
            _logger.info("The reply of %s was not usable (%s); asking once more.", model.name, problem)
            question = _repair_prompt(prompt, reply.text, problem)
    message = f"The reply of {model.name} was not usable, even after one repair attempt: {problem}."
    raise ModelError(message, "Try again, or use a stronger model.", spent)


def _sendable(text: str, config: Config) -> str:
    return visible(mask_secrets(text, config.secrets))


def _check_budget(model: Model, config: Config, text: str, spent: float) -> None:
    if not isinstance(model, Priced):
        return
    most = model.price(len(text.encode()) // _BYTES_PER_TOKEN, config.llm.max_reply_tokens)
    limit = config.llm.max_cost_per_spec
    if most is not None and spent + most > limit:
        problem = (
            f"Asking {model.name} could cost up to ${spent + most:.4f}, "
            f"over `llm.max_cost_per_spec` (${limit:g}), so the call was not made."
        )
        raise ModelError(problem, "Raise the limit, lower `llm.max_reply_tokens`, or use a cheaper model.")


def _repair_prompt(prompt: str, reply: str, problem: str) -> str:
    return (
        f"{prompt}\n\n# Your last reply\n\n{fenced(reply[:_QUOTED_REPLY_CHARACTERS])}\n\n"
        f"It could not be used: {problem}. Reply again, with only the corrected JSON object."
    )


def read_reply(text: str, shape: type[T], config: Config) -> T:
    """The JSON object in the text, with secrets masked. Raises Unusable."""
    if not text.strip():
        raise Unusable("it is empty")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise Unusable(f"it is over the limit of {MAX_REPLY_CHARACTERS:,} characters")
    try:
        data = _masked(_json_object(text), config.secrets)
    except RecursionError:
        raise Unusable("it nests too deeply") from None
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, entry['loc'])) or 'it'}: {entry['msg']}" for entry in error.errors()[:5]
        )
        raise Unusable(one_line("; ".join(faults), 400)) from None


def _json_object(text: str) -> Any:
    """The longest JSON object in the text: models wrap theirs in fences, prose and thinking aloud."""
    if text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    found, length, position, fault = None, 0, 0, "it is not a JSON object"
    for start in _OBJECT_START.finditer(text):
        if start.start() < position:
            continue
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # What follows is the inside of a broken object, and must not pass for the answer.
            fault = f"it is not valid JSON ({error.msg}, line {error.lineno})"
            if error.pos - start.start() > length:
                found = None
            break
        except ValueError:
            break
        if position - start.start() > length:
            found, length = value, position - start.start()
    if found is None:
        raise Unusable(fault)
    if length < len(text.strip()):
        _logger.info("The reply wrapped its JSON in a fence or in prose; the JSON was taken out of it.")
    return found


def _masked(value: Any, secrets: Secrets) -> Any:
    """An agent's CLI can read files of its own accord, so a reply can hold what the prompt did not."""
    if isinstance(value, str):
        return visible(mask_secrets(value, secrets))
    if isinstance(value, list):
        return [_masked(entry, secrets) for entry in value]
    if isinstance(value, dict):
        return {key: _masked(entry, secrets) for key, entry in value.items()}
    return value


def strict(schema: dict[str, Any]) -> dict[str, Any]:
    """Every field required, no other field allowed, and nothing beside a reference."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    narrowed = {key: value for key, value in schema.items() if key not in _NOT_ENFORCED}
    for key in ("$defs", "properties"):
        if key in schema:
            narrowed[key] = {name: strict(child) for name, child in schema[key].items()}
    if "anyOf" in schema:
        narrowed["anyOf"] = [strict(child) for child in schema["anyOf"]]
    if "items" in schema:
        narrowed["items"] = strict(schema["items"])
    if "properties" in schema:
        narrowed |= {"required": list(schema["properties"]), "additionalProperties": False}
    return narrowed
