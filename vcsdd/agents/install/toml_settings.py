"""Put vcsdd's MCP server into an agent's TOML settings, or take it out, and keep the rest as written."""

import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table, Whitespace

from vcsdd.agents.install.descriptions import SettingsEntry
from vcsdd.agents.install.installer import Installer
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import shown

_CLOSING_COMMENTS = re.compile(r"(?m)^[ \t]*#.*\n(?:[ \t]*(?:#.*)?\n)*\Z")


def merge_toml_server(installer: Installer, path: Path, entry: SettingsEntry) -> None:
    """Add or remove the server's table."""
    old = installer.read(path)
    mark = "\ufeff" if old and old.startswith("\ufeff") else ""
    text = (old or "").removeprefix(mark)
    try:
        settings = tomlkit.parse(text.replace("\r\n", "\n"))
    except (TOMLKitError, RecursionError) as error:
        raise InputError(
            f"{shown(path)} is not valid TOML: {error}.", "Correct it, and run this again."
        ) from None
    servers = settings.get("mcp_servers", {})
    if not isinstance(servers, dict):
        problem = f"{shown(path)} lists its MCP servers in a form that vcsdd cannot edit safely."
        raise InputError(problem, "Give each server a table, as [mcp_servers.vcsdd], and run this again.")
    present, wanted = servers.get("vcsdd"), None if installer.uninstall else entry
    is_edited = present is not None and wanted is not None and present != wanted
    if present == wanted or (is_edited and not installer.force):
        installer.change(path, old, old, is_kept=is_edited)
        return
    if wanted is None:
        _remove(servers, path)
    else:
        settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))["vcsdd"] = wanted
    # The file ends as it did, whatever blank lines the table brought or left.
    ending = text[len(text.rstrip()) :].replace("\r\n", "\n") if text.strip() else "\n"
    new = settings.as_string().rstrip()
    new = mark + (new and new + ending).replace("\n", "\r\n" if "\r\n" in text else "\n")
    installer.change(path, old, new if new or path.is_symlink() else None)


def _remove(servers: dict[str, Any], path: Path) -> None:
    """Comments that close our table speak of the next one, so they stay."""
    comments = _CLOSING_COMMENTS.search(tomlkit.dumps({"vcsdd": servers.pop("vcsdd")}))
    if comments and isinstance(servers, Table):
        servers.add(Whitespace(comments[0]))
    elif comments:
        raise InputError(
            f"vcsdd cannot edit {shown(path)} without losing a comment.", "Remove the server `vcsdd` by hand."
        )


def toml_lines(values: SettingsEntry) -> list[str]:
    """Write keys and their values as TOML."""
    return tomlkit.dumps(values).splitlines()
