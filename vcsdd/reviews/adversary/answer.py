"""The shape of a reviewer's answer. Its keys are the plugin's, in any letter case."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from vcsdd.pipeline.routing import CATEGORIES, ROUTABLE
from vcsdd.reviews.reading.words import normalised_key, severity_of
from vcsdd.workspace.config import category_name

MAX_FINDINGS = 500
MAX_TEXT_CHARACTERS = 20_000
_OTHER_NAMES = {"verdict": "overallverdict", "findingid": "id", "path": "filepath", "lines": "linerange"}


def _text(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"it is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return value.strip() if isinstance(value, str) else value


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


def _severity(value: Any) -> Any:
    known = severity_of(str(value))
    return known.value if known else value


def _category(value: Any) -> str:
    if (name := category_name(str(value))) not in CATEGORIES:
        raise ValueError(f"it must be one of {', '.join(CATEGORIES)}")
    return name


def _route(value: Any) -> str:
    name = str(value).strip().lower()
    if name and name not in ROUTABLE:
        raise ValueError(f"it must be empty, or one of {', '.join(ROUTABLE)}")
    return name


Text = Annotated[str, BeforeValidator(_text)]
Id = Annotated[str, BeforeValidator(_upper)]


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True, alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        """Null means not given. Keys that vcsdd works out itself, such as `dimension`, are passed over."""
        if not isinstance(data, dict):
            return data
        known = {name.replace("_", ""): to_camel(name) for name in cls.model_fields}
        tidied = {}
        for written, value in data.items():
            key = normalised_key(written)
            if value is not None and (name := known.get(_OTHER_NAMES.get(key, key))):
                if name in tidied:
                    raise ValueError(f"{name} is given twice")
                tidied[name] = value
        return tidied


class QuotedPlace(_Shape):
    file_path: Text = ""
    line_range: Text = ""
    snippet: Text = ""


class RaisedFinding(_Shape):
    description: Text
    evidence: QuotedPlace = Field(default_factory=QuotedPlace)
    category: Annotated[str, BeforeValidator(_category)] = Field(json_schema_extra={"enum": [*CATEGORIES]})
    severity: Annotated[Literal["critical", "high", "medium", "low"], BeforeValidator(_severity)]
    suggested_fix: Text = ""
    route_to_phase: Annotated[str, BeforeValidator(_route)] = Field(
        default="", json_schema_extra={"enum": ["", *(phase.value for phase in ROUTABLE)]}
    )


class Revisited(_Shape):
    id: Id
    reason: Text = ""
    fixed: bool


class Graded(_Shape):
    id: Id
    reason: Text = ""
    met: bool


# Servers write keys in this order, so the verdict comes after its reasons.
class AdversaryAnswer(_Shape):
    previous_findings: list[Revisited] = []
    criteria: list[Graded] = []
    findings: list[RaisedFinding] = []
    summary: Text = ""
    overall_verdict: Annotated[Literal["PASS", "FAIL"], BeforeValidator(_upper)]

    @model_validator(mode="before")
    @classmethod
    def _no_findings_elsewhere(cls, data: Any) -> Any:
        """Passing over an unknown key is harmless, unless findings stand under it."""
        for written, value in data.items() if isinstance(data, dict) else ():
            is_known = normalised_key(written) in ("findings", "previousfindings", "criteria")
            if not is_known and _holds_finding(value):
                raise ValueError(f"what stands under `{written}` belongs under `findings`")
        return data


class RecordedReview(AdversaryAnswer):
    request_id: Text = ""


def _holds_finding(value: Any) -> bool:
    if isinstance(value, dict):
        return "severity" in map(normalised_key, value) or any(map(_holds_finding, value.values()))
    return isinstance(value, list) and any(map(_holds_finding, value))
