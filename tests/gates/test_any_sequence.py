"""No sequence of commands and edits skips a gate or passes a limit, by an independent oracle."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.features import REQUIREMENTS, FeatureFiles, finding
from tests.support import Project

ORDER = ["1a", "1b", "1c", "2a", "2b", "2c", "3", "5", "6", "complete"]
LIMIT = 2
# The suite is a report that the machine writes, so that a step costs milliseconds.
CONFIG = f"tests: {{command: 'cp report.xml {{junit}}'}}\nlimits: {{1c: {LIMIT}, 3: {LIMIT}}}\n"


class Pipeline(RuleBasedStateMachine):
    reached = set()  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.project = Project(Path(tempfile.mkdtemp()))
        self.files = FeatureFiles(self.project).write_spec()
        self.project.write(".vcsdd/config.yaml", CONFIG)
        self.files.run("init")
        self.files.harden()
        self.phase, self.paused = "1a", False
        self.spec = self.code = self.rounds = self.tests = self.red_tests = 0
        self.passed_for = {"1c": None, "3": None}
        self.failures = {"1c": 0, "3": 0}
        self.report(failing=False)

    def teardown(self):
        shutil.rmtree(self.project.root)

    def content(self, gate):
        return (self.spec, self.code) if gate == "3" else (self.spec,)

    def report(self, failing):
        self.failing = failing and self.tests > 0
        cases = [f'<testcase name="test_{n}"/>' for n in range(self.tests)]
        if self.failing:
            cases[-1] = cases[-1].replace("/>", "><failure/></testcase>")
        self.project.write(
            "report.xml", f'<testsuite><testcase name="test_old"/>{"".join(cases)}</testsuite>'
        )

    def command(self, *words):
        """Run it, and hold any move against what the oracle knows."""
        code = self.files.run(*words).code
        before, now = self.phase, self.files.phase
        assert not self.paused or now == before
        assert code != 3 or self.paused
        if ORDER.index(now) > ORDER.index(before):
            self.check_forward(words[0], before, now)
        elif now != before:
            for gate in self.passed_for:
                self.passed_for[gate] = (
                    None if ORDER.index(now) <= ORDER.index(gate) else self.passed_for[gate]
                )
        self.phase = now
        self.reached.add("paused" if self.paused else now)

    def check_forward(self, command, before, now):
        if command == "feedback":
            assert (before, now) == ("3", "5")
            return
        assert (command, ORDER.index(now)) == ("advance", ORDER.index(before) + 1)
        for gate in self.passed_for:
            assert ORDER.index(now) <= ORDER.index(gate) or self.passed_for[gate] == self.content(gate)
        if now == "2b":
            assert self.failing
        if now in ("2c", "3"):
            assert not self.failing

    @initialize(steps=st.integers(0, 9))
    def start_somewhere(self, steps):
        for _ in range(steps):
            self.do_the_work()

    @rule()
    def do_the_work(self):
        if self.phase in ("1c", "3") and not self.paused:
            self.review(None)
        if self.phase == "2a":
            self.write_test()
        if self.phase == "2b":
            self.report(failing=False)
        self.command("advance")

    @rule()
    def advance(self):
        self.command("advance")

    @rule()
    def feedback(self):
        self.command("feedback")

    @precondition(lambda self: not self.paused)
    @rule(category=st.sampled_from([None, "spec_gap", "test_quality", "naming", "proof_gap"]))
    def review(self, category):
        gate, folder = ("1c", "spec") if self.phase.startswith("1") else ("3", "sprint-1")
        self.rounds += 1
        self.files.review(f"{folder}/iteration-{self.rounds}", *([finding(category)] if category else []))
        self.passed_for[gate] = None if category else self.content(gate)
        self.failures[gate] = self.failures[gate] + 1 if category else 0
        self.paused = self.failures[gate] >= LIMIT
        self.command("feedback")

    @rule()
    def approve(self):
        self.command("approve", "--reason", "Go on")
        self.paused = False

    @rule(phase=st.sampled_from(ORDER))
    def reopen(self, phase):
        self.command("reopen", "--to", phase, "--reason", "Why not")

    @rule()
    def close_the_finding(self):
        self.files.resolve("FIND-001", "--as", "wont-fix")

    @rule()
    def edit_the_spec(self):
        self.spec += 1
        self.project.write(self.files.spec, f"{REQUIREMENTS}\nEdition {self.spec}.\n")

    @rule(breaks=st.booleans())
    def edit_the_code(self, breaks):
        self.code += 1
        self.project.write("greeter.py", f"EDITION = {self.code}\n")
        self.report(failing=breaks)

    @rule()
    def write_test(self):
        self.tests += 1
        test = f"def test_{self.tests - 1}():  # FR-001, FR-002\n    assert greet() == 'Hello'\n"
        self.project.write(f"tests/test_{self.tests}.py", test)
        self.report(failing=True)

    @rule(phase=st.sampled_from(ORDER[:-1]))
    def set_the_phase_by_hand(self, phase):
        if phase != self.phase:
            self.files.edit_state(currentPhase=phase)
            assert (self.files.run("advance").code in (1, 3), self.files.phase) == (True, phase)
            self.files.edit_state(currentPhase=self.phase)


def test_no_sequence_skips_a_gate_or_passes_a_limit(without_mutants):
    run_state_machine_as_test(Pipeline, settings=settings(max_examples=40, stateful_step_count=25))
    assert Pipeline.reached >= {*ORDER[:-2], "paused"}


def test_doing_the_work_leads_to_complete(without_mutants):
    pipeline = Pipeline()
    pipeline.start_somewhere(steps=len(ORDER) - 1)
    pipeline.teardown()
    assert pipeline.phase == "complete"
