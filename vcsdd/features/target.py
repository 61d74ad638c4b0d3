"""What a TARGET argument names: a feature, or a bare spec folder."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vcsdd.features.feature import Feature, default_spec_dir
from vcsdd.features.index import active_feature, is_switched_off
from vcsdd.features.spec_folders import owner_of
from vcsdd.pipeline.errors import InputError, PausedError, did_you_mean
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Mode
from vcsdd.workspace.project import Workspace, is_feature_folder_name

# It never exists, so it reads as a spec with nothing in it.
_NO_SPEC = ".vcsdd/no-spec"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    workspace: Workspace
    name: str
    spec_dir: Path
    feature: Feature | None
    # The one file that was named, here or to `init`. The folder's other files define no requirement.
    spec_file: Path | None = None

    @classmethod
    def open(cls, target: str | Path | None = None, project_dir: str | Path | None = None) -> Self:
        """`target` is a spec folder, a file in one, or a feature name. Default: the active feature."""
        workspace = Workspace.find(project_dir, near=target)
        written = str(target or _default_feature(workspace))
        if _is_feature(workspace, written):
            return cls.of_feature(workspace, written)
        places = [Path(written), workspace.root / written]
        if is_feature_folder_name(written):
            places.append(default_spec_dir(workspace, written))
        for place in places:
            if os.path.isdir(place):
                return cls._of_folder(workspace, place.resolve())
            if os.path.exists(place):
                found = cls._of_folder(workspace, place.parent.resolve())
                return found if found.feature else replace(found, spec_file=found.spec_dir / place.name)
        hint = did_you_mean(Path(written).name, workspace.feature_names())
        problem = f"{written} is neither a feature nor a spec folder."
        raise InputError(problem, hint or "Name one, or start a feature with `vcsdd init NAME`.")

    @classmethod
    def open_or_project(cls, target: str | Path | None, project_dir: str | Path | None) -> Self:
        """As `open`, but with no target and no active feature it gives the whole project, without a spec."""
        if target or _feature_by_default(workspace := Workspace.find(project_dir)):
            return cls.open(target, project_dir)
        return cls(workspace, workspace.root.name, workspace.root / _NO_SPEC, None)

    @classmethod
    def of_feature(cls, workspace: Workspace, name: str) -> Self:
        feature = Feature.load(workspace, name)
        named = feature.ledger.spec_file
        return cls(workspace, name, feature.spec_dir, feature, feature.spec_dir / named if named else None)

    @classmethod
    def _of_folder(cls, workspace: Workspace, folder: Path) -> Self:
        features = workspace.folder / "features"
        if folder.parent == features and _is_feature(workspace, folder.name):
            return cls.of_feature(workspace, folder.name)
        name = folder.parent.name if folder.parent.parent == features else folder.name
        if _is_feature(workspace, name):
            named = cls.of_feature(workspace, name)
            assert named.feature is not None
            if named.spec_dir.resolve() == folder and not named.feature.ledger.abandoned:
                return named
            if named.feature.ledger.spec_dir is None and folder.is_relative_to(workspace.root):
                return replace(named, spec_dir=folder)
        # `init --spec` may have given this folder to a feature of another name.
        if owner := owner_of(workspace, folder):
            return cls.of_feature(workspace, owner)
        if _is_feature(workspace, name):
            logger.warning(
                "The feature %s has another spec folder or is abandoned, so this one is taken alone.", name
            )
        return cls(workspace, name, folder, None)

    @property
    def is_strict(self) -> bool:
        return self.feature is not None and Mode.STRICT in (self.feature.mode, self.feature.ledger.mode)

    @property
    def is_whole_project(self) -> bool:
        """Whether it is neither a feature nor a spec folder, but the project as a whole."""
        return self.spec_dir == self.workspace.root / _NO_SPEC

    @property
    def results_path(self) -> Path:
        """Where its checks' and tests' results are kept: in a feature's evidence, or else in the cache."""
        if self.feature is None:
            return self.workspace.folder / "cache" / "results" / f"{self.name}.json"
        return self.workspace.feature_folder(self.name) / "evidence" / "results.json"

    @property
    def argument(self) -> str:
        """How a suggested command should name this target."""
        import shlex

        if self.is_whole_project:
            return ""
        return shlex.quote(
            self.name if self.feature else self.workspace.relative(self.spec_file or self.spec_dir)
        )

    def require_feature(self) -> Feature:
        if self.feature is None:
            fix = f"Start it with `vcsdd init {self.name} --spec {self.argument}`."
            raise InputError(f"{self.workspace.relative(self.spec_dir)} belongs to no feature.", fix)
        return self.feature

    def require_spec_folder(self) -> None:
        """Refuse a spec folder that has gone: its checks went with it, which would read as none failing."""
        if not (self.spec_dir.is_dir() or self.is_whole_project):
            problem = f"The spec folder of {self.name}, {self.workspace.relative(self.spec_dir)}, is missing."
            move = f"vcsdd feature move {self.argument} DIR"
            raise InputError(problem, f"If it has moved, run `{move}`. Otherwise restore it from git.")

    def refuse_if_abandoned(self) -> None:
        """Refuse to go on with a feature that was given up."""
        if self.feature and (decision := self.feature.ledger.abandoned):
            problem = f"{self.name} was abandoned by {decision.by}: {decision.reason}"
            raise InputError(f"{problem.rstrip('.')}.", "Start anew with `vcsdd init NAME --spec DIR`.")

    def reloaded(self) -> Self:
        """With the feature as it is on disk now. Call this under the lock, before deciding anything."""
        return replace(self, feature=Feature.load(self.workspace, self.name)) if self.feature else self

    def refuse_if_paused(self) -> None:
        if self.feature and self.feature.ledger.pause:
            fix = f"A person lifts the pause with `vcsdd approve {self.argument} --reason TEXT`."
            raise PausedError(pause_message(self.feature.ledger), fix)


def _is_feature(workspace: Workspace, name: str) -> bool:
    return is_feature_folder_name(name) and (workspace.feature_folder(name) / "state.json").exists()


def _default_feature(workspace: Workspace) -> str:
    if name := _feature_by_default(workspace):
        return name
    fix = "Name a feature or a spec folder, or start one with `vcsdd init NAME`."
    raise InputError("No feature is active.", fix)


def _feature_by_default(workspace: Workspace) -> str | None:
    if active := active_feature(workspace):
        if not _is_feature(workspace, active):
            raise InputError(f"The active feature, {active!r}, has no state.json.", "Name a feature to use.")
        return active
    names = workspace.feature_names()
    return names[0] if len(names) == 1 and not is_switched_off(workspace) else None
