"""A Markdown file as blocks that know their lines, so that the text is spliced, never re-rendered."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import shown
from vcsdd.workspace.front_matter import front_matter_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

MAX_SPEC_BYTES = 8 * 2**20
MAX_LINES = 200_000
MAX_TABLE_CELLS = 200_000
MAX_BLOCKS = 400_000
MAX_LIST_DEPTH = 16

NEWLINE = re.compile(r"\r\n|\r|\n")
LIST_MARKER = re.compile(r"[ \t\xa0]*(?:[-*+]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
# Two rules around prose look like front matter too, but do not begin with a key.
_FIRST_KEY = re.compile(r"\n?(?:#.*\n)*[\w\"-]+ ?[:=]")

BlockKind = Literal[
    "heading", "paragraph", "list", "item", "table", "row", "code", "comment", "rule", "quote"
]
_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "table_open": "table",
    "tr_open": "row",
    "fence": "code",
    "code_block": "code",
    "html_block": "comment",
    "hr": "rule",
    "quote": "quote",
}


@dataclass(slots=True, eq=False)
class Block:
    """Lines `first` up to but not including `last`, counted from 0, without trailing blank lines."""

    kind: BlockKind
    first: int
    last: int
    level: int = 0
    title: str = ""
    children: list["Block"] = field(default_factory=list)


class Document:
    """`text` has no byte order mark, LF line endings and a final newline. Offsets count in it."""

    def __init__(self, raw: str, path: Path) -> None:
        self.raw = raw
        self.path = path
        text = raw.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.text = text + "\n" if text and not text.endswith("\n") else text
        if self.text.count("\n") > MAX_LINES:
            raise InputError(f"{shown(path)} is over the limit of {MAX_LINES:,} lines.", "Split it.")
        if self.text.count("|") > MAX_TABLE_CELLS:
            raise InputError(f"{shown(path)} has over {MAX_TABLE_CELLS:,} table cells.", "Split it.")
        self.lines = self.text.split("\n")[:-1]
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        found = front_matter_of(self.text, any_fence=True)
        self.front_matter = found.block if found and _FIRST_KEY.match(found.settings) else ""

    def line_at(self, offset: int) -> int:
        return bisect_right(self.offsets, offset) - 1

    def between(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first:last])

    def is_blank(self, line: int) -> bool:
        """Lines beyond either end count as blank."""
        return not 0 <= line < len(self.lines) or not self.lines[line].strip(" \t\xa0")

    def after_marker(self, line: int) -> int:
        """The offset of a line's own words, past its indentation and list marker."""
        marker = LIST_MARKER.match(self.lines[line])
        width = marker.end() if marker else len(self.lines[line]) - len(self.lines[line].lstrip())
        return self.offsets[line] + width

    @cached_property
    def blocks(self) -> list[Block]:
        masked = "\n" * self.front_matter.count("\n") + self.text[len(self.front_matter) :]
        # Text pasted from a word processor has no-break spaces where its author typed spaces.
        masked = masked.replace("\xa0", " ")
        top = Block("list", 0, 0)
        parents = [top]
        for token in _parser().parse(masked, {"path": self.path}):
            kind = _KINDS.get(token.type)
            if kind and token.map:
                block = Block(kind, token.map[0], token.map[1], int(token.tag[1]) if kind == "heading" else 0)
                while block.last > block.first + 1 and self.is_blank(block.last - 1):
                    block.last -= 1
                parents[-1].children.append(block)
                if token.nesting == 1:
                    parents.append(block)
            elif token.type == "inline" and parents[-1].kind == "heading":
                parents[-1].title = token.content
            elif token.nesting == -1 and token.type.replace("_close", "_open") in _KINDS:
                parents.pop()
        return top.children

    @cached_property
    def sections(self) -> dict[Block, list[Block]]:
        """Each heading, with all that stands under it but the rules and comments that lead to the next."""
        sections: dict[Block, list[Block]] = {}
        above: list[Block] = []
        for block in self.blocks:
            while block.kind == "heading" and above and above[-1].level >= block.level:
                above.pop()
            for heading in above:
                sections[heading].append(block)
            if block.kind == "heading":
                sections[block] = []
                above.append(block)
        for body in sections.values():
            while body and body[-1].kind in ("rule", "comment"):
                body.pop()
        return sections

    @cached_property
    def last_block(self) -> Block:
        return walk(self.blocks[-1:])[-1]

    def section_end(self, heading: Block) -> int:
        return (self.sections[heading] or [heading])[-1].last


def walk(blocks: list[Block]) -> list[Block]:
    """List the blocks and all that they hold, in the order of the file."""
    return [found for block in blocks for found in (block, *walk(block.children))]


def item_numbers(document: Document, lines: list[int]) -> list[int]:
    """The numbers of the items on these lines: as written, or by position where any lacks one or repeats."""
    written = [re.match(r"\s*(\d{0,9})", document.lines[line]) for line in lines]
    numbers = [int(found[1]) for found in written if found and found[1]]
    return numbers if len(set(numbers)) == len(lines) else list(range(1, len(lines) + 1))


def cell_spans(row: str) -> list[tuple[int, int]]:
    """Where each cell of a table row starts and ends, without its padding."""
    edges = [-1, *(pipe.start() for pipe in re.finditer(r"(?<!\\)\|", row)), len(row)]
    spans = []
    for index in range(len(edges) - 1):
        start, cell = edges[index] + 1, row[edges[index] + 1 : edges[index + 1]]
        if cell.strip():
            spans.append((start + len(cell) - len(cell.lstrip()), start + len(cell.rstrip())))
        elif 0 < index < len(edges) - 2:
            spans.append((start + bool(cell), start + bool(cell)))
    return spans


def cells(row: str) -> list[str]:
    """Split a table row into the text of its cells."""
    return [row[start:end] for start, end in cell_spans(row)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    parser.disable(["inline", "text_join", "reference"])
    parser.block.ruler.before("table", "limits", _enforce_limits)
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def _enforce_limits(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    """Past its own nesting limit, markdown-it would drop the rest of the file in silence."""
    if state.level > 2 * MAX_LIST_DEPTH:
        problem = f"{shown(state.env['path'])}:{line + 1} nests lists over {MAX_LIST_DEPTH} deep."
        raise InputError(problem, "Flatten them.")
    if len(state.tokens) > 2 * MAX_BLOCKS:
        raise InputError(f"{shown(state.env['path'])} has over {MAX_BLOCKS:,} blocks.", "Split it.")
    return False


def _comment(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    """Of all HTML only a comment hides text: requirements right under `<details>` still count."""
    from markdown_it.rules_block import html_block

    is_comment = state.src.startswith("<!--", state.bMarks[line] + state.tShift[line])
    return is_comment and html_block(state, line, end, silent)


def _quote(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    """A quotation defines nothing, so it is not entered. The stock rule can take quadratic time."""
    last = line
    while last < end and state.sCount[last] >= state.blkIndent:
        if not state.src.startswith(">", state.bMarks[last] + state.tShift[last]):
            break
        if silent:
            return True
        last += 1
    if last > line:
        state.push("quote", "blockquote", 0).map = [line, last]
        state.line = last
    return last > line
