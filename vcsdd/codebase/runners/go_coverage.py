"""Learn what `go test` executed from its cover profile. What `init` runs counts for the tests."""

import posixpath
import re
import shlex
from collections import defaultdict
from functools import cache

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recorder import Observed, Recorder, UnrecordableError, Watch, WatchedCommand
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

_PROFILE = "cover.out"
_BLOCK = r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$"


def _prepare(watch: Watch) -> WatchedCommand:
    profile = shlex.quote(f"-coverprofile={watch.scratch / _PROFILE}")
    return WatchedCommand(f"{watch.command} -coverpkg=./... {profile}", {})


def _read(watch: Watch) -> Observed:
    profile = watch.scratch / _PROFILE
    blocks = re.findall(_BLOCK, profile.read_text("utf-8")) if profile.exists() else []
    if not blocks:
        raise UnrecordableError("Go wrote no coverage. It writes none when a test panics or the build fails.")
    files = _files_by_import_path(watch)
    lines: dict[str, set[int]] = defaultdict(set)
    called: dict[str, set[int]] = defaultdict(set)
    for name, first, last, count in blocks:
        if name in files and int(count):
            lines[files[name]].update(range(int(first), int(last) + 1))
            called[files[name]].add(int(first))
    return Observed({"": Executed.of(lines, called)}, Executed(), frozenset(lines))


def _files_by_import_path(watch: Watch) -> dict[str, str]:
    @cache
    def package(folder: str) -> str:
        manifest = watch.invocation.root / folder / "go.mod"
        text = searchable_text(read_bytes(manifest)) if manifest.is_file() else ""
        if module := re.search(r'(?m)^\s*module\s+"?([^\s"]+)', text):
            return module[1]
        return folder and f"{package(posixpath.dirname(folder))}/{posixpath.basename(folder)}"

    return {f"{package(posixpath.dirname(file))}/{posixpath.basename(file)}": file for file in watch.files}


RECORDER = Recorder(_prepare, _read)
