"""Lay out the example project, with its workspace or with a lazy change for the merge gate."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import bundled

DEMO_SPEC = "specs/my-feature"
# The example only does sums, so its mutants are harmless even on a system that cannot confine them.
# With this budget every one is tried, so the demo says the same on a slow machine.
DEMO_SETTINGS = {"VCSDD_MUTATION_UNCONFINED": "true", "VCSDD_MUTATION_BUDGET": "60"}


def lay_out_demo(folder: Path | None) -> Path:
    """Copy it into `folder`, which must be new or empty. The default is a new temporary folder."""
    folder = folder or Path(tempfile.mkdtemp(prefix="vcsdd-demo-"))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder.", "Name a new one, or leave DIR out.")
    _copy("examples/shop", folder)
    _copy(".vcsdd.example", folder / ".vcsdd")
    return folder.resolve()


@contextmanager
def lazy_change(fix: bytes) -> Iterator[Path]:
    """A repository whose one commit has the example with the patch `fix`, and whose files cut two corners."""
    with tempfile.TemporaryDirectory(prefix="vcsdd-demo-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        _copy("examples/shop", folder)
        _git(folder, "init")
        if fix:
            _git(folder, "apply", given=fix)
        _git(folder, "add", ".")
        _git(folder, "-c", "user.name=vcsdd", "-c", "user.email=", "commit", "--message=Open the shop")
        _git(folder, "apply", given=bundled("examples/lazy-change.patch").read_bytes())
        yield folder


def _copy(source: str, folder: Path) -> None:
    # Not copytree: it would carry over the permissions of a read-only installation.
    for file in bundled(source).rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts:
            copy = folder / file.relative_to(bundled(source))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _git(folder: Path, *arguments: str, given: bytes = b"") -> None:
    """The user's own settings could sign the commit, run hooks or name another repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, input=given, capture_output=True, check=True
    )
