"""What a CI pipeline has to check, and what its machine needs for that."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vcsdd.codebase.files import Roles
from vcsdd.codebase.runners.detection import setups_for
from vcsdd.codebase.runners.runner import Setup
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.verify import has_test_files, project_test_checks
from vcsdd.evidence.links.links import links_of
from vcsdd.features.feature import Feature, features_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.spec_search import unclaimed_specs
from vcsdd.referee.status import FeatureStatus, has_checks
from vcsdd.workspace.config import SETTINGS_FILES
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.git import changed_since

# As a target, the project's own folder lists no checks, so `verify` runs the project's tests.
_WHOLE_PROJECT = "."


@dataclass(frozen=True)
class CiJob:
    """One job of the matrix: its target, and which of the pipeline's steps it runs."""

    target: str
    audit: bool = False
    verify: bool = True
    must_pass: bool = True
    feedback: bool = True


def ci_jobs(workspace: Workspace, chosen: Sequence[FeatureStatus]) -> list[CiJob]:
    """A job for each chosen feature, for each bare spec that has checks, and for the project's tests."""
    has_tests = bool(project_test_checks(workspace))
    features = list(features_of(workspace).values())
    bare_specs = _bare_specs(workspace, features)
    jobs = [_job_of(status, has_tests) for status in chosen]
    are_tests_run = any(
        job.verify and job.must_pass and not has_checks(status.feature.spec_dir)
        for job, status in zip(jobs, chosen, strict=True)
    )
    # A spec with no feature has no record of which code is its own, so it is checked on every run.
    jobs += [CiJob(workspace.relative(folder)) for folder in bare_specs if has_checks(folder)]
    live = [feature for feature in features if not feature.ledger.abandoned]
    not_begun = [feature.spec_dir for feature in live if feature.phase.before(Phase.RED)]
    # Such specs would each run the same tests, so they share one job.
    rely_on_tests = [folder for folder in (*bare_specs, *not_begun) if not has_checks(folder)]
    is_due = not are_tests_run and (rely_on_tests or not (live or bare_specs))
    # Where the tests' command is unknown, the job fails and asks for it, since a pass would be false.
    if is_due and (has_tests or has_test_files(workspace)):
        is_red_expected = any(feature.phase is Phase.RED for feature in live)
        jobs.append(CiJob(_WHOLE_PROJECT, must_pass=not is_red_expected))
    return jobs


def ci_setups(workspace: Workspace) -> list[Setup]:
    """What must be set up for the project's tests, and for any other runner that a spec's checks start."""
    features = list(features_of(workspace).values())
    checks = project_test_checks(workspace)
    for folder in (*(feature.spec_dir for feature in features), *_bare_specs(workspace, features)):
        # The pipeline reports a faulty file when it comes to run its checks.
        with suppress(InputError):
            checks += load_checks(folder) or []
    commands = dict.fromkeys(check.command for check in checks if check.command)
    setups = [setup for command in commands or [""] for setup in setups_for(command, workspace.root)]
    return list(dict.fromkeys(setups)) or setups_for(workspace.config.tests.command, workspace.root)


def _job_of(status: FeatureStatus, has_tests: bool) -> CiJob:
    feature = status.feature
    verify = status.has_checks or (has_tests and not feature.ledger.abandoned)
    return CiJob(
        feature.name,
        audit=True,
        verify=verify,
        must_pass=not feature.phase.before(Phase.GREEN),
        feedback=verify or status.has_review,
    )


def _bare_specs(workspace: Workspace, features: Sequence[Feature]) -> list[Path]:
    taken = {feature.spec_dir for feature in features}
    return [folder for folder in unclaimed_specs(workspace) if folder not in taken]


def touched_features(workspace: Workspace, ref: str) -> list[str]:
    """Those whose records, spec or cited code changed.

    Code that cites no requirement could belong to any feature that has code, so it touches them all.
    """
    changed = set(changed_since(workspace.root, ref))
    roles = Roles(workspace.config)
    code = {path for path in changed if roles.of(path) and not path.startswith(".vcsdd/")}
    touched, with_code, claimed = set(), set(), set()
    for name in workspace.feature_names():
        try:
            target = Target.of_feature(workspace, name)
            cited = links_of(target).own if code else []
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
    is_shared = code - claimed or any(name in changed for name in SETTINGS_FILES)
    return sorted(touched | with_code if is_shared else touched)
