"""What a coding agent gets: the hook, a prompt on the loop, an adversary and the MCP entry."""

import shlex
import shutil
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from vcsdd.agents.install.allow_rules import merge_allow_rules
from vcsdd.agents.install.descriptions import AGENTS, CodingAgent
from vcsdd.agents.install.installer import Installer, template
from vcsdd.agents.install.json_settings import HOOK, JsonSettings
from vcsdd.agents.install.toml_settings import merge_toml_server, toml_lines

TAKES_ALLOW_RULES = "claude-code"
_PROGRAM_SUFFIX = sysconfig.get_config_var("EXE") or ""
_WHEN = "description: Use when building, testing, reviewing or fixing a feature in a project with .vcsdd/."
_ADVERSARY = {
    "name": "vcsdd-adversary",
    "description": "Reviews a feature at a vcsdd gate, in a fresh context. "
    "Use when `vcsdd status` asks for a review.",
}


def install_agent(installer: Installer, name: str, allow: bool = False) -> None:
    """Wire vcsdd into a project's settings for one agent, or take it out. `allow` adds the allow rules."""
    agent = AGENTS[name]
    root = installer.repository if agent.reads_only_repository_top else installer.workspace.root
    hook = _program(root, HOOK)
    settings = JsonSettings(installer, agent, root / agent.hooks_file, agent.required_settings)
    entry = agent.hook_entry(_anchor(agent.hook_anchor, hook) + shlex.quote(hook.as_posix()))
    before_tool, *other_events = agent.events
    settings.merge_hook(before_tool, {"matcher": agent.matcher, **entry})
    for event in other_events:
        settings.merge_hook(event, entry)
    if name == TAKES_ALLOW_RULES:
        merge_allow_rules(installer, settings, allow)
    _merge_server(installer, agent, root, settings)
    if not (installer.uninstall and _is_prompt_shared(installer, agent, root)):
        header = f"{agent.prompt_header}\n{_WHEN}"
        installer.place(
            root / agent.prompt_file, template("loop.md", header=header, format=agent.agent_format)
        )
    installer.place(root / agent.adversary_file, _adversary(agent))
    if not installer.uninstall:
        _advise(installer, agent, hook)


def _merge_server(installer: Installer, agent: CodingAgent, root: Path, hook_settings: JsonSettings) -> None:
    """Add or remove the MCP entry, and save it with the hook's settings, which may be the same file."""
    program = _program(root, "vcsdd")
    command = _anchor(agent.mcp_anchor, program) + program.as_posix()
    entry = {"command": command, "args": ["mcp"], **agent.mcp_settings}
    if agent.mcp_file == agent.hooks_file:
        hook_settings.merge_server(entry)
    hook_settings.save()
    if agent.mcp_file.endswith(".toml"):
        merge_toml_server(installer, root / agent.mcp_file, entry)
    elif agent.mcp_file != agent.hooks_file:
        servers = JsonSettings(installer, agent, root / agent.mcp_file, required={})
        servers.merge_server(entry)
        servers.save()


def _is_prompt_shared(installer: Installer, agent: CodingAgent, root: Path) -> bool:
    """Whether another agent that reads the same prompt file is still installed."""
    return any(
        HOOK in (installer.read(root / other.hooks_file) or "")
        for other in AGENTS.values()
        if other is not agent and other.prompt_file == agent.prompt_file
    )


def _adversary(agent: CodingAgent) -> str:
    instructions = template("adversary.md")
    if agent.adversary_file.endswith(".toml"):
        return "\n".join([*toml_lines(_ADVERSARY), f"developer_instructions = '''\n{instructions}'''\n"])
    header = [*(f"{key}: {value}" for key, value in _ADVERSARY.items()), agent.adversary_header]
    return "\n".join(["---", *filter(None, header), "---", "", instructions])


def _program(root: Path, name: str) -> Path:
    """From the project, if it is installed there; else by name, if PATH has it; else in full.

    An agent's host carries on when it cannot start a hook, so a name that is not found would guard nothing.
    """
    beside = Path(sysconfig.get_path("scripts")).resolve() / (name + _PROGRAM_SUFFIX)
    if beside.exists() and beside.is_relative_to(root):
        return beside.relative_to(root)
    return Path(name) if shutil.which(name) or not beside.exists() else beside


def _anchor(anchor: str, program: Path) -> str:
    """The anchor, if the program is named from the project."""
    return anchor if not program.is_absolute() and len(program.parts) > 1 else ""


def _advise(installer: Installer, agent: CodingAgent, hook: Path) -> None:
    if hook.is_absolute():
        installer.notes.append(
            f"{HOOK} is not on PATH, so the settings give its full path, which holds on this machine only."
        )
    elif hook.suffix:
        installer.notes.append(
            f"The settings name this project's own {HOOK}.exe, which only Windows has. To share them with "
            "other systems, install vcsdd on PATH and run this again with --force."
        )
    if find_spec("mcp") is None:
        installer.notes.append("The MCP entry needs vcsdd's `mcp` extra. Everything else works without it.")
    if any(change.action in ("created", "updated") for change in installer.changes):
        installer.notes.append(f"{agent.title} reads these files when it starts. {agent.last_step}".rstrip())
