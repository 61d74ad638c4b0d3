import pytest

from tests.loop.greeter import RUN_TESTS, lay_out


@pytest.fixture
def bare(project):
    return lay_out(project)


@pytest.fixture
def feature(bare):
    bare.project.write(".vcsdd/config.yaml", f"tests:\n  command: {RUN_TESTS}\n")
    return bare.left_by_plugin("3")


@pytest.fixture(autouse=True)
def _quick(without_mutants):
    """The loop's gates run no mutants here."""
