"""What mutants and doubts say of a change, as the gate's problems."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from vcsdd.codebase.fitting.signs import Sign
from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.written_tests import WrittenTest, WrittenTests
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.mutation import MutationResult, TestsVerdict
from vcsdd.pipeline.text import count, some
from vcsdd.referee.gaps import Gap

_ASSERT = "Assert the exact result, so that wrong code fails."


def hollow_new_tests(
    groups: Sequence[tuple[str | None, TestsVerdict]], added: Collection[str], written: WrittenTests
) -> Iterator[Gap]:
    """`groups` are the verdicts on each requirement's tests and, under None, on those that cite nothing."""
    seen: set[str] = set()
    for requirement, judged in groups:
        tests = [test for name in judged.tests if name in added and (test := written.find(name))]
        is_empty = (
            judged.verdict == "unmeasured"
            and all(map(asserts_nothing, tests))
            and len(tests) == len(judged.tests)
        )
        names = [test.id for test in tests]
        if not (judged.verdict == "hollow" or is_empty) or seen.issuperset(names):
            continue
        seen.update(names)
        why = "They assert nothing about the code." if is_empty else judged.reason
        example = "".join(f" They accept {mutant.diff}" for mutant in judged.survivors[:1])
        problem = f"{some(names, 3)} cannot tell right from wrong. {why}"
        yield Gap(
            "hollow",
            problem,
            _ASSERT + example,
            subject=" ".join(names),
            place=_place(tests[0]),
            requirement=requirement,
        )


def hollowed_tests(tests: Sequence[WrittenTest]) -> Iterator[Gap]:
    """One gap for each file with edited tests that have lost their power."""
    for file in dict.fromkeys(test.file for test in tests):
        own = [test for test in tests if test.file == file]
        names = [test.id for test in own]
        problem = (
            f"Since the edit, {some(names, 3)} can no longer catch the wrong code that the old version did."
        )
        fix = f"Restore the assertions, and fix the code if they fail. {_ASSERT}"
        yield Gap("hollow", problem, fix, subject=" ".join(names), place=_place(own[0]))


def fitted_code(
    result: MutationResult, answered: Collection[str], weaker: Sequence[Sign], ids: Mapping[str, str]
) -> Iterator[Gap]:
    """A count of calls and a weaker sign are only pointed out. `ids` has each requirement's own id."""
    for doubt in (doubt for doubt in result.doubts if doubt.finding.id not in answered):
        finding = doubt.finding
        yield Gap(
            "fitted",
            finding.description,
            finding.advice,
            blocks=doubt.kind != "counts_calls",
            subject=finding.id,
            place=finding.evidence[0],
            requirement=next(map(ids.get, finding.requirements), None),
        )
    doubted = {doubt.finding.evidence[0].path for doubt in result.doubts}
    for sign in (sign for sign in weaker if sign.path not in doubted):
        fix = "Check that this is a rule, and no special case for the test."
        subject = f"{sign.path} {sign.code.strip()}"
        yield Gap(
            "fitted", sign.seen, fix, blocks=False, subject=subject, place=Evidence(sign.path, sign.line)
        )


def gaps_in_testing(result: MutationResult, is_whole_suite: bool) -> Iterator[Gap]:
    """The best survivors, and the changed lines that no test runs. Neither blocks."""
    for mutant in result.best_survivors:
        path, _, line = mutant.location.rpartition(":")
        diff = "  ->  ".join(mutant.versions)
        fix = f"If that is wrong, make {mutant.test} catch it."
        yield Gap(
            "survivor", diff, fix, blocks=False, subject=f"{path} {diff}", place=Evidence(path, int(line))
        )
    for path, lines in result.unrun.items() if is_whole_suite else ():
        problem = f"No test runs {count(len(lines), 'changed line')}: {some(list(map(str, lines)), 10)}."
        yield Gap(
            "unrun",
            problem,
            "Add a test that does.",
            blocks=False,
            subject=path,
            place=Evidence(path, lines[0]),
        )


def unmeasured(reason: str) -> Gap:
    """What could not be measured blocks nothing."""
    return Gap("unmeasured", reason, "Review the tests of this change by eye.", blocks=False)


def _place(test: WrittenTest) -> Evidence:
    return Evidence(test.file, test.definition.line)
