"""Send the hook the events that Claude Code sends."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from tests.support import Outcome
from vcsdd.agents.hook import main

FEATURE = ".vcsdd/features/cart"


def start_feature(project, phase, name="cart", **state):
    """A feature as the VCSDD plugin leaves it."""
    written = {"featureName": name, "mode": "lean", "currentPhase": phase, **state}
    project.write(f".vcsdd/features/{name}/state.json", written)
    project.write(".vcsdd/index.json", {"version": 1, "features": {}, "activeFeature": name})


def send(event):
    """Run the hook in this process, which is quick. `event` is JSON data, or the bytes themselves."""
    stdin = io.TextIOWrapper(io.BytesIO(event if isinstance(event, bytes) else json.dumps(event).encode()))
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        patch.multiple(sys, stdin=stdin, argv=["vcsdd-hook"]),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        code = main()
    return Outcome(code, stdout.getvalue(), stderr.getvalue())


def tool_event(project, tool, **tool_input):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
    return event | {"tool_name": tool, "tool_input": tool_input}


def refusal(event):
    """The reason for a denial, or None when the hook stays silent."""
    outcome = send(event)
    assert (outcome.code, outcome.stderr) == (0, "")
    if not outcome.stdout:
        return None
    decision = outcome.json["hookSpecificOutput"]
    assert (decision["hookEventName"], decision["permissionDecision"]) == ("PreToolUse", "deny")
    return decision["permissionDecisionReason"]


def write_refusal(project, path):
    return refusal(tool_event(project, "Write", file_path=str(project.root / path), content="x"))


def commit(project):
    project.git("add", ".")
    project.git("commit", "-m", "Change")
    return project.git("rev-parse", "HEAD").strip()
