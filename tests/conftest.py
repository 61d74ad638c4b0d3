import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_OUTSIDE_SETTINGS = (
    "VCSDD_",
    "OPENAI_",
    "ANTHROPIC_",
    "GITHUB_",
    "GH_",
    "CI_",
    "GIT_",
    "CLAUDE",
    "NO_COLOR",
    "COLUMNS",
)


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch):
    """No real key or setting reaches a test, and `python` and `vcsdd` are the ones under test."""
    for name in list(os.environ):
        if name.startswith(_OUTSIDE_SETTINGS) or name.endswith(("_API_KEY", "_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # The semantic extra is installed here, and would fetch its model.
    monkeypatch.setenv("VCSDD_VOICE_MODEL", "none")
    # Trying a fix takes a copy and several runs, which only the tests of that should pay for.
    monkeypatch.setenv("VCSDD_FEEDBACK_TRY_FIXES", "false")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    # Tests edit a module twice within a second, which a cached .pyc would hide.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def without_mutants(monkeypatch):
    """For tests that pass the gates but are not about mutants, which take seconds."""
    monkeypatch.setenv("VCSDD_MUTATION_ENABLED", "false")


@pytest.fixture
def with_fixes(monkeypatch):
    """Try fixes, as by default, with a budget that does not depend on the machine's load."""
    monkeypatch.delenv("VCSDD_FEEDBACK_TRY_FIXES")
    monkeypatch.setattr("vcsdd.feedback.second_run.BUDGET_SECONDS", 60)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project folder, which is also the working folder."""
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    return Project(root)


@pytest.fixture(scope="session")
def corpus():
    if "REAL_CORPUS" not in os.environ:
        pytest.skip("REAL_CORPUS names no folder of real specs, reviews and surveys")
    return Path(os.environ["REAL_CORPUS"]).resolve()
