"""The referee for spec-driven development with coding agents.

The public API is the names below, `vcsdd.feedback` and `vcsdd.llm`. Everything else is internal.
"""

__version__ = "0.3.0"
__all__ = [
    "Config",
    "FeedbackOutcome",
    "InputError",
    "PausedError",
    "Phase",
    "Routing",
    "VcsddError",
    "route_feedback",
    "run_feedback",
]

# The hook imports this package on every tool call, so nothing loads up front, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcsdd.feedback.api import FeedbackOutcome, run_feedback
    from vcsdd.pipeline.errors import InputError, PausedError, VcsddError
    from vcsdd.pipeline.phases import Phase
    from vcsdd.referee.sending_back import Routing, route_feedback
    from vcsdd.workspace.config import Config

_HOMES = {
    "Config": "vcsdd.workspace.config",
    "FeedbackOutcome": "vcsdd.feedback.api",
    "InputError": "vcsdd.pipeline.errors",
    "PausedError": "vcsdd.pipeline.errors",
    "Phase": "vcsdd.pipeline.phases",
    "Routing": "vcsdd.referee.sending_back",
    "VcsddError": "vcsdd.pipeline.errors",
    "route_feedback": "vcsdd.referee.sending_back",
    "run_feedback": "vcsdd.feedback.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vcsdd' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
