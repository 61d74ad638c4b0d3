"""`acceptance.yaml`: the checks that say whether a spec is met."""

import logging
import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from vcsdd.codebase.hollow_commands import cannot_fail
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.evidence import LIKENESS_DIGITS
from vcsdd.pipeline.text import digest
from vcsdd.workspace.config import category_name
from vcsdd.workspace.files import read_yaml, shown
from vcsdd.workspace.settings import Typed, validated

MAX_CHECKS = 1000
FILE_NAME = "acceptance.yaml"
_YAML_ONLY_ESCAPES = {"\x85": r"\N", "\xa0": r"\_", "\u2028": r"\L", "\u2029": r"\P"}

logger = logging.getLogger(__name__)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | dict) else [value]


def _as_words(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else _as_list(value)


def _trimmed(words: list[str]) -> list[str]:
    return [word.strip() for word in words if word.strip()]


def _project_paths(paths: list[str]) -> list[str]:
    tidied = [path.replace("\\", "/").removeprefix("./") or "." for path in _trimmed(paths)]
    for path in tidied:
        if PureWindowsPath(path).anchor or ".." in path.split("/") or "\0" in path:
            raise ValueError(f"{path} is not inside the project; give a path from the project's folder")
    return tidied


def _as_typed(text: str) -> str:
    r"""Between double quotes, YAML and JSON take the backslashes of a regular expression for their own.

    Most such escapes mean the same either way. `\b` does not, and no source holds a backspace.
    """
    for character, escape in _YAML_ONLY_ESCAPES.items():
        if character in text:
            raise ValueError(f"YAML has read `{escape}` as the character {character!a}; use single quotes")
    return text.replace("\b", r"\b")


_Pattern = Annotated[str, Field(min_length=1), AfterValidator(_as_typed)]
_Words = Annotated[list[str], BeforeValidator(_as_words), AfterValidator(_trimmed)]
_Paths = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_project_paths)]


class Check(Typed):
    """One check. Its `type` says which of `command`, `paths`, `glob` and `patterns` it needs."""

    # Other tools write this file too, so a key that vcsdd does not know is a warning.
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    id: str = Field(default="", description="Unique in the file. Default: made from the name.")
    name: str = Field(default="", description="What the check shows. Default: the id.")
    description: str = ""
    type: Literal["command", "files_exist", "pattern_present", "pattern_absent"] = "command"
    required: bool = Field(default=True, description="Whether a failure fails the run.")
    tags: _Words = Field(default=[])
    requirements: _Words = Field(default=[], description="Ids of the requirements that it verifies.")
    category: str | None = Field(default=None, description="The finding category that routes a failure.")
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False, description="In seconds.")
    command: str = Field(default="", description="Runs in the project. {junit} stands for a report file.")
    paths: _Paths = Field(default=[])
    glob: _Paths = Field(default=[])
    patterns: Annotated[list[_Pattern], BeforeValidator(_as_list)] = Field(
        default=[], description="Regular expressions, matched without regard to case."
    )

    @field_validator("type", "category", mode="before")
    @classmethod
    def _one_spelling(cls, value: Any) -> Any:
        return category_name(value) if isinstance(value, str) else value

    @field_validator("command", mode="before")
    @classmethod
    def _shell_text(cls, value: Any) -> Any:
        if isinstance(value, str) and "\0" in value:
            raise ValueError("a command cannot hold a NUL character")
        if isinstance(value, str):
            return value.replace("\b", r"\b")
        # YAML reads the commands `true` and `false` as booleans.
        return str(value).lower() if isinstance(value, bool) else value

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs: dict[str, object] = {"glob": self.glob or self.paths, "patterns": self.patterns}
        if self.type == "command":
            needs = {"command": self.command}
        elif self.type == "files_exist":
            needs = {"paths": self.paths or self.glob}
        for key, value in needs.items():
            if not value:
                raise ValueError(" ".join([f"a {self.type} check needs `{key}`.", *self.unknown_keys()]))
        self.name = self.name or self.id or self.command.partition("\n")[0]
        self.id = self.id or "-".join(re.findall(r"\w+", self.name.lower()))[:80]
        if not self.id:
            raise ValueError("give it an `id`")
        return self

    @property
    def demand(self) -> dict[str, Any]:
        """What it asks, without the words that only describe it."""
        return self.model_dump(exclude={"name", "description", "tags", "requirements"})

    def unknown_keys(self) -> list[str]:
        return [
            f"`{key}` is not a known key. {did_you_mean(key, Check.model_fields)}".strip()
            for key in self.model_extra or ()
        ]

    @property
    def digest(self) -> str:
        """A fingerprint of what it asks, without the words that only describe it."""
        return digest(repr((self.type, self.command.split(), self.paths, self.glob, self.patterns)))[
            :LIKENESS_DIGITS
        ]

    @property
    def is_hollow(self) -> bool:
        """Whether it is a command that cannot fail."""
        return self.type == "command" and cannot_fail(self.command)


class Acceptance(Typed):
    """A spec's acceptance checks."""

    model_config = ConfigDict(extra="allow")

    checks: list[Check] = Field(max_length=MAX_CHECKS)


def load_checks(spec_dir: Path) -> list[Check] | None:
    """The checks in the order written, or None when the folder has no acceptance.yaml."""
    path = spec_dir / FILE_NAME
    if not path.exists():
        _refuse_near_name(spec_dir)
        return None
    checks: dict[str, Check] = {}
    for number, entry in enumerate(_entries(path), 1):
        label = f" ({entry['id']})" if isinstance(entry, dict) and isinstance(entry.get("id"), str) else ""
        origin = f"{shown(path)}: check {number}{label}"
        check = validated(Check, entry, origin)
        if check.id in checks:
            raise InputError(f"{origin}: another check has the id {check.id}.", "Give each its own `id`.")
        for note in check.unknown_keys():
            logger.warning("%s: %s", origin, note)
        checks[check.id] = check
    return list(checks.values())


class _Listing(Typed):
    """The file before its checks are read one by one, so that a message can name the check."""

    model_config = ConfigDict(extra="allow")

    checks: list[Any] = Field(default=[])


def _entries(path: Path) -> list[Any]:
    data = read_yaml(path) or {}
    listing = validated(_Listing, {"checks": data} if isinstance(data, list) else data, shown(path))
    if listing.model_extra and "checks" not in listing.model_fields_set:
        raise InputError(f"{shown(path)} has no `checks`.", "List the checks under that key.")
    if len(listing.checks) > MAX_CHECKS:
        raise InputError(f"{shown(path)} has over the limit of {MAX_CHECKS:,} checks.", "Split the spec.")
    return listing.checks


def _refuse_near_name(spec_dir: Path) -> None:
    for path in spec_dir.glob("*"):
        if path.name != FILE_NAME and path.name.lower() in (FILE_NAME, "acceptance.yml"):
            raise InputError(f"{shown(path)} is not read.", f"Rename it to {FILE_NAME}.")
