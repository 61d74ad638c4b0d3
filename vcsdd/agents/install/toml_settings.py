"""Put vcsdd's MCP server into an agent's TOML settings, or take it out, and leave every other byte alone."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from vcsdd.agents.install.descriptions import SettingsEntry
from vcsdd.agents.install.installer import Installer
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import shown

_HEADER = "[mcp_servers.vcsdd]"
# The table's header or a subtable's, and the lines up to the next blank line, comment or header.
_TABLE = r"(?<![^\n\ufeff])\[mcp_servers\.vcsdd[.\]][^\r\n]*(?:\r?\n[ \t]*[^\s#\[][^\r\n]*)*"
# With the blank line that was put before it, or in a file with no final newline, the line break.
_TABLE_AS_ADDED = re.compile(rf"(?:(?<=\n)\r?\n)?{_TABLE}\r?\n|(?:\r?\n)?{_TABLE}\Z")


def merge_toml_server(installer: Installer, path: Path, entry: SettingsEntry) -> None:
    """Add or remove the server's table. The result is parsed, to be sure that nothing else has changed."""
    old = installer.read(path)
    text = old or ""
    try:
        present, others = _split(text)
    except (ValueError, RecursionError) as error:
        problem = f"{shown(path)} is not valid TOML: {error}."
        raise InputError(problem, "Correct it, and run this again.") from None
    wanted = None if installer.uninstall else entry
    is_edited = present is not None and wanted is not None and present != wanted
    if present == wanted or (is_edited and not installer.force):
        installer.change(path, old, old, is_kept=is_edited)
        return
    new = text if present is None else _TABLE_AS_ADDED.sub("", text)
    new = new if wanted is None else _with_table(new, wanted)
    if not _holds(new, wanted, others):
        by_hand = "Remove the server `vcsdd`" if wanted is None else f"Give each server a table, as {_HEADER}"
        problem = f"{shown(path)} lists its MCP servers in a form that vcsdd cannot edit safely."
        raise InputError(problem, f"{by_hand}, and run this again.")
    installer.change(path, old, new if new or path.is_symlink() else None)


def toml_lines(values: SettingsEntry) -> list[str]:
    """Write keys whose values are strings, numbers or lists, which TOML spells as JSON does."""
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]


def _split(text: str) -> tuple[Any, dict[str, Any]]:
    """vcsdd's own entry, if there is one, and all the other settings."""
    # Numbers stay as they are written, so that `nan` equals itself.
    settings = tomllib.loads(text.removeprefix("\ufeff"), parse_float=str)
    servers = settings.setdefault("mcp_servers", {})
    return servers.pop("vcsdd", None) if isinstance(servers, dict) else None, settings


def _holds(text: str, entry: SettingsEntry | None, others: dict[str, Any]) -> bool:
    try:
        return _split(text) == (entry, others)
    except ValueError:
        return False


def _with_table(text: str, entry: SettingsEntry) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    table = newline.join([_HEADER, *toml_lines(entry)])
    if not text.removeprefix("\ufeff"):
        return text + table + newline
    return text + newline + table + (newline if text.endswith("\n") else "")
