"""Find the one place that an amendment's `section` names. A near match may suggest, but never chooses."""

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import one_line, some
from vcsdd.specs import ids
from vcsdd.specs.outline import Outline, SpecItem, item_words
from vcsdd.specs.parts import numbered_criteria

_MOST_CANDIDATES = 500


def locate(outline: Outline, section: str) -> SpecItem | None:
    """A requirement, one of Kiro's criteria, or any heading by its whole title."""
    wanted = ids.key(section)
    found = outline.by_key.get(wanted) or outline.sections_by_key.get(wanted)
    if not found and (opening := ids.heading_opening(section.strip("# "))):
        wanted = ids.key(opening.id)
        found = outline.by_key.get(wanted)
    if not found:
        number, _, position = wanted.rpartition(".")
        criteria = (
            criterion_of(outline, definition, position) for definition in outline.by_key.get(number, [])
        )
        found = [criterion for criterion in criteria if criterion]
    if not found and ids.split_number(wanted)[1].isdigit():
        numbered = outline.by_key.get(ids.split_number(wanted)[1], [])
        found = [definition for definition in numbered if ids.key(definition.id) == wanted]
    if len(found) > 1:
        lines = some([str(definition.first + 1) for definition in found])
        raise InputError(f"{section} is ambiguous: lines {lines} define it.", "Give each its own id.")
    return found[0] if found else None


def criterion_of(outline: Outline, requirement: SpecItem, number: str) -> SpecItem | None:
    """Find a numbered requirement's criterion, as Kiro's `2.3` names one."""
    if requirement.scheme != "numbered" or not number.isdecimal() or len(number) > 9:
        return None
    item = numbered_criteria(outline, requirement).get(int(number))
    words = item and item_words(outline.document, item)
    if not item or not words:
        return None
    name = f"{ids.split_number(requirement.id)[1]}.{number}"
    return SpecItem(name, "numbered", "item", item.first, item.last, item, words, parent=requirement)


def is_criterion(definition: SpecItem) -> bool:
    """Tell whether a definition is a numbered criterion within a requirement."""
    return definition.scheme == "numbered" and definition.form == "item"


def not_found(outline: Outline, section: str) -> InputError:
    """Explain that a file has no such section, and suggest what may have been meant."""
    known = [definition.id for definition in outline.definitions[:_MOST_CANDIDATES]]
    padded = respelled(outline, section)
    titles = [heading.title for heading in outline.document.sections][:_MOST_CANDIDATES]
    hint = f"Did you mean {padded}?" if padded else did_you_mean(section, known + titles)
    problem = f"{one_line(section, 80)} was not found in {outline.document.path.name}."
    return InputError(problem, hint or "`vcsdd spec list` shows the ids.")


def respelled(outline: Outline, name: str) -> str | None:
    """The id that differs from this one only in its zeros or its dash: FR-01 for FR-001."""
    wanted = _unpadded(name)
    return next(
        (definition.id for definition in outline.definitions if _unpadded(definition.id) == wanted), None
    )


def _unpadded(name: str) -> tuple[str, str]:
    prefix, number = ids.split_number(name.strip().lower())
    return prefix.rstrip("-_ "), number.lstrip("0")
