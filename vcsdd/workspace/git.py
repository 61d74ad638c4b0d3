"""What git knows of the project's files and their past."""

import logging
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line

_TIMEOUT_SECONDS = 120
_COMMITS_SEARCHED = 2000
_VERSIONS_SEARCHED = 20
_TRUNKS = ("origin/main", "origin/master", "main", "master")
# git sets these for its hooks. They would make it take a project in a subfolder for the whole checkout.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")

logger = logging.getLogger(__name__)


def tracked_and_untracked(root: Path, also_ignored: Iterable[str]) -> tuple[list[str], list[str]] | None:
    """The names under `root` that git tracks, and the others that it does not ignore. None without git."""
    command = ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]
    command += (f"--exclude={name}" for name in also_ignored)
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    try:
        done = _git(root, *command, environment=environment)
    except InputError:
        return None
    if done.returncode:
        # An empty `.git` folder only marks the top of a project.
        if os.path.exists(root / ".git/HEAD") or b"not a git repository" not in done.stderr:
            logger.warning("git cannot list the files, so only .gitignore decides: %s.", _complaint(done))
        return None
    tagged = os.fsdecode(done.stdout).split("\0")[:-1]
    return [line[2:] for line in tagged if line[0] != "?"], [line[2:] for line in tagged if line[0] == "?"]


def changed_since(root: Path, ref: str) -> list[str]:
    """Files added, edited or deleted since this branch left `ref`, committed or not, from `root`."""
    return differing_from(root, branch_point(root, ref))


def differing_from(root: Path, commit: str) -> list[str]:
    """The working files that are not as a commit has them, from `root`."""
    tracked = _output(root, "diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--")
    untracked = _output(root, "ls-files", "--others", "--exclude-standard", "-z")
    return sorted(set(os.fsdecode(tracked + untracked).split("\0")) - {""})


def branch_point(root: Path, ref: str) -> str:
    """The last commit that HEAD shares with `ref`, so that later work on `ref` is not taken for ours."""
    commit = commit_named(root, ref)
    shared = commit and _answer(root, "merge-base", commit, "HEAD")
    if not shared and is_shallow(root):
        raise shallow_clone_error(ref)
    if not commit:
        raise InputError(f"git knows no commit called {ref!r}.", "Name a branch, tag or commit, or fetch it.")
    return shared or commit


