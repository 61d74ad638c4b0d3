"""How a feature stands. Every command that answers that question asks this one assessment."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from vcsdd.evidence.checks.verify import failures_of_others
from vcsdd.evidence.runs import LatestResults, evidence_of, readable_evidence
from vcsdd.evidence.trace import Trace, trace_of
from vcsdd.features.contract import contract_in_force, contract_path
from vcsdd.features.openspec import overlapping_changes
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import EvidenceRecords
from vcsdd.pipeline.findings import Source
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.machine import next_phase, review_again
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.snapshot import TestFile
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.approvals import Approval
from vcsdd.referee.current_checks import current_checks
from vcsdd.referee.failed_checks import CheckFindings
from vcsdd.referee.frozen import allowance_of, edits_to_support, frozen_edits, with_all_files
from vcsdd.referee.gaps import Gap, NextStep
from vcsdd.referee.gate_settings import EVIDENCE_GATES, looser_settings
from vcsdd.referee.hardening import HardeningReports
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proofs import ProofRuns, unproved
from vcsdd.referee.requirement_rules import RequirementRules
from vcsdd.referee.suite_run import SuiteRun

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
    Phase.HARDENING: "Move on, and `advance` runs each proof obligation.",
    Phase.CONVERGENCE: "Move on, and `advance` runs the checks.",
}

_STRICT_HARDENING = "Write the hardening reports and prove each obligation; `advance` lists the gaps."


COMPLETE = NextStep("Nothing is left to do.", None)


@dataclass(frozen=True)
class GateRun:
    """What vcsdd has just run for a gate. Each part is None where the gate did not need it."""

    tests: SuiteRun | None = None
    checked: CheckFindings | None = None
    proofs: ProofRuns | None = None
    # The records with its results in them, once those are staged.
    records: EvidenceRecords | None = None


def assess(loaded: LoadedFeature, run: GateRun | None = None) -> "Assessment":
    """Assess a feature from its records and files, and from a `run` if there was one. This runs nothing."""
    return Assessment(loaded, run)


class Assessment:
    """Each part is worked out when it is first asked for, so that `status` stays quick in a large project.

    Without a run, it reports what is known to be missing, and not what only a run could tell.
    """

    def __init__(self, loaded: LoadedFeature, run: GateRun | None) -> None:
        self.loaded, self.target, self.ledger, self.phase = (
            loaded,
            loaded.target,
            loaded.ledger,
            loaded.feature.phase,
        )
        self._run, self._name = run, loaded.target.argument

    @cached_property
    def trace(self) -> Trace:
        """How each requirement stands. No gate depends on what the source cites, so that is not read."""
        return trace_of(self.target, self._records, tests_only=True)

    @property
    def whole_trace(self) -> Trace:
        """The same, with the places in the source that cite each requirement."""
        return trace_of(self.target, self._records)

    @cached_property
    def destination(self) -> Phase:
        """Where `advance` leads: one phase on, or back to a review that no longer holds."""
        back = review_again(self.phase) if self.phase is not Phase.COMPLETE else None
        if back and not self.loaded.approval(ReviewKind.IMPLEMENTATION).holds:
            return back
        return next_phase(self.phase) or self.phase

    @cached_property
    def gaps(self) -> list[Gap]:
        """All that keeps the feature from its destination."""
        return list(self._gaps())

    @property
    def blockers(self) -> list[Gap]:
        """The gaps that make it pointless to run anything."""
        if edits := self.loaded.feature.hand_edits():
            back = f"vcsdd reopen {self._name} --to {self.ledger.phase} --reason TEXT"
            step = NextStep("Restore state.json from git, or put the feature back.", back)
            problem = f"state.json was edited by hand: {'; '.join(edits)}."
            return [Gap("hand_edited", problem, f"Restore it from git, or run `{back}`.", step=step)]
        pending = self.ledger.pending(self.phase)
        if ids := [tracked.finding.id for tracked in pending if not tracked.is_from_a_run]:
            problem = f"{count(len(ids), 'finding')} not yet routed: {some(ids)}."
            return [Gap("unrouted_findings", problem, f"Run `vcsdd feedback {self._name}`.")]
        return []

    @property
    def broken_gates(self) -> Iterator[Gap]:
        """What the gates that the feature has already passed would miss now."""
        if self.phase is Phase.COMPLETE and self.ledger.trusts(Phase.COMPLETE):
            # Shipped work needs no PASS, but it cannot stay complete over a review that failed.
            yield from self.blockers
        for gap in self._gates_up_to(self.phase):
            state, kind = (gap.approval.state, gap.approval.kind) if gap.approval else (None, None)
            if self.ledger.trusts(Phase.COMPLETE) and (state, kind) != ("stale", ReviewKind.SPEC):
                continue
            # Findings can send a feature to 5 with no PASS, and it is not moving on while it is paused.
            is_between_rounds = state == "failed" and (self.phase is Phase.HARDENING or self.ledger.pause)
            is_trusted = state == "missing" and self.ledger.trusts(Phase.HARDENING)
            if (
                not (kind is ReviewKind.IMPLEMENTATION and (is_between_rounds or is_trusted))
                and state != "unclear"
            ):
                yield gap

    @property
    def warnings(self) -> list[Gap]:
        """What would be a gap, were the feature not excused from it or were it already due."""
        return [*self.overlaps, *(gap for gap in self._requirement_gaps if not gap.blocks)]

    @cached_property
    def overlaps(self) -> list[Gap]:
        """The other open changes that touch one of its requirements."""
        fix = "Agree on one text, since the change that is archived later overwrites the other."
        return [
            Gap(
                "overlapping_change",
                f"The open change {other} also changes {some(shared)}.",
                fix,
                blocks=False,
            )
            for other, shared in overlapping_changes(self.target)
        ]

    @property
    def unlinked(self) -> list[Gap]:
        """The requirements that have no test yet, for 2a, where tests are written."""
        return list(self._rules.unlinked())

    @property
    def failed_checks(self) -> list[TrackedFinding]:
        """The failed checks that this phase, or an earlier one, was to fix."""
        failing = (tracked for tracked in self.ledger.open_findings if tracked.source is Source.CHECK)
        due = (tracked for tracked in failing if tracked.is_due_in(self.phase))
        return [] if self.phase.before(Phase.GREEN) else list(due)

    @cached_property
    def open_findings(self) -> list[TrackedFinding]:
        """Less those whose check has since passed: `verify` sees that, and closes no finding."""
        findings, passed = self.ledger.open_findings, set[str]()
        if any(tracked.source is Source.CHECK for tracked in findings):
            # `verify` will say what is wrong with checks that cannot be read.
            with suppress(InputError):
                checks = current_checks(self.target, LatestResults(self.target, self._records.runs))
                passed = {check.id for check in checks if check.passed}
        return [own for own in findings if own.source is not Source.CHECK or own.finding.id not in passed]

    @cached_property
    def known_failures(self) -> list[str]:
        """The tests that were last seen to fail on this very content, and for which the feature answers."""
        if not any(result.outcome == "failed" for run in self._records.runs for result in run.results):
            return []
        excused = failures_of_others(self.target)
        return sorted(
            case.id
            for case in LatestResults(self.target, self._records.runs).failures
            if case.id not in excused
        )

    @cached_property
    def edited_tests(self) -> list[str]:
        """The test files with a test that is new or edited since the last gate that ran them."""
        if self._frozen_files is None:
            return []
        then, now = self._frozen_files, self.target.content.tests
        return [
            name
            for name, file in now.items()
            if file.tests.items() - then.get(name, TestFile()).tests.items()
        ]

    @property
    def has_code_changed(self) -> bool:
        """Whether the source or the tests have changed since the last gate that ran them."""
        last = self.ledger.expectations
        return last is not None and last.content.code != self.target.content.code_digest()

    @property
    def needs_hardening(self) -> bool:
        return Phase.HARDENING.before(self.destination) and not self.ledger.trusts(Phase.CONVERGENCE)

    @cached_property
    def next_step(self) -> NextStep:
        """What to do next, for a person or an agent who has only `vcsdd status` to go on."""
        if self.ledger.abandoned:
            return NextStep(f"Nothing: it was abandoned ({self.ledger.abandoned.reason}).", None)
        if self.ledger.pause:
            return NextStep(
                pause_message(self.ledger), f"vcsdd approve {self._name} --reason TEXT", "approve"
            )
        if self._is_spec_missing:
            advice = (
                f"The spec folder, {self.ledger.spec_dir}, is missing. Restore it, or say where it has moved."
            )
            return NextStep(advice, f"vcsdd feature move {self._name} DIR")
        if pending := self.ledger.pending(self.phase):
            return NextStep(f"{count(len(pending), 'finding')} to route.", f"vcsdd feedback {self._name}")
        due = [tracked.finding.id for tracked in self.open_findings if tracked.route is self.phase]
        fault = next((gap for gap in self._gaps() if gap.step or gap.work_of is not self.phase), None)
        if fault and fault.step:
            return fault.step
        if self.phase is Phase.COMPLETE:
            return COMPLETE
        if self.destination.before(self.phase) and not fault:
            first = f"Fix {some(due)}." if due else self.loaded.approval(ReviewKind.IMPLEMENTATION).problem
            return NextStep(f"{first} Gate 3 must be repeated.", f"vcsdd advance {self._name}", "advance")
        if due:
            advice = f"Fix {some(due)}, then move on."
        else:
            advice = one_line(f"{fault.problem} {fault.fix}") if fault else self._work_left()
        every = " --all" if self.ledger.begun_with == "fix" else ""
        return NextStep(advice, f"vcsdd advance {self._name}{every}", "advance")

    def _gaps(self) -> Iterator[Gap]:
        """The earliest gate's come first, since they are the first to close."""
        yield from self.blockers
        if self.loaded.feature.hand_edits():
            return
        if self.phase is Phase.COMPLETE:
            yield from self._once_complete()
        elif self.destination.before(self.phase):
            yield from (gap for gap in self._gates_up_to(Phase.REVIEW) if gap.step)
            yield from self._frozen_tests()
        else:
            yield from self._gates_up_to(self.destination)
            yield from self._failures()
            yield from (gap for gap in self._requirement_gaps if gap.blocks)

    def _gates_up_to(self, phase: Phase) -> Iterator[Gap]:
        """A gate stays in force once it has been passed."""
        # Each is (the first phase that needs it, its rule, whether adopted work is taken on trust).
        gates: tuple[tuple[Phase, Callable[[], Iterable[Gap]], bool], ...] = (
            (Phase.ARCHITECTURE, self._requirements, True),
            (Phase.SPEC_REVIEW, self._architecture, True),
            (Phase.RED, self._spec_review, False),
            (Phase.GREEN, self._frozen_tests, False),
            (Phase.REVIEW, self._settings, False),
            (Phase.REVIEW, self._contract, True),
            (Phase.HARDENING, self._implementation_review, False),
            (Phase.HARDENING, self._doubts, False),
            (Phase.CONVERGENCE, HardeningReports(self.loaded).gaps, True),
            (Phase.COMPLETE, self._convergence, False),
        )
        for first, rule, may_be_trusted in gates:
            if not phase.before(first) and not (may_be_trusted and self.ledger.trusts(first)):
                yield from rule()

    def _once_complete(self) -> Iterator[Gap]:
        yield from (gap for gap in (*self._spec_review(), *self._settings()) if gap.step)
        failing = (
            [own.id for own in self.trace.requirements if own.status == "failing"]
            if self.known_failures
            else []
        )
        if failing:
            problem, command = f"{some(failing)} failed when last tested.", f"vcsdd feedback {self._name}"
            yield Gap(
                "requirement_failing", problem, f"Run `{command}`.", "code", step=NextStep(problem, command)
            )

    def _requirements(self) -> Iterator[Gap]:
        spec, relative = self.loaded.spec, self.target.workspace.relative
        if not spec.requirements:
            file = relative(spec.requirements_file or spec.directory / "requirements.md")
            problem = f"{file} {'defines no requirement' if spec.requirements_file else 'does not exist'}."
            fix = self._or_where_it_is("Write one there under a heading such as `### FR-001: Title`.")
            yield Gap("no_requirements", problem, fix, work_of=Phase.SPEC)

    def _architecture(self) -> Iterator[Gap]:
        spec, relative = self.loaded.spec, self.target.workspace.relative
        if self._lacks_design:
            fix = "Say how the requirements will be verified, in design.md, plan.md or acceptance.yaml there."
            problem = f"{relative(spec.directory)} has no verification architecture."
            yield Gap("no_architecture", problem, fix, work_of=Phase.ARCHITECTURE)
        for path, line, question in spec.clarifications():
            problem = f"{relative(path)}:{line} has an open question: {one_line(question, 160)}"
            fix = "Write the answer into the spec, and remove the marker."
            yield Gap("needs_clarification", problem, fix, work_of=Phase.ARCHITECTURE)

    def _spec_review(self) -> Iterator[Gap]:
        approval = self.loaded.approval(ReviewKind.SPEC)
        if self.phase is Phase.SPEC_REVIEW or approval.state == "unsigned":
            return self._review(approval)
        return self._earlier_review(approval, "Undo the change, or repeat gate 1c", Phase.ARCHITECTURE)

    def _frozen_tests(self) -> Iterator[Gap]:
        """Later features may edit the tests of one that is complete."""
        last, then = self.ledger.expectations, self._frozen_files if Phase.RED.before(self.phase) else None
        if last is None or then is None or self.phase is Phase.COMPLETE:
            return
        back = f"vcsdd reopen {self._name} --to 2a --reason TEXT"
        fix = f"Undo that. If a test or the command must change, go back with `{back}`."
        if last.stage != "baseline" and last.command != self.target.workspace.config.tests.command_text:
            yield Gap("command_changed", f"The test command changed; it was `{last.command}`.", fix)
        now = self._run.tests.suite.files if self._run and self._run.tests else self.target.content.tests
        edits = frozen_edits(then, now, allowance_of(self.target)) if then != now else []
        edits += edits_to_support(self.target, last.support) if last.support is not None else []
        if edits:
            edited = some([f"{edit.path} ({edit.what})" for edit in edits])
            yield Gap("tests_edited", f"Tests were edited or removed since the last gate: {edited}.", fix)

    def _settings(self) -> Iterator[Gap]:
        """A completed feature is not held to settings that the project has tightened since."""
        latest = {move.target: move for move in self.ledger.moves if move.source.before(move.target)}
        for move in (move for move in latest.values() if not self.phase.before(move.target)):
            names = looser_settings(move, self.target.workspace.config)
            if names := [
                name for name in names if name in move.overridden or self.phase is not Phase.COMPLETE
            ]:
                problem = (
                    f"The gate into {move.target} was passed under looser settings "
                    f"than the project's: {some(names)}."
                )
                back = f"vcsdd reopen {self._name} --to 2c --reason TEXT"
                yield Gap(
                    "gate_loosened", problem, f"Pass it again from `{back}`.", step=NextStep(problem, back)
                )

    def _contract(self) -> Iterator[Gap]:
        if self.ledger.mode is not Mode.STRICT:
            return
        feature, approval = self.loaded.feature, self.loaded.approval(ReviewKind.CONTRACT)
        contract = contract_in_force(feature)
        path = feature.workspace.relative(
            contract.path if contract else contract_path(feature, max(feature.state.sprint, 1))
        )
        if contract is None:
            fix = "Write it: front matter with `status: approved`, and criteria such as `- CRIT-001: ...`."
            yield Gap(
                "no_contract", f"Strict mode needs a sprint contract, {path}.", fix, work_of=Phase.REFACTOR
            )
        if contract and not contract.criteria:
            fix = "List what the sprint must achieve, as `- CRIT-001: ...`."
            yield Gap("no_criteria", f"{path} has no criteria.", fix, work_of=Phase.REFACTOR)
        if contract and contract.status != "approved":
            fix = "Once it is agreed, put `status: approved` in its front matter."
            yield Gap("contract_not_approved", f"{path} is not approved.", fix, work_of=Phase.REFACTOR)
        if self.phase is Phase.REFACTOR:
            yield from self._review(approval, " Write or revise the sprint's contract; `advance` says where.")
        else:
            yield from self._earlier_review(
                approval, "Undo the change, or review it again from 2c", Phase.REFACTOR
            )

    def _implementation_review(self) -> Iterator[Gap]:
        approval = self.loaded.approval(ReviewKind.IMPLEMENTATION)
        if Phase.FEEDBACK.before(self.phase):
            return self._earlier_review(approval, "Repeat gate 3", Phase.REVIEW)
        return self._review(approval)

    def _doubts(self) -> Iterator[Gap]:
        """A PASS that passes over a doubt does not answer it."""
        for finding in (tracked.finding for tracked in self.ledger.open_doubts):
            answer = f"vcsdd resolve {finding.id} {self._name} --as wont-fix --note TEXT"
            fix = (
                f"{finding.advice} `vcsdd feedback {self._name}` leads back to 2b for that. "
                f"If the code is honest, a reviewer says so by its id, or a person runs `{answer}`."
            )
            yield Gap("fitted_code", finding.summary, fix, "code", Phase.REVIEW)

    def _convergence(self) -> Iterator[Gap]:
        convergence = self.loaded.approval(ReviewKind.CONVERGENCE)
        if convergence.state != "missing":
            yield from self._review(convergence)
        # The checks are run again at this gate, and speak for themselves.
        if ids := [tracked.finding.id for tracked in self.ledger.open_findings if not tracked.is_from_a_run]:
            fix = f"Fix each, then `vcsdd resolve ID {self._name} --as fixed`."
            yield Gap("open_findings", f"{count(len(ids), 'finding')} still open: {some(ids)}.", fix)
        if self.ledger.mode is Mode.STRICT and (contract := contract_in_force(self.loaded.feature)):
            rounds = (convergence.round, self.loaded.approval(ReviewKind.IMPLEMENTATION).round)
            evaluated = {criterion for judged in rounds if judged for criterion in judged.evaluated_criteria}
            if left := [criterion for criterion in contract.criteria if criterion not in evaluated]:
                problem = f"No review has evaluated {some(left)}."
                fix = f"Run `vcsdd review {self._name}`: its verdict must list each under evaluatedCriteria."
                step = NextStep(problem, f"vcsdd review {self._name}", "review")
                yield Gap("criteria_not_evaluated", problem, fix, work_of=Phase.CONVERGENCE, step=step)

    def _review(self, approval: Approval, advice: str = "") -> Iterator[Gap]:
        """The gap of a review that is due now."""
        if approval.state == "unsigned":
            step = NextStep(approval.problem, f"vcsdd approve {self._name} --reason TEXT", "approve")
            yield Gap(
                "no_sign_off",
                approval.problem,
                f"A person runs `{step.command}`.",
                step=step,
                approval=approval,
            )
        elif not approval.holds:
            step = NextStep(approval.problem + advice, f"vcsdd review {self._name}", "review")
            fix = f"{'Fix its findings, then run' if approval.state == 'failed' else 'Run'} `{step.command}`."
            yield Gap(approval.code, approval.problem, fix, step=step, approval=approval)

    def _earlier_review(self, approval: Approval, advice: str, back_to: Phase) -> Iterator[Gap]:
        """The gap of a review that lies behind the feature."""
        if not approval.holds:
            step = NextStep(
                f"{approval.problem} {advice}.", f"vcsdd reopen {self._name} --to {back_to} --reason TEXT"
            )
            fix = self._or_where_it_is(f"{advice}: `{step.command}`.")
            yield Gap(
                approval.code,
                approval.problem,
                fix,
                step=step if approval.state == "stale" else None,
                approval=approval,
            )

    def _failures(self) -> Iterator[Gap]:
        """What tests, checks and proofs have shown."""
        yield from self._test_gaps
        for tracked in self.failed_checks:
            problem = f"The check {tracked.finding.id} fails: {one_line(tracked.finding.description, 160)}"
            yield Gap(
                "check_failing",
                problem,
                f"Fix it; `vcsdd feedback {self._name}` explains the failure.",
                "code",
            )
        for proof in unproved(self.loaded) if self.needs_hardening else ():
            if not proof.command:
                fix = f"Give it one: `vcsdd proof add {proof.id} {self._name} --command CMD`."
                yield Gap("proof_not_run", f"{proof.id} has no command that proves it.", fix)
            elif self._run or proof.status == "failed":
                fix = f"Make it pass; `vcsdd proof run {self._name}` shows why it does not."
                yield Gap("proof_failed", f"{proof.id} is not proved: `{proof.command}` fails.", fix, "code")

    @cached_property
    def _test_gaps(self) -> list[Gap]:
        if self._run:
            return self._run.tests.gaps(self.target) if self._run.tests else []
        if Phase.GREEN.before(self.phase) and (failing := self.known_failures):
            problem = f"{count(len(failing), 'test')} failing: {some(failing)}."
            return [
                Gap("tests_failing", problem, "Fix the code; the test command shows why they fail.", "code")
            ]
        return []

    @property
    def frozen_test_gaps(self) -> list[Gap]:
        """How the tests or their command differ from what the last gate froze."""
        return list(self._frozen_tests())

    @property
    def are_tests_sound(self) -> bool:
        """Whether the tests are as they were frozen, and came out as the gate wants."""
        return not (self._test_gaps or any(self._frozen_tests()))

    @cached_property
    def _requirement_gaps(self) -> list[Gap]:
        """While tests fail or have been tampered with, what they say of a requirement means nothing."""
        if (
            self.destination not in EVIDENCE_GATES
            or not self.phase.before(self.destination)
            or not self.are_tests_sound
        ):
            return []
        return list(
            self._rules.on_review() if self.destination is Phase.REVIEW else self._rules.on_completion()
        )

    def _work_left(self) -> str:
        """What is left of the phase's own work."""
        spec, red = self.loaded.spec, self.ledger.expectations
        if self.phase in (Phase.SPEC, Phase.ARCHITECTURE) and spec.requirements_file and spec.requirements:
            return self._spec_work_left(self.target.workspace.relative(spec.requirements_file))
        if self.phase is Phase.RED and (edited := self.edited_tests):
            return (
                f"There are new or edited tests in {some(edited, 3)}. "
                "Move on, and vcsdd checks that they fail."
            )
        if self.phase is Phase.RED and self.ledger.begun_with == "fix":
            return "Write a test that fails for want of this change. Do not write source code yet."
        if self.phase is Phase.HARDENING and self.ledger.mode is Mode.STRICT:
            return _STRICT_HARDENING
        if self.phase is Phase.HARDENING and not self.ledger.proofs:
            return "No proof obligation is on record. Move on."
        if self.phase is not Phase.GREEN or red is None or red.stage != "red":
            return _WORK[self.phase]
        if self.has_code_changed:
            return (
                "The code has changed since the red gate. "
                "Once the tests pass, move on, and vcsdd checks them."
            )
        if owed := red.hidden or red.owed:
            return f"Write the code that makes {some(owed, 3)} pass. Do not edit the tests or the spec."
        return "No test is waiting to pass. Change the code if it needs it, then move on."

    def _spec_work_left(self, file: str) -> str:
        relative, moves = self.target.workspace.relative, self.ledger.moves
        if places := [f"{relative(path)}:{line}" for path, line, _ in self.loaded.spec.clarifications()]:
            return f"Settle the [NEEDS CLARIFICATION] at {some(places, 3)}."
        if self.phase is Phase.ARCHITECTURE:
            return _WORK[self.phase] if self._lacks_design else "The spec is ready. Move on to its review."
        if moves and self.phase.before(moves[-1].source):
            return f"Finish the change to {file}, then move on."
        return f"{file} has its requirements. Move on, unless you have more to add."

    def _or_where_it_is(self, fix: str) -> str:
        lost = (
            f"If the spec has moved, run `vcsdd feature move {self._name} DIR`. "
            "Otherwise restore it from git."
        )
        return lost if self._is_spec_missing else fix

    @property
    def _is_spec_missing(self) -> bool:
        return self.ledger.spec_dir is not None and not self.target.spec_dir.is_dir()

    @property
    def _lacks_design(self) -> bool:
        """Only strict mode asks for one, and not of adopted work, which the project's tests verify."""
        return self.ledger.mode is Mode.STRICT and not (
            self.ledger.begun_with or self.loaded.spec.has_architecture()
        )

    @cached_property
    def _frozen_files(self) -> dict[str, TestFile] | None:
        last = self.ledger.expectations
        if last and last.content.code == self.target.content.code_digest():
            return self.target.content.tests
        return with_all_files(self.target, last).content.tests if last else None

    @cached_property
    def _records(self) -> EvidenceRecords:
        return self._run.records if self._run and self._run.records else readable_evidence(self.target)

    @cached_property
    def _rules(self) -> RequirementRules:
        return RequirementRules(self.target, self.trace, has_just_run=self._run is not None)


def trace(target: Target) -> Trace:
    """How each requirement stands, for a feature or a bare spec folder. A damaged record is an error here."""
    current = LoadedFeature.load(target.reloaded()).target if target.feature else target
    return trace_of(current, evidence_of(current))
