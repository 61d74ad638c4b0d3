"""The latest real outcome of each check and test, with the requirements as they stood when it ran."""

import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from vcsdd.codebase.test_results import TestCase
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.seen_tests import Likeness
from vcsdd.specs.folder import Spec
from vcsdd.workspace.digest_sets import pack_digests, unpack_digests
from vcsdd.workspace.files import encode_like, parse_json, read_bytes, shown
from vcsdd.workspace.settings import validated
from vcsdd.workspace.transaction import MAX_RECORD_BYTES, Transaction

FORMAT_VERSION = 2

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class CheckOutcome:
    """`digests` maps each requirement of the spec to its digest at the run. An early pass has none."""

    id: str
    name: str
    passed: bool
    required: bool
    tags: tuple[str, ...]
    requirements: tuple[str, ...]
    digests: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TestOutcome:
    """`check` is the check that last ran it, or None for a run of `tests.command`."""

    id: str
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    file: str | None
    is_load_error: bool
    check: str | None
    digests: Mapping[str, str] = field(default_factory=dict)


_Outcome = TypeVar("_Outcome", CheckOutcome, TestOutcome)


@dataclass(frozen=True, slots=True)
class TestedWording:
    """The text of a requirement that its tests and checks were written for, and how they then stood."""

    words: str
    # Of that text, and of the later ones that say the same or were confirmed.
    digests: list[str]
    verifiers: dict[str, Likeness]


@dataclass(frozen=True)
class Results:
    """Each by id."""

    checks: dict[str, CheckOutcome] = field(default_factory=dict)
    tests: dict[str, TestOutcome] = field(default_factory=dict)
    wordings: dict[str, TestedWording] = field(default_factory=dict)
    # The digests of all the project's tests, at the last run with no changed requirement left unanswered.
    old_tests: frozenset[str] = frozenset()


class _Run(BaseModel):
    """The outcomes from one state of the spec, whose digests are then written only once."""

    model_config = ConfigDict(defer_build=True)

    digests: dict[str, str]
    checks: list[CheckOutcome]
    tests: list[TestOutcome]


def _unpacked(written: object) -> frozenset[str]:
    return unpack_digests(str(written))


class _Saved(BaseModel):
    model_config = ConfigDict(defer_build=True)

    runs: list[_Run]
    wordings: dict[str, TestedWording] = {}
    packed_old_tests: Annotated[frozenset[str], BeforeValidator(_unpacked)] = frozenset()


class _NewerFormatError(InputError):
    pass


def has_passed(outcome: CheckOutcome | TestOutcome) -> bool:
    """Whether a check or a test passed."""
    return outcome.passed if isinstance(outcome, CheckOutcome) else outcome.outcome == "passed"


def latest_results(target: Target) -> Results:
    """Load the last recorded outcome of each check and test."""
    path = target.results_path
    return _parsed(read_bytes(path, MAX_RECORD_BYTES), path, target) if path.exists() else Results()


def readable_results(target: Target) -> Results:
    """The same, but with nothing from a damaged file, for a command whose own run is about to mend it."""
    try:
        return latest_results(target)
    except _NewerFormatError:
        raise
    except InputError:
        return Results()


def results_after(
    transaction: Transaction,
    target: Target,
    report: VerifyReport | None,
    tests: Sequence[TestCase] | None,
    is_early: bool,
) -> Results:
    """Take in what ran; `tests` is the whole suite. The rest keeps its outcome for as long as it exists.

    A run `is_early` when the code is yet to be written. Its tests may predate the requirements, so its
    new failures count but its passes verify nothing new.
    """
    path = target.results_path
    earlier = _recovered(transaction.read(path), path, target)
    requirements = Spec.of(target).requirements if target.spec_dir.is_dir() else ()
    digests = {requirement.id: requirement.digest for requirement in requirements}
    ran = report.results if report else ()
    checks = {
        result.id: CheckOutcome(
            result.id, result.name, result.passed, result.required, result.tags, result.requirements, digests
        )
        for result in ran
    }
    declared = {check.id for check in load_checks(target.spec_dir) or ()}
    # The tests in a report from elsewhere belong to no check of ours.
    listed = [(result.id if result.id in declared else None, case) for result in ran for case in result.tests]
    fresh: dict[str, TestOutcome] = {}
    for check, case in [*listed, *((None, case) for case in tests or ())]:
        if case.id not in fresh or fresh[case.id].outcome == "skipped" or case.outcome == "failed":
            fresh[case.id] = TestOutcome(
                case.id, case.name, case.outcome, case.file, case.is_load_error, check, digests
            )
    if is_early:
        checks, fresh = (
            _vouching_for_nothing_new(checks, earlier.checks),
            _vouching_for_nothing_new(fresh, earlier.tests),
        )
    kept_checks = {name: outcome for name, outcome in earlier.checks.items() if name in declared}
    standing = (kept_checks.keys() - checks.keys()) | ({None} if tests is None else set())
    unrun = [test for test in earlier.tests.values() if test.id not in fresh and test.check in standing]
    kept_tests = _still_written(unrun, WrittenTests(target.workspace), fresh)
    return Results(kept_checks | checks, kept_tests | fresh, earlier.wordings, earlier.old_tests)


