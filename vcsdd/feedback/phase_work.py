"""Work out what a feature's present phase asks of an agent. It reads the records, and runs nothing."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from vcsdd.codebase.runners.runner import JUNIT
from vcsdd.features.target import Target
from vcsdd.feedback.phase_order import PhaseWork, QuotedRequirement
from vcsdd.feedback.records import Situation
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, some
from vcsdd.referee.assessment import assess
from vcsdd.referee.gaps import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.specs.folder import Requirement

_MOST_TESTS = 50
_MOST_FOLDERS = 5
# A place for `{junit}` that git ignores.
_REPORT = ".vcsdd/cache/junit.xml"
_CITE = 'Above each test, write a comment with the "Cite as" of its requirement, exactly as it stands below.'
_ASSERT = (
    "Assert the exact result that the requirement asks for. vcsdd later runs the tests on wrong versions of "
    "the code, and refuses those that still pass, as a test for `is not None` would."
)
_WRITE_SPEC = (
    "Give each requirement a heading such as `### FR-001: Title`, one sentence with SHALL, and acceptance "
    "criteria that a test can check."
)
_GET_REVIEW = (
    "Have the review done. With no reviewer configured, `vcsdd review` writes a request. Give it to a fresh "
    "agent or a person, and pass the answer to `vcsdd review {name} --record FILE`. "
    "Never write the verdict yourself."
)
_STEPS = {
    Phase.INIT: [_WRITE_SPEC],
    Phase.SPEC: [_WRITE_SPEC],
    Phase.ARCHITECTURE: [
        "Settle each open question. In strict mode, write in design.md how each requirement is tested."
    ],
    Phase.RED: [
        "Write at least one test for each mandatory requirement below that has none, and cover its criteria.",
        _CITE,
        _ASSERT,
        "Run the tests. The new ones must fail, if only for want of their code, and the old ones pass.",
    ],
    Phase.GREEN: [
        "Build each requirement below in full: no stub, and no special case for a test's input.",
        "Run the tests, and go on until they pass.",
    ],
}
_MAY_TEST = (
    "Add tests, and rewrite those that the gate calls hollow. Fix the code where they then fail. "
    "Do not touch the spec or any other test."
)
_MAY_FIX = "Fix the code. Do not touch the spec, and do not weaken, skip or delete a test."


def phase_work(target: Target, agent_format: str, refused: Sequence[Gap] | None = None) -> PhaseWork:
    """What the feature needs next. The loop passes what the gate `refused`, and gets reviews itself."""
    target.require_feature()
    return _Phase(LoadedFeature.load(target), agent_format).work(refused)


def bounds_for(phase: Phase, gaps: Sequence[Gap]) -> str:
    """The limits under which these gaps can be closed, where the phase's own would forbid it."""
    needs = {gap.needs for gap in gaps}
    if Phase.RED.before(phase) and "tests" in needs:
        return _MAY_TEST
    return _MAY_FIX if Phase.GREEN.before(phase) and "code" in needs else ""


