"""Keep the last run of mutants, bound to the code and the tests that it was measured on."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.codebase.fingerprint import SOURCE_DIGITS
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.features.target import Target
from vcsdd.pipeline.mutation import MutationResult, MutationVerdict, TestsVerdict, TriedMutant
from vcsdd.pipeline.text import digest
from vcsdd.referee.editing import editing
from vcsdd.workspace.files import read_bytes

_IN_FEATURE = "evidence/mutants.json"
_OUTDATED = "The tests or the code have changed since the mutants were run."


class _StoredVerdict(BaseModel):
    """Tests and survivors are given by their places in the record's own lists."""

    model_config = ConfigDict(defer_build=True)

    verdict: MutationVerdict
    reason: str
    tests: list[int]
    survivors: list[int]


class MutationRecord(BaseModel):
    """A result as it is stored. `inputs` is a digest of everything that could change it."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1]
    inputs: str
    # Digests that ignore layout: of each test, and of each mutated file and test file without its tests.
    tests: dict[str, str]
    files: dict[str, str]
    catchers: list[int]
    change: _StoredVerdict
    uncited: _StoredVerdict
    requirements: dict[str, _StoredVerdict]
    mutants: list[TriedMutant]
    functions: dict[str, list[str]]

    @classmethod
    def of(cls, result: MutationResult, inputs: str, written: WrittenTests) -> Self:
        """Bind a result to the files as `written` read them."""
        verdicts = (result.change, result.uncited, *result.requirements.values())
        tests = sorted({test for judged in verdicts for test in judged.tests})
        places = {test: place for place, test in enumerate(tests)}
        # Only those that were run are kept, since a large change has thousands.
        mutants = [mutant for mutant in result.mutants if mutant.outcome != "not_run"]
        files = {*map(_file_of, tests), *(mutant.location.rpartition(":")[0] for mutant in mutants)}

        def stored(judged: TestsVerdict) -> _StoredVerdict:
            return _StoredVerdict(
                verdict=judged.verdict,
                reason=judged.reason,
                tests=[places[test] for test in judged.tests],
                survivors=[mutants.index(mutant) for mutant in judged.survivors],
            )

        return cls(
            version=1,
            inputs=inputs,
            tests={test: _test_digest(written, test) for test in tests},
            files={file: _file_digest(written, file) for file in sorted(files)},
            catchers=sorted(places[test] for test in result.catchers),
            change=stored(result.change),
            uncited=stored(result.uncited),
            requirements={name: stored(judged) for name, judged in result.requirements.items()},
            mutants=mutants,
            functions=result.functions,
        )

    def standing(self, feature: str, written: WrittenTests) -> MutationResult:
        """The result, less whatever an edit has since put in doubt."""
        tests = list(self.tests)
        unedited = {test for test in tests if _test_digest(written, test) == self.tests[test]}
        changed = {file for file, then in self.files.items() if _file_digest(written, file) != then}
        catchers = unedited.intersection(tests[place] for place in self.catchers)

        def are_unchanged(mutants: Iterable[TriedMutant]) -> bool:
            return changed.isdisjoint(mutant.location.rpartition(":")[0] for mutant in mutants)

        def restored(stored: _StoredVerdict) -> TestsVerdict:
            own = tuple(tests[place] for place in stored.tests)
            survivors = tuple(self.mutants[place] for place in stored.survivors)
            judged = TestsVerdict(stored.verdict, stored.reason, own, survivors)
            if (
                unedited.issuperset(own)
                and changed.isdisjoint(map(_file_of, own))
                and are_unchanged(survivors)
            ):
                return judged
            if stored.verdict == "caught" and catchers.intersection(own):
                return replace(judged, survivors=())
            return TestsVerdict("unmeasured", _OUTDATED, own)

        return MutationResult(
            feature,
            restored(self.change),
            {name: restored(stored) for name, stored in self.requirements.items()},
            restored(self.uncited),
            tuple(mutant for mutant in self.mutants if are_unchanged([mutant])),
            frozenset(catchers),
            self.functions,
        )


def latest_mutation(target: Target, written: WrittenTests | None = None) -> MutationResult | None:
    """What still stands of the last run of mutants. It is None if there was none, or they are turned off.

    A catch stands until its test is edited. `hollow` also lapses when the mutated code or a helper in the
    test's file changes. Tests that were linked later are not among a verdict's `tests`.
    """
    record = read_record(target) if target.workspace.config.mutation.enabled else None
    return record.standing(target.name, written or WrittenTests(target.workspace)) if record else None


def read_record(target: Target) -> MutationRecord | None:
    """The stored record. One that vcsdd did not write is never read, and the next run replaces it."""
    path = _path(target)
    if not path.is_file():
        return None
    data = read_bytes(path)
    if target.feature and _has_ledger(target) and target.feature.ledger.logs.get(_IN_FEATURE) != digest(data):
        return None
    try:
        return MutationRecord.model_validate_json(data)
    except ValidationError:
        return None


def save_record(target: Target, record: MutationRecord) -> None:
    """Store the record among a feature's evidence, with its digest in the ledger, or else in the cache."""
    data = record.model_dump_json(exclude_defaults=True).encode() + b"\n"
    if not _has_ledger(target):
        with target.workspace.transaction() as transaction:
            transaction.write(_path(target), data)
        return
    with editing(target) as (transaction, loaded):
        transaction.write(_path(target), data)
        loaded.ledger.logs[_IN_FEATURE] = digest(data)
        # The result asks for its hollow tests to be rewritten, so the next gate must allow that.
        if last := loaded.ledger.expectations:
            verdicts, tests = (record.uncited, *record.requirements.values()), list(record.tests)
            hollow = [
                tests[place] for judged in verdicts if judged.verdict == "hollow" for place in judged.tests
            ]
            last.hollow = sorted({*last.hollow, *hollow})


def _has_ledger(target: Target) -> bool:
    return target.feature is not None and target.feature.has_own_records


def _path(target: Target) -> Path:
    if _has_ledger(target):
        return target.workspace.feature_folder(target.name) / _IN_FEATURE
    return target.workspace.folder / "cache" / "mutants" / f"{target.name}.json"


def _file_of(test_id: str) -> str:
    return test_id.partition("::")[0]


def _test_digest(written: WrittenTests, test_id: str) -> str:
    """A test that is not written out, such as an inherited one, is known by its whole file."""
    test = written.find(test_id)
    return (test.digest if test else written.sources.source(_file_of(test_id)).digest())[:SOURCE_DIGITS]


def _file_digest(written: WrittenTests, file: str) -> str:
    source = written.sources.source(file)
    return source.digest(without=source.tests)[:SOURCE_DIGITS]
