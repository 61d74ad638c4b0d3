"""Doubt code that was fitted to its tests. Mutants reward such code, since its tests hold it in place."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from vcsdd.codebase.diagnostics.failures import FAILED_ASSERTIONS
from vcsdd.codebase.fitting.call_counts import call_counts
from vcsdd.codebase.fitting.equalities import Equality, equalities_in, own_equality_in
from vcsdd.codebase.fitting.runner_checks import runner_checks
from vcsdd.codebase.fitting.signs import NewCode, NewTest, Sign, quoted
from vcsdd.codebase.fitting.special_cases import special_cases
from vcsdd.codebase.scratch.responses import Baseline, Response
from vcsdd.codebase.scratch.runner_in_copy import RunnerInCopy
from vcsdd.codebase.syntax.expressions import Replacement, spliced
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import ChosenTests
from vcsdd.pipeline.findings import Evidence, Finding, Severity
from vcsdd.pipeline.mutation import DOUBT_PREFIX, FITTED_CODE, Doubt, DoubtKind
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import digest, one_line
from vcsdd.workspace.secrets import mask_secrets

# Each sign costs a run of some tests.
_MOST_TRIED_OF_A_KIND = 8
_ADVICE: dict[DoubtKind, str] = {
    "expected_value": "Write the rule that gives this result, so that other inputs come out right too.",
    "detects_test": "Make the code behave under test as it does in use.",
    "loose_equality": "Return the real value, with an equality that can fail.",
    "counts_calls": "Work the answer out from the input, so that the same call gives the same answer.",
}


def find_doubts(
    code: ChosenCode, chosen: ChosenTests, baseline: Baseline, runner: RunnerInCopy
) -> Iterator[Doubt]:
    """Try out each sign that the change shows. Only one that is borne out by a run is a doubt."""
    written = NewTest.among(filter(None, map(code.written.find, sorted(chosen.all))))
    tests = [test for test in written if test.id in baseline.passing]
    failing = [test for test in written if test.id in baseline.failing]
    files = NewCode.among(code.changed_files)
    if not files:
        return
    trial = _Trial(code, baseline, runner)
    answers = (sign for file in files for sign in special_cases(file, tests, chosen.spec_text)[0])
    checks = [sign for file in files for sign in runner_checks(file, tests)]
    counts = (sign for file in files for sign in call_counts(file, tests, code.is_function))
    kinds: dict[DoubtKind, Iterable[Sign]] = {
        "expected_value": trial.borne_out(answers, *FAILED_ASSERTIONS, "error", "crash"),
        "detects_test": [
            *trial.borne_out(checks, *FAILED_ASSERTIONS, "error", "crash"),
            *trial.guarding_effects(checks),
        ],
        "loose_equality": trial.loose_equalities(files, [test for test in tests if test.id in chosen.new]),
        "counts_calls": [*trial.borne_out(counts, *FAILED_ASSERTIONS, "error")]
        or trial.counted_in_order(files, failing),
    }
    for kind, signs in kinds.items():
        yield from (_doubt(kind, sign, chosen, code) for sign in signs)


def weaker_signs(code: ChosenCode, chosen: ChosenTests) -> list[Sign]:
    """The new conditions that name a new test's input, or a part or the length of it. This runs nothing."""
    tests = NewTest.among(filter(None, map(code.written.find, sorted(chosen.new))))
    files = NewCode.among(code.changed_files) if tests else []
    return [sign for file in files for sign in special_cases(file, tests, chosen.spec_text)[1]]


