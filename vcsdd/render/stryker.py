"""A run of mutants in the mutation-testing-report-schema, which Stryker's viewer and dashboard read."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from vcsdd import __version__
from vcsdd.pipeline.mutation import MutantOutcome, MutationResult, PlacedMutant
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import MASK, mask_secrets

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
    """It holds each mutated file, masked, and leaves out the mutants whose place masking would move."""
    by_file: dict[str, dict[int, PlacedMutant]] = defaultdict(dict)
    for number, mutant in enumerate(result.placed, 1):
        # Every mutant in a file of secrets is masked, so no such file is read.
        if mutant.tried.original != MASK:
            by_file[mutant.path][number] = mutant
    files = {}
    for path, mutants in sorted(by_file.items()):
        text = re.sub(r"\r\n?", "\n", searchable_text(read_bytes(workspace.root / path)))
        source = mask_secrets(text, workspace.config.secrets)
        if source.count("\n") == text.count("\n"):
            lines, unrun = source.split("\n"), result.unrun.get(path, [])
            files[path] = {
                "language": PurePosixPath(path).suffix.removeprefix("."),
                "source": source,
                "mutants": [_entry(number, mutant, lines, unrun) for number, mutant in mutants.items()],
            }
    framework = {"name": "vcsdd", "version": __version__}
    return {"schemaVersion": "2", "thresholds": _THRESHOLDS, "framework": framework, "files": files}


def _entry(number: int, mutant: PlacedMutant, lines: list[str], unrun: list[int]) -> dict[str, Any]:
    entry = {
        "id": str(number),
        "mutatorName": mutant.kind,
        "replacement": mutant.tried.replacement,
        "location": {"start": _position(*mutant.start, lines), "end": _position(*mutant.end, lines)},
        "status": "NoCoverage" if mutant.start[0] in unrun else _STATUSES[mutant.tried.outcome],
    }
    if mutant.tried.test:
        entry["description"] = f"{mutant.tried.test} should have caught it."
    return entry


def _position(line: int, column: int, lines: list[str]) -> dict[str, int]:
    """The viewer counts from 1, and as JavaScript does, in UTF-16."""
    before = "".join(lines[line - 1 : line])[:column]
    return {"line": line, "column": len(before.encode("utf-16-le", "replace")) // 2 + 1}
