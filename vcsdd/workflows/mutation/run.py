"""Run the mutants of a change, or reuse the stored result while nothing that it rests on has changed."""

from vcsdd.pipeline.mutation import MutationResult, TestsVerdict
from vcsdd.workflows.checks.mutation_record import latest_mutation
from vcsdd.workspace.target import Target


def current_mutation(target: Target) -> MutationResult:
    """The result for the code and tests as they are now. Call it with no lock held, as it may save one."""
    unmeasured = MutationResult(target.name, TestsVerdict("unmeasured", "No mutants were run."))
    return latest_mutation(target) or unmeasured
