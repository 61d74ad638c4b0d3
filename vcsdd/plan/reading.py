"""Read a plan's files into one record."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from string import digits

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import one_line
from vcsdd.plan.markup import Page, PlanRow, Topic, unmarked
from vcsdd.plan.records import Plan, PlanPassage, Risk, Subtask
from vcsdd.specs import ids
from vcsdd.specs.document import Block, Document, walk
from vcsdd.specs.tasks import read_tasks
from vcsdd.workspace.files import read_text, shown

MAX_PLAN_BYTES = 2 * 2**20
MAX_SUBTASKS = 10_000
_WORD = re.compile(r"\w[\w-]*")
_RISK_COLUMNS = {
    "text": r"risks?(?: item| description| name)?|description|风险|リスク",
    "probability": r"probability|likelihood|chance|prob\.?|概率|可能性|確率",
    "impact": r"impact|consequence|影响|影響度?",
    "severity": r"severity|(?:risk )?(?:level|rating)|等级",
    "mitigation": r"mitigations?(?: .*)?|countermeasures?|response|(?:缓解|应对).*|対策",
}
_RATINGS = {
    3: r"(?:very )?high|h|critical|severe|major|likely|certain|高",
    2: r"med(?:ium)?|m|moderate|possible|中",
    1: r"(?:very )?low|l|minor|unlikely|rare|negligible|低",
}
_LABEL = re.compile(
    r"(?i)\b(probability|likelihood|impact|severity|mitigations?(?: strategy)?|缓解(?:措施)?|対策) ?[:：]"
)
_MITIGATION = ("mitiga", "缓解", "対策")
_MITIGATED_BY = re.compile(r"(?i)\bmitigated? (?:by|with)\b|→|->")
_UNMITIGATED = re.compile(r"(?i)\b(?:no mitigation|unmitigated|not (?:yet )?mitigated)\b")
_REMEDY = re.compile(r"(?i)mitigat|countermeasure|contingency|fallback|roll ?back|缓解|应对|対策")
_TAG = re.compile(r"(?i)(?:^\W*|[(\[])(high|critical|medium|low)(?:[ -]risk\b|(?= ?[:)\]]| [—–-] ))")
_SUBTASK_COLUMNS = {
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


@dataclass
class _Parts:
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
        if block.kind == "table" and (rows := _table_subtasks(page, block, topic is Topic.SUBTASKS)):
            parts.subtasks += rows
            continue
        sections[topic].append(block)
        if block.kind == "paragraph" and topic in (Topic.SUBTASKS, Topic.RISKS) and _is_rows(page, block):
            parts.unread.append(PlanPassage(page.text(block), page.place(block)))
    parts.request = sections[Topic.REQUEST]
    parts.risks = _read_risks(page, sections[Topic.RISKS], sections[Topic.OTHER])
    parts.criteria = [passage for block in sections[Topic.CRITERIA] for passage in page.passages(block)]
    if not parts.subtasks:
        checks = {block.first + 1 for block in walk(sections[Topic.CRITERIA])}
        parts.subtasks = [
            subtask for subtask in _checklist_subtasks(page) if subtask.place.start_line not in checks
        ]
        parts.is_task_list = bool(parts.subtasks)
    if not parts.subtasks:
        lists = (block for block in sections[Topic.SUBTASKS] if block.kind == "list")
        parts.subtasks = [subtask for block in lists for subtask in _listed_subtasks(page, block)]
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


def _read_risks(page: Page, section: Sequence[Block], elsewhere: Sequence[Block]) -> list[Risk]:
    """Read the risks. Outside a section on risk, only a table with a column for mitigations counts."""
    risks: list[Risk] = []
    for block in (block for block in elsewhere if block.kind == "table"):
        risks += (risk for risk in _table_risks(page, block) if risk.mitigation is not None)
    # Where a table has no column for mitigations, they may yet be in the text.
    no_column = None if _REMEDY.search(page.document.text) else ""
    described_until = 0
    for position, block in enumerate(section):
        if block.first < described_until:
            continue
        if block.kind == "table":
            risks += _table_risks(page, block, no_column)
        elif block.kind == "list":
            risks += _list_risks(page, block)
        elif block.kind == "paragraph" and _LABEL.search(unmarked(page.text(block))):
            risks.append(_described(page.text(block), page.place(block)))
        elif block.kind == "heading":
            body = list(
                takewhile(lambda block: block.kind != "heading", section[position + 1 : position + 50])
            )
            text = "\n".join([block.title, *map(page.text, body)])
            labels = [label.lower() for label in _LABEL.findall(unmarked(text))]
            # A label that recurs shows a group of risks, such as "Technical risks".
            if labels and len(labels) == len(set(labels)):
                risks.append(_described(text, page.place(block)))
                described_until = [block, *body][-1].last
    return [risk for risk in risks if risk.text]


def _table_risks(page: Page, table: Block, no_column: str | None = None) -> list[Risk]:
    return [
        Risk(
            row.cells["text"],
            row.place,
            _rating(row.cells.get("probability", "")),
            _rating(row.cells.get("impact", "")),
            _rating(row.cells.get("severity", "")),
            row.cells.get("mitigation", no_column),
        )
        for row in page.rows(table, _RISK_COLUMNS)
        if row.cells.get("text")
    ]


def _list_risks(page: Page, block: Block) -> list[Risk]:
    """An item that opens with a label, such as "Mitigation:", goes on with the risk above it."""
    entries: list[tuple[list[str], Evidence]] = []
    for item in block.children:
        text = page.item_text(item)
        if entries and _LABEL.match(unmarked(text)):
            entries[-1][0].append(text)
        else:
            entries.append(([text], page.place(item)))
    return [_described(" ".join(texts), place) for texts, place in entries]


def _described(text: str, place: Evidence) -> Risk:
    opening, *labelled = _LABEL.split(unmarked(text))
    fields = {label[:6].lower(): words for label, words in zip(labelled[::2], labelled[1::2], strict=True)}
    name, *remedy = _MITIGATED_BY.split(opening, maxsplit=1)
    tag = _TAG.search(name)
    unlabelled = remedy[0] if remedy else "" if _UNMITIGATED.search(name) else None
    return Risk(
        name.strip(" -—–(,;."),
        place,
        _rating(fields.get("probab") or fields.get("likeli", "")),
        _rating(fields.get("impact", "")),
        _rating(fields.get("severi") or (tag[1] if tag else "")),
        next((words for label, words in fields.items() if label.startswith(_MITIGATION)), unlabelled),
    )


def _rating(text: str) -> int | None:
    """From its first words; "Medium-High" is high. A bare number has no known scale."""
    for rating, words in _RATINGS.items():
        if re.match(rf"(?i)\W*(?:(?:low|med|medium)(?: ?[-/–] ?| to ))?(?:{words})\b", text):
            return rating
    return None


def _table_subtasks(page: Page, table: Block, is_expected: bool) -> list[Subtask]:
    """Read one subtask from each row of a table.

    It `is_expected` under a heading such as "Subtask List". Elsewhere its columns must leave no doubt.
    """
    rows = page.rows(table, _SUBTASK_COLUMNS)
    columns = set(rows[0].cells) if rows else set()
    if "title" not in columns:
        return []
    is_unmistakable = "id" in columns and "depends_on" in columns and "owner" in columns
    return [_from_row(row) for row in rows if _names_work(row)] if is_expected or is_unmistakable else []


def _checklist_subtasks(page: Page) -> list[Subtask]:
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


def _listed_subtasks(page: Page, block: Block) -> list[Subtask]:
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
