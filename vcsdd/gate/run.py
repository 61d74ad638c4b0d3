"""Judge the working tree against the commit where it left its base. Nothing here writes to the project."""

import logging
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from vcsdd.codebase.change import change_since
from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.project import Project
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners import RUNNERS
from vcsdd.codebase.runners.detection import with_detected_command
from vcsdd.codebase.scratch.copies import Copies, scratch_copies
from vcsdd.codebase.support_files import SupportFiles
from vcsdd.codebase.test_runs import TestRun
from vcsdd.codebase.written_tests import WrittenTest
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.evidence.checks.verify import project_test_checks
from vcsdd.evidence.doubts import weaker_signs
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import ChosenTests, new_or_edited, spec_text_of
from vcsdd.evidence.mutation.experiment import Experiment
from vcsdd.evidence.old_tests import OldTests, tests_at_base
from vcsdd.evidence.standings import waiver_of
from vcsdd.gate import failing, proof
from vcsdd.gate.outcome import KINDS, GateOutcome, TouchedRequirement
from vcsdd.gate.settings import changed_runner_settings, checks_in_force, settings_in_force
from vcsdd.gate.specs import SpecInChange, faults_in_records, targets_of
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Status
from vcsdd.pipeline.mutation import MutationResult, TestsVerdict
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import some
from vcsdd.referee.gaps import Gap
from vcsdd.referee.tampering import Tampering, behaviour_of
from vcsdd.workspace import git
from vcsdd.workspace.acceptance import accepted_since
from vcsdd.workspace.base_commit import default_base
from vcsdd.workspace.config import SETTINGS_FILES, Config
from vcsdd.workspace.folder import Workspace, repository_root
from vcsdd.workspace.memo import remembering
from vcsdd.workspace.secrets import mask_secrets

MOST_CHANGED_FILES = 20_000
_DOCS = re.compile(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|png|jpe?g|gif|svg|pdf)$|^docs?/.*\.txt$"
    r"|(?:^|/)(?:licen[cs]e|copying|notice|authors|change(?:s|log)|news|readme|codeowners)[^/.]*(?:\.txt)?$"
)
# A suite that takes longer than this share of the budget meets the mutants only in part.
_SHARE_FOR_WHOLE_SUITE = 0.5

logger = logging.getLogger(__name__)


@remembering()
def run_gate(project_dir: Path | None = None, since: str | None = None) -> GateOutcome:
    """Judge the change. It raises InputError where there is no base, or code changed and no test can run."""
    workspace = _project_around(project_dir)
    ref = since or default_base(workspace.root)
    outcome = GateOutcome(workspace, ref, git.branch_point(workspace.root, ref))
    outcome.reasons = accepted_since(workspace.root, outcome.since)
    config, base_config, outcome.problems = settings_in_force(workspace, outcome.since, outcome.reasons)
    workspace.config = with_detected_command(config, workspace.root)
    with scratch_copies(workspace.config, Project.of(workspace).tests) as copies:
        _Gate(outcome, base_config, copies).judge()
    return outcome


def _project_around(project_dir: Path | None) -> Workspace:
    """A folder such as `tests/` is no project, and judging it alone would miss the rest of the change."""
    workspace = Workspace.find(project_dir)
    manifests = {name for runner in RUNNERS.values() for name in runner.manifests}
    if project_dir or any(
        (workspace.root / name).exists() for name in (".vcsdd", *SETTINGS_FILES, *manifests)
    ):
        return workspace
    return Workspace.find(repository_root(workspace.root))


