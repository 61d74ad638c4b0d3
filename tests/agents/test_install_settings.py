"""What `install` puts in each agent's settings, and what it leaves of the user's own."""

import json
import subprocess
import sysconfig
import tomllib
from fnmatch import fnmatchcase

import pytest

from tests.agents.hooks import start_feature, tool_event
from vcsdd.workspace import json_text

CLAUDE = ".claude/settings.json"
CODEX = ".codex/config.toml"
GEMINI = ".gemini/settings.json"


def install(project, *arguments):
    outcome = project.run("install", *arguments)
    assert outcome.code == 0, outcome.stderr
    return outcome


def run_hook(command, folder, event):
    return subprocess.run(
        ["sh", "-c", command], cwd=folder, input=json.dumps(event), capture_output=True, text=True
    )


def test_gemini_gets_a_hook_that_refuses_in_its_own_form(project):
    install(project, "gemini")
    start_feature(project, "1a")
    settings = project.read_json(GEMINI)
    assert list(settings["hooks"]) == ["BeforeTool", "SessionStart", "AfterAgent"]
    assert settings["mcpServers"]["vcsdd"]["args"] == ["mcp"]
    handler = settings["hooks"]["BeforeTool"][0]["hooks"][0]
    assert handler["timeout"] == 30_000
    event = tool_event(project, "write_file", file_path="src/a.py") | {"hook_event_name": "BeforeTool"}
    assert json.loads(run_hook(handler["command"], project.root, event).stdout)["decision"] == "deny"


def test_copilot_is_not_stopped_on_a_machine_without_vcsdd(project):
    install(project, "copilot")
    start_feature(project, "1a")
    command = project.read_json(".github/hooks/vcsdd.json")["hooks"]["PreToolUse"][0]["bash"]
    event = tool_event(project, "Write", path="src/a.py") | {"timestamp": "2026-01-01T00:00:00Z"}
    assert json.loads(run_hook(command, project.root, event).stdout)["permissionDecision"] == "deny"
    assert run_hook(f"PATH=; {command}", project.root, event).returncode == 0


