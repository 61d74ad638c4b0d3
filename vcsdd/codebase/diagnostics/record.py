"""What a failure comes down to, whichever tool reported it."""

import re
from dataclasses import dataclass
from typing import Literal

from vcsdd.codebase.output import without_noise
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import one_line

DiagnosticKind = Literal[
    "assertion",
    "exception",
    "import",
    "syntax",
    "type",
    "lint",
    "timeout",
    "missing_command",
    "missing_file",
    "pattern",
    "unknown",
]
EXCERPT_LINES = 14
_MISSING_MODULE = (
    r"No module named '?([\w.]+)"
    r"|cannot import name ('\w+' from '[\w.]+)'"
    r"|Cannot find (?:module|package) ['\"]([^'\"]+)"
    r"|Failed to (?:resolve import|load url) \"?([^\s\"]+)"
    r"|library stub for module named \"([\w.]+)"
    r"|(?:no required module provides|cannot find) package \"?([^\s;\"]+)|package (\S+) is not in std"
    r"|(?:unresolved import|can't find crate for) `([\w:]+)"
)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """`places` are the project's own, most useful first. Failures with one cause have an equal `cause`."""

    tool: str
    kind: DiagnosticKind
    message: str
    test: str | None
    places: tuple[Evidence, ...]
    excerpt: str
    cause: str
    # The failed test that it was read from.
    case: Result | None = None


def diagnostic(
    tool: str,
    kind: DiagnosticKind,
    message: str,
    places: tuple[Evidence, ...],
    excerpt: list[str],
    identity: str,
    test: str | None = None,
) -> Diagnostic:
    """`identity` tells this cause from others of its kind. A missing module is one cause everywhere."""
    if missing := re.search(_MISSING_MODULE, message):
        kind, identity = "import", next(filter(None, missing.groups())).replace("'", "")
    quoted = without_noise("\n".join(line[:300] for line in excerpt[:EXCERPT_LINES])).strip("\n")
    said = one_line(without_noise(message), 400)
    return Diagnostic(tool, kind, said, test, places, quoted, f"{kind}:{without_noise(identity)}")
