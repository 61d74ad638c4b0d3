"""One problem as the rules explain it, with the material that a model is shown about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from vcsdd.codebase.diagnostics.record import Diagnostic
from vcsdd.codebase.passages import Passage
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.feedback.records import FailureAnalysis
from vcsdd.pipeline.evidence import Result
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.tasks import Task

MAX_REQUIREMENTS = 8
MAX_LOCATIONS = 12


@dataclass(frozen=True)
class Failing:
    """The part of a failed check that one fix has to put right."""

    check: CheckResult
    diagnostics: list[Diagnostic]

    @property
    def cases(self) -> list[Result]:
        """Its failed tests. A linter's or a script's failure has none."""
        return list({found.case.id: found.case for found in self.diagnostics if found.case}.values())


@dataclass
class Explained:
    failure: FailureAnalysis
    # Every id and name that it goes by. The prompt uses the first.
    names: list[str]
    # What the check or the reviewer said, free of anything taken from the spec.
    report: str
    passages: list[Passage]
    requirements: list[Requirement]
    # A reviewer's category stands, and so does the amendment that a finding itself carries.
    is_finding: bool = False
    has_own_amendment: bool = False
    # The functions that rank just below the suspects.
    runners_up: list[Passage] = field(default_factory=list)
    are_tests_locked: bool = False
    # None where no fix may be tried.
    failing: Failing | None = None


def concerned(*found: Iterable[Requirement | None]) -> list[Requirement]:
    """List the requirements that a failure concerns, each once and in the order given."""
    by_id = {requirement.id: requirement for group in found for requirement in group if requirement}
    return list(by_id.values())[:MAX_REQUIREMENTS]


def link_to_spec(explained: Explained, spec: Spec) -> Explained:
    """Fill in the requirements and tasks that a failure concerns."""
    failure = explained.failure
    failure.requirements = [requirement.id for requirement in explained.requirements]
    failure.requirement_texts = {requirement.id: requirement.text for requirement in explained.requirements}
    failure.affected_tasks = [task.label for task in tasks_of(explained, spec)]
    failure.locations = list(dict.fromkeys(failure.locations))[:MAX_LOCATIONS]
    return explained


def tasks_of(explained: Explained, spec: Spec) -> list[Task]:
    """The tasks that cite its requirements, or else those that name a file that it points to."""
    if tasks := spec.tasks_for(requirement.id for requirement in explained.requirements):
        return tasks
    paths = {passage.path for passage in explained.passages if "/" in passage.path}
    return [task for task in spec.tasks if any(path in task.text for path in paths)] if paths else []
