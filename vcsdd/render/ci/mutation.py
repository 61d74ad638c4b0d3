"""A run of mutants as SARIF, in the merge gate's words."""

from typing import Any

from vcsdd.features.target import Target
from vcsdd.feedback.annotations import annotate_gaps
from vcsdd.gate import proof
from vcsdd.pipeline.mutation import MutationResult
from vcsdd.render.ci.sarif import sarif_log


def mutation_sarif(result: MutationResult, target: Target) -> dict[str, Any]:
    """The hollow tests, the doubts and the best survivors."""
    groups = [*result.requirements.items(), (None, result.uncited), (None, result.change)]
    hollow = [(name, judged) for name, judged in groups if judged.verdict == "hollow"]
    gaps = [
        *proof.hollow_new_tests(hollow, frozenset(result.change.tests), target.project.tests),
        *proof.fitted_code(result, (), (), {name: name for name in result.requirements}),
        *proof.gaps_in_testing(result, is_whole_suite=False),
    ]
    properties = {"passed": not result.has_hollow, "verdict": result.change.verdict}
    return sarif_log(f"mutate/{target.name}", annotate_gaps(gaps, target.workspace), properties)
