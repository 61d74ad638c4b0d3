"""Read the sections of an OpenSpec change, which say what becomes of the requirements under them."""

import re
from collections.abc import Iterator

from vcsdd.specs import ids
from vcsdd.specs.outline import Outline, SpecItem

_RENAME = re.compile(rf"(?m)^[-*+ ]*(FROM|TO): *`?[# ]*{ids.KEYWORD} ?[:：] *(.*?)`? *$")


def section(outline: Outline, operation: str) -> SpecItem | None:
    """The section for ADDED, MODIFIED, REMOVED or RENAMED requirements, in a file that is OpenSpec's.

    Other specs use the same headings for their history. OpenSpec's requirements go by name, and where a
    file has none yet, the capitals tell.
    """
    found = outline.sections_by_key.get(f"{operation.lower()} requirements")
    if not found:
        return None
    if not outline.definitions:
        return found[0] if operation in found[0].id else None
    return found[0] if any(definition.scheme == "named" for definition in outline.definitions) else None


def is_removed(outline: Outline, definition: SpecItem) -> bool:
    """Whether the change takes this requirement away."""
    removed = section(outline, "REMOVED")
    return removed is not None and removed.first < definition.first < removed.last


def renames(outline: Outline) -> Iterator[tuple[str, SpecItem]]:
    """Pair each old name with a definition of the new name that spans its FROM and TO lines."""
    renamed, document = section(outline, "RENAMED"), outline.document
    if renamed is None:
        return
    old = None
    for line in _RENAME.finditer(
        document.text, *(document.offsets[at] for at in (renamed.first, renamed.last))
    ):
        if old and line[1] == "TO":
            lines = document.line_at(old.start()), document.line_at(line.start()) + 1
            yield old[2], SpecItem(line[2], "named", "line", *lines, renamed.block, line.span(2))
        old = line if line[1] == "FROM" else None
