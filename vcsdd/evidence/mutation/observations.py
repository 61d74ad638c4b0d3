"""What the runs so far have shown: which tests load which code, and how each responded to each mutant."""

import re
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.scratch.runner_in_copy import Baseline, Response
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.mutation.chosen_code import Undoing
from vcsdd.pipeline.mutation import MutantOutcome

_MAY_HIDE_A_CALL = re.compile(r"(?i)mock|\bspyOn\b|\b(?:catch|except|rescue|recover)\b")


class CodePlace(NamedTuple):
    """A function or, where `function` is empty, the rest of its file."""

    path: str
    function: str

    @classmethod
    def of(cls, mutant: Mutant) -> "CodePlace":
        return cls(mutant.path, mutant.function)


@dataclass(frozen=True)
class Probe:
    """A run that breaks a mutant's function, or else its whole file, to see which tests notice."""

    place: CodePlace


class Observations:
    """A survivor is believed only of a test that calls its function, in a file that is seen to load."""

    def __init__(self, baseline: Baseline, undoing: Undoing | None, written: WrittenTests) -> None:
        # Only the tests that pass on the code as it is meet a mutant.
        self.tests, self.failing = frozenset(baseline.passing), frozenset(baseline.failing)
        self.every_test = self.tests | self.failing
        self.responses: dict[Mutant, Mapping[str, Response]] = {}
        self.undoing = undoing
        self.undoing_responses: Mapping[str, Response] = {}
        self.probed: set[Probe] = set()
        # The files in which an edit made some test fail, and those in which no edit could.
        self.loaded: set[str] = set()
        self.unloaded: set[str] = set()
        self._executed, self._written = baseline.executed, written
        self._hides_call = cache(self._read_for_hidden_call)
        self._at_import = baseline.record.at_import
        self._watched_files = baseline.record.loaded
        self._callers: dict[CodePlace, set[str]] = defaultdict(set)
        self._passed_without_calling: dict[CodePlace, set[str]] = defaultdict(set)
        self._functions: dict[str, set[str]] = {}
        # For each test that ran no project code: the modules that it imports and the names that it calls.
        self._imports_and_calls: dict[str, tuple[set[str], set[str]]] = {}
        for test, executed in baseline.executed.items():
            functions = executed.functions(written.sources)
            self._functions[test] = {function.id for function in functions}
            for function in functions if executed.grain == "test" else ():
                self._note_caller(CodePlace(function.file, function.definition.qualified_name), test)
            if executed.grain == "test" and not functions and (found := written.find(test)):
                called = {call.name for call in found.source.calls if found.definition.holds(call)}
                self._imports_and_calls[test] = imported_names(found.file, found.source), called

    def add_mutant(self, mutant: Mutant, responses: Mapping[str, Response]) -> None:
        """Take in how the tests responded to a mutant."""
        self.responses[mutant] = responses
        self._note_failures(CodePlace.of(mutant), responses)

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
        """Those of the tests that are not known to miss the mutant's function."""
        if mutant.path in self.unloaded:
            return set()
        candidates = (self.tests & tests) - self._passed_without_calling[CodePlace.of(mutant)]
        # A recorder sees nothing of another language, or of a process that is started in a bare environment.
        if not mutant.function or mutant.path not in self._watched_files or _calls(self._at_import, mutant):
            return set(candidates)
        return self._callers_of_stand_in(mutant, candidates) | {
            test for test in candidates if test not in self._executed or _calls(self._executed[test], mutant)
        }

    def executes(self, mutant: Mutant, tests: Set[str]) -> bool:
        """Whether the mutated line itself was seen to run."""
        records = (self._at_import, *(self._executed[test] for test in tests if test in self._executed))
        return any(mutant.line in executed.lines.get(mutant.path, ()) for executed in records)

    def outcome(self, mutant: Mutant, tests: Set[str]) -> MutantOutcome:
        """What these tests, taken together, made of a mutant."""
        responses = {response for test, response in self.responses.get(mutant, {}).items() if test in tests}
        if "assertion" in responses:
            return "caught"
        if responses - {"passed"}:
            return "timeout" if "timeout" in responses else "crashed"
        is_believed = mutant.path in self.loaded and self._is_reached(mutant, tests)
        is_believed = is_believed and not self._is_left_to_failing_test(mutant, tests)
        return "survived" if responses and is_believed else "not_run"

    def needed_probe(self, mutant: Mutant, tests: Set[str]) -> Probe | None:
        """The probe that would let a mutant which these tests pass be called a survivor."""
        has_passed = not tests.isdisjoint(self.responses.get(mutant, ()))
        if not has_passed or self.outcome(mutant, tests) != "not_run":
            return None
        if self._is_left_to_failing_test(mutant, tests):
            return None
        if self._is_reached(mutant, tests):
            probe = Probe(CodePlace(mutant.path, ""))
        elif mutant.function:
            probe = Probe(CodePlace.of(mutant))
        else:
            return None
        return None if probe in self.probed else probe

    def undoing_catchers(self) -> set[str]:
        """Any failure counts, but for failing to load, to find a name, or against a stub."""
        if self.undoing is None or self.undoing.only_removes_files:
            return set()
        stubs = self.undoing.former_stubs
        return {
            test
            for test, response in self.undoing_responses.items()
            if response in ("assertion", "crash", "timeout")
            and stubs.isdisjoint(self._functions.get(test, stubs))
        }

    def undoing_outcome(self, tests: Set[str]) -> MutantOutcome:
        """What these tests made of the code as it was."""
        responses = self._responses_to_undoing(tests)
        if self.undoing is None or not responses:
            return "not_run"
        if not tests.isdisjoint(self.undoing_catchers()):
            return "caught"
        if responses != {"passed"}:
            return "crashed"
        is_believed = any(place.path in self.loaded for place in self._changed_functions_called_by(tests))
        return "survived" if is_believed and self.failing.isdisjoint(tests) else "not_run"

    def accepts_old_code(self, tests: Set[str]) -> bool:
        """Whether these tests call a changed function, and all pass with the change undone."""
        return self._responses_to_undoing(tests) == {"passed"} and bool(
            self._changed_functions_called_by(tests)
        )

    def catchers(self) -> frozenset[str]:
        """The tests that caught any mutant."""
        responses = (pair for responses in self.responses.values() for pair in responses.items())
        return frozenset(
            {test for test, response in responses if response == "assertion"} | self.undoing_catchers()
        )

    def places_met(self) -> dict[str, set[str]]:
        """By test, the functions and files whose wrong versions it was run against."""
        met: dict[str, set[str]] = defaultdict(set)
        for mutant, responses in self.responses.items():
            for test in responses:
                met[test].add(f"{mutant.path}::{mutant.function}" if mutant.function else mutant.path)
        for test in self.undoing_responses if self.undoing else ():
            assert self.undoing is not None
            met[test] |= self.undoing.functions & self._functions.get(test, self.undoing.functions)
        return met

    def _responses_to_undoing(self, tests: Set[str]) -> set[Response]:
        return {response for test, response in self.undoing_responses.items() if test in tests}

    def _changed_functions_called_by(self, tests: Set[str]) -> list[CodePlace]:
        changed = self.undoing.functions if self.undoing else ()
        places = (
            CodePlace(path, name) for path, _, name in (function.partition("::") for function in changed)
        )
        return [place for place in places if self._callers[place] & tests]

    def _is_left_to_failing_test(self, mutant: Mutant, tests: Set[str]) -> bool:
        """A test that already fails could not be asked, and may be the very one that rejects the mutant."""
        return any(
            not mutant.function or test not in self._executed or _calls(self._executed[test], mutant)
            for test in self.failing & tests
        )

    def _is_reached(self, mutant: Mutant, tests: Set[str]) -> bool:
        """Code outside any function is reached by whoever calls into its file, and by all the tests."""
        if not mutant.function and tests >= self.tests:
            return True
        is_called = not tests.isdisjoint(self._callers[CodePlace.of(mutant)])
        return is_called or bool(self._callers_of_stand_in(mutant, tests))

    def _callers_of_stand_in(self, mutant: Mutant, tests: Set[str]) -> set[str]:
        """The tests that call the function by name and yet do not run it: they have mocked it."""
        if mutant.path not in self._watched_files:
            return set()
        module, name = module_name(mutant.path), mutant.function.rpartition(".")[2]
        place = CodePlace.of(mutant)
        missing = (test for test in tests & self._executed.keys() if not _calls(self._executed[test], mutant))
        return {test for test in missing if self._hides_call(test, place)} | {
            test
            for test, (imported, called) in self._imports_and_calls.items()
            if test in tests and module in imported and name in called
        }

    def _read_for_hidden_call(self, test: str, place: CodePlace) -> bool:
        """Whether a test that seems to miss a function calls it, behind a mock or a `catch`."""
        found, module = self._written.find(test), module_name(place.path)
        if found is None or module not in imported_names(found.file, found.source):
            return False
        callees = {call.callee for call in found.source.calls if found.definition.holds(call)}
        is_called = not callees.isdisjoint((place.function, f"{module}.{place.function}"))
        # With neither of them, it may be calling a stale build.
        return is_called and bool(_MAY_HIDE_A_CALL.search(found.source.text))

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
