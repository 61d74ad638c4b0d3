"""Check out a commit of a real project, and run vcsdd there.

A folder of clones holds a clone of each repository, named as the repository is. Beside a clone,
`NAME.command` may give its test command, and `NAME.node_modules` its packages. Their tests are run, so give
only projects that you trust.
"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.gutting import gutted
from vcsdd.codebase.change import change_since_ref
from vcsdd.codebase.project import Project
from vcsdd.evidence.mutation.chosen_tests import new_or_edited
from vcsdd.workspace.folder import Workspace

_ADOPT_ORPHANS = 36


class Answer(NamedTuple):
    """A command's JSON, the time that it took, and the processor time of its whole tree."""

    json: dict
    seconds: float
    processor_seconds: float


def timed(command: list[str], folder: Path, env: dict[str, str]) -> tuple[str, str, float, float]:
    """A command's output and errors, the time that it took, and the processor time of its whole tree."""
    if sys.platform == "linux":
        # A process whose parent is killed then becomes our child, so that its time is counted too.
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    started, before = time.monotonic(), os.times()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        # Linux shares a busy machine among sessions, and vcsdd gives each of its test runs one.
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdout=output, stderr=errors, start_new_session=True
        )
        while os.wait()[0] != process.pid:
            pass
        seconds = time.monotonic() - started
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        output.seek(0), errors.seek(0)
        return output.read(), errors.read(), seconds, sum(os.times()[2:4]) - sum(before[2:4])


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout


class Checkout:
    """One working folder for a repository, so that its build caches serve every commit."""

    def __init__(self, clone: Path, folder: Path) -> None:
        self.name, self.folder, self.env = clone.name, folder, dict(os.environ)
        if not folder.exists():
            git(clone, "clone", "--quiet", "--shared", "--no-checkout", ".", str(folder))
            (folder / ".git/info/exclude").write_text("/node_modules\n/target\nCargo.lock\n__pycache__\n")
            if (packages := Path(f"{clone}.node_modules")).exists():
                (folder / "node_modules").symlink_to(packages.resolve())
        if (command := Path(f"{clone}.command")).exists():
            self.env["VCSDD_TESTS_COMMAND"] = command.read_text().strip()

    def go_to(self, commit: str) -> None:
        git(self.folder, "checkout", "--quiet", "--force", "--detach", commit)
        git(self.folder, "clean", "--quiet", "-d", "--force")

    def new_tests(self, since: str) -> list:
        """The tests that are new or edited, as they are written now."""
        workspace = Workspace(self.folder)
        written = Project(workspace).tests
        return [
            written.find(test) for test in sorted(new_or_edited(change_since_ref(workspace, since), written))
        ]

    def gut(self, tests: list) -> None:
        for file in {test.file for test in tests}:
            own = [test.definition for test in tests if test.file == file]
            lines = [range(test.first_line, test.last_line + 1) for test in own]
            (self.folder / file).write_text(gutted(file, (self.folder / file).read_text(), lines))

    def ask(self, *arguments: str) -> Answer:
        command = [sys.executable, "-P", "-m", "vcsdd", *arguments, "--format", "json"]
        output, errors, *times = timed(command, self.folder, self.env)
        return Answer(json.loads(output) if output else {"error": {"message": errors[-2000:]}}, *times)
