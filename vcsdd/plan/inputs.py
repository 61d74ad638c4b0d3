"""Gather what a review looks at: the plan, what was asked for, and the team."""

from dataclasses import dataclass
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.plan.reading import MAX_PLAN_BYTES, read_plan
from vcsdd.plan.records import Plan
from vcsdd.plan.requirements import PlanRequirement, wanted_by
from vcsdd.plan.team import TEAM_FILE, Team, read_team
from vcsdd.specs.folder import Spec
from vcsdd.workspace.files import read_text, shown
from vcsdd.workspace.project import Workspace

# Spec Kit and Kiro keep one plan in two files, beside the spec.
_COMPANIONS = {"plan.md": ("tasks.md",), "design.md": ("tasks.md",), "tasks.md": ("plan.md", "design.md")}
_SPECS_BESIDE = ("spec.md", "requirements.md")


@dataclass(frozen=True)
class Inputs:
    """`documents` are the plan's files, the request and a spec that has no ids, by path from the project."""

    root: Path
    plan: Plan
    documents: dict[str, str]
    wanted: tuple[PlanRequirement, ...]
    team: Team | None
    # A request or spec that was given, and defines no id.
    untraceable_request: str | None = None

    @property
    def has_request(self) -> bool:
        return bool(self.untraceable_request or self.plan.request_lines)


def gather(
    workspace: Workspace, path: Path, spec: Path | None, request: Path | None, team: Path | None
) -> Inputs:
    def name_of(file: Path) -> str:
        return workspace.relative(file.resolve())

    if path.is_dir():
        raise InputError(f"{shown(path)} is a folder.", "Name the plan or the task list in it.")
    beside = _existing(path.parent, _COMPANIONS.get(path.name.lower(), ()))
    plan = read_plan({name_of(file): file for file in (path, *beside)})
    if spec is None and path.name.lower() in _COMPANIONS:
        spec = next(iter(_existing(path.parent, _SPECS_BESIDE)), None)
    documents, untraceable = dict(plan.texts), None
    wanted: dict[str, PlanRequirement] = {}
    for given in filter(None, (spec, request)):
        source, file = _load(given)
        found = wanted_by(source, plan.subtasks, lambda requirement: name_of(requirement.file))
        wanted |= {requirement.id: requirement for requirement in found if requirement.id not in wanted}
        if given is request or not found:
            documents[name_of(file)] = read_text(file, MAX_PLAN_BYTES)
        if not found:
            untraceable = name_of(file)
    if plan.request_lines:
        own = wanted_by(Spec.load(path), plan.subtasks, lambda _: plan.path, plan.request_lines)
        wanted |= {requirement.id: requirement for requirement in own if requirement.id not in wanted}
    team = team or _nearest_team(workspace.root, path.resolve())
    return Inputs(
        workspace.root,
        plan,
        documents,
        tuple(wanted.values()),
        read_team(team) if team else None,
        untraceable,
    )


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
