"""A plan as the rules see it, whichever tool wrote it."""

from dataclasses import dataclass

from vcsdd.pipeline.findings import Evidence


@dataclass(frozen=True, slots=True)
class PlanPassage:
    """A paragraph, list item or table row."""

    text: str
    place: Evidence


@dataclass(frozen=True, slots=True)
class Subtask:
    """`text` is all that its row or list item says. `depends_on` is as written."""

    id: str
    title: str
    text: str
    place: Evidence
    owner: str = ""
    depends_on: str = ""
    # Requirements that it cites by a bare number, as Kiro does.
    numbers: tuple[str, ...] = ()
    # What the plan says of it elsewhere.
    details: tuple[str, ...] = ()
    is_done: bool = False

    @property
    def name(self) -> str:
        """What a message calls it: its id, or else its line."""
        return self.id or f"the subtask on line {self.place.start_line}"

    @property
    def lines(self) -> range:
        """The lines that its text stands on, counted from 1."""
        first = self.place.start_line or 0
        return range(first, first + self.text.count("\n") + 1)


@dataclass(frozen=True, slots=True)
class Risk:
    """Ratings run from 1 (low) to 3 (high). `mitigation` is None where the plan has no place for one."""

    text: str
    place: Evidence
    probability: int | None = None
    impact: int | None = None
    severity: int | None = None
    mitigation: str | None = None

    @property
    def level(self) -> str:
        """High, Medium, Low or Unrated. A rating that is missing is taken to equal the other."""
        if self.severity:
            return ("Low", "Medium", "High")[self.severity - 1]
        probability, impact = self.probability or self.impact, self.impact or self.probability
        if not probability or not impact:
            return "Unrated"
        exposure = probability * impact
        return "High" if exposure >= 6 else "Medium" if exposure >= 3 else "Low"


@dataclass(frozen=True)
class Plan:
    """`texts` holds the file that was named, then those read with it, by their paths from the project."""

    texts: dict[str, str]
    # Where the named file states the request.
    request_lines: frozenset[int]
    subtasks: tuple[Subtask, ...]
    # What the plan says outside its request, subtasks, criteria and risks.
    prose: tuple[PlanPassage, ...]
    criteria: tuple[PlanPassage, ...]
    risks: tuple[Risk, ...]
    # Rows of subtasks or risks that are in no table.
    unread: tuple[PlanPassage, ...]
    # Spec Kit's and Kiro's task lists leave acceptance criteria to the spec, and have no place for risks.
    is_task_list: bool

    @property
    def path(self) -> str:
        """The file that was named, by its path from the project."""
        return next(iter(self.texts))

    @property
    def place(self) -> Evidence:
        """Where a fault of the whole plan is reported."""
        return Evidence(self.path)
