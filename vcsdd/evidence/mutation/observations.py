"""What the runs so far have shown: which tests run which code, and how each responded to each mutant."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from vcsdd.codebase.diagnostics.failures import FAILED_ASSERTIONS
from vcsdd.codebase.execution.particular import recorded_with
from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.scratch.responses import Baseline, Response
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.mutation.chosen_code import Undoing
from vcsdd.pipeline.mutation import MutantOutcome

_MAY_HIDE_A_CALL = re.compile(r"(?i)mock|\bspyOn\b|\b(?:catch|except|rescue|recover)\b")
# A test that ran more functions than this is bound to their files instead, to keep its record short.
_MOST_FUNCTIONS = 20


class CodePlace(NamedTuple):
    """A function or, where `function` is empty, the rest of its file."""

    path: str
    function: str

    @classmethod
    def of(cls, mutant: Mutant) -> "CodePlace":
        return cls(mutant.path, mutant.function)

    @classmethod
    def named(cls, function_id: str) -> "CodePlace":
        return cls(*function_id.partition("::")[::2])

    def __str__(self) -> str:
        return "::".join(filter(None, self))


@dataclass(frozen=True)
class Probe:
    """A run that breaks a function, or else its whole file, to see which tests notice."""

    place: CodePlace


class Observations:
    """A survivor is believed only of a test that calls its function, in a file that is seen to load."""

    def __init__(self, baseline: Baseline, undoing: Undoing | None, written: WrittenTests) -> None:
        self.baseline, self.undoing, self._written = baseline, undoing, written
        self.responses: dict[Mutant, dict[str, Response]] = {}
        self.undoing_responses: Mapping[str, Response] | None = None
        self.catchers: set[str] = set()
        # The mutants that tests have passed only in a warm process.
        self.unconfirmed: set[Mutant] = set()
        self.probed: set[Probe] = set()
        # The files in which an edit made some test fail, and those in which no edit could.
        self.loaded: set[str] = set()
        self.unloaded: set[str] = set()
        # By test, the ids of the functions that it was recorded to run.
        self.functions: dict[str, set[str]] = {}
        self._asked: dict[Mutant, set[str]] = defaultdict(set)
        self._callers: dict[CodePlace, set[str]] = defaultdict(set)
        self._passed_without_calling: dict[CodePlace, set[str]] = defaultdict(set)
        # The functions that one or another of some tests ran, where the record does not say which.
        self._run_together: dict[frozenset[str], set[str]] = {}
        self._hides_call = cache(self._read_for_hidden_call)
        self._reachers = cache(self._find_reachers)
        self.take_in_baseline()

    def take_in_baseline(self) -> None:
        """Call this again when the baseline has gained tests. Only those that pass meet a mutant."""
        self.tests, self.failing = frozenset(self.baseline.passing), frozenset(self.baseline.failing)
        self._reachers.cache_clear()
        added = {test: own for test, own in self.baseline.executed.items() if test not in self.functions}
        for test, executed in added.items():
            self.functions[test] = {function.id for function in executed.functions(self._written.sources)}
            if executed.grain != "test":
                self._run_together[frozenset(recorded_with(added, test))] = self.functions[test]
            for function in self.functions[test] if executed.grain == "test" else ():
                self._note_caller(CodePlace.named(function), test)

    def add_mutant(
        self, mutant: Mutant, asked: Iterable[str], responses: Mapping[str, Response], is_warm: bool
    ) -> None:
        """Take in how some tests responded to a mutant."""
        self._asked[mutant].update(asked)
        self.responses.setdefault(mutant, {}).update(responses)
        self.catchers.update(test for test, response in responses.items() if response in FAILED_ASSERTIONS)
        self._note_failures(CodePlace.of(mutant), responses)
        if is_warm:
            self.unconfirmed.add(mutant)

    def forget_warm_passes(self) -> None:
        """A fresh process has contradicted a warm one, so what passed there must be tried again."""
        while self.unconfirmed:
            mutant = self.unconfirmed.pop()
            failures: dict[str, Response] = {
                test: own for test, own in self.responses[mutant].items() if own != "passed"
            }
            self.responses[mutant], self._asked[mutant] = failures, set(failures)

    def add_undoing(self, responses: Mapping[str, Response]) -> None:
        """Take in how the tests responded to the code as it was."""
        self.undoing_responses = responses
        if self.undoing and len(self.undoing.edits) == 1:
            self._note_failures(CodePlace(min(self.undoing.edits), ""), responses)

    def add_probe(self, probe: Probe, responses: Mapping[str, Response]) -> None:
        """Take in which tests noticed a probe."""
        self.probed.add(probe)
        self._note_failures(probe.place, responses)
        passed = {test for test, response in responses.items() if response == "passed"}
        if probe.place.function:
            self._callers[probe.place] |= {test for test in passed if self._hides_call(test, probe.place)}
            self._passed_without_calling[probe.place] |= passed - self._callers[probe.place]
        elif passed and probe.place.path not in self.loaded:
            self.unloaded.add(probe.place.path)

    def may_reach(self, mutant: Mutant, tests: Set[str]) -> set[str]:
        """Those of the tests that are not known to miss the mutant."""
        if mutant.path in self.unloaded:
            return set()
        return (self._reachers(mutant) & tests) - self._passed_without_calling[CodePlace.of(mutant)]

    def yet_to_meet(self, mutant: Mutant, tests: Set[str]) -> set[str]:
        return self.may_reach(mutant, tests) - self._asked[mutant]

    def outcome(self, mutant: Mutant, tests: Set[str]) -> MutantOutcome:
        """What these tests, taken together, made of a mutant."""
        responses = self._responses_of(mutant, tests)
        if not responses.isdisjoint(FAILED_ASSERTIONS):
            return "caught"
        if responses - {"passed"}:
            return "timeout" if "timeout" in responses else "crashed"
        is_believed = self._is_passed(mutant, tests) and mutant.path in self.loaded
        return "survived" if is_believed and self._is_reached(mutant, tests) else "not_run"

    def closest_test(self, mutant: Mutant) -> str:
        """Of the tests that met it and call its function, the one that runs the least other code."""
        callers = self._callers[CodePlace.of(mutant)]
        return min(
            self.responses[mutant],
            key=lambda test: (test not in callers, len(self.functions.get(test, ())), test),
        )

    def has_failed(self, mutant: Mutant, tests: Set[str]) -> bool:
        return bool(self._responses_of(mutant, tests) - {"passed"})

    def needed_probe(self, mutant: Mutant, tests: Set[str]) -> Probe | None:
        """The probe that would let a mutant which these tests pass be called a survivor."""
        if not self._is_passed(mutant, tests):
            return None
        if self._is_reached(mutant, tests):
            probe = None if mutant.path in self.loaded else Probe(CodePlace(mutant.path, ""))
        else:
            probe = Probe(CodePlace.of(mutant)) if mutant.function else None
        return None if probe in self.probed else probe

    def misses(self, place: CodePlace, tests: Set[str]) -> bool:
        """Whether the tests were seen to pass while a function failed on every call."""
        return Probe(place) in self.probed and all(
            test in self._passed_without_calling[place] or self._hides_call(test, place) for test in tests
        )

    def is_in_use(self, path: str) -> bool:
        """Whether the tests were seen to load or read this very file, and not some build of it."""
        return path in self.loaded or path in self.baseline.loaded

    @property
    def red(self) -> set[str]:
        """The tests that ran the code as it was, and failed an assertion on a real value or timed out."""
        return self._failed_on_old_code("assertion", "timeout")

    @property
    def met_old_error(self) -> set[str]:
        """The tests for which the old code itself raised an error."""
        return self._failed_on_old_code("error")

    @property
    def stopped_early(self) -> set[str]:
        """The tests that got no value from the old code, or fell over the one that they got."""
        return self._failed_on_old_code("no_value", "crash")

    def code_run_by(self, test: str) -> set[str]:
        """The functions and files on which a test's evidence rests."""
        places = {str(CodePlace.of(mutant)) for mutant, own in self.responses.items() if test in own}
        places |= self.functions.get(test, self.undoing.functions if self.undoing else set())
        return places if len(places) <= _MOST_FUNCTIONS else {place.partition("::")[0] for place in places}

    def _failed_on_old_code(self, *ways: Response) -> set[str]:
        if self.undoing is None:
            return set()
        stubs, changed = self.undoing.former_stubs, self.undoing.functions
        return {
            test
            for test, response in (self.undoing_responses or {}).items()
            if response in ways
            and stubs.isdisjoint(self.functions.get(test, stubs))
            # A test that runs no function has only read the source.
            and (self.functions.get(test, True) or not changed)
        }

    def _responses_of(self, mutant: Mutant, tests: Set[str]) -> set[Response]:
        return {response for test, response in self.responses.get(mutant, {}).items() if test in tests}

    def _is_passed(self, mutant: Mutant, tests: Set[str]) -> bool:
        """A test that already fails could not be asked, and may be the very one that rejects the mutant."""
        if self._responses_of(mutant, tests) != {"passed"} or self.yet_to_meet(mutant, tests):
            return False
        return not any(self._may_run(test, mutant) for test in self.failing & tests)

    def _find_reachers(self, mutant: Mutant) -> set[str]:
        return {test for test in self.tests if self._may_run(test, mutant) or self._mocks(test, mutant)}

    def _may_run(self, test: str, mutant: Mutant) -> bool:
        """A recorder sees nothing of another language, or of a process that starts in a bare environment."""
        executed, at_import = self.baseline.executed.get(test), self.baseline.at_import
        if executed is None or mutant.path not in self.baseline.loaded or not mutant.function:
            return True
        if not (_calls(executed, mutant) or _calls(at_import, mutant)):
            return False
        lines = (executed.lines.get(mutant.path, ()), at_import.lines.get(mutant.path, ()))
        return any(line in own for line in mutant.statement_lines for own in lines)

    def _is_reached(self, mutant: Mutant, tests: Set[str]) -> bool:
        """Code outside any function is reached by whoever calls into its file, or names it."""
        if not mutant.function and (tests >= self.tests or self._import(tests, mutant.path)):
            return True
        if not tests.isdisjoint(self._callers[CodePlace.of(mutant)]):
            return True
        place = str(CodePlace.of(mutant))
        if any(
            place in functions and together <= tests for together, functions in self._run_together.items()
        ):
            return True
        return any(self._mocks(test, mutant) for test in tests & self.tests)

    def _import(self, tests: Set[str], path: str) -> bool:
        found = filter(None, map(self._written.find, tests))
        return any(module_name(path) in imported_names(test.file, test.source) for test in found)

    def _mocks(self, test: str, mutant: Mutant) -> bool:
        """Whether a test calls the function by name, and yet does not run it."""
        executed = self.baseline.executed.get(test)
        if executed is None or mutant.path not in self.baseline.loaded or _calls(executed, mutant):
            return False
        return self._hides_call(test, CodePlace.of(mutant))

    def _read_for_hidden_call(self, test: str, place: CodePlace) -> bool:
        """Whether a test that seems to miss a function calls it, behind a mock or a `catch`."""
        found, module = self._written.find(test), module_name(place.path)
        callees = {call.callee for call in found.calls} if found else set()
        if found is None or callees.isdisjoint((place.function, f"{module}.{place.function}")):
            return False
        # With neither of them, it may be calling a stale build.
        return self._import({test}, place.path) and bool(_MAY_HIDE_A_CALL.search(found.source.text))

    def _note_failures(self, place: CodePlace, responses: Mapping[str, Response]) -> None:
        for test, response in responses.items():
            # A timeout may be the machine's doing, and is laid on every test of its run.
            if response not in ("passed", "timeout"):
                self.loaded.add(place.path)
                if response != "unloaded" and place.function:
                    self._note_caller(place, test)

    def _note_caller(self, place: CodePlace, test: str) -> None:
        self._callers[place].add(test)
        self._callers[CodePlace(place.path, "")].add(test)


def _calls(executed: Executed, mutant: Mutant) -> bool:
    return any(line in mutant.function_lines for line in executed.called.get(mutant.path, ()))