class _Gate:
    def __init__(self, outcome: GateOutcome, base_config: Config, copies: Copies) -> None:
        self._outcome, self._workspace, self._copies = outcome, outcome.workspace, copies
        self._written, self._base = copies.written, outcome.since
        self._changed = git.differing_from(self._workspace.root, self._base)
        if len(self._changed) > MOST_CHANGED_FILES:
            problem = f"The change is over the limit of {MOST_CHANGED_FILES:,} files."
            raise InputError(problem, "Split it, or have git ignore what a build or an install leaves.")
        self._change = change_since(self._workspace, Snapshot(commit=self._base))
        self._targets = targets_of(self._workspace, self._change)
        self._specs = [
            SpecInChange(target, self._change, self._changed, self._new_tests) for target in self._targets
        ]
        self._done: dict[str, CheckResult] = {}
        self._told: set[tuple[str, str]] = set()
        self._run, self._suite_seconds = TestRun((), 0, ""), 0.0
        if self._needs_tests and project_test_checks(self._workspace):
            started = time.monotonic()
            self._run = Project.of(self._workspace).run_tests()
            self._suite_seconds = time.monotonic() - started
        self._reported = ReportedTests(self._written, self._run.cases)
        self._old_tests = OldTests(self._change, self._reported, copies, base_config, self._suite_seconds)

    def judge(self) -> None:
        outcome, problems = self._outcome, self._outcome.problems
        reports = [self._run_checks(spec) for spec in self._specs]
        result = MutationResult("", TestsVerdict("unmeasured"))
        if self._needs_tests:
            outcome.tests = Counter(case.outcome for case in self._run.cases)
            problems += failing.failing_tests(self._run, Project.of(self._workspace), self._old_tests)
            problems += changed_runner_settings(self._change)
            result = self._judge_tests()
        for spec, report in zip(self._specs, reports, strict=True):
            self._judge_spec(spec, report, result)
        problems += self._fitted(result)
        problems += faults_in_records(self._workspace, self._changed, self._old_tests)

        is_blocked = any(problem.code != "failing" for problem in outcome.blocking)
        outcome.is_revert = is_blocked and git.reverts_earlier_commits(self._workspace.root, self._base)
        self._tidy()
        if (
            self._needs_tests
            and not outcome.blocking
            and not any(case.outcome == "passed" for case in self._run.cases)
        ):
            self._refuse_without_tests(reports)

    def _run_checks(self, spec: SpecInChange) -> VerifyReport:
        target, outcome = spec.target, self._outcome
        checks, changed = checks_in_force(target, self._base, outcome.reasons)
        outcome.problems += changed
        if not spec.is_built or not (self._needs_tests or spec.touched):
            return VerifyReport(target.name, ())
        results = failing.run_checks_of(target, checks, self._done)
        proofs = failing.run_checks_of(target, failing.proofs_of(target, self._base), self._done)
        failed_tests = {case.id for case in self._run.cases if case.outcome == "failed"}
        for what, own in (("check", results), ("proof obligation", proofs)):
            for result in (result for result in own if result.required and not result.passed):
                # A check that only runs the same failing tests again is no problem of its own.
                failed = {case.id for case in result.tests if case.outcome == "failed"}
                if (
                    not (failed and failed <= failed_tests)
                    and (result.command, result.error) not in self._told
                ):
                    self._told.add((result.command, result.error))
                    outcome.problems.append(failing.failing_check(target, result, self._old_tests, what))
        return VerifyReport(target.name, tuple(results))

    def _judge_tests(self) -> MutationResult:
        """Find what the change did to the old tests, and what the new ones are worth."""
        outcome, problems = self._outcome, self._outcome.problems
        can_run = bool(self._run.cases) or self._old_tests.ran_at_base()
        tampering = Tampering(self._old_tests, self._old_tests.find() if can_run else [])
        if stuck := self._old_tests.unfinished:
            problems.append(proof.unmeasured(f"The base's {some(stuck)} never ended on the new code."))
        others, is_whole_suite = self._other_tests()
        chosen = ChosenTests(
            {
                self._key(spec, name): spec.linked[name] & self._passing
                for spec in self._specs
                for name in spec.touched
            },
            self._new_tests.union(tampering.suspect_edits) & self._passing,
            spec_text_of(self._targets),
            singled_out=frozenset(tampering.suspect_edits) & self._passing,
            others=others if self._change.source else frozenset(),
        )
        experiment = Experiment(
            "", self._change, chosen, self._copies, self._workspace.config.mutation.budget
        )
        result = experiment.run()
        outcome.mutants = Counter(mutant.outcome for mutant in result.mutants)
        hollowed = tampering.hollowed(experiment.accepted_by)
        problems += proof.hollow_new_tests(self._verdicts(result), self._added_tests, self._written)
        problems += proof.hollowed_tests(hollowed)
        problems += tampering.weakened([test.id for test in hollowed])
        problems += tampering.drift([spec.target for spec in self._specs if not spec.is_abandoned])
        problems += proof.gaps_in_testing(result, is_whole_suite)
        drifted = " ".join(problem.problem for problem in problems if problem.code == "drift")
        outcome.changed_behaviour = [
            said for said in map(behaviour_of, tampering.changed_behaviour) if said not in drifted
        ]
        is_judged = (
            result.change.verdict != "unmeasured"
            or result.change.fails_on_old_code
            or outcome.mutants["caught"]
        )
        if self._change.source and not is_judged and self._passing:
            problems.append(
                proof.unmeasured(
                    result.change.reason if chosen.all else "The change has no new or edited test."
                )
            )
        return result

    def _judge_spec(self, spec: SpecInChange, report: VerifyReport, result: MutationResult) -> None:
        traced = None
        if spec.touched:
            ids = {self._key(spec, name): name for name in spec.touched}
            doubts = (
                replace(
                    doubt,
                    finding=replace(
                        doubt.finding,
                        requirements=tuple(filter(None, map(ids.get, doubt.finding.requirements))),
                    ),
                )
                for doubt in result.doubts
            )
            verdicts = {ids[key]: judged for key, judged in result.requirements.items() if key in ids}
            own = replace(result, requirements=verdicts, doubts=tuple(doubts), functions={})
            traced = spec.trace(report, self._run.cases, own)
            touched = (standing for standing in traced.requirements if standing.id in spec.touched)
            self._outcome.requirements += (
                TouchedRequirement(spec.target.name, standing) for standing in touched
            )
        self._outcome.problems += spec.unfinished(traced)

    def _fitted(self, result: MutationResult) -> Iterator[Gap]:
        ledgers = (target.feature.ledger for target in self._targets if target.feature)
        answered = {
            own.finding.id for ledger in ledgers for own in ledger.doubts if own.status is not Status.OPEN
        }
        code = ChosenCode(self._change, self._workspace.config, self._written)
        weaker = weaker_signs(code, ChosenTests({}, self._new_tests, spec_text_of(self._targets)))
        ids = {self._key(spec, name): name for spec in self._specs for name in spec.touched}
        return proof.fitted_code(result, answered, weaker, ids)

    def _verdicts(self, result: MutationResult) -> list[tuple[str | None, TestsVerdict]]:
        """The verdict on each touched requirement that nobody has waived, and on the tests that cite none."""
        verdicts: list[tuple[str | None, TestsVerdict]] = []
        for spec in self._specs:
            waivers = spec.target.feature.ledger.waivers if spec.target.feature else {}
            touched = (found for found in spec.target.spec.requirements if found.id in spec.touched)
            own = dict.fromkeys(found.id for found in touched if not waiver_of(found, waivers))
            verdicts += ((name, result.requirements[self._key(spec, name)]) for name in own)
        return [*verdicts, (None, result.uncited)]

    def _tidy(self) -> None:
        """Put the problems in order, each once, and keep secrets out of their words."""
        outcome, secrets = self._outcome, self._workspace.config.secrets
        by_id = {problem.id: problem for problem in outcome.problems}
        outcome.problems = [
            replace(
                problem,
                problem=mask_secrets(problem.problem, secrets),
                blocks=problem.blocks and (problem.code == "failing" or not outcome.is_revert),
            )
            for problem in sorted(
                by_id.values(), key=lambda problem: (not problem.blocks, KINDS.index(problem.code))
            )
        ]
        outcome.changed_behaviour = [mask_secrets(said, secrets) for said in outcome.changed_behaviour]

    def _refuse_without_tests(self, reports: list[VerifyReport]) -> None:
        why = self._run.problem or "No test ran."
        results = (result for report in reports for result in report.results)
        is_checked = any(result.command and result.required for result in results)
        if (self._change.source or self._change.tests or self._run.problem) and not is_checked:
            fix = "Add tests, install what they need, or set tests.command in .vcsdd/config.yaml."
            raise InputError(f"The code has changed, but vcsdd can run no test. {why}", fix)
        self._outcome.problems.append(proof.unmeasured(why))

    @cached_property
    def _needs_tests(self) -> bool:
        """Only docs need none. With no change at all, the tests still say whether the base is sound."""
        folders = tuple(f"{self._workspace.relative(target.spec_dir)}/" for target in self._targets)
        support = SupportFiles(self._written)
        return not self._changed or any(
            file.role or not _DOCS.search(file.path) or support.is_read(file.path)
            for file in self._change.files
            if not (file.path.startswith(folders) and file.path.endswith((".md", ".yaml")))
        )

    @cached_property
    def _new_tests(self) -> frozenset[str]:
        """The tests that were added or edited, and not merely moved or renamed."""
        moved = {(test.definition.decorators, test.likeness.body) for test in self._tests_before}
        found = filter(None, map(self._written.find, new_or_edited(self._change, self._written)))
        old = {test.id for test in self._tests_before}
        return frozenset(
            test.id
            for test in found
            if test.id in old or (test.definition.decorators, test.likeness.body) not in moved
        )

    @property
    def _added_tests(self) -> frozenset[str]:
        old = {test.key.name for test in self._tests_before if not self._written.find(test.id)}
        added = self._new_tests - {test.id for test in self._tests_before}
        return frozenset(test for test in added if test.partition("::")[2] not in old)

    @cached_property
    def _tests_before(self) -> list[WrittenTest]:
        return tests_at_base(self._change)

    @cached_property
    def _passing(self) -> frozenset[str]:
        """The written tests that have just passed. A file stands for those that are not written out in it."""
        outcomes: dict[str, set[str]] = defaultdict(set)
        for case in self._run.cases:
            test = self._reported.test_of(case)
            outcomes[test.id if test else case.file or ""].add(case.outcome)
        return frozenset(
            test for test, own in outcomes.items() if test and "passed" in own and "failed" not in own
        )

    def _other_tests(self) -> tuple[frozenset[str], bool]:
        """The tests that may yet catch a survivor, and whether they are the whole suite."""
        if self._suite_seconds <= self._workspace.config.mutation.budget * _SHARE_FOR_WHOLE_SUITE:
            return self._passing, all(case.outcome != "failed" for case in self._run.cases)
        modules, sources = {module_name(file.path) for file in self._change.source}, self._written.sources
        files = {test.partition("::")[0] for test in self._passing}
        near = {file for file in files if modules & imported_names(file, sources.source(file))}
        return frozenset(test for test in self._passing if test.partition("::")[0] in near), False

    @staticmethod
    def _key(spec: SpecInChange, requirement_id: str) -> str:
        """Two specs may use one id."""
        return f"{spec.target.argument} {requirement_id}"
