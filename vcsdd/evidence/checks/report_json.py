"""The JSON that `vcsdd verify` prints, and the two shapes of it that are read back."""

from dataclasses import asdict, replace
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from vcsdd.evidence.checks.results import FROZEN, CheckResult, VerifyReport
from vcsdd.pipeline.errors import EXIT_REFUSED, InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import SEVERITY_WORDS, Evidence, Severity
from vcsdd.workspace.config import category_name
from vcsdd.workspace.settings import Typed, validated

MAX_RESULTS = 200_000
_STATUSES: dict[str, Literal["passed", "failed", "skipped"]] = {
    **dict.fromkeys(("pass", "passed", "ok", "success"), "passed"),
    **dict.fromkeys(("fail", "failed", "failure", "error", "timeout"), "failed"),
    **dict.fromkeys(("skip", "skipped"), "skipped"),
}


def report_to_json(report: VerifyReport) -> dict[str, Any]:
    """Build what `vcsdd verify --format json` prints."""
    failed = len(report.failures)
    return {
        "spec_name": report.spec_name,
        "total_checks": len(report.results) + report.skipped,
        "passed": len(report.results) - failed,
        "failed": failed,
        "skipped": report.skipped,
        "all_required_passed": report.all_required_passed,
        "exit_code": 0 if report.all_required_passed else EXIT_REFUSED,
        "results": [asdict(result, dict_factory=_public_fields) for result in report.results],
    }


def _public_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if name not in ("former_id", "check")}


class _Lenient(Typed):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class _Entry(_Lenient):
    id: str = ""
    name: str = ""
    passed: bool | None = None
    status: str | None = None
    required: bool = True
    output: str = ""
    error: str = ""
    details: str = ""
    duration_ms: float = Field(default=0, allow_inf_nan=False)
    command: str = ""
    tags: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    category: str | None = None
    tests: tuple[Result, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    severity: Severity | None = None
    type: str = "command"
    tool: str = ""

    @field_validator("severity", mode="before")
    @classmethod
    def _any_scale(cls, word: Any) -> Severity | None:
        return SEVERITY_WORDS.get(str(word).lower())

    @field_validator("status")
    @classmethod
    def _known_status(cls, status: str) -> str:
        if status.lower() not in _STATUSES:
            raise ValueError(f"expected pass, fail or skip, not {status[:60]!r}")
        return _STATUSES[status.lower()]

    @model_validator(mode="after")
    def _has_outcome(self) -> Self:
        if self.passed is None and self.status is None:
            raise ValueError("it has neither `passed` nor `status`")
        if self.passed is not None and self.status == ("failed" if self.passed else "passed"):
            raise ValueError("`passed` and `status` disagree")
        return self

    def result(self, number: int) -> CheckResult:
        check_id = self.id or self.name or f"check-{number}"
        return CheckResult(
            id=check_id,
            name=self.name or check_id,
            passed=self.passed or self.status == "passed",
            required=self.required,
            output=self.output or self.details,
            error=self.error,
            duration_ms=round(self.duration_ms),
            command=self.command,
            tags=self.tags,
            requirements=self.requirements,
            category=category_name(self.category) if self.category else None,
            tests=self.tests,
            evidence=self.evidence,
            severity=self.severity,
            type=self.type,
            tool=self.tool,
        )


class _Report(_Lenient):
    spec_name: str = ""
    skipped: int = Field(default=0, ge=0)
    all_required_passed: bool = True
    results: list[_Entry] = Field(default=[])
    checks: list[_Entry] = Field(default=[])


def parse_report(data: dict[Any, Any], origin: str) -> VerifyReport:
    """Read a report in the form that `vcsdd verify` prints."""
    if any(isinstance(value, list) and len(value) > MAX_RESULTS for value in data.values()):
        raise InputError(f"{origin} has over the limit of {MAX_RESULTS:,} results.", "Split it.")
    written = validated(_Report, data, origin)
    entries = written.results + written.checks
    results = tuple(
        entry.result(number) for number, entry in enumerate(entries, 1) if entry.status != "skipped"
    )
    report = VerifyReport(written.spec_name, results, max(written.skipped, len(entries) - len(results)))
    if results and report.all_required_passed and not written.all_required_passed:
        raise InputError(f"{origin} says that a required check failed, but lists none.", "Write it again.")
    # `feedback` looks for edits to frozen tests itself, and they must not stay on record as failed checks.
    return replace(report, results=tuple(result for result in results if result.type != FROZEN))
