"""The pipelines for GitHub Actions and GitLab CI."""

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from vcsdd.agents.install.gitlab_include import JOBS_FILE, stage_for_jobs, with_include, without_include
from vcsdd.agents.install.installer import Installer, template
from vcsdd.codebase.runners.toolchains import (
    OWN_TOOLCHAIN,
    Toolchain,
    dependency_commands,
    other_toolchains,
    package_manager_commands,
)
from vcsdd.evidence.checks.verify import project_test_checks
from vcsdd.pipeline.errors import InputError
from vcsdd.referee.ci_jobs import ci_setups

_GIT_URL = re.compile(r"(https?|ssh|file)://[\w.~%+:@/=#-]+")
_SCP_FORM = re.compile(r"([\w.-]+@[\w.-]+):(?!//)/?")
_CREDENTIALS = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@")


def install_github(installer: Installer, source: str | None, setup: Sequence[str]) -> None:
    """Write the GitHub Actions workflow, or take it out."""
    branch = _default_branch(installer.repository)
    values, toolchains = _needs(installer, source, setup)
    text = template(
        "github.yml",
        branches=json.dumps([branch] if branch else ["main", "master"]),
        own_toolchain=_action_steps([OWN_TOOLCHAIN]),
        toolchains=_action_steps([OWN_TOOLCHAIN, *toolchains]),
        **values,
    )
    installer.place(installer.repository / ".github/workflows/vcsdd.yml", text)


def install_gitlab(installer: Installer, source: str | None, setup: Sequence[str]) -> None:
    """Write the GitLab jobs and their include, or take them out."""
    top = installer.repository
    main = top / ".gitlab-ci.yml"
    values, toolchains = _needs(installer, source, setup)
    stage = json.dumps(stage_for_jobs(main))
    installer.place(top / JOBS_FILE, template("gitlab.yml", stage=stage, image=OWN_TOOLCHAIN.image, **values))
    # A job has one image. It is the project's, since Debian's packages are recent enough for vcsdd.
    in_image, *added = [*toolchains, OWN_TOOLCHAIN]
    text = template("gitlab-feature.yml", image=in_image.image, toolchains=_package_steps(added), **values)
    installer.place(top / ".gitlab/vcsdd-feature.yml", text)
    installer.edit(main, lambda text: (without_include if installer.uninstall else with_include)(text, main))


def _needs(
    installer: Installer, source: str | None, given: Sequence[str]
) -> tuple[dict[str, str], list[Toolchain]]:
    """The values that every template takes, and the toolchains that the checks need beside vcsdd's own."""
    root = installer.workspace.root
    pip_source = "" if installer.uninstall else _pip_source(source)
    setups = [] if installer.uninstall else ci_setups(installer.workspace)
    commands = [*package_manager_commands(setups), *(given or dependency_commands(setups))]
    if commands and not given:
        installer.notes.append(
            f"Before the checks, the pipeline runs `{' && '.join(commands)}`. "
            "If they need something else, run this again with --setup COMMAND."
        )
    if not (installer.uninstall or project_test_checks(installer.workspace)):
        installer.notes.append(
            "No command for the project's tests was found. Set `tests.command` in .vcsdd/config.yaml, "
            "and run this again."
        )
    values = {
        "source": json.dumps(pip_source),
        "folder": json.dumps(root.relative_to(installer.repository).as_posix(), ensure_ascii=False),
        "setup": "\n".join(commands).strip() or "echo Nothing needs installing.",
    }
    return values, other_toolchains(setups, root)


def _action_steps(toolchains: Sequence[Toolchain]) -> str:
    lines = []
    for toolchain in toolchains:
        if toolchain.action:
            lines += [f"- uses: {toolchain.action}", "  with:"]
            lines += (f"    {name}: {json.dumps(value)}" for name, value in toolchain.inputs.items())
    return "\n".join(lines)


def _package_steps(toolchains: Sequence[Toolchain]) -> str:
    if not toolchains:
        return "# The image has every language that the checks need."
    packages = " ".join(toolchain.packages for toolchain in toolchains)
    commands = ["apt-get update -qq", f"apt-get install -qq --no-install-recommends {packages}"]
    commands += (command for toolchain in toolchains for command in toolchain.after_packages)
    return "\n".join(f"- {command}" for command in commands)


def _pip_source(url: str | None) -> str:
    example = "such as https://git.example.com/team/vcsdd.git@v0.2.0"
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
    command = ["git", "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]
    try:
        done = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    except FileNotFoundError:
        return None
    return done.stdout.strip().removeprefix("origin/") or None
