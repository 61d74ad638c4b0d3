"""Find the feature that this branch changes. The hook loads this, so it imports only the standard library."""

import os

_TRUNKS = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master", "develop")),
    *(f"refs/heads/{name}" for name in ("main", "master", "develop")),
)
_STATES = ".vcsdd/features/*/state.json"


def feature_of_branch(root: str) -> str | None:
    """The one feature whose state differs from every main branch's, committed or not. None if several do."""
    if not os.path.isdir(f"{root}/.vcsdd/features"):
        return None
    changed: set[str] | None = None
    for trunk in set(_git(root, "for-each-ref", "--format=%(objectname)", *_TRUNKS)) or ["HEAD"]:
        options = ("--name-only", "--relative", "--diff-filter=d", "--merge-base")
        differing = set(_git(root, "diff", *options, trunk, "--", _STATES))
        if not (changed := differing if changed is None else changed & differing):
            break
    names = {
        path.split("/")[-2] for path in (*(changed or ()), *_git(root, "ls-files", "--others", "--", _STATES))
    }
    return names.pop() if len(names) == 1 else None


def _git(root: str, *arguments: str) -> list[str]:
    import subprocess

    command = ["git", "--no-optional-locks", "-c", "core.quotePath=false", *arguments]
    try:
        done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(done.stdout).splitlines()
