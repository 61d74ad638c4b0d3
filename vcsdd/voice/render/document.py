"""Put the report's sections in order, and close with an account of what was read and what was not."""

from collections.abc import Iterator, Sequence

from vcsdd.pipeline.text import one_line
from vcsdd.voice.notes import Note
from vcsdd.voice.render import score_sections, theme_sections
from vcsdd.voice.render.blocks import Heading, Items, ReportBlock, ReportDocument, ReportSection
from vcsdd.voice.render.wording import Wording
from vcsdd.voice.report import VoiceReport
from vcsdd.voice.responses import Export, UsedColumn
from vcsdd.voice.scales import Scale

_LISTED_ROWS = 8
_HEADING_WIDTH = 120


def compose(report: VoiceReport, language: str) -> ReportDocument:
    """The report in this language, without the sections that have nothing to say."""
    say = Wording(language)
    writers = {
        "scores": score_sections.scores,
        "issues": theme_sections.issues,
        "change": score_sections.change,
        "themes": theme_sections.themes,
        "categories": theme_sections.categories,
        **{kind: score_sections.breakdown(kind) for kind in report.breakdowns},
        "exits": theme_sections.exits,
        "retention": theme_sections.retention,
        "replies": theme_sections.replies,
        "read": _what_was_read,
    }
    sections = [
        ReportSection(name, say(f"section.{name}"), list(write(report, say)))
        for name, write in writers.items()
    ]
    return ReportDocument(
        language, say("title"), _subtitle(report, say), [section for section in sections if section.blocks]
    )


def _subtitle(report: VoiceReport, say: Wording) -> str:
    parts = [say("subtitle.responses", n=report.summary.responses, comments=report.summary.comments)]
    if report.span:
        parts.append(say("subtitle.span", first=report.span[0], last=report.span[1]))
    if report.not_counted:
        parts.append(say("subtitle.not_counted", n=report.not_counted))
    return " · ".join(parts)


def _what_was_read(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    for key, exports in (("read.file", report.exports), ("read.earlier_file", report.earlier)):
        for export in exports:
            yield Heading(say(key, file=export.name, n=len(export.responses)))
            yield Items(list(_account(export, say)))


def _account(export: Export, say: Wording) -> Iterator[str]:
    yield from (_used(column, say) for column in export.columns)
    for why, rows in export.not_counted.items():
        yield say("read.not_counted", n=len(rows), why=say(f"not_counted.{why}"), rows=_rows(rows, say))
    yield from (note_text(note, say) for note in export.notes)


def _used(column: UsedColumn, say: Wording) -> str:
    place = _place(column.number, column.heading, say)
    line = say("read.column", role=say(f"role.{column.role}"), place=place, n=column.answers)
    readings = [say("read.reading", words=words, score=score, n=n) for words, score, n in column.readings]
    return say("read.readings", column=line, readings=say.joined(readings)) if readings else line


def note_text(note: Note, say: Wording) -> str:
    """A note as a sentence."""
    scale = Scale(note.scale or Scale.NPS)
    return say(
        f"note.{note.code}",
        place=_place(note.column, note.heading, say),
        number=note.column,
        option=scale,
        scale=say(f"role.{scale}"),
        lowest=scale.lowest,
        highest=scale.highest,
        n=len(note.rows),
        rows=_rows(note.rows, say),
        sample=note.sample,
    )


def _place(number: int, heading: str, say: Wording) -> str:
    return say(
        "read.place" if heading else "read.bare_place",
        number=number,
        heading=one_line(heading, _HEADING_WIDTH),
    )


def _rows(rows: Sequence[int], say: Wording) -> str:
    listed = ", ".join(map(str, rows[:_LISTED_ROWS])) + (", …" if len(rows) > _LISTED_ROWS else "")
    return say("read.row" if len(rows) == 1 else "read.rows", rows=listed)
