"""What must be true for a feature to enter each phase. A gate stays in force once it has been passed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from vcsdd.pipeline.findings import Source
from vcsdd.pipeline.ledger import Ledger
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.approvals import Approval


class Gap(NamedTuple):
    """Something that a gate misses. `code` is stable, for programs."""

    code: str
    problem: str
    fix: str


class SpecFacts(NamedTuple):
    folder: str
    requirements_file: str | None
    has_requirements: bool
    has_architecture: bool
    # Each as (`path:line`, question).
    clarifications: Sequence[tuple[str, str]]
    # The folder that is on record is gone.
    is_missing: bool = False


class ContractFacts(NamedTuple):
    path: str
    exists: bool = False
    is_approved: bool = False
    criteria: Sequence[str] = ()


class Facts(Protocol):
    """A feature and its project. Each part is looked up only if a gate asks."""

    @property
    def name(self) -> str: ...

    @property
    def ledger(self) -> Ledger: ...

    def approval(self, kind: ReviewKind) -> Approval: ...

    def spec(self) -> SpecFacts: ...

    def contract(self) -> ContractFacts: ...

    def report_gaps(self) -> list[Gap]: ...


def gaps_to_enter(target: Phase, facts: Facts) -> list[Gap]:
    """Everything missing that can be told without running a command."""
    gaps: list[Gap] = []
    for phase, gate, may_be_adopted in _GATES:
        if not target.before(phase) and not (may_be_adopted and facts.ledger.trusts(phase)):
            gaps += gate(facts)
    return gaps


def _requirements(facts: Facts) -> Iterator[Gap]:
    spec = facts.spec()
    if not spec.has_requirements:
        file = spec.requirements_file or f"{spec.folder}/requirements.md"
        problem = f"{file} {'defines no requirement' if spec.requirements_file else 'does not exist'}."
        fix = "Write one there under a heading such as `### FR-001: Title`."
        yield Gap("no_requirements", problem, _where_is_it(facts) if spec.is_missing else fix)


def _where_is_it(facts: Facts) -> str:
    return f"If the spec has moved, run `vcsdd feature move {facts.name} DIR`. Otherwise restore it from git."


def _architecture(facts: Facts) -> Iterator[Gap]:
    spec = facts.spec()
    if not spec.has_architecture:
        fix = "Say how the requirements will be verified, in design.md, plan.md or acceptance.yaml there."
        yield Gap("no_architecture", f"{spec.folder} has no verification architecture.", fix)
    for place, question in spec.clarifications:
        problem = f"{place} has an open question: {one_line(question, 160)}"
        yield Gap("needs_clarification", problem, "Write the answer into the spec, and remove the marker.")


def _spec_review(facts: Facts) -> Iterator[Gap]:
    approval = facts.approval(ReviewKind.SPEC)
    if facts.ledger.phase is Phase.SPEC_REVIEW or approval.standing == "unsigned":
        yield from _review(facts, approval)
    elif not approval.holds:
        fix = f"Undo the change, or repeat gate 1c: `vcsdd reopen {facts.name} --to 1b --reason TEXT`."
        fix = _where_is_it(facts) if facts.spec().is_missing else fix
        yield Gap(f"spec_review_{approval.standing}", approval.problem, fix)


def _contract(facts: Facts) -> Iterator[Gap]:
    if facts.ledger.mode is not Mode.STRICT:
        return
    contract = facts.contract()
    if not contract.exists:
        fix = "Write it: front matter with `status: approved`, and criteria such as `- CRIT-001: ...`."
        yield Gap("no_contract", f"Strict mode needs a sprint contract, {contract.path}.", fix)
    if contract.exists and not contract.criteria:
        fix = "List what the sprint must achieve, as `- CRIT-001: ...`."
        yield Gap("no_criteria", f"{contract.path} has no criteria.", fix)
    if contract.exists and not contract.is_approved:
        fix = "Once it is agreed, put `status: approved` in its front matter."
        yield Gap("contract_not_approved", f"{contract.path} is not approved.", fix)
    for gap in _review(facts, facts.approval(ReviewKind.CONTRACT)):
        fix = f"Undo the change, or review it again from `vcsdd reopen {facts.name} --to 2c --reason TEXT`."
        yield gap if facts.ledger.phase is Phase.REFACTOR else gap._replace(fix=fix)


def _implementation_review(facts: Facts) -> Iterator[Gap]:
    for gap in _review(facts, facts.approval(ReviewKind.IMPLEMENTATION)):
        fix = f"Repeat gate 3: `vcsdd reopen {facts.name} --to 3 --reason TEXT`, then review it."
        yield gap._replace(fix=fix) if Phase.FEEDBACK.before(facts.ledger.phase) else gap


def _hardening(facts: Facts) -> Iterator[Gap]:
    yield from facts.report_gaps()


def _convergence(facts: Facts) -> Iterator[Gap]:
    convergence = facts.approval(ReviewKind.CONVERGENCE)
    if convergence.standing != "missing":
        yield from _review(facts, convergence)
    # The checks are run again at this gate, and speak for themselves.
    if ids := [
        tracked.finding.id for tracked in facts.ledger.open_findings if tracked.source is not Source.CHECK
    ]:
        fix = f"Fix each, then `vcsdd resolve ID {facts.name} --as fixed`."
        yield Gap("open_findings", f"{count(len(ids), 'finding')} still open: {some(ids)}.", fix)
    if facts.ledger.mode is Mode.STRICT:
        rounds = (convergence.round, facts.approval(ReviewKind.IMPLEMENTATION).round)
        evaluated = {criterion for judged in rounds if judged for criterion in judged.evaluated_criteria}
        if left := [criterion for criterion in facts.contract().criteria if criterion not in evaluated]:
            fix = f"Run `vcsdd review {facts.name}`: its verdict must list each under evaluatedCriteria."
            yield Gap("criteria_not_evaluated", f"No review has evaluated {some(left)}.", fix)


def _review(facts: Facts, approval: Approval) -> Iterator[Gap]:
    if approval.standing == "unsigned":
        yield Gap(
            "no_sign_off", approval.problem, f"A person runs `vcsdd approve {facts.name} --reason TEXT`."
        )
    elif not approval.holds:
        first = "Fix its findings, then run" if approval.standing == "failed" else "Run"
        fix = f"{first} `vcsdd review {facts.name}`."
        yield Gap(f"{approval.kind}_review_{approval.standing}", approval.problem, fix)


# (the first phase that needs it, the gate, whether an adopted feature that is past it is taken on trust)
_GATES = (
    (Phase.ARCHITECTURE, _requirements, True),
    (Phase.SPEC_REVIEW, _architecture, True),
    (Phase.RED, _spec_review, False),
    (Phase.REVIEW, _contract, True),
    (Phase.HARDENING, _implementation_review, False),
    (Phase.CONVERGENCE, _hardening, True),
    (Phase.COMPLETE, _convergence, False),
)
