"""Read an edited file again, and refuse the edit if it disturbed anything but its target."""

from vcsdd.pipeline.errors import InputError
from vcsdd.specs.document import Document, walk
from vcsdd.specs.outline import Outline, SpecItem
from vcsdd.specs.parts import RETIRED, item_text, numbered_criteria
from vcsdd.specs.splice import Edit

_FIX = "Reword the content, or edit the file by hand."


def check_surroundings(before: Outline, after: Outline, edit: Edit) -> None:
    """Refuse an edit that changes how the rest of the file reads."""
    old, new = before.document, after.document
    growth = len(edit.text) - (edit.end - edit.start)
    expected = old.text[: edit.start] + edit.text + old.text[edit.end :]
    if (
        new.text.rstrip("\n") != expected.rstrip("\n")
        or new.front_matter != old.front_matter
        or _skeleton(old, edit.start, edit.end) != _skeleton(new, edit.start, edit.end + growth)
    ):
        raise InputError("It would change the structure of the text around it.", _FIX)
    for definition in before.definitions:
        start, end = old.offsets[definition.first], old.offsets[definition.last]
        if edit.start <= start < edit.end:
            continue
        found = after.starts.get(new.line_at(start if start < edit.start else start + growth))
        is_around = start < edit.start <= max(end, _reach(old, definition))
        if (
            not found
            or found.id != definition.id
            or not (is_around or after.text_of(found) == before.text_of(definition))
        ):
            raise InputError(f"It would change {definition.id} too.", _FIX)
    for key, definitions in after.by_key.items():
        if len(definitions) > max(1, len(before.by_key.get(key, ()))) and edit.text.strip():
            raise InputError(f"It would define {definitions[0].id} twice.", _FIX)


def check_within(after: Outline, target: SpecItem, edit: Edit) -> None:
    """All the new text must belong to the target."""
    document = after.document
    end = edit.start + len(edit.text.rstrip())
    for block in walk(document.blocks):
        if block.kind in ("code", "comment") and (
            document.offsets[block.first] < edit.start < end < document.offsets[block.last]
        ):
            raise InputError(f"Line {block.first + 1} opens an unclosed fence or comment.", "Close it first.")
        is_new = edit.start <= document.offsets[block.first] < end
        if is_new and block.first >= target.last and block.kind not in ("rule", "comment"):
            raise InputError(f"Part of the content would fall outside {target.id}.", _FIX)
        if is_new and block.kind == "heading" and block not in document.sections:
            raise InputError("The content has a heading, which cannot stand in a list item.", _FIX)


def check_numbering(before: Outline, old: SpecItem, after: Outline, new: SpecItem) -> None:
    """Tasks cite Kiro's criteria by number, so none may move to another."""
    if old.scheme != "numbered":
        return
    was, now = (
        {
            number: item_text(outline.document, item)
            for number, item in numbered_criteria(outline, definition).items()
        }
        for outline, definition in ((before, old), (after, new))
    )
    arrived = {text for number, text in now.items() if was.get(number) != text} - {RETIRED}
    for number, text in was.items():
        if now.get(number) != text and text in arrived:
            problem = f"It would renumber criterion {number} of {old.id}, which tasks cite by number."
            raise InputError(problem, "Modify or remove each criterion by its own number, such as 2.3.")


def _reach(document: Document, definition: SpecItem) -> int:
    """Where the next thing after a requirement begins."""
    line = definition.last
    while line < len(document.lines) and document.is_blank(line):
        line += 1
    return document.offsets[line]


def _skeleton(document: Document, start: int, end: int) -> list[tuple[str, int, str]]:
    """The blocks that begin outside a span. Paragraphs and lists may split and join without harm."""
    return [
        (block.kind, block.level, block.title)
        for block in walk(document.blocks)
        if block.kind not in ("paragraph", "list", "quote")
        and not start <= document.offsets[block.first] < end
    ]
