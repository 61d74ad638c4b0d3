"""Print and save `hook.json` afresh. The hook runs this as a process, since it cannot read YAML itself."""

import sys
from pathlib import Path

from vcsdd.pipeline.errors import VcsddError
from vcsdd.workspace.files import json_bytes
from vcsdd.workspace.folder import Workspace


def _refresh(workspace: Workspace) -> None:
    given = workspace.config.model_dump(include={"tests": {"paths"}, "source": {"paths"}}, exclude_unset=True)
    globs = {name: section["paths"] for name, section in given.items() if section}
    sys.stdout.buffer.write(json_bytes(globs))
    sys.stdout.flush()
    copy = workspace.folder / "hook.json"
    with workspace.transaction() as transaction:
        transaction.write(copy, json_bytes(globs, transaction.read(copy)))
    # An edit that left the globs alone changes no byte, and the hook goes by the time.
    copy.touch()


if __name__ == "__main__":
    try:
        _refresh(Workspace(Path(sys.argv[1])))
    except VcsddError as error:
        sys.exit(str(error))
