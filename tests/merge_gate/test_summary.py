"""What a reviewer, a CI service and an agent are shown."""

import pytest

from tests.merge_gate.conftest import SHOP, WITH_SPEC

CHANGE = {
    "shop.py": SHOP.replace("80", "95")
    + "\n\ndef tax(total):\n    if total > 900:\n        return 1\n    return total // 5\n",
    "tests/test_shop.py": WITH_SPEC["tests/test_shop.py"].replace("160", "190")
    + "\n\ndef test_tax():\n    assert shop.tax(100) == 20\n",
}


def test_the_json_has_the_documented_keys(branch):
    document = branch(CHANGE, WITH_SPEC).json

    assert list(document) == ["passed", "since", "problems", "tests", "mutants", "requirements"]
    drift, *others = document["problems"]
    assert list(drift) == ["id", "kind", "blocks", "accepted", "message", "fix", "location", "requirement"]
    assert (drift["kind"], drift["location"], drift["requirement"]) == (
        "drift",
        "specs/shop/spec.md:3",
        "FR-001",
    )
    assert {problem["kind"] for problem in others} == {"survivor", "unrun"}
    assert document["requirements"] == [
        {"id": "FR-001", "feature": "shop", "status": "verified", "evidence": "mutants", "proved": True}
    ]


def test_the_terminal_and_the_job_s_page_show_the_same(project, branch, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))

    log = branch(CHANGE, WITH_SPEC, "-f", "github").stdout

    page = (tmp_path / "summary.md").read_text()
    for words in (
        "Blocked by 1 problem (drift)",
        "assert 190 == 160",
        "Wrong code that the tests accept",
        "Vcsdd-Accept",
    ):
        assert words in log and page.count(words) == 1
    assert "::error file=specs/shop/spec.md,line=3" in log and "::notice file=shop.py,line=12" in log


@pytest.mark.usefixtures("without_mutants")
def test_the_other_formats_place_each_problem(project, branch):
    [result, *_] = branch(CHANGE, WITH_SPEC, "-f", "sarif").json["runs"][0]["results"]
    [entry, *_] = project.run("gate", "-f", "gitlab").json
    order = project.run("gate", "--agent-format", "claude-code").stdout

    assert (result["ruleId"], result["level"]) == ("drift", "error")
    assert entry["location"] == {"path": "specs/shop/spec.md", "lines": {"begin": 3}}
    assert "Task 1: drift-" in order and "vcsdd gate --since main" in order
