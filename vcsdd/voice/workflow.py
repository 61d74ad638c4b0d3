"""Analyse customer feedback, and put its themes into the feedback loop."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from vcsdd.features.target import Target
from vcsdd.feedback.api import promote
from vcsdd.llm.choose import fall_back_to_rules, model_for
from vcsdd.llm.model import ModelError
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.findings import Finding, Severity, Source
from vcsdd.pipeline.text import count, slug, some
from vcsdd.voice.advice import advise
from vcsdd.voice.cells import folded
from vcsdd.voice.language import Reader
from vcsdd.voice.layout import Choices
from vcsdd.voice.report import VoiceReport, analyse
from vcsdd.voice.responses import read_exports
from vcsdd.voice.tables import ProgressBar
from vcsdd.voice.taxonomy import Stance
from vcsdd.voice.themes import Theme, typical, whole_topic
from vcsdd.workspace.folder import Workspace

if TYPE_CHECKING:
    from vcsdd.feedback.outcome import FeedbackRun
    from vcsdd.voice.meaning import MeaningReader

_EXTRA = ("openpyxl", "rich", "vaderSentiment")
_SEMANTIC_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
# One origin for all exports, so that next month's files do not raise a theme again.
_ORIGIN = "voice"
_SEVERITIES = {"P1": Severity.HIGH, "P2": Severity.MEDIUM}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class VoiceOptions:
    choices: Choices = field(default_factory=Choices)
    previous: Sequence[Path] = ()
    period: str = "month"
    language: str = "en"
    analyzer: str = "auto"


def analyse_exports(
    paths: Sequence[Path], options: VoiceOptions, workspace: Workspace, progress: ProgressBar
) -> VoiceReport:
    """Read the exports and work out the report, with whichever models are allowed and at hand."""
    if not all(map(find_spec, _EXTRA)):
        raise InputError(
            "`vcsdd voice` needs the voice extra.",
            'Install it with `pip install ".[voice]"` in its checkout.',
        )
    reader = Reader()
    exports = read_exports(paths, options.choices, reader, progress)
    earlier = read_exports(options.previous, options.choices, reader, progress) if options.previous else []
    commented = [
        response for export in exports + earlier for response in export.responses if response.clauses
    ]
    meaning, why_not = _meaning_reader(options, workspace) if commented else (None, "")
    if meaning:
        meaning.judge_tone(commented, progress)
    report = analyse(exports, earlier, options.period, reader, meaning)
    report.embedding_model, report.why_by_words = workspace.config.voice.model, why_not
    if options.analyzer != "rules":
        try:
            _consult(report, options, workspace)
        except ModelError as error:
            fall_back_to_rules(options.analyzer, error)
            report.cost = error.cost
    return report


def _meaning_reader(options: VoiceOptions, workspace: Workspace) -> tuple["MeaningReader | None", str]:
    """The reader that goes by meaning, if any, and a code for why the words decide where it does not."""
    name = workspace.config.voice.model
    if options.analyzer == "rules" or name.lower() == "none":
        return None, "turned_off"
    if not all(map(find_spec, _SEMANTIC_EXTRA)):
        return None, "no_extra"
    from vcsdd.voice.embedding import FETCH_SECONDS, load_embedder
    from vcsdd.voice.meaning import MeaningReader

    if embedder := load_embedder(name, workspace.root):
        return MeaningReader(embedder), "language"
    logger.warning(
        "The hub did not give %s as an ONNX model within %d seconds, so the words decide. On a slow line, "
        "fetch it first with `hf download %s tokenizer.json onnx/model_quantized.onnx`.",
        *(name, FETCH_SECONDS, name),
    )
    return None, "not_fetched"


def _consult(report: VoiceReport, options: VoiceOptions, workspace: Workspace) -> None:
    model = model_for(options.analyzer, workspace.config, workspace.root)
    if model and report.issues:
        logger.info("Sending sample comments, without contact details, to %s.", model.name)
        report.cost = advise(model, workspace.config, report.issues, options.language)
        report.analyzer = model.name


def promote_themes(
    report: VoiceReport, names: Sequence[str], target: Target, *, apply: bool, dry_run: bool, analyzer: str
) -> "FeedbackRun":
    """Add the named themes to a feature as findings, and route it."""

    findings = {finding.id: finding for finding in (as_finding(theme_named(report, name)) for name in names)}
    known = {
        tracked.finding.id: tracked
        for tracked in target.require_feature().ledger.findings
        if tracked.origin == _ORIGIN
    }
    for name in sorted(findings.keys() & known.keys()):
        logger.info("%s is already a finding on %s (%s).", name, target.name, known[name].status)
    raised = list(findings.values())
    return promote(target, Source.VOICE, _ORIGIN, raised, apply=apply, dry_run=dry_run, analyzer=analyzer)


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
