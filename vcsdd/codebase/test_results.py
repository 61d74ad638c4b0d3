"""What a run of tests gives, whichever runner or report it came from."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class TestCase:
    """One test's outcome. `id` is unique in its run and stable between runs; `name` is the test's own."""

    id: str
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    file: str | None = None
    message: str = ""
    details: str = ""
    # Not a test, but a file or package that could not be imported or built.
    is_load_error: bool = False
    # An attempt failed, and then a later one passed.
    is_flaky: bool = False
    # The id that format 1 recorded for this test, where that was another.
    former_id: str = ""


@dataclass(frozen=True, slots=True)
class TestRun:
    """`problem` says why the run cannot be believed: a timeout, no report, an unexplained failure."""

    cases: tuple[TestCase, ...]
    exit_code: int | None
    output: str
    problem: str = ""