def commit_named(root: Path, ref: str) -> str:
    """The commit that a branch, tag or hash names. It is empty where this clone has none."""
    return _answer(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def is_shallow(root: Path) -> bool:
    """Whether this clone lacks some of its history."""
    return _output(root, "rev-parse", "--is-shallow-repository").strip() == b"true"


def shallow_clone_error(ref: str) -> InputError:
    """The error for a base that a shallow clone does not reach."""
    fix = (
        "Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`. In GitHub Actions, give "
        "the checkout `fetch-depth: 0`, and in GitLab CI set `GIT_DEPTH: 0`."
    )
    return InputError(f"This clone is shallow, and lacks the commit where the change left {ref}.", fix)


def remote_default_branch(root: Path) -> str:
    """A name such as `origin/main`. It is empty where the clone does not know one."""
    return _answer(root, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")


def default_branches(root: Path) -> list[str]:
    """The names that the repository's default branch may have, the likeliest first."""
    remote = remote_default_branch(root)
    return list(dict.fromkeys(filter(None, (remote, remote.removeprefix("origin/"), *_TRUNKS))))


def current_branch(root: Path) -> str:
    """It is empty where HEAD is detached."""
    return _answer(root, "symbolic-ref", "--quiet", "--short", "HEAD")


def messages_since(root: Path, commit: str) -> str:
    """The messages of the commits that HEAD has and `commit` has not."""
    return _answer(root, "log", "--no-show-signature", "--format=%B", f"{commit}..HEAD", "--")


def reverts_earlier_commits(root: Path, base: str) -> bool:
    """Whether the working files do nothing but undo commits from before `base`."""
    if _answer(root, "ls-files", "--others", "--exclude-standard"):
        return False
    own = _answer(root, "rev-list", "--no-merges", f"{base}..HEAD").split()
    log = (
        "log",
        "--no-show-signature",
        "--patch",
        "--full-diff",
        "--diff-merges=first-parent",
        "--format=%H",
    )
    changed = differing_from(root, base)[:_VERSIONS_SEARCHED]
    earlier = _patch_ids(root, *log, f"-{_VERSIONS_SEARCHED}", base, "--", *changed)
    whole = _patch_ids(root, "diff", "-R", base, "--")
    each = [_patch_ids(root, "diff", commit, f"{commit}^", "--") for commit in own]
    is_committed = not differing_from(root, "HEAD")
    if (whole and whole <= earlier) or (
        each and is_committed and all(one and one <= earlier for one in each)
    ):
        return True
    recent = _answer(root, "rev-list", "--first-parent", f"-{_VERSIONS_SEARCHED}", base).split()
    return any(not _git(root, "diff", "--quiet", commit, "--").returncode for commit in recent[1:])


def _patch_ids(root: Path, *arguments: str) -> set[bytes]:
    """What identifies each patch that a command prints, whatever its line numbers."""
    patches = _git(
        root, arguments[0], "--no-prefix", "--no-renames", "--no-color", "--no-ext-diff", *arguments[1:]
    )
    return set(_git(root, "patch-id", "--stable", given=patches.stdout).stdout.split()[::2])


def file_at(root: Path, commit: str, path: str) -> bytes | None:
    """The bytes of a file, named from `root`, or None when that commit has no such file."""
    shown = _git(root, "cat-file", "blob", f"{commit}:./{path}")
    return None if shown.returncode else shown.stdout


def last_commit_of(root: Path, path: str | None = None) -> str:
    """The newest commit, or the newest that changed `path`. It is empty where git has none, or is absent."""
    try:
        return _output(root, "rev-list", "-1", "HEAD", "--", *filter(None, [path])).decode().strip()
    except InputError:
        return ""


def versions_of(root: Path, path: str) -> Iterator[bytes]:
    """The texts that a file has had in the latest commits that changed it, newest first."""
    for commit in _answer(root, "rev-list", f"-{_VERSIONS_SEARCHED}", "HEAD", "--", path).split():
        if (data := file_at(root, commit, path)) is not None:
            yield data


def has_commit(root: Path, commit: str) -> bool:
    """Whether this clone holds a commit. A record may name any text for one."""
    return commit.isalnum() and bool(commit_named(root, commit))


def tracked_among(root: Path, patterns: Iterable[str]) -> list[str]:
    """The files that git tracks under these names, which may hold a `*`."""
    return list(filter(None, _answer(root, "ls-files", "-z", "--", *patterns).split("\0")))


def authorship(root: Path, commit: str) -> str:
    """When a commit was written, with its subject. A rebase keeps both."""
    return _answer(root, "log", "-1", "--no-show-signature", "--format=%at %s", commit, "--")


def in_this_history(root: Path, commit: str, authored: str) -> str:
    """A commit or, after a rebase, the one of the same authorship. It is empty where git has neither."""
    if _answer(root, "merge-base", commit, "HEAD") == commit:
        return commit
    recent = _answer(root, "log", f"-{_COMMITS_SEARCHED}", "--no-show-signature", "--format=%H %at %s")
    twins = [line.partition(" ")[0] for line in recent.split("\n") if line.partition(" ")[2] == authored]
    return twins[-1] if twins else commit_named(root, commit)


def later_trunk_commit(root: Path, commit: str) -> str:
    """The newest commit of the main branch that this other branch has taken in since `commit`, if any."""
    trunks = default_branches(root)
    if current_branch(root) in ("", *trunks):
        return ""
    shared = [found for trunk in trunks if (found := _answer(root, "merge-base", trunk, "HEAD"))]
    return _answer(root, "rev-list", "-1", "--topo-order", *shared, f"^{commit}") if shared else ""


def changed_on_the_way_to(root: Path, later: str, commit: str) -> set[str]:
    """The files, from `root`, that `later` has changed since its history parted from that of `commit`."""
    names = _answer(
        root, "diff", "--name-only", "--no-renames", "--relative", "-z", f"{commit}...{later}", "--"
    )
    return set(names.split("\0")) - {""}


def _answer(root: Path, *arguments: str) -> str:
    try:
        return _output(root, *arguments).decode(errors="replace").strip()
    except InputError:
        return ""


def _output(root: Path, *arguments: str) -> bytes:
    done = _git(root, *arguments)
    if done.returncode:
        said = _complaint(done)
        raise InputError(f"Cannot compare with an earlier commit: {said}.", "Run this in a git checkout.")
    return done.stdout


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return one_line(done.stderr.decode(errors="replace"), 300).removeprefix("fatal: ").rstrip(".")


def _git(
    root: Path, *arguments: str, environment: dict[str, str] | None = None, given: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--no-optional-locks", *arguments]
    try:
        return subprocess.run(
            command,
            cwd=root,
            env=environment,
            input=given,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        raise InputError("Comparing with an earlier commit needs git.", "Install it.") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"git {arguments[0]} took over {_TIMEOUT_SECONDS} seconds.") from None


def share_history(top: Path, copy: Path) -> None:
    """Make a copy of a checkout a repository of its own, which reads the original's objects."""
    places = _answer(top, "rev-parse", "--git-dir", "--git-common-dir") if (top / ".git").exists() else ""
    if not places:
        return
    own, common = (top / place for place in places.splitlines())
    target = copy / ".git"
    (target / "objects/info").mkdir(parents=True)
    (target / "objects/info/alternates").write_bytes(os.fsencode((common / "objects").resolve()) + b"\n")
    shared = (common / name for name in ("config", "refs", "packed-refs", "reftable", "shallow", "info"))
    for part in filter(Path.exists, (*shared, own / "HEAD", own / "index", *own.glob("sharedindex.*"))):
        (shutil.copytree if part.is_dir() else shutil.copy2)(part, target / part.name)
    # In a submodule or a linked work tree, these settings lead back to the original.
    for setting in ("core.worktree", "core.bare"):
        _answer(copy.parent, "config", "--file", str(target / "config"), "--unset", setting)
