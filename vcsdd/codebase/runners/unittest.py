"""`python -m unittest`: the lines of `-v`, and the failures that follow with or without it."""

import posixpath
import re
import shlex
from itertools import pairwise
from pathlib import Path
from typing import Literal

from vcsdd.codebase.execution.recorder import Recorder
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import python_packages, python_recording
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.summaries import Summary, summary_lines
from vcsdd.codebase.syntax import parse
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

_TEST = r"([\w.]+) \(([\w.]+\.\w+|\w+(?=\)$))\)"
_MOST_FILES_READ = 20
_UNLOADED = "unittest.loader."


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from unittest's output."""
    cases = []
    for test, body in sections(lines, rf"{_TEST}(?: \.\.\.(.*))?$", r"={70}$|-{70}$"):
        ending = f"{test[3] or ''}\n{body}".rstrip().rpartition("\n")[2]
        if re.search(r"(?:skipped ['\"].*|expected failure)$", ending):
            cases.append(_case(test[1], test[2], "skipped", "", paths))
        elif ending.endswith("ok"):
            cases.append(_case(test[1], test[2], "passed", "", paths))
    for test, body in sections(
        lines, rf"(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_TEST}", r"={70}$|Ran \d+ tests? in "
    ):
        cases.append(_case(test[1], test[2], "failed", body.partition("-" * 70)[2].strip("-\n"), paths))
    return cases


def _case(
    name: str, where: str, outcome: Literal["passed", "failed", "skipped"], details: str, paths: ProjectPaths
) -> Result:
    unloaded = where.startswith(_UNLOADED)
    # Python 3.11 added the test's name to its class.
    owner = name if unloaded else where.removesuffix(f".{name}")
    file, classes = paths.module(owner) or (None, [])
    test_id = (file or name) if unloaded else "::".join([file or owner, *classes, name])
    return Result(test_id, name, outcome, file, "", details, unloaded and outcome == "failed")


def summaries(lines: list[str]) -> list[Summary]:
    """The verdict follows `Ran 3 tests`. It is taken alone only if a filter has removed every such line."""
    written = [line for line in lines if line]
    verdicts = [line for above, line in pairwise(written) if re.match(r"Ran \d+ tests? in ", above)]
    shape = r"OK(?: \(.*\))?$|FAILED \((?:[a-z ]+=\d+(?:, )?)+\)$"
    return summary_lines(verdicts or written, shape, "^FAILED")


def _detect(folder: Folder) -> Detected | None:
    """pytest runs these tests too, so unittest is the runner only where nothing asks for pytest."""
    tests = python_packages.own_test_files(folder)
    if not tests or folder.matching(r"(?:^|/)conftest\.py$|^pytest\.ini$"):
        return None
    if "pytest" in python_packages.settings_text(folder):
        return None
    if not all(_is_for_unittest(folder, file) for file in tests[:_MOST_FILES_READ]):
        return None
    top = posixpath.commonpath([posixpath.dirname(file) for file in tests])
    # Discovery enters only packages.
    is_package = all(
        f"{parent}/__init__.py" in folder.files for parent in [Path(top), *Path(top).parents][:-1]
    )
    start = "" if is_package else f" discover -s {shlex.quote(top)}"
    return Detected(f"{python_packages.interpreter(folder)} -m unittest{start} -v")


def _is_for_unittest(folder: Folder, file: str) -> bool:

    source = parse(file, searchable_text(read_bytes(folder.path / file)))
    imports = b" ".join(source.data[part.start_byte : part.end_byte] for part in source.imports)
    is_found = posixpath.basename(file).startswith("test") and all(test.parents for test in source.tests)
    return is_found and b"unittest" in imports and b"pytest" not in imports


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """The command's own discovery stays, since it decides how modules are named. `-k` narrows it."""
    arguments = list(invocation.arguments)
    while "-k" in arguments:
        del arguments[arguments.index("-k") : arguments.index("-k") + 2]
    patterns = [f"*{Path(file).stem}.*" for file in selection.files]
    for test in selection.tests:
        file, *names = test.id.split("::")
        patterns.append("*" + ".".join([Path(file).stem, *(names or "*")]))
    stop = ["-f"] * selection.stops_at_first_failure
    return [*arguments, "-v", *stop, *(f"-k {shlex.quote(pattern)}" for pattern in patterns)]


RUNNER = Runner(
    name="unittest",
    command="unittest",
    suffixes=python_packages.SUFFIXES,
    manifests=python_packages.MANIFESTS,
    detect=_detect,
    setup=python_packages.setup,
    settings={},
    install_advice=python_packages.INSTALL_ADVICE,
    choose=_choose,
    summaries=summaries,
    read=read,
    ran_none="^Ran 0 tests in ",
    ran_some="^Ran [1-9]",
    recorder=Recorder(python_recording.prepare, python_recording.read, tells_tests_apart=True),
)
