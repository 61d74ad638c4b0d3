"""The sections made of what people wrote: issues, themes, categories, exits and the follow-up."""

from collections.abc import Iterator

from vcsdd.voice.exits import ExitGroup
from vcsdd.voice.follow_up import DraftReply
from vcsdd.voice.render.blocks import Cell, Heading, Items, Paragraph, Quotation, ReportBlock, ReportTable
from vcsdd.voice.render.wording import Wording, percent, signed, whole
from vcsdd.voice.report import VoiceReport
from vcsdd.voice.taxonomy import Stance
from vcsdd.voice.themes import Quote, Theme

_LISTED_ISSUES = 15
_QUOTED_THEMES = 8
_CHANNEL_COLUMNS = 7
_STANCE_TONES = {Stance.COMPLAINT: "bad", Stance.PRAISE: "good"}
_LEVEL_TONES = {"P1": "bad", "P2": "middling"}


def theme_name(theme: Theme, say: Wording) -> str:
    """A topic's name in the report's language, or the customers' own phrase in quotation marks."""
    return say.name("topic", theme.id) if theme.is_topic else say("quoted", text=theme.key)


def action(theme: Theme, say: Wording) -> str:
    """The next step: a model's advice, or else the usual one for the theme's category."""
    return theme.advice or say(f"action.{theme.category}")


def reply_draft(reply: DraftReply, say: Wording) -> str:
    """The text of a draft reply."""
    return say(f"draft.{reply.kind}", theme=theme_name(reply.theme, say).lower())


def how_comments_were_read(report: VoiceReport, say: Wording) -> str:
    """Name the embedding model, and say why the words alone decided where they did."""
    model, by_words = report.embedding_model, report.summary.comments - report.read_by_model
    parts = [say("reading.by_model", model=model, n=report.read_by_model)] if report.read_by_model else []
    if by_words:
        why = say(f"reading.{report.why_by_words}", model=model)
        parts.append(say("reading.by_words", n=by_words, why=why))
    return " ".join(parts)


