"""`python -m unittest`: the lines of `-v`, and the failures that follow with or without it."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from vcsdd.codebase.execution.recorder import Recorder
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import django, python_packages, python_recording
from vcsdd.codebase.runners.python_warming import UNITTEST
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.summaries import Summary, miscount, summary_lines
from vcsdd.codebase.syntax import parse
from vcsdd.pipeline.evidence import Result

_TEST = r"([\w.]+) \(([\w.]+\.\w+|\w+(?=\)$))\)"
_STARTED = rf"{_TEST}(?: \.\.\.(.*))?$"
_FAILED = "(?:FAIL|ERROR|UNEXPECTED SUCCESS): "
# A test's name after text that did not end its line. Since Python 3.11, the name is repeated in the brackets.
_JOINED = r"(?<=\.\.\.) ?(?=\w+ \([\w.]+\)(?: \.\.\.|$))|(?=(test\w*) \([\w.]+\.\1\)(?: \.\.\.|$))"
_SKIPPED = r"(?m)(?:skipped ['\"].*|expected failure)$"
_RAN = r"Ran (\d+) tests? in "
_MOST_FILES_READ = 20
_UNLOADED = "unittest.loader."


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from unittest's output."""
    failures = [
        _case(test[1], test[2], "failed", body.partition("-" * 70)[2].strip("-\n"), paths)
        for test, body in sections(lines, _FAILED + _TEST, rf"={{70}}$|{_RAN}")
    ]
    failed, cases = {case.id for case in failures}, []
    for test, body in sections(list(_one_test_to_a_line(lines)), _STARTED, r"={70}$|-{70}$"):
        case, said = _case(test[1], test[2], "passed", "", paths), f"{test[3] or ''}\n{body}".rstrip()
        # Other output may follow the result. A test that failed has also passed only if it was run again.
        if case.id in failed:
            cases += [case] if said.endswith("ok") else []
        elif re.search(_SKIPPED, said) and not said.endswith("ok"):
            cases.append(replace(case, outcome="skipped"))
        elif re.search("(?m)ok$", said):
            cases.append(case)
    return cases + failures


def _one_test_to_a_line(lines: list[str]) -> Iterator[str]:
    """The lines, with each test's name at the start of its own."""
    for above, line in pairwise(["", *lines]):
        if (doctest := re.match(r"Doctest: (\S+)( \.\.\..*)", line)) and not re.search(f"{_TEST}$", above):
            # The doctest of a text file, or of a module at the top, has no class to be named with.
            yield f"{re.sub(r'[^.0-9A-Za-z]', '_', doctest[1])} (doctest.DocTestCase){doctest[2]}"
        elif " (" in line and not re.match(_FAILED, line):
            starts = [0, *(found.end() for found in re.finditer(_JOINED, line) if found.end())]
            yield from (line[start:end] for start, end in pairwise([*dict.fromkeys(starts), None]))
        else:
            yield line


def _miscount(lines: list[str], cases: list[Result]) -> str:
    """A test fails once for each subtest, and a fixture that fails or skips is no test."""
    tests = [case for case in cases if not re.fullmatch("(?:setUp|tearDown)(?:Class|Module)", case.name)]
    failed = {case.id for case in tests if case.outcome == "failed"}
    read = len(failed) + sum(case.outcome == "passed" for case in tests)
    # One release of Python does not count skipped tests. A class that two modules hold is run twice.
    headings = [line for line in lines if re.match(_FAILED, line)]
    unsure = sum(case.outcome == "skipped" for case in tests) + len(headings) - len(set(headings))
    return miscount([int(found[1]) for line in lines if (found := re.match(_RAN, line))], read, read + unsure)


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
    verdicts = [line for above, line in pairwise(written) if re.match(_RAN, above)]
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
    source = parse(file, folder.text(file))
    imports = b" ".join(source.data[part.start_byte : part.end_byte] for part in source.imports)
    is_found = posixpath.basename(file).startswith("test") and all(test.parents for test in source.tests)
    return is_found and b"unittest" in imports and b"pytest" not in imports


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """The command's own discovery stays, since it decides how modules are named. `-k` narrows it."""
    is_django, arguments = django.starts(invocation), list(invocation.arguments)
    while "-k" in arguments:
        del arguments[arguments.index("-k") : arguments.index("-k") + 2]
    patterns = []
    for file, *names in [
        *([file] for file in selection.files),
        *(test.id.split("::") for test in selection.tests),
    ]:
        path = Path(invocation.local(file))
        # Every app of a Django site has a module of this name.
        app = [path.parent.name] if is_django and path.stem == "tests" and path.parent.name else []
        patterns.append("*" + ".".join([*app, path.stem, *(names or "*")]))
    listing = "-v 2 --noinput" if is_django else "-v"
    return [*arguments, listing, *(f"-k {shlex.quote(pattern)}" for pattern in patterns)]


RUNNER = Runner(
    name="unittest",
    command=f"unittest|{django.COMMAND}",
    suffixes=python_packages.SUFFIXES,
    manifests=python_packages.MANIFESTS,
    detect=lambda folder: django.detect(folder) or _detect(folder),
    # Discovery enters only packages.
    reaches=lambda outer, inner: "__init__.py" in inner.files,
    setup=python_packages.setup,
    settings={},
    install_advice=python_packages.INSTALL_ADVICE,
    choose=_choose,
    warm=UNITTEST,
    summaries=summaries,
    read=read,
    miscount=_miscount,
    ran_none="^Ran 0 tests in ",
    ran_some="^Ran [1-9]",
    recorder=Recorder(python_recording.prepare, python_recording.read, tells_tests_apart=True),
)
