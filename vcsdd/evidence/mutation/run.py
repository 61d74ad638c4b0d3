"""Run the mutants of a change, or reuse the stored result while nothing that it rests on has changed."""

import logging
from dataclasses import dataclass

from vcsdd.codebase.change import CodeChange, change_since_ref
from vcsdd.codebase.project import Project
from vcsdd.codebase.runners.detection import with_detected_command
from vcsdd.codebase.scratch.copies import scratch_copies
from vcsdd.evidence.mutation.chosen_tests import choose_tests
from vcsdd.evidence.mutation.experiment import Experiment
from vcsdd.evidence.mutation.record import record_mutants, track_doubts
from vcsdd.evidence.runs import changing_local_evidence, readable_evidence
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, VcsddError
from vcsdd.pipeline.ledger import FORMAT
from vcsdd.pipeline.mutation import MutationResult
from vcsdd.pipeline.text import digest
from vcsdd.workspace.config import Config

_FIRST_RUN = (
    "vcsdd now runs your tests on wrong versions of the changed code, in a scratch copy. In "
    ".vcsdd/config.yaml, mutation.enabled turns that off, mutation.exclude spares files, and mutation.budget "
    "limits the time."
)

logger = logging.getLogger(__name__)


def run_mutants(
    target: Target, since: str | None = None, budget: float | None = None, jobs: int | None = None
) -> MutationResult:
    """Measure afresh, and store the result."""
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
    return None if earlier and earlier.tally and earlier.inputs == measuring.inputs else measuring.run()


def _with_test_command(target: Target) -> Config:
    """A bare spec folder needs no set-up. A feature's tests are run as its gates run them."""
    config = target.workspace.config
    return config if target.feature else with_detected_command(config, target.workspace.root)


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
        self.earlier = readable_evidence(self.target).measurement
        # It is taken before the run, so that an edit made meanwhile is not taken to have been measured.
        self.inputs = self._digest_of_inputs()

    def run(self, jobs: int | None = None) -> MutationResult:
        is_enabled = self.config.mutation.enabled
        if is_enabled and self.tests.all and not (self.earlier and self.earlier.tally):
            logger.info(_FIRST_RUN)
        with scratch_copies(self.config, self.project.tests) as copies:
            result = Experiment(self.target.name, self.change, self.tests, copies, self.seconds).run(jobs)
        if is_enabled:
            self._save(result)
        return result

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
                    track_doubts(target.feature.ledger, result)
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
            self.tests.spec_text,
        ]
        return digest(repr([FORMAT, Project.of(self.target.workspace).code.code_digest(), tests, settings]))
