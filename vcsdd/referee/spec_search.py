"""Find the specs that a project already has, for a feature that is about to start."""

import re
from pathlib import Path

from vcsdd.evidence.checks.acceptance import FILE_NAME
from vcsdd.features.spec_folders import bare_name, owner_of, searched_folders
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import slug
from vcsdd.specs.folder import Spec
from vcsdd.workspace.folder import Workspace

# The folders whose children are specs, anywhere in a monorepo.
_HOME = re.compile(r"(?:^|/)(?:specs|kitty-specs|openspec/changes|(?:specs|openspec/changes)/archive)$")
_WITHIN_A_CHANGE = re.compile(r"(?:^|/)openspec/changes/.+/specs$")
# GSD keeps one spec for the whole project.
_PROJECT_SPEC = ".planning"
# Shipped work often leaves a few tasks unticked, such as the optional ones.
_SHARE_DONE_WHEN_SHIPPED = 0.8


def unclaimed_specs(workspace: Workspace) -> list[Path]:
    """The spec folders that belong to no feature."""
    return [
        folder
        for folder in searched_folders(workspace.root)
        if _is_spec_folder(workspace, folder) and not owner_of(workspace, folder)
    ]


def specs_like(name: str, folders: list[Path]) -> list[Path]:
    """The folders that have this name but for a number or date, or else those that have all its words."""
    words = set(name.split("-"))
    return specs_named(name, folders) or [
        folder
        for folder in folders
        if words <= set(slug(folder.name).split("-")) or folder.name == _PROJECT_SPEC
    ]


def specs_named(name: str, folders: list[Path]) -> list[Path]:
    """The folders that have this name, with or without a number or date in front."""
    return [folder for folder in folders if name in (folder.name, bare_name(folder))]


def ticked_tasks(folder: Path) -> str:
    """Say how many of a spec's tasks are ticked, if so many are that it looks shipped, or else nothing."""
    try:
        tasks = Spec.load(folder).tasks
    except InputError:
        return ""
    done = sum(task.done for task in tasks)
    is_shipped = done and done >= _SHARE_DONE_WHEN_SHIPPED * len(tasks)
    return f"{done} of its {len(tasks)} tasks are ticked" if is_shipped else ""


def _is_spec_folder(workspace: Workspace, folder: Path) -> bool:
    home = workspace.relative(folder.parent)
    is_in_a_home = _HOME.search(home) and not _WITHIN_A_CHANGE.search(home) and folder.name != "archive"
    if not (is_in_a_home or folder.name == _PROJECT_SPEC):
        return False
    return any(folder.glob("*.md")) or (folder / FILE_NAME).is_file()
