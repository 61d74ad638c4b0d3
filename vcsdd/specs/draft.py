"""One spec file as the amendments of a run change it, in memory."""

from pathlib import Path
from typing import NamedTuple

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.text import digest, one_line, some
from vcsdd.specs import ids
from vcsdd.specs.append import OPEN_QUESTIONS, already_holds, appending, open_questions_section, to_list
from vcsdd.specs.content import AmendmentContent, is_question, read_content
from vcsdd.specs.document import MAX_SPEC_BYTES, Document, walk
from vcsdd.specs.outline import Outline, SpecItem, outline_of
from vcsdd.specs.parts import RETIRED, criteria_lists, item_text, numbered_criteria, statement
from vcsdd.specs.rewrite import modification, removal
from vcsdd.specs.siblings import new_requirement
from vcsdd.specs.splice import Edit, diff_of, splice
from vcsdd.specs.targets import is_criterion, locate, not_found, respelled
from vcsdd.specs.weakening import weakenings

_PROPOSE_AGAIN = "Propose it again from the text as it is now."
_FIX = "Reword the content, or edit the file by hand."


class ConflictError(InputError):
    """The amendment was made from text that has changed since."""


class CheckedEdit(NamedTuple):
    """A checked edit. `result` is None for a question, which waits to be spliced in with the others."""

    edit: Edit
    result: Outline | None
    requirement: str | None
    current: str
    diff: str
    weakenings: tuple[str, ...] = ()


