"""Tell how a test failed, since only a failed assertion shows that it can tell right from wrong."""

import re
from collections.abc import Callable
from typing import Literal

from vcsdd.codebase.diagnostics.traces import from_test
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.syntax import parse
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

Failure = Literal["assertion", "crash", "timeout", "missing"]

_STUB = r"(?i)NotImplemented|\bnot (?:yet )?implemented|\bunimplemented\b|UnsupportedOperationException"
_UNKNOWN_NAME = (
    r"^(?:NameError|ReferenceError)|^AttributeError: (?!'NoneType')|NoSuchMethodError|NoClassDefFoundError"
    r"|^TypeError.*(?:is not a (?:function|constructor)|unexpected keyword|positional arguments? but)"
)
# Even a test that asserts nothing fails when the file that it opens was never written.
_ABSENT_FILE = r"^(?:FileNotFound|IsADirectory|NotADirectory|Permission)Error|\bENOENT\b|NoSuchFileException"
# An assertion that only asks whether a name exists.
_ABSENT_NAME = (
    r"where (?:False|None) = (?:has|get)attr\(|where \[.*\] = dir\("
    r"|expected 'undefined' to (?:be|\w+ equal) 'function'|'undefined' !==? 'function'"
    r"|\+ 'undefined'\s+- 'function'|Expected: \"function\"\s+Received: \"undefined\""
)
_NO_VALUE = (
    r"assert None (?:is not|!=) None|unexpectedly None|'NoneType' object|object of type 'NoneType'"
    r"|Cannot read propert.* of (?:undefined|null)|\.toBeDefined\(\)$|\.not\.toBe(?:Null|Undefined)\(\)$"
    r"|expected (?:undefined|null) (?:to be defined|not to be (?:undefined|null))|expected: not <null>"
)


def how_it_failed(case: Result, paths: ProjectPaths, is_test_file: Callable[[str], bool]) -> Failure:
    """Class a failed case. It is `missing` if it did not load, did not find a name, or met a stub.

    Whatever test code or a testing library raises is an `assertion`. Whatever the code under test raises is
    a `crash`, even from an `assert` of its own.
    """
    if case.is_load_error:
        return "missing"
    found = from_test("", case, paths)
    if found.kind == "timeout":
        return "timeout"
    if found.kind in ("import", "syntax") or (found.kind != "assertion" and re.search(_STUB, found.message)):
        return "missing"
    if re.search(_ABSENT_NAME, case.message):
        return "missing"
    own = (place for place in found.places if place.start_line and (paths.root / place.path).is_file())
    innermost = next(own, None)
    if innermost is None:
        return "assertion" if found.kind == "assertion" else "crash"
    if not is_test_file(innermost.path) and not _is_in_inline_test(innermost, paths):
        return "crash"
    if re.search(_ABSENT_FILE, found.message):
        return "crash"
    return "missing" if re.search(_UNKNOWN_NAME, found.message) else "assertion"


def only_met_no_value(case: Result, paths: ProjectPaths) -> bool:
    """Whether a test failed merely because a value was absent, which even `is not None` notices."""
    return re.search(_NO_VALUE, from_test("", case, paths).message.partition("\n")[0]) is not None


def _is_in_inline_test(place: Evidence, paths: ProjectPaths) -> bool:
    """Whether the line is in a test, or a group of tests, that stands in a file of source code."""
    tests = parse(place.path, searchable_text(read_bytes(paths.root / place.path)), is_test_file=False).tests
    holders = (test.parents[-1] if test.parents else test for test in tests)
    return any(holder.first_line <= (place.start_line or 0) <= holder.last_line for holder in holders)
