"""Small operations on outside text that every layer needs."""

import hashlib
import re
from collections.abc import Sequence

# Control characters but tab and newline, the overrides that reorder text, and halves of surrogate pairs.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\<>\[\]|`*~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#+=-]|(?<=^\d)[.)](?= )")


# The `extra` of a log record that the next one of its kind makes obsolete.
PROGRESS = {"is_progress": True}


def digest(content: str | bytes) -> str:
    """A fingerprint that ignores line endings and a byte order mark."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return hashlib.sha256(data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()[:20]


def visible(text: str) -> str:
    """The text with terminal escapes spelled out, so that they are shown and not obeyed."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    """Collapse white space, and cut the text with an ellipsis if it is over `width`."""
    line = " ".join(text.split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def slug(text: str) -> str:
    """The words of a text in lower case, joined by hyphens, for an id or a file name."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def plain(text: str) -> str:
    """Make text safe for Markdown: on one line, with no links, tags, emphasis or table cells of its own."""
    return _MARKUP.sub(r"\\\g<0>", visible(one_line(text)))


def fenced(text: str, language: str = "text") -> str:
    """A Markdown code block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def count(number: int, noun: str) -> str:
    """Put a number before a noun, which gains an s unless the number is 1."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def capped(lines: Sequence[str], most: int) -> list[str]:
    """The first few lines, and one that says how many more there are."""
    return [*lines[:most], f"and {len(lines) - most} more"] if len(lines) > most else list(lines)


def some(names: list[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
