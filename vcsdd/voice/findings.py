"""A theme as a finding, for the feedback loop."""

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import Finding, Severity
from vcsdd.pipeline.text import count, slug, some
from vcsdd.voice.cells import folded
from vcsdd.voice.report import VoiceReport
from vcsdd.voice.taxonomy import Stance
from vcsdd.voice.themes import Theme, typical, whole_topic

_SEVERITIES = {"P1": Severity.HIGH, "P2": Severity.MEDIUM}


def theme_named(report: VoiceReport, name: str) -> Theme:
    """The theme that `--promote` names. A built-in topic is found even where the report has finer issues."""
    wanted, themes = slug(folded(name)), report.themes
    responses = [response for export in report.exports for response in export.responses]
    listed = next((theme for theme in themes if theme.id == wanted), None)
    theme = whole_topic(responses, wanted, themes) or listed
    if theme and listed:
        theme.summary, theme.advice = listed.summary, listed.advice
    if theme is None:
        ids = [theme.id for theme in themes]
        fix = did_you_mean(wanted, ids) or (f"The themes are {some(ids, 20)}." if ids else "They have none.")
        raise InputError(f"These files have no theme {name!r}.", fix)
    if not theme.raised_by:
        raise InputError(f"Nobody complains of {theme.id} or asks for it, so it makes no finding.")
    return theme


def as_finding(theme: Theme) -> Finding:
    """A bug is the code's fault. Anything else is a need that the spec does not state."""
    quotes = [
        mention.quote() for mention in typical([mention for mention in theme.mentions if mention.is_issue])
    ]
    raised = " and ".join(
        count(theme.stances[side], side.value)
        for side in (Stance.COMPLAINT, Stance.REQUEST)
        if theme.stances[side]
    )
    summary = f" {theme.summary}" if theme.summary else ""
    # Not given as evidence, which would send a model or an agent to the export and its contact details.
    examples = "; ".join(f"“{quote.text}” ({quote.file_name}, row {quote.row})" for quote in quotes)
    subject = theme.id if theme.is_topic else f"“{theme.key}”"
    return Finding(
        id=f"VOICE-{theme.id}",
        description=f"Customers raise {subject}: {raised}.{summary} For example: {examples}",
        severity=Severity.CRITICAL if theme.is_urgent else _SEVERITIES.get(theme.level or "", Severity.LOW),
        category="implementation_bug" if theme.category == "bug" else "spec_gap",
        advice=theme.advice,
    )
