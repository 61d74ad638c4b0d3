"""How tests respond to the code as it is, and to an edit of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from vcsdd.codebase.diagnostics.failures import Failure, how_it_failed
from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.evidence import Result

# A test is `unloaded` when the run failed before it.
Response = Literal["passed", "unloaded"] | Failure

# A mutant may take this many times as long as the tests did without one, and a little more.
_SLOWDOWN, _SLACK_SECONDS = 3, 2
_MOST_TELLING_FIRST: tuple[Response, ...] = (*get_args(Failure), "passed")


class FailedTest(NamedTuple):
    """How a test failed, and what it said."""

    response: Response
    message: str


@dataclass
class Baseline:
    """How the chosen tests fare on the code as it is. A test is known by its written id, or by its file."""

    # For each test that passes, the place of its suite among the project's, and its cases that passed.
    passing: dict[str, tuple[int, list[Result]]] = field(default_factory=dict)
    # The tests that failed in some case, or may not have loaded.
    failing: dict[str, FailedTest] = field(default_factory=dict)
    # What each test executed, where that could be recorded.
    executed: dict[str, Executed] = field(default_factory=dict)
    # What ran as modules loaded, and the source files that were seen to load.
    at_import: Executed = field(default_factory=Executed)
    loaded: frozenset[str] = frozenset()
    # Why some tests are not among the passing ones.
    problem: str = ""
    # By test, how long the whole run took in which it passed.
    seconds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ResponseReader:
    """Turns the cases of a run into the responses of their tests."""

    paths: ProjectPaths
    written: WrittenTests

    def reported(self, ran: Iterable[Result], cases: dict[str, list[Result]]) -> dict[str, Response]:
        """For each test, the most telling response among those of its cases that ran."""
        test_of = {case.id: test for test, own in cases.items() for case in own}
        responses: dict[str, Response] = {}
        for case in ran:
            if case.id in test_of and case.outcome != "skipped" and not case.is_load_error:
                found = (self.response(case), responses.get(test_of[case.id], "passed"))
                responses[test_of[case.id]] = min(found, key=_MOST_TELLING_FIRST.index)
        return responses

    def response(self, case: Result) -> Response:
        if case.outcome == "passed":
            return "passed"
        return how_it_failed(case, self.paths, self.written.sources.is_test)


def file_of(test: str) -> str:
    """The file in a test's id."""
    return test.partition("::")[0]


def failed_among(responses: dict[str, Response]) -> set[str]:
    """The tests that did not pass."""
    return {test for test, response in responses.items() if response != "passed"}


def time_allowed(tests: Iterable[str], baseline: Baseline) -> float:
    """How many seconds these tests may take on a mutant."""
    return _SLOWDOWN * sum({baseline.seconds[test] for test in tests}) + _SLACK_SECONDS


def cut_short(responses: dict[str, Response], tests: Iterable[str]) -> dict[str, Response]:
    """A timeout is laid on every test of its run that had not failed by then."""
    return {
        test: "timeout" if responses.get(test, "passed") == "passed" else responses[test] for test in tests
    }
