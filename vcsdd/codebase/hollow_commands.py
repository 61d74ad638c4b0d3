"""Tell, by reading a shell command, that it cannot fail."""

import re

from vcsdd.codebase.lost_exit_code import failure_shows_in_summary
from vcsdd.codebase.shell_words import Command, split_commands

# What a step may do: succeed (True), or fail (False).
_Outcomes = set[bool]

_SUCCEEDS = frozenset(("true", ":", "echo", "printf", "sleep", "pwd", "date", "export", "set"))
# These steer the shell in ways that are not followed here.
_STEERS = frozenset(
    ("if", "for", "while", "until", "case", "{", "function", "exec", "eval", "trap", "source", ".")
)


def cannot_fail(command: str) -> bool:
    """Whether a command passes whatever its programs do, as `true` and `x || true` do.

    When in doubt, it is not said to. Nor is `pytest; echo done`, whose summary vcsdd reads.
    """
    return not failure_shows_in_summary(command) and _always_exits_with_zero(command)


def _always_exits_with_zero(script: str) -> bool:
    if re.search(r"\$\{\w+:?\?", script):
        return False
    possible: _Outcomes = {True}
    joint, stops_at_failure, is_subshell = ";", False, False
    for step in split_commands(script):
        is_subshell = is_subshell or step.ending == "("
        if step.subshells or step.ending == "(" or not (step.words or is_subshell):
            continue
        name, *arguments = step.words or [""]
        if name in _STEERS or "pipefail" in arguments or re.search(r"(?<!\|)\|\s*exit", script):
            return False
        # After `&&` a failure passes the step by, and after `||` a success does.
        passing_by = possible & {"&&": {False}, "||": {True}}.get(joint, set())
        if reaching := possible - passing_by:
            if name == "exit" and (arguments != ["0"] if arguments else False in reaching):
                return False
            stops_at_failure |= name == "set" and any(re.match(r"-\w*e|errexit", word) for word in arguments)
            outcomes = set() if name == "exit" else {True, False} if is_subshell else _outcomes_of(step)
            if stops_at_failure and False in outcomes and step.ending not in ("&&", "||", "|"):
                return False
            possible = passing_by | outcomes
            if step.ending == "|":
                # The rest of a pipeline runs in the same cases as its start.
                possible = passing_by | reaching
        joint = joint if step.ending == "|" else step.ending
        is_subshell = False
    return False not in possible


def _outcomes_of(step: Command) -> _Outcomes:
    name, *arguments = step.words
    name = re.sub(r"^(?:/usr)?/bin/", "", name)
    starts_shell = name in ("sh", "bash") and arguments[:1] == ["-c"] and len(arguments) == 2
    if name in _SUCCEEDS or step.ending == "&" or (starts_shell and _always_exits_with_zero(arguments[1])):
        return {True}
    return {True, False}
