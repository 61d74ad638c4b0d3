"""Hold one document to a schema in `schemas/`, and say in plain words what is wrong and how to fix it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from vcsdd.pipeline.text import one_line
from vcsdd.reviews.reading.verdicts import VERDICT
from vcsdd.reviews.reading.words import FINDING, normalised_key, severity_of, verdict_of
from vcsdd.workspace.files import bundled, read_json

MAX_PROBLEMS_PER_FILE = 1000

_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "an object",
    "string": "text",
}
_BOUNDS = {
    "minimum": ("is too small", "Use {} or more."),
    "exclusiveMinimum": ("is too small", "Use more than {}."),
    "maximum": ("is too large", "Use {} or less."),
    "minLength": ("is too short", "Write {} or more characters."),
    "maxLength": ("is too long", "Write at most {} characters."),
    "minItems": ("is too short", "List at least {}."),
    "maxItems": ("is too long", "List at most {}."),
    "const": ("is not allowed", "Use {}."),
    "uniqueItems": ("repeats an item", "List each once."),
}
# People and other tools may add keys of their own to these, and vcsdd keeps them.
_KEEP_CUSTOM_KEYS = ("state", "index")
_ALIASES = {"finding": FINDING, "verdict": VERDICT}


@dataclass(frozen=True, slots=True)
class Problem:
    """`path` is a JSON path such as `$.dimensions[0].name`. `line` is set for a file of JSON lines."""

    file: str
    path: str
    message: str
    fix: str
    line: int | None = None


class Schema:
    """`categories` are a project's own finding categories."""

    def __init__(self, name: str, categories: Iterable[str] = ()) -> None:
        schema = read_json(bundled("schemas") / f"{name}.schema.json")
        if name == "finding":
            known = schema["properties"]["category"]["enum"]
            known += [category for category in categories if category not in known]
        self._aliases = _ALIASES.get(name)
        self._keeps_custom_keys = name in _KEEP_CUSTOM_KEYS
        self._validator = Draft202012Validator(schema)

    def problems(self, document: Any, file: str, line: int | None = None) -> list[Problem]:
        faults = (fault for error in self._validator.iter_errors(document) for fault in self._faults(error))
        # jsonschema may fault one value by several rules, and the first says enough.
        first: dict[str, Problem] = {}
        for place, message, fix in islice(faults, MAX_PROBLEMS_PER_FILE):
            first.setdefault(path := _json_path(place), Problem(file, path, message, fix, line))
        return list(first.values())

    def _faults(self, error: ValidationError) -> Iterator[tuple[Sequence[Any], str, str]]:
        schema: Any = error.schema
        written: Any = error.instance
        if error.validator not in ("required", "additionalProperties"):
            yield error.absolute_path, *_value_fault(error)
            return
        known = schema.get("properties", {})
        unused = [key for key in known if key not in written]
        closed = schema.get("additionalProperties") is False
        meant = {key: self._meant(str(key), unused) for key in written if closed and key not in known}
        if error.validator == "required":
            for key in schema["required"]:
                if key in unused and key not in meant.values():
                    yield [*error.absolute_path, key], "This key is missing.", _addition(known[key])
            return
        for key, name in meant.items():
            if self._keeps_custom_keys and not name:
                continue
            fix = f"Rename it to {name}." if name else "Remove it."
            yield [*error.absolute_path, key], "This key is not known.", fix

    def _meant(self, key: str, unused: list[str]) -> str | None:
        """The documented key that the review reader takes `key` for, or that `key` misspells."""
        aliased = [name for name in unused if self._field(name) == self._field(key)]
        return next(iter(aliased or _near(key, unused)), None)

    def _field(self, key: str) -> str:
        field = self._aliases.field(key) if self._aliases else None
        return "overall" if field == "verdict" else field or normalised_key(key)


def _value_fault(error: ValidationError) -> tuple[str, str]:
    if error.context:
        # Of the forms that a value may take, the one of its own type is what its author meant.
        error = best_match(cause for cause in error.context if cause.validator != "type") or error.context[0]
    schema: Any = error.schema
    wanted: Any = error.validator_value
    value = _quoted(error.instance)
    if "enum" in schema:
        text, allowed = value.strip('"'), schema["enum"]
        meant = [str(word) for word in (text, severity_of(text), verdict_of(text)) if word in allowed]
        return f"{value} is not allowed.", f"Use {_choice(meant[:1] or _near(text, allowed) or allowed)}."
    if error.validator == "type":
        return f"{value} is of the wrong type.", f"Give {_TYPES[wanted]}."
    if error.validator == "pattern":
        like = f"Write it like {_quoted(schema['examples'][0])}." if "examples" in schema else None
        return f"{value} is not in the documented form.", like or f"Make it match {wanted}."
    fault, fix = _BOUNDS.get(str(error.validator), ("does not fit the schema", "Correct it."))
    return f"{value} {fault}.", fix.format(wanted)


def _addition(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return f"Add it, with {_choice(schema['enum'])}."
    return f"Add it, like {_quoted(schema['examples'][0])}." if "examples" in schema else "Add it."


def _choice(values: list[str]) -> str:
    return ("one of " if len(values) > 1 else "") + ", ".join(map(_quoted, values))


def _near(word: str, known: list[str]) -> list[str]:
    """Stricter than a "did you mean", since a fix is given as an instruction."""
    return get_close_matches(word[:100].lower(), known, n=1, cutoff=0.8)


def _quoted(value: Any) -> str:
    if isinstance(value, dict | list):
        return "This object" if isinstance(value, dict) else "This list"
    return one_line(json.dumps(value, ensure_ascii=False, default=str), 60)


def _json_path(parts: Iterable[Any]) -> str:
    return "$" + "".join(f".{part}" if str(part).isidentifier() else f"[{_quoted(part)}]" for part in parts)
