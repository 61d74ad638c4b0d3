"""Commit a feature's files and tag the phase that it has reached, as `advance --commit` does."""

from dataclasses import dataclass
from itertools import count

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.files import Roles
from vcsdd.codebase.snapshots import is_compared
from vcsdd.features.feature import Feature
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import StorageError
from vcsdd.pipeline.phases import Phase
from vcsdd.specs.log import log_path
from vcsdd.workspace.git_commit import Repository


@dataclass(frozen=True)
class PhaseCommit:
    """A commit that vcsdd made, and its tag. `left_out` has the other files that changed since the base."""

    commit: str
    tag: str
    files: list[str]
    left_out: list[str]


def commit_phase(target: Target) -> PhaseCommit | None:
    """Commit and tag the feature at its present phase. The result is None if that has been done already."""
    feature, repository = target.reloaded().require_feature(), Repository(target.workspace.root)
    message = f"vcsdd({feature.name}): phase {feature.phase.titled}"
    try:
        change, uncommitted = target.reloaded().change(), repository.uncommitted()
        files = _own_files(target, feature, change, uncommitted)
        # git has just been told to stop tracking these, though they are still on disk.
        removed = [name for name in repository.untracked_since_head() if name.startswith(".vcsdd/")]
        if files := [name for name in files if name not in removed]:
            repository.commit(files, removed, message)
        elif repository.has_tag(_tag(feature, _visits(feature))):
            return None
        tags = (_tag(feature, number) for number in count(_visits(feature)))
        tag = next(tag for tag in tags if not repository.has_tag(tag))
        repository.tag(tag, message)
        left_out = {file.path for file in change.files}.intersection(uncommitted).difference(files)
        return PhaseCommit(repository.head(), tag, files, sorted(left_out))
    except StorageError as error:
        problem = f"{feature.name} is now at phase {feature.phase}, but {error.message}"
        raise StorageError(
            problem, "Nothing is lost: the next `vcsdd advance --commit` takes it in."
        ) from None


def _own_files(target: Target, feature: Feature, change: CodeChange, uncommitted: list[str]) -> list[str]:
    """The spec, the records, and the source and tests that have changed since the base."""
    workspace = target.workspace
    # A spec that was followed to another folder has also left its old one.
    specs = (f"{workspace.relative(target.spec_dir)}/", f"{feature.ledger.spec_dir}/")
    records = f"{workspace.relative(feature.folder)}/"
    amendments = workspace.relative(log_path(workspace.root, target.spec_dir))
    code = _changed_code(feature, change, uncommitted)

    def is_own(name: str) -> bool:
        if name.startswith(".vcsdd/"):
            return name.startswith((records, ".vcsdd/history/")) or name == amendments or name.count("/") == 1
        return is_compared(name) and (name.startswith(specs) or name in code)

    return list(filter(is_own, uncommitted))


def _changed_code(feature: Feature, change: CodeChange, uncommitted: list[str]) -> set[str]:
    if change.has_base:
        return {file.path for file in change.files if file.role}
    # With no base to tell by, any code that is written from 2a on is taken for the feature's.
    roles = Roles(feature.workspace.config)
    return set(filter(roles.of, uncommitted)) if Phase.RED.before(feature.phase) else set()


def _visits(feature: Feature) -> int:
    return max(sum(move.target is feature.phase for move in feature.ledger.moves), 1)


def _tag(feature: Feature, visit: int) -> str:
    return f"vcsdd/{feature.name}/phase-{feature.phase}" + (f"-{visit}" if visit > 1 else "")
