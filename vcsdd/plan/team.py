"""`team-config.json`: the departments, and the keywords that send a subtask to each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.files import read_json, shown

TEAM_FILE = "team-config.json"
MAX_TEAM_BYTES = 2**20
MAX_KEYWORDS = 2000

_SECTIONS = ("departments", "roles", "routing_rules", "routing")
_NAME_KEYS = ("department", "owner", "role", "id", "name")
_SHAPE = 'Write it like {"departments": {"backend": {"keywords": ["api", "database"]}}}.'


@dataclass(frozen=True)
class Team:
    """Each department's keywords. All are in lower case."""

    keywords: dict[str, set[str]]

    def department_of(self, owner: str) -> str | None:
        """`Backend (API)` means `backend`."""
        names = (owner.lower(), *(part.strip() for part in re.split(r"[()（）/]", owner.lower())))
        return next((name for name in names if name in self.keywords), None)

    def suited_to(self, text: str) -> dict[str, str]:
        """The departments that have a keyword in the text, each with that keyword."""
        lowered = text.lower()
        found = {}
        for keyword, department, pattern in self._patterns:
            if department not in found and keyword in lowered and pattern.search(lowered):
                found[department] = keyword
        return found

    @cached_property
    def _patterns(self) -> list[tuple[str, str, re.Pattern[str]]]:
        """Whole words and their plain endings: `test` finds "tests", and `doc` does not find "docker"."""
        return [
            (keyword, department, re.compile(rf"(?<![a-z]){re.escape(keyword)}(?:s|es|e?d|ing)?(?![a-z])"))
            for department, keywords in self.keywords.items()
            for keyword in sorted(keywords)
        ]


def read_team(path: Path) -> Team:
    """Read the departments and their keywords, and refuse a file that names none."""
    data = _tidied(read_json(path, MAX_TEAM_BYTES))
    keywords: dict[str, set[str]] = {}
    for section in _SECTIONS:
        for name, entry in _entries(data.get(section), f"{shown(path)}: `{section}`"):
            keywords.setdefault(name, set()).update(_keywords(entry, f"{shown(path)}: {name}"))
    if not keywords:
        raise InputError(f"{shown(path)} names no department.", _SHAPE)
    if sum(1 + len(words) for words in keywords.values()) > MAX_KEYWORDS:
        raise InputError(f"{shown(path)} has over {MAX_KEYWORDS:,} departments and keywords.", "Trim it.")
    return Team(keywords)


def _entries(section: Any, origin: str) -> Iterator[tuple[str, Any]]:
    """From a mapping by name, or from a list of names or of records that hold theirs."""
    if isinstance(section, dict):
        yield from ((one_line(name).lower(), entry) for name, entry in section.items())
    elif isinstance(section, list):
        for position, entry in enumerate(section, 1):
            record = {"name": entry} if isinstance(entry, str) else _tidied(entry)
            name = next((record[key] for key in _NAME_KEYS if record.get(key)), None)
            if not isinstance(name, str):
                raise InputError(f"{origin}: entry {position} has no department name.", _SHAPE)
            yield one_line(name).lower(), record
    elif section is not None:
        raise InputError(f"{origin} lists no departments.", _SHAPE)


def _keywords(entry: Any, origin: str) -> set[str]:
    given = (_tidied(entry).get("keywords") if isinstance(entry, dict) else entry) or []
    words = re.split(r"[,|]", given) if isinstance(given, str) else given
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InputError(f"{origin}: the keywords are not a list of words.", _SHAPE)
    return {one_line(word).lower() for word in words} - {""}


def _tidied(record: Any) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
