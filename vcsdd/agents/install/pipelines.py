"""The pipelines for GitHub Actions and GitLab CI."""

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from vcsdd.agents.install.gitlab_include import JOBS_FILE, stage_for_jobs, with_include, without_include
from vcsdd.agents.install.installer import Installer, template
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import read_bytes

_GIT_URL = re.compile(r"(https?|ssh|file)://[\w.~%+:@/=#-]+")
_SCP_FORM = re.compile(r"([\w.-]+@[\w.-]+):(?!//)/?")
_CREDENTIALS = re.compile(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@")
# The first that exists in each group tells how to install what the project's checks need.
_SETUP = (
    {
        "requirements-dev.txt": "python -m pip install -r requirements-dev.txt",
        "requirements.txt": "python -m pip install pytest -r requirements.txt",
    },
    {"package-lock.json": "npm ci"},
)


def install_github(installer: Installer, source: str | None, setup: Sequence[str]) -> None:
    """Write the GitHub Actions workflow, or take it out."""
    branch = _default_branch(installer.repository)
    branches = json.dumps([branch] if branch else ["main", "master"])
    text = template("github.yml", branches=branches, **_shared_values(installer, source, setup))
    installer.place(installer.repository / ".github/workflows/vcsdd.yml", text)


def install_gitlab(installer: Installer, source: str | None, setup: Sequence[str]) -> None:
    """Write the GitLab jobs and their include, or take them out."""
    top = installer.repository
    main = top / ".gitlab-ci.yml"
    values = _shared_values(installer, source, setup)
    installer.place(top / JOBS_FILE, template("gitlab.yml", stage=json.dumps(stage_for_jobs(main)), **values))
    installer.place(top / ".gitlab/vcsdd-feature.yml", template("gitlab-feature.yml", **values))
    installer.edit(main, lambda text: (without_include if installer.uninstall else with_include)(text, main))


def _shared_values(installer: Installer, source: str | None, setup: Sequence[str]) -> dict[str, str]:
    root = installer.workspace.root
    commands = "\n".join(setup or _usual_setup(root)).strip()
    if not (installer.uninstall or setup):
        installer.notes.append(
            f"Before the checks, the pipeline runs `{' && '.join(commands.splitlines())}`. "
            "If they need something else, run this again with --setup COMMAND."
        )
    return {
        "source": json.dumps("" if installer.uninstall else _pip_source(source)),
        "folder": json.dumps(root.relative_to(installer.repository).as_posix()),
        "setup": commands,
        "select": template("select.py.txt"),
    }


def _pip_source(url: str | None) -> str:
    example = "such as https://git.example.com/team/vcsdd.git@v0.1.0"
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


def _usual_setup(root: Path) -> list[str]:
    found = (next((run for name, run in group.items() if (root / name).is_file()), "") for group in _SETUP)
    python, node = found
    project = root / "pyproject.toml"
    is_package = project.is_file() and re.search(rb"\[(project|build-system)\]", read_bytes(project))
    if not python and (is_package or (root / "setup.py").is_file()):
        python = "python -m pip install pytest -e ."
    return [run for run in (python, node) if run] or ["python -m pip install pytest"]


def _default_branch(repository: Path) -> str | None:
    command = ["git", "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]
    try:
        done = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    except FileNotFoundError:
        return None
    return done.stdout.strip().removeprefix("origin/") or None
