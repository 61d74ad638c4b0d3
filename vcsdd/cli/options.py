"""Arguments and options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from vcsdd.cli.output import JSON_REQUESTED
from vcsdd.pipeline.errors import VcsddError

CI_FORMATS = ("github", "sarif", "gitlab", "markdown")
_Command = TypeVar("_Command", bound=Callable[..., Any])


def _complete_target(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from vcsdd.workspace.folder import Workspace

    try:
        names = [name for name in Workspace.find().feature_names() if name.startswith(typed)]
    except VcsddError:
        names = []
    return [CompletionItem(name) for name in names] or [CompletionItem(typed, type="dir")]


target_argument = click.argument("target", required=False, shell_complete=_complete_target)
project_option = click.option(
    "-p",
    "--project-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The project folder. Default: the nearest one with a .vcsdd, else this one.",
)
by_option = click.option(
    "--by",
    metavar="NAME",
    help="Who decides. Default: your login name.",
    callback=lambda _context, _option, name: name or os.getenv("USER") or os.getenv("USERNAME") or "a person",
)


def agent_format_option(help_text: str, default: str | None = None) -> Callable[[_Command], _Command]:
    """Declare `--agent-format`, which chooses the style of a work order."""
    choices = click.Choice(["generic", "claude-code", "cursor"], case_sensitive=False)
    return click.option("--agent-format", type=choices, default=default, help=help_text)


def refuse_two_formats(agent_format: str | None, output_format: str) -> None:
    """A work order has no other format."""
    if agent_format and output_format != "terminal":
        raise click.UsageError("--agent-format and --format each decide what is printed. Give one of them.")


def analyzer_option(help_text: str) -> Callable[[_Command], _Command]:
    """Declare `--analyzer`, which chooses between a model and the rules."""
    choices = click.Choice(["auto", "rules", "llm"], case_sensitive=False)
    return click.option("--analyzer", type=choices, default="auto", help=help_text)


def format_option(*more: str) -> Callable[[_Command], _Command]:
    """Declare `--format terminal|json`, with `more` choices. The command gets it as `output_format`."""

    def remember(ctx: click.Context, param: click.Parameter, value: str) -> str:
        ctx.meta[JSON_REQUESTED] = value == "json"
        return value

    return click.option(
        "-f",
        "--format",
        "output_format",
        type=click.Choice(["terminal", "json", *more], case_sensitive=False),
        default="terminal",
        callback=remember,
        help="How to print the result.",
    )
