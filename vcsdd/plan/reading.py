"""Read a plan's files into one record."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.plan.markup import Page, Topic, unmarked
from vcsdd.plan.records import Plan, PlanPassage, Risk, Subtask
from vcsdd.plan.risk_reading import read_risks
from vcsdd.plan.subtasks import checklist_subtasks, listed_subtasks, table_subtasks
from vcsdd.specs import ids
from vcsdd.specs.document import Block, Document, walk
from vcsdd.workspace.files import read_text, shown

MAX_PLAN_BYTES = 2 * 2**20
MAX_SUBTASKS = 10_000
_WORD = re.compile(r"\w[\w-]*")


@dataclass
class _Parts:
    """What one file holds."""

    page: Page
    request: list[Block] = field(default_factory=list)
    subtasks: list[Subtask] = field(default_factory=list)
    criteria: list[PlanPassage] = field(default_factory=list)
    risks: list[Risk] = field(default_factory=list)
    prose: list[PlanPassage] = field(default_factory=list)
    unread: list[PlanPassage] = field(default_factory=list)
    is_task_list: bool = False


def read_plan(files: dict[str, Path]) -> Plan:
    """Read one plan from `files`, by their paths from the project. The first is the one that was named."""
    parts = [_read_page(Page(name, _document(path))) for name, path in files.items()]
    named = parts[0]
    if not named.page.document.text.strip():
        raise InputError(f"{named.page.name} is empty.", "Name the file that holds the plan.")
    # A design may sketch the steps that the task list beside it spells out.
    lister = max(parts, key=lambda parts: (parts.is_task_list, bool(parts.subtasks)))
    if len(lister.subtasks) > MAX_SUBTASKS:
        raise InputError(f"{lister.page.name} has over {MAX_SUBTASKS:,} subtasks.", "Split the plan.")
    prose = [passage for part in parts for passage in part.prose]
    return Plan(
        texts={part.page.name: part.page.document.text for part in parts},
        request_lines=frozenset(
            line + 1 for block in named.request for line in range(block.first, block.last)
        ),
        subtasks=_with_details(lister.subtasks, lister.page, prose),
        prose=tuple(prose),
        criteria=tuple(passage for part in parts for passage in part.criteria),
        risks=tuple(risk for part in parts for risk in part.risks),
        unread=tuple(passage for part in parts for passage in part.unread),
        is_task_list=lister.is_task_list,
    )


def _document(path: Path) -> Document:
    text = read_text(path, MAX_PLAN_BYTES)
    if marker := re.search(r"(?m)^<{7} ", text):
        line = text.count("\n", 0, marker.start()) + 1
        raise InputError(f"{shown(path)}:{line} has a merge-conflict marker.", "Finish the merge.")
    return Document(text, path)


def _read_page(page: Page) -> _Parts:
    parts = _Parts(page)
    sections: dict[Topic, list[Block]] = {topic: [] for topic in Topic}
    for block, topic in page.topics():
        if block.kind == "table" and (rows := table_subtasks(page, block, topic is Topic.SUBTASKS)):
            parts.subtasks += rows
            continue
        sections[topic].append(block)
        if block.kind == "paragraph" and topic in (Topic.SUBTASKS, Topic.RISKS) and _is_rows(page, block):
            parts.unread.append(PlanPassage(page.text(block), page.place(block)))
    parts.request = sections[Topic.REQUEST]
    parts.risks = read_risks(page, sections[Topic.RISKS], sections[Topic.OTHER])
    parts.criteria = [passage for block in sections[Topic.CRITERIA] for passage in page.passages(block)]
    if not parts.subtasks:
        checks = {block.first + 1 for block in walk(sections[Topic.CRITERIA])}
        parts.subtasks = [
            subtask for subtask in checklist_subtasks(page) if subtask.place.start_line not in checks
        ]
        parts.is_task_list = bool(parts.subtasks)
    if not parts.subtasks:
        lists = (block for block in sections[Topic.SUBTASKS] if block.kind == "list")
        parts.subtasks = [subtask for block in lists for subtask in listed_subtasks(page, block)]
    taken = {line for subtask in parts.subtasks for line in subtask.lines}
    passages = (
        passage
        for block in sections[Topic.OTHER] + sections[Topic.SUBTASKS]
        for passage in page.passages(block)
    )
    parts.prose = [passage for passage in passages if passage.place.start_line not in taken]
    return parts


def _is_rows(page: Page, paragraph: Block) -> bool:
    """Rows that a blank line cut from their table, or whose rule is missing, are a paragraph to Markdown."""
    return any(line.lstrip().startswith("|") for line in page.text(paragraph).split("\n"))


def _with_details(
    subtasks: Sequence[Subtask], page: Page, prose: Sequence[PlanPassage]
) -> tuple[Subtask, ...]:
    """Add the headings over a subtask, the section that its id heads, and other tables' rows that name it."""
    document = page.document
    named: dict[str, list[str]] = {subtask.id: [] for subtask in subtasks if subtask.id[:1].isalpha()}
    starts = sorted(subtask.lines.start for subtask in subtasks)
    headings: dict[int, list[str]] = {start: [] for start in starts}
    for heading in document.sections:
        end, name = document.section_end(heading), _WORD.match(unmarked(heading.title))
        if name and name[0] in named and heading.first + 1 not in headings:
            named[name[0]].append(document.between(heading.first, end))
        # The file's title stands over every subtask, and so tells nothing of one.
        if heading.level > 1:
            title = re.sub(rf"{ids.STORY} ?(?=\d)", "US", one_line(heading.title, 200))
            for start in starts[bisect_right(starts, heading.last) : bisect_right(starts, end)]:
                headings[start].append(title)
    for row in (passage.text for passage in prose if passage.text.startswith("|")):
        for word in named.keys() & _WORD.findall(row):
            named[word].append(row)
    return tuple(
        replace(subtask, details=(*headings[subtask.lines.start], *named.pop(subtask.id, ())))
        for subtask in subtasks
    )
