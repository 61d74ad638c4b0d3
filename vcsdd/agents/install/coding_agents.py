"""What Claude Code and Cursor get: the hook, a prompt on the loop, an adversary and the MCP entry."""

import json
import shlex
import shutil
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vcsdd.agents.install.installer import Installer, template
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace import json_text
from vcsdd.workspace.files import shown
from vcsdd.workspace.json_text import JsonPath

_HOOK = "vcsdd-hook"
# The settings may have been written on another system.
_HOOK_NAMES = (_HOOK, f"{_HOOK}.exe")
_HOOK_SECONDS = 30
_PROGRAM_SUFFIX = sysconfig.get_config_var("EXE") or ""
_WHEN = "description: Use when building, testing, reviewing or fixing a feature in a project with .vcsdd/."


def install_claude_code(installer: Installer) -> None:
    """Wire vcsdd into a project's Claude Code settings, or take it out."""
    root = installer.workspace.root
    program = _program(installer, _HOOK)
    start = '"$CLAUDE_PROJECT_DIR"/' if _is_in_project(program) else ""
    handler = {
        "type": "command",
        "command": start + shlex.quote(program.as_posix()),
        "timeout": _HOOK_SECONDS,
    }
    hooks: dict[str, Any] = {
        "PreToolUse": {"matcher": "Write|Edit|MultiEdit|NotebookEdit|Bash", "hooks": [handler]},
        "SessionStart": {"hooks": [handler]},
        "Stop": {"hooks": [handler]},
    }
    _merge_hooks(installer, root / ".claude/settings.json", hooks, blank="{}\n")
    _merge_server(installer, root / ".mcp.json", _program(installer, "vcsdd").as_posix())
    installer.place(
        root / ".claude/skills/vcsdd/SKILL.md",
        template("loop.md", header=f"name: vcsdd\n{_WHEN}", format="claude-code"),
    )
    adversary = template("adversary.md", header="tools: Read, Grep, Glob, Bash")
    installer.place(root / ".claude/agents/vcsdd-adversary.md", adversary)
    _advise(installer, "Claude Code")


def install_cursor(installer: Installer) -> None:
    """Wire vcsdd into a project's Cursor settings, or take it out."""
    root = installer.workspace.root
    handler = {"command": shlex.quote(_program(installer, _HOOK).as_posix()), "timeout": _HOOK_SECONDS}
    hooks = {
        "preToolUse": {**handler, "matcher": "Write|Edit|StrReplace|Delete|Shell"},
        "sessionStart": handler,
        "stop": handler,
    }
    _merge_hooks(installer, root / ".cursor/hooks.json", hooks, blank='{\n  "version": 1\n}\n')
    program = _program(installer, "vcsdd")
    start = "${workspaceFolder}/" if _is_in_project(program) else ""
    _merge_server(installer, root / ".cursor/mcp.json", start + program.as_posix())
    installer.place(
        root / ".cursor/rules/vcsdd.mdc",
        template("loop.md", header=f"{_WHEN}\nalwaysApply: true", format="cursor"),
    )
    installer.place(
        root / ".cursor/agents/vcsdd-adversary.md", template("adversary.md", header="model: inherit")
    )
    _advise(installer, "Cursor")


def _program(installer: Installer, name: str) -> Path:
    """From the project, if it is installed there; else by name, if PATH has it; else in full.

    An agent's host carries on when it cannot start a hook, so a name that is not found would guard nothing.
    """
    beside = Path(sysconfig.get_path("scripts")).resolve() / (name + _PROGRAM_SUFFIX)
    if beside.exists() and beside.is_relative_to(installer.workspace.root):
        return beside.relative_to(installer.workspace.root)
    return Path(name) if shutil.which(name) or not beside.exists() else beside


def _is_in_project(program: Path) -> bool:
    return not program.is_absolute() and len(program.parts) > 1


