"""The sections made of figures: the scores, their change, and the scores of each group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from vcsdd.pipeline.text import one_line
from vcsdd.voice.periods import PeriodChange
from vcsdd.voice.render.blocks import (
    TONES,
    Bar,
    Cell,
    Figure,
    Figures,
    Paragraph,
    ReportBlock,
    ReportTable,
    Trend,
    TrendPoint,
    Trends,
)
from vcsdd.voice.render.theme_sections import how_comments_were_read, theme_name
from vcsdd.voice.render.wording import NOTHING, Wording, decimal, percent, signed, whole
from vcsdd.voice.report import Breakdown, VoiceReport
from vcsdd.voice.scales import Scale
from vcsdd.voice.scores import CES_TARGET, HIGH_EFFORT_TARGET, LOW_EFFORT_TARGET, Ces, ScoreSummary, Tally


@dataclass(frozen=True)
class _Measure:
    name: str
    of: Callable[[ScoreSummary], float | None]
    show: Callable[[float], str]
    places: int = 1
    axis: tuple[int, int] = (0, 100)

    def shown(self, summary: ScoreSummary) -> str:
        return "" if (value := self.of(summary)) is None else self.show(value)


_MEASURES = (
    _Measure("nps", lambda summary: summary.nps.score if summary.nps else None, whole, 0, (-100, 100)),
    _Measure("csat", lambda summary: summary.csat.percent(1) if summary.csat else None, percent),
    _Measure("ces", lambda summary: summary.ces.mean if summary.ces else None, decimal, 2, (1, 7)),
    _Measure("recommend", lambda summary: yes.percent(1) if (yes := summary.recommend) else None, percent),
    _Measure("sentiment", lambda summary: summary.sentiment, signed, 2, (-1, 1)),
)


def scores(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """The headline figures, and how the comments were read."""
    if figures := list(_figures(report, say)):
        yield Figures(figures)
    else:
        yield Paragraph(say("scores.leading" if report.summary.comments else "scores.none"))
    if report.summary.ces:
        yield _effort_targets(report.summary.ces, say)
    if report.summary.comments:
        yield Paragraph(how_comments_were_read(report, say), is_aside=True)


def _figures(report: VoiceReport, say: Wording) -> Iterator[Figure]:
    def figure(tally: Tally, name: str, value: str, verdict: str, *details: str) -> Figure:
        chosen = _choices(report, tally.scale, say)
        return Figure(say(f"measure.{name}"), value, verdict, [*details, *chosen], _bars(tally, say))

    summary = report.summary
    if nps := summary.nps:
        verdict = say("scores.nps_verdict", band=say.name("band", nps.band), margin=whole(nps.margin))
        details = [say("scores.nps_groups", **_sides(nps)), say("scores.nps_margin", n=nps.answers)]
        yield figure(nps, "nps", whole(nps.score), verdict, *details)
    if csat := summary.csat:
        name = "csat" if csat.scale is Scale.CSAT else "csat_from_stars"
        detail = say("scores.csat_share", satisfied=csat.people(1), n=csat.answers)
        verdict = say("scores.csat_verdict", mean=decimal(csat.mean))
        yield figure(csat, name, percent(csat.percent(1)), verdict, detail)
    if ces := summary.ces:
        verdict = say("scores.ces_met" if ces.targets_met["mean"] else "scores.ces_missed", target=CES_TARGET)
        yield figure(ces, "ces", decimal(ces.mean), verdict, say("scores.ces_mean", n=ces.answers))
    if (stars := summary.stars) and stars != summary.csat:
        detail = say("scores.stars_count", n=stars.answers)
        yield figure(stars, "stars", decimal(stars.mean), say("scores.stars_verdict"), detail)
    if asked := summary.recommend:
        detail = say("scores.recommend_groups", n=asked.answers, **_sides(asked))
        yield figure(asked, "recommend", percent(asked.percent(1)), say("scores.recommend_verdict"), detail)
    if summary.sentiment is not None:
        feeling = summary.sentiments
        details = [
            say("scores.sentiment_groups", good=feeling[1], middling=feeling[0], bad=feeling[-1]),
            say("scores.sentiment_basis", scored=summary.scored, guessed=feeling.total() - summary.scored),
        ]
        bars = [Bar(say(f"feeling.{TONES[side]}"), feeling[side], TONES[side]) for side in (-1, 0, 1)]
        verdict = say("scores.sentiment_verdict")
        yield Figure(say("measure.sentiment"), signed(summary.sentiment), verdict, details, bars)


def _choices(report: VoiceReport, scale: Scale, say: Wording) -> list[str]:
    """Which column gave a figure, for each file in which several could have."""
    chosen = (
        say("scores.chosen", heading=one_line(column.heading, 60))
        for export in report.exports
        if any(note.code == "also_fits" and note.scale == scale for note in export.notes)
        for column in export.columns
        if column.role == scale
    )
    return list(dict.fromkeys(chosen))


def _sides(tally: Tally) -> dict[str, int]:
    return {tone: tally.people(side) for side, tone in TONES.items()}


def _bars(tally: Tally, say: Wording) -> list[Bar]:
    scale, points = tally.scale, range(tally.scale.lowest, tally.scale.highest + 1)
    labels = say.entry("scores.recommend_labels") if scale is Scale.RECOMMEND else map(str, points)
    pairs = zip(labels, points, strict=True)
    return [Bar(label, tally.counts[score], TONES[scale.sentiment(score)]) for label, score in pairs]


def _effort_targets(ces: Ces, say: Wording) -> ReportTable:
    table = ReportTable()
    table.words(say("column.effort"), [say(f"effort.{name}") for name in ces.targets_met])
    table.numbers(say("column.value"), [decimal(ces.mean), percent(ces.percent(-1)), percent(ces.percent(1))])
    table.numbers(
        say("column.target"), [f"≥ {CES_TARGET}", f"< {HIGH_EFFORT_TARGET}%", f"> {LOW_EFFORT_TARGET}%"]
    )
    outcomes = {True: Cell(say("effort.met"), "good"), False: Cell(say("effort.missed"), "bad")}
    table.words(say("column.status"), [outcomes[met] for met in ces.targets_met.values()])
    return table


def change(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """The latest period beside the one before, and each score's history."""
    if report.change is None:
        return
    moved = report.change
    now, before = moved.current, moved.previous
    measures = [measure for measure in _MEASURES if measure.shown(now) or measure.shown(before)]
    table = ReportTable()
    table.words(
        say("column.measure"),
        [say("column.responses"), *(say(f"measure.{measure.name}") for measure in measures)],
    )
    for label, summary in (
        (moved.previous_label or say("change.before"), before),
        (moved.label or say("change.now"), now),
    ):
        table.numbers(
            label, [whole(summary.responses), *(measure.shown(summary) or NOTHING for measure in measures)]
        )
    volume = Cell(signed(now.responses - before.responses, 0))
    table.numbers(say("column.change"), [volume, *(_difference(measure, moved) for measure in measures)])
    yield table
    if moved.nps_change is not None:
        yield Paragraph(say("change.nps_moved" if moved.nps_moved else "change.nps_noise"), is_aside=True)
    if trends := [trend for measure in measures if len((trend := _trend(measure, moved, say)).points) > 2]:
        yield Trends(trends)