def test_codex_finds_the_projects_own_hook_from_a_subfolder(project, monkeypatch):
    project.write("my env/bin/vcsdd-hook", "#!/bin/sh\necho found\n")
    (project.root / "my env/bin/vcsdd-hook").chmod(0o755)
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(project.root / "my env/bin"))
    install(project, "codex")
    command = project.read_json(".codex/hooks.json")["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert run_hook(command, project.root / ".codex/agents", {}).stdout == "found\n"
    adversary = tomllib.loads(project.read(".codex/agents/vcsdd-adversary.toml"))
    assert list(adversary) == ["name", "description", "developer_instructions"]


@pytest.mark.parametrize(
    "own",
    [
        '# Mine.\nmodel = "m"  # fast\n\n[mcp_servers.db]\ncommand = "db"\n',
        '\ufeffmodel = "m"\r\n\r\n# The end.\r\n',
        'note = """\n[mcp_servers]\n"""\nlimit = nan',
    ],
)
def test_toml_survives_byte_for_byte(project, own):
    project.write(CODEX, own)
    before = project.snapshot()
    install(project, "codex")
    merged = project.read(CODEX)
    assert merged.startswith(own)
    assert merged.count("\r\n") == (merged.count("\n") if "\r" in own else 0)
    assert tomllib.loads(merged.removeprefix("\ufeff"))["mcp_servers"]["vcsdd"]["command"] == "vcsdd"
    install(project, "codex", "--uninstall")
    assert project.snapshot() == before


def test_an_edited_toml_entry_is_kept_and_can_still_be_removed(project):
    table = '[mcp_servers.vcsdd]\ncommand = "uv"\nargs = [\n  "run",\n]\n\n[mcp_servers.vcsdd.env]\nA = "1"\n'
    project.write(CODEX, f'model = "m"\n\n{table}\n# Later.\n[tui]\n')
    assert f"kept      {CODEX}" in install(project, "codex").stdout
    install(project, "codex", "--uninstall")
    assert project.read(CODEX) == 'model = "m"\n\n# Later.\n[tui]\n'


@pytest.mark.parametrize(
    ("own", "cause"),
    [("model = \n", "not valid TOML"), ("mcp_servers = []\n", "cannot edit safely")],
)
def test_toml_that_cannot_be_edited_stops_everything(project, own, cause):
    project.write(CODEX, own)
    before = project.snapshot()
    outcome = project.run("install", "codex")
    assert (outcome.code, project.snapshot()) == (2, before)
    assert cause in outcome.stderr


@pytest.mark.parametrize(
    "own",
    [
        '// Mine.\n{\n  "url": "http://a/*", /* b, c */\n  "theme": "dark" // "d"\n  // "old": 1\n}\n',
        '{\r\n  "hooks": {\r\n    // None yet.\r\n  }\r\n}',
        "{\n  // Nothing.\n}\n",
    ],
)
def test_geminis_comments_stay_where_they_are(project, own):
    project.write(GEMINI, own)
    before = project.snapshot()
    install(project, "gemini")
    assert "vcsdd" in json.loads(json_text.without_comments(project.read(GEMINI)))["mcpServers"]
    install(project, "gemini", "--uninstall")
    assert project.snapshot() == before


def test_copilots_servers_keep_their_bare_form(project):
    project.write(".github/mcp.json", {"db": {"command": "db"}})
    install(project, "copilot")
    assert list(project.read_json(".github/mcp.json")) == ["db", "vcsdd"]


def test_a_shared_prompt_goes_with_the_last_agent_that_reads_it(project):
    install(project, "codex")
    install(project, "gemini")
    install(project, "codex", "--uninstall")
    assert "vcsdd mutate" in project.read(".agents/skills/vcsdd/SKILL.md")
    install(project, "gemini", "--uninstall")
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize(
    ("tool", "file"), [("copilot", ".github/mcp.json"), ("gemini", ".gemini/settings.json")]
)
def test_an_mcp_entry_with_no_timeout_gains_one(project, tool, file):
    install(project, tool)
    settings = project.read_json(file)
    del settings["mcpServers"]["vcsdd"]["timeout"]
    project.write(file, settings)
    install(project, tool)
    assert project.read_json(file)["mcpServers"]["vcsdd"]["timeout"] == 30 * 60 * 1000


def test_an_earlier_versions_hook_is_upgraded(project):
    handlers = [{"type": "command", "command": "vcsdd-hook", "timeout": 30}]
    earlier = {"matcher": "Write|Edit|MultiEdit|NotebookEdit|Bash", "hooks": handlers}
    project.write(CLAUDE, {"hooks": {"PreToolUse": [earlier]}})
    install(project, "claude-code")
    [group] = project.read_json(CLAUDE)["hooks"]["PreToolUse"]
    assert group["matcher"].endswith("|PowerShell|Monitor")


def test_allow_rules_are_offered_and_cover_no_decision_of_a_person(project):
    commands = ["uv run pytest --junitxml {junit}", "OUT={junit} npx jest", "env OUT={junit} make test"]
    project.write(".vcsdd/config.yaml", json.dumps({"tests": {"command": commands}}))
    project.write(CLAUDE, {"permissions": {"allow": ["Bash(npx jest *)"]}})
    own = project.read(CLAUDE)
    assert "--allow" in install(project, "claude-code").stderr
    assert project.read_json(CLAUDE)["permissions"]["allow"] == ["Bash(npx jest *)"]
    install(project, "claude-code", "--allow")
    rules = project.read_json(CLAUDE)["permissions"]["allow"]

    def is_allowed(command):
        return any(fnmatchcase(f"Bash({command})", rule) for rule in rules)

    assert all(map(is_allowed, ["vcsdd advance --all", "vcsdd link", "uv run pytest -q"]))
    decisions = ["approve --reason x", "link --accept A t --confirm B", "init a --existing"]
    decisions += ["feature abandon a", "feature switch --none", "review-plan p --another-round x"]
    for launcher in ("", "uv run ", "env "):
        assert not any(is_allowed(f"{launcher}vcsdd {decision}") for decision in decisions)
    install(project, "claude-code", "--uninstall")
    assert project.read(CLAUDE) == own
