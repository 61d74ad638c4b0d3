"""A run of mutants in the mutation-testing-report-schema, which Stryker's viewer and dashboard read."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from vcsdd import __version__
from vcsdd.pipeline.mutation import MutantOutcome, MutationResult, Span, TriedMutant
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import MASK, is_secrets_file, mask_secrets

# A crash is no catch, and the viewer leaves a `RuntimeError` out of its score.
_STATUSES: dict[MutantOutcome, str] = {
    "caught": "Killed",
    "crashed": "RuntimeError",
    "timeout": "Timeout",
    "survived": "Survived",
    "not_run": "Ignored",
}
# The schema requires these, and they only colour the score.
_THRESHOLDS = {"high": 80, "low": 60}


def stryker_report(result: MutationResult, workspace: Workspace) -> dict[str, Any]:
    """The report holds each mutated file, masked. It leaves out the mutants whose place masking would move."""
    by_file: dict[str, list[tuple[int, TriedMutant, Span]]] = defaultdict(list)
    for number, mutant in enumerate(result.mutants, 1):
        if mutant.span and mutant.original != MASK:
            by_file[mutant.location.rpartition(":")[0]].append((number, mutant, mutant.span))
    files = {}
    for path, mutants in sorted(by_file.items()):
        text = re.sub(r"\r\n?", "\n", searchable_text(read_bytes(workspace.root / path)))
        source = mask_secrets(text, workspace.config.secrets)
        if is_secrets_file(path) or source.count("\n") != text.count("\n"):
            continue
        lines, unrun = source.split("\n"), result.unrun.get(path, [])
        files[path] = {
            "language": PurePosixPath(path).suffix.removeprefix("."),
            "source": source,
            "mutants": [
                {"id": str(number), **_described(mutant, span.line in unrun), "location": _place(span, lines)}
                for number, mutant, span in mutants
            ],
        }
    framework = {"name": "vcsdd", "version": __version__}
    return {"schemaVersion": "2", "thresholds": _THRESHOLDS, "framework": framework, "files": files}


def _described(mutant: TriedMutant, is_unrun: bool) -> dict[str, str]:
    described = {
        "mutatorName": mutant.kind,
        "replacement": mutant.replacement,
        "status": "NoCoverage" if is_unrun else _STATUSES[mutant.outcome],
    }
    if mutant.test:
        described["description"] = f"{mutant.test} should have caught it."
    return described


def _place(span: Span, lines: list[str]) -> dict[str, dict[str, int]]:
    def position(line: int, column: int) -> dict[str, int]:
        # The viewer counts as JavaScript does, in UTF-16.
        before = "".join(lines[line - 1 : line])[:column]
        return {"line": line, "column": len(before.encode("utf-16-le", "replace")) // 2 + 1}

    return {"start": position(span.line, span.column), "end": position(span.last_line, span.end_column)}
