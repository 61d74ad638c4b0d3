"""Messages that point at a line, from compilers, type checkers and linters."""

import re
from collections.abc import Iterator
from itertools import takewhile

from vcsdd.codebase.diagnostics.record import EXCERPT_LINES, Diagnostic, DiagnosticKind, diagnostic
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import RUNNERS
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^\s:()][^:\t]{0,300}?\.\w{1,6})"
_LINE = r"(?P<line>\d{1,9})"
_ONE_LINERS: tuple[tuple[str, DiagnosticKind, str], ...] = (
    ("tsc", "type", rf"{_PATH}[(:]{_LINE}[,:]\d+(?:\):| -) error (?P<message>TS\d+: .*)"),
    ("mypy", "type", rf"{_PATH}(?:(?<=\.py)|(?<=\.pyi)):{_LINE}(?::\d+){{0,3}}: error: (?P<message>.*)"),
    ("ruff", "lint", rf"{_PATH}:{_LINE}:\d+: (?P<message>(?:[A-Z]{{1,5}}\d{{3,4}}|invalid-syntax:) .*)"),
    ("ruff", "lint", rf"(?P<message>Would reformat): {_PATH}(?P<line>)$"),
    ("go", "type", rf"(?:vet: )?{_PATH}(?<=\.go):{_LINE}:\d+: (?P<message>.*)"),
    ("Maven", "type", rf"\[ERROR\] {_PATH}:\[{_LINE},\d+\] (?P<message>.*)"),
    ("javac", "type", rf"{_PATH}(?<=\.java):{_LINE}: error: (?P<message>.*)"),
    ("kotlinc", "type", rf"e: (?:file://)?{_PATH}:{_LINE}:\d+ (?P<message>.*)"),
    ("csc", "type", rf"{_PATH}\({_LINE},\d+\): error (?P<message>CS\d+: .*)"),
    ("cc", "type", rf"{_PATH}:{_LINE}:\d+: (?:fatal )?error: (?P<message>.*)"),
    ("", "lint", rf"{_PATH}:{_LINE}:\d+: (?!note|warning)(?P<message>.+)"),
)
# A run that stops at one of these has not failed to build.
_CHECKERS = ("mypy", "ruff")
_ARROW = rf" *--> {_PATH}:{_LINE}:\d+$"
_SYNTAX = r"(?i)syntax|^TS1\d{3}:|^error: (?:expected|unexpected|.*delimiter)|^expected "


def from_messages(
    lines: list[str], paths: ProjectPaths, tool: str, is_unexplained: bool = True
) -> list[Diagnostic]:
    """`tool` is the name for a message whose form does not show who wrote it.

    Warnings count only where nothing else explains the failure.
    """
    found = list(_messages(lines, paths, tool))
    errors = [diagnostic for diagnostic in found if not diagnostic.message.startswith("warning")]
    return found if is_unexplained and not errors else errors


def _messages(lines: list[str], paths: ProjectPaths, tool: str) -> Iterator[Diagnostic]:
    for at, line in enumerate(lines):
        if ":" not in line:
            continue
        if at and (arrow := re.match(_ARROW, line)):
            message = lines[at - 1]
            if message and not message.startswith((" ", "note", "help")):
                is_rust = arrow["path"].endswith(".rs")
                kind: DiagnosticKind = "type" if message.startswith("error[E") else "lint"
                excerpt = list(takewhile(bool, lines[at - 1 : at + EXCERPT_LINES]))
                yield from _placed("cargo" if is_rust else "ruff", kind, message, arrow, excerpt, paths)
            continue
        for name, kind, pattern in _ONE_LINERS:
            if found := re.match(pattern, line):
                more = takewhile(lambda later: later.startswith((" ", "\t")), lines[at + 1 : at + 5])
                yield from _placed(name or tool, kind, found["message"], found, [line, *more], paths)
                break


def _placed(
    tool: str,
    kind: DiagnosticKind,
    message: str,
    found: re.Match[str],
    excerpt: list[str],
    paths: ProjectPaths,
) -> Iterator[Diagnostic]:
    if file := paths.file(found["path"]):
        message = message.replace(" [*]", "")
        place = Evidence(file, int(found["line"] or 0) or None)
        if re.search(_SYNTAX, message):
            yield diagnostic(tool, "syntax", message, (place,), excerpt, file)
        else:
            yield diagnostic(tool, kind, message, (place,), excerpt, f"{file}:{message}")


def tool_named_in(command: str) -> str | None:
    """The runner, linter or compiler that a command starts, where its words show that."""
    runners = (name for name, runner in RUNNERS.items() if re.search(rf"\b(?:{runner.command})\b", command))
    checker = re.search(r"\b(?:cargo|ruff|mypy|tsc|go)\b", command)
    return next(runners, checker[0] if checker else None)


def build_failure(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """One load error that stands for every test, if these lines show that the project did not compile."""
    messages = from_messages(lines, paths, "")
    errors = [found for found in messages if found.kind != "lint" and found.tool not in ("", *_CHECKERS)]
    if not errors:
        return []
    details = "\n".join(dict.fromkeys(error.excerpt for error in errors))
    return [Result("compilation", "compilation", "failed", None, errors[0].message, details, True)]
