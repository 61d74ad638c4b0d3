"""Turn a path as an agent writes it into one that this system can open."""

import os


def place_of(folder: str, written: str) -> str:
    """Where a path leads from `folder`. On Windows, `/c/x` (Git Bash) and `/c:/x` (Cursor) mean `c:/x`."""
    if os.name == "nt" and written.startswith("/"):
        drive, _, rest = written[1:].partition("/")
        if drive[:1].isalpha() and drive[1:] in ("", ":"):
            written = f"{drive[0]}:/{rest}"
    return os.path.join(folder, written)
