"""Explain failures, write an agent's work order, and amend the spec."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vcsdd.feedback.amend import ApplyResult, SpecUpdater
    from vcsdd.feedback.analyzer import FeedbackAnalyzer
    from vcsdd.feedback.formatter import SuggestionFormatter
    from vcsdd.feedback.records import FailureAnalysis, FeedbackResult, Situation, Suspect
    from vcsdd.pipeline.findings import SpecAmendment
    from vcsdd.referee.tried_fixes import TriedFix
    from vcsdd.specs.amend import AmendmentPreview, AmendmentStatus

__all__ = [
    "AmendmentPreview",
    "AmendmentStatus",
    "ApplyResult",
    "FailureAnalysis",
    "FeedbackAnalyzer",
    "FeedbackResult",
    "Situation",
    "SpecAmendment",
    "SpecUpdater",
    "SuggestionFormatter",
    "Suspect",
    "TriedFix",
]

# Loaded on demand, so that a command that only amends does not pay for the analysers.
_HOMES = {
    "AmendmentPreview": "vcsdd.feedback.amend",
    "AmendmentStatus": "vcsdd.specs.amend",
    "ApplyResult": "vcsdd.feedback.amend",
    "FailureAnalysis": "vcsdd.feedback.records",
    "FeedbackAnalyzer": "vcsdd.feedback.analyzer",
    "FeedbackResult": "vcsdd.feedback.records",
    "Situation": "vcsdd.feedback.records",
    "SpecAmendment": "vcsdd.pipeline.findings",
    "SpecUpdater": "vcsdd.feedback.amend",
    "SuggestionFormatter": "vcsdd.feedback.formatter",
    "Suspect": "vcsdd.feedback.records",
    "TriedFix": "vcsdd.referee.tried_fixes",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vcsdd.feedback' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
