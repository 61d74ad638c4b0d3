"""Put vcsdd's entries into an agent's JSON settings, or take them out, and leave every other byte alone."""

import json
from pathlib import Path
from typing import Any

from vcsdd.agents.install.descriptions import CodingAgent, SettingsEntry
from vcsdd.agents.install.installer import Installer
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace import json_text
from vcsdd.workspace.files import parse_json, shown
from vcsdd.workspace.json_text import JsonPath

HOOK = "vcsdd-hook"
# The settings may have been written on another system.
_HOOK_NAMES = (HOOK, f"{HOOK}.exe")
_CORRECT_IT = "Correct it, and run this again."


class JsonSettings:
    """One settings file. Its changes are gathered, and `save` stages them with the installer."""

    def __init__(self, installer: Installer, agent: CodingAgent, path: Path, required: SettingsEntry) -> None:
        self._installer, self._agent, self._path = installer, agent, path
        self._required = required
        self._old = installer.read(path)
        is_blank = not (self._old or "").strip("\ufeff \t\r\n")
        self._start = json.dumps(required, indent=2) + "\n" if is_blank else self._old or ""
        self._text = self._start
        self._is_kept = False
        strict = json_text.without_comments(self._text) if agent.allows_comments else self._text
        if not isinstance(parse_json(strict.encode(), path), dict):
            raise InputError(f"{shown(path)} must hold a JSON object.", _CORRECT_IT)

    def merge_hook(self, event: str, entry: SettingsEntry) -> None:
        """Add or remove the hook for one event. An entry that the user has rewired is kept."""
        place = ("hooks", event)
        entries = self.list_at(place)
        ours = _handlers(entries, place)
        if not self._installer.uninstall:
            if entry in entries:
                return
            if self._former(entry) in entries:
                self._put((*place, entries.index(self._former(entry))), entry)
                return
            if ours and not self._installer.force:
                self._is_kept = True
                return
        for handler in reversed(ours):
            is_alone_in_group = handler[-2] == "hooks" and len(self._value(handler[:-1])) == 1
            self.remove(handler[:-2] if is_alone_in_group else handler)
        if not self._installer.uninstall:
            self.extend(place, [entry])

    def merge_server(self, entry: SettingsEntry) -> None:
        """Add or remove the MCP server."""
        self._require(("mcpServers",), dict)
        # Copilot also takes servers at the top of the file, and would lose those beside an `mcpServers`.
        top = self._value(())
        is_bare_list = "mcpServers" not in top and any(map(_is_server, top.values()))
        is_servers_only = self._agent.mcp_file != self._agent.hooks_file
        place = ("vcsdd",) if is_bare_list and is_servers_only else ("mcpServers", "vcsdd")
        present = self._value(place)
        if self._installer.uninstall:
            if present is not None:
                self.remove(place)
        elif present != entry:
            if self._installer.force or present in (None, self._former(entry)):
                self._put(place, entry)
            else:
                self._is_kept = True

    def mentions(self, text: str) -> bool:
        """Whether the text stands anywhere in the file."""
        return text in self._text

    def list_at(self, place: JsonPath) -> list[Any]:
        """The list under a key of one of the file's objects. It is empty if either is absent."""
        self._require(place[:-1], dict)
        self._require(place, list)
        return self._value(place) or []

    def extend(self, place: JsonPath, values: list[Any]) -> None:
        """Add values to the end of a list, which is made if it is absent."""
        if self._value(place) is None:
            self._put(place, values)
            return
        for at, value in enumerate(values, len(self.list_at(place))):
            self._put((*place, at), value)

    def remove(self, place: JsonPath) -> None:
        """Take out a value, and whatever that leaves empty."""
        self._text = json_text.remove(self._text, place)

    def save(self) -> None:
        """Stage the file. One that held only vcsdd's entries goes with them."""
        new = self._old if self._text == self._start else self._text
        has_comments = json_text.without_comments(self._text) != self._text
        if new != self._old and self._value(()) == self._required:
            new = new if has_comments or self._path.is_symlink() else None
        self._installer.change(self._path, self._old, new, self._is_kept)

    def _value(self, place: JsonPath) -> Any:
        return json_text.value_at(self._text, place)

    def _put(self, place: JsonPath, value: Any) -> None:
        self._text = json_text.put(self._text, place, value)

    def _former(self, entry: SettingsEntry) -> Any:
        text = json.dumps(entry)
        for today, earlier in self._agent.formerly.items():
            text = text.replace(today, earlier)
        return json.loads(text)

    def _require(self, place: JsonPath, shape: type) -> None:
        parent = self._value(place[:-1]) or {}
        if place[-1] in parent and not isinstance(parent[place[-1]], shape):
            wanted = "a list" if shape is list else "an object"
            problem = f"{shown(self._path)}: `{'.'.join(map(str, place))}` must be {wanted}."
            raise InputError(problem, _CORRECT_IT)


def _is_server(value: Any) -> bool:
    return isinstance(value, dict) and ("command" in value or "url" in value)


def _handlers(entries: list[Any], place: JsonPath) -> list[JsonPath]:
    """Where the hook is run. Most agents keep handlers in groups, which the user may have added to."""
    found: list[JsonPath] = []
    for at, entry in enumerate(entries):
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
            found += _handlers(entry["hooks"], (*place, at, "hooks"))
        elif isinstance(entry, dict):
            command = str(entry.get("command") or entry.get("bash")).removesuffix("; exit 0")
            if command.rstrip("'\" ").endswith(_HOOK_NAMES):
                found.append((*place, at))
    return found
