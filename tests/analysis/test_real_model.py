"""Against a real server: `REAL_MODEL_URL=http://127.0.0.1:8080/v1 make test-model`.

These check the protocol, and that a weak answer does no harm. They do not judge the answer.
`REAL_MODEL` names the model. A tiny one, such as SmolLM2-360M-Instruct, never finishes a review: start
llama.cpp with `-c 2048`, so that its reply is cut off and refused before the timeout.
"""

import os
from urllib.parse import urlsplit

import pytest

from tests.analysis.shop import FEATURE, REQUIREMENTS, SPEC, lay_out

pytestmark = pytest.mark.real_model


@pytest.fixture(autouse=True)
def real_server(isolated_environment, monkeypatch):
    url = os.environ.get("REAL_MODEL_URL", "")
    if urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
        pytest.skip("set REAL_MODEL_URL to a model server on loopback")
    settings = {"BASE_URL": url, "MODEL": os.environ.get("REAL_MODEL", "local"), "TIMEOUT": "600"}
    for name, value in (settings | {"MAX_RETRIES": "0", "TEMPERATURE": "0"}).items():
        monkeypatch.setenv(f"VCSDD_LLM_{name}", value)


def was_answered_badly(stderr):
    return "truncated" in stderr or "even after one repair" in stderr


def test_an_analysis_keeps_the_facts_whatever_the_model_says(shop):
    outcome = shop.run("feedback", SPEC, "-f", "json")
    print(outcome.stderr, outcome.stdout)
    [failure] = outcome.json["failures"]
    assert outcome.json["analyzer"] == "llm" or was_answered_badly(outcome.stderr)
    assert (failure["check_name"], failure["locations"][0]) == ("Unit tests", "tests/test_cart.py:9")
    assert shop.read(f"{SPEC}/requirements.md") == REQUIREMENTS


def test_a_review_is_a_whole_round_or_nothing(project):
    outcome = lay_out(project, "3").run("review", "cart", "-f", "json")
    print(outcome.stderr, outcome.stdout)
    if outcome.code == 2:
        assert was_answered_badly(outcome.stderr)
        assert not (project.root / FEATURE / "reviews").exists()
    else:
        verdict = project.read_json(f"{outcome.json['review']}/verdict.json")["overallVerdict"]
        assert outcome.code == {"PASS": 0, "FAIL": 1}[verdict]
