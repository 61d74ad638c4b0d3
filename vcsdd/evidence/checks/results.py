"""What running checks or tests gives, whichever tool or report it came from."""

from collections.abc import Iterable
from dataclasses import dataclass

from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence, Severity
from vcsdd.pipeline.snapshot import Snapshot

# The type of a result that stands for an edit to what a gate froze.
FROZEN = "frozen"


@dataclass(frozen=True, slots=True)
class CheckResult:
    id: str
    name: str
    passed: bool
    required: bool = True
    output: str = ""
    error: str = ""
    duration_ms: int = 0
    command: str = ""
    tags: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    category: str | None = None
    tests: tuple[Result, ...] = ()
    # Known without reading the output, as for a pattern check or a SARIF result.
    evidence: tuple[Evidence, ...] = ()
    severity: Severity | None = None
    # The type in acceptance.yaml, "sarif" or "frozen".
    type: str = "command"
    # The scanner that a SARIF result came from. Its id starts with this and a colon.
    tool: str = ""

    @property
    def is_flaky(self) -> bool:
        """Whether it has failed tests, and each of them passed on a later attempt."""
        failed = [test for test in self.tests if test.outcome == "failed"]
        return bool(failed) and all(test.is_flaky for test in failed)

    @property
    def failure_severity(self) -> Severity:
        """How much it matters if this check fails."""
        return self.severity or (Severity.CRITICAL if self.required else Severity.LOW)


@dataclass(frozen=True, slots=True)
class VerifyReport:
    """`skipped` counts the checks that were not run; they have no result."""

    spec_name: str
    results: tuple[CheckResult, ...]
    skipped: int = 0
    # The files as they were when the checks began. A report from elsewhere does not say.
    content: Snapshot | None = None

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.results if not result.passed]

    @property
    def all_required_passed(self) -> bool:
        return not any(result.required for result in self.failures)

    def cleared(self, check_ids: Iterable[str]) -> set[str]:
        """Which of these earlier failures this report shows to be fixed.

        A scanner's result, or a test file that did not load, never passes: it is just no longer listed.
        """
        failed = {result.id for result in self.failures}
        ran = {result.id for result in self.results}
        ran.update(test.file for result in self.results for test in result.tests if test.file)
        scanners = tuple({f"{result.tool}:" for result in self.results if result.tool})
        return {
            check_id for check_id in check_ids if check_id in ran or check_id.startswith(scanners)
        } - failed
