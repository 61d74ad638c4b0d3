"""Choose, for each requirement, the few functions that are most particular to its tests."""

from collections import Counter
from collections.abc import Collection, Mapping

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.sources import Function
from vcsdd.codebase.written_tests import WrittenTests

MOST_FUNCTIONS = 3


def particular_functions(
    by_test: Mapping[str, Executed],
    tests_by_requirement: Mapping[str, Collection[str]],
    written: WrittenTests,
    changed: Collection[str] = (),
) -> dict[str, list[str]]:
    """The ids of each requirement's functions, best first. `changed` has those that the feature changed.

    A function comes first when few other tests execute it. Among equals, it counts that the feature changed
    it, then that more of the requirement's tests execute it, and then that they call it by name.
    """
    executed = {test: ran.functions(written.sources) for test, ran in by_test.items()}
    everyone = Counter(function for functions in executed.values() for function in functions)

    def best(tests: set[str]) -> list[str]:
        own = [test for test in sorted(tests) if test in executed and recorded_with(by_test, test) <= tests]
        users = Counter(function for test in own for function in executed[test])
        named = written.called_names(own)

        def rank(function: Function) -> tuple[int, bool, int, bool]:
            others = everyone[function] - users[function]
            is_named = function.definition.name in named
            return others, function.id not in changed, -users[function], not is_named

        return list(dict.fromkeys(function.id for function in sorted(users, key=rank)))[:MOST_FUNCTIONS]

    chosen = {requirement: best(set(tests)) for requirement, tests in tests_by_requirement.items()}
    return {requirement: functions for requirement, functions in chosen.items() if functions}


def recorded_with(by_test: Mapping[str, Executed], test: str) -> set[str]:
    """The tests whose work was recorded together with this one's."""
    grain, file = by_test[test].grain, test.partition("::")[0]
    if grain == "test":
        return {test}
    return {other for other in by_test if grain == "run" or other.startswith(f"{file}::")}
