"""The report as JSON. Codes are the same in every language; names, actions and drafts follow `--lang`."""

from dataclasses import asdict
from typing import Any

from vcsdd.voice.exits import Exits
from vcsdd.voice.follow_up import Retention
from vcsdd.voice.periods import PeriodChange
from vcsdd.voice.render.document import note_text
from vcsdd.voice.render.theme_sections import action, how_comments_were_read, reply_draft, theme_name
from vcsdd.voice.render.wording import Wording
from vcsdd.voice.report import Breakdown, VoiceReport
from vcsdd.voice.responses import Export
from vcsdd.voice.scores import Ces, Nps, ScoreSummary, Tally, rounded
from vcsdd.voice.taxonomy import Stance
from vcsdd.voice.themes import Quote, Theme

Json = dict[str, Any]


def report_json(report: VoiceReport, language: str) -> Json:
    """What `--format json` prints."""
    say = Wording(language)
    trends = report.change.trends if report.change else {}
    return {
        **_summary(report.summary),
        "not_counted": report.not_counted,
        "dates": report.span and {"first": str(report.span[0]), "last": str(report.span[1])},
        "categories": dict(report.categories.most_common()),
        "themes": [_theme(theme, trends.get(theme.id), say) for theme in report.themes],
        "no_clear_theme": report.without_theme,
        **{kind: list(map(_group, groups)) for kind, groups in report.breakdowns.items()},
        "change": report.change and _change(report.change),
        "exits": report.exits and _exits(report.exits),
        "retention": report.retention and _retention(report.retention),
        "replies": [
            {
                "kind": reply.kind,
                "theme": reply.theme.id,
                "quote": _quote(reply.quote),
                "draft": reply_draft(reply, say),
            }
            for reply in report.replies
        ],
        "files": [_file(export, say) for export in report.exports],
        "previous_files": [_file(export, say) for export in report.earlier],
        "reading": _reading(report, say),
        "analyzer": report.analyzer,
        "total_cost": report.cost,
    }


def _reading(report: VoiceReport, say: Wording) -> Json:
    by_words = report.summary.comments - report.read_by_model
    return {
        "model": report.embedding_model if report.read_by_model else None,
        "by_model": report.read_by_model,
        "by_words": by_words,
        "reason": report.why_by_words if by_words else None,
        "message": how_comments_were_read(report, say),
    }


def _summary(summary: ScoreSummary) -> Json:
    sentiment = None
    if summary.sentiment is not None:
        counts = {
            name: summary.sentiments[side]
            for name, side in (("positive", 1), ("neutral", 0), ("negative", -1))
        }
        sentiment = {"mean": rounded(summary.sentiment, 2), **counts, "from_scores": summary.scored}
    return {
        "responses": summary.responses,
        "comments": summary.comments,
        "nps": summary.nps and _nps(summary.nps),
        "csat": summary.csat and _csat(summary.csat),
        "ces": summary.ces and _ces(summary.ces),
        "stars": summary.stars and _tally(summary.stars),
        "recommend": summary.recommend and _recommend(summary.recommend),
        "sentiment": sentiment,
    }


def _tally(tally: Tally) -> Json:
    points = range(tally.scale.lowest, tally.scale.highest + 1)
    distribution = {str(score): tally.counts[score] for score in points}
    return {"mean": rounded(tally.mean, 2), "answers": tally.answers, "distribution": distribution}


def _nps(nps: Nps) -> Json:
    groups = {"promoters": nps.people(1), "passives": nps.people(0), "detractors": nps.people(-1)}
    return {
        "score": rounded(nps.score),
        "margin": rounded(nps.margin),
        "band": nps.band,
        **groups,
        **_tally(nps),
    }


def _csat(csat: Tally) -> Json:
    return {"score": rounded(csat.percent(1), 1), "from": csat.scale.value, **_tally(csat)}


def _recommend(asked: Tally) -> Json:
    groups = {"yes": asked.people(1), "maybe": asked.people(0), "no": asked.people(-1)}
    return {"score": rounded(asked.percent(1), 1), **groups, "answers": asked.answers}


def _ces(ces: Ces) -> Json:
    shares = {"high_effort": rounded(ces.percent(-1), 1), "low_effort": rounded(ces.percent(1), 1)}
    return {**_tally(ces), **shares, "targets_met": ces.targets_met}


def _theme(theme: Theme, trend: str | None, say: Wording) -> Json:
    return {
        "id": theme.id,
        "name": theme_name(theme, say),
        "mentions": len(theme.mentions),
        "stances": {side.value: theme.stances[side] for side in Stance},
        "channels": dict(theme.channels.most_common()),
        "category": theme.category,
        "sentiment": rounded(theme.sentiment, 2),
        "revenue": rounded(theme.revenue, 2),
        "priority": rounded(theme.priority, 1),
        "level": theme.level,
        "urgent": theme.is_urgent,
        "trend": trend,
        "keywords": theme.keywords,
        "quotes": list(map(_quote, theme.quotes)),
        "summary": theme.summary or None,
        "action": action(theme, say) if theme.raised_by else None,
    }


def _quote(quote: Quote) -> Json:
    return {
        "text": quote.text,
        "file": quote.export,
        "row": quote.row,
        "channel": quote.channel,
        "stance": quote.stance,
    }


def _group(group: Breakdown) -> Json:
    return {
        "name": group.name or None,
        **_summary(group.summary),
        "top_issue": group.top_issue and group.top_issue.id,
    }


def _change(change: PeriodChange) -> Json:
    return {
        "current": {"period": change.label or None, **_summary(change.current)},
        "previous": {"period": change.previous_label or None, **_summary(change.previous)},
        "nps": None if change.nps_change is None else rounded(change.nps_change),
        "nps_beyond_margin": change.nps_moved,
        "history": [{"period": label, **_summary(summary)} for label, summary in change.history.items()],
    }


def _exits(exits: Exits) -> Json:
    groups = [
        {
            "name": group.name,
            "people": group.people,
            "revenue": rounded(group.revenue, 2),
            "answers": dict(group.reasons),
        }
        for group in exits.groups
    ]
    return {
        "people": exits.people,
        "reasons": groups,
        "competitors": dict(exits.competitors.most_common()),
        "would_return": {"yes": exits.would_return[True], "no": exits.would_return[False]},
    }


def _retention(retention: Retention) -> Json:
    return {
        "risk": retention.risk,
        "detractors": retention.detractors,
        "may_leave": retention.leaving,
        "revenue_at_risk": rounded(retention.revenue, 2),
        "segments": {name: rounded(share, 1) for name, share in retention.segments.items()},
        "themes": [theme.id for theme in retention.themes],
    }


def _file(export: Export, say: Wording) -> Json:
    return {
        "name": export.name,
        "responses": len(export.responses),
        "columns": [
            {**asdict(column), "readings": {words: score for words, score, _ in column.readings}}
            for column in export.columns
        ],
        "not_counted": export.not_counted,
        "notes": [
            {"code": note.code, "column": note.column, "rows": note.rows, "message": note_text(note, say)}
            for note in export.notes
        ],
    }
