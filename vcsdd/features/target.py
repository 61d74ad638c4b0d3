"""What a TARGET argument names: a feature, or a bare spec folder."""

import logging
import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vcsdd.codebase.change import CodeChange, own_change_since
from vcsdd.codebase.project import Project
from vcsdd.codebase.snapshots import as_committed, unabridged
from vcsdd.features.feature import Feature, default_spec_dir
from vcsdd.features.index import active_feature, is_switched_off
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.migrations.upgrade import migrate
from vcsdd.features.spec_folders import owner_of
from vcsdd.pipeline.errors import InputError, PausedError, did_you_mean
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Mode
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest
from vcsdd.specs.folder import Spec
from vcsdd.workspace.branch import feature_of_branch
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.folder import Workspace, is_feature_folder_name
from vcsdd.workspace.git import differing_from, file_at, has_commit, last_commit_of
from vcsdd.workspace.memo import remembered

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
        if target or feature_by_default(workspace := Workspace.find(project_dir)):
            return cls.open(target, project_dir)
        return cls.of_project(workspace)

    @classmethod
    def of_project(cls, workspace: Workspace) -> Self:
        """The project as a whole, without a spec."""
        return cls(workspace, workspace.root.name, workspace.root / _NO_SPEC, None)

    @classmethod
    def of_feature(cls, workspace: Workspace, name: str) -> Self:
        target = cls.around(Feature.load(workspace, name))
        migrate(target)
        return target

    @classmethod
    def around(cls, feature: Feature) -> Self:
        """The target of a feature that is in memory already."""
        named = feature.ledger.spec_file
        return cls(
            feature.workspace,
            feature.name,
            feature.spec_dir,
            feature,
            feature.spec_dir / named if named else None,
        )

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
    def cache_name(self) -> str:
        """A file name that is this spec folder's alone."""
        return digest(self.workspace.relative(self.spec_dir))

    @property
    def project(self) -> Project:
        return Project.of(self.workspace)

    @property
    def spec(self) -> Spec:
        """Where one file was named, the others give tasks but no requirements."""
        return _spec(self.spec_dir, self.spec_file)

    @property
    def content(self) -> Snapshot:
        """The digests of the source and tests. Whatever lies in the spec folder is part of the spec."""
        return _outside_spec(self.workspace, self.spec_dir)

    def snapshot(self) -> Snapshot:
        """The files as they are now, so that a result can be bound to them."""
        return replace(self.project.snapshot, code=self.content.code_digest())

    def change(self) -> CodeChange:
        """How the files differ from the feature's base."""
        feature, workspace = self.require_feature(), self.workspace
        if (base := feature.ledger.base) is None:
            return CodeChange(
                problem=f"vcsdd has no record of the project as it was when {self.name} entered 2a."
            )

        def knows_base(commit: str) -> bool:
            state = file_at(workspace.root, commit, workspace.relative(feature.state.path))
            return bool(re.search(rb'"sprintCount":\s*[1-9]', state or b""))

        return own_change_since(workspace, base, knows_base)

    def with_all_rows(self, snapshot: Snapshot, with_source: bool = True) -> Snapshot:
        """A stored snapshot, with the rows that were left out of it for brevity."""
        if not snapshot.folders:
            return snapshot

        def candidates() -> Iterator[Snapshot]:
            yield self.content
            root, ledger = self.workspace.root, self.require_feature().folder / LEDGER_FILE
            # After a squash, or in a shallow clone, the commit of the ledger stands in for the recorded one.
            for commit in (snapshot.commit, last_commit_of(root, self.workspace.relative(ledger))):
                if has_commit(root, commit):
                    yield self.content_at(commit)

        return unabridged(snapshot, candidates(), with_source)

    def content_at(self, commit: str) -> Snapshot:
        """The digests of the source and tests at a commit."""
        return _without_folder(
            as_committed(self.workspace, self.content, commit), self.workspace.relative(self.spec_dir)
        )

    @contextmanager
    def spec_at(self, commit: str) -> Iterator[Spec]:
        """The spec as it was at a commit, for the length of the block."""
        root, relative = self.workspace.root, self.workspace.relative
        files: dict[str, bytes | None] = {relative(path): read_bytes(path) for path in self.spec.files}
        for name in differing_from(root, commit):
            if (root / name).is_relative_to(self.spec_dir):
                files[name] = file_at(root, commit, name)
        with self.spec_of({root / name: data for name, data in files.items()}) as spec:
            yield spec

    @contextmanager
    def spec_of(self, files: Mapping[Path, bytes | None]) -> Iterator[Spec]:
        """The spec that these texts of its files would make, for the length of the block."""
        with tempfile.TemporaryDirectory(prefix="vcsdd-") as scratch:
            folder = Path(scratch, self.spec_dir.name)
            for path, data in files.items():
                if data is not None and path.is_relative_to(self.spec_dir):
                    copy = folder / path.relative_to(self.spec_dir)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(data)
            yield Spec(folder, defined_in=self.spec_file and folder / self.spec_file.name)

    @property
    def as_named(self) -> str:
        """How a suggested command should name this target."""
        if self.is_whole_project:
            return ""
        return self.name if self.feature else self.workspace.relative(self.spec_file or self.spec_dir)

    @property
    def argument(self) -> str:
        """The same, quoted for a shell."""
        return self.as_named and shlex.quote(self.as_named)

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
        if self.feature is None:
            return self
        target = replace(self, feature=Feature.load(self.workspace, self.name))
        migrate(target)
        return target

    def refuse_if_paused(self) -> None:
        if self.feature and self.feature.ledger.pause:
            fix = f"A person lifts the pause with `vcsdd approve {self.argument} --reason TEXT`."
            raise PausedError(pause_message(self.feature.ledger), fix)


def _is_feature(workspace: Workspace, name: str) -> bool:
    return is_feature_folder_name(name) and (workspace.feature_folder(name) / "state.json").exists()


def _default_feature(workspace: Workspace) -> str:
    if name := feature_by_default(workspace):
        return name
    fix = "Name a feature or a spec folder, or start one with `vcsdd init NAME`."
    raise InputError("No feature is active.", fix)


def feature_by_default(workspace: Workspace) -> str | None:
    """The active feature, or else the only one, or else the one that this branch changes."""
    active = active_feature(workspace)
    if active and _is_feature(workspace, active):
        return active
    if (
        active
        and is_feature_folder_name(active)
        and (workspace.feature_folder(active) / LEDGER_FILE).exists()
    ):
        raise InputError(f"The active feature, {active!r}, has no state.json.", "Restore it from git.")
    if is_switched_off(workspace):
        return None
    names = workspace.feature_names()
    return names[0] if len(names) == 1 else feature_of_branch(str(workspace.root))


@remembered
def _spec(folder: Path, file: Path | None) -> Spec:
    return Spec(folder, defined_in=file)


@remembered
def _outside_spec(workspace: Workspace, spec_dir: Path) -> Snapshot:
    return _without_folder(Project.of(workspace).code, workspace.relative(spec_dir))


def _without_folder(code: Snapshot, folder: str) -> Snapshot:
    source = {name: found for name, found in code.source.items() if not name.startswith(f"{folder}/")}
    tests = {name: found for name, found in code.tests.items() if not name.startswith(f"{folder}/")}
    return replace(code, source=source, tests=tests)
