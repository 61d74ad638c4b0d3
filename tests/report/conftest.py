import pytest

from tests.report.pages import escalate


@pytest.fixture
def demo(project):
    assert project.run("demo", project.root, "-f", "json").code == 0
    return project


@pytest.fixture
def escalated(project):
    return escalate(project)