def _difference(measure: _Measure, moved: PeriodChange) -> Cell:
    now, before = measure.of(moved.current), measure.of(moved.previous)
    if now is None or before is None:
        return Cell(NOTHING)
    text = signed(now - before, measure.places)
    return Cell(text, {"+": "good", "-": "bad"}.get(text[0], ""))


def _trend(measure: _Measure, moved: PeriodChange, say: Wording) -> Trend:
    values = {label: measure.of(summary) for label, summary in moved.history.items()}
    points = [
        TrendPoint(label, value, measure.show(value)) for label, value in values.items() if value is not None
    ]
    return Trend(say(f"measure.{measure.name}"), points, *measure.axis)


def breakdown(kind: str) -> Callable[[VoiceReport, Wording], Iterator[ReportBlock]]:
    """The section for `segments`, `channels`, `touchpoints` or `stages`."""

    def section(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
        groups = report.breakdowns[kind]
        if len(groups) > 1 and (kind != "stages" or report.summary.comments):
            yield _group_table(kind, groups, say)

    return section


def _group_table(kind: str, groups: list[Breakdown], say: Wording) -> ReportTable:
    is_coded = kind in ("channels", "stages")
    most = max(group.summary.responses for group in groups)
    table = ReportTable()
    names = [say.name(kind, group.name) if is_coded else group.name for group in groups]
    table.words(say(f"column.{kind}"), [name or say("all_others") for name in names])
    sizes = [group.summary.responses for group in groups]
    table.numbers(say("column.responses"), [Cell(whole(size), share=size / most) for size in sizes])
    # A stage is worked out from the scores, so its own scores would say nothing.
    for measure in _MEASURES if kind != "stages" else ():
        table.numbers(say(f"measure.{measure.name}"), [measure.shown(group.summary) for group in groups])
    table.words(
        say("column.top_issue"),
        [theme_name(group.top_issue, say) if group.top_issue else "" for group in groups],
    )
    return table
