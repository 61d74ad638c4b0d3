"""What one failed test, or one crash, says: the error, and the project's own frames."""

import re
from itertools import takewhile

from vcsdd.codebase.diagnostics.record import Diagnostic, DiagnosticKind, diagnostic
from vcsdd.codebase.output import lines_of
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence

_MOST_PLACES = 6
_PYTHON_FRAME = r'(?:E)?[ |]*File "([^"]+)", line (\d{1,9})|([^\s:>][^:]{0,300}\.py):(\d{1,9}):(?: |$)'
_FRAME = r"(?<![^\s(\[])((?:file://|[A-Za-z]:)?[^\s:()\[\]'\"]{1,300}\.\w{1,6}):(\d{1,9})"
_STACK_LINE = r"\s*+(?:at |❯ |>? *\d* ?\||stack backtrace:|note: |goroutine \d)"
_ASSERTION = (
    r"(?i)assert|^expect(?:ed)?\b|^(?:Error: )?expect\(|^Failed: |did not panic|ComparisonFailure|^Not equal"
)


def from_test(tool: str, case: Result, paths: ProjectPaths) -> Diagnostic:
    """Diagnose one failed test from its trace, or else from its message."""
    lines = lines_of(paths.shortened(case.details))
    found = from_trace(tool, lines, paths, case)
    if found is None:
        message = paths.shortened(case.message) or f"{case.name} failed."
        places = (Evidence(case.file),) if case.file else ()
        return diagnostic(
            tool,
            _kind(message) if case.message else "unknown",
            message,
            places,
            [message],
            case.id,
            case.name,
        )
    return found


def from_trace(
    tool: str, lines: list[str], paths: ProjectPaths, case: Result | None = None
) -> Diagnostic | None:
    """Read a stack trace as a diagnostic.

    Without a `case`, the lines may be anything, so only an unmistakable crash counts.
    """
    near = case.file if case else None
    if python := _python(lines):
        message, excerpt = python
        kind = _kind(message)
        frames = [found.groups() for line in reversed(lines) if (found := re.match(_PYTHON_FRAME, line))]
        places = _own([(frame[0] or frame[2], frame[1] or frame[3]) for frame in frames], paths, near)
    else:
        other = _rust(lines) or _go(lines) or _javascript(lines, case is not None)
        if other is None:
            return None
        kind, message, excerpt = other
        places = places_in(lines, paths, near)
    return diagnostic(
        tool, kind, message, places, excerpt, _identity(kind, message, places), case.name if case else None
    )


def places_in(lines: list[str], paths: ProjectPaths, near: str | None = None) -> tuple[Evidence, ...]:
    """Find the places in the project's own files that a stack trace names."""
    return _own([frame for line in lines for frame in re.findall(_FRAME, line)], paths, near)


def _own(written: list[tuple[str, str]], paths: ProjectPaths, near: str | None) -> tuple[Evidence, ...]:
    own = (Evidence(file, int(line)) for path, line in written if (file := paths.file(path, near)))
    places = tuple(dict.fromkeys(own))
    # The innermost frames show the fault, and the outermost the test.
    places = places if len(places) <= _MOST_PLACES else (*places[: _MOST_PLACES - 1], places[-1])
    return places or ((Evidence(near),) if near else ())


def _identity(kind: DiagnosticKind, message: str, places: tuple[Evidence, ...]) -> str:
    if not places or places[0].start_line is None:
        return message
    if kind == "syntax":
        return places[0].path
    if kind == "assertion":
        # A shared helper asserts on one line for many unrelated tests.
        return " ".join(place.location for place in places)
    return f"{places[0].location}:{message.removeprefix('panic: ').partition(':')[0]}"


def _kind(message: str) -> DiagnosticKind:
    name = message.partition(": ")[0]
    if re.search(r"(?:Syntax|Indentation|Tab)Error$|^Transform failed|^Parse fail", name):
        return "syntax"
    if re.search(r"ImportError$", name):
        return "import"
    if re.match(
        r"(?i)(?:\w+: )*(?:thrown: \")?(?:test timed out|exceeded timeout|timeout (?:[(>]|of \d))", message
    ):
        return "timeout"
    is_assertion = re.search(_ASSERTION, name[:40] if name == message else name) or re.match(
        r"Failed: |Error: expect\(", message
    )
    return "assertion" if is_assertion else "exception"


