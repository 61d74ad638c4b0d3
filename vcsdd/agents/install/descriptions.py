"""One description for each coding agent: where it keeps its settings, and the shape of its entries."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

SettingsEntry = dict[str, Any]

_HOOK_SECONDS = 30
# Agents give up on an MCP call after one to ten minutes, and `advance` runs the whole test suite.
_MCP_SECONDS = 1800
_FORMERLY_NO_TIMEOUT = {f', "timeout": {_MCP_SECONDS * 1000}': ""}
# Codex starts a hook in the session's folder, and has no variable for the project's.
_CODEX_PROJECT = '"$(until [ -f .codex/hooks.json ] || [ "$PWD" = / ]; do cd ..; done; pwd)"/'


@dataclass(frozen=True, slots=True, kw_only=True)
class CodingAgent:
    """What `vcsdd install` needs to know about an agent. Paths are given from the project's folder."""

    title: str
    hooks_file: str
    # The events before a tool call, at the start of a session and at the end of a turn.
    events: tuple[str, str, str] = ("PreToolUse", "SessionStart", "Stop")
    # The tools that change files or run commands.
    matcher: str
    # Makes an event's entry from the hook's shell command.
    hook_entry: Callable[[str], SettingsEntry]
    # What a hooks file must hold besides its hooks.
    required_settings: SettingsEntry = field(default_factory=dict)
    allows_comments: bool = False
    mcp_file: str
    mcp_settings: SettingsEntry = field(default_factory=dict)
    # What goes before the path of a program that is installed inside the project.
    hook_anchor: str = ""
    mcp_anchor: str = ""
    prompt_file: str
    prompt_header: str = "name: vcsdd"
    adversary_file: str
    adversary_header: str = ""
    agent_format: str = "generic"
    reads_only_repository_top: bool = False
    # What the user must still do before the agent heeds these files.
    last_step: str = ""
    # Each piece of an entry that an earlier vcsdd wrote differently, so that such an entry is upgraded.
    formerly: dict[str, str] = field(default_factory=dict)


def _group(timeout: int) -> Callable[[str], SettingsEntry]:
    return lambda command: {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _copilot_entry(command: str) -> SettingsEntry:
    # Copilot denies every call while a hook fails, as it would on a machine that lacks vcsdd.
    scripts = {"bash": f"{command}; exit 0", "powershell": f"& {command}; exit 0"}
    return {"type": "command", **scripts, "cwd": ".", "timeoutSec": _HOOK_SECONDS}


AGENTS = {
    "claude-code": CodingAgent(
        title="Claude Code",
        hooks_file=".claude/settings.json",
        matcher="Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor",
        hook_entry=_group(_HOOK_SECONDS),
        # Copilot runs this hook too, without setting the variable.
        hook_anchor='"${CLAUDE_PROJECT_DIR:-.}"/',
        mcp_file=".mcp.json",
        mcp_anchor="${CLAUDE_PROJECT_DIR:-.}/",
        prompt_file=".claude/skills/vcsdd/SKILL.md",
        adversary_file=".claude/agents/vcsdd-adversary.md",
        adversary_header="tools: Read, Grep, Glob, Bash",
        agent_format="claude-code",
        formerly={
            "|PowerShell|Monitor": "",
            "${CLAUDE_PROJECT_DIR:-.}/": "",
            "${CLAUDE_PROJECT_DIR:-.}": "$CLAUDE_PROJECT_DIR",
        },
    ),
    "codex": CodingAgent(
        title="Codex",
        hooks_file=".codex/hooks.json",
        matcher="Bash|apply_patch",
        hook_entry=_group(_HOOK_SECONDS),
        hook_anchor="" if os.name == "nt" else _CODEX_PROJECT,
        mcp_file=".codex/config.toml",
        mcp_settings={"tool_timeout_sec": _MCP_SECONDS},
        prompt_file=".agents/skills/vcsdd/SKILL.md",
        adversary_file=".codex/agents/vcsdd-adversary.toml",
        last_step="Trust the project there, and then the hooks, under /hooks.",
    ),
    "copilot": CodingAgent(
        title="Copilot",
        hooks_file=".github/hooks/vcsdd.json",
        matcher="Write|Edit|Bash",
        hook_entry=_copilot_entry,
        required_settings={"version": 1},
        mcp_file=".github/mcp.json",
        mcp_settings={"type": "local", "tools": ["*"], "timeout": _MCP_SECONDS * 1000},
        prompt_file=".github/skills/vcsdd/SKILL.md",
        adversary_file=".github/agents/vcsdd-adversary.agent.md",
        reads_only_repository_top=True,
        last_step="Trust the folder there.",
        formerly=_FORMERLY_NO_TIMEOUT,
    ),
    "cursor": CodingAgent(
        title="Cursor",
        hooks_file=".cursor/hooks.json",
        events=("preToolUse", "sessionStart", "stop"),
        matcher="Write|Edit|StrReplace|Delete|Shell",
        hook_entry=lambda command: {"command": command, "timeout": _HOOK_SECONDS},
        required_settings={"version": 1},
        mcp_file=".cursor/mcp.json",
        mcp_anchor="${workspaceFolder}/",
        prompt_file=".cursor/rules/vcsdd.mdc",
        prompt_header="alwaysApply: true",
        adversary_file=".cursor/agents/vcsdd-adversary.md",
        adversary_header="model: inherit",
        agent_format="cursor",
    ),
    "gemini": CodingAgent(
        title="Gemini CLI",
        hooks_file=".gemini/settings.json",
        events=("BeforeTool", "SessionStart", "AfterAgent"),
        matcher="^(write_file|replace|run_shell_command)$",
        # Gemini counts in milliseconds.
        hook_entry=_group(_HOOK_SECONDS * 1000),
        allows_comments=True,
        mcp_file=".gemini/settings.json",
        mcp_settings={"timeout": _MCP_SECONDS * 1000},
        prompt_file=".agents/skills/vcsdd/SKILL.md",
        adversary_file=".gemini/agents/vcsdd-adversary.md",
        last_step="Trust the folder there.",
        formerly=_FORMERLY_NO_TIMEOUT,
    ),
}
