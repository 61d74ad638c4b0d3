"""How a spec differs from an earlier commit, and what that has made stale."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from vcsdd.codebase.files import Roles
from vcsdd.pipeline.content import changed_code
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.specs.folder import Spec
from vcsdd.specs.restatements import Restatements
from vcsdd.workflows.trace.impact import Impact, approvals, tests_of
from vcsdd.workflows.trace.links import ProjectLinks
from vcsdd.workspace.files import read_bytes, shown
from vcsdd.workspace.git import branch_point, changed_since, file_at
from vcsdd.workspace.target import Target

ChangeKind = Literal["added", "modified", "removed"]


@dataclass(frozen=True)
class Changes:
    ref: str
    requirements: dict[str, ChangeKind]
    impact: Impact
    # The other places in the spec that name or repeat a modified or removed requirement.
    also_in: tuple[str, ...] = ()


def changes_since(target: Target, ref: str, codebase: ProjectLinks | None = None) -> Changes:
    """Compares the working files, committed or not, with the commit where this branch left `ref`."""
    root, codebase = target.workspace.root, codebase or ProjectLinks(target.workspace)
    if not target.spec_dir.is_relative_to(root):
        raise InputError(f"{shown(target.spec_dir)} is outside the project.", "Name its project with -p.")
    changed, spec = changed_since(root, ref), Spec.of(target)
    with tempfile.TemporaryDirectory(prefix="vcsdd-") as scratch:
        old = _spec_at(target, spec, branch_point(root, ref), changed, Path(scratch))
        requirements = _compared(old, spec)
        removed = {name for name, change in requirements.items() if change == "removed"}
        kept = requirements.keys() - removed
        tasks = [*spec.tasks_for(kept), *old.tasks_for(removed)]
        tests = tests_of(codebase.links(target, spec).own, kept) if kept else ()
        tests += tests_of(codebase.links(target, old).own, removed) if removed else ()
        also_in = Restatements(spec, before=old).places(requirements)
        spec_changed = old.fingerprint() != spec.fingerprint()
    code = set(filter(Roles(target.workspace.config).of, changed))
    impact = Impact(
        tuple(dict.fromkeys(task.label for task in tasks)),
        tuple(dict.fromkeys(tests)),
        tuple(_stale_approvals(target, spec, spec_changed, code)),
    )
    return Changes(ref, requirements, impact, also_in)


def _spec_at(target: Target, spec: Spec, commit: str, changed: list[str], scratch: Path) -> Spec:
    folder, relative = scratch / target.spec_dir.name, target.workspace.relative
    files: dict[str, bytes | None] = {relative(path): read_bytes(path) for path in spec.files}
    for name in changed:
        if (target.workspace.root / name).is_relative_to(target.spec_dir):
            files[name] = file_at(target.workspace.root, commit, name)
    for name, data in files.items():
        if data is not None:
            copy = folder / (target.workspace.root / name).relative_to(target.spec_dir)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
    return Spec(folder, defined_in=target.spec_file and folder / target.spec_file.name)


def _compared(old: Spec, new: Spec) -> dict[str, ChangeKind]:
    before, after = (
        {requirement.id: requirement.digest for requirement in spec.requirements} for spec in (old, new)
    )
    changes: dict[str, ChangeKind] = {
        name: "modified" if name in before else "added" for name in after if before.get(name) != after[name]
    }
    return changes | {name: "removed" for name in before if name not in after}


def _stale_approvals(target: Target, spec: Spec, spec_changed: bool, code: set[str]) -> Iterator[str]:
    """An approval that was given after the change, for the content as it now is, still stands."""
    from vcsdd.codebase.fingerprint import fingerprint_code, is_only_reformatted

    for kind in ReviewKind if target.feature else ():
        judged = target.require_feature().ledger.latest(kind)
        content = judged.content if judged else None
        judges_code = kind in (ReviewKind.IMPLEMENTATION, ReviewKind.CONVERGENCE)
        if content is None:
            is_stale = spec_changed or (judges_code and bool(code))
        elif spec_changed and content.spec and content.spec != spec.fingerprint():
            is_stale = True
        elif judges_code and code:
            reformatted = partial(is_only_reformatted, target.workspace.root)
            is_stale = not code.isdisjoint(
                changed_code(content, fingerprint_code(target.workspace), reformatted)
            )
        else:
            is_stale = False
        if is_stale:
            yield from approvals(target.feature, kind)
