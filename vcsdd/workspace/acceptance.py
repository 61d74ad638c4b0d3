"""The commit trailer by which a person accepts a problem of the merge gate."""

import re
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.workspace import git

TRAILER = "Vcsdd-Accept"

MOST_TRAILERS = 200

# A squash indents or lists the messages that it joins, so a trailer need not stand at the end.
_ACCEPTANCE = re.compile(rf"(?im)^[ \t*-]*{TRAILER}:[ \t]*([a-z]+-[0-9a-f]+):?[ \t]+(\S.*)$")


def accepted_since(root: Path, base: str) -> dict[str, str]:
    """By a problem's id, the reason that one of the change's own commits gives for accepting it."""
    found = _ACCEPTANCE.findall(git.messages_since(root, base))
    if len(found) > MOST_TRAILERS:
        raise InputError(f"The change is over the limit of {MOST_TRAILERS} {TRAILER} trailers.", "Split it.")
    return {name.lower(): one_line(reason, 300) for name, reason in reversed(found)}
