"""`vcsdd-hook`: answer one event from a coding agent.

It runs before every tool call, so that path loads the standard library alone, and not even `typing`.
It never exits 2, which would block the agent: a refusal is JSON on stdout.
"""

import gc
import json
import os
import sys

from vcsdd.agents.dialects import ClaudeCode, HookReply, dialect_of
from vcsdd.agents.guard import Objection, gravest, judge_write
from vcsdd.agents.host_paths import place_of

MAX_EVENT_BYTES = 64 * 2**20
_SHELL_TOOLS = (
    *("Bash", "PowerShell", "Monitor", "Shell", "run_shell_command"),
    *("run_in_terminal", "send_to_terminal", "create_and_run_task"),
)
_WRITING_TOOLS = (
    *("Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete"),
    *("apply_patch", "write_file", "replace"),
    *("create_file", "insert_edit_into_file", "replace_string_in_file", "multi_replace_string_in_file"),
    *("edit_notebook_file", "edit_files", "editFiles"),
)
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath")
# A tool that changes several files lists their edits, or only their names.
_LIST_KEYS = ("replacements", "files")
_TEXT_KEYS = ("content", "contents", "new_string", "file_text", "new_str", "newString", "code")
_PATCH_KEYS = ("command", "input", "patch")
_FOLDER_KEYS = ("working_directory", "dir_path", "workdir")
_USAGE = """usage: vcsdd-hook < EVENT.json

Answers a coding agent before a tool call, at the start of a session and at the end of a turn.
`vcsdd install` sets it up for Claude Code, Codex, Copilot, Cursor or Gemini CLI."""


def main() -> int:
    """Answer one event from a coding agent, read from standard input."""
    if len(sys.argv) > 1 or sys.stdin.isatty():
        is_asked = sys.argv[1:] in (["-h"], ["--help"])
        print(_USAGE, file=sys.stdout if is_asked else sys.stderr)
        return 0 if is_asked else 1
    dialect = ClaudeCode()
    try:
        event = _read_event()
        dialect = dialect_of(event)
        reply = _answer(event, dialect)
    except (ValueError, RecursionError) as error:
        print(f"vcsdd-hook: cannot use the event on stdin: {error}.", file=sys.stderr)
        return dialect.failure_code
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


def _answer(event: dict[str, object], dialect: ClaudeCode) -> HookReply:
    name = str(event["hook_event_name"]).lower()
    folder = _working_folder(event)
    if name in ("pretooluse", "beforetool"):
        tool, given = event.get("tool_name"), event.get("tool_input")
        # Copilot gives a patch as bare text.
        arguments = given if isinstance(given, dict) else {"patch": given}
        if tool in _SHELL_TOOLS:
            return dialect.permission(_judge_command(str(tool), arguments, folder, dialect))
        is_writing = tool in _WRITING_TOOLS
        return dialect.permission(_judge_edit(str(tool), arguments, folder) if is_writing else None)
    from vcsdd.agents.session import answer_start, answer_stop

    if name == "sessionstart":
        return answer_start(folder, dialect)
    return answer_stop(event, folder, dialect) if name in ("stop", "afteragent") else {}


def _judge_command(
    tool: str, arguments: dict[str, object], folder: str, dialect: ClaudeCode
) -> Objection | None:
    script = _script_of(arguments)
    if script is None:
        # Monitor may watch a socket instead of running a command.
        if tool == "Monitor":
            return None
        raise ValueError(f"{tool} has no `tool_input.command`")
    from vcsdd.agents.shell import judge_script

    is_powershell = tool == "PowerShell" or (os.name == "nt" and dialect.has_powershell_on_windows)
    return judge_script(script, place_of(folder, _text_under(_FOLDER_KEYS, arguments) or ""), is_powershell)


def _script_of(arguments: dict[str, object]) -> str | None:
    """The command line of a shell tool, or of a task that VS Code is to create and run."""
    task = arguments.get("task")
    if not isinstance(task, dict):
        return _text_under(("command",), arguments)
    words = task.get("args")
    return " ".join(map(str, [task.get("command", ""), *(words if isinstance(words, list) else ())]))


def _judge_edit(tool: str, arguments: dict[str, object], folder: str) -> Objection | None:
    if (path := _text_under(_PATH_KEYS, arguments)) is not None:
        # Copilot reports each use of its editor tool as an edit, even one that only reads.
        is_reading = arguments.get("command") == "view"
        return None if is_reading else judge_write(place_of(folder, path), _new_text(arguments))
    for key in _LIST_KEYS:
        if isinstance(edits := arguments.get(key), list):
            return gravest([_judge_listed(edit, folder) for edit in edits])
    if (patch := _text_under(_PATCH_KEYS, arguments)) is None:
        raise ValueError(f"{tool} has neither `tool_input.file_path` nor a patch")
    from vcsdd.agents.patches import judge_patch

    return judge_patch(patch, folder)


def _judge_listed(edit: object, folder: str) -> Objection | None:
    if isinstance(edit, str):
        return judge_write(place_of(folder, edit))
    path = _text_under(_PATH_KEYS, edit) if isinstance(edit, dict) else None
    return None if path is None else judge_write(place_of(folder, path), _new_text(edit))


def _text_under(keys: tuple[str, ...], arguments: dict[str, object]) -> str | None:
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), None)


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
