"""Marks lines through `sys.monitoring`, from Python 3.12 on. Each line costs one call in each test."""

from __future__ import annotations

import atexit
import sys

from . import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# The other numbers are meant for debuggers, coverage, profilers and optimisers.
_FREE_TOOLS = (4, 3)
_IS_FUNCTION = 0x1


def start() -> bool:
    """Begin to mark lines. It gives False where this Python cannot do it this way."""
    monitoring = getattr(sys, "monitoring", None)
    free = [tool for tool in _FREE_TOOLS if monitoring and monitoring.get_tool(tool) is None]
    if not monitoring or not free:
        return False
    tool, events = free[0], monitoring.events
    silenced: set[int] = set()

    def on_start(code: CodeType, offset: int) -> object:
        number, line = journal.number_of(code.co_filename), code.co_firstlineno
        if number is not None and _is_one_line_function(code):
            # Later versions of Python report the line that a call begins on only together with the call.
            journal.marks[f"{number}:{line}:{line}:{line}"] = None
            return None
        if number is not None:
            monitoring.set_local_events(tool, code, events.LINE)
        return monitoring.DISABLE

    def on_line(code: CodeType, line: int) -> object:
        # A comprehension at the top of a module is a function too, but it lies in no definition.
        function_line = code.co_firstlineno if code.co_flags & _IS_FUNCTION else 0
        journal.marks[f"{journal.number_of(code.co_filename)}:{line}:{line}:{function_line}"] = None
        if id(code) not in silenced:
            silenced.add(id(code))
            journal.to_rearm.append(lambda: rearm(code))
        return monitoring.DISABLE

    def rearm(code: CodeType) -> None:
        # `restart_events` would also wake the events that a coverage tool has turned off.
        silenced.discard(id(code))
        monitoring.set_local_events(tool, code, 0)
        monitoring.set_local_events(tool, code, events.LINE)

    monitoring.use_tool_id(tool, "vcsdd")
    monitoring.register_callback(tool, events.PY_START, on_start)
    monitoring.register_callback(tool, events.LINE, on_line)
    monitoring.set_events(tool, events.PY_START)
    # Code still runs while Python takes its modules apart, and these callbacks must not.
    for event in (events.PY_START, events.LINE):
        atexit.register(monitoring.register_callback, tool, event, None)
    return True


def _is_one_line_function(code: CodeType) -> bool:
    is_named = bool(code.co_flags & _IS_FUNCTION) and not code.co_name.startswith("<")
    return is_named and all(line in (None, code.co_firstlineno) for _, _, line in code.co_lines())
