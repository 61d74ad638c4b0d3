import json
import subprocess
import sysconfig

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.agents.hooks import start_feature, tool_event
from vcsdd.workspace import json_text

SETTINGS = ".claude/settings.json"
SKILL = ".claude/skills/vcsdd/SKILL.md"
OWN_SETTINGS = """{
    "permissions": {"allow": ["Bash(make:*)", "Read(caf\\u00e9/**)"]},
    "hooks": {
        "Stop": [ {"hooks": [{"type": "command", "command": "notify", "timeout": 1.50}]} ]
    }
}"""


def actions(project, *arguments):
    outcome = project.run("install", *arguments, "--format", "json")
    assert outcome.code == 0, outcome.stderr
    return {file["path"]: file["action"] for file in outcome.json["files"]}


def test_the_installed_hook_command_runs_and_refuses(project):
    project.run("install", "claude-code")
    start_feature(project, "1a")
    hooks = project.read_json(SETTINGS)["hooks"]
    assert list(hooks) == ["PreToolUse", "SessionStart", "Stop"]
    event = json.dumps(tool_event(project, "Write", file_path="src/a.py"))
    command = hooks["PreToolUse"][0]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True)
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert project.read_json(".mcp.json") == {"mcpServers": {"vcsdd": {"command": "vcsdd", "args": ["mcp"]}}}


def test_cursor_gets_its_own_layout(project):
    project.run("install", "cursor")
    settings = project.read_json(".cursor/hooks.json")
    assert settings["version"] == 1
    commands = {event: entries[0]["command"] for event, entries in settings["hooks"].items()}
    assert commands == dict.fromkeys(["preToolUse", "sessionStart", "stop"], "vcsdd-hook")
    assert "vcsdd" in project.read_json(".cursor/mcp.json")["mcpServers"]
    assert "--agent-format cursor" in project.read(".cursor/rules/vcsdd.mdc")


@pytest.mark.parametrize("tool", ["claude-code", "copilot", "cursor", "gemini"])
def test_the_prompts_are_short_and_describe_themselves(project, tool):
    prompts = [project.read(path) for path in actions(project, tool) if not path.endswith(".json")]
    assert len(prompts) == 2
    assert all("vcsdd" in yaml.safe_load(prompt.split("---")[1])["description"] for prompt in prompts)
    # English takes about four characters a token, so three leaves a margin under 1,500 tokens.
    assert sum(map(len, prompts)) < 3 * 1500


@pytest.mark.parametrize("tool", ["claude-code", "codex", "copilot", "cursor", "gemini"])
def test_a_second_run_changes_nothing_and_uninstall_leaves_nothing(project, tool):
    assert set(actions(project, tool).values()) == {"created"}
    installed = project.snapshot()
    assert set(actions(project, tool).values()) == {"unchanged"}
    assert project.snapshot() == installed
    assert set(actions(project, tool, "--uninstall").values()) == {"removed"}
    assert list(project.root.iterdir()) == []
    assert project.run("install", tool, "--uninstall").stdout == "Nothing to remove.\n"


@pytest.mark.parametrize(
    "own",
    [
        OWN_SETTINGS,
        "\ufeff" + OWN_SETTINGS.replace("\n", "\r\n"),
        json.dumps(json.loads(OWN_SETTINGS)) + "\n",
    ],
    ids=["spaced", "windows", "one line"],
)
def test_the_users_settings_survive_byte_for_byte(project, own):
    project.write(SETTINGS, own)
    project.write(".mcp.json", '{"mcpServers":{"db":{"command":"db"}}}')
    before = project.snapshot()
    project.run("install", "claude-code")
    merged = project.read(SETTINGS)
    stop = json.loads(merged.encode())["hooks"]["Stop"]
    assert [group["hooks"][0]["command"] for group in stop] == ["notify", "vcsdd-hook"]
    assert merged.count("\r\n") == (merged.count("\n") if "\r" in own else 0)
    assert list(project.read_json(".mcp.json")["mcpServers"]) == ["db", "vcsdd"]
    project.run("install", "claude-code", "--uninstall")
    assert project.snapshot() == before


