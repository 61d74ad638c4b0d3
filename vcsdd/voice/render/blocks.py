"""The report as plain text in a few shapes. Each output format lays these out, and escapes them itself."""

from dataclasses import dataclass, field

# How a figure is coloured, by sentiment.
TONES = {1: "good", 0: "middling", -1: "bad"}


@dataclass(frozen=True)
class Paragraph:
    """Running text. An aside explains a method, and is shown more quietly."""

    text: str
    is_aside: bool = False


@dataclass(frozen=True)
class Items:
    lines: list[str]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bar:
    label: str
    value: int
    tone: str


@dataclass(frozen=True)
class Figure:
    """A headline score. Its `bars` are charted in HTML, so `details` say the same in words."""

    label: str
    value: str
    verdict: str
    details: list[str]
    bars: list[Bar]


@dataclass(frozen=True)
class Figures:
    figures: list[Figure]


@dataclass(frozen=True)
class Cell:
    """`share`, from 0 to 1, draws a bar in HTML."""

    text: str
    tone: str = ""
    share: float | None = None


@dataclass(frozen=True)
class Field:
    heading: str
    cells: list[Cell]
    is_numeric: bool


@dataclass
class ReportTable:
    fields: list[Field] = field(default_factory=list)

    def words(self, heading: str, cells: list[str] | list[Cell]) -> None:
        self._add(heading, cells, is_numeric=False)

    def numbers(self, heading: str, cells: list[str] | list[Cell]) -> None:
        """Add a column of figures, which are aligned to the right."""
        self._add(heading, cells, is_numeric=True)

    def _add(self, heading: str, cells: list[str] | list[Cell], is_numeric: bool) -> None:
        """A column with nothing in it is left out."""
        made = [Cell(cell) if isinstance(cell, str) else cell for cell in cells]
        if any(cell.text for cell in made):
            self.fields.append(Field(heading, made, is_numeric))

    @property
    def rows(self) -> list[list[tuple[Field, Cell]]]:
        """The cells row by row, each with its column."""
        columns = ([(column, cell) for cell in column.cells] for column in self.fields)
        return [list(row) for row in zip(*columns, strict=True)]


@dataclass(frozen=True)
class TrendPoint:
    label: str
    value: float
    text: str


@dataclass(frozen=True)
class Trend:
    """A score over time, on an axis from `lowest` to `highest`."""

    title: str
    points: list[TrendPoint]
    lowest: int
    highest: int


@dataclass(frozen=True)
class Trends:
    trends: list[Trend]


@dataclass(frozen=True)
class Quotation:
    text: str
    source: str
    tone: str


ReportBlock = Paragraph | Items | Heading | Figures | ReportTable | Trends | Quotation


@dataclass(frozen=True)
class ReportSection:
    id: str
    title: str
    blocks: list[ReportBlock]


@dataclass(frozen=True)
class ReportDocument:
    language: str
    title: str
    subtitle: str
    sections: list[ReportSection]
