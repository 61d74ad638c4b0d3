"""Find the JUnit reports that a run wrote: at `{junit}`, or in folders where earlier runs left some too."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from vcsdd.codebase.lost_exit_code import LOOP
from vcsdd.codebase.runners.runner import JUNIT, Invocation

REPORT_NAME = "junit.xml"
_QUOTED_OR_PLACEHOLDER = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\{junit\}"""


def fill_placeholder(command: str, folder: Path) -> str:
    """The command with `{junit}` as a file in `folder`.

    Where a second run could overwrite that file, the shell sets a copy aside each time it comes to the name.
    The name itself stays the same, so that a later step can still read the report.
    """
    path = (folder / REPORT_NAME).as_posix()
    report = shlex.quote(path)
    # A here-document has quoting rules of its own.
    if "<<" in command:
        return command.replace(JUNIT, report)
    keep = ""
    if command.count(JUNIT) > 1 or re.search(LOOP, command):
        aside = shlex.quote((folder / "earlier.XXXXXX").as_posix())
        keep = f'$(test ! -s {report} || cp -R {report} "$(mktemp -d {aside})")'

    def fill(piece: re.Match[str]) -> str:
        # Within quotes, they are closed before the path and opened again after it.
        quote = piece[0][0] if piece[0].startswith(("'", '"')) else ""
        return piece[0].replace(JUNIT, quote + report + keep + quote)

    return re.sub(_QUOTED_OR_PLACEHOLDER, fill, command)


def written_reports(folder: Path) -> list[Path]:
    """The reports that were set aside, in the order of writing, and then the last one."""
    earlier = sorted(folder.glob(f"earlier.*/{REPORT_NAME}"), key=lambda path: path.stat().st_mtime_ns)
    return [path for path in (*earlier, folder / REPORT_NAME) if path.exists()]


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
