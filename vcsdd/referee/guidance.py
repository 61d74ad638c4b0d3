"""What to do next, for a person or an agent who has only `vcsdd status` to go on."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from vcsdd.pipeline.ledger import Ledger
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.text import count, some
from vcsdd.referee.approvals import Approval
from vcsdd.referee.gates import SpecFacts

_WORK = {
    Phase.INIT: "Start on the spec.",
    Phase.SPEC: "Write the requirements, each with an id and acceptance criteria. Edit only the spec.",
    Phase.ARCHITECTURE: "Say how the requirements will be verified, in a design or acceptance.yaml.",
    Phase.SPEC_REVIEW: "The spec is approved.",
    Phase.RED: "Write tests that fail for want of the feature. Do not write source code yet.",
    Phase.GREEN: "Make any failing test pass. Do not edit the tests or the spec.",
    Phase.REFACTOR: "Tidy the code if it needs it, and keep the tests passing.",
    Phase.REVIEW: "The implementation is approved.",
    Phase.FEEDBACK: "No finding is left to route.",
    Phase.HARDENING: "Prove each obligation. `advance` writes any hardening report that is missing.",
    Phase.CONVERGENCE: "No finding is open.",
}
_STRICT_HARDENING = "Write the hardening reports and prove each obligation; `advance` lists the gaps."


class NextStep(NamedTuple):
    """`advice` is the work to do first. There is no `command` once the feature is complete.

    `action` names the command for the loop, when it is one that the loop may run by itself.
    """

    advice: str
    command: str | None
    action: Literal["advance", "review"] | None = None

    @property
    def is_for_a_person(self) -> bool:
        """Whether the command is a decision that no agent may take."""
        return (self.command or "").startswith("vcsdd approve ")


COMPLETE = NextStep("Nothing is left to do.", None)


class WorkDone(Protocol):
    """What a feature has to show for its present phase. Each part is looked up only when it is asked for."""

    def is_spec_missing(self) -> bool: ...

    def spec(self) -> SpecFacts: ...

    def edited_tests(self) -> list[str]: ...

    def has_code_changed(self) -> bool: ...


def next_step(
    name: str, ledger: Ledger, phase: Phase, approval: Callable[[ReviewKind], Approval], done: WorkDone
) -> NextStep:
    """Work out what the user should do next. `name` is the feature as a shell argument."""
    if ledger.abandoned:
        return NextStep(f"Nothing: it was abandoned ({ledger.abandoned.reason}).", None)
    if ledger.pause:
        return NextStep(pause_message(ledger), f"vcsdd approve {name} --reason TEXT")
    if done.is_spec_missing():
        advice = f"The spec folder, {ledger.spec_dir}, is missing. Restore it, or say where it has moved."
        return NextStep(advice, f"vcsdd feature move {name} DIR")
    if pending := ledger.pending(phase):
        return NextStep(f"{count(len(pending), 'finding')} to route.", f"vcsdd feedback {name}")
    if Phase.SPEC_REVIEW.before(phase) and (spec := approval(ReviewKind.SPEC)).standing == "stale":
        advice = f"{spec.problem} Undo the change, or repeat gate 1c."
        return NextStep(advice, f"vcsdd reopen {name} --to 1b --reason TEXT")
    if phase is Phase.COMPLETE:
        return COMPLETE
    is_past_contract = ledger.mode is Mode.STRICT and Phase.REFACTOR.before(phase)
    if is_past_contract and (contract := approval(ReviewKind.CONTRACT)).standing == "stale":
        advice = f"{contract.problem} Undo the change, or review it again from 2c."
        return NextStep(advice, f"vcsdd reopen {name} --to 2c --reason TEXT")
    due_now = [tracked.finding.id for tracked in ledger.open_findings if tracked.route is phase]
    if phase in (Phase.HARDENING, Phase.CONVERGENCE):
        implementation = approval(ReviewKind.IMPLEMENTATION)
        if not implementation.holds:
            first = f"Fix {some(due_now)}." if due_now else implementation.problem
            return NextStep(f"{first} Gate 3 must be repeated.", f"vcsdd advance {name}", "advance")
    kind = _review_due(ledger, phase)
    if kind and not (due := approval(kind)).holds:
        return _to_get(name, due)
    if phase is Phase.CONVERGENCE and ledger.open_findings:
        ids = some([tracked.finding.id for tracked in ledger.open_findings])
        return NextStep(
            f"Fix {ids}, and close each with `vcsdd resolve`.", f"vcsdd advance {name}", "advance"
        )
    advice = f"Fix {some(due_now)}, then move on." if due_now else _work_left(ledger, phase, done)
    advice = advice or _WORK[phase]
    return NextStep(advice, f"vcsdd advance {name}" + " --all" * (ledger.begun_with == "fix"), "advance")


def _work_left(ledger: Ledger, phase: Phase, done: WorkDone) -> str:
    """What is left of a phase's work, or nothing where the advice for the phase in general says it."""
    if phase in (Phase.SPEC, Phase.ARCHITECTURE):
        return _spec_work_left(ledger, phase, done.spec())
    if phase is Phase.RED and (edited := done.edited_tests()):
        return (
            f"There are new or edited tests in {some(edited, 3)}. Move on, and vcsdd checks that they fail."
        )
    if phase is Phase.RED and ledger.begun_with == "fix":
        return "Write a test that fails for want of this change. Do not write source code yet."
    if phase is Phase.HARDENING and ledger.mode is Mode.STRICT:
        return _STRICT_HARDENING
    if phase is Phase.HARDENING and not ledger.proofs:
        return "No proof obligation is on record. Move on, and `advance` writes any missing hardening report."
    red = ledger.expectations
    if phase is not Phase.GREEN or red is None or red.stage != "red":
        return ""
    owed = red.owed_names or red.owed
    if done.has_code_changed():
        return "The code has changed since the red gate. Once the tests pass, move on, and vcsdd checks them."
    if owed:
        return f"Write the code that makes {some(owed, 3)} pass. Do not edit the tests or the spec."
    return "No test is waiting to pass. Change the code if it needs it, then move on."