def test_a_dry_run_shows_the_diff_and_writes_nothing(project):
    project.write(SETTINGS, OWN_SETTINGS)
    before = project.snapshot()
    outcome = project.run("install", "claude-code", "--dry-run")
    assert f"updated   {SETTINGS}" in outcome.stdout
    assert '+        "SessionStart": [' in outcome.stdout
    assert project.snapshot() == before
    assert not (project.root / ".vcsdd").exists()


def test_an_edited_prompt_is_kept_until_forced(project):
    project.run("install", "claude-code")
    original = project.read(SKILL)
    project.write(SKILL, original.replace("\n", "\r\n"))
    assert actions(project, "claude-code")[SKILL] == "unchanged"
    project.write(SKILL, original + "Our own rule.\n")
    assert actions(project, "claude-code")[SKILL] == "kept"
    assert "--force" in project.run("install", "claude-code", "--uninstall").stderr
    assert project.read(SKILL).endswith("Our own rule.\n")
    assert actions(project, "claude-code", "--force")[SKILL] == "updated"
    assert project.read(SKILL) == original


def test_a_hook_that_the_user_rewired_is_not_doubled(project):
    handlers = [{"type": "command", "command": command} for command in ("uv run vcsdd-hook", "notify")]
    project.write(SETTINGS, {"hooks": {"Stop": [{"hooks": handlers}]}})
    project.run("install", "claude-code")
    assert project.read_json(SETTINGS)["hooks"]["Stop"] == [{"hooks": handlers}]
    project.run("install", "claude-code", "--uninstall")
    assert project.read_json(SETTINGS) == {"hooks": {"Stop": [{"hooks": handlers[1:]}]}}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".mcp.json", '{"a": 1,}', ".mcp.json:1:"),
        (".mcp.json", '{"mcpServers": null}', "`mcpServers` must be an object"),
        (SETTINGS, "[]", "must hold a JSON object"),
        (SETTINGS, '{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        (SETTINGS, b"{\x81}", "is not text"),
    ],
)
def test_settings_that_cannot_be_read_stop_everything(project, name, content, cause):
    project.write(name, content)
    before = project.snapshot()
    outcome = project.run("install", "claude-code")
    assert outcome.code == 2
    assert cause in outcome.stderr
    assert project.snapshot() == before


def test_a_vcsdd_inside_the_project_is_named_from_the_project(project, monkeypatch):
    for name in ("vcsdd", "vcsdd-hook"):
        project.write(f"my env/bin/{name}", "")
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(project.root / "my env/bin"))
    project.run("install", "claude-code")
    handler = project.read_json(SETTINGS)["hooks"]["Stop"][0]["hooks"][0]
    assert handler["command"] == "\"${CLAUDE_PROJECT_DIR:-.}\"/'my env/bin/vcsdd-hook'"
    assert actions(project, "claude-code", "--uninstall")[SETTINGS] == "removed"


def test_a_vcsdd_off_the_path_is_named_in_full(project, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin")
    assert "not on PATH" in project.run("install", "claude-code").stderr
    assert project.read_json(".mcp.json")["mcpServers"]["vcsdd"]["command"].startswith("/")


def test_from_a_subfolder_it_installs_at_the_top(project):
    project.git("init")
    project.write("docs/a.md", "")
    subprocess.run(["vcsdd", "install", "cursor"], cwd=project.root / "docs", check=True, capture_output=True)
    assert (project.root / ".cursor/hooks.json").exists()


_VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"{}[],:\\\n', max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('a"}', max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.text("a", max_size=3), _VALUES), _VALUES, st.sampled_from([None, 0, 2, "\t"]))
def test_a_splice_adds_the_value_and_its_removal_restores_the_text(document, value, indent):
    text = json.dumps(document, indent=indent)
    added = json_text.put(text, ("hooks", "Stop", 0), value)
    assert json.loads(added) == document | {"hooks": {"Stop": [value]}}
    assert json_text.remove(added, ("hooks", "Stop", 0)) == text