def write_results(transaction: Transaction, target: Target, results: Results) -> None:
    """Stage the results in place of those that are saved."""
    path = target.results_path
    transaction.write(path, encode_like(_document(results), transaction.read(path)))


def _vouching_for_nothing_new(
    fresh: dict[str, _Outcome], earlier: dict[str, _Outcome]
) -> dict[str, _Outcome]:
    """An outcome that repeats the one before it keeps that one's digests, and a new pass has none."""
    nothing: dict[str, str] = {}

    def digests(name: str, outcome: _Outcome) -> Mapping[str, str]:
        before = earlier.get(name)
        if has_passed(outcome):
            return before.digests if before and has_passed(before) else nothing
        is_repeat = before and replace(before, digests=outcome.digests) == outcome
        return before.digests if before and is_repeat else outcome.digests

    return {name: replace(outcome, digests=digests(name, outcome)) for name, outcome in fresh.items()}


def _still_written(
    tests: list[TestOutcome], written: WrittenTests, fresh: Mapping[str, TestOutcome]
) -> dict[str, TestOutcome]:
    """A test that was renamed or deleted never runs again, and its last outcome must not stand for ever."""
    from vcsdd.codebase.changing_ids import ChangingIds
    from vcsdd.codebase.reported_tests import ReportedTests

    files_run = {test.file for test in fresh.values()}
    replaced = ChangingIds(written, list(fresh.values())).since(test.id for test in tests)
    reported = ReportedTests(written, tests)

    def stands(test: TestOutcome) -> bool:
        if test.is_load_error:
            return test.file not in files_run if test.file else not fresh
        return reported.may_be_written(test)

    return {test.id: test for test in tests if test.id not in replaced and stands(test)}


def _document(results: Results) -> str:
    """JSON with one outcome on each line, so that a diff shows just the tests that changed."""
    runs: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"checks": [], "tests": []})
    # Thousands of outcomes share each table of digests.
    written: dict[int, str] = {}
    tables: dict[str, Mapping[str, CheckOutcome | TestOutcome]] = {
        "checks": results.checks,
        "tests": results.tests,
    }
    for kind, table in tables.items():
        for _, outcome in sorted(table.items()):
            facts = {member.name: getattr(outcome, member.name) for member in fields(outcome)}
            digests = facts.pop("digests")
            if id(digests) not in written:
                written[id(digests)] = json.dumps(digests, sort_keys=True, indent=0)
            runs[written[id(digests)]][kind].append(json.dumps(facts))
    listed = [
        f'{{"digests": {digests},\n"checks": {_array(run["checks"])},\n"tests": {_array(run["tests"])}}}'
        for digests, run in sorted(runs.items())
    ]
    wordings = ",".join(
        f"\n{json.dumps(name)}: {json.dumps(asdict(tested), sort_keys=True)}"
        for name, tested in sorted(results.wordings.items())
    )
    return (
        f'{{"version": {FORMAT_VERSION}, "runs": {_array(listed)}, "wordings": {{{wordings}\n}},\n'
        f'"packed_old_tests": "{pack_digests(results.old_tests)}"}}\n'
    )


def _array(items: list[str]) -> str:
    return "[\n" + ",\n".join(items) + "\n]" if items else "[]"


def _parsed(data: bytes, path: Path, target: Target) -> Results:
    document = parse_json(data, path)
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise _NewerFormatError(f"{shown(path)} was written by a newer vcsdd.", "Upgrade vcsdd.")
    saved = validated(_Saved, document, shown(path))
    runs = saved.runs
    if version == 1:
        from vcsdd.features.migrations.format_1 import converted_requirement_digests

        present = converted_requirement_digests(target)
        for run in runs:
            run.digests = {name: present.get(stored, stored) for name, stored in run.digests.items()}
    return Results(
        {check.id: replace(check, digests=run.digests) for run in runs for check in run.checks},
        {test.id: replace(test, digests=run.digests) for run in runs for test in run.tests},
        saved.wordings,
        saved.packed_old_tests,
    )


def _recovered(data: bytes | None, path: Path, target: Target) -> Results:
    """Running the checks is the way to mend this file, after a merge conflict for example."""
    try:
        return _parsed(data, path, target) if data else Results()
    except _NewerFormatError:
        raise
    except InputError as error:
        logger.warning("%s It is replaced with this run's results.", error.message)
        return Results()
