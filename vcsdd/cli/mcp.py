"""`vcsdd mcp`."""

import logging
from importlib.util import find_spec
from pathlib import Path

import click

from vcsdd.cli.options import project_option
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.folder import Workspace


@click.command("mcp")
@project_option
def command(project_dir: Path | None) -> None:
    """Serve status, findings, feedback, advance, amend, link and gate to an agent, over stdio.

    No tool approves, and an amendment that weakens the spec is held. Needs the `mcp` extra.
    """
    if find_spec("mcp") is None:
        fix = 'Install vcsdd with it: `pip install ".[mcp]"` in its checkout.'
        raise InputError("The MCP server needs the `mcp` extra, which is not installed.", fix)
    # A mistyped folder is refused now, and not on every call.
    Workspace.find(project_dir)
    from vcsdd.agents.mcp_server import build_server

    # The SDK gives the root logger a handler of its own, which would print each message again.
    logging.getLogger("vcsdd").propagate = False
    build_server(project_dir).run()
