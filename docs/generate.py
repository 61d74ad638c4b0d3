"""Write the parts of the docs that come from the code: `python -m docs.generate`."""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from vcsdd.cli import main, voice
from vcsdd.pipeline.machine import MOVES, Trigger
from vcsdd.pipeline.phases import Phase

DOCS = Path(__file__).parent
_ARROWS = {
    Trigger.ADVANCE: "==>",
    Trigger.REVIEW_AGAIN: "-->",
    Trigger.FEEDBACK: "-.->",
    Trigger.ROUTE: "-.->",
}


def generated_pages() -> dict[Path, str]:
    pipeline = DOCS / "pipeline.md"
    with_diagram = re.sub(
        r"(?s)(?<=```mermaid\n).*?(?=```)", _diagram(), pipeline.read_text("utf-8"), count=1
    )
    return {DOCS / "commands.md": _command_reference(), pipeline: with_diagram}


def _diagram() -> str:
    nodes = [f'p{phase}["{phase}: {phase.label}"]' for phase in Phase if phase is not Phase.COMPLETE]
    # Two triggers may make the same move, which is drawn once.
    arrows = {(source, target): _ARROWS[trigger] for trigger, source, target in MOVES if trigger in _ARROWS}
    edges = [f"p{source} {arrow} p{target}" for (source, target), arrow in arrows.items()]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in [*nodes, 'pcomplete(["complete"])', *edges])


def _command_reference() -> str:
    root = click.Context(main, info_name="vcsdd", terminal_width=100, **main.context_settings)
    sections = (f"## {each.command_path}\n\n```text\n{each.get_help()}\n```\n" for each in _contexts(root))
    return "\n".join(
        ["# Commands\n\nThis page is each command's `--help`; `make generate` writes it.\n", *sections]
    )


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
