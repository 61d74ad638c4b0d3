"""One question through the real SDK, or a real command, and every way that it can go wrong."""

import json
import socket
import subprocess
import sys

import pytest
from pydantic import BaseModel

from tests.model_server import ModelServer
from vcsdd import Config
from vcsdd.llm import ModelError, ModelTimeout
from vcsdd.llm.ask import ask
from vcsdd.llm.choose import configured_model

KEY = "not-a-real-key-0123"
GOOD = {"title": "ok", "parts": [{"size": 1}]}


class Part(BaseModel):
    size: int
    note: str = ""


class Shape(BaseModel):
    title: str
    parts: list[Part]


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def asked(server=None, prompt="the question", **llm):
    address = {"base_url": server.url, "model": "scripted", "max_retries": 0} if server else {}
    config = Config(llm=address | llm)
    return ask(configured_model(config), config, "the instructions", prompt, Shape)


def test_the_request_holds_a_strict_schema_twice_and_no_temperature(server):
    server.reply(GOOD)
    assert asked(server).value == Shape(**GOOD)
    [request] = server.requests
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert schema["$defs"]["Part"]["required"] == ["size", "note"]
    assert schema["$defs"]["Part"]["additionalProperties"] is False
    assert "title" in schema["properties"]
    assert json.dumps(schema, separators=(",", ":")) in request.prompt
    assert "temperature" not in request.body


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        'For {"a": 1} here it is:\n%s\nDone {x}.',
        '<think>{"title": </think>%s',
        "\ufeff%s",
    ],
)
def test_wrapped_json_is_taken_out_without_a_second_call(server, wrapping):
    server.reply(wrapping % json.dumps(GOOD))
    assert asked(server).value.title == "ok"


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        ({"title": "x", "parts": [{"size": "big"}]}, "parts.0.size"),
        ("I cannot say.", "not a JSON object"),
        ('{"title": "x", "parts": [{"size": 1}', "not valid JSON"),
        (None, "empty"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nests too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_reply_gets_one_repair_that_names_the_fault(server, bad, told):
    server.reply(bad)
    server.reply(GOOD)
    assert asked(server).value.title == "ok"
    assert told in server.requests[1].prompt


def test_a_second_bad_reply_is_an_error_that_carries_the_cost_of_both(server):
    for _ in range(3):
        server.reply("no", usage={"cost": 0.01})
    with pytest.raises(ModelError, match="even after one repair") as raised:
        asked(server)
    assert (len(server.requests), raised.value.cost) == (2, pytest.approx(0.02))


@pytest.mark.parametrize(
    ("script", "line"),
    [
        (lambda server: server.reply(None, refusal="Not that."), "refused to answer: Not that"),
        (lambda server: server.reply("", finish_reason="content_filter"), "content filter"),
        (lambda server: server.reply('{"tit', finish_reason="length"), "truncated"),
        (lambda server: server.fail(401, f"Bad key {KEY}"), "HTTP 401.*Check OPENAI_API_KEY"),
        (lambda server: server.fail(404), "does not know the model scripted"),
        (lambda server: server.fail(429), "rate limiting .HTTP 429"),
        (lambda server: server.fail(429, code="insufficient_quota"), "quota is used up"),
        (lambda server: server.fail(400, "exceeds the context size"), "prompt too long"),
        (lambda server: server.send(503, "<h1>Down</h1>\n<p>soon</p>"), "server error .HTTP 503"),
        (lambda server: server.send(200, {"error": {"message": "upstream died"}}), "upstream died"),
        (lambda server: server.send(200, "<html>Log in</html>"), "not answer with a chat completion"),
        (lambda server: server.send(200, {"choices": []}), "not answer with a chat completion"),
    ],
)
def test_each_trap_gets_one_clear_line(server, monkeypatch, script, line):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    script(server)
    with pytest.raises(ModelError, match=line) as raised:
        asked(server)
    assert "\n" not in str(raised.value) and KEY not in str(raised.value)
    assert len(server.requests) == 1


def test_a_silent_server_is_a_timeout(server):
    server.hang()
    with pytest.raises(ModelTimeout, match=r"llm\.timeout"):
        asked(server, timeout=0.1)


def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"Cannot connect to {address}"):
            asked(base_url=f"http://{address}/v1", model="m", max_retries=0)


def test_retries_follow_the_config(server):
    server.fail(500)
    server.reply(GOOD)
    assert asked(server, max_retries=1).value.title == "ok"


