"""Stdout holds the result alone. Progress and warnings go through `logging`, to stderr."""

import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from vcsdd.pipeline.text import visible

JSON_REQUESTED = "vcsdd.json"
_Result = TypeVar("_Result")


def emit(text: str) -> None:
    """Print a rendered result. Colour survives only on a terminal, and never under NO_COLOR."""
    printable = text.encode(errors="backslashreplace").decode()
    click.echo(printable.rstrip("\n"), color=False if os.environ.get("NO_COLOR") else None)


def emit_json(document: Any) -> None:
    """Print one JSON document, indented only for a terminal."""
    # Indenting takes json's slow path, and only a person needs it.
    click.echo(json.dumps(document, indent=2 if sys.stdout.isatty() else None))


def emit_as(
    output_format: str, result: _Result, as_text: Callable[[_Result], str], as_json: Callable[[_Result], Any]
) -> None:
    """Print a result as JSON or as text, as `--format` asks."""
    if output_format == "json":
        emit_json(as_json(result))
    else:
        emit(as_text(result))


class StderrHandler(logging.Handler):
    """Shows progress as it comes, and each warning once."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = visible(record.getMessage())
        if record.levelno < logging.WARNING:
            click.echo(message, err=True)
        elif message not in self._warned:
            self._warned.add(message)
            click.echo(f"{record.levelname.lower()}: {message}", err=True)
