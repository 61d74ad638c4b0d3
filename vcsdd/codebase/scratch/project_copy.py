"""A copy of the project in a scratch folder: its files, the environment for its tests, and edits to it."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from vcsdd.codebase.runners.python_recording import first_on_path
from vcsdd.codebase.scratch import python_startup
from vcsdd.codebase.scratch.tree import copy_tree, top_of
from vcsdd.workspace.git import share_history
from vcsdd.workspace.scratch import FOLDER_VARIABLE
from vcsdd.workspace.secrets import Secrets

# The new bytes of each file, or None for a file that is to be absent.
Edits = Mapping[str, bytes | None]

# These would make git or cargo work on the user's own repository or build.
_LEADING_BACK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")
# The dependencies are shared with the project, so no package manager may bring them into line with the copy.
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "POETRY_VIRTUALENVS_CREATE": "false",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


class ProjectCopy:
    """`root` is the project's place within `folder`, and `left_out` names the ignored files that it lacks."""

    def __init__(self, original: Path, folder: Path, secrets: Secrets, launcher: Sequence[str]) -> None:
        self.folder, self.launcher = folder, launcher
        self._original_top = top_of(original)
        self._top = folder / "copy" / self._original_top.name
        self.root = self._top / original.relative_to(self._original_top)
        self.left_out = copy_tree(self._original_top, self._top)
        share_history(self._original_top, self._top)
        self._startup, temporary = folder / "startup", folder / "tmp"
        self._startup.mkdir()
        temporary.mkdir()
        shutil.copy(python_startup.__file__, self._startup / "sitecustomize.py")
        self._last_written = time.time()
        inherited = secrets.environment()
        env = {name: self._relocated(value) for name, value in inherited.items() if name not in _LEADING_BACK}
        self.env = {
            **env,
            **_NO_INSTALLS,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
            **first_on_path(self._startup, "", env).env,
            # Java ignores TMPDIR.
            "JAVA_TOOL_OPTIONS": f'{env.get("JAVA_TOOL_OPTIONS", "")} "-Djava.io.tmpdir={temporary}"'.strip(),
            "GIT_CEILING_DIRECTORIES": str(folder),
            python_startup.ORIGINAL_VARIABLE: str(self._original_top),
            python_startup.COPY_VARIABLE: str(self._top),
            FOLDER_VARIABLE: str(folder),
        }

    def command(self, written: str) -> str:
        """One of the project's commands, made to work on the copy even if it names the project's folder."""
        return first_on_path(self._startup, self._relocated(written), {}).command

    @contextmanager
    def edited(self, edits: Edits) -> Iterator[None]:
        """Alter some files for the length of the block."""
        before = {name: self._read(name) for name in edits}
        self._write(edits)
        try:
            yield
        finally:
            self._write(before)

    def touch(self, names: Iterable[str]) -> None:
        """Have files built anew, since what a build cache holds of them may name the project's own folder."""
        self._write({name: self._read(name) for name in names})

    def _read(self, name: str) -> bytes | None:
        return (self.root / name).read_bytes() if (self.root / name).is_file() else None

    def _write(self, edits: Edits) -> None:
        # Some caches know a file by its size and the second in which it was written.
        self._last_written = max(time.time(), self._last_written + 1)
        for name, data in edits.items():
            path = self.root / name
            if path.resolve() != path or path.is_dir():
                continue
            mode = path.stat().st_mode if path.exists() else 0o644
            path.unlink(missing_ok=True)
            if data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                os.utime(path, (self._last_written, self._last_written))
                path.chmod(mode)

    def _relocated(self, text: str) -> str:
        def in_copy(found: re.Match[str]) -> str:
            first_name = found[1] or ""
            is_left_out = os.path.exists(found[0]) and not os.path.exists(f"{self._top}{first_name}")
            copy = str(self._top) if os.sep in found[0] else self._top.as_posix()
            return found[0] if is_left_out else copy + first_name

        top = re.escape(self._original_top.as_posix())
        if os.name == "nt":
            top = "(?i:" + top.replace("/", r"[/\\]") + ")"
        return re.sub(rf"(?<![\w.-]){top}([/\\][\w.-]+)?(?![\w.-])", in_copy, text)
