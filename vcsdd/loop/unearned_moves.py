"""Take back a gate that an agent passed only under settings of its own, such as with the mutants off."""

from vcsdd.evidence.mutation.run import current_mutation
from vcsdd.features.target import Target
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import one_line
from vcsdd.referee.editing import editing
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.requirement_gates import RequirementGate
from vcsdd.referee.sending_back import route_findings


def take_back_unearned_moves(before: Target) -> list[str]:
    """Judge again, with the loop's settings, each move into 3 or `complete` since `before` was loaded.

    An agent can give one command other settings through its environment, which leaves no file to put back.
    If a gate would have refused, the feature returns to 2c, and the result says why.
    """
    feature = before.reloaded().require_feature()
    moves = feature.ledger.moves[len(before.require_feature().ledger.moves) :]
    entered = {move.target for move in moves if move.source.before(move.target)}
    if feature.phase.before(Phase.REVIEW) or not entered & {Phase.REVIEW, Phase.COMPLETE}:
        return []
    current_mutation(before)
    gate = RequirementGate(LoadedFeature.load(before.reloaded()), None)
    refusals = gate.on_review(None).refusals if Phase.REVIEW in entered else []
    refusals += gate.on_completion().refusals if feature.phase is Phase.COMPLETE else []
    if not refusals:
        return []
    problem = one_line(refusals[0].problem, 300)
    offence = f"The agent passed a gate that refuses under the loop's settings. {problem}"
    with editing(before) as (_, loaded):
        route_findings(loaded.feature, [], Phase.REFACTOR, offence)
    return [offence]
