"""Find the block of settings that may open a Markdown file."""

import re
from typing import NamedTuple

_BLOCK = r"\s{0,20}(?P<fence>%s)[ \t]*\n(?P<settings>.*?\n)(?:%s)[ \t]*(?:\n|\Z)"
_DASHES = re.compile(_BLOCK % ("---", "---"), re.DOTALL)
_ANY_FENCE = re.compile(_BLOCK % (r"---|\+\+\+", r"(?P=fence)|\.\.\."), re.DOTALL)


class FrontMatter(NamedTuple):
    """`block` runs from the start of the file through the closing line. `settings` is what it encloses."""

    block: str
    settings: str


def front_matter_of(text: str, *, any_fence: bool = False) -> FrontMatter | None:
    """Find the front matter, between two lines of `---`, in text with LF line endings.

    `any_fence` also accepts TOML's `+++` and Pandoc's closing `...`, for callers that only skip the block.
    """
    found = (_ANY_FENCE if any_fence else _DASHES).match(text)
    return FrontMatter(found[0], found["settings"]) if found else None