def _spec_work_left(ledger: Ledger, phase: Phase, spec: SpecFacts) -> str:
    if not spec.has_requirements:
        return _WORK[Phase.SPEC]
    if places := [place for place, _ in spec.clarifications]:
        return f"Settle the [NEEDS CLARIFICATION] at {some(places, 3)}."
    if phase is Phase.ARCHITECTURE:
        return "The spec says how it will be verified. Move on to its review." * spec.has_architecture
    if ledger.moves and phase.before(ledger.moves[-1].source):
        return f"Finish the change to {spec.requirements_file}, then move on."
    return f"{spec.requirements_file} has its requirements. Move on, unless you have more to add."


def _review_due(ledger: Ledger, phase: Phase) -> ReviewKind | None:
    if phase is Phase.REFACTOR:
        return ReviewKind.CONTRACT if ledger.mode is Mode.STRICT else None
    if phase is Phase.CONVERGENCE:
        return ReviewKind.CONVERGENCE if ledger.latest(ReviewKind.CONVERGENCE) else None
    if phase in (Phase.REVIEW, Phase.FEEDBACK):
        return ReviewKind.IMPLEMENTATION
    return ReviewKind.SPEC if phase is Phase.SPEC_REVIEW else None


def _to_get(name: str, due: Approval) -> NextStep:
    if due.standing == "unsigned":
        return NextStep(due.problem, f"vcsdd approve {name} --reason TEXT")
    if due.kind is ReviewKind.CONTRACT:
        advice = "Write or revise the sprint's contract; `advance` says where."
        return NextStep(f"{due.problem} {advice}", f"vcsdd review {name}", "review")
    return NextStep(due.problem, f"vcsdd review {name}", "review")
