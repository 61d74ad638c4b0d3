"""Start vitest or jest as a server of `javascript_warm`, with nothing installed in the project.

Both write their usual report for each run, so a warm run is chosen and read as a fresh one is.
"""

import re
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from vcsdd.codebase.execution.recorder import WatchedCommand
from vcsdd.codebase.output import settled
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import node_packages
from vcsdd.codebase.runners.runner import JUNIT, Invocation, Selection, Warming
from vcsdd.pipeline.evidence import Result


def warming(option: str, script: str, read: Callable[[str, ProjectPaths], list[Result]]) -> Warming:
    """For a runner that loads one of the server's scripts through an option, and whose report is so read."""

    def start(
        invocation: Invocation, selection: Selection, folder: Path, env: Mapping[str, str]
    ) -> WatchedCommand | None:
        # Any other step may build what the tests load, and so must come before each run.
        if not all(re.match("(?:cd|export) ", step) for step in invocation.preparation):
            return None
        # Vite leaves a folder of this name to Node. Otherwise it may refuse a file outside the project.
        server = shutil.copytree(Path(__file__).with_name("javascript_warm"), folder / "node_modules")
        command = invocation.command_for(selection).replace(JUNIT, shlex.quote(str(folder / "report")))
        # Nobody reads what the server prints, and laying out a failure takes time.
        command = command.replace(" --reporter=default", "")
        return WatchedCommand(f"{command} {option}={shlex.quote(str(server / script))}", {})

    return Warming(start, _choose, lambda report, paths: settled(read(report, paths)), reloads=True)


def _choose(invocation: Invocation, batches: Sequence[Sequence[Result]]) -> dict[str, object]:
    """Loading a file takes longer than most of its tests do, so one run serves every batch."""
    selection = Selection(tests=list(dict.fromkeys(case for batch in batches for case in batch)))
    files = list(map(invocation.local, selection.all_files))
    return {"files": files, "pattern": node_packages.title_pattern(selection)}