def _python(lines: list[str]) -> tuple[str, list[str]] | None:
    """The last error of a chain, from pytest's `E` lines or from a plain traceback."""
    marked = {at for at, line in enumerate(lines) if re.match(r"E(?:   |$)", line)}
    if any(lines[at] != "E" for at in marked):
        first = last = max(marked)
        while first - 1 in marked:
            first -= 1
        said = [line[1:].strip() for line in lines[first : last + 1]]
        message = said[-1] if said[0].startswith('File "') else said[0]
        source = next((line for line in reversed(lines[max(0, first - 30) : first]) if line[:1] == ">"), None)
        before = (
            [source] if source else [line for line in lines[max(0, first - 2) : first] if line[:1] == " "]
        )
        return message, [line for line in before if line.strip(" ^~")] + lines[first : last + 1]
    frames = [at for at, line in enumerate(lines) if re.match(r'  File "[^"]+", line \d', line)]
    if not frames:
        return None
    rest = lines[frames[-1] + 1 :]
    source_lines = list(takewhile(lambda line: line.startswith(" "), rest))
    said = list(takewhile(bool, rest[len(source_lines) :]))
    return (said[0], [line for line in source_lines if line.strip(" ^~")] + said) if said else None


def _rust(lines: list[str]) -> tuple[DiagnosticKind, str, list[str]] | None:
    for at, line in enumerate(lines):
        if found := re.match(r"thread '.{0,300}? panicked at (?:'(.*)', )?\S+", line):
            said = [found[1]] if found[1] else _until_stack(lines[at + 1 :], stop_at_blank=True)
            message = ", ".join(piece.strip() for piece in said[:3])
            return ("assertion" if message.startswith("assertion") else "exception"), message, [line, *said]
    return None


def _go(lines: list[str]) -> tuple[DiagnosticKind, str, list[str]] | None:
    for line in lines:
        if line.startswith(("panic: ", "fatal error: ")):
            message = line.partition(" [recovered")[0]
            return ("timeout" if "test timed out" in message else "exception"), message, [message]
    logged = [
        (at, found) for at, line in enumerate(lines) if (found := re.match(r"\s+\S+\.go:\d+: ?(.*)", line))
    ]
    if not logged:
        return None
    at = logged[0][0]
    more = [line.strip() for line in lines[at + 1 : at + 6] if "Error Trace:" not in line]
    # t.Log and t.Error print alike, so the first few are all given.
    message = "; ".join(match[1] for _, match in logged[:3] if match[1])
    return "assertion", message or " ".join(more), [line.strip() for line in lines if line]


def _javascript(lines: list[str], is_test: bool) -> tuple[DiagnosticKind, str, list[str]] | None:
    """Also serves Java and whatever else puts its message first and its frames after."""
    opening = r"\s*\S" if is_test else r"[\w.]*(?:Error|Exception)(?: \[\w+\])?: "
    start = next((at for at, line in enumerate(lines) if re.match(opening, line)), None)
    if start is None or not (is_test or any(re.match(r"\s+at ", line) for line in lines[start:])):
        return None
    said = [lines[start], *_until_stack(lines[start + 1 :], stop_at_blank=False)]
    values = [line.strip() for line in said if re.match(r"\s*(?:Expected|Received)[\w ]{0,20}: ", line)]
    message = ", ".join([said[0].strip(), *values[:2]])
    if message.endswith(":"):
        # Node's assert puts the values below, as `1 !== 2` or as the marked lines of a diff.
        below = [" ".join(line.split()) for line in said[1:] if line.strip()]
        differing = [line for line in below[1:] if line.startswith(("+ ", "- "))]
        message = " ".join([message, *(below[:1] + differing[:4])])
    marked = [line.strip() for line in lines if re.match(r"\s*> *\d+ \|", line)]
    return _kind(said[0].strip()), message, [*marked[:1], *filter(None, said)]


def _until_stack(lines: list[str], stop_at_blank: bool) -> list[str]:
    return list(
        takewhile(lambda line: (line or not stop_at_blank) and not re.match(_STACK_LINE, line), lines)
    )
