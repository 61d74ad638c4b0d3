"""JUnit XML, as pytest, vitest, jest, go-junit-report, nextest and Surefire write it."""

import io
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, iterparse

from vcsdd.codebase.diagnostics.silent import says_nothing
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import node_packages
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import some
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import MAX_NESTING, read_bytes, shown

logger = logging.getLogger(__name__)

MAX_TESTS = 200_000
MAX_ELEMENTS = 1_000_000
_ROOTS = ("testsuites", "testsuite")
_FAULTS = ("failure", "error")
_EARLIER_FAULTS = ("flakyfailure", "flakyerror")
_LOAD_ERRORS = ("collection failure", "Build error", "[build failed]", "Test suite failed to run")


class _NotJunitError(InputError):
    """The file is XML of another kind. A damaged report is not this, since it may hide a failure."""


def read_junit(path: Path, paths: ProjectPaths) -> list[Result]:
    """The cases of a report, or of every report in a folder and its subfolders."""
    if not path.is_dir():
        return parse_junit(read_bytes(path), path, paths)
    return read_junit_files(_xml_files(path), paths, path)


def read_junit_files(files: Iterable[Path], paths: ProjectPaths, folder: Path | None = None) -> list[Result]:
    """The cases of those files that are JUnit reports. A warning names the others, if a `folder` is given."""
    cases, others = [], []
    for file in files:
        try:
            cases += parse_junit(read_bytes(file), file, paths)
        except _NotJunitError:
            others.append(file)
    if others and folder:
        names = [file.relative_to(folder).as_posix() for file in others]
        logger.warning("Not JUnit, so not read in %s: %s.", shown(folder), some(names))
    return cases


def _xml_files(folder: Path) -> Iterator[Path]:
    """Links are followed, since Bazel's test logs lie behind them, but no folder is entered twice."""

    def refuse(error: OSError) -> None:
        problem = f"{shown(Path(error.filename))} cannot be read: {error.strerror}."
        raise InputError(problem, "It may hold a report, so make it readable or move it.")

    entered = set()
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        subfolders.sort()
        if (real := os.path.realpath(parent)) in entered:
            subfolders.clear()
            continue
        entered.add(real)
        # An archive made on macOS has a `._` file of metadata beside each real one.
        reports = (name for name in names if name.lower().endswith(".xml") and not name.startswith("._"))
        yield from (Path(parent, name) for name in sorted(reports))


def parse_junit(data: bytes, path: Path, paths: ProjectPaths) -> list[Result]:
    """Read the test cases of a JUnit XML report."""
    cases = []
    admits_failure = False
    try:
        for element, suite in _elements(data, path):
            if element.tag != "testcase":
                admits_failure |= _has_own_fault(element)
                continue
            cases.append(_case(element, suite, paths))
            if len(cases) > MAX_TESTS:
                raise InputError(f"{shown(path)} has over the limit of {MAX_TESTS:,} tests.", "Split it.")
    except DefusedXmlException:
        # The parser stops before the root element. Coverage reports often have a DTD.
        refusal = (
            InputError if "<testsuite" in searchable_text(data).replace("\0", "").lower() else _NotJunitError
        )
        raise refusal(f"{shown(path)} has a DTD, which may define entities.", "Remove the DOCTYPE.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{shown(path)} is not valid XML: {error}.", "Write the report again.") from None
    if admits_failure and not any(case.outcome == "failed" for case in cases):
        problem = f"{shown(path)} reports a failure or an error, but in none of its tests."
        raise InputError(problem, "See why the test runner broke off, and run it again.")
    return cases


def _has_own_fault(suite: Element) -> bool:
    counts = (suite.get(name, "").strip() for name in ("failures", "errors"))
    return any(re.match("[1-9]", count) for count in counts) or any(child.tag in _FAULTS for child in suite)


def _elements(data: bytes, path: Path) -> Iterator[tuple[Element, Element]]:
    """Each test and suite with its parent. Streamed, so that a limit stops the parser itself."""
    parents: list[Element] = []
    # The declaration is overruled: a report that a shell saved as UTF-16 still says that it is UTF-8.
    parser = DefusedXMLParser(target=TreeBuilder(), encoding="utf-8", forbid_dtd=True)
    events = iterparse(io.BytesIO(searchable_text(data).lstrip().encode()), ("start", "end"), parser)
    for seen, (event, element) in enumerate(events):
        if event == "end":
            parents.pop()
            if element.tag in ("testcase", "testsuite", "testsuites"):
                yield element, parents[-1] if parents else element
                element.clear()
            continue
        element.tag = element.tag.rpartition("}")[2].lower()
        if not parents:
            _require_junit_root(element.tag, path)
        parents.append(element)
        if len(parents) > MAX_NESTING or seen > 2 * MAX_ELEMENTS:
            limits = f"{MAX_NESTING} levels or {MAX_ELEMENTS:,} elements"
            raise InputError(f"{shown(path)} is over the limit of {limits}.", "Split it.")


