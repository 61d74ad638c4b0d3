"""The base of models for files that people type, and readable messages for what they reject."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from vcsdd.pipeline.errors import InputError, did_you_mean

_Model = TypeVar("_Model", bound=BaseModel)


class Typed(BaseModel):
    """Forgives letter case, dashes and stray spaces in keys, and takes a blank value as not given."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        tidied = {}
        for written, value in data.items():
            key = str(written).strip().lower().replace("-", "_").replace(" ", "_")
            if key not in cls.model_fields and cls.model_config.get("extra") == "forbid":
                hint = did_you_mean(key, cls.model_fields) or f"Known keys: {', '.join(cls.model_fields)}."
                raise ValueError(f"unknown key `{written}`. {hint}")
            if key in tidied:
                raise ValueError(f"`{key}` is given twice; keep one")
            if isinstance(value, str):
                value = value.strip() or None
            if value is not None:
                tidied[key] = value
        return tidied


def validated(model: type[_Model], data: Any, origin: str) -> _Model:
    """Check data against a model. A mismatch raises an InputError that names `origin` and the key."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"] if part != "[key]")
        if first["type"] == "value_error":
            problem = first["msg"].removeprefix("Value error, ")
        elif first["type"] in ("model_type", "dict_type"):
            problem = "expected keys with values"
        elif first["type"] == "missing":
            problem = "this key is required"
        else:
            problem = f"{first['msg']}, not {repr(first['input'])[:60]}"
        ending = "" if problem.endswith((".", "?")) else "."
        raise InputError(f"{origin}: {f'{key}: ' if key else ''}{problem}{ending}") from None
