"""Find what a change is to be compared with, when nobody names it."""

import os
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace import git
from vcsdd.workspace.files import read_json


def default_base(root: Path) -> str:
    """The branch that CI names, or the commit before a push to the default branch, or else that branch."""
    if named := _named_by_ci():
        return next((ref for ref in named if git.commit_named(root, ref)), named[0])
    is_shallow, own = git.is_shallow(root), git.current_branch(root)
    branches = [name for name in git.default_branches(root) if git.commit_named(root, name)]
    # A clone of a checkout takes the branch that was checked out there for the default.
    others = [name for name in branches if name.removeprefix("origin/") != own]
    found = next(iter(branches if own in ("main", "master") else others or branches), "")
    # In a shallow clone, a branch that stands at HEAD may be the change itself.
    if is_shallow and git.commit_named(root, found or "HEAD") == git.commit_named(root, "HEAD"):
        raise git.shallow_clone_error("the default branch")
    if not found:
        raise InputError(
            "The repository has no branch called main or master.", "Name the base with --since REF."
        )
    return found


def _named_by_ci() -> list[str]:
    """Names for the base, the best first. The commit before a branch's first push is all zeros."""
    variables, event = os.environ, _github_event()
    target = variables.get("GITHUB_BASE_REF")
    names = [
        event.get("merge_group", {}).get("base_sha"),
        target and f"origin/{target}",
        event.get("pull_request", {}).get("base", {}).get("sha"),
        target,
        variables.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"),
        variables.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
    ]
    pushed_onto = [event.get("before"), variables.get("CI_COMMIT_BEFORE_SHA")]
    default = variables.get("CI_DEFAULT_BRANCH") or event.get("repository", {}).get("default_branch")
    if (
        default
        and (variables.get("CI_COMMIT_BRANCH") or variables.get("GITHUB_REF_NAME", default)) != default
    ):
        # Otherwise a second push to a branch would hide what the first one did.
        pushed_onto = [f"origin/{default}"]
    return [name for name in (names if any(names) else pushed_onto) if name and name.strip("0")]


def _github_event() -> dict[str, Any]:
    path = Path(os.environ.get("GITHUB_EVENT_PATH", ""))
    event = read_json(path) if path.is_file() else None
    return event if isinstance(event, dict) else {}
