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

# assertion: it failed on a real value.       no_value: it wanted a certain value, and got none.
# error: the project's code raised an error.  crash: the test fell over what the code gave it.
# missing: it did not load, did not find a name, or met a stub.
Failure = Literal["assertion", "no_value", "error", "crash", "timeout", "missing"]
FAILED_ASSERTIONS: tuple[Failure, ...] = ("assertion", "no_value")

_STUB = r"(?i)NotImplemented|\bnot (?:yet )?implemented|\bunimplemented\b|UnsupportedOperationException"
_UNKNOWN_NAME = (
    r"^(?:NameError|ReferenceError)|^AttributeError: (?!'NoneType')|NoSuchMethodError|NoClassDefFoundError"
    r"|^TypeError.*(?:is not a (?:function|constructor)|unexpected keyword|positional arguments? but)"
)
# The language raises these by itself, so a test that asserts nothing fails with them too.
_ACCIDENT = (
    r"^(?:[\w.]+\.)?(?:Index|Key|Type|Value|Attribute|Lookup|ZeroDivision|Overflow|Recursion|Range|Syntax|OS"
    r"|Unicode\w*|JSONDecode|FileNotFound|IsADirectory|NotADirectory|Permission|NoMethod)Error\b|^StopIteration"
    r"|(?:NullPointer|NullReference|OutOfBounds|OutOfRange|NoSuch(?:Element|File)|ClassCast|NumberFormat"
    r"|KeyNotFound|Arithmetic)Exception|\bENOENT\b|^panic: (?:runtime error|interface conversion)"
    r"|^called `\w+::unwrap\(\)`|^index out of bounds|^attempt to |out of range for|no entry found for key"
)
_RAISES = r"\b(?:raise|throw)\b"
# Rust's `expect` panics with the test's own words, as an assertion does.
_UNWRAPS = r"^(?!.*assert).*\.expect\("
# An assertion that only asks whether a name exists.
_ABSENT_NAME = (
    r"where (?:False|None) = (?:has|get)attr\(|where \[.*\] = dir\("
    r"|expected 'undefined' to (?:be|\w+ equal) 'function'|'undefined' !==? 'function'"
    r"|\+ 'undefined'\s+- 'function'|Expected: \"function\"\s+Received: \"undefined\""
)
# Even `is not None` notices these.
_ONLY_ABSENCE = (
    r"assert None (?:is not|!=) None|unexpectedly None|\.toBeDefined\(\)$|\.not\.toBe(?:Null|Undefined)\(\)$"
    r"|expected (?:undefined|null) (?:to be defined|not to be (?:undefined|null))|expected: not <null>"
    r'|"actual" to be strictly unequal to: (?:undefined|null)|\b(?:undefined|null) != (?:undefined|null)'
    r"|^assertion failed: .*\.is_some\(\)$"
)
_NO_VALUE = (
    r"\bassert None\b|: None (?:!=|is not)|expected (?:undefined|null) to|Received: (?:undefined|null)\b"
    r"|\b(?:undefined|null) [!=]==? |\+ (?:undefined|null)\b|but was: ?<null>|left: None\b"
)


def how_it_failed(case: Result, paths: ProjectPaths, is_test_file: Callable[[str], bool]) -> Failure:
    """Class a failed case.

    What test code or a testing library raises on purpose is an assertion. Whatever the code under test
    raises is an `error`, even from an `assert` of its own.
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
    if innermost and not is_test_file(innermost.path) and not _is_in_inline_test(innermost, paths):
        return "error"
    if innermost and re.search(_UNKNOWN_NAME, found.message):
        return "missing"
    if found.kind != "assertion" and (innermost is None or _is_accident(found.message, innermost, paths)):
        return "crash"
    if re.search(_ONLY_ABSENCE, found.message):
        return "crash"
    return "no_value" if re.search(_NO_VALUE, found.message) else "assertion"


def _is_accident(message: str, place: Evidence, paths: ProjectPaths) -> bool:
    lines = searchable_text(read_bytes(paths.root / place.path)).split("\n")
    line = "".join(lines[(place.start_line or 1) - 1 :][:1])
    return bool(re.search(_UNWRAPS, line) or (re.search(_ACCIDENT, message) and not re.search(_RAISES, line)))


def _is_in_inline_test(place: Evidence, paths: ProjectPaths) -> bool:
    """Whether the line is in a test, or a group of tests, that stands in a file of source code."""
    tests = parse(place.path, searchable_text(read_bytes(paths.root / place.path)), is_test_file=False).tests
    holders = (test.parents[-1] if test.parents else test for test in tests)
    return any(holder.first_line <= (place.start_line or 0) <= holder.last_line for holder in holders)
