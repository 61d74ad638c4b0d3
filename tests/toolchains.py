"""Find the real test runners for the tests that use them. A test is skipped where its runner is missing.

Programs are looked for on PATH. Set NODE_MODULES to a folder that holds vitest, @vitest/coverage-v8, jest,
jest-junit, mocha, tsx, prettier, mutation-testing-report-schema and mutation-testing-elements. Maven runs
offline, against Debian's repository.
"""

import os
import shutil
from pathlib import Path

import pytest

MAVEN_REPOSITORY = Path("/usr/share/maven-repo")
_PROGRAMS = {"go.mod": "go", "Cargo.toml": "cargo", "package.json": "node", "pom.xml": "mvn"}


def require_program(name):
    """Skip the test unless the program is installed."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")


def node_program(name):
    """The path of a program in NODE_MODULES. The test is skipped without it."""
    return node_file(f".bin/{name}")


def node_file(name):
    """The path of a file in NODE_MODULES. The test is skipped without it."""
    file = Path(os.environ.get("NODE_MODULES", ""), name)
    return file if file.is_file() else pytest.skip(f"NODE_MODULES does not hold {name}")


def provide_toolchain(root, files):
    """Make ready what a project of these files needs to run its tests, or skip the test."""
    for manifest in _PROGRAMS.keys() & files.keys():
        require_program(_PROGRAMS[manifest])
    if "package.json" in files and "node --test" not in files["package.json"]:
        installed = os.environ.get("NODE_MODULES") or pytest.skip("NODE_MODULES is not set")
        (root / "node_modules").symlink_to(installed)
    if "pom.xml" in files:
        if not (MAVEN_REPOSITORY / "org/apache/maven/plugins/maven-surefire-plugin").is_dir():
            pytest.skip("Debian's Maven plugins are not installed")
        (root / ".mvn").mkdir()
        (root / ".mvn/maven.config").write_text(f"-o\n-Dmaven.repo.local={MAVEN_REPOSITORY}\n")
