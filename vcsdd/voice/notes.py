"""What the reader left out or could not decide. The renderer words each, in the report's language."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Note:
    """`column` counts from 1. `rows` are the rows concerned, and `sample` shows some of the values."""

    code: str
    column: int = 0
    heading: str = ""
    scale: str = ""
    rows: tuple[int, ...] = ()
    sample: str = ""
