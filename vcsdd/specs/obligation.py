"""Tell from a requirement's id, priority and verbs how firmly it is asked for."""

import re

# Constraints, assumptions, decisions and questions have ids too, but ask for no work of their own.
_NOTE = re.compile(r"(?:EC|C|CON|A|AS|ASM|Q|OQ|D|DEC|RISK|INV)[-_]?\d")
_CRITERION = re.compile(r"[SA]C[-_]?[A-Z]?\d")
_STORY = re.compile(r"US[-_]?\d+")
_CHECKBOX = re.compile(r"\s*[-*+] \[[ xX]\]")
_PRIORITY = re.compile(
    r"(?i)(?:\b(?:priority|status)|優先度|优先级|優先級)\**[:：][* ]*+([\w' -]{1,20})"
    r"|[(\[|（] *+([\w' -]{1,20}?) *+(?=[)\]|）])"
)
_OPTIONAL = re.compile(r"(?i)(?:should|could|low|p[2-9]|optional|nice[ -]to[ -]have)\b")
_MANDATORY = re.compile(r"(?i)(?:must|high|critical|p[01]|mandatory|required)\b")
_DROPPED = re.compile(r"(?i)(?:won'?t|deferred|removed|withdrawn|superseded|out of scope)\b")


def is_success_criterion(requirement_id: str) -> bool:
    """Whether the id is that of a success or acceptance criterion, such as SC-001 or AC2."""
    return bool(_CRITERION.match(requirement_id))


def is_user_story(requirement_id: str) -> bool:
    """Whether the id is that of a user story, such as US1."""
    return bool(_STORY.fullmatch(requirement_id))


def is_note(requirement_id: str, text: str) -> bool:
    """Whether it only records something. A box to tick is work, since INV-01 may be about an inventory."""
    return bool(_NOTE.match(requirement_id)) and not _CHECKBOX.match(text)


def is_dropped(text: str) -> bool:
    """Whether its priority or status says that it will not be built now."""
    return any(map(_DROPPED.match, _priorities(text)))


def is_firm(text: str) -> bool:
    """Whether it must be met: by its priority, else by its verb. With neither, it must."""
    for priority in _priorities(text):
        if _MANDATORY.match(priority) or _OPTIONAL.match(priority):
            return not _OPTIONAL.match(priority)
    if re.search(r"(?i)\b(?:must|shall)\b", text):
        return True
    # In small letters, "should" is only how many people write "must".
    return not re.search(r"\b(?:SHOULD|MAY|COULD|OPTIONAL)\b|\b(?:may|could) ", text)


def _priorities(text: str) -> list[str]:
    """What stands after "Priority:" or "Status:", or alone in brackets or a cell on the first line."""
    first_line = len(text.partition("\n")[0])
    return [
        found[1] or found[2]
        for found in _PRIORITY.finditer(text)
        if found[1] or (found.start() < first_line and _is_only_a_priority(found[2]))
    ]


def _is_only_a_priority(words: str) -> bool:
    bare = re.sub(r"(?i)[ -](?:have|priority)$", "", words)
    return any(kind.fullmatch(words) or kind.fullmatch(bare) for kind in (_OPTIONAL, _MANDATORY, _DROPPED))
