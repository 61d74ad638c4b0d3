"""vcsdd's wheel, installed on the Windows machine that `set_up.sh` builds."""

import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.support import REPOSITORY, Outcome, Project

MACHINE = REPOSITORY / "build" / "windows"
PYTHON = MACHINE / "python"
_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": str(MACHINE),
    "LANG": "C.UTF-8",
    "WINEPREFIX": str(MACHINE / "prefix"),
    "WINEDEBUG": "-all",
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Scripts;Z:{PYTHON}/Library/bin",
    # A busy machine must make a test slow, and never change its verdict.
    "VCSDD_MUTATION_BUDGET": "600",
    "VCSDD_MUTATION_UNCONFINED": "true",
}


@dataclass
class WindowsProject(Project):
    """A project in which vcsdd runs on Windows. It is on drive Z:, and the temporary folder is on C:."""

    def start(self, *words):
        # Python under Wine accepts only pipes for its standard streams.
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["wine", *map(str, words)]
        env = _ENVIRONMENT | {name: value for name, value in os.environ.items() if name.startswith("VCSDD_")}
        return subprocess.Popen(command, cwd=self.root, env=env, encoding="utf-8", **streams)

    def execute(self, *words, stdin=None):
        process = self.start(*words)
        stdout, stderr = process.communicate(stdin, timeout=600)
        return Outcome(process.returncode, stdout, stderr)

    def link_drive(self, letter, folder):
        drive = MACHINE / "prefix" / "dosdevices" / f"{letter}:"
        drive.unlink(missing_ok=True)
        drive.symlink_to(folder)

    def run(self, *arguments, stdin=None):
        return self.execute("vcsdd.exe", *arguments, stdin=stdin)


def _wine_tool(*command):
    silenced = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(command, env=_ENVIRONMENT, timeout=600, **silenced)


@pytest.fixture(scope="session")
def on_windows(tmp_path_factory):
    """Gives the `WindowsProject` for a folder."""
    assert PYTHON.is_dir(), "Run `make test-windows`, which builds the machine first."
    wheels = tmp_path_factory.mktemp("wheels")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", wheels]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    # Otherwise each command would boot Wine, whose services would then hold its pipes open.
    _wine_tool("wineserver", "--persistent")
    try:
        _wine_tool("wineboot")
        options = ["--no-index", "--no-deps", "--no-compile", "--force-reinstall", *os.listdir(wheels)]
        installed = WindowsProject(wheels).execute("python.exe", "-m", "pip", "install", *options)
        assert installed.code == 0, installed.stderr
        yield WindowsProject
    finally:
        _wine_tool("wineserver", "--kill")


@pytest.fixture
def windows(on_windows, tmp_path):
    """An empty project, whose path has a space and a letter that is not ASCII."""
    root = tmp_path / "my café"
    root.mkdir()
    return on_windows(root)
