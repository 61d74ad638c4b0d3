"""Gather what a review looks at: the plan, what was asked for, and the team."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.plan.reading import MAX_PLAN_BYTES, read_plan
from vcsdd.plan.records import Plan, Subtask
from vcsdd.plan.requirements import PlanRequirement, undefined_ids, wanted_by
from vcsdd.plan.team import TEAM_FILE, Team, read_team
from vcsdd.specs.folder import Spec
from vcsdd.workspace.files import inside, read_text, shown
from vcsdd.workspace.folder import Workspace

# Spec Kit and Kiro keep one plan in two files, beside the spec.
_COMPANIONS = {"plan.md": ("tasks.md",), "design.md": ("tasks.md",), "tasks.md": ("plan.md", "design.md")}
_SPECS_BESIDE = ("spec.md", "requirements.md")
# As in "**Spec:** `docs/a.md`" and "**Date**: today | **Spec**: [the spec](../a.md)".
_SPEC_LINE = re.compile(
    r"(?im)(?:^|\|)[-*> ]{0,8}(?:\w{1,12} )?(?:spec|specification)[* ]{0,3}[:：][* ]{0,4}"
    r"(?:\[[^\]\n]{0,200}\]\(|(`))?@?((?(1)[^`\n]|[^\s`()]){1,255}?\.md)\b"
)
# Further down, such a line is more likely part of a text that the plan quotes.
_OPENING_LENGTH = 4000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """`documents` are the plan's files, the request and a spec that has no ids, by path from the project."""

    root: Path
    plan: Plan
    documents: dict[str, str]
    wanted: tuple[PlanRequirement, ...]
    team: Team | None
    # Each id that is cited and not defined, with the first subtask that cites it.
    undefined_ids: dict[str, Subtask]
    # A request or spec that was given, and defines no id.
    untraceable_request: str | None = None

    @property
    def has_request(self) -> bool:
        """Whether anything says what was asked for, even without ids."""
        return bool(self.untraceable_request or self.plan.request_lines)


def gather(
    workspace: Workspace, path: Path, spec: Path | None, request: Path | None, team: Path | None
) -> Inputs:
    """Read the plan, and find the spec and the team where they are not given."""

    def name_of(file: Path) -> str:
        return workspace.relative(file.resolve())

    if path.is_dir():
        raise InputError(f"{shown(path)} is a folder.", "Name the plan or the task list in it.")
    beside = _existing(path.parent, _COMPANIONS.get(path.name.lower(), ()))
    plan = read_plan({name_of(file): file for file in (path, *beside)})
    spec = spec or _spec_beside(path) or _spec_named_in(plan, path.resolve().parent, workspace.root)
    sources = []
    documents, untraceable = dict(plan.texts), None
    wanted: dict[str, PlanRequirement] = {}
    for given in filter(None, (spec, request)):
        source, file = _load(given)
        sources.append(source)
        found = wanted_by(source, plan, lambda requirement: name_of(requirement.file))
        wanted |= {requirement.id: requirement for requirement in found if requirement.id not in wanted}
        if given is request or not found:
            documents[name_of(file)] = read_text(file, MAX_PLAN_BYTES)
        if not found:
            untraceable = name_of(file)
    if plan.request_lines:
        source = Spec.load(path)
        own = wanted_by(source, plan, lambda _: plan.path, plan.request_lines)
        wanted |= {requirement.id: requirement for requirement in own if requirement.id not in wanted}
        sources += [source] if own else []
    team = team or _nearest_team(workspace.root, path.resolve())
    return Inputs(
        workspace.root,
        plan,
        documents,
        tuple(wanted.values()),
        read_team(team) if team else None,
        undefined_ids(sources, plan.subtasks),
        untraceable,
    )


def _spec_beside(plan: Path) -> Path | None:
    """Spec Kit's or Kiro's file, or the `specs` folder of an OpenSpec change."""
    if plan.name.lower() not in _COMPANIONS:
        return None
    folder = plan.resolve().parent
    is_change = (folder / "proposal.md").is_file() or "changes" in folder.parts[-3:-1]
    deltas = folder / "specs" if is_change and any(folder.glob("specs/**/spec.md")) else None
    return next(iter(_existing(plan.parent, _SPECS_BESIDE)), deltas)


def _spec_named_in(plan: Plan, folder: Path, root: Path) -> Path | None:
    """The project's file that a `Spec:` line names, from the plan's folder or from the project."""
    lines = (_SPEC_LINE.search(text[:_OPENING_LENGTH]) for text in plan.texts.values())
    written = next((line[2].replace("\\", "/") for line in lines if line), None)
    if written is None:
        return None
    places = (inside(root, place) for place in (folder / written, root / written.lstrip("/")))
    found = next((place for place in places if place and place.is_file()), None)
    if found is None:
        logger.warning("The plan names %s as its spec, but the project has no such file.", written)
    return found


def _load(path: Path) -> tuple[Spec, Path]:
    if not path.exists():
        raise InputError(f"{shown(path)} does not exist.", "Correct the path.")
    spec = Spec.load(path)
    if spec.requirements_file is None:
        raise InputError(f"{shown(path)} holds no requirements.", "Name the file or folder that does.")
    return spec, spec.requirements_file


def _existing(folder: Path, names: tuple[str, ...]) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _nearest_team(root: Path, plan: Path) -> Path | None:
    folders = (folder for folder in plan.parents if folder.is_relative_to(root))
    return next((file for folder in (*folders, root) for file in _existing(folder, (TEAM_FILE,))), None)