def test_a_server_without_schemas_is_asked_without_one(server):
    server.fail(400, "This response_format type is unavailable")
    server.reply(GOOD)
    assert asked(server).value.title == "ok"
    assert "response_format" not in server.requests[1].body


@pytest.mark.parametrize(
    ("model", "cost"),
    [("gpt-4o-mini", pytest.approx(0.00027)), ("deepseek-r1", None), ("gpt-oss-20b", None), ("gpt-x", None)],
)
def test_cost_is_known_only_for_a_model_that_nobody_can_host(server, model, cost):
    server.reply(GOOD)
    assert asked(server, model=model).cost == cost


def test_thinking_that_shows_only_in_the_total_costs_as_output(server):
    server.reply(GOOD, usage={"prompt_tokens": 1000, "completion_tokens": 200, "total_tokens": 4200})
    server.reply(GOOD, usage={"prompt_tokens": 1000, "completion_tokens": 3200})
    hidden, counted = (asked(server, model="gpt-4o-mini").cost for _ in range(2))
    assert hidden == counted > 0


def test_cost_is_unknown_without_usage(server):
    server.reply(GOOD, usage=None)
    assert asked(server, model="gpt-4o-mini").cost is None


def test_the_budget_is_checked_before_the_call(server):
    with pytest.raises(ModelError, match="max_cost_per_spec"):
        asked(server, model="gpt-4o", max_cost_per_spec=0.001)
    assert not server.requests


def test_a_repair_that_would_pass_the_budget_is_not_made(server):
    server.reply("no", usage={"cost": 0.45})
    with pytest.raises(ModelError, match="max_cost_per_spec") as raised:
        asked(server, model="gpt-4o")
    assert (len(server.requests), raised.value.cost) == (1, 0.45)


def test_secrets_are_masked_on_the_way_out_and_back(server, monkeypatch):
    monkeypatch.setenv("DATABASE_PASSWORD", "hunter2hunter2")
    server.reply({**GOOD, "title": "it is hunter2hunter2"})
    assert asked(server, "login hunter2hunter2 \udcff").value.title == "it is [secret]"
    assert "login [secret]" in server.requests[0].prompt


def test_a_command_takes_the_prompt_on_stdin_with_the_hook_silenced(project):
    project.write("reply", json.dumps(GOOD))
    answer = asked(command='cat > prompt; echo "$VCSDD_NESTED" > nested; echo noise >&2; cat reply')
    assert (answer.value.title, answer.cost, project.read("nested")) == ("ok", None, "1\n")
    assert project.read("prompt").startswith("the instructions")
    assert project.read("prompt").endswith("the question")


@pytest.mark.parametrize("content", [{"result": json.dumps(GOOD)}, {"result": "", "structured_output": GOOD}])
def test_a_command_s_json_envelope_gives_the_answer_and_its_cost(project, content):
    project.write("reply", {"type": "result", "total_cost_usd": 0.02, **content})
    answer = asked(command="cat reply")
    assert (answer.value.title, answer.cost) == ("ok", 0.02)


@pytest.mark.parametrize(
    "printed",
    [
        [{"type": "system"}, {"type": "assistant"}, {"type": "result", "result": json.dumps(GOOD)}],
        {"session_id": "s", "response": f"```json\n{json.dumps(GOOD)}\n```", "stats": {"models": {}}},
    ],
    ids=["verbose Claude Code", "Gemini"],
)
def test_other_envelopes_are_unwrapped(project, printed):
    project.write("reply", json.dumps(printed))
    assert asked(command="cat reply").value.title == "ok"


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("echo Please log in; exit 1", "exit 1: Please log in"),
        ("no-such-agent-anywhere", "Install it"),
        ("""echo '{"type": "result", "is_error": true, "result": "Overloaded"}'""", "Overloaded"),
        ("""echo '{"error": {"type": "ApiError", "message": "No quota"}}'""", "exit 0: No quota"),
        ("sleep 30", "timed out"),
    ],
)
def test_a_failed_command_gets_one_clear_line(project, command, line):
    with pytest.raises(ModelError, match=line):
        asked(command=command, timeout=0.2 if "sleep" in command else 30)


def test_choosing_a_model_loads_neither_the_sdk_nor_the_prices():
    code = (
        "import sys, vcsdd, vcsdd.llm.ask, vcsdd.llm.choose as choose;"
        "choose.configured_model(vcsdd.Config(llm={'model': 'm', 'base_url': 'http://127.0.0.1'}));"
        "print({'openai', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
