"""Commit chosen files and tag the commit. This is the only module that changes the user's repository."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from vcsdd.pipeline.errors import InputError, StorageError
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.git import differing_from, last_commit_of

_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_NAMES_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_MOST_SHOWN_CHARACTERS = 600


class Repository:
    """The git checkout that holds a project. Paths are given from the project's folder."""

    def __init__(self, root: Path, variables: Mapping[str, str] | None = None) -> None:
        self._root, self._environment = root, {**os.environ, **(variables or {})}

    def refuse_if_unready(self, way_round: str) -> None:
        """Raise `InputError` if a commit is bound to fail. `way_round` says how to go on without one."""
        if self._git("rev-parse", "--git-dir").returncode:
            raise InputError("The project is not in a git checkout.", f"Run `git init`, or {way_round}.")
        for marker, job in _UNFINISHED.items():
            if not self._git("rev-parse", "--verify", "--quiet", marker).returncode:
                raise InputError(f"git is in the middle of a {job}.", f"Finish it first, or {way_round}.")
        if any(self._git("var", f"GIT_{role}_IDENT").returncode for role in ("AUTHOR", "COMMITTER")):
            fix = f"Set user.name and user.email with `git config`, or {way_round}."
            raise InputError("git does not know who you are.", fix)

    def uncommitted(self) -> list[str]:
        """The working files that are new, edited or deleted since the last commit."""
        if last_commit_of(self._root):
            return differing_from(self._root, "HEAD")
        return [name for name in self._listed("--cached") if os.path.lexists(self._root / name)]

    def commit(self, names: Sequence[str], removed: Sequence[str], message: str) -> None:
        """Commit these files as they are now, and leave whatever else is staged as it is.

        The `removed` ones leave the repository, though they may stay on disk.
        """
        with tempfile.TemporaryDirectory(prefix="vcsdd-") as folder:
            apart = Repository(self._root, {"GIT_INDEX_FILE": f"{folder}/index"})
            apart._output("read-tree", "HEAD" if last_commit_of(self._root) else "--empty")
            if names:
                apart._output("add", "--force", *_NAMES_ON_STDIN, names=names)
            apart.untrack(removed)
            apart._output("commit", "--quiet", f"--message={message}")
        self._output("reset", "--quiet", *_NAMES_ON_STDIN, names=[*names, *removed])

    def untrack(self, names: Sequence[str]) -> None:
        """Stage the removal of these files, and leave them on disk."""
        if names:
            self._output(
                "rm", "--quiet", "--cached", "--force", "--ignore-unmatch", *_NAMES_ON_STDIN, names=names
            )

    def untracked_since_head(self) -> list[str]:
        """The files of the last commit that git has been told to stop tracking."""
        listing = self._git(
            "diff", "--cached", "--name-only", "--no-renames", "--relative", "--diff-filter=D", "-z"
        )
        return os.fsdecode(listing.stdout).split("\0")[:-1]

    def head(self) -> str:
        """The short name of the newest commit."""
        return self._output("rev-parse", "--short", "HEAD").decode().strip()

    def has_tag(self, tag: str) -> bool:
        """Whether a tag of this name exists."""
        return not self._git("rev-parse", "--verify", "--quiet", f"refs/tags/{tag}").returncode

    def tag(self, tag: str, message: str) -> None:
        """Tag the newest commit. git refuses a name that is taken, so no tag ever moves."""
        self._output("tag", "--annotate", f"--message={message}", tag)

    def _listed(self, *options: str) -> list[str]:
        """The untracked files that are not ignored, and any others that `options` ask for."""
        listing = self._output("ls-files", "-z", "--others", "--exclude-standard", *options)
        return os.fsdecode(listing).split("\0")[:-1]

    def _output(self, *arguments: str, names: Sequence[str] = ()) -> bytes:
        done = self._git(*arguments, names=names)
        if done.returncode:
            said = one_line((done.stdout + done.stderr).decode(errors="replace"))[-_MOST_SHOWN_CHARACTERS:]
            raise StorageError(f"git {arguments[0]} failed: {said.rstrip('.') or 'it gave no reason'}.")
        return done.stdout

    def _git(self, *arguments: str, names: Sequence[str] = ()) -> subprocess.CompletedProcess[bytes]:
        # There is no timeout, since the user's own hooks and signing may take any time.
        # The option --literal-pathspecs would be inherited by those hooks, and change what they do.
        listed = b"".join(b":(literal)" + os.fsencode(name) + b"\0" for name in names)
        try:
            return subprocess.run(
                ["git", *arguments], cwd=self._root, env=self._environment, input=listed, capture_output=True
            )
        except FileNotFoundError:
            raise InputError("Committing needs git.", "Install it.") from None
