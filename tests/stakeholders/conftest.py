from types import SimpleNamespace

import pytest

from tests.stakeholders.github_server import TOKEN, serving
from vcsdd.stakeholders import api


@pytest.fixture(autouse=True)
def github(isolated_environment, monkeypatch):
    """Every test here has its own server, so that none can reach the real GitHub."""
    with serving() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("NO_PROXY", "*")
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client slept, without sleeping them."""
    slept = []
    monkeypatch.setattr(api, "time", SimpleNamespace(sleep=slept.append, time=lambda: 1000))
    return slept
