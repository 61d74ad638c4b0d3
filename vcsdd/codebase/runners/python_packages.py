"""What the Python runners share: the manifests, and pip, uv and Poetry."""

import posixpath
import re
import shlex

from vcsdd.codebase.runners.python_manifests import extras_for_tests, groups_for_tests, has_conflicting_extras
from vcsdd.codebase.runners.runner import Folder, Setup

SUFFIXES = (".py",)
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt")
INSTALL_ADVICE = "add the package that provides it to the project's dependencies, and install it"
_AT_TOP = r"tests?/|[^/]+$"
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")


def own_files(folder: Folder, pattern: str) -> list[str]:
    """The matching files of this folder, less those of the projects that lie inside it."""
    inner = tuple(
        f"{parent}/"
        for parent, _, name in (file.rpartition("/") for file in folder.files)
        if parent and name in MANIFESTS and not parent.startswith("test")
    )
    return [file for file in folder.matching(pattern) if not file.startswith(inner)]


def own_test_files(folder: Folder) -> list[str]:
    """The folder's own test files."""
    tests = own_files(folder, r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
    # With no manifest, a script in some far corner does not make this a Python project.
    is_project = any(name in folder.files for name in MANIFESTS)
    return [file for file in tests if is_project or re.match(_AT_TOP, file)]


def settings_text(folder: Folder) -> str:
    """The text of the folder's manifests and lists of requirements."""
    return "\n".join(map(folder.text, dict.fromkeys((*MANIFESTS, *_REQUIREMENTS))))


def package_manager(folder: Folder) -> str:
    """uv or Poetry where the project has their files, and otherwise pip."""
    if folder.has_here_or_above("uv.lock"):
        return "uv"
    is_poetry = folder.has_here_or_above("poetry.lock") or "[tool.poetry" in settings_text(folder)
    return "poetry" if is_poetry else "pip"


def interpreter(folder: Folder) -> str:
    """The words that start Python. They never name .venv, since the command must work in CI too."""
    manager = package_manager(folder)
    return "python" if manager == "pip" else f"{manager} run python"


def setup(folder: Folder, *packages: str) -> Setup:
    """Install the project's dependencies. pip is also given `packages`, which projects often leave out."""
    if folder.name and not any((folder.path / name).is_file() for name in (*MANIFESTS, *_REQUIREMENTS)):
        # The tests start below the top of their project, as a Django site's often do.
        return setup(Folder(folder.root, posixpath.dirname(folder.name)), *packages)
    manager = package_manager(folder)
    extras, groups = extras_for_tests(folder), groups_for_tests(folder)
    if manager == "uv":
        chosen = _each("--extra", extras) if has_conflicting_extras(folder) else ["--all-extras"]
        install = shlex.join(["uv", "sync", "--locked", *chosen, *_each("--group", groups)])
    elif manager == "poetry":
        install = shlex.join(["poetry", "install", *_each("--extras", extras), *_each("--with", groups)])
    else:
        install = _pip_install(folder, packages, extras, groups)
    return Setup("python", manager, install, folder.name)


def _pip_install(folder: Folder, packages: tuple[str, ...], extras: list[str], groups: list[str]) -> str:
    lists = [name for name in _REQUIREMENTS if (folder.path / name).is_file()]
    wanted = [*packages, *_each("-r", lists), *_each("--group", groups)]
    if (folder.path / "setup.py").is_file() or "[project]" in settings_text(folder) or extras:
        wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
    # Earlier versions of pip know no groups.
    steps = [["pip>=25.1"] if groups else [], wanted]
    return " && ".join(f"python -m pip install {shlex.join(step)}" for step in steps if step)


def _each(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]
