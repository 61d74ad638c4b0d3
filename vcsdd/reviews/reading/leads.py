"""The line that opens a finding: its id, its severity and other tags, and its title."""

import re

from vcsdd.pipeline.routing import CATEGORIES, DIMENSIONS
from vcsdd.reviews.reading.words import Fields, severity_of

_LEAD = re.compile(
    r"[\W_]{0,8}?(?:\d{1,3}[.)] [\W_]{0,4}?)?(?:\[(?P<tag>\w{1,15})\][\W_]{0,4})?"
    r"(?:(?:(?i:(?:new )?finding)[\s:*`]{1,5})?"
    r"(?=[\w-]{0,80}\d)(?P<id>(?:(?i:find)|[A-Z]{1,12}\d{0,4})(?:[-_][A-Za-z0-9]{1,20}){0,8})"
    r"(?![\w-]|\.\.|\.\w|'s)"
    r"|(?i:finding|issue) #?(?P<number>\d{1,6})\b)"
)
TAG = re.compile(r"[(\[（]([^()\[\]（）]{1,80})[)\]）]")
SEPARATORS = " \t*:：—–-.]"
_LIST_MARKER = re.compile(r"^(?:(?:\d{1,3}(?:[.)]|\.\d{1,3})|[-*+]) )?(?:\*\*)?")


def lead_of(text: str) -> Fields:
    """What a line such as `FIND-003 (high, spec_fidelity): title` says."""
    fields: Fields = {}
    if found := _LEAD.match(text):
        fields["id"] = [found["id"] or f"FIND-{int(found['number']):03}"]
        title, tags = text[found.end() :].removeprefix("`").strip(SEPARATORS), [found["tag"] or ""]
    else:
        title, tags = _LIST_MARKER.sub("", text), []
    last_bracket = max(title.rfind("("), title.rfind("["), 0)
    tags += (tag[1] for tag in (TAG.match(title), TAG.fullmatch(title, last_bracket)) if tag)
    # Not any first word: "Low stock is ignored" is no finding of low severity.
    word, _, rest = title.partition(" ")
    if (word.isupper() or word.endswith((":", "**")) or rest.startswith(("- ", "—", "–"))) and severity_of(
        word
    ):
        tags.append(word)
        title = title.removeprefix(word) if "-" not in word else title
    for tag in tags:
        parts = [part.strip(" *`") for part in re.split("[,/|;]", tag)]
        if severity := next(filter(severity_of, parts), None):
            fields.setdefault("severity", [severity])
            title = title.removeprefix(f"({tag})").removeprefix(f"[{tag}]")
        if category := next((part for part in parts if part in CATEGORIES), None):
            fields.setdefault("category", [category])
        if dimension := next((name for name in DIMENSIONS if name in tag), None):
            fields.setdefault("dimension", [dimension])
    title = title.lstrip(SEPARATORS)
    # A bold run that opened the line may close within the title.
    title = title.replace("**", "", title.count("**") % 2)
    if title and title.strip("()") not in DIMENSIONS:
        fields["title"] = [title]
    return fields
