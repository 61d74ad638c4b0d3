"""Keep what a run of mutants showed, bound to the tests and the code that it was measured on."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from vcsdd.codebase.fingerprint import SOURCE_DIGITS
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.evidence import LIKENESS_DIGITS, EvidenceRecords, Measurement, MutantEvidence, Survivor
from vcsdd.pipeline.mutation import MutationResult

# The record is committed, so it keeps no more survivors than a reviewer would read.
_MOST_SURVIVORS = 30


def record_mutants(
    records: EvidenceRecords, result: MutationResult, inputs: str, written: WrittenTests
) -> None:
    """Take a result into the records. `written` has the files as they were read before the run."""
    tried = [mutant for mutant in result.mutants if mutant.outcome != "not_run"]
    groups = (result.uncited, *result.requirements.values())
    hollow = [judged for judged in groups if judged.verdict == "hollow"]
    hollow_tests = {test for judged in hollow for test in judged.tests}
    for test in {test for judged in (result.change, *groups) for test in judged.tests} if tried else ():
        level: Literal["mutants", "hollow", "passes"] = (
            "hollow" if test in hollow_tests else "mutants" if test in result.catchers else "passes"
        )
        if level != "passes" or test in records.tests:
            code = _digests(result.met.get(test, ()), written.sources)
            record = records.record(test)
            record.mutants = MutantEvidence(level, written_digest(written, test), code)
            # The result asks for its hollow tests to be rewritten, so the next gate must allow that.
            record.is_rewritable |= level == "hollow"
    survivors = dict.fromkeys(
        [*(mutant for judged in hollow for mutant in judged.survivors), *result.survivors]
    )
    verdicts = {"": result.change, **result.requirements}
    records.measurement = Measurement(
        inputs,
        _digests({mutant.location.rpartition(":")[0] for mutant in tried}, written.sources),
        dict(Counter(mutant.outcome for mutant in tried)),
        [
            Survivor(
                mutant,
                tuple(test for judged in hollow if mutant in judged.survivors for test in judged.tests),
            )
            for mutant in list(survivors)[:_MOST_SURVIVORS]
        ],
        {
            name: judged.reason
            for name, judged in verdicts.items()
            if judged.verdict == "unmeasured" and (judged.tests or not name)
        },
        result.functions,
    )


def written_digest(written: WrittenTests, test_id: str) -> str:
    """A test that is not written out, such as an inherited one, is known by its whole file."""
    test = written.find(test_id)
    return (test.digest if test else written.sources.source(test_id.partition("::")[0]).digest())[
        :LIKENESS_DIGITS
    ]


def is_unchanged(code: dict[str, str], sources: ProjectSources) -> bool:
    """Whether the functions and files still have these digests."""
    return _digests(code, sources) == code


def _digests(places: Iterable[str], sources: ProjectSources) -> dict[str, str]:
    """The digest without layout of each function, or of each file without its tests."""
    digests = {}
    for place in sorted(places):
        source, function = sources.source(place.partition("::")[0]), sources.function(place)
        digests[place] = (
            source.digest(function.definition) if function else source.digest(without=source.tests)
        )[:SOURCE_DIGITS]
    return digests
