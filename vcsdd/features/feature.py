"""One feature's records in memory. Change them freely: nothing is saved until `stage`."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from vcsdd.features.history import events_of
from vcsdd.features.index import stage_active, stage_entry
from vcsdd.features.ledger_file import LEDGER_FILE, ledger_bytes, read_ledger
from vcsdd.features.migrations.upgrade import stage_migrated_files
from vcsdd.features.spec_folders import moved_folder
from vcsdd.features.state import State
from vcsdd.pipeline.default_paths import OPENSPEC_CHANGES, SPEC_HOMES
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import FORMAT, Adoption, Ledger, Move
from vcsdd.pipeline.machine import check_move
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.workspace.files import inside, record_bytes, shown
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.git import last_commit_of
from vcsdd.workspace.memo import remembered
from vcsdd.workspace.transaction import Transaction, now

_LEDGER_STARTED = "ledger_started"


class Feature:
    def __init__(
        self,
        workspace: Workspace,
        name: str,
        state: State,
        ledger: Ledger | None,
        stored_format: int = FORMAT,
    ) -> None:
        self.workspace = workspace
        self.name = name
        self.folder = workspace.feature_folder(name)
        self.state = state
        self.has_own_records, self.stored_format = ledger is not None, stored_format
        seals = state.seals()
        self.ledger = ledger or Ledger.model_construct(
            format=FORMAT, phase=state.phase, mode=state.mode, seals=seals
        )
        self._broken_seals = {key for key, seal in seals.items() if self.ledger.seals.get(key) != seal}
        self._events: list[tuple[str, dict[str, Any]]] = []
        self._is_new = False

    @classmethod
    def load(cls, workspace: Workspace, name: str) -> Self:
        folder = workspace.feature_folder(name)
        if inside(workspace.root, folder) is None:
            raise InputError(f"{shown(folder)} leads outside the project.", "Move the folder inside it.")
        ledger, stored = (
            read_ledger(folder / LEDGER_FILE) if (folder / LEDGER_FILE).exists() else (None, FORMAT)
        )
        return cls(workspace, name, State.read(folder / "state.json"), ledger, stored)

    @classmethod
    def create(
        cls, workspace: Workspace, name: str, mode: Mode, spec: Path, adoption: Adoption | None = None
    ) -> Self:
        """A new feature, at 1a or else at the phase of its `adoption`. `spec` is a folder or a file."""
        feature = cls(
            workspace, name, State.new(name, mode, workspace.feature_folder(name) / "state.json"), None
        )
        feature.ledger.spec_dir = workspace.relative(spec.parent if spec.is_file() else spec)
        feature.ledger.spec_file = spec.name if spec.is_file() else None
        feature._is_new = True
        feature.log("feature_created", mode=mode)
        if adoption is None:
            feature.move(Phase.SPEC)
        else:
            feature.ledger.adoption, feature.ledger.phase = adoption, adoption.phase
            feature.state.place(adoption.phase, mode)
            feature.state.data["sprintCount"] = int(adoption.phase is Phase.RED)
        return feature

    @property
    def phase(self) -> Phase:
        return self.state.phase

    @property
    def mode(self) -> Mode:
        return self.state.mode

    @property
    def spec_dir(self) -> Path:
        if self.ledger.spec_dir is None:
            return default_spec_dir(self.workspace, self.name)
        if inside(self.workspace.root, self.ledger.spec_dir) is None:
            problem = f"The spec folder of {self.name}, {self.ledger.spec_dir}, is outside the project."
            raise InputError(problem, f"Restore {shown(self.folder / LEDGER_FILE)} from git.")
        recorded = self.workspace.root / self.ledger.spec_dir
        return recorded if recorded.is_dir() else self._followed_spec_dir or recorded

    @cached_property
    def _followed_spec_dir(self) -> Path | None:
        """Where a spec that was moved or archived is now. Only one that was approved can be recognised."""
        judged, adoption = self.ledger.latest(ReviewKind.SPEC), self.ledger.adoption
        files = (
            judged.content.spec if judged and judged.content else adoption.content.spec if adoption else {}
        )
        missing = self.workspace.root / (self.ledger.spec_dir or "")
        return moved_folder(self.workspace, missing, files) if files else None

    @property
    def status(self) -> str:
        """The word for it in `index.json`."""
        if self.ledger.abandoned:
            return "abandoned"
        return "paused" if self.ledger.pause else "complete" if self.phase is Phase.COMPLETE else "active"

    def hand_edits(self) -> list[str]:
        """How `state.json` differs from what vcsdd last wrote there."""
        edits = [f"{key} was changed" for key in sorted(self._broken_seals)]
        if self.mode is not self.ledger.mode:
            edits.insert(0, f"mode is {self.mode}, but vcsdd left it {self.ledger.mode}")
        if self.phase is not self.ledger.phase:
            edits.insert(0, f"currentPhase is {self.phase}, but vcsdd left it at {self.ledger.phase}")
        return edits

    def take_back_hand_edits(self, phase: Phase) -> None:
        """Restore the phase and mode. No gate reads the other sealed parts, so they are left as they are."""
        self.log("state_restored", edits=self.hand_edits())
        self.state.place(phase, self.ledger.mode)
        self._broken_seals.clear()

    def move(self, target: Phase, reason: str = "", proof: str = "") -> Move:

        check_move(self.phase, target)
        sprint = self.state.sprint + (target is Phase.RED)
        move = Move(self.phase, target, now(), sprint, reason, proof)
        if self.phase is Phase.COMPLETE:
            move.commit = last_commit_of(self.workspace.root)
        self.log(
            "phase_transition",
            **{"from": move.source, "to": target},
            **({"reason": reason} if reason else {}),
        )
        if target is Phase.RED:
            self.log("sprint_started", sprintNumber=sprint)
        self.state.enter(move)
        self.ledger.record(move)
        return move

    def log(self, event: str, **details: Any) -> None:
        self._events.append((event, details))

    @property
    def has_lost_its_ledger(self) -> bool:
        if self.has_own_records or self._is_new:
            return False
        return any(events_of(self.workspace, self.name, _LEDGER_STARTED))

    def stage(self, transaction: Transaction) -> None:
        ledger_path = self.folder / LEDGER_FILE
        if self.has_lost_its_ledger:
            raise InputError(f"{shown(ledger_path)} has been deleted.", "Restore it from git.")
        if not self.has_own_records:
            self.log(
                _LEDGER_STARTED, phase=self.ledger.adoption.phase if self.ledger.adoption else Phase.INIT
            )
        if self.stored_format < FORMAT:
            stage_migrated_files(transaction, self)
            self.log("records_migrated", **{"from": self.stored_format, "to": FORMAT})
            self.stored_format = FORMAT
        # A broken seal stays broken, or any later command would hide the edit.
        self.ledger.seals |= {
            k: seal for k, seal in self.state.seals().items() if k not in self._broken_seals
        }
        new_ledger = ledger_bytes(self.ledger)
        if new_ledger != (transaction.read(ledger_path) or b"").replace(b"\r\n", b"\n"):
            transaction.write(ledger_path, new_ledger)
        if not self._events:
            return
        self.state.data["updatedAt"] = now()
        transaction.write(self.state.path, record_bytes(self.state.data, transaction.read(self.state.path)))
        stage_entry(transaction, self)
        if self._is_new:
            stage_active(transaction, self.workspace, self.name)
        for event, details in self._events:
            transaction.log(event, self.name, **details)
        self._events.clear()
        self.has_own_records = True


def default_spec_dir(workspace: Workspace, name: str) -> Path:
    """The first of the places where spec tools keep a feature of this name, else `specs/<name>`."""
    places = [workspace.root / home / name for home in SPEC_HOMES]
    places.insert(1, workspace.feature_folder(name) / "specs")
    # A change to a capability of the same name is the work to be done.
    places.insert(1, workspace.root / OPENSPEC_CHANGES / name)
    return next((place for place in places if place.is_dir() and inside(workspace.root, place)), places[0])


@remembered
def features_of(workspace: Workspace) -> dict[str, Feature]:
    """The features that can be read, by name. Another's damaged records are no reason to refuse this one."""
    features = {}
    for name in workspace.feature_names():
        with suppress(InputError):
            features[name] = Feature.load(workspace, name)
    return features
