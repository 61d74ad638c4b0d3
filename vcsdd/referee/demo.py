"""Lay out the example project with its workspace."""

import shutil
import tempfile
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import bundled

DEMO_SPEC = "specs/my-feature"


def lay_out_demo(folder: Path | None) -> Path:
    """Copy it into `folder`, which must be new or empty. The default is a new temporary folder."""
    folder = folder or Path(tempfile.mkdtemp(prefix="vcsdd-demo-"))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder.", "Name a new one, or leave DIR out.")
    for source, place in (("examples/shop", folder), (".vcsdd.example", folder / ".vcsdd")):
        # Not copytree: it would carry over the permissions of a read-only installation.
        for file in bundled(source).rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                copy = place / file.relative_to(bundled(source))
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    return folder.resolve()
