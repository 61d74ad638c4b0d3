"""`.vcsdd/config.yaml`, overridden by `VCSDD_*` variables."""

import json
import os
import posixpath
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator

from vcsdd.pipeline.default_paths import SOURCE_PATHS, TEST_PATHS
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.routing import ROUTABLE
from vcsdd.workspace.files import parse_yaml, read_yaml, shown
from vcsdd.workspace.git import file_at
from vcsdd.workspace.secrets import Secrets
from vcsdd.workspace.settings import Typed, validated

SETTINGS_FILES = (".vcsdd/config.yaml", ".intake.yaml")
_DEFAULT_LIMITS = {"1c": 3, "3": 3, "6": 2}
_STRICT_REVIEW_LIMIT = 5


def _as_list(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _as_globs(value: Any) -> Any:
    # A comma between braces belongs to its glob.
    globs = re.split(r",(?![^{]*\})", value) if isinstance(value, str) else value
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        return value
    return [_tidy_glob(glob.strip().replace("\\", "/")) for glob in globs if glob.strip()]


def _tidy_glob(glob: str) -> str:
    """As in `.gitignore`, a slash in front stands for the project, and one at the end for a folder."""
    tidied = posixpath.normpath(glob.strip("/"))
    return "**" if tidied == "." else tidied + "/**" * glob.endswith("/")


Globs = Annotated[list[str], BeforeValidator(_as_globs)]


class LlmConfig(Typed):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    max_retries: int = Field(default=2, ge=0)
    temperature: float | None = Field(default=None, ge=0, le=2)
    # Hidden reasoning counts too. The cost of a call is checked against this many tokens.
    max_reply_tokens: int = Field(default=12_000, ge=1)
    max_cost_per_spec: float = Field(default=0.50, ge=0)
    command: str | None = None

    @field_validator("api_key_env")
    @classmethod
    def _a_name_and_no_key(cls, written: str) -> str:
        """Messages quote the variable's name, so a key pasted here would be printed."""
        name = written.removeprefix("$").strip("{}")
        if not name.isidentifier() or (len(name) > 30 and not (name.isupper() or name.islower())):
            raise ValueError("give the name of a variable, such as OPENAI_API_KEY, and never the key itself")
        return name


class FeedbackConfig(Typed):
    auto_amend_spec: bool = False
    max_suggestions: int = Field(default=10, ge=1)
    include_code_snippets: bool = True
    # Run failed tests a second time, to find the fault and to tell flaky tests.
    locate: bool = True
    # Run a fix in a confined copy before showing it.
    try_fixes: bool = True


class VerificationConfig(Typed):
    timeout_per_check: float = Field(default=120, gt=0, allow_inf_nan=False)


class TestsConfig(Typed):
    command: str | list[str] = "python -m pytest --junitxml={junit}"
    paths: Globs = Field(default=list(TEST_PATHS))
    # The folders in which the command leaves JUnit reports.
    reports: Globs = Field(default=[])
    timeout: float = Field(default=1800, gt=0, allow_inf_nan=False)

    @field_validator("command", mode="before")
    @classmethod
    def _one_or_several(cls, written: Any) -> Any:
        commands = written if isinstance(written, list) else [written]
        if not commands or not all(isinstance(command, str) and command.strip() for command in commands):
            raise ValueError("give a command or a list of commands, and quote one that holds `: `")
        return commands[0].strip() if len(commands) == 1 else [command.strip() for command in commands]

    @property
    def is_command_set(self) -> bool:
        """Whether someone chose the command. The default is only a guess."""
        return "command" in self.model_fields_set

    @property
    def commands(self) -> list[str]:
        """The command of each suite."""
        return [self.command] if isinstance(self.command, str) else self.command

    @property
    def command_text(self) -> str:
        """The setting as one text, which is how the ledger records it and how messages show it."""
        return self.command if isinstance(self.command, str) else json.dumps(self.command, ensure_ascii=False)


class SourceConfig(Typed):
    paths: Globs = Field(default=list(SOURCE_PATHS))


class GatesConfig(Typed):
    # Refuse an untested requirement even where a new test that cites nothing may be its test.
    require_links: bool = True


class GitConfig(Typed):
    # Commit and tag after each move, as `advance --commit` does.
    commit: bool = False


class MutationConfig(Typed):
    enabled: bool = True
    # Source files that are never mutated.
    exclude: Globs = Field(default=[])
    budget: float = Field(default=60, gt=0, allow_inf_nan=False)
    # More folders that confined tests may write to, and whether they may connect to any service.
    writable: Annotated[list[str], BeforeValidator(_as_list)] = Field(default=[])
    network: bool = False
    # A person's consent to run mutants where the system cannot confine them.
    unconfined: bool = False


class VoiceConfig(Typed):
    model: str = "Xenova/all-MiniLM-L6-v2"


class Config(Typed):
    """vcsdd's settings. `Config()` gives the defaults; `Config.load(folder)` reads a project's."""

    # Defaults need no validator, and building one for each section would slow every command.
    llm: LlmConfig = Field(default_factory=LlmConfig.model_construct)
    feedback: FeedbackConfig = Field(default_factory=FeedbackConfig.model_construct)
    verification: VerificationConfig = Field(default_factory=VerificationConfig.model_construct)
    tests: TestsConfig = Field(default_factory=TestsConfig.model_construct)
    source: SourceConfig = Field(default_factory=SourceConfig.model_construct)
    gates: GatesConfig = Field(default_factory=GatesConfig.model_construct)
    git: GitConfig = Field(default_factory=GitConfig.model_construct)
    mutation: MutationConfig = Field(default_factory=MutationConfig.model_construct)
    voice: VoiceConfig = Field(default_factory=VoiceConfig.model_construct)
    limits: dict[str, Annotated[int, Field(ge=1)]] = Field(default={})
    routing: dict[str, Phase] = Field(default={})
    _root: Path | None = None

    @cached_property
    def secrets(self) -> Secrets:
        """What to keep out of output, prompts and records."""
        return Secrets(self.llm.api_key_env, self._root)

    @field_validator("limits", mode="before")
    @classmethod
    def _known_gates(cls, limits: Any) -> Any:
        if not isinstance(limits, dict):
            return limits
        tidied = {str(gate).strip().lower(): rounds for gate, rounds in limits.items()}
        for gate, rounds in tidied.items():
            if gate not in _DEFAULT_LIMITS:
                raise ValueError(f"`{gate}` has no limit; the gates are {', '.join(_DEFAULT_LIMITS)}")
            if not str(rounds).strip().isdecimal() or int(rounds) < 1:
                raise ValueError(f"the limit at {gate} must be a whole number from 1 up, not {rounds!r}")
        return tidied

    @field_validator("routing", mode="before")
    @classmethod
    def _routable_phases(cls, routing: Any) -> Any:
        if not isinstance(routing, dict):
            return routing
        tidied = {category_name(str(name)): str(phase).strip().lower() for name, phase in routing.items()}
        for category, phase in tidied.items():
            if phase not in ROUTABLE:
                raise ValueError(f"{category} must go to one of {', '.join(ROUTABLE)}, not {phase}")
        return tidied

    @classmethod
    def load(cls, project_dir: str | Path = ".", *, with_variables: bool = True) -> Self:
        """Read `.vcsdd/config.yaml`, else `.intake.yaml`, then apply the `VCSDD_*` variables."""
        own, intake = (Path(project_dir, name) for name in SETTINGS_FILES)
        if own.exists():
            config = validated(cls, read_yaml(own) or {}, shown(own))
        elif own.with_suffix(".yml").exists():
            raise InputError(f"{shown(own.with_suffix('.yml'))} is not read.", "Rename it to config.yaml.")
        elif intake.exists():
            config = validated(cls, _from_intake(read_yaml(intake)), shown(intake))
        else:
            config = cls.model_construct()
        return config.in_project(Path(project_dir), with_variables)

    @classmethod
    def at_commit(cls, root: Path, commit: str, *, with_variables: bool = True) -> Self | None:
        """The settings that a commit holds, if it holds any."""
        for name in SETTINGS_FILES:
            if (data := file_at(root, commit, name)) is not None:
                written = parse_yaml(data, Path(name)) or {}
                settings = written if name == SETTINGS_FILES[0] else _from_intake(written)
                return validated(cls, settings, f"{name} at {commit[:12]}").in_project(root, with_variables)
        return None

    def in_project(self, root: Path, with_variables: bool) -> Self:
        """These settings for one project, with the `VCSDD_*` variables over them if that is wanted."""
        config = self
        for variable, section, key in _overrides() if with_variables else ():
            settings = config.model_dump(exclude_unset=True)
            settings.setdefault(section, {})[key] = os.environ[variable]
            config = validated(type(self), settings, variable)
        config._root = root
        return config

    def round_limit(self, kind: ReviewKind, mode: Mode) -> int:
        """How many failed rounds in a row this review may have before a person must decide."""
        if kind is ReviewKind.CONTRACT:
            return 2
        strict_review = kind is ReviewKind.IMPLEMENTATION and mode is Mode.STRICT
        return self.limits.get(
            kind.gate, _STRICT_REVIEW_LIMIT if strict_review else _DEFAULT_LIMITS[kind.gate]
        )


def category_name(written: str) -> str:
    """Normalise a category's name, so that `Spec-Gap` and `spec gap` both mean `spec_gap`."""
    return "_".join(written.lower().replace("-", " ").split())


def _overrides() -> list[tuple[str, str, str]]:
    """Each variable such as VCSDD_LLM_MODEL or VCSDD_LLM__MODEL, with its section and key."""
    found = []
    for variable in sorted(os.environ):
        prefix, _, rest = variable.lower().partition("_")
        section, _, key = rest.partition("_")
        if prefix == "vcsdd" and section in Config.model_fields and key:
            found.append((variable, section, key.lstrip("_")))
    return found


def _from_intake(data: Any) -> Any:
    """The settings that both tools share. The rest of that file is intake's own business."""
    if not isinstance(data, dict):
        return data or {}
    shared: dict[str, type[Typed]] = {
        "llm": LlmConfig,
        "feedback": FeedbackConfig,
        "verification": VerificationConfig,
    }
    settings = {
        section: {key: value for key, value in data[section].items() if key in model.model_fields}
        for section, model in shared.items()
        if isinstance(data.get(section), dict)
    }
    settings.setdefault("llm", {}).setdefault("api_key_env", "ANTHROPIC_API_KEY")
    return settings


def is_in_environment(setting: str) -> bool:
    """Whether a variable gives a setting such as `mutation.enabled`."""
    return any(f"{section}.{key}" == setting for _, section, key in _overrides())
