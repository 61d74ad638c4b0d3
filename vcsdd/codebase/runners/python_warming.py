"""Start pytest or unittest as a server of `python_warm`, with nothing installed in the project."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vcsdd.codebase.execution.recorder import WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.python_recording import first_on_path
from vcsdd.codebase.runners.runner import JUNIT, Invocation, Selection, Warming
from vcsdd.pipeline.evidence import Result

_PACKAGE = "vcsdd_warm"


def _start_pytest(
    invocation: Invocation, selection: Selection, folder: Path, env: Mapping[str, str]
) -> WatchedCommand:
    """The command that keeps pytest alive once it has collected the selection."""
    command = invocation.command_for(selection).replace(f" --junitxml={JUNIT}", "")
    options = f"--continue-on-collection-errors -p {_PACKAGE}.for_pytest"
    return _with_server(f"{command} {options}", invocation.root, folder, env)


def _start_unittest(
    invocation: Invocation, selection: Selection, folder: Path, env: Mapping[str, str]
) -> WatchedCommand | None:
    """The same for `python -m unittest`. Django's tests share a connection, which a fork must not."""
    if invocation.launcher[-1] != "unittest":
        return None
    serving = replace(invocation, launcher=(*invocation.launcher[:-1], f"{_PACKAGE}.for_unittest"))
    return _with_server(serving.command_for(selection), invocation.root, folder, env)


def _with_server(command: str, root: Path, folder: Path, env: Mapping[str, str]) -> WatchedCommand:
    server = Path(__file__).with_name("python_warm")
    shutil.copytree(server, folder / _PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "root").write_text(str(root), "utf-8", "surrogateescape")
    return first_on_path(folder, command, env)


def _choose(invocation: Invocation, batches: Sequence[Sequence[Result]]) -> list[list[str]]:
    """The server runs all the rows of a test, so any one of them names it."""
    return [list({case.id.partition("[")[0]: case.id for case in batch}.values()) for batch in batches]


def _read(report: list[dict[str, Any]], paths: ProjectPaths) -> list[Result]:
    return [Result(name="", file=case["id"].partition("::")[0], **case) for case in report]


PYTEST, UNITTEST = Warming(_start_pytest, _choose, _read), Warming(_start_unittest, _choose, _read)
