"""Watch a run of pytest or unittest through `python_recorder`, with nothing installed in the project."""

import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recorder import Observed, UnrecordableError, Watch, WatchedCommand

PACKAGE = "vcsdd_recorder"
_COVERAGE_DATA = r"""(?<!\S)(COVERAGE_FILE=|--data-file[= ])(?:"[^"]*"|'[^']*'|\S)+"""
_SITECUSTOMIZE = f"""import sys

if sys.version_info >= (3, 8):
    from {PACKAGE}.startup import start

    start()
"""


def prepare(watch: Watch, *arguments: str) -> WatchedCommand:
    """Put the recorder, and nothing else of vcsdd, first on the path of every Python that the run starts."""
    scratch = watch.scratch
    recorder = Path(__file__).with_name("python_recorder")
    shutil.copytree(recorder, scratch / PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    (scratch / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    listing = "\0".join([str(watch.invocation.root.resolve()), *watch.files])
    (scratch / "watched").write_text(listing, "utf-8", "surrogateescape")
    command, env = first_on_path(scratch, " ".join([watch.command, *arguments]), watch.env)
    # Under `coverage run`, these few tests would replace the project's data, wherever that is kept.
    data = shlex.quote(str(scratch / "coverage"))
    command = re.sub(_COVERAGE_DATA, lambda setting: setting[1] + data, command)
    return WatchedCommand(
        command, {**env, "VCSDD_RUNNING_TEST": "", "COVERAGE_FILE": str(scratch / "coverage")}
    )


def first_on_path(folder: Path, command: str, env: Mapping[str, str]) -> WatchedCommand:
    """The command and the variable that put a folder first on PYTHONPATH, even if the command sets that."""
    first = shlex.quote(f"{folder}{os.pathsep}")
    command = re.sub(r"(?<!\S)PYTHONPATH=(?=\S)", lambda setting: setting[0] + first, command)
    path = os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")]))
    return WatchedCommand(command, {"PYTHONPATH": path})


def read(watch: Watch) -> Observed:
    """Join the journals of all the run's processes."""
    marks: dict[str, set[str]] = defaultdict(set)
    fixtures: dict[str, set[str]] = defaultdict(set)
    for kind, subject, detail in _entries(watch.scratch):
        if kind == "ran":
            marks[subject].update(detail.split())
        else:
            fixtures[subject].add(_text(detail))
    if not any(watch.scratch.glob("journal-*")):
        raise UnrecordableError(
            "The tests' Python did not load the recorder. It must be 3.8 or later, and be given PYTHONPATH."
        )
    for test, used in fixtures.items():
        marks[test].update(*(marks.get(fixture, ()) for fixture in used))
    executed = {owner: _executed(found, watch.files) for owner, found in marks.items()}
    loaded = frozenset(file for part in executed.values() for file in part.lines)
    at_import = executed.pop("", Executed())
    return Observed(executed, at_import, loaded)


def _entries(scratch: Path) -> Iterator[tuple[str, str, str]]:
    for journal in sorted(scratch.glob("journal-*")):
        # A process that was killed may have left its last line unfinished.
        for line in journal.read_text("ascii").split("\n")[:-1]:
            kind, subject, detail = line.split(" ", 2)
            yield kind, _text(subject), detail


def _text(hexadecimal: str) -> str:
    return bytes.fromhex(hexadecimal).decode("utf-8", "surrogatepass")


@cache
def _parsed(mark: str) -> tuple[int, range, int]:
    number, first, last, function_line = map(int, mark.split(":"))
    return number, range(first, last + 1), function_line


def _executed(marks: Iterable[str], files: Sequence[str]) -> Executed:
    lines: dict[int, set[int]] = defaultdict(set)
    called: dict[int, set[int]] = defaultdict(set)
    for number, span, function_line in map(_parsed, marks):
        lines[number].update(span)
        called[number].add(function_line)
    return Executed(
        {files[number]: frozenset(found - {0}) for number, found in lines.items()},
        {files[number]: frozenset(found - {0}) for number, found in called.items() if any(found)},
    )
