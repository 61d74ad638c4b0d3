"""Terminal colour. Outside text goes through here, so that its own escapes are shown and not obeyed."""

from vcsdd.pipeline.text import visible
from vcsdd.referee.gaps import NextStep

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}
_LEVELS = {
    **dict.fromkeys(("critical", "FAIL", "failing"), "red"),
    **dict.fromkeys(("high", "major", "medium", "stale", "UNKNOWN"), "yellow"),
    **dict.fromkeys(("PASS", "verified"), "green"),
}


def paint(text: str, *styles: str) -> str:
    """Style text for the terminal, with any of bold, dim, red, green, yellow, blue and cyan."""
    return f"\x1b[{';'.join(_CODES[style] for style in styles)}m{visible(text)}\x1b[0m"


def paint_level(text: str, level: str) -> str:
    """Colour by a severity, verdict or status."""
    return paint(text, "bold", _LEVELS.get(level, "blue"))


def paint_diff(diff: str) -> str:
    """Colour a unified diff for the terminal."""
    colours = {"+": "green", "-": "red", "@": "cyan"}
    lines = diff.replace("\r\n", "\n").rstrip("\n").split("\n")
    return "\n".join(
        paint(line, colours[line[:1]]) if line[:1] in colours else visible(line) for line in lines
    )


def labelled(label: str, text: str, indent: int = 2) -> str:
    """Write `  Label: text`, with further lines indented below it."""
    margin = " " * indent
    return f"{margin}{label}: " + visible(text.strip()).replace("\n", f"\n{margin}  ")


def render_step(step: NextStep) -> str:
    """The command is never wrapped, so that it can be copied."""
    return f"Next: {visible(step.advice)}" + (
        f"\n      {paint(step.command, 'cyan')}" if step.command else ""
    )