class Draft:
    """Give it all other amendments before the questions."""

    def __init__(self, raw: str, path: Path, name: str) -> None:
        self.name = name
        self.digest = digest(raw)
        self.original = self._outline = outline_of(raw, path)
        self._questions: dict[Edit, None] = {}
        self._statements: dict[tuple[Outline, int], str] = {}

    @property
    def raw(self) -> str:
        document = self._outline.document
        return splice(document, self._questions) if self._questions else document.raw

    def plan(self, amendment: SpecAmendment) -> CheckedEdit | None:
        """None when the file already says so. Raises InputError when it cannot be done."""
        if is_question(amendment.content) and amendment.action == "add":
            return self._plan_question(amendment)
        target = locate(self._outline, amendment.section)
        was = locate(self.original, amendment.section)
        if was and not target:
            raise ConflictError(f"Another amendment of this run removes {was.id}.")
        if amendment.action == "add":
            return self._plan_addition(amendment, target, is_new=was is None)
        if not target:
            raise not_found(self._outline, amendment.section)
        content = read_content(amendment.content) if amendment.action == "modify" else None
        edit, replaced = _rewriting(self._outline, target, content)
        if edit.text == replaced:
            return None
        if not was or replaced.strip() != _rewriting(self.original, was, content)[1].strip():
            raise ConflictError(f"Another amendment of this run changes the same text of {target.id}.")
        self._check_base(amendment, was)
        return self._checked(edit, target, amendment.section if content else None)

    def reworded_by(self, step: CheckedEdit) -> list[str]:
        """The requirements that a step not yet taken would change or remove. A question changes none."""
        before, after = self._outline, step.result
        if after is None:
            return []
        kept = {(definition.id, after.text_of(definition)) for definition in after.definitions}
        changed = [old for old in before.definitions if (old.id, before.text_of(old)) not in kept]
        # A user story's text includes the requirements under it, but changing one does not reword the story.
        around = {old.parent for old in changed}
        remaining = {name for name, _ in kept}
        return [
            old.id
            for old in changed
            if old not in around or old.id not in remaining or old.id == step.requirement
        ]

    def take(self, step: CheckedEdit) -> None:
        if step.result:
            self._outline = step.result
        else:
            self._questions[step.edit] = None

    def _plan_question(self, amendment: SpecAmendment) -> CheckedEdit | None:
        """Thousands of findings may each leave one, so the file is not read again after each."""
        target = locate(self._outline, amendment.section)
        content = AmendmentContent(amendment.content, amendment.content)
        if target and already_holds(self._outline, target, content.text):
            return None
        if not target:
            if ids.key(amendment.section) != ids.key(OPEN_QUESTIONS):
                raise not_found(self._outline, amendment.section)
            self._settle()
            return self._checked(open_questions_section(self._outline, content), None, OPEN_QUESTIONS)
        self._check_base(amendment, locate(self.original, amendment.section) if amendment.base else None)
        document = self._outline.document
        edit = appending(self._outline, target, content)
        if edit in self._questions:
            return None
        if edit.end >= len(document.text) - 1 and document.last_block.kind in ("code", "comment"):
            # The file may end in a fence that was never closed.
            self._checked(edit, target, amendment.section)
        return CheckedEdit(
            edit, None, _owner(target), self._statement(target), diff_of(document, edit, self.name)
        )

    def _settle(self) -> None:
        self._outline = outline_of(self.raw, self._outline.document.path)
        self._questions.clear()

    def _plan_addition(
        self, amendment: SpecAmendment, target: SpecItem | None, is_new: bool
    ) -> CheckedEdit | None:
        outline, section = self._outline, amendment.section.strip("# ")
        content = read_content(amendment.content)
        if content.id and not (target and content.restates(target)):
            if not target and _names_requirement(outline, section) and not _is_same_id(section, content.id):
                raise InputError(
                    f"The content defines {content.id}, not {section}.", "Name the same id in both."
                )
            return self._plan_requirement(content.id, content, target)
        if not target:
            return self._plan_missing(section, content)
        if target.scheme != "section" and (content.restates(target) or is_new):
            return self._plan_requirement(section, content, None)
        if content.restates(target) or (content.heading and content.heading == target.title):
            content = read_content(content.body)
        if already_holds(outline, target, content.text) or _says(outline, target, content):
            return None
        self._check_base(amendment, locate(self.original, section))
        return self._checked(appending(outline, target, content), target, section)

    def _plan_missing(self, section: str, content: AmendmentContent) -> CheckedEdit | None:
        outline = self._outline
        if ids.key(section) == ids.key(OPEN_QUESTIONS):
            return self._checked(open_questions_section(outline, content), None, OPEN_QUESTIONS)
        number, _, position = ids.key(section).rpartition(".")
        parent = locate(outline, number) if position.isdecimal() and number else None
        if parent and parent.scheme == "numbered" and (lists := criteria_lists(outline, parent)):
            following = max(numbered_criteria(outline, parent)) + 1
            if position != str(following):
                problem = f"The next criterion of {parent.id} is {number}.{following}."
                raise InputError(problem, "Criteria are appended, never renumbered.")
            return self._checked(to_list(outline.document, lists[-1], content.text), parent, parent.id)
        if number.isdecimal() and any(definition.is_clause for definition in outline.definitions):
            section = f"Requirement {number}.{position}"
        if not _names_requirement(outline, section):
            raise not_found(outline, section)
        opening = ids.heading_opening(section)
        if opening and opening.scheme != "named" and not content.form and ids.title_after(section, opening):
            content = read_content(f"# {section}\n\n{content.text}")
        return self._plan_requirement(opening.id if opening else section, content, None)

    def _plan_requirement(
        self, name: str, content: AmendmentContent, near: SpecItem | None
    ) -> CheckedEdit | None:
        outline = self._outline
        if (existing := locate(outline, name)) and existing.scheme != "section":
            if _says(outline, existing, content):
                return None
            raise ConflictError(f"{existing.id} is already defined, with other text.", "Use modify.")
        if other := respelled(outline, name):
            raise InputError(f"{name} would stand beside {other}.", f"Did you mean {other}?")
        return self._checked(new_requirement(outline, name, content, near), None, name)

    def _check_base(self, amendment: SpecAmendment, was: SpecItem | None) -> None:
        if amendment.base and was:
            sources = [was, *([was.parent] if was.parent and is_criterion(was) else [])]
            # A base that was saved in format 1 is the digest of the exact text.
            exact = map(digest, map(self.original.text_of, sources))
            if amendment.base not in {*map(self.original.digest_of, sources), *exact}:
                raise ConflictError(f"{was.id} has changed since it was analysed.", _PROPOSE_AGAIN)

    def _checked(self, edit: Edit, target: SpecItem | None, remains: str | None) -> CheckedEdit:
        """`remains` names what must hold the new text afterwards, and is None for a removal."""
        before, document = self._outline, self._outline.document
        raw = splice(document, [edit])
        if len(raw.encode()) > MAX_SPEC_BYTES:
            raise InputError(f"{self.name} would be over {MAX_SPEC_BYTES // 2**20} MiB.", "Split it.")
        after = outline_of(raw, document.path)
        check_surroundings(before, after, edit)
        new = None if remains is None else locate(after, remains)
        if new:
            check_within(after, new, edit)
            weaker = _compared(before, target, after, new) if target else []
        elif remains is None and target:
            weaker = _removed(before, target)
        else:
            raise InputError(f"{remains} could not be read back afterwards.", "Look for an unclosed fence.")
        is_whole = target and (new is None or edit.start == document.offsets[target.first])
        current = "" if not target else before.text_of(target) if is_whole else self._statement(target)
        if target and new and not is_whole and edit.start < edit.end:
            current = document.text[edit.start : edit.end]
        owner = _owner(target or new)
        return CheckedEdit(edit, after, owner, current, diff_of(document, edit, self.name), tuple(weaker))

    def _statement(self, target: SpecItem) -> str:
        key = (self._outline, target.first)
        if key not in self._statements:
            is_plain = target.scheme == "section"
            self._statements[key] = "" if is_plain else statement(self._outline, target) or target.title
        return self._statements[key]


