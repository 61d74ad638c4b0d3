"""A model behind an agent's own CLI, such as `claude -p`: the prompt on stdin, the reply on stdout."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vcsdd.llm.model import MAX_REPLY_CHARACTERS, ModelError, ModelTimeout, Reply
from vcsdd.llm.prices import amount
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.process import run_shell
from vcsdd.workspace.secrets import mask_secrets

_NOT_FOUND = 127
_GEMINI_KEYS = {"response", "error", "session_id", "warnings"}


@dataclass(frozen=True)
class CommandModel:
    command: str
    timeout: float
    folder: Path

    @property
    def name(self) -> str:
        return one_line(mask_secrets(self.command))

    def complete(self, instructions: str, prompt: str, schema: dict[str, Any]) -> Reply:
        finished = run_shell(
            self.command,
            self.folder,
            self.timeout,
            # The agent may run this project's hooks, which must not send it back into vcsdd.
            env={**os.environ, "VCSDD_NESTED": "1"},
            stdin=f"{instructions}\n\n{prompt}",
            separate_stderr=True,
            keep_bytes=2 * MAX_REPLY_CHARACTERS,
        )
        if finished.timed_out:
            problem = f"`{self.name}` timed out after {self.timeout:g} s."
            raise ModelTimeout(problem, "Try again, or raise `llm.timeout`.", cost=None)
        envelope = _envelope(finished.output)
        cost = amount(envelope.get("total_cost_usd"))
        if finished.exit_code != 0 or envelope.get("is_error"):
            said = str(envelope.get("result") or finished.stderr.strip() or finished.output or "no output")
            reason = one_line(mask_secrets(said)[-300:]).rstrip(".")
            problem = f"`{self.name}` failed (exit {finished.exit_code}: {reason})."
            if finished.exit_code == _NOT_FOUND:
                raise ModelError(problem, "Install it, or correct `llm.command`.")
            raise ModelError(problem, "Check that `llm.command` works by itself and is logged in.", cost)
        if envelope.get("structured_output"):
            return Reply(json.dumps(envelope["structured_output"]), cost)
        return Reply(str(envelope.get("result") or "") if envelope else finished.output, cost)


def _envelope(output: str) -> dict[str, Any]:
    """What `--output-format json` wraps around the reply, if it was asked for, under Claude Code's keys."""
    try:
        found = json.loads(output)
    except (ValueError, RecursionError):
        return {}
    # In verbose mode Claude Code prints every message of the session, and the result is among the last.
    for message in reversed(found if isinstance(found, list) else [found]):
        if isinstance(message, dict) and message.get("type") == "result":
            return message
    if not isinstance(found, dict) or not ("stats" in found or found.keys() <= _GEMINI_KEYS):
        return {}
    if error := found.get("error"):
        return {"is_error": True, "result": error.get("message") if isinstance(error, dict) else error}
    return {"result": found["response"]} if isinstance(found.get("response"), str) else {}
