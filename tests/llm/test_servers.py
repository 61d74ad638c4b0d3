"""Servers that differ from OpenAI's in their addresses, or in the parameters that they take."""

import pytest
from pydantic import BaseModel

from tests.model_server import ModelServer
from vcsdd import Config
from vcsdd.llm import ModelError
from vcsdd.llm.ask import ask
from vcsdd.llm.choose import configured_model


class Shape(BaseModel):
    title: str


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def asked(server, **llm):
    config = Config(llm={"base_url": server.url, "model": "scripted", "max_retries": 0} | llm)
    return ask(configured_model(config), config, "the instructions", "the question", Shape).value.title


def forbid(server, parameter):
    """Refuse a parameter as Mistral does, with an object in place of the message."""
    detail = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted. " * 9, "loc": [parameter]}
    server.send(422, {"object": "error", "message": {"detail": [detail]}})


@pytest.mark.parametrize("order", [1, -1])
def test_a_server_that_refuses_parameters_is_asked_without_them(server, order):
    for parameter in ["max_completion_tokens", "response_format"][::order]:
        forbid(server, parameter)
    server.reply({"title": "ok"})
    assert asked(server, max_reply_tokens=900) == "ok"
    first, _, last = (request.body for request in server.requests)
    assert (first["max_completion_tokens"], last["max_tokens"]) == (900, 900)
    assert last.keys() == {"model", "messages", "max_tokens"}


def test_a_limit_that_is_too_high_names_its_setting(server):
    for _ in range(3):
        server.fail(400, "max_completion_tokens is too large: this model supports at most 4096")
    with pytest.raises(ModelError, match=r"Lower `llm\.max_reply_tokens`"):
        asked(server)
    assert len(server.requests) == 2


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_azure_address_keeps_its_query(server, monkeypatch, ending):
    monkeypatch.setenv("AZURE_KEY", "made-up")
    server.reply({"title": "ok"})
    asked(
        server, base_url=f"{server.url}/deployments/d{ending}?api-version=2024-10-21", api_key_env="AZURE_KEY"
    )
    [request] = server.requests
    assert request.path == "/v1/deployments/d/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "made-up"
