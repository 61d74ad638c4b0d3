"""A doubt holds a feature back until the code changes, or a reviewer or a person answers it."""

import json
import re
import shlex

import pytest

from tests.agents.hooks import refusal, tool_event
from tests.gates.greeter import CODE
from tests.report.pages import report

FITTED = "import sys\n" + CODE.replace('{name}"', '{name}" if "pytest" in sys.modules else name')


@pytest.fixture
def doubted(at, project, monkeypatch):
    """The feature at its review, and the id of its one doubt."""
    files = at("2c")
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")
    project.write("greeter.py", FITTED)
    files.advance("3")
    [doubt] = files.json("trace")["requirements"][0]["findings"]
    return files, doubt


def review(files, **more):
    assert files.run("review", "--request").code == 0
    answer = json.dumps({"overallVerdict": "PASS", "findings": [], **more})
    assert files.project.run("review", "--record", "-", stdin=answer).code == 0


def test_a_pass_that_ignores_it_does_not_answer_it_but_new_code_does(doubted, project):
    files, doubt = doubted
    page = report(project).parts
    assert f"{doubt} high" in page["findings"] and "In doubt" in page["not-proved"]
    review(files)
    assert files.refusals() == ["fitted_code"]
    assert project.run("resolve", doubt, "--as", "fixed").code == 2

    said = files.json("feedback")
    assert (said["phase"], said["failures"][0]["category"]) == ("2b", "fitted_code")
    project.write("greeter.py", CODE)
    files.advance("2c", "3")

    assert files.json("trace")["requirements"][0]["proved"]
    page = report(project).parts
    assert re.search(r"FR-001 \(\d+ survivors?\)", page["proved"])
    assert re.search(r"mutants, \d+ survivor", page["trace"])


def test_a_reviewer_answers_it_by_its_id(doubted):
    files, doubt = doubted

    review(files, previousFindings=[{"id": doubt, "fixed": True, "reason": "Only one guest is greeted."}])

    files.advance("5", "6", "complete")


def test_a_person_answers_it_and_an_agent_may_not(doubted, project):
    files, doubt = doubted
    review(files)
    arguments = ["resolve", doubt, "--as", "wont-fix", "--note", "Meant"]

    command = shlex.join(["vcsdd", *arguments])
    assert "Only a reviewer or a person" in refusal(tool_event(project, "Bash", command=command))
    assert project.run(*arguments).code == 0

    files.advance("5")
