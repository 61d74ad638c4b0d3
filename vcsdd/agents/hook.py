"""`vcsdd-hook`: answer one event from Claude Code or Cursor.

It runs before every tool call, so that path loads the standard library alone, and not even `typing`.
It never exits 2, which would block the agent: a refusal is JSON on stdout.
"""

import gc
import json
import os
import sys

from vcsdd.agents.guard import Objection, judge_write
from vcsdd.agents.host_paths import place_of

MAX_EVENT_BYTES = 64 * 2**20
_SHELL_TOOLS = ("Bash", "Shell")
_WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete")
_PATH_KEYS = ("file_path", "notebook_path", "path")
_TEXT_KEYS = ("content", "contents", "new_string")
_USAGE = """usage: vcsdd-hook < EVENT.json

Answers a PreToolUse, SessionStart or Stop event from Claude Code or Cursor.
`vcsdd install claude-code` or `vcsdd install cursor` sets it up."""


def main() -> int:
    """Answer one event from a coding agent, read from standard input."""
    if len(sys.argv) > 1 or sys.stdin.isatty():
        is_asked = sys.argv[1:] in (["-h"], ["--help"])
        print(_USAGE, file=sys.stdout if is_asked else sys.stderr)
        return 0 if is_asked else 1
    try:
        reply = _answer(_read_event())
    except (ValueError, RecursionError) as error:
        print(f"vcsdd-hook: cannot use the event on stdin: {error}.", file=sys.stderr)
        return 1
    if reply:
        print(json.dumps(reply))
    # The process is about to end, and a last garbage collection would add a tenth to its time.
    gc.freeze()
    return 0


def _read_event() -> dict[str, object]:
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise ValueError(f"it is over the limit of {MAX_EVENT_BYTES >> 20} MiB")
    try:
        event = json.loads(data)
    except MemoryError:
        raise ValueError("it does not fit in memory") from None
    if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
        raise ValueError("it must be a JSON object with `hook_event_name`")
    return event


def _answer(event: dict[str, object]) -> dict[str, object]:
    name = str(event["hook_event_name"])
    # Cursor spells its events with a small first letter.
    is_cursor = name[:1].islower()
    if name.lower() == "pretooluse":
        objection = _judge_tool(event)
        return _cursor_permission(objection) if is_cursor else _claude_permission(objection)
    from vcsdd.agents.session import answer_start, answer_stop

    if name.lower() == "sessionstart":
        return answer_start(_working_folder(event), is_cursor)
    return answer_stop(event, _working_folder(event), is_cursor) if name.lower() == "stop" else {}


def _judge_tool(event: dict[str, object]) -> Objection | None:
    tool, given = event.get("tool_name"), event.get("tool_input")
    if tool not in _SHELL_TOOLS and tool not in _WRITING_TOOLS:
        return None
    keys = ("command",) if tool in _SHELL_TOOLS else _PATH_KEYS
    value = next((given[key] for key in keys if key in given), None) if isinstance(given, dict) else None
    if not isinstance(value, str):
        raise ValueError(f"{tool} has no `tool_input.{keys[0]}`")
    if tool in _WRITING_TOOLS:
        return judge_write(place_of(_working_folder(event), value), _new_text(given))
    from vcsdd.agents.shell import judge_script

    return judge_script(value, _working_folder(event))


def _new_text(given: object) -> str:
    """What a writing tool would put in the file, whether it writes it whole or makes one edit or several."""
    if not isinstance(given, dict):
        return ""
    edits = given.get("edits")
    texts = [str(given[key]) for key in _TEXT_KEYS if key in given]
    return "\n".join([*texts, *map(_new_text, edits if isinstance(edits, list) else ())])


def _working_folder(event: dict[str, object]) -> str:
    roots = event.get("workspace_roots")
    places = (event.get("cwd"), *(roots if isinstance(roots, list) else ()), os.getenv("CLAUDE_PROJECT_DIR"))
    folder = next((place for place in places if place and isinstance(place, str)), ".")
    return os.path.abspath(place_of(".", folder))


def _claude_permission(objection: Objection | None) -> dict[str, object]:
    # Saying "allow" would skip the user's own permission prompt.
    if objection is None:
        return {}
    decision = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask" if objection.ask else "deny",
        "permissionDecisionReason": objection.reason,
    }
    return {"hookSpecificOutput": decision}


def _cursor_permission(objection: Objection | None) -> dict[str, object]:
    # Cursor takes silence for a failed hook.
    if objection is None:
        return {"permission": "allow"}
    return {"permission": "deny", "user_message": objection.reason, "agent_message": objection.reason}
