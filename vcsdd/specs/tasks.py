"""Read tasks, and link them to requirements as each dialect does."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from vcsdd.pipeline.text import one_line
from vcsdd.specs.document import Block, Document, cells, walk
from vcsdd.specs.ids import KEYWORD

_HEADING = re.compile(
    r"(?i)(?:✅ ?|\[[ x]\] )?(?:(?P<word>task|story|tarea|tarefa|tâche|aufgabe|задача|タスク|任务) ?"
    r"(?P<number>\d{1,4}(?:\.\d{1,3}){0,3}[a-z]?)"
    r"|(?:work package(?: prompt:)? |task )?(?P<code>(?:WP|T|TASK)-?\d{1,4}))"
    r"(?![a-z\d])[ :：.—–-]*(?P<title>.*)"
)
_CHECKBOX = re.compile(
    r"\[(?P<mark>[ xX~-])\]\\?\*? +\**"
    r"(?:(?:Task )?(?P<number>\d{1,4}(?:\.\d{1,3}){0,3})|(?P<code>T-?\d{1,4}[a-z]?))?"
    r"(?(number)[.:]?\**(?: |$)|(?(code)\b[:*]*|))(?P<title>.*)"
)
_DONE = re.compile(r"(?im)^[-* \t]{0,8}(?:status|lane)[*:\"' ]{1,8}(?:✅|done|completed?\b)")
# Kiro's `_Requirements: 1.1, 2.3_`, whatever the language of its label.
_KIRO_LINK = re.compile(
    rf"(?m)^[-* \t]{{0,40}}_(?!Depends|Boundary|Leverage)[^:：_\n]{{1,30}}[:：] ?(?:{KEYWORD} ?)?(\d[^\n]*)"
)
_TASK_LIST = re.compile(r"(?i)\W*tasks\b")
_REVIEW_TAG = re.compile(r"(?i)\[?(?:AI-)?Review\]")
_EPIC = re.compile(r"(?i)epic (\d+)")
_EPIC_COVERS = re.compile(r"(?im)^\W{0,4}N?FRs? covered.*")

_TICK = re.compile(r"(?m)^([ \t]{0,40}(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]{1,4})\[[xX~-]\]")
_PROGRESS = re.compile(
    r"(?im)^[-* \t]{0,8}(?:status|estado|lane|agent|assignee|shell_pid|review_status|reviewed_by)\**[:：].*"
    r"|^(?:history|activity_log):.*(?:\n[ -](?!--).*)*|^#+ Activity Log *(?:\n(?!#).*)*| ?[✅⬜🔄]"
    r"|(?<=\|) {0,40}(?:pending|todo|planned|in[ _-]progress|doing|blocked|done|completed?|\[[ xX]\])"
    r" {0,40}(?=\|)"
)


class Task(NamedTuple):
    id: str
    label: str
    title: str
    file: Path
    line: int
    done: bool
    text: str
    requirements: tuple[str, ...] = ()


def without_progress(text: str, holds_tasks: bool) -> str:
    """The text as it would read before any work was done."""
    text = _TICK.sub(r"\1[ ]", text)
    return _PROGRESS.sub("", text) if holds_tasks else text


def read_tasks(
    documents: list[Document],
    cited: Callable[[str], list[str]],
    numbered: Callable[[str], list[str]],
    story: Path | None = None,
) -> list[Task]:
    """Read the tasks of a spec, each with the requirements that it cites.

    `cited` gives the ids in a text, and `numbered` those in a list of Kiro's numbers. Where the spec is
    a `story`, that is no task itself, but lists its own.
    """
    tasks: list[Task] = []
    positions: dict[str, int] = {}
    for document in documents:
        by_story, by_epic = _coverage(document, cited)
        for task in (
            _tasks_of_story(document) if document.path == story else _tasks_in(document, document.blocks)
        ):
            links = cited(task.text) + numbered(" ".join(_KIRO_LINK.findall(task.text)))
            if task.label.startswith("Story"):
                links = links + by_story[task.id] or by_epic[task.id.partition(".")[0]]
            position = positions.setdefault(task.label, len(tasks))
            if (
                position < len(tasks)
                and tasks[position].file != task.file
                and not task.label.startswith("Task")
            ):
                # A work package or a story is listed in one file and worked on in its own.
                listed = tasks[position]
                merged = tuple(dict.fromkeys([*listed.requirements, *links]))
                tasks[position] = listed._replace(done=listed.done or task.done, requirements=merged)
            else:
                tasks.append(task._replace(requirements=tuple(dict.fromkeys(links))))
    return tasks


def by_themselves(tasks: list[Task]) -> list[Task]:
    """The tasks without the text of their subtasks, and with only the requirements that are their own.

    A subtask that cites nothing, such as 17.5, works on the requirements of its parent, 17.
    """
    separate: list[Task] = []
    inherited: dict[tuple[Path, str], tuple[str, ...]] = {}
    for position, task in enumerate(tasks):
        lines, subtasks = task.text.rstrip().split("\n"), []
        for later in tasks[position + 1 : position + len(lines)]:
            if later.file != task.file or not task.line < later.line < task.line + len(lines):
                break
            subtasks.append(later)
        theirs = {requirement for subtask in subtasks for requirement in subtask.requirements}
        own = tuple(requirement for requirement in task.requirements if requirement not in theirs)
        own = inherited[task.file, task.id] = own or inherited.get(
            (task.file, task.id.rpartition(".")[0]), ()
        )
        text = "\n".join(lines[: subtasks[0].line - task.line]) if subtasks else task.text
        separate.append(task._replace(text=text, requirements=own))
    return separate


def _tasks_of_story(document: Document) -> Iterator[Task]:
    """Its other boxes are criteria, checklists or a review's findings."""
    headings = (heading for heading in document.sections if _TASK_LIST.match(heading.title))
    if heading := next(headings, None):
        end = document.section_end(heading)
        blocks = [block for block in document.blocks if heading.first < block.first < end]
        yield from (task for task in _tasks_in(document, blocks) if not _REVIEW_TAG.match(task.title))