def issues(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """The issues by priority, and how many complaints belong to none."""
    listed = report.issues[:_LISTED_ISSUES]
    if not listed:
        if report.without_theme:
            yield Paragraph(say("issues.none", n=report.without_theme))
        return
    highest = max(theme.priority for theme in listed)
    trends = report.change.trends if report.change else {}
    table = ReportTable()
    table.words(
        say("column.level"),
        [Cell(theme.level or "", _LEVEL_TONES.get(theme.level or "", "")) for theme in listed],
    )
    table.words(say("column.issue"), [_with_urgency(theme, say) for theme in listed])
    table.numbers(
        say("column.priority"),
        [Cell(whole(theme.priority), share=theme.priority / highest) for theme in listed],
    )
    table.numbers(say("column.raised_by"), [whole(theme.raised_by) for theme in listed])
    if report.has_revenue:
        table.numbers(say("column.revenue"), [whole(theme.revenue) for theme in listed])
    if report.summary.sentiment is not None:
        table.numbers(say("measure.sentiment"), [signed(theme.raisers_sentiment) for theme in listed])
    table.words(say("column.trend"), [say.name("trend", trends.get(theme.id, "")) for theme in listed])
    table.words(say("column.action"), [action(theme, say) for theme in listed])
    yield table
    if report.without_theme:
        yield Paragraph(say("issues.without_theme", n=report.without_theme))
    yield Paragraph(say("issues.method"), is_aside=True)
    if report.analyzer != "rules":
        yield Paragraph(say("issues.model", model=report.analyzer), is_aside=True)


def _with_urgency(theme: Theme, say: Wording) -> str:
    name = theme_name(theme, say)
    return say("issues.urgent", theme=name) if theme.is_urgent else name


def themes(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """Every theme by its mentions, and the leading ones in people's own words."""
    if not report.themes:
        if report.summary.comments:
            yield Paragraph(say("themes.none", n=report.summary.comments))
        return
    ranked = sorted(report.themes, key=lambda theme: -len(theme.mentions))
    table = ReportTable()
    table.words(say("column.theme"), [theme_name(theme, say) for theme in ranked])
    table.words(say("column.id"), [theme.id for theme in ranked])
    sizes = [len(theme.mentions) for theme in ranked]
    table.numbers(say("column.mentions"), [Cell(whole(size), share=size / sizes[0]) for size in sizes])
    channels = [group.name for group in report.breakdowns["channels"] if group.name][:_CHANNEL_COLUMNS]
    for channel in channels if len(channels) > 1 else ():
        counts = [theme.channels[channel] for theme in ranked]
        table.numbers(say.name("channels", channel), [whole(count) if count else "" for count in counts])
    if report.summary.sentiment is not None:
        table.numbers(say("measure.sentiment"), [signed(theme.sentiment) for theme in ranked])
    yield table
    # What people like has no priority, and would otherwise never be quoted.
    liked = sorted(report.themes[_QUOTED_THEMES:], key=lambda theme: -theme.stances[Stance.PRAISE])[:1]
    for theme in report.themes[:_QUOTED_THEMES] + [theme for theme in liked if theme.stances[Stance.PRAISE]]:
        yield from _theme_in_their_words(theme, say)


def _theme_in_their_words(theme: Theme, say: Wording) -> Iterator[ReportBlock]:
    yield Heading(theme_name(theme, say))
    stances = say.joined(
        [say(f"stance.{side}", n=theme.stances[side]) for side in Stance if theme.stances[side]]
    )
    keywords = say.joined(theme.keywords)
    yield Paragraph(
        say("themes.keywords", stances=stances, keywords=keywords) if keywords else stances, is_aside=True
    )
    if theme.summary:
        yield Paragraph(say("themes.summary", summary=theme.summary))
    yield from (_quotation(quote, say) for quote in theme.quotes)


def _quotation(quote: Quote, say: Wording) -> Quotation:
    source = say("themes.source", file=quote.file_name, row=quote.row)
    return Quotation(say("quoted", text=quote.text), source, _STANCE_TONES.get(quote.stance, "middling"))


def categories(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """How many comments fall in each category."""
    if counted := report.categories.most_common():
        table = ReportTable()
        table.words(say("column.category"), [say.name("category", name) for name, _ in counted])
        table.numbers(say("column.comments"), [Cell(whole(n), share=n / counted[0][1]) for _, n in counted])
        table.numbers(
            say("column.share_of_comments"), [percent(100 * n / report.summary.comments) for _, n in counted]
        )
        yield table
        yield Paragraph(say("categories.overlap", n=report.summary.comments), is_aside=True)


def exits(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """Why people left, and what might have kept them."""
    if report.exits is None:
        return
    left, groups = report.exits, report.exits.groups
    table = ReportTable()
    table.words(say("column.reason"), [say.name("exit_group", group.name) for group in groups])
    table.numbers(
        say("column.people"),
        [Cell(whole(group.people), share=group.people / groups[0].people) for group in groups],
    )
    table.numbers(
        say("column.share_of_leavers"), [percent(100 * group.people / left.people) for group in groups]
    )
    table.numbers(
        say("column.revenue_lost"), [whole(group.revenue) if group.revenue else "" for group in groups]
    )
    table.words(say("column.answers"), [_commonest_reasons(group, say) for group in groups])
    table.words(say("column.offer"), [say(f"offer.{group.name}") for group in groups])
    yield table
    lines = []
    if left.competitors:
        named = [say("counted", name=name, n=people) for name, people in left.competitors.most_common(5)]
        lines.append(say("exits.competitors", names=say.joined(named)))
    if left.would_return:
        lines.append(say("exits.would_return", yes=left.would_return[True], n=left.would_return.total()))
    if lines:
        yield Items(lines)


def _commonest_reasons(group: ExitGroup, say: Wording) -> str:
    commonest = group.reasons.most_common(3)
    return say.joined([say("counted", name=say.name("exit_reason", reason), n=n) for reason, n in commonest])


def retention(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """The hand-off to whoever keeps customers."""
    if (handed := report.retention) is None:
        return
    summary, moved = report.summary, report.change
    negative, judged = summary.sentiments[-1], summary.sentiments.total()
    lines = [say("retention.negative", share=percent(summary.percent_feeling(-1)), bad=negative, n=judged)]
    if moved and moved.current.nps and moved.previous.nps:
        lines.append(
            say("retention.nps", before=whole(moved.previous.nps.score), now=whole(moved.current.nps.score))
        )
    if summary.nps:
        lines.append(say("retention.detractors", n=handed.detractors))
    if handed.leaving:
        lines.append(say("retention.leaving", n=handed.leaving))
    if handed.revenue:
        lines.append(say("retention.revenue", amount=whole(handed.revenue)))
    lines += (
        say("retention.segment", name=name, share=percent(share)) for name, share in handed.segments.items()
    )
    lines += (
        say("retention.theme", theme=theme_name(theme, say), action=action(theme, say))
        for theme in handed.themes
    )
    yield Heading(say(f"risk.{handed.risk}"))
    yield Items(lines)


def replies(report: VoiceReport, say: Wording) -> Iterator[ReportBlock]:
    """Draft replies, each under the comment that it answers."""
    if report.replies:
        yield Paragraph(say("replies.check"), is_aside=True)
    for reply in report.replies:
        yield Heading(say(f"replies.{reply.kind}", theme=theme_name(reply.theme, say)))
        yield _quotation(reply.quote, say)
        yield Paragraph(reply_draft(reply, say))