def _advise(installer: Installer, host: str) -> None:
    if installer.uninstall:
        return
    if _program(installer, _HOOK).is_absolute():
        installer.notes.append(
            f"{_HOOK} is not on PATH, so the settings give its full path, which holds on this machine only."
        )
    elif _program(installer, _HOOK).suffix:
        installer.notes.append(
            f"The settings name this project's own {_HOOK}.exe, which only Windows has. To share them with "
            "other systems, install vcsdd on PATH and run this again with --force."
        )
    if find_spec("mcp") is None:
        installer.notes.append("The MCP entry needs vcsdd's `mcp` extra. Everything else works without it.")
    if any(change.action in ("created", "updated") for change in installer.changes):
        installer.notes.append(f"{host} reads these files when it starts.")


def _merge_hooks(installer: Installer, path: Path, hooks: dict[str, Any], blank: str) -> None:
    old = installer.settings(path)
    text = _text_or(old, blank)
    _require(text, path, ("hooks",), dict)
    is_kept = False
    for event, entry in hooks.items():
        place = ("hooks", event)
        _require(text, path, place, list)
        entries = json_text.value_at(text, place) or []
        ours = _handlers(entries, place)
        if not installer.uninstall and (entry in entries or (ours and not installer.force)):
            is_kept |= entry not in entries
            continue
        for handler in reversed(ours):
            text = _remove_handler(text, handler)
        if not installer.uninstall:
            text = json_text.put(text, (*place, len(json_text.value_at(text, place) or [])), entry)
    _save(installer, path, old, text, blank, is_kept)


def _handlers(entries: list[Any], place: JsonPath) -> list[JsonPath]:
    """Where the hook is run. Claude Code keeps handlers in groups, which the user may have added to."""
    found: list[JsonPath] = []
    for at, entry in enumerate(entries):
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
            found += _handlers(entry["hooks"], (*place, at, "hooks"))
        elif isinstance(entry, dict) and str(entry.get("command")).rstrip("'\" ").endswith(_HOOK_NAMES):
            found.append((*place, at))
    return found


def _remove_handler(text: str, handler: JsonPath) -> str:
    is_alone_in_group = handler[-2] == "hooks" and len(json_text.value_at(text, handler[:-1])) == 1
    return json_text.remove(text, handler[:-2] if is_alone_in_group else handler)


def _merge_server(installer: Installer, path: Path, program: str) -> None:
    old = installer.settings(path)
    text = _text_or(old, "{}\n")
    _require(text, path, ("mcpServers",), dict)
    place, entry = ("mcpServers", "vcsdd"), {"command": program, "args": ["mcp"]}
    present = json_text.value_at(text, place)
    if installer.uninstall:
        text = text if present is None else json_text.remove(text, place)
    elif present is None or (present != entry and installer.force):
        text = json_text.put(text, place, entry)
    is_kept = not installer.uninstall and json_text.value_at(text, place) != entry
    _save(installer, path, old, text, "{}\n", is_kept)


def _text_or(text: str | None, blank: str) -> str:
    return text if text and text.strip("\ufeff \t\r\n") else blank


def _require(text: str, path: Path, place: JsonPath, shape: type) -> None:
    parent = json_text.value_at(text, place[:-1]) or {}
    if place[-1] in parent and not isinstance(parent[place[-1]], shape):
        wanted = "a list" if shape is list else "an object"
        problem = f"{shown(path)}: `{'.'.join(map(str, place))}` must be {wanted}."
        raise InputError(problem, "Correct it, and run this again.")


def _save(installer: Installer, path: Path, old: str | None, text: str, blank: str, is_kept: bool) -> None:
    """A file that held only vcsdd's entries goes with them."""
    if text == _text_or(old, blank):
        installer.change(path, old, old, is_kept)
    else:
        is_bare = json_text.value_at(text, ()) == json.loads(blank) and not path.is_symlink()
        installer.change(path, old, None if is_bare else text, is_kept)