def _rewriting(outline: Outline, target: SpecItem, content: AmendmentContent | None) -> tuple[Edit, str]:
    edit = modification(outline, target, content) if content else removal(outline, target)
    return edit, outline.document.text[edit.start : edit.end]


def _says(outline: Outline, target: SpecItem, content: AmendmentContent) -> bool:
    """Whether adding this content as a new requirement would have given this one."""
    words = content.body if content.id else content.text
    said = (statement(outline, target), outline.document.between(target.block.last, target.last))
    if one_line(words) in map(one_line, said) and (words or content.title == target.title):
        return True
    if not content.id:
        return False
    edit, replaced = _rewriting(outline, target, content)
    return edit.text == replaced


def _names_requirement(outline: Outline, section: str) -> bool:
    """An id, or any name in a file whose requirements go by name."""
    schemes = {definition.scheme for definition in outline.definitions}
    is_number = "numbered" in schemes and ids.split_number(section)[1].isdecimal()
    return bool(ids.heading_opening(section)) or is_number or ("named" in schemes and bool(section))


def _is_same_id(section: str, name: str) -> bool:
    opening = ids.heading_opening(section)
    return ids.key(opening.id if opening else section) == ids.key(name)


def _owner(target: SpecItem | None) -> str | None:
    if target is None or target.scheme == "section":
        return None
    return target.parent.id if target.parent and is_criterion(target) else target.id


def _compared(before: Outline, old: SpecItem, after: Outline, new: SpecItem) -> list[str]:
    """A scenario or a list of criteria, named by its heading, is judged as part of its requirement."""
    if old.scheme == "section":
        around = [
            definition for definition in before.definitions if definition.first < old.first < definition.last
        ]
        if around and around[-1].first in after.starts:
            old, new = around[-1], after.starts[around[-1].first]
    check_numbering(before, old, after, new)
    return weakenings(before, old, after, new)


def _removed(outline: Outline, target: SpecItem) -> list[str]:
    inside = [definition.id for definition in outline.inside(target)]
    if ids.key(target.id) == ids.key(OPEN_QUESTIONS) and not inside:
        return []
    return [f"removes {some([target.id, *inside])}"]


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
