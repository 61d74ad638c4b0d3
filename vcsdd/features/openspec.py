"""How an OpenSpec project's open changes, archive and main specs bear on one another."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vcsdd.features.feature import features_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.specs.folder import Spec
from vcsdd.specs.ids import key


def is_main_spec(folder: Path) -> bool:
    """Whether a folder holds one of the main specs, into which `openspec archive` merges a change."""
    return folder.parent.parts[-2:] == ("openspec", "specs")


def is_archived(folder: Path) -> bool:
    """Whether a folder holds a change that has been merged into the main specs."""
    return folder.parent.parts[-3:] == ("openspec", "changes", "archive")


def is_change_to(change: Path, main: Path) -> bool:
    """Whether one folder is a change, open or archived, to the main spec in the other."""
    return (
        is_main_spec(main)
        and change.is_relative_to(main.parent.parent / "changes")
        and (change / "specs" / main.name).is_dir()
    )


def archived_into(target: Target) -> list[Target]:
    """The features whose changes were archived into this main spec, oldest first."""
    if not is_main_spec(target.spec_dir):
        return []
    merged = []
    for feature in features_of(target.workspace).values():
        with suppress(InputError):
            if is_archived(feature.spec_dir) and is_change_to(feature.spec_dir, target.spec_dir):
                merged.append(Target.of_feature(target.workspace, feature.name))
    return sorted(merged, key=lambda other: other.spec_dir.name)


def overlapping_changes(target: Target) -> Iterator[tuple[str, list[str]]]:
    """Each other open change that touches a requirement of this one, with the names of those requirements."""
    if target.spec_dir.parent.parts[-2:] != ("openspec", "changes"):
        return
    own = _requirement_names(target.spec)
    for folder in sorted(target.spec_dir.parent.glob("*/")):
        if folder.name not in (target.spec_dir.name, "archive"):
            with suppress(InputError):
                if shared := [own[name] for name in _requirement_names(Spec.load(folder)) if name in own]:
                    yield folder.name, shared


def _requirement_names(spec: Spec) -> dict[tuple[str, str], str]:
    """By their capability and key."""
    return {(found.file.parent.name, key(found.id)): found.id for found in spec.requirements}
