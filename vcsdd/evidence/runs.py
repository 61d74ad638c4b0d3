"""Keep the results of tests and checks, and tell whether they still speak for the files as they are."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from vcsdd.codebase.change import change_since
from vcsdd.codebase.fingerprint import fingerprint_file
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.support_files import is_loaded_unasked
from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.features.migrations.upgrade import evidence_from, old_bare_results, old_results
from vcsdd.features.openspec import archived_into
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import CheckOutcome, EvidenceRecords, Result, Run, TestRecord
from vcsdd.pipeline.ledger import FORMAT
from vcsdd.pipeline.snapshot import Snapshot, TestFile
from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import parse_json, record_bytes, shown
from vcsdd.workspace.settings import validated
from vcsdd.workspace.transaction import Transaction, now

logger = logging.getLogger(__name__)


class _LocalRecords(BaseModel):
    """`over` is a digest of the ledger's wordings, which these replace for as long as those stay the same."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[3]
    over: str = ""
    evidence: EvidenceRecords


class _NewerFormatError(InputError):
    pass


@dataclass(frozen=True)
class _Edits:
    """What has changed since a run: the code or what all tests share, and else just some tests."""

    everything: bool = False
    tests: frozenset[str] = frozenset()


class LatestResults:
    """The newest result of each test and check. One for the present content outranks any other."""

    def __init__(self, target: Target, runs: Sequence[Run]) -> None:
        self._edits_by_run = {id(run): _edits_since(target, run.content) for run in runs}
        self.runs = sorted(runs, key=lambda run: (not self._edits(run).everything, run.at))
        self.checks: dict[str, tuple[CheckOutcome, Run]] = {}
        self._tests: dict[str, tuple[Result, Run]] = {}
        # What passed before its code was written does not take the place of what passed after.
        for run in self.runs:
            for check in run.checks:
                if not (run.is_early and check.passed and self._has_passed(self.checks.get(check.id))):
                    self.checks[check.id] = check, run
            for result in run.results:
                if not (
                    run.is_early
                    and result.outcome == "passed"
                    and self._has_passed(self._tests.get(result.id))
                ):
                    self._tests[result.id] = result, run
        written, latest = target.project.tests, self._tests.values()
        self._current = ReportedTests(
            written, (result for result, run in latest if not self._edits(run).everything)
        )
        self._outdated = ReportedTests(
            written, (result for result, run in latest if self._edits(run).everything)
        )

    def of_test(self, file: str, test: str | None) -> list[Result]:
        """The cases of a test, or of a whole file."""
        return self._current.cases_of(file, test) or self._outdated.cases_of(file, test)

    def of_check(self, check_id: str) -> list[Result]:
        """The cases that a check listed when it last ran."""
        run = self.checks[check_id][1] if check_id in self.checks else None
        return [result for result in run.results if result.check == check_id] if run else []

    def run_of(self, result: Result) -> Run:
        return self._tests[result.id][1]

    def is_outdated(self, run: Run, test: str | None = None) -> bool:
        """Whether the content has changed since the run: any of it, or whatever bears on one test."""
        edits = self._edits(run)
        return edits.everything or (bool(edits.tests) if test is None else test in edits.tests)

    @property
    def failures(self) -> list[Result]:
        """The cases that fail on the content as it is."""
        failed = ((result, run) for result, run in self._tests.values() if result.outcome == "failed")
        return [result for result, run in failed if not self.is_outdated(run)]

    def _has_passed(self, earlier: tuple[CheckOutcome | Result, Run] | None) -> bool:
        if earlier is None or self._edits(earlier[1]).everything:
            return False
        return earlier[0].passed if isinstance(earlier[0], CheckOutcome) else earlier[0].outcome == "passed"

    def _edits(self, run: Run) -> _Edits:
        return self._edits_by_run[id(run)]


def _edits_since(target: Target, then: Snapshot) -> _Edits:
    now = target.content
    if then.code == now.code_digest():
        return _Edits()
    change, edited = change_since(target.workspace, then), set()
    in_spec = target.workspace.relative(target.spec_dir) + "/"
    for file in change.files:
        if not file.role or file.path.startswith(in_spec) or file.is_only_reformatted:
            continue
        source, old = (
            (None, None) if file.old_data is None else fingerprint_file(file.path, file.role, file.old_data)
        )
        old, new = old or TestFile(), now.tests.get(file.path, TestFile())
        adds_tests = file.status == "added" and not is_loaded_unasked(file.path)
        if source != now.source.get(file.path) or not (
            adds_tests or (file.is_old_known and old.support == new.support)
        ):
            return _Edits(everything=True)
        edited |= {
            f"{file.path}::{name}" for name in (old.tests if new.has_new_import(old) else new.lost_tests(old))
        }
    return _Edits(not change.has_base, frozenset(edited))


def evidence_of(target: Target, staged: Transaction | None = None) -> EvidenceRecords:
    """All that is on record: in the ledger, on this machine, and for changes archived into the spec."""
    local, committed = _read_local(target, staged), _committed(target)
    own = committed if _has_ledger(target) else local.evidence
    worded = local.evidence if local.over == _digest_of(committed) else committed
    records = replace(
        own, runs=committed.runs + local.evidence.runs, wordings=worded.wordings, worded_at=worded.worded_at
    )
    for earlier in map(evidence_of, reversed(archived_into(target))):
        inherited = {
            test: TestRecord(red=old.red, mutants=old.mutants) for test, old in earlier.tests.items()
        }
        records = replace(records, runs=earlier.runs + records.runs, tests=inherited | records.tests)
    return records


