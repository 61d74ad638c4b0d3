"""The gates into 3 and `complete`, as far as they ask for evidence of each requirement."""

import logging
from collections.abc import Sequence

from vcsdd.evidence.links.links import ProjectLinks
from vcsdd.evidence.mutation.run import current_mutation
from vcsdd.evidence.runs import Results, readable_results
from vcsdd.evidence.standings import Chain, Verifier
from vcsdd.evidence.trace import Trace, trace_of
from vcsdd.pipeline.mutation import TriedMutant
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.evidence import (
    FeatureEvidence,
    HollowTests,
    RequirementFacts,
    Ruling,
    ruling_on_completion,
    ruling_on_review,
    without_tests,
)
from vcsdd.referee.gates import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proving_tests import ProvingTests
from vcsdd.referee.red_green import with_hollow_tests
from vcsdd.referee.test_evidence import TestEvidence
from vcsdd.specs.folder import Requirement

logger = logging.getLogger(__name__)


def run_mutants(loaded: LoadedFeature) -> None:
    """Bring the stored result of the mutants up to date, for a feature whose tests vcsdd has run."""
    if loaded.ledger.expectations or loaded.feature.phase is Phase.REFACTOR:
        result = current_mutation(loaded.target)
        if loaded.target.workspace.config.mutation.enabled and loaded.feature.phase is Phase.REFACTOR:
            caught = sum(mutant.outcome == "caught" for mutant in result.mutants)
            tally = f"{caught} caught, {len(result.survivors)} survived."
            is_measured = result.change.verdict != "unmeasured"
            logger.info("Mutants: %s", tally if is_measured else f"unmeasured. {result.change.reason}")


def has_unsettled_tests(loaded: LoadedFeature) -> bool:
    """Whether a linked test has no pass on record. The gate then runs it, so as not to refuse on old news."""
    if loaded.ledger.expectations is None:
        return False
    traced = trace_of(loaded.target, loaded.ledger, readable_results(loaded.target))
    return any(
        test.outcome not in ("passed", "skipped") for chain in traced.requirements for test in chain.tests
    )


class RequirementGate:
    """Judges the trace as it will be once `results`, if this gate has any of its own, are saved."""

    def __init__(self, loaded: LoadedFeature, results: Results | None) -> None:
        self._loaded, self._project = loaded, ProjectLinks(loaded.target.workspace)
        results = results or readable_results(loaded.target)
        self.trace = trace_of(loaded.target, loaded.ledger, results, self._project)

    def without_tests(self) -> list[Gap]:
        """The requirements that 2a has left with no test. A fix's red tests need cite nothing."""
        is_fix = self._loaded.ledger.begun_with == "fix"
        return [] if is_fix else without_tests(_evidence(self._loaded, self.trace))

    def on_review(self, tests: TestEvidence | None) -> Ruling:
        """Rule on entering 3. The tests that it refuses are no longer frozen."""
        ruling, ledger = ruling_on_review(_evidence(self._loaded, self.trace)), self._loaded.ledger
        if ruling.rewritable and tests and ledger.expectations:
            own, cases = ledger.seen_tests.new, tests.suite.cases
            ledger.expectations = with_hollow_tests(ledger.expectations, ruling.rewritable, own, cases)
            for test in ruling.rewritable:
                ledger.seen_tests.proving.pop(test, None)
        return ruling

    def on_completion(self) -> Ruling:
        """Rule on entering `complete`."""
        return ruling_on_completion(_evidence(self._loaded, self.trace))

    def remember_proving_tests(self) -> None:
        """Record, for `audit`, the tests on which the requirements now rest."""
        ProvingTests(self._loaded.target.workspace, self._project.tests).remember(self._loaded, self.trace)


def _evidence(loaded: LoadedFeature, traced: Trace) -> FeatureEvidence:
    """Notes, and requirements that are deferred or removed, are left out: they need no test."""
    ledger, chains = loaded.ledger, {chain.id: chain for chain in traced.requirements}
    # Where an id is defined twice, the trace has one row for it.
    requirements = {requirement.id: requirement for requirement in loaded.spec.requirements}.values()
    shipped = ledger.adoption.shipped if ledger.adoption else {}
    return FeatureEvidence(
        loaded.target.argument,
        [
            _facts(requirement, chains[requirement.id], shipped.get(requirement.id) == requirement.digest)
            for requirement in requirements
            if requirement.asks_for_work or (requirement.is_success_criterion and not requirement.is_dropped)
        ],
        [*(test.id for test in traced.uncited), *traced.linked_by_file],
        _hollow(traced.uncited, traced.uncited_survivors),
        predates_rules=ledger.begun_in_format == 1 or ledger.is_from_plugin,
        has_no_new_tests=bool(ledger.seen_tests.no_new_tests),
        requires_links=loaded.target.workspace.config.gates.require_links,
    )


def _facts(requirement: Requirement, chain: Chain, is_as_shipped: bool) -> RequirementFacts:
    """What `init --existing` took as done only warns, until its text changes."""
    return RequirementFacts(
        requirement.id,
        chain.status,
        requirement.is_mandatory and not is_as_shipped,
        requirement.is_user_story,
        is_waived=chain.waiver is not None,
        tests=[test.id for test in chain.tests],
        failed=[verifier.id for verifier in chain.verifiers if verifier.outcome == "failed"],
        awaits_check=any(check.outcome != "passed" for check in chain.checks),
        hollow=_hollow(chain.tests, chain.survivors),
        hollow_checks=[check.id for check in chain.checks if check.evidence == "hollow"],
        changes=chain.changes,
    )


def _hollow(tests: Sequence[Verifier], survivors: Sequence[TriedMutant]) -> HollowTests | None:
    passing = [test for test in tests if test.evidence != "none"]
    if passing and all(test.evidence == "hollow" for test in passing):
        return HollowTests([test.id for test in passing], survivors)
    return None
