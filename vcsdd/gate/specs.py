"""What a change does to specs and features: the requirements that it touches, and what is unfinished."""

import re
import shlex
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.files import is_sample
from vcsdd.evidence.checks.acceptance import FILE_NAME
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.evidence.links.links import project_links
from vcsdd.evidence.mutation.chosen_tests import linked_tests
from vcsdd.evidence.mutation.record import record_mutants, track_doubts
from vcsdd.evidence.old_tests import OldTests
from vcsdd.evidence.runs import readable_evidence, run_of_checks, run_of_tests
from vcsdd.evidence.trace import Trace, trace_of
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.openspec import is_archived
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result, TestedWording
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.mutation import MutationResult
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.assessment import assess
from vcsdd.referee.audit import audit
from vcsdd.referee.gaps import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.requirement_rules import is_tested_through_others
from vcsdd.referee.spec_search import unclaimed_specs
from vcsdd.referee.tampering import reworded_since
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.meaning import words_of
from vcsdd.workspace import git
from vcsdd.workspace.folder import Workspace

_RECORD = re.compile(rf"\.vcsdd/features/([^/]+)/(?:state\.json|{re.escape(LEDGER_FILE)})")


def targets_of(workspace: Workspace, change: CodeChange) -> list[Target]:
    """The features that can be read, and the spec folders that belong to none or that the change removes."""
    targets = []
    for name in workspace.feature_names():
        # The audit reports a feature that cannot be read.
        with suppress(InputError):
            targets.append(LoadedFeature.load(Target.of_feature(workspace, name)).target)
    taken = {target.spec_dir for target in targets if not target.require_feature().ledger.abandoned}
    removed = (
        (workspace.root / file.path).parent for file in change.files if file.path.endswith(f"/{FILE_NAME}")
    )
    folders = [folder for folder in unclaimed_specs(workspace) if not is_archived(folder)]
    folders += (
        folder for folder in removed if not (folder / FILE_NAME).exists() and "openspec" not in folder.parts
    )
    return targets + [
        Target(workspace, folder.name, folder, None)
        for folder in dict.fromkeys(folders)
        # A sample's checks are written for a project of its own.
        if folder not in taken and not is_sample(workspace.relative(folder))
    ]


@dataclass
class SpecInChange:
    """One feature or bare spec. `changed` has every file that differs from the base, vcsdd's records too."""

    target: Target
    change: CodeChange
    changed: Sequence[str]
    new_tests: frozenset[str]

    def __post_init__(self) -> None:
        self._workspace, self._feature = self.target.workspace, self.target.feature
        self.is_abandoned = bool(self._feature and self._feature.ledger.abandoned)

    @cached_property
    def linked(self) -> dict[str, frozenset[str]]:
        return {} if self.is_abandoned else linked_tests(self.target)

    @cached_property
    def touched(self) -> list[str]:
        """The requirements whose text, tasks or tests have changed, or whose tests call changed code."""
        changed = {function.name for file in self.change.source for function in file.functions}
        written = self.target.project.tests
        return [
            name
            for name, tests in self.linked.items()
            if name in self._reworded
            or name in self._ticked
            or name in self._built
            or not changed.isdisjoint(written.called_names(tests))
        ]

    @property
    def is_built(self) -> bool:
        """Whether its checks are due. Those of a spec that has yet to be built are meant to fail."""
        if self._feature:
            return not self.is_abandoned and Phase.GREEN.before(self._feature.phase)
        if self._has_change_in(self.target.spec_dir):
            # A change cannot switch the checks off by unticking the tasks.
            with self.target.spec_at(self.change.commit) as then:
                if then.requirements and _looks_built(then):
                    return True
        is_new = (
            bool(self._reworded)
            and not any(self._reworded.values())
            and len(self._reworded) == len(self.linked)
        )
        spec = self.target.spec
        is_spec_alone = is_new and not (spec.tasks or self.change.source)
        return (_looks_built(spec) and not is_spec_alone) or bool(self._built)

    def trace(self, report: VerifyReport, cases: Sequence[Result], result: MutationResult) -> Trace:
        """How its requirements stand after the gate's own runs, which are stored nowhere."""
        target = self.target
        records = deepcopy(readable_evidence(target))
        records.runs = [run_of_tests(target, cases, target.snapshot()), run_of_checks(target, report)]
        records.wordings = {
            name: TestedWording(words_of(then.text), [then.digest])
            for name, then in self._reworded.items()
            if then and self.new_tests.isdisjoint(self.linked.get(name, ()))
        }
        if result.ran:
            record_mutants(records, result, "", target.project.tests)
        if self._feature:
            track_doubts(self._feature.ledger, result)
        return trace_of(target, records, tests_only=True)

    def unfinished(self, traced: Trace | None) -> Iterator[Gap]:
        """A spec alone may merge, but not the code of a feature that has yet to pass its gates."""
        name, feature = self.target.name, self._feature
        if feature and feature.phase is not Phase.COMPLETE and self._holds_its_code:
            state = "was abandoned" if self.is_abandoned else f"is at phase {feature.phase.titled}"
            step = assess(LoadedFeature.load(self.target)).next_step
            fix = " ".join(filter(None, [step.advice, step.command and f"Run `{step.command}`."]))
            place = Evidence(self._workspace.relative(feature.state.path))
            yield Gap(
                "unfinished",
                f"The change holds code of {name}, which {state}.",
                fix,
                subject=name,
                place=place,
            )
        elif traced and self._workspace.config.gates.require_links:
            yield from self._ticked_without_tests(traced)

    def _ticked_without_tests(self, traced: Trace) -> Iterator[Gap]:
        name = self.target.name
        # Where two specs share an id, a file of this very change that cites it may well mean this one.
        maybe_cited = {
            stray.id for stray in traced.ambiguous_ids if stray.location.rpartition(":")[0] in self.changed
        }
        for standing in traced.requirements:
            is_tested = (
                standing.verifiers
                or standing.id in maybe_cited
                or standing.waiver
                or is_tested_through_others(standing, traced, self.target.spec)
            )
            if standing.id in self._ticked and standing.requirement.is_mandatory and not is_tested:
                accept = f"vcsdd link {self.target.argument} --accept {shlex.quote(standing.id)} TEST"
                yield Gap(
                    "unfinished",
                    f"The tasks of {standing.id} were ticked, but it has no test.",
                    f"Write a test that cites it. If it has one already, link that with `{accept}`.",
                    subject=f"{name} {standing.id}",
                    place=Evidence(
                        self._workspace.relative(standing.requirement.file), standing.requirement.start_line
                    ),
                    requirement=standing.id,
                )

    @property
    def _holds_its_code(self) -> bool:
        assert self._feature is not None
        has_moved = self._has_change_in(self._feature.folder)
        if self.is_abandoned:
            return bool(self.change.source) and has_moved and self._feature.ledger.base is not None
        own = self._feature.ledger.evidence.new_tests
        calls = self.target.project.tests.called_names(own)
        is_called = any(function.name in calls for file in self.change.source for function in file.functions)
        return bool(self.change.source) and (has_moved or bool(self._built) or is_called)

    @cached_property
    def _built(self) -> set[str]:
        """The requirements that a new test, or a changed line of the source, cites."""
        lines = {file.path: file for file in self.change.source}
        target, reader = self.target, project_links(self._workspace)
        cited = {
            citation.id
            for citation in (reader.links(target, target.spec, within=lines).own if self.linked else ())
            if citation.file in lines
            and not citation.in_tests
            and citation.context.strip() not in lines[citation.file].old.text
        }
        return cited | {name for name, tests in self.linked.items() if not self.new_tests.isdisjoint(tests)}

    @cached_property
    def _reworded(self) -> Mapping[str, Requirement | None]:
        return (
            reworded_since(self.target, self.change.commit)
            if self._has_change_in(self.target.spec_dir)
            else {}
        )

    @cached_property
    def _ticked(self) -> set[str]:
        """The requirements whose tasks are all done, and were not at the base."""
        if not self._has_change_in(self.target.spec_dir):
            return set()
        with self.target.spec_at(self.change.commit) as then:
            return _done(self.target.spec) - _done(then)

    def _has_change_in(self, folder: Path) -> bool:
        return any(path.startswith(f"{self._workspace.relative(folder)}/") for path in self.changed)


