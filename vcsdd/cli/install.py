"""`vcsdd install`."""

import difflib
import logging
from pathlib import Path

import click

from vcsdd.agents.install.coding_agents import TAKES_ALLOW_RULES, install_agent
from vcsdd.agents.install.descriptions import AGENTS
from vcsdd.agents.install.installer import FileChange, installing
from vcsdd.agents.install.pipelines import install_github, install_gitlab
from vcsdd.cli.options import format_option, project_option
from vcsdd.cli.output import emit, emit_json
from vcsdd.pipeline.errors import InputError
from vcsdd.render.style import paint, paint_diff
from vcsdd.workspace.files import shown

_SERVICES = {"github": install_github, "gitlab": install_gitlab}

logger = logging.getLogger(__name__)


@click.command("install")
@click.argument("tool", type=click.Choice([*AGENTS, *_SERVICES], case_sensitive=False))
@click.option(
    "--from", "source", metavar="GIT_URL", help="CI: where to install vcsdd from. Pin it with @REF."
)
@click.option(
    "--setup", multiple=True, metavar="COMMAND", help="CI: install what the tests need. May be repeated."
)
@click.option(
    "--allow",
    is_flag=True,
    help="claude-code: let it run the tests and vcsdd unasked, but for commands that record your decision.",
)
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and write nothing.")
@click.option("--uninstall", is_flag=True, help="Take out what this command added.")
@click.option(
    "--force", is_flag=True, help="Replace or remove vcsdd's files and entries even where you edited them."
)
@project_option
@format_option()
def command(
    tool: str,
    source: str | None,
    setup: tuple[str, ...],
    allow: bool,
    dry_run: bool,
    uninstall: bool,
    force: bool,
    project_dir: Path | None,
    output_format: str,
) -> None:
    """Wire vcsdd into a coding agent or a CI service. Your settings stay, and a second run changes nothing.

    An agent gets the hook, a short prompt that teaches the loop, an adversary subagent and the MCP entry.
    github and gitlab get a pipeline of one job, which runs `vcsdd gate`.
    """
    if tool in AGENTS and (source or setup):
        raise InputError(
            f"--from and --setup are for {' and '.join(_SERVICES)}.", f"Leave them out for {tool}."
        )
    if allow and tool != TAKES_ALLOW_RULES:
        raise InputError(f"--allow is for {TAKES_ALLOW_RULES}.", f"Leave it out for {tool}.")
    with installing(project_dir, uninstall, force, dry_run) as installer:
        if tool in AGENTS:
            install_agent(installer, tool, allow)
        else:
            _SERVICES[tool](installer, source, setup)
    if output_format == "json":
        files = [
            {"path": installer.workspace.relative(c.path), "action": c.action} for c in installer.changes
        ]
        emit_json({"tool": tool, "dry_run": dry_run, "files": files, "notes": installer.notes})
        return
    emit("\n".join(_render(change, dry_run) for change in installer.changes) or "Nothing to remove.")
    for note in [*installer.notes, *(["Dry run: nothing was written."] if dry_run else [])]:
        logger.info("%s", note)


def _render(change: FileChange, with_diff: bool) -> str:
    line = f"{paint(change.action.ljust(9), 'bold')} {paint(shown(change.path), 'cyan')}"
    diff = list(difflib.unified_diff(change.old.splitlines(), change.new.splitlines(), lineterm=""))[2:]
    return "\n".join([line, paint_diff("\n".join(diff))]) if with_diff and diff else line
