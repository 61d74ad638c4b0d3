"""Take back an agent's `init --existing`, `feature abandon` and `feature switch --none`."""

from contextlib import suppress

from vcsdd.features.feature import Feature
from vcsdd.features.index import active_feature, is_switched_off, stage_active, stage_entry_removal
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.loop.protected_files import contents
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.transaction import Transaction

_RECORDS = ("state.json", LEDGER_FILE, "evidence/results.json")


class WaysRound:
    """The features as they stood before an agent's turn."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._features = self._readable_features()
        self._active, self._was_switched_off = active_feature(workspace), is_switched_off(workspace)
        # `init --existing` starts over a feature with which nothing has been done.
        unstarted = (feature for feature in self._features.values() if len(feature.ledger.moves) == 1)
        files = (feature.folder / name for feature in unstarted for name in _RECORDS)
        self._saved = {file: contents(file) for file in files}

    def take_back(self) -> list[str]:
        """Undo each of these commands that ran since, and name them."""
        workspace, now = self._workspace, self._readable_features()
        before = {name: feature.ledger for name, feature in self._features.items()}
        adopted, abandoned = [], []
        for name, feature in now.items():
            if feature.ledger.begun_with == "existing" and not (name in before and before[name].begun_with):
                adopted.append(feature)
            elif feature.ledger.abandoned and not (name in before and before[name].abandoned):
                abandoned.append(feature)
        commands = ["init --existing"] * bool(adopted) + ["feature abandon"] * bool(abandoned)
        if not commands and is_switched_off(workspace) and not self._was_switched_off:
            commands.append("feature switch --none")
        if commands:
            with workspace.transaction() as transaction:
                for feature in adopted:
                    self._undo_adoption(transaction, feature)
                for feature in abandoned:
                    feature.ledger.abandoned = None
                    feature.log("abandonment_taken_back")
                    feature.stage(transaction)
                only = next(iter(before)) if len(before) == 1 and not self._was_switched_off else None
                stage_active(transaction, workspace, self._active or only)
        return commands

    def _undo_adoption(self, transaction: Transaction, feature: Feature) -> None:
        for file in (feature.folder / name for name in _RECORDS):
            if (old := self._saved.get(file)) is None:
                transaction.remove(file)
            else:
                transaction.write(file, old)
        stage_entry_removal(transaction, self._workspace, feature.name)
        transaction.log("adoption_taken_back", feature.name)

    def _readable_features(self) -> dict[str, Feature]:
        features = {}
        for name in self._workspace.feature_names():
            with suppress(InputError):
                features[name] = Feature.load(self._workspace, name)
        return features
