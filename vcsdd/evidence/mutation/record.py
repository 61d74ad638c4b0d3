"""Keep what a run of mutants showed, bound to the tests and the code that it was measured on."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from vcsdd.codebase.fingerprint import SOURCE_DIGITS
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.evidence import (
    LIKENESS_DIGITS,
    EvidenceRecords,
    Measurement,
    MutantEvidence,
    Survivor,
    TestRecord,
)
from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import Ledger, TrackedFinding
from vcsdd.pipeline.mutation import MutationResult
from vcsdd.pipeline.phases import Phase

# The record is committed, so it keeps no more survivors than a reviewer would read.
_MOST_SURVIVORS = 30


def record_mutants(
    records: EvidenceRecords, result: MutationResult, inputs: str, written: WrittenTests
) -> None:
    """Take a result into the records. `written` has the files as they were read before the run."""
    tried = [mutant for mutant in result.mutants if mutant.outcome != "not_run"]
    hollow = [
        judged for judged in (result.uncited, *result.requirements.values()) if judged.verdict == "hollow"
    ]
    hollow_tests = {test for judged in hollow for test in judged.tests}
    for test, places in result.ran.items():
        level: Literal["mutants", "hollow", "passes"] = (
            "hollow" if test in hollow_tests else "mutants" if test in result.catchers else "passes"
        )
        own_digest, code = written_digest(written, test), _digests(places, written.sources)
        earlier = records.tests.get(test, TestRecord()).mutants
        # A run stops at the first test that catches a mutant, so it takes no earlier catch away.
        if level == "passes" and earlier == MutantEvidence("mutants", own_digest, code):
            continue
        if level != "passes" or test in records.tests or test in result.red:
            record = records.record(test)
            record.mutants = MutantEvidence(level, own_digest, code)
            record.red = own_digest if test in result.red else record.red
            # The result asks for its hollow tests to be rewritten, so the next gate must allow that.
            record.is_rewritable |= level == "hollow"
    accepted = (mutant for judged in hollow for mutant in judged.survivors)
    survivors = dict.fromkeys([*accepted, *result.best_survivors])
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
        {name: len(judged.survivors) for name, judged in result.requirements.items() if judged.survivors},
        [doubt.finding for doubt in result.doubts],
    )


def track_doubts(ledger: Ledger, result: MutationResult) -> None:
    """Open a finding for each new doubt, and close those whose code has changed. An answer stands."""
    found = {doubt.finding.id: doubt.finding for doubt in result.doubts}
    for tracked in ledger.findings if result.ran else ():
        if tracked.source is not Source.DOUBT or tracked.status is Status.SUPERSEDED:
            continue
        if tracked.finding.id in found:
            tracked.finding = found.pop(tracked.finding.id)
        elif tracked.status is Status.OPEN:
            tracked.status, tracked.note = Status.SUPERSEDED, "The code has changed."
    ledger.findings += map(as_tracked_doubt, found.values())


def as_tracked_doubt(finding: Finding) -> TrackedFinding:
    """A doubt as a finding for 2b."""
    return TrackedFinding(
        Source.DOUBT, Source.DOUBT.value, finding, Phase.GREEN, "fitted code is rewritten in 2b"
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
