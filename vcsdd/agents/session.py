"""The hook's answers when a session starts and when the agent stops. These may load all of vcsdd."""

import os
from typing import TYPE_CHECKING

from vcsdd.agents import hook_state
from vcsdd.agents.dialects import ClaudeCode, HookReply
from vcsdd.pipeline.errors import VcsddError
from vcsdd.pipeline.text import count, one_line, some, visible

if TYPE_CHECKING:
    from vcsdd.referee.status import FeatureStatus

# Claude Code replaces an answer of over 10,000 characters with a preview.
_MOST_CHARACTERS = 4000


def answer_start(folder: str, dialect: ClaudeCode) -> HookReply:
    """Tell an agent, as its session starts, where the active feature stands."""
    try:
        status = _active_status(folder)
    except VcsddError as error:
        return dialect.context(_trouble(error))
    return {} if status is None else dialect.context(_summary(status))


def answer_stop(event: dict[str, object], folder: str, dialect: ClaudeCode) -> HookReply:
    """Decide whether an agent that wants to stop is sent back to work."""
    was_sent_back = event.get("stop_hook_active") or event.get("loop_count")
    # Cursor also reports a turn that the user cancelled.
    if was_sent_back or event.get("status", "completed") != "completed":
        return {}
    try:
        status = _active_status(folder)
    except VcsddError as error:
        return dialect.warning(_trouble(error))
    if status is None or status.next_step.is_for_a_person or not status.open_findings:
        return {}
    return dialect.send_back(f"{_summary(status)} Go on with that, or tell the user why it must wait.")


def _active_status(folder: str) -> "FeatureStatus | None":
    root = hook_state.find_root(os.path.realpath(folder))
    # An agent that vcsdd itself started has its orders, and a reviewer must start fresh.
    if root is None or os.environ.get("VCSDD_NESTED"):
        return None
    from vcsdd.features.target import Target
    from vcsdd.referee.status import feature_status

    try:
        name = hook_state.active_feature(root)
        return feature_status(Target.open(name, root)) if name else None
    except (hook_state.UnreadableError, OSError) as error:
        raise VcsddError(str(error)) from None


def _summary(status: "FeatureStatus") -> str:
    feature, step = status.feature, status.next_step
    ids = [one_line(tracked.finding.id, 60) for tracked in status.open_findings]
    sentences = [
        f"vcsdd: {feature.name} is at phase {feature.phase} ({feature.phase.label}), in {feature.mode} mode,",
        f"with {count(len(ids), 'open finding')}" + (f": {some(ids)}." if ids else "."),
        *status.problems,
        step.advice,
    ]
    if step.is_for_a_person:
        sentences.append(f"Only the user may go on, with `{step.command}`.")
    elif step.command:
        sentences.append(f"Next command: `{step.command}`.")
    return one_line(visible(" ".join(sentences)), _MOST_CHARACTERS)


def _trouble(error: VcsddError) -> str:
    return one_line(visible(f"vcsdd cannot read this project's state. {error}"), _MOST_CHARACTERS)
