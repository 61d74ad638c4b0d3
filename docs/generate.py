"""Write the parts of the docs that come from the code: `python -m docs.generate`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from vcsdd.cli import main, voice
from vcsdd.pipeline.machine import MOVES, Trigger
from vcsdd.pipeline.phases import Phase

REFERENCE = Path(__file__).parent / "reference"
_INTRODUCTION = """\
# Commands

`make generate` writes this page from each command's `--help`. `vcsdd --help` lists the commands, and
`vcsdd --version` prints the version.

`TARGET` is a spec folder or a feature's name; the default is the active feature. Most commands share two
options:

- `-p` or `--project-dir DIR` names the project. The default is the nearest folder with a `.vcsdd`, else the
  current one.
- `-f` or `--format` chooses `terminal` or `json`, or another format that the usage lists.
"""
# The introduction says this once for all commands.
_ABOUT_TARGET = re.compile(
    r"TARGET is a spec folder or a feature's name;\s+the default is the active feature\.\s*"
)
_ARROWS = {
    Trigger.ADVANCE: "==>",
    Trigger.REVIEW_AGAIN: "-->",
    Trigger.FEEDBACK: "-.->",
    Trigger.ROUTE: "-.->",
}


def generated_pages() -> dict[Path, str]:
    """The text that each generated page should have."""
    pipeline = REFERENCE / "pipeline.md"
    with_diagram = re.sub(
        r"(?s)(?<=```mermaid\n).*?(?=```)", _diagram(), pipeline.read_text("utf-8"), count=1
    )
    return {REFERENCE / "commands.md": _command_reference(), pipeline: with_diagram}


def _diagram() -> str:
    nodes = [f'p{phase}["{phase}: {phase.label}"]' for phase in Phase if phase is not Phase.COMPLETE]
    # Two triggers may make the same move, which is drawn once.
    arrows = {(source, target): _ARROWS[trigger] for trigger, source, target in MOVES if trigger in _ARROWS}
    edges = [f"p{source}{arrow}p{target}" for (source, target), arrow in arrows.items()]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in [*nodes, 'pcomplete(["complete"])', *edges])


def _command_reference() -> str:
    root = click.Context(main, info_name="vcsdd", **main.context_settings)
    return "\n".join(
        [_INTRODUCTION, *(_section(context) for context in _contexts(root) if context is not root)]
    )


def _section(context: click.Context) -> str:
    """One command's help, without the options that most commands share."""
    command = context.command
    name = context.command_path.replace(" FILE...", "")
    usage = [name, *(piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]")]
    own_options = []
    for option in command.params:
        if "--format" in option.opts and isinstance(option.type, click.Choice):
            if (formats := "|".join(option.type.choices)) != "terminal|json":
                usage.append(f"[-f {formats}]")
        elif isinstance(option, click.Option) and option.name != "project_dir":
            own_options += filter(None, [option.get_help_record(context)])
    formatter = click.HelpFormatter(width=120)
    formatter.write_text(_ABOUT_TARGET.sub("", inspect.cleandoc(command.help or "")).strip())
    if own_options:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_dl(own_options)
    return f"## {name.removeprefix('vcsdd ')}\n\n```text\n{' '.join(usage)}\n\n{formatter.getvalue()}```\n"


def _contexts(context: click.Context) -> Iterator[click.Context]:
    yield context
    if context.command is voice.command:
        yield click.Context(voice.form, context, info_name="form")
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if (command := group.get_command(context, name)) and not command.hidden:
                yield from _contexts(click.Context(command, context, info_name=name))


if __name__ == "__main__":
    for path, text in generated_pages().items():
        path.write_bytes(text.encode())