def _looks_built(spec: Spec) -> bool:
    return not spec.tasks or any(task.done for task in spec.tasks)


def _done(spec: Spec) -> set[str]:
    tasks = ((requirement.id, spec.tasks_for([requirement.id])) for requirement in spec.requirements)
    return {name for name, own in tasks if own and all(task.done for task in own)}


def faults_in_records(workspace: Workspace, changed: Sequence[str], old_tests: OldTests) -> Iterator[Gap]:
    """The features whose records the change deletes, and the problems that it gives the audit."""
    records = filter(None, map(_RECORD.fullmatch, changed))
    deleted = {found[1]: found[0] for found in records if not (workspace.root / found[0]).exists()}
    for name, path in deleted.items():
        fix = f"Restore them from git. To give the feature up, a person runs `vcsdd feature abandon {name}`."
        yield Gap(
            "unfinished",
            f"The records of {name} were deleted.",
            fix,
            subject=f"{name} records",
            place=Evidence(path),
        )
    if not (gaps := _audited(workspace, deleted)):
        return
    base = old_tests.change.commit
    restored = {
        path: git.file_at(workspace.root, base, path) for path in changed if path.startswith(".vcsdd/")
    }
    with old_tests.at_base() as runner, runner.copy.edited(restored):
        known = _audited(Workspace(runner.copy.root), ())
    for name in dict.fromkeys(name for name, _ in gaps):
        if new := [gap for key, gap in gaps.items() if key[0] == name and key not in known]:
            problems = " ".join(gap.problem for gap in new)
            place = Evidence(workspace.relative(workspace.feature_folder(name) / "state.json"))
            yield Gap(
                "unfinished",
                f"The audit of {name} fails. {problems}",
                new[0].fix,
                subject=f"{name} {problems}",
                place=place,
            )


def _audited(workspace: Workspace, left_out: Container[str]) -> dict[tuple[str, str], Gap]:
    names = [name for name in workspace.feature_names() if name not in left_out]
    audits = audit(workspace, names) if names else []
    gaps = {(found.name, gap.problem): gap for found in audits for gap in found.gaps}
    fix = "A person lifts the pause with `vcsdd approve`."
    return gaps | {
        (found.name, found.pause): Gap("paused", found.pause, fix) for found in audits if found.pause
    }
