"""`tests.command` as a list."""

import pytest

from tests.features import FeatureFiles

SUITES = ["cp api.xml {junit}", "cp web.xml {junit}"]


def report(project, suite, *, passes):
    fault = "" if passes else "<failure/>"
    project.write(f"{suite}.xml", f'<testsuite><testcase name="test_{suite}">{fault}</testcase></testsuite>')


def test_the_gates_and_the_audit_judge_every_suite(project):
    project.write(".vcsdd/config.yaml", {"tests": {"command": SUITES}})
    for suite in ("api", "web"):
        project.write(f"{suite}.xml", "<testsuite/>")
    feature = FeatureFiles(project).write_spec()
    assert project.run("init", "greet").code == 0
    feature.advance("1b", "1c")
    feature.review("spec/iteration-1")
    feature.advance("2a")
    for suite in ("api", "web"):
        project.write(f"tests/test_{suite}.py", f"def test_{suite}():\n    assert greet()\n")
        report(project, suite, passes=False)
    feature.advance("2b")

    report(project, "web", passes=True)
    assert "test_api" in feature.json("advance", code=1)["missing"][0]["problem"]
    project.write(".vcsdd/config.yaml", {"tests": {"command": SUITES[1:]}})
    assert "command_changed" in feature.refusals()
    project.write(".vcsdd/config.yaml", {"tests": {"command": SUITES}})
    report(project, "api", passes=True)
    feature.advance("2c")

    assert feature.run("audit", "--rerun").code == 0
    report(project, "api", passes=False)
    assert "test_api" in feature.run("audit", "--rerun").stdout


def test_a_list_of_one_is_the_command_that_the_ledger_knows(at):
    feature = at("2b")
    recorded = feature.project.read_json(f"{feature.folder}/vcsdd.json")["expectations"]["command"]
    feature.project.write(".vcsdd/config.yaml", {"tests": {"command": [recorded]}})
    assert "command_changed" not in feature.run("advance", "--format", "json").stdout


@pytest.mark.parametrize("command", [[], ["pytest", ""], [{"echo a": "b"}]])
def test_a_list_that_holds_no_command_is_refused(project, command):
    project.write(".vcsdd/config.yaml", {"tests": {"command": command}})
    refused = project.run("init", "greet")
    assert refused.code == 2
    assert "tests.command: give a command or a list" in refused.stderr
