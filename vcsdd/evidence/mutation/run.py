"""Run the mutants of a change, or reuse the stored result while nothing that it rests on has changed."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from vcsdd import __version__
from vcsdd.codebase.change import CodeChange, change_of, change_since_ref
from vcsdd.codebase.execution.particular import particular_functions
from vcsdd.codebase.fingerprint import fingerprint_code
from vcsdd.codebase.mutants.safety import Spared, network_callers
from vcsdd.codebase.runners.detection import propose_test_command
from vcsdd.codebase.scratch.bench import Bench
from vcsdd.codebase.scratch.confinement import confinement
from vcsdd.codebase.scratch.project_copy import ProjectCopy
from vcsdd.evidence.links.links import ProjectLinks
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import choose_tests
from vcsdd.evidence.mutation.groups import Candidates, Group
from vcsdd.evidence.mutation.observations import Observations
from vcsdd.evidence.mutation.record import MutationRecord, read_record, save_record
from vcsdd.evidence.mutation.schedule import Schedule
from vcsdd.evidence.mutation.verdicts import NO_TEST, Judge
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, VcsddError
from vcsdd.pipeline.mutation import MutationResult, TestsVerdict
from vcsdd.pipeline.text import count, digest
from vcsdd.workspace.config import Config
from vcsdd.workspace.scratch import scratch_folder

_TURNED_OFF = "The setting mutation.enabled is off."
_NO_TEST_AT_ALL = "No test is new, edited or linked to a requirement."
_FIRST_RUN = (
    "vcsdd now runs your tests on wrong versions of the changed code, in a scratch copy. In "
    ".vcsdd/config.yaml, mutation.enabled turns that off, mutation.exclude spares files, and mutation.budget "
    "limits the time."
)
_NOT_CONFINED = (
    "This system cannot keep wrong code from writing outside its copy, so no mutant was run. "
    "A person may accept that risk by setting mutation.unconfined."
)

logger = logging.getLogger(__name__)


def run_mutants(
    target: Target, since: str | None = None, budget: float | None = None, jobs: int = 1
) -> MutationResult:
    """Measure afresh, and store the result. With a `budget`, every mutant that fits in it is tried."""
    if since is None and target.feature is None:
        fix = "Give the commit before the change, as in `--since main`."
        raise InputError(f"{target.argument} belongs to no feature, so it has no base to compare with.", fix)
    return _Measurement(target, since, budget).run(jobs)


def current_mutation(target: Target) -> MutationResult:
    """The result for the code and tests as they are now. Call it with no lock held, as it may save one."""
    if not target.workspace.config.mutation.enabled:
        return MutationResult(target.name, TestsVerdict("unmeasured", _TURNED_OFF))
    measurement = _Measurement(target.reloaded(), None, None)
    record = measurement.earlier
    if record and record.mutants and record.inputs == measurement.inputs:
        return record.standing(target.name, measurement.project.tests)
    return measurement.run(jobs=1)


def _with_test_command(target: Target) -> Config:
    """A bare spec folder needs no set-up. A feature's tests are run as its gates run them."""
    config = target.workspace.config
    is_settled = target.feature or config.tests.is_command_set
    found = None if is_settled else propose_test_command(target.workspace.root)
    tests = config.tests.model_copy(update={"command": found})
    return config.model_copy(update={"tests": tests}) if found else config


