"""Run the mutants of a change, or reuse the stored result while nothing that it rests on has changed."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from vcsdd.codebase.change import ChangedFile, CodeChange, change_since_ref
from vcsdd.codebase.execution.particular import particular_functions
from vcsdd.codebase.mutants.safety import Spared, network_callers
from vcsdd.codebase.project import Project
from vcsdd.codebase.runners.detection import propose_test_command
from vcsdd.codebase.scratch.confinement import confinement
from vcsdd.codebase.scratch.project_copy import ProjectCopy
from vcsdd.codebase.scratch.runner_in_copy import RunnerInCopy
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.links.links import links_of
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.groups import Candidates, Group
from vcsdd.evidence.mutation.observations import Observations
from vcsdd.evidence.mutation.record import record_mutants
from vcsdd.evidence.mutation.schedule import Schedule
from vcsdd.evidence.mutation.verdicts import NO_TEST, Judge
from vcsdd.evidence.runs import changing_local_evidence, readable_evidence
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, VcsddError
from vcsdd.pipeline.ledger import FORMAT
from vcsdd.pipeline.mutation import MutationResult, TestsVerdict
from vcsdd.pipeline.text import count, digest
from vcsdd.specs.citations import Citation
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
    return _Measuring(target, since, budget).run(jobs)


def measure_if_outdated(target: Target) -> MutationResult | None:
    """Run the mutants, unless they are off or were run on this very content. No lock may be held."""
    if not target.workspace.config.mutation.enabled:
        return None
    measuring = _Measuring(target.reloaded(), None, None)
    earlier = measuring.earlier
    return None if earlier and earlier.tally and earlier.inputs == measuring.inputs else measuring.run(jobs=1)


def _with_test_command(target: Target) -> Config:
    """A bare spec folder needs no set-up. A feature's tests are run as its gates run them."""
    config = target.workspace.config
    is_settled = target.feature or config.tests.is_command_set
    found = None if is_settled else propose_test_command(target.workspace.root)
    tests = config.tests.model_copy(update={"command": found})
    return config.model_copy(update={"tests": tests}) if found else config


@dataclass
class _Measuring:
    target: Target
    since: str | None
    budget: float | None

    def __post_init__(self) -> None:
        workspace = self.target.workspace
        self.target.require_spec_folder()
        self.config = _with_test_command(self.target)
        self.seconds = self.budget or self.config.mutation.budget
        self.project = self.target.project
        self.change: CodeChange = (
            self.target.change() if self.since is None else change_since_ref(workspace, self.since)
        )
        self.tests = choose_tests(self.target, self.change)
        self.code = ChosenCode(self.change, self.config, self.project.tests)
        self.earlier = readable_evidence(self.target).measurement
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
        if not (self.earlier and self.earlier.tally):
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
        runners = [RunnerInCopy(copy, self.config, written, stop) for copy in copies]
        deadline = time.monotonic() + self.seconds
        baseline = runners[0].measure_baseline(self.tests.all, deadline)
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
                runners, stop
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
            seen.places_met(),
            particular_functions(baseline.executed, self.tests.by_requirement, written, changed),
        )

    def _unmeasured(self, reason: str) -> MutationResult:
        requirements = {
            name: TestsVerdict("unmeasured", reason if tests else NO_TEST)
            for name, tests in self.tests.by_requirement.items()
        }
        return MutationResult(self.target.name, TestsVerdict("unmeasured", reason), requirements)

    def _save(self, result: MutationResult) -> None:
        # A trial with another ref or budget that learnt nothing does not wipe out a run that did.
        is_trial = self.since is not None or self.budget is not None
        has_tried = any(mutant.outcome != "not_run" for mutant in result.mutants)
        if is_trial and not has_tried and self.earlier and self.earlier.tally:
            return
        try:
            with changing(self.target.workspace) as transaction:
                target = self.target.reloaded()
                if target.feature and target.feature.has_own_records:
                    record_mutants(target.feature.ledger.evidence, result, self.inputs, self.project.tests)
                    target.feature.stage(transaction)
                else:
                    with changing_local_evidence(transaction, target) as records:
                        record_mutants(records, result, self.inputs, self.project.tests)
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
        return digest(repr([FORMAT, Project.of(self.target.workspace).code.code_digest(), tests, settings]))


@dataclass(frozen=True)
class ChosenTests:
    """Tests by their written ids. A file stands for those of its tests that are not written out in it."""

    by_requirement: dict[str, frozenset[str]]
    new: frozenset[str]
    uncited: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        """Every test that is to be run."""
        return self.new.union(*self.by_requirement.values())


def choose_tests(target: Target, change: CodeChange) -> ChosenTests:
    """Each requirement's tests, and the tests that the change or the feature's sprints added or edited."""
    spec, written = target.spec, target.project.tests
    links = links_of(target, tests_only=True)
    linked: dict[str, set[str]] = {
        requirement.id: set() for requirement in spec.requirements if not requirement.is_removed
    }
    for citation in links.own:
        if citation.id in linked:
            linked[citation.id].update(_cited_tests(citation, written))
    new = {test for file in change.files if file.role for test in _new_or_edited(file, written)}
    # A test also becomes the feature's own by failing, as when only its snapshot was edited.
    new.update(filter(written.find, target.feature.ledger.evidence.new_tests if target.feature else ()))
    cited = {test for citation in links.own for test in _cited_tests(citation, written)}
    by_requirement = {name: frozenset(tests) for name, tests in linked.items()}
    return ChosenTests(by_requirement, frozenset(new), frozenset(new - cited))


def _cited_tests(citation: Citation, written: WrittenTests) -> list[str]:
    if citation.test or not citation.in_tests:
        return [citation.test] if citation.test else []
    return [test.id for test in written.in_file(citation.file)] or [citation.file]


def _new_or_edited(file: ChangedFile, written: WrittenTests) -> list[str]:
    """Where a test file's helpers or tables changed and none of its tests did, they all count as edited."""
    tests = written.in_file(file.path)
    if not tests or file.is_only_reformatted:
        return []
    changed = {definition.names for definition in file.functions if definition.kind == "test"}
    if changed or file.role != "test":
        return [test.id for test in tests if test.definition.names in changed]
    then, now = (
        {source.digest(statement, without=source.tests) for statement in source.statements}
        for source in (file.old, file.new)
    )
    return [test.id for test in tests] if now - then else []
