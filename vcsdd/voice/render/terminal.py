"""The report for a terminal."""

from collections.abc import Iterator

from rich.cells import cell_len

from vcsdd.pipeline.text import visible
from vcsdd.render.style import paint
from vcsdd.voice.render import blocks

_STYLES = {"good": "green", "middling": "yellow", "bad": "red", "heading": "bold"}


def render_terminal(document: blocks.ReportDocument, width: int) -> str:
    """The report as text for a terminal of this width."""
    lines = [paint(document.title, "bold"), paint(document.subtitle, "dim")]
    for section in document.sections:
        lines += ["", paint(section.title, "bold", "cyan")]
        for index, block in enumerate(section.blocks):
            if index and isinstance(block, blocks.Heading | blocks.ReportTable):
                lines.append("")
            lines += (f"  {line}" for line in _lines(block, width - 2))
    return "\n".join(lines)


def _lines(block: blocks.ReportBlock, width: int) -> Iterator[str]:
    match block:
        case blocks.Heading():
            yield paint(block.text, "bold")
        case blocks.Paragraph():
            yield paint(block.text, "dim") if block.is_aside else visible(block.text)
        case blocks.Items():
            yield from (f"- {visible(line)}" for line in block.lines)
        case blocks.Quotation():
            yield f"{paint('|', _STYLES[block.tone])} {visible(block.text)} {paint(block.source, 'dim')}"
        case blocks.Figures():
            for figure in block.figures:
                yield f"{paint(f'{figure.label} {figure.value}', 'bold')}  {figure.verdict}"
                yield from (f"  {paint(detail, 'dim')}" for detail in figure.details)
        case blocks.Trends():
            for trend in block.trends:
                yield f"{trend.title}: " + ", ".join(
                    f"{point.text} ({point.label})" for point in trend.points
                )
        case blocks.ReportTable():
            yield from _table(block, width)


def _table(table: blocks.ReportTable, width: int) -> Iterator[str]:
    """Columns of words that do not fit on the right go below their row."""
    sizes = [
        max(cell_len(visible(text)) for text in (field.heading, *(cell.text for cell in field.cells)))
        for field in table.fields
    ]
    kept = len(sizes)
    while kept > 2 and sum(sizes[:kept]) + 2 * (kept - 1) > width and not table.fields[kept - 1].is_numeric:
        kept -= 1
    headings = [(field, blocks.Cell(field.heading, "heading")) for field in table.fields[:kept]]
    for row in (headings, *table.rows):
        yield "  ".join(_padded(*pair, size) for pair, size in zip(row, sizes[:kept], strict=False)).rstrip()
        yield from (
            paint(f"    {field.heading}: {cell.text}", "dim") for field, cell in row[kept:] if cell.text
        )


def _padded(field: blocks.Field, cell: blocks.Cell, size: int) -> str:
    text = paint(cell.text, _STYLES[cell.tone]) if cell.tone else visible(cell.text)
    padding = " " * (size - cell_len(visible(cell.text)))
    return padding + text if field.is_numeric else text + padding
