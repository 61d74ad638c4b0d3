"""Read subtasks from a table, from Spec Kit's or Kiro's task list, or from a plain list."""

import re
from dataclasses import replace
from string import digits

from vcsdd.plan.markup import Page, PlanRow, unmarked
from vcsdd.plan.records import Subtask
from vcsdd.specs.document import Block
from vcsdd.specs.tasks import read_tasks

_COLUMNS = {
    "id": r"(?:(?:sub[ -]?)?task ?)?(?:id|no\.?|number|#)|任务 ?id|编号",
    "title": r"(?:sub[ -]?)?tasks?(?: name| description| title)?|description|title|work|子任务|任务",
    "owner": r"department|dept\.?|owner|assignee|assigned to|team|role|部门",
    "depends_on": r"dependenc(?:y|ies)|depends(?: on)?|deps|blocked by|after|prerequisites?|依赖",
    "requirements": r"requirements?|covers|reqs?",
}
_NUMBER = re.compile(r"(?<![\w.-])\d{1,4}(?:\.\d{1,3})?")
_DEPENDS = re.compile(
    r"\((?:depends on|blocked by|(?:after|requires) (?=T-?\d)):? ?([^()\n]*)\)"
    r"|(?:^[-* \t]{0,40}|[.;,] )[_*]{0,2}(?:depends(?: on)?|dependenc(?:y|ies)|blocked by)\**[:：]\** ?(.*)"
    r"|\bdepends on ((?:T-?\d+\w?(?:, and |, | and |[–-])?)+)",
    re.I | re.M,
)
_OWNER = re.compile(r"\b_?(?:owner|assignee|department)\**[:：]\** ?([^\n,;()*_]+)", re.I)
_LISTED_ID = re.compile(r"([A-Z]{1,12}-?\d{1,4})\b[:. ]*")
_IN_PASSING = re.compile(r"\b(?i:depends on|blocked by|after) ((?:[A-Z]{1,12}-?\d{1,4}(?:,? and |, )?)+)")


def table_subtasks(page: Page, table: Block, is_expected: bool) -> list[Subtask]:
    """Read one subtask from each row of a table.

    It `is_expected` under a heading such as "Subtask List". Elsewhere its columns must leave no doubt.
    """
    rows = page.rows(table, _COLUMNS)
    columns = set(rows[0].cells) if rows else set()
    if "title" not in columns:
        return []
    is_unmistakable = "id" in columns and "depends_on" in columns and "owner" in columns
    return [_from_row(row) for row in rows if _names_work(row)] if is_expected or is_unmistakable else []


def checklist_subtasks(page: Page) -> list[Subtask]:
    """Read the tasks that have an id. Kiro's `_Requirements: 1.1, 2.3_` become `numbers`."""
    tasks = read_tasks([page.document], lambda _: [], _NUMBER.findall)
    subtasks = []
    for task, following in zip(tasks, [*tasks[1:], None], strict=False):
        # A Kiro task holds its subtasks, whose words are their own.
        lines = task.text.split("\n")[: following.line - task.line if following else None]
        block = Block("item", task.line - 1, task.line - 1 + len(lines))
        if task.label == task.id or task.id in lines[0]:
            subtask = _from_words(task.id, task.title, page, block)
            subtasks.append(replace(subtask, numbers=task.requirements, is_done=task.done))
    return subtasks


def listed_subtasks(page: Page, block: Block) -> list[Subtask]:
    """Read one subtask from each item of a plain list."""
    subtasks = []
    for item in block.children:
        title = unmarked(page.item_text(item).partition("\n")[0])
        title = re.sub(r"^\[[ xX]\] ", "", title)
        number = re.match(r"\s*(\d+)[.)]", page.text(item))
        named = _LISTED_ID.match(title)
        subtasks.append(_from_words(named[1] if named else number[1] if number else "", title, page, item))
    series = {subtask.id.rstrip(digits) for subtask in subtasks}
    return [
        subtask if subtask.depends_on else _with_needs_in_passing(subtask, series) for subtask in subtasks
    ]


def _with_needs_in_passing(subtask: Subtask, series: set[str]) -> Subtask:
    """With no label, only ids of the list's own series count: "depends on UTF-8" names no subtask."""
    named = _LISTED_ID.findall(" ".join(_IN_PASSING.findall(subtask.text)))
    return replace(subtask, depends_on=", ".join(name for name in named if name.rstrip(digits) in series))


def _names_work(row: PlanRow) -> bool:
    """A row with one cell filled is a caption, such as "Phase 2", and a total is no work."""
    filled = [cell for cell in row.cells.values() if cell]
    is_total = bool(filled) and filled[0].lower().rstrip(":") == "total"
    return len(filled) >= min(2, len(row.cells)) and not is_total


def _from_row(row: PlanRow) -> Subtask:
    owner = row.cells.get("owner", "")
    return Subtask(
        id=row.cells.get("id", "").lstrip("#"),
        title=row.cells["title"],
        text=row.text,
        place=row.place,
        owner="" if re.fullmatch(r"(?i)\W*|tb[acd]|none|n/a|unassigned", owner) else owner,
        depends_on=row.cells.get("depends_on", ""),
        numbers=tuple(_NUMBER.findall(row.cells.get("requirements", ""))),
    )


def _from_words(name: str, title: str, page: Page, block: Block) -> Subtask:
    text = page.text(block)
    needs = ("".join(groups).strip("_* ") for groups in _DEPENDS.findall(text))
    owner = _OWNER.search(text)
    return Subtask(
        name, title, text, page.place(block), owner[1].strip(" .") if owner else "", ", ".join(needs)
    )
