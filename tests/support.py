"""A real project folder, and the ways a user acts on it."""

import json
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from vcsdd.cli import main
from vcsdd.codebase.project import Project as ProjectFiles
from vcsdd.workspace.folder import Workspace

REPOSITORY = Path(__file__).parent.parent


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@dataclass
class Project:
    root: Path

    def write(self, name, content):
        """Write text or bytes exactly as given, and anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2) + "\n"
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def read_json(self, name):
        return json.loads(self.read(name))

    def run(self, *arguments, stdin=None):
        """Run the CLI in this process, which is quick. An unexpected exception fails the test."""
        with chdir(self.root):
            result = CliRunner().invoke(
                main, [str(each) for each in arguments], stdin, catch_exceptions=False
            )
        return Outcome(result.exit_code, result.stdout, result.stderr)

    def spawn(self, *arguments, **options):
        """Run the CLI as a process of its own."""
        command = [sys.executable, "-m", "vcsdd", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, **options)
        return Outcome(done.returncode, done.stdout, done.stderr)

    def git(self, *arguments):
        identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "init.defaultBranch=main",
        ]
        command = ["git", *identity, *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def snapshot(self):
        """Every file's bytes, to show that a command changed nothing."""
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes()
            for path in self.root.rglob("*")
            if path.is_file() and path.name != ".lock" and not {".git", ".pytest_cache"} & set(path.parts)
        }


def run_tests(command, root, timeout, reports=()):
    """Run a test command as a gate would."""
    workspace = Workspace(root)
    settings = workspace.config.tests
    settings.command, settings.timeout, settings.reports = command, timeout, list(reports)
    return ProjectFiles(workspace).run_tests()
