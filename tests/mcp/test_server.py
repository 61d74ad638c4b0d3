import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.features import FeatureFiles, finding
from tests.gates import greeter
from vcsdd.agents.mcp_server import build_server


@pytest.fixture
def files(project):
    return FeatureFiles(project).left_by_plugin("3")


def call(tool, **arguments):
    async def once():
        async with Client(build_server()) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(once())


def refusal(tool, **arguments):
    result = call(tool, **arguments)
    assert result.is_error
    return result.content[0].text


def test_a_client_works_through_a_round_over_stdio(files, tmp_path):
    files.review("sprint-1", finding("spec_gap"))
    # A check that prints, and reads stdin, must not disturb the protocol.
    files.checks({"id": "noisy", "command": "echo noise; cat; exit 1"})
    arguments = ["-m", "vcsdd", "mcp", "-p", str(files.project.root)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=tmp_path)

    async def session(log):
        async with Client(stdio_client(server, log)) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            names = ("findings", "feedback", "advance", "status")
            return tools, [(await client.call_tool(name, {})).structured_content for name in names]

    with (tmp_path / "stderr").open("w") as log:
        tools, (findings, feedback, advanced, status) = asyncio.run(session(log))
    assert (tmp_path / "stderr").read_text().count("Running noisy") == 1
    assert tools == ["status", "findings", "feedback", "advance", "amend", "link", "gate"]
    assert findings["rounds"][0]["route_to"] == "1a"
    assert (feedback["routing"]["to"], feedback["open_findings"]) == ("1a", 2)
    assert "FIND-001" in feedback["work_order"]
    assert (advanced["from"], advanced["to"]) == ("1a", "1b")
    assert status == files.json("status")


def test_status_gives_the_order_for_the_phase_when_asked(files):
    order = call("status", work_order=True).structured_content["work_order"]
    assert order == files.run("status", "--agent-format", "generic").stdout
    assert "one feature" in refusal("status", work_order=True, all_features=True)


def test_an_amendment_is_previewed_then_applied_and_sends_the_feature_back(files):
    change = {"action": "add", "section": "FR-003", "content": "The greeter SHALL keep the name's case."}
    before = files.project.snapshot()
    assert call("amend", **change).structured_content["amendments"][0]["status"] == "proposed"
    assert files.project.snapshot() == before
    assert call("amend", **change, apply=True).structured_content["amendments"][0]["status"] == "applied"
    assert change["content"] in files.project.read(files.spec)
    assert files.phase == "1a"


def test_weakening_is_held_whichever_tool_asks(files):
    spec = files.project.read(files.spec)
    change = {"action": "remove", "section": "FR-002"}
    files.review("sprint-1", finding("spec_gap", specAmendment={"target_file": "requirements.md", **change}))
    for tool, arguments in (("amend", change), ("feedback", {})):
        assert "allow_weakening" in refusal(tool, **arguments, apply=True, allow_weakening=True)
        result = call(tool, **arguments, apply=True)
        assert result.structured_content["amendments"][0]["status"] == "held"
    assert files.project.read(files.spec) == spec


def test_every_tool_refuses_an_unknown_argument_and_its_schema_says_so(files):
    files.review("sprint-1", finding("spec_gap"))
    before = files.project.snapshot()
    for tool in asyncio.run(build_server().list_tools()):
        assert tool.input_schema["additionalProperties"] is False
        assert f"{tool.name} has no argument dryRun" in refusal(tool.name, dryRun=True)
    assert "dry_run" in refusal("feedback", dryRun=True)
    assert files.project.snapshot() == before


def test_an_agent_is_told_of_a_configured_path_that_matches_nothing(files):
    files.project.write(".vcsdd/config.yaml", "source: {paths: [shpo]}")
    assert "`shpo` in source.paths matches no file" in call("status").structured_content["warnings"][0]


def test_nothing_moves_a_paused_feature(files):
    for sprint in (1, 2, 3):
        files.review(f"sprint-{sprint}", finding("spec_gap"), summary=f"round {sprint}")
    assert call("feedback", apply=True).structured_content["work_order"].startswith("# Stop")
    assert "Human review required" in refusal("advance")
    assert "Human review required" in refusal(
        "amend", action="add", section="FR-003", content="x", apply=True
    )
    assert "approve" in refusal("approve", reason="Fine.")
    assert files.status()["paused"]


def test_bad_input_comes_back_with_its_fix(files):
    assert "Did you mean greet?" in refusal("status", target="gret")
    assert "FR-009" in refusal("amend", action="modify", section="FR-009", content="x")


def test_another_projects_checks_are_not_run(files):
    files.project.write("../other/acceptance.yaml", "checks: [{id: a, command: touch ran}]")
    assert "outside the project" in refusal("feedback", target="../other")
    assert not (files.project.root / "ran").exists()


def test_every_feature_can_be_listed(files):
    FeatureFiles(files.project, "part").left_by_plugin("2b")
    listed = call("status", all_features=True).structured_content["features"]
    assert [(each["name"], each["phase"]) for each in listed] == [("greet", "3"), ("part", "2b")]


def test_without_the_extra_the_command_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    outcome = project.run("mcp")
    assert (outcome.code, outcome.stdout) == (2, "")
    assert ".[mcp]" in outcome.stderr


def test_a_removed_test_can_be_excused_as_the_refusal_says(project):
    files = FeatureFiles(project)
    greeter.start(files)
    greeter.pass_spec_review(files)
    project.write("tests/test_greeter.py", greeter.NEW_TESTS)
    (project.root / "tests/test_util.py").unlink()

    assert [gap["code"] for gap in call("advance").structured_content["missing"]] == ["tests_dropped"]
    assert call("advance", dropped_tests="shout is retired").structured_content["phase"] == "2b"