def _tasks_in(document: Document, blocks: list[Block]) -> Iterator[Task]:
    inside_until = unnumbered = 0
    for block in walk(blocks):
        if block in document.sections and (found := _HEADING.match(block.title)):
            inside_until = max(inside_until, document.section_end(block))
            yield _heading_task(document, block, found)
        elif block.kind == "item":
            end = document.offsets[block.first + 1] - 1
            found = _CHECKBOX.match(document.text, document.after_marker(block.first), end)
            # Inside another task, a box with no id of its own is one of that task's steps.
            if not found or (
                block.first < inside_until and not (found["code"] or "." in (found["number"] or ""))
            ):
                continue
            inside_until = max(inside_until, block.last)
            unnumbered += not (found["code"] or found["number"])
            name = found["code"] or found["number"] or str(unnumbered)
            label, title = found["code"] or f"Task {name}", one_line(found["title"]).strip("* ")
            text = document.between(block.first, block.last)
            yield Task(name, label, title, document.path, block.first + 1, found["mark"] in "xX", text)


def _heading_task(document: Document, heading: Block, found: re.Match[str]) -> Task:
    text = document.between(heading.first, document.section_end(heading))
    if heading.level == 1:
        text = document.front_matter + text
    boxes = re.findall(r"(?m)^[ \t]{0,40}[-*+] \[([ xX~-])\]", text)
    is_ticked = "✅" in heading.title or heading.title.lower().startswith("[x]")
    done = is_ticked or bool(_DONE.search(text)) or (bool(boxes) and set(boxes) <= {"x", "X"})
    name = found["code"] or found["number"]
    label = found["code"] or f"{'Story' if found['word'].lower() == 'story' else 'Task'} {name}"
    return Task(name, label, found["title"].strip(" ✅"), document.path, heading.first + 1, done, text)


def _coverage(
    document: Document, cited: Callable[[str], list[str]]
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """BMAD's requirements by story, from a coverage table, and by epic, from "FRs covered"."""
    by_story: dict[str, list[str]] = defaultdict(list)
    by_epic: dict[str, list[str]] = defaultdict(list)
    for block in document.blocks:
        if block.kind == "heading" and (epic := _EPIC.match(block.title)):
            text = document.between(block.first, document.section_end(block))
            by_epic[epic[1]] += cited(" ".join(_EPIC_COVERS.findall(text)))
        elif block.kind == "table":
            header = [name.lower() for name in cells(document.lines[block.first])]
            column = next((index for index, name in enumerate(header) if name.startswith("stor")), None)
            for row in block.children[1:] if column is not None else []:
                line = document.lines[row.first]
                covered = cited(line)
                for story in set(re.findall(r"\b\d{1,4}\.\d{1,3}", "".join(cells(line)[column:][:1]))):
                    by_story[story] += covered
    return by_story, by_epic
