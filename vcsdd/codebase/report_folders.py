"""Tell the JUnit reports that a run wrote from those that earlier runs left in the same folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vcsdd.codebase.runners.runner import Invocation


class ReportFolders:
    """The folders that `globs` name, and those of the runners themselves. Make it before the run starts."""

    def __init__(self, root: Path, globs: Sequence[str], invocations: Sequence[Invocation]) -> None:
        self._root, self._globs, self._invocations = root, globs, invocations
        self._stale = self._write_times()

    def fresh_reports(self) -> list[Path]:
        """The reports that have been written since."""
        return [file for file, time in self._write_times().items() if self._stale.get(file) != time]

    def _write_times(self) -> dict[Path, int]:
        files = (file for place in self._places() for file in (place, *sorted(place.rglob("*.xml"))))
        return {file: file.stat().st_mtime_ns for file in files if file.suffix == ".xml" and file.is_file()}

    def _places(self) -> Iterator[Path]:
        for invocation in self._invocations:
            yield from invocation.runner.report_folders(self._root / invocation.folder)
        if self._globs:
            from wcmatch import glob

            names = glob.iglob(self._globs, root_dir=self._root, flags=glob.GLOBSTAR | glob.BRACE)
            yield from (self._root / name for name in sorted(names))
