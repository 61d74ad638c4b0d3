"""Every sentence of the report and the forms comes from `words/<language>.toml`."""

import string
import tomllib
from pathlib import Path
from typing import Any

from vcsdd.voice.scores import rounded

NOTHING = "–"


class Wording(string.Formatter):
    """Call it with a dotted key. In a sentence, `{n:row|rows}` gives `1 row` or `2,000 rows`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._words = tomllib.loads((Path(__file__).parent / "words" / f"{language}.toml").read_text("utf-8"))

    def __call__(self, key: str, /, **values: object) -> str:
        return self.format(self.entry(key), **values)

    def entry(self, key: str) -> Any:
        """The text, list or table under a dotted key, with nothing filled in."""
        found: Any = self._words
        for part in key.split("."):
            found = found[part]
        return found

    def name(self, kind: str, code: str) -> str:
        """The word for a code of ours. Anything else came from the export, and stays as it is."""
        return str(self._words[kind].get(code, code))

    def joined(self, parts: list[str]) -> str:
        return self("comma").join(parts)

    def format_field(self, value: Any, format_spec: str) -> str:
        """Choose the singular or the plural where the format gives both."""
        one, is_plural, many = format_spec.partition("|")
        return f"{value:,} {one if value == 1 else many}" if is_plural else format(value, format_spec)


def whole(value: float) -> str:
    """A figure as `1,235`."""
    return f"{rounded(value):,}"


def percent(value: float) -> str:
    """A figure as `12.3%`."""
    return f"{rounded(value, 1):.1f}%"


def decimal(value: float) -> str:
    """A figure as `1.23`."""
    return f"{rounded(value, 2):.2f}"


def signed(value: float | None, places: int = 2) -> str:
    """A figure as `+1.23`, or a dash where there is none."""
    if value is None:
        return NOTHING
    return f"{shown:+,.{places}f}" if (shown := rounded(value, places)) else f"{0:.{places}f}"
