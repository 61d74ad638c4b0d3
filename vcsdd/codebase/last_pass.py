"""Note the source when the tests pass, so that a later failure can be traced to what was edited since."""

from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vcsdd.codebase.change import ChangedFile, CodeChange, change_since
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import read_json
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.git import last_commit_of
from vcsdd.workspace.transaction import Transaction


def note_pass(transaction: Transaction, workspace: Workspace, spec_dir: Path, content: Snapshot) -> None:
    """Record that a spec's tests passed with this content."""
    transaction.write(
        _note_path(workspace, spec_dir), TypeAdapter(Snapshot).dump_json(content, exclude_defaults=True)
    )


class RecentEdits:
    """The source that changed since a spec's tests last passed, or else since the last commit."""

    def __init__(self, workspace: Workspace, spec_dir: Path) -> None:
        self._workspace, self._path = workspace, _note_path(workspace, spec_dir)

    @property
    def since(self) -> str:
        """The moment that the edits are counted from, as words that follow "since"."""
        return "the tests last passed" if self._last_pass else "the last commit"

    @cached_property
    def files(self) -> dict[str, ChangedFile]:
        """The files that differ, by their paths."""
        then = self._last_pass or Snapshot(last_commit_of(self._workspace.root))
        change = change_since(self._workspace, then) if self._last_pass or then.commit else CodeChange()
        return {file.path: file for file in change.files}

    def lines_in(self, path: str) -> set[int]:
        """The lines of a file that are new or edited, and the first of each function that only lost some."""
        file = self.files.get(path)
        if file is None or file.is_only_reformatted:
            return set()
        spans = (range(function.line, function.last_line + 1) for function in file.functions)
        return {*file.lines, *(span[0] for span in spans if set(file.lines).isdisjoint(span))}

    @cached_property
    def _last_pass(self) -> Snapshot | None:
        try:
            return TypeAdapter(Snapshot).validate_python(read_json(self._path))
        except (InputError, ValidationError):
            return None


def _note_path(workspace: Workspace, spec_dir: Path) -> Path:
    return workspace.folder / "cache" / "last-pass" / f"{digest(workspace.relative(spec_dir))[:16]}.json"
