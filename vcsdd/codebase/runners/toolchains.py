"""How a CI machine gets each language and package manager that a runner's `Setup` names."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.codebase.runners.python_manifests import USUAL_PYTHON, python_version
from vcsdd.codebase.runners.runner import Folder, Setup

_USUAL_JAVA = 21
_OLDEST_NODE_WITH_AN_IMAGE = 20
_GET_PACKAGE_MANAGER = {
    "uv": "python -m pip install uv",
    "poetry": "python -m pip install poetry",
    "nextest": "cargo install --locked cargo-nextest",
    # pnpm changes by itself to the version that package.json declares.
    "pnpm": "npm install --global pnpm@10",
    # Node no longer comes with Corepack, and CI machines often have an old yarn in its way.
    "yarn": "npm install --global --force corepack && corepack enable",
}


@dataclass(frozen=True)
class Toolchain:
    """A language's tools, in each of the ways in which a machine can get them."""

    # A container image that has them, and is based on Debian or Ubuntu.
    image: str
    # The Debian packages that add them to another image, and the commands that follow.
    packages: str
    after_packages: tuple[str, ...] = ()
    # The GitHub action that provides them, where GitHub's machines need one.
    action: str = ""
    inputs: Mapping[str, str] = field(default_factory=dict)


def _python(version: str) -> Toolchain:
    # Debian has one version of Python, and uv fetches any other.
    after_packages = (
        "/usr/bin/python3 -m venv /opt/uv && /opt/uv/bin/pip install --quiet uv",
        f"/opt/uv/bin/uv venv --quiet --no-project --seed --python {version} /opt/python",
        'export PATH="/opt/python/bin:$PATH"',
    )
    inputs = {"python-version": version}
    return Toolchain(f"python:{version}", "python3-dev", after_packages, "actions/setup-python@v7", inputs)


# What vcsdd itself runs on, whatever the project uses.
OWN_TOOLCHAIN = _python(USUAL_PYTHON)


def project_toolchains(setups: Sequence[Setup], root: Path) -> list[Toolchain]:
    """The toolchains that the suites need. Python comes last, and always, since a check may be a script."""
    folders: dict[str, list[Folder]] = {}
    for setup in setups:
        # A language's first suite gives its version.
        folders.setdefault(setup.toolchain, [Folder(root, setup.folder), Folder(root, "")])
    others = [_TOOLCHAINS[name](own) for name, own in folders.items() if name in _TOOLCHAINS]
    return [*others, _python(python_version(folders.get("python", [Folder(root, "")])))]


def package_manager_commands(setups: Sequence[Setup]) -> list[str]:
    """The commands that install those package managers which do not come with their language."""
    return list(
        dict.fromkeys(filter(None, (_GET_PACKAGE_MANAGER.get(setup.package_manager) for setup in setups)))
    )


def dependency_commands(setups: Sequence[Setup]) -> list[str]:
    """The commands that install each suite's dependencies. Each starts and ends in the project's folder."""
    commands = (
        f"(cd {shlex.quote(setup.folder)} && {setup.install})" if setup.folder else setup.install
        for setup in setups
        if setup.install
    )
    return list(dict.fromkeys(commands))


def _node(folders: list[Folder]) -> Toolchain:
    major = _major_version(folders, (".nvmrc", ".node-version"), r"(?m)^\s*v?(\d+)")
    tag = major if major >= _OLDEST_NODE_WITH_AN_IMAGE else "lts"
    inputs = {"node-version": str(major or "lts/*"), "package-manager-cache": "false"}
    return Toolchain(f"node:{tag}-trixie", "nodejs npm", action="actions/setup-node@v7", inputs=inputs)


def _go(_: list[Folder]) -> Toolchain:
    inputs = {"go-version": "stable", "cache": "false"}
    return Toolchain("golang:trixie", "golang-go", action="actions/setup-go@v7", inputs=inputs)


def _rust(_: list[Folder]) -> Toolchain:
    return Toolchain("rust:trixie", "cargo")


def _java(folders: list[Folder]) -> Toolchain:
    wanted = _major_version(
        folders, ("pom.xml",), r"<(?:java\.version|maven\.compiler\.(?:release|source))>(\d+)"
    )
    major = max(wanted, _USUAL_JAVA)
    return Toolchain(
        f"maven:3-eclipse-temurin-{major}",
        "default-jdk-headless maven",
        action="actions/setup-java@v6",
        inputs={"distribution": "temurin", "java-version": str(major)},
    )


def _major_version(folders: list[Folder], names: Sequence[str], pattern: str) -> int:
    """The first number that the pattern finds in a file of one of these names, or else 0."""
    matches = (re.search(pattern, folder.text(name)) for folder in folders for name in names)
    return next((int(match[1][:3]) for match in matches if match), 0)


_TOOLCHAINS = {"node": _node, "go": _go, "rust": _rust, "java": _java}