def readable_evidence(target: Target, staged: Transaction | None = None) -> EvidenceRecords:
    """The same, but with nothing from a damaged local file, which the next run mends."""
    try:
        return evidence_of(target, staged)
    except _NewerFormatError:
        raise
    except InputError:
        return _committed(target)


def run_of_checks(target: Target, report: VerifyReport, is_early: bool = False) -> Run:
    """The record of some checks. The tests in a report from elsewhere belong to no check of ours."""
    declared = {check.id: check for check in load_checks(target.spec_dir) or ()}
    cases = (
        replace(case, check=result.id if result.id in declared else "")
        for result in report.results
        for case in result.tests
    )
    run = run_of_tests(target, cases, report.content or target.snapshot())
    run.is_early = is_early
    run.checks = [
        CheckOutcome(
            result.id,
            result.passed,
            result.required,
            declared[result.id].digest if result.id in declared else "",
        )
        for result in report.results
    ]
    return run


def run_of_tests(target: Target, cases: Iterable[Result], content: Snapshot) -> Run:
    """The record of some tests, without what they printed. A test that ran twice keeps its worse outcome."""
    results: dict[str, Result] = {}
    for case in cases:
        if case.id not in results or results[case.id].outcome == "skipped" or case.outcome == "failed":
            results[case.id] = replace(case, message="", details="", former_id="")
    requirements = target.spec.requirements if target.spec_dir.is_dir() else ()
    return Run(
        now(), content, {found.id: found.digest for found in requirements}, results=list(results.values())
    )


def with_run(runs: Sequence[Run], new: Run, is_whole_suite: bool) -> list[Run]:
    """The runs, less what the new one has done again. An early one only replaces what was early too."""
    repeated = {check.id for check in new.checks}
    sources = repeated | (
        {""} if is_whole_suite or any(not result.check for result in new.results) else set()
    )
    kept = (
        run
        if new.is_early and not run.is_early
        else replace(
            run,
            checks=[check for check in run.checks if check.id not in repeated],
            results=[result for result in run.results if result.check not in sources],
        )
        for run in runs
    )
    return [run for run in (*kept, new) if run.checks or run.results]


@contextmanager
def changing_local_evidence(transaction: Transaction, target: Target) -> Iterator[EvidenceRecords]:
    """Let the block change this machine's records, and stage them. Their wordings begin as those in force."""
    try:
        local = _read_local(target, transaction)
    except _NewerFormatError:
        raise
    except InputError as error:
        logger.warning("%s It is replaced with this run's results.", error.message)
        local = _LocalRecords(version=FORMAT, evidence=EvidenceRecords())
    committed = _committed(target)
    if local.over != _digest_of(committed):
        local.evidence.wordings, local.evidence.worded_at = committed.wordings, committed.worded_at
    yield local.evidence
    local.over = _digest_of(committed)
    transaction.write(_local_path(target), record_bytes(local.model_dump(mode="json", exclude_defaults=True)))


def _has_ledger(target: Target) -> bool:
    return target.feature is not None and target.feature.has_own_records


def _committed(target: Target) -> EvidenceRecords:
    return target.feature.ledger.evidence if target.feature else EvidenceRecords()


def _digest_of(committed: EvidenceRecords) -> str:
    return digest(repr(sorted(committed.wordings.items()))) if committed.wordings else ""


def _local_path(target: Target) -> Path:
    """Git may still track the `evidence` folder of a feature that this release has never saved."""
    if target.feature and target.feature.has_own_records and target.feature.stored_format == FORMAT:
        return target.feature.folder / "evidence" / "results.json"
    return _cached_path(target)


def _cached_path(target: Target) -> Path:
    """Two spec folders may have one name, so a bare one is known by its path."""
    folder = target.workspace.folder / "cache" / "results"
    if target.feature:
        return folder / "features" / f"{target.name}.json"
    return folder / "specs" / f"{target.cache_name}.json"


def _read_local(target: Target, transaction: Transaction | None = None) -> _LocalRecords:
    transaction = transaction or Transaction(target.workspace.root)
    places = (_local_path(target), _cached_path(target), *old_bare_results(target))
    path = next(filter(transaction.exists, places), places[0])
    if (data := transaction.read(path)) is None:
        older = old_results(target) if target.feature and not _has_ledger(target) else None
        return _LocalRecords(version=FORMAT, evidence=older or EvidenceRecords())
    document = parse_json(data, path)
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise _NewerFormatError(f"{shown(path)} was written by a newer vcsdd.", "Upgrade vcsdd.")
    if version in range(1, FORMAT):
        # A ledger has taken these in already.
        older = EvidenceRecords() if _has_ledger(target) else evidence_from(document, path, target)
        return _LocalRecords(version=FORMAT, evidence=older)
    return validated(_LocalRecords, document, shown(path))
