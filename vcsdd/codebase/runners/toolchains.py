"""How a CI machine gets each language and package manager that a runner's `Setup` names."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.codebase.runners.runner import Setup
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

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


# What vcsdd itself runs on, so every job has it.
OWN_TOOLCHAIN = Toolchain(
    "python:3.13",
    "python3-venv python3-dev",
    ("python3 -m venv /opt/python", 'export PATH="/opt/python/bin:$PATH"'),
    "actions/setup-python@v7",
    {"python-version": "3.13"},
)


def other_toolchains(setups: Sequence[Setup], root: Path) -> list[Toolchain]:
    """The toolchains that the suites need beside vcsdd's own. A language's first suite gives its version."""
    chosen: dict[str, Toolchain] = {}
    for setup in setups:
        if setup.toolchain in _TOOLCHAINS and setup.toolchain not in chosen:
            chosen[setup.toolchain] = _TOOLCHAINS[setup.toolchain]([root / setup.folder, root])
    return list(chosen.values())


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


def _node(folders: list[Path]) -> Toolchain:
    major = _major_version(folders, (".nvmrc", ".node-version"), r"(?m)^\s*v?(\d+)")
    tag = major if major >= _OLDEST_NODE_WITH_AN_IMAGE else "lts"
    inputs = {"node-version": str(major or "lts/*"), "package-manager-cache": "false"}
    return Toolchain(f"node:{tag}-trixie", "nodejs npm", action="actions/setup-node@v7", inputs=inputs)


def _go(_: list[Path]) -> Toolchain:
    inputs = {"go-version": "stable", "cache": "false"}
    return Toolchain("golang:trixie", "golang-go", action="actions/setup-go@v7", inputs=inputs)


def _rust(_: list[Path]) -> Toolchain:
    return Toolchain("rust:trixie", "cargo")


def _java(folders: list[Path]) -> Toolchain:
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


def _major_version(folders: list[Path], names: Sequence[str], pattern: str) -> int:
    """The first number that the pattern finds in a file of one of these names, or else 0."""
    files = (folder / name for folder in folders for name in names)
    matches = (re.search(pattern, searchable_text(read_bytes(file))) for file in files if file.is_file())
    return next((int(match[1][:3]) for match in matches if match), 0)


_TOOLCHAINS = {"node": _node, "go": _go, "rust": _rust, "java": _java}
