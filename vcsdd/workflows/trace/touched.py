"""The features that a change in git touches."""

from vcsdd.codebase.files import Roles
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase
from vcsdd.specs.folder import Spec
from vcsdd.workflows.trace.links import ProjectLinks
from vcsdd.workspace.git import changed_since
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.target import Target


def touched_features(workspace: Workspace, ref: str) -> list[str]:
    """Those whose records, spec or cited code changed.

    Code that cites no requirement could belong to any feature that has code, so it touches them all.
    """
    changed = set(changed_since(workspace.root, ref))
    roles, codebase = Roles(workspace.config), ProjectLinks(workspace)
    code = {path for path in changed if roles.of(path) and not path.startswith(".vcsdd/")}
    touched, with_code, claimed = set(), set(), set()
    for name in workspace.feature_names():
        try:
            target = Target.of_feature(workspace, name)
            cited = codebase.links(target, Spec.of(target)).own if code else []
        except InputError:
            # Reading it again reports the fault.
            touched.add(name)
            continue
        feature = target.require_feature()
        folders = tuple(f"{workspace.relative(folder)}/" for folder in (feature.folder, target.spec_dir))
        own = {path for path in changed if path.startswith(folders)} | code & {
            citation.file for citation in cited
        }
        if not feature.ledger.abandoned:
            claimed |= own
            with_code |= set() if feature.phase.before(Phase.RED) else {name}
        # Every test of the project is in the baseline of a feature that was begun with --existing.
        touched |= {name} if own or (code and feature.ledger.begun_with == "existing") else set()
    is_shared = code - claimed or ".vcsdd/config.yaml" in changed
    return sorted(touched | with_code if is_shared else touched)