@dataclass
class _Measurement:
    target: Target
    since: str | None
    budget: float | None

    def __post_init__(self) -> None:
        workspace = self.target.workspace
        self.target.require_spec_folder()
        self.config = _with_test_command(self.target)
        self.seconds = self.budget or self.config.mutation.budget
        self.project = ProjectLinks(workspace)
        self.change: CodeChange = (
            change_of(self.target.require_feature())
            if self.since is None
            else change_since_ref(workspace, self.since)
        )
        self.tests = choose_tests(self.target, self.change, self.project)
        self.code = ChosenCode(self.change, self.config, self.project.tests)
        self.earlier = read_record(self.target)
        # It is taken before the run, so that an edit made meanwhile is not taken to have been measured.
        self.inputs = self._digest_of_inputs()

    def run(self, jobs: int) -> MutationResult:
        if not self.config.mutation.enabled:
            return self._unmeasured(_TURNED_OFF)
        if not self.tests.all:
            result = self._unmeasured(_NO_TEST_AT_ALL)
        elif self.change.has_base and not self.code.changed_files:
            result = self._unmeasured("No source file that may be mutated has changed.")
        else:
            with scratch_folder() as folder:
                result = self._measure(folder, jobs)
        self._save(result)
        return result

    def _measure(self, folder: Path, jobs: int) -> MutationResult:
        settings = self.config.mutation
        confined = confinement(folder, self.target.workspace.root, settings)
        if confined.can_write and not settings.unconfined:
            return self._unmeasured(_NOT_CONFINED)
        may_connect_unasked = confined.can_connect and not settings.network
        callers = network_callers(self.project.tests.sources) if may_connect_unasked else frozenset()
        self.code.spared = Spared(writers=confined.can_write, callers_of=callers)
        if not (self.earlier and self.earlier.mutants):
            logger.info(_FIRST_RUN)
        if not self.change.has_base:
            logger.info("%s Whatever its tests execute is mutated instead.", self.change.problem)
        logger.info(
            "Running %s against mutants, for up to %g s.", count(len(self.tests.all), "test"), self.seconds
        )
        root, written, stop = self.target.workspace.root, self.project.tests, Event()
        secrets = self.config.secrets
        copies = [ProjectCopy(root, folder / str(job), secrets, confined.launcher) for job in range(jobs)]
        copies[0].touch(file.path for file in self.code.changed_files)
        benches = [Bench(copy, self.config, written, stop) for copy in copies]
        deadline = time.monotonic() + self.seconds
        baseline = benches[0].measure_baseline(self.tests.all, deadline)
        candidates, seen = (
            Candidates(self.code, baseline),
            Observations(baseline, self.code.undoing(), written),
        )
        whole = Group(self.tests.all, bool(self.tests.new), candidates, seen)
        uncited, *requirements = (
            Group(tests, not tests.isdisjoint(self.tests.new), candidates, seen, whole)
            for tests in (self.tests.uncited, *self.tests.by_requirement.values())
        )
        if groups := [group for group in (*requirements, uncited, whole) if group.tests & seen.tests]:
            Schedule(groups, candidates, seen, deadline, is_thorough=self.budget is not None).run(
                benches, stop
            )
        judge = Judge(candidates, seen, deadline, copies[0].left_out)
        changed = seen.undoing.functions if seen.undoing else frozenset()
        verdicts = [judge.verdict_on(group, NO_TEST) for group in requirements]
        on_whole = judge.verdict_on(whole, _NO_TEST_AT_ALL)
        on_uncited = judge.verdict_on(uncited, "Every new test cites a requirement.")
        return MutationResult(
            self.target.name,
            on_whole,
            dict(zip(self.tests.by_requirement, verdicts, strict=True)),
            on_uncited,
            judge.mutants([on_whole, on_uncited, *verdicts]),
            seen.catchers(),
            particular_functions(baseline.executed, self.tests.by_requirement, written, changed),
        )

    def _unmeasured(self, reason: str) -> MutationResult:
        requirements = {
            name: TestsVerdict("unmeasured", reason if tests else NO_TEST)
            for name, tests in self.tests.by_requirement.items()
        }
        return MutationResult(self.target.name, TestsVerdict("unmeasured", reason), requirements)

    def _save(self, result: MutationResult) -> None:
        record = MutationRecord.of(result, self.inputs, self.project.tests)
        # A trial with another ref or budget that learnt nothing does not wipe out a run that did.
        is_trial = self.since is not None or self.budget is not None
        if is_trial and not record.mutants and self.earlier and self.earlier.mutants:
            return
        try:
            save_record(self.target, record)
        except VcsddError as error:
            logger.warning("The result was not saved for `vcsdd trace`. %s", error.message)

    def _digest_of_inputs(self) -> str:
        tests = [
            sorted(self.tests.new),
            {name: sorted(own) for name, own in self.tests.by_requirement.items()},
        ]
        settings = [
            self.config.tests.commands,
            self.config.mutation.model_dump(exclude={"budget"}),
            float(self.seconds),
            self.since,
        ]
        return digest(
            repr([__version__, fingerprint_code(self.target.workspace).code_digest(), tests, settings])
        )
