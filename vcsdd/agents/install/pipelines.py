"""The pipelines for GitHub Actions and GitLab CI."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vcsdd.agents.install.gitlab_include import (
    JOBS_FILE,
    conditions_for_jobs,
    stage_for_jobs,
    with_include,
    without_include,
)
from vcsdd.agents.install.installer import Installer, template
from vcsdd.codebase.runners.toolchains import (
    OWN_TOOLCHAIN,
    Toolchain,
    dependency_commands,
    package_manager_commands,
    project_toolchains,
)
from vcsdd.evidence.checks.verify import project_test_checks
from vcsdd.pipeline.errors import InputError
from vcsdd.referee.ci_jobs import ci_setups
from vcsdd.workspace.git import remote_default_branch

_GIT_URL = re.compile(r"(https?|ssh|file)://[\w.~%+:@/=#-]+")
_SCP_FORM = re.compile(r"([\w.-]+@[\w.-]+):(?!//)/?")
_CREDENTIALS = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@")
_CHILD_FILE = ".gitlab/vcsdd-feature.yml"


class _Needs(NamedTuple):
    """Where vcsdd comes from, where the project lies in its repository, and what its tests need."""

    source: str
    folder: str
    toolchains: list[Toolchain]
    commands: list[str]


def install_github(installer: Installer, source: str | None, setup: Sequence[str]) -> None:
    """Write the GitHub Actions workflow, or take it out."""
    branch = _default_branch(installer.repository)
    needs = _needs(installer, source, setup)
    text = template(
        "github.yml",
        branches=json.dumps([branch] if branch else ["main", "master"]),
        source=json.dumps(needs.source),
        folder=json.dumps(needs.folder, ensure_ascii=False),
        own_python=_action_steps([OWN_TOOLCHAIN]),
        toolchains=_action_steps([own for own in needs.toolchains if own != OWN_TOOLCHAIN])
        or "# The tests need no other language, and no other version of Python.",
        setup="\n".join(needs.commands).strip() or "echo Nothing needs installing.",
    )
    installer.place(installer.repository / ".github/workflows/vcsdd.yml", text)


def install_gitlab(installer: Installer, source: str | None, setup: Sequence[str]) -> None:
    """Write the GitLab job and its include, or take them out."""
    top = installer.repository
    main = top / ".gitlab-ci.yml"
    needs = _needs(installer, source, setup)
    folder = shlex.quote(needs.folder)
    # A job has one image, so the other languages are added to the first one's.
    in_image, *added = needs.toolchains
    commands = [command for toolchain in added for command in toolchain.after_packages]
    text = template(
        "gitlab.yml",
        stage=json.dumps(stage_for_jobs(main)),
        image=in_image.image,
        rules="\n".join(f"- if: {condition}" for condition in conditions_for_jobs(main)),
        source=json.dumps(needs.source),
        packages=" ".join(toolchain.packages for toolchain in added),
        setup="\n".join([*commands, f'cd "$CI_PROJECT_DIR"/{folder}', *needs.commands]),
        folder=folder,
    )
    installer.place(top / JOBS_FILE, text)
    # An edited job of an earlier release stays, and still starts its child pipeline.
    if not any(change.action == "kept" and _CHILD_FILE in change.old for change in installer.changes):
        installer.remove(top / _CHILD_FILE)
    installer.edit(main, lambda text: (without_include if installer.uninstall else with_include)(text, main))


def _needs(installer: Installer, source: str | None, given: Sequence[str]) -> _Needs:
    pip_source = "" if installer.uninstall else _pip_source(source)
    setups = [] if installer.uninstall else ci_setups(installer.workspace)
    commands = [*package_manager_commands(setups), *(given or dependency_commands(setups))]
    if commands and not given:
        installer.notes.append(
            f"Before the tests, the pipeline runs `{' && '.join(commands)}`. "
            "If they need something else, run this again with --setup COMMAND."
        )
    if not (installer.uninstall or project_test_checks(installer.workspace)):
        installer.notes.append(
            "No command for the project's tests was found. Set `tests.command` in .vcsdd/config.yaml, "
            "and run this again."
        )
    root = installer.workspace.root
    folder = root.relative_to(installer.repository).as_posix()
    return _Needs(pip_source, folder, project_toolchains(setups, root), commands)


def _action_steps(toolchains: Sequence[Toolchain]) -> str:
    lines = []
    for toolchain in toolchains:
        if toolchain.action:
            lines += [f"- uses: {toolchain.action}", "  with:"]
            lines += (f"    {name}: {json.dumps(value)}" for name, value in toolchain.inputs.items())
    return "\n".join(lines)


def _pip_source(url: str | None) -> str:
    example = "such as https://git.example.com/team/vcsdd.git@TAG"
    if not url:
        raise InputError("The pipeline installs vcsdd from git.", f"Give --from a git URL, {example}.")
    url = url.strip().removeprefix("git+")
    if scp := _SCP_FORM.match(url):
        url = f"ssh://{scp[1]}/{url[scp.end() :]}"
    if _CREDENTIALS.match(url):
        fix = "Give it without them, and let the CI's git configuration supply them."
        raise InputError("The URL in --from holds credentials, which would be committed.", fix)
    if not _GIT_URL.fullmatch(url):
        raise InputError(f"--from: {url!r} is not a git URL.", f"Give an https or ssh one, {example}.")
    return f"git+{url}"


def _default_branch(repository: Path) -> str | None:
    return remote_default_branch(repository).removeprefix("origin/") or None
