"""Stdout holds the result alone. Progress and warnings go through `logging`, to stderr."""

import json
import logging
import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import click

from vcsdd.pipeline.text import PROGRESS, visible

JSON_REQUESTED = "vcsdd.json"
# click leaves this out where the output is no terminal.
_CLEAR_LINE = "\x1b[K"
_QUIET_SECONDS = 10
_Result = TypeVar("_Result")


def emit(text: str) -> None:
    """Print a rendered result. Colour survives only on a terminal, and never under NO_COLOR."""
    printable = text.encode(errors="backslashreplace").decode()
    click.echo(_CLEAR_LINE, err=True, nl=False)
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
    """Shows each warning once. Progress keeps to one line of a terminal, and is rare in a log."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()
        self._last_shown = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message, is_progress = visible(record.getMessage()), PROGRESS.items() <= vars(record).items()
        if is_progress and sys.stderr.isatty():
            click.echo(f"{_CLEAR_LINE}{message}\r", err=True, nl=False)
            return
        if message in self._warned or (is_progress and time.monotonic() < self._last_shown + _QUIET_SECONDS):
            return
        if record.levelno >= logging.WARNING:
            self._warned.add(message)
            message = f"{record.levelname.lower()}: {message}"
        self._last_shown = time.monotonic()
        click.echo(_CLEAR_LINE + message, err=True)