class _Phase:
    def __init__(self, loaded: LoadedFeature, agent_format: str) -> None:
        self._loaded, self._agent_format = loaded, agent_format
        self._target, self._phase = loaded.target, loaded.feature.phase
        self._assessment = assess(loaded)
        self._step = self._assessment.next_step

    def work(self, refused: Sequence[Gap] | None) -> PhaseWork:
        step, name = self._step, self._target.name
        if step.command is None or step.is_for_a_person:
            person = f" A person runs `{step.command}`." if step.command else ""
            return PhaseWork(Situation(name, self._phase, stop_reason=step.advice + person))
        situation = Situation(name, self._phase, next_command=step.command)
        if step.action is None:
            return PhaseWork(situation, [step.advice], bounds="Change nothing but what this step names.")
        missing = self._known_gaps() if refused is None else refused
        # Getting a review is a step of its own, and `advance` itself goes back for one that is stale.
        gaps = [gap for gap in missing if gap.approval is None]
        bounds = bounds_for(self._phase, gaps)
        steps = self._steps(gaps, wants_tests=bounds == _MAY_TEST)
        if step.action == "review" and refused is None:
            steps.append(_GET_REVIEW.format(name=self._target.argument))
        return PhaseWork(
            situation,
            steps,
            bounds,
            gaps,
            [self._quoted(requirement) for requirement in self._loaded.spec.requirements],
            [self._target.workspace.relative(file) for file in self._loaded.spec.files],
            self._facts(wants_tests=self._phase is Phase.RED or bounds == _MAY_TEST),
        )

    def _steps(self, gaps: Sequence[Gap], wants_tests: bool) -> list[str]:
        name, steps = self._target.argument, []
        if findings := self._loaded.ledger.open_findings:
            explain = f"vcsdd feedback {name} --agent-format {self._agent_format}"
            steps.append(f"There are open findings ({len(findings)}). Run `{explain}`, and follow its order.")
        # Past 2b the usual advice assumes that the gate is open.
        if self._step.action == "review" or not (gaps and Phase.GREEN.before(self._phase)):
            steps.append(self._step.advice)
        steps += _STEPS.get(self._phase, [])
        if gaps:
            steps.append("Close each gap below.")
        return [*steps, _CITE, _ASSERT] if wants_tests else steps

    def _known_gaps(self) -> list[Gap]:
        """What the next gate misses, as far as the records and the files show."""
        assessment = self._assessment
        if self._step.action == "review" and self._phase is not Phase.REFACTOR:
            return []
        gaps = list(assessment.gaps)
        if self._phase is Phase.RED:
            if assessment.ledger.expectations and not assessment.edited_tests:
                gaps.append(Gap("no_failing_test", "No test is new or edited yet.", "Write one that fails."))
            gaps += assessment.unlinked
        return gaps

    def _quoted(self, requirement: Requirement) -> QuotedRequirement:
        target, standing = self._target, self._assessment.trace.standing(requirement.id)
        if standing.waiver or not requirement.asks_for_work:
            need = "Needs no test"
        else:
            need = "Mandatory" if requirement.is_mandatory else "Optional"
        linked = some([verifier.id for verifier in (*standing.tests, *standing.checks)])
        summary = f"{need}; {standing.status}, by {linked}" if linked else f"{need}; nothing tests it yet"
        citation = f"{target.name}/{requirement.id}"
        if not target.spec.cited_in(requirement.id):
            # A name of one word counts only with this beside it.
            citation += " requirement"
        return QuotedRequirement(citation, standing.location, requirement.text, summary)

    def _facts(self, wants_tests: bool) -> list[tuple[str, Sequence[str]]]:
        if self._phase.before(Phase.RED) or self._step.action == "review":
            return []
        settings, red = self._target.workspace.config.tests, self._loaded.ledger.expectations
        facts: list[tuple[str, Sequence[str]]] = []
        if wants_tests:
            patterns = f"A test file's path must match one of: {' '.join(settings.paths)}"
            facts.append(("Where tests go", [*self._test_folders(), patterns]))
        if self._phase is Phase.GREEN and red:
            owed = [*red.owed, *red.hidden]
            more = [f"and {len(owed) - _MOST_TESTS} more"] if len(owed) > _MOST_TESTS else []
            facts.append(("The tests that must pass", [*owed[:_MOST_TESTS], *more]))
        return [*facts, ("How to run the tests", [run.replace(JUNIT, _REPORT) for run in settings.commands])]

    def _test_folders(self) -> list[str]:
        """The folders that hold the most test files, each with one to take as an example."""
        files = sorted(name for name, file in self._loaded.target.content.tests.items() if file.tests)
        examples = {posixpath.dirname(name): name for name in reversed(files)}
        return [
            f"{folder or '.'}/ has {count(number, 'test file')}, such as {examples[folder]}"
            for folder, number in Counter(map(posixpath.dirname, files)).most_common(_MOST_FOLDERS)
        ]
