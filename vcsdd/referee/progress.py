"""Move a feature on by one gate or by as many as are open, and commit each move if that is wanted."""

import logging
from dataclasses import dataclass, field, replace

from vcsdd.features.target import Target
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.advance import Advance, advance
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.phase_commit import PhaseCommit, commit_phase
from vcsdd.referee.red_green import Excuses
from vcsdd.referee.work_done import WorkSoFar
from vcsdd.workspace.git_commit import Repository

# The gaps that only say that a phase's own work is yet to be done. Any other says that something is wrong.
_WORK_OF_THE_PHASE = {
    Phase.SPEC: {"no_requirements"},
    Phase.ARCHITECTURE: {"no_architecture", "needs_clarification"},
    Phase.RED: {"no_failing_test"},
    Phase.GREEN: {"tests_failing"},
    Phase.HARDENING: {"hardening_report", "security_results"},
    Phase.CONVERGENCE: {"criteria_not_evaluated"},
}

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    """The moves that were made, and the refusal that ended them, if one did."""

    moves: list[Advance] = field(default_factory=list)
    refusal: Advance | None = None
    commits: list[PhaseCommit] = field(default_factory=list)

    @property
    def is_refused(self) -> bool:
        """It is false where the feature moved, and now only waits for the work of its new phase."""
        if self.refusal is None:
            return False
        codes = {gap.code for gap in self.refusal.gaps}
        return not (self.moves and codes <= _WORK_OF_THE_PHASE.get(self.refusal.source, set()))


def make_progress(target: Target, excuses: Excuses, *, every: bool, commit: bool | None) -> Progress:
    """Advance once or, with `every`, until something is needed. `commit` overrides the setting git.commit."""
    feature, progress = target.require_feature(), Progress()
    commit = target.workspace.config.git.commit if commit is None else commit
    if commit:
        Repository(target.workspace.root).refuse_if_unready("go on with --no-commit")
    if feature.phase is Phase.COMPLETE and not feature.hand_edits() and not feature.ledger.pause:
        target.refuse_if_abandoned()
        # The last commit may have failed, and no later move would make up for it.
        progress.commits += filter(None, [commit_phase(target) if commit else None])
        if every or progress.commits:
            return progress
    while True:
        phase = target.require_feature().phase
        # The reasons wait for 2a. Where the feature will not come to it, `advance` refuses them.
        is_for_now = phase is Phase.RED or not (progress.moves or (every and phase.before(Phase.RED)))
        result = advance(target, excuses if is_for_now else None)
        if result.gaps:
            return replace(progress, refusal=result)
        progress.moves.append(result)
        target = target.reloaded()
        progress.commits += filter(None, [commit_phase(target) if commit else None])
        if not every or _needs_something(target, result, excuses):
            return progress
        logger.info("Moved to phase %s.", result.target.titled)


def _needs_something(target: Target, moved: Advance, excuses: Excuses) -> bool:
    """Whether the next gate is known to be shut, so that there is no point in running the tests for it."""
    if moved.next_step.action != "advance":
        return True
    loaded = LoadedFeature.load(target)
    expected = loaded.ledger.expectations
    # Findings are work for their phase, even where its gate would open.
    if any(tracked.route is moved.target for tracked in loaded.ledger.open_findings):
        return True
    if expected and moved.target is Phase.RED:
        is_untouched = expected.stage == "baseline" and not WorkSoFar(loaded).edited_tests()
        return is_untouched and not excuses.no_new_tests
    # With no failing test, nothing else would leave room to make the change before the code is locked.
    if moved.target is Phase.GREEN and excuses.no_new_tests:
        return True
    return bool(expected and moved.target is Phase.GREEN and (expected.owed or expected.unloaded))