def _require_junit_root(tag: str, path: Path) -> None:
    if tag.lower() not in _ROOTS:
        problem = f"{shown(path)} is XML, but not JUnit: it starts with <{tag}>."
        raise _NotJunitError(problem, "Give a report that starts with <testsuites> or <testsuite>.")


def _case(element: Element, suite: Element, paths: ProjectPaths) -> Result:
    name = element.get("name", "").strip()
    owner = element.get("classname", "").strip()
    faults = [child for child in element if child.tag in _FAULTS]
    message = faults[0].get("message", "") if faults else ""
    is_load_error = bool(faults) and (
        message in _LOAD_ERRORS or any(words in name for words in _LOAD_ERRORS[2:])
    )
    test_id, file = _identity(owner, name, suite, paths)
    # Older records know a test under its class, where the path of its module has a space or the like.
    is_odd_module = file and file.endswith(".py") and file != owner and re.search(r"[^\w.-]", owner)
    former_id = f"{owner}::{name}" if is_odd_module else ""
    if not file:
        written = element.get("file") or suite.get("file") or suite.get("name", "")
        file = _named_file(written, paths) or _class_file(owner, paths)
        if file and file.endswith(node_packages.SUFFIXES) and not test_id.startswith(f"{file}::"):
            # These runners put titles in place of a class, and two files may have the same titles.
            former_id, test_id = test_id, f"{file}::{name if owner in ('', name) else test_id}"
    case = Result(test_id, name, "passed", file, former_id=former_id)
    # node:test writes a failing `todo` as both skipped and failed.
    if element.find("skipped[@type='todo']") is not None:
        return replace(case, outcome="skipped")
    if not faults and not element.get("status", "").lower().startswith(("fail", "error")):
        skipped = element.find("skipped") is not None or element.get("status") in ("notrun", "disabled")
        is_flaky = any(child.tag in _EARLIER_FAULTS for child in element)
        return replace(case, outcome="skipped" if skipped else "passed", is_flaky=is_flaky)
    details = "\n".join(fault.text.strip("\n").rstrip() for fault in faults if fault.text)
    printed = "\n".join(filter(None, map(element.findtext, ("system-err", "system-out"))))
    if not details.strip():
        details = printed
    elif printed and says_nothing(message):
        details += f"\n\n{printed}"
    # Vitest stands a case named after the file in for one that did not load.
    is_load_error = is_load_error or (name == owner and test_id == file)
    return replace(case, outcome="failed", message=message, details=details, is_load_error=is_load_error)


def _identity(owner: str, name: str, suite: Element, paths: ProjectPaths) -> tuple[str, str | None]:
    """The id that the runner itself would print, where it can be rebuilt, and the test's file."""
    if file := _named_file(owner, paths):
        return (file if name == owner else f"{file}::{name}"), file
    is_go = re.fullmatch(r"(?:Test|Example|Fuzz)\S*", name)
    if is_go and (file := paths.go_test(owner, name)):
        return f"{owner}::{name}", file
    if module := paths.module(owner or name):
        file, classes = module
        if owner or not classes:
            return "::".join([file, *classes, name] if owner else [file]), file
    if owner in ("", name):
        owner = suite.get("name", "").strip()
    return (f"{owner}::{name}" if owner else name), None


def _named_file(written: str, paths: ProjectPaths) -> str | None:
    return paths.file(written) if re.search(r"\.[a-z]{1,6}$", written) else None


def _class_file(owner: str, paths: ProjectPaths) -> str | None:
    """The file of a class such as `shop.CartTest$Empty`, in a language that names files after classes."""
    if not re.fullmatch(r"(?:\w+\.)*[A-Z][\w$]*", owner):
        return None
    stem = owner.partition("$")[0].replace(".", "/")
    files = (paths.file(stem + suffix) for suffix in (".java", ".kt"))
    return next((file for file in files if file and (paths.root / file).is_file()), None)
