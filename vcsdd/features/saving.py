"""Save a change to the records, with the files of this clone that mirror them."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from vcsdd.features.feature import Feature
from vcsdd.features.history import HISTORY_FILE, stage_archive, stage_events, stage_joined_history
from vcsdd.features.index import stage_index
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.migrations.upgrade import is_upgraded, stage_present_rules
from vcsdd.pipeline.errors import VcsddError
from vcsdd.pipeline.text import some
from vcsdd.workspace.folder import LOCAL_FILES, LOCAL_IN_FEATURE, Workspace
from vcsdd.workspace.git import tracked_among
from vcsdd.workspace.git_commit import Repository
from vcsdd.workspace.transaction import Transaction

_OLD_LOGS = ("features/*/evidence/*.log", "features/*/verification/proof-results/*")

logger = logging.getLogger(__name__)


@contextmanager
def changing(workspace: Workspace, dry_run: bool = False) -> Iterator[Transaction]:
    """A transaction whose events reach the histories. The first in an older workspace upgrades that too."""
    tracked: list[str] = []
    with workspace.transaction(dry_run) as transaction:
        yield transaction
        if transaction.events and not dry_run:
            tracked = _tracked_local_files(transaction, workspace)
            if not is_upgraded(workspace) or f".vcsdd/{HISTORY_FILE}" in tracked:
                # With no feature on this branch, the history is only what other branches left in this clone.
                if workspace.feature_names() or tracked:
                    stage_archive(transaction, workspace)
                stage_present_rules(transaction, workspace)
            _stage_mirrors(transaction, workspace)
            stage_events(transaction, workspace)
    if tracked:
        _untrack(workspace, tracked)


def rebuild_mirrors(workspace: Workspace) -> None:
    """Rebuild the index and the history if they are missing, damaged or out of date. It is never an error."""
    with suppress(VcsddError):
        if is_upgraded(workspace) and workspace.feature_names():
            _stage_mirrors(trial := Transaction(workspace.root), workspace)
            if trial.changes() and not tracked_among(
                workspace.root, (f".vcsdd/{name}" for name in LOCAL_FILES)
            ):
                with workspace.transaction() as transaction:
                    _stage_mirrors(transaction, workspace)


def _stage_mirrors(transaction: Transaction, workspace: Workspace) -> None:
    stage_index(transaction, workspace, partial(Feature.load, workspace))
    stage_joined_history(transaction, workspace)


def _tracked_local_files(transaction: Transaction, workspace: Workspace) -> list[str]:
    """A feature that is still stored in an older format needs its own, until a command saves it."""
    saved = (
        name
        for name in workspace.feature_names()
        if transaction.is_staged(workspace.feature_folder(name) / LEDGER_FILE)
    )
    names = [*LOCAL_FILES, *(f"features/{feature}/{name}" for feature in saved for name in LOCAL_IN_FEATURE)]
    return tracked_among(workspace.root, (f".vcsdd/{name}" for name in (*names, *_OLD_LOGS)))


def _untrack(workspace: Workspace, names: list[str]) -> None:
    try:
        Repository(workspace.root).untrack(names)
    except VcsddError as error:
        command = shlex.join(["git", "rm", "--cached", *names])
        logger.warning("%s Some files now belong to each clone, so run: %s", error.message, command)
    else:
        logger.info(
            "Git no longer tracks %s, which each clone keeps for itself. Commit that with .vcsdd.",
            some(names, 3),
        )
