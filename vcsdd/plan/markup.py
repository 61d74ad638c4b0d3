"""The sections and tables of a plan, found by what their headings mean."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import one_line
from vcsdd.plan.records import PlanPassage
from vcsdd.specs.document import Block, Document, cells, walk


class Topic(Enum):
    REQUEST = auto()
    SUBTASKS = auto()
    CRITERIA = auto()
    RISKS = auto()
    OTHER = auto()


_TOPICS = {
    Topic.REQUEST: r"(?:original )?(?:edict|request)(?: description)?|requirements|旨意(?:描述)?",
    Topic.SUBTASKS: r"(?:implementation )?(?:sub[ -]?)?tasks?(?: list| breakdown)?|子任务(?:清单|列表)?",
    Topic.CRITERIA: r"(?:acceptance|success) criteria|definition of done|验收标准",
    Topic.RISKS: r"(?:(?:key|known|technical|main|open) )?risks?"
    r"(?: (?:assessment|analysis|register|management|mitigations?|matrix)|(?: and | ?[&/,] ?).*)?"
    r"|.{0,40}(?:and|&|/) risks|风险(?:评估)?|リスク.{0,10}",
}
_DECORATION = re.compile(r"[(（][^()（）]*[)）]|[*`]|^[\W\d_]+")
_BOLD_LINE = re.compile(r"\*\*([^*\n]+)\*\*[:：]?")


@dataclass(frozen=True, slots=True)
class PlanRow:
    """`cells` holds the columns that were asked for. `text` is the whole row."""

    cells: dict[str, str]
    text: str
    place: Evidence


@dataclass(frozen=True)
class Page:
    """One Markdown file of a plan. `name` is its path from the project."""

    name: str
    document: Document

    def topics(self) -> Iterator[tuple[Block, Topic]]:
        """Each block with the topic that it stands under. A line in bold may stand in for a heading."""
        above: list[tuple[int, Topic]] = []
        for block in self.document.blocks:
            bold = block.kind == "paragraph" and _BOLD_LINE.fullmatch(self.text(block).strip())
            topic = _topic_of(bold[1] if bold else block.title)
            if block.kind == "heading" or topic:
                level = block.level or 7
                above = [(depth, outer) for depth, outer in above if depth < level]
                # A file's title says nothing of the sections below it.
                inherited = above[-1][1] if above and above[-1][0] > 1 else Topic.OTHER
                above.append((level, topic or inherited))
            if not topic:
                yield block, above[-1][1] if above else Topic.OTHER

    def text(self, block: Block) -> str:
        return self.document.between(block.first, block.last)

    def place(self, block: Block) -> Evidence:
        return Evidence(self.name, block.first + 1)

    def item_text(self, item: Block) -> str:
        """The block's words, without its list marker."""
        return self.document.text[self.document.after_marker(item.first) : self.document.offsets[item.last]]

    def passages(self, block: Block) -> Iterator[PlanPassage]:
        """Its paragraphs and table rows. Code, comments and quotations claim nothing."""
        for inner in walk([block]):
            if inner.kind in ("paragraph", "row"):
                yield PlanPassage(one_line(self.item_text(inner)), self.place(inner))

    def rows(self, table: Block, columns: Mapping[str, str]) -> list[PlanRow]:
        """The rows that are not empty. `columns` gives each wanted column a pattern for its heading."""
        names = [_bare(cell) for cell in cells(self.text(table.children[0]))]
        positions: dict[str, int] = {}
        for key, pattern in columns.items():
            for position, name in enumerate(names):
                if re.fullmatch(pattern, name) and position not in positions.values():
                    positions.setdefault(key, position)
        found = []
        for row in table.children[1:]:
            values = [*cells(self.text(row)), *[""] * len(names)]
            if any(values):
                wanted = {key: unmarked(values[position]) for key, position in positions.items()}
                found.append(PlanRow(wanted, self.text(row), self.place(row)))
        return found


def unmarked(text: str) -> str:
    """On one line, without bold, code marks or the `<br>` that breaks a cell."""
    return one_line(re.sub(r"<br ?/?>", "; ", text).replace("**", "").replace("`", "").replace("\\|", "|"))


def _bare(title: str) -> str:
    return one_line(_DECORATION.sub("", title).replace("_", " ")).lower().rstrip(":：") or title.strip()


def _topic_of(title: str) -> Topic | None:
    name = _bare(title[:200])
    return next((topic for topic, pattern in _TOPICS.items() if re.fullmatch(pattern, name)), None)
