"""What has changed in the project since a snapshot, such as a feature's base, or since a git ref."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.fingerprint import contents_of
from vcsdd.codebase.snapshots import is_compared, old_bytes
from vcsdd.codebase.syntax import Definition, Source, parse
from vcsdd.codebase.syntax.differences import changed_definitions, changed_lines
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.wording import wording_digest
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest
from vcsdd.workspace import git
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.folder import Workspace


@dataclass
class ChangedFile:
    """A file whose bytes differ from the base. Its old bytes are read when they are first asked for."""

    path: str
    role: Literal["source", "test"] | None
    root: Path
    base: Snapshot

    @cached_property
    def old_data(self) -> bytes | None:
        """The bytes at the base. They are None for an added file, and where `is_old_known` is false."""
        return old_bytes(self.root, self.base, self.path)

    @cached_property
    def new_data(self) -> bytes | None:
        """The bytes now, or None for a deleted file."""
        return contents_of(self.root / self.path) if (self.root / self.path).is_file() else None

    @property
    def is_old_known(self) -> bool:
        """It is false for a file that was uncommitted at the base, and of which no copy could be kept."""
        return self.base.uncommitted.get(self.path) is None or self.old_data is not None

    @property
    def status(self) -> Literal["added", "modified", "deleted"]:
        if self.new_data is None:
            return "deleted"
        return "added" if self.old_data is None and self.is_old_known else "modified"

    @cached_property
    def old(self) -> Source:
        """The old text and its syntax. The text is empty where there is none, and for a binary file."""
        return parse(self.path, source_text(self.old_data or b""), is_test_file=self.role == "test")

    @cached_property
    def new(self) -> Source:
        """The same of the file as it is now."""
        return parse(self.path, source_text(self.new_data or b""), is_test_file=self.role == "test")

    @cached_property
    def is_only_reformatted(self) -> bool:
        """Whether the file says what it did, in its comments too."""
        if not (self.old.text and self.new.text):
            return False
        # Where the code differs, the comments need not be read.
        is_code = isinstance(self.old, ParsedSource) and isinstance(self.new, ParsedSource)
        if is_code and self.old.digest() != self.new.digest():
            return False
        return wording_digest(self.path, self.old.text) == wording_digest(self.path, self.new.text)

    @cached_property
    def lines(self) -> list[int]:
        """The lines, as numbered now, whose code is new or edited. None are where the old text is unknown."""
        if not self.is_old_known or self.is_only_reformatted:
            return []
        return changed_lines(self.old, self.new)

    @cached_property
    def functions(self) -> list[Definition]:
        """The functions and tests that are new or edited, including those that only lost lines."""
        return changed_definitions(self.old, self.new) if self.is_old_known else []


@dataclass(frozen=True)
class CodeChange:
    """The files that differ from a base, sorted by path. With no base it has none, and `problem` says why."""

    files: tuple[ChangedFile, ...] = ()
    # The commit that was compared with. It is empty outside git.
    commit: str = ""
    problem: str = ""

    @property
    def has_base(self) -> bool:
        return not self.problem

    @cached_property
    def source(self) -> list[ChangedFile]:
        """The source files that differ in more than their layout."""
        return [file for file in self.files if file.role == "source" and not file.is_only_reformatted]

    @cached_property
    def tests(self) -> list[ChangedFile]:
        """The test files that differ in more than their layout."""
        return [file for file in self.files if file.role == "test" and not file.is_only_reformatted]


def change_since_ref(workspace: Workspace, ref: str) -> CodeChange:
    """The change, committed or not, since this branch left `ref`. An unknown ref is an InputError."""
    return _change_since(workspace, Snapshot(commit=git.branch_point(workspace.root, ref)))


def change_since(workspace: Workspace, snapshot: Snapshot) -> CodeChange:
    """How the files differ from a snapshot, whoever changed them."""
    if snapshot.commit and not git.has_commit(workspace.root, snapshot.commit):
        return _lacking(snapshot.commit)
    return CodeChange(problem=snapshot.problem) if snapshot.problem else _change_since(workspace, snapshot)


def own_change_since(workspace: Workspace, base: Snapshot, knows_base: Callable[[str], bool]) -> CodeChange:
    """The change since a feature's base, less what its branch took in from the main branch.

    `knows_base` tells whether a commit has that base on record.
    """
    if base.problem or not base.commit.isalnum():
        return change_since(workspace, base)
    if not (commit := git.in_this_history(workspace.root, base.commit, base.authored)):
        return _lacking(base.commit)
    base, trunk = replace(base, commit=commit), git.later_trunk_commit(workspace.root, commit)
    # Once the main branch has the feature's base, it may have some of the feature's work as well.
    if trunk and not knows_base(trunk):
        return _apart_from_trunk(workspace, base, trunk)
    return _change_since(workspace, base)


def change_among(root: Path, snapshot: Snapshot, present: set[str]) -> CodeChange:
    """How some files differ from a snapshot of just those, such as the spec at its last review."""
    names = _differing(root, snapshot, present, sorted({*present, *snapshot.uncommitted}))
    return CodeChange(tuple(ChangedFile(name, None, root, snapshot) for name in names))


def _lacking(commit: str) -> CodeChange:
    fix = "In a shallow clone, run `git fetch --unshallow`."
    return CodeChange(
        problem=f"git does not have {commit[:12]}, the commit from which the change counts. {fix}"
    )


def _apart_from_trunk(workspace: Workspace, base: Snapshot, trunk: str) -> CodeChange:
    """A file that the main branch has changed is compared with that branch's version of it."""
    theirs = git.changed_on_the_way_to(workspace.root, trunk, base.commit)
    files = [file for file in _change_since(workspace, base).files if file.path not in theirs]
    files += (file for file in _change_since(workspace, Snapshot(commit=trunk)).files if file.path in theirs)
    return CodeChange(tuple(sorted(files, key=lambda file: file.path)), base.commit)


def _change_since(workspace: Workspace, base: Snapshot) -> CodeChange:
    root, roles = workspace.root, Roles(workspace.config)
    present = set(project_files(root))
    candidates = {*(git.differing_from(root, base.commit) if base.commit else present), *base.uncommitted}
    names = _differing(root, base, present, sorted(filter(is_compared, candidates)))
    return CodeChange(tuple(ChangedFile(name, roles.of(name), root, base) for name in names), base.commit)


def _differing(root: Path, base: Snapshot, present: set[str], names: Iterable[str]) -> Iterator[str]:
    for name in names:
        # What is there and is not listed, such as a link or a submodule, is none of the project's files.
        if name not in present and (root / name).exists():
            continue
        if name in base.uncommitted:
            now = digest(contents_of(root / name)) if name in present else None
            if now == base.uncommitted[name]:
                continue
        yield name