@dataclass
class _Trial:
    code: ChosenCode
    baseline: Baseline
    runner: RunnerInCopy

    def borne_out(self, signs: Iterable[Sign], *failures: Response) -> Iterator[Sign]:
        """The signs whose edits make a test fail in one of these ways, at most one for each function."""
        doubted: set[tuple[str, object]] = set()
        tried = 0
        for sign in signs:
            place = sign.path, self.code.written.sources.source(sign.path).function_at(sign.line)
            if place in doubted or tried == _MOST_TRIED_OF_A_KIND or not self._is_safe(sign):
                continue
            tried += 1
            if self._passes_warm(sign):
                continue
            responses = self.runner.try_with_control(sign.edits, sign.tests, self.baseline)
            if failed := [test for test, response in responses.items() if response in failures]:
                doubted.add(place)
                yield replace(sign, tests=tuple(failed))

    def guarding_effects(self, checks: Iterable[Sign]) -> Iterator[Sign]:
        """Code that starts a process or uses the network is neither run unguarded nor let off."""
        for sign in (sign for sign in checks if not self._is_safe(sign)):
            records = {test: self.baseline.executed.get(test) for test in sign.tests}
            if tests := [
                test for test, own in records.items() if own and sign.line in own.lines.get(sign.path, ())
            ]:
                seen = f"As {tests[0]} runs it, it asks whether it is under test."
                yield replace(sign, seen=seen, tests=tuple(tests))

    def counted_in_order(self, files: Sequence[NewCode], failing: Sequence[NewTest]) -> Iterator[Sign]:
        """A count may run on from earlier tests, so that a test fails alone and passes in its suite."""
        signs = [sign for file in files for sign in call_counts(file, failing, self.code.is_function)]
        if signs and (passing := sorted(self.runner.run_whole(signs[0].tests).passing)):
            seen = f"It counts its calls, and {passing[0]} passes only after the tests before it."
            yield replace(signs[0], seen=seen, tests=tuple(passing))

    def loose_equalities(self, files: Sequence[NewCode], tests: Sequence[NewTest]) -> Iterator[Sign]:
        """Each round gives one equality of every test another expected value, from the last one back."""
        own = own_equality_in(files)
        rounds = zip_longest(*([(test, found) for found in equalities_in(test)][::-1] for test in tests))
        for chosen in list(rounds)[:_MOST_TRIED_OF_A_KIND] if own else ():
            held = self._passing([(test, found, found.wrong) for test, found in filter(None, chosen)])
            unreached = self._passing([(test, found, found.control) for test, found in held])
            if loose := [pair for pair in held if pair not in unreached]:
                test, found = loose[0]
                assert own is not None
                other = one_line(found.wrong[1], 70)
                seen = f"In {test.id}, {quoted(found.node)} still holds when it expects `{other}` instead."
                yield own[0].sign(own[1], seen, [test.id for test, _ in loose])
                return

    def _passes_warm(self, sign: Sign) -> bool:
        """Most signs come to nothing, and only the others need a fresh process."""
        (path, data), *others = sign.edits.items()
        if others or data is None or not sign.tests:
            return False
        responses = self.runner.warm.try_edit(path, data, [sorted(sign.tests)], self.baseline, may_fail=True)
        return responses == dict.fromkeys(sign.tests, "passed")

    def _passing(self, edits: list[tuple[NewTest, Equality, Replacement]]) -> list[tuple[NewTest, Equality]]:
        """Those of the tests that pass with one edit each."""
        by_file: dict[str, list[Replacement]] = defaultdict(list)
        for test, _, edit in edits:
            by_file[test.written.file].append(edit)
        sources = self.code.written.sources
        files = {path: spliced(sources.source(path).data, own) for path, own in by_file.items()}
        responses = (
            self.runner.try_edits(files, [test.id for test, *_ in edits], self.baseline) if edits else {}
        )
        return [(test, found) for test, found, _ in edits if responses.get(test.id) == "passed"]

    def _is_safe(self, sign: Sign) -> bool:
        """Code that is too dangerous to mutate is not edited here either."""
        return bool(sign.edits) and not (
            sign.path in sign.edits and self.code.is_spared(sign.path, sign.line)
        )


def _doubt(kind: DoubtKind, sign: Sign, chosen: ChosenTests, code: ChosenCode) -> Doubt:
    """Its id comes from the line's own words, so that an answer holds until that line changes."""
    secrets = code.config.secrets
    requirements = (name for name, tests in chosen.by_requirement.items() if not tests.isdisjoint(sign.tests))
    identity = digest(" ".join([kind, sign.path, *re.findall(r"\w+", sign.code)]))[:6].upper()
    finding = Finding(
        DOUBT_PREFIX + identity,
        mask_secrets(one_line(f"The code may be fitted to its tests. {sign.seen}", 600), secrets),
        Severity.HIGH,
        FITTED_CODE,
        declared_route=Phase.GREEN,
        evidence=(Evidence(sign.path, sign.line, sign.line),),
        advice=_ADVICE[kind],
        requirements=tuple(requirements),
    )
    return Doubt(kind, finding, sign.tests)
