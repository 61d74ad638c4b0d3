"""A real pytest project, taken through the gates once and copied for each test that starts in mid-flight."""

import shutil

import pytest

from tests.features import FeatureFiles
from tests.gates.greeter import STAGES
from tests.support import Project


@pytest.fixture(autouse=True)
def _quick(without_mutants):
    """No gate here runs mutants, unless its test turns them on again."""


@pytest.fixture(scope="session")
def _saved_stages(tmp_path_factory):
    return tmp_path_factory.mktemp("stages")


@pytest.fixture
def at(project, _saved_stages):
    """`at("2b")` gives the lean feature, honestly brought to that phase."""

    def build(phase):
        saved = _saved_stages / phase
        if not saved.exists():
            earlier = list(STAGES)[: list(STAGES).index(phase)]
            work = _saved_stages / "work"
            shutil.rmtree(work, ignore_errors=True)
            shutil.copytree(build(earlier[-1]) if earlier else project.root, work)
            STAGES[phase](FeatureFiles(Project(work)))
            work.rename(saved)
        return saved

    def copy(phase):
        shutil.copytree(build(phase), project.root, dirs_exist_ok=True)
        return FeatureFiles(project)

    return copy
