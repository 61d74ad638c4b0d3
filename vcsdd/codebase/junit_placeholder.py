"""`{junit}` in a command: the file that it stands for, and every report that was written there."""

import re
import shlex
from pathlib import Path

from vcsdd.codebase.lost_exit_code import LOOP
from vcsdd.codebase.runners.runner import JUNIT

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
