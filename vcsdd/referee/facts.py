"""Look up what the gates ask about a feature."""

from vcsdd.features.contract import contract_in_force, contract_path
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.referee.approvals import Approval
from vcsdd.referee.gates import ContractFacts, Gap, SpecFacts
from vcsdd.referee.hardening import HardeningReports
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.work_done import spec_facts


class GateFacts:
    def __init__(self, loaded: LoadedFeature) -> None:
        self._loaded = loaded
        self._relative = loaded.target.workspace.relative
        self.name = loaded.target.argument
        self.ledger = loaded.ledger

    def approval(self, kind: ReviewKind) -> Approval:
        return self._loaded.approval(kind)

    def spec(self) -> SpecFacts:
        return spec_facts(self._loaded.target, self._loaded.spec)

    def contract(self) -> ContractFacts:
        feature = self._loaded.feature
        if found := contract_in_force(feature):
            return ContractFacts(self._relative(found.path), True, found.status == "approved", found.criteria)
        return ContractFacts(self._relative(contract_path(feature, max(feature.state.sprint, 1))))

    def report_gaps(self) -> list[Gap]:
        return HardeningReports(self._loaded).gaps()


def hand_edit_gaps(loaded: LoadedFeature) -> list[Gap]:
    """Report edits by hand to `state.json` as a gap, with the way to mend it."""
    edits, name = loaded.feature.hand_edits(), loaded.target.argument
    fix = f"Restore it from git, or run `vcsdd reopen {name} --to {loaded.ledger.phase} --reason TEXT`."
    return [Gap("hand_edited", f"state.json was edited by hand: {'; '.join(edits)}.", fix)] if edits else []
