"""A round's digest: what the reviewer wrote, less what changes as its findings are worked on.

It is taken from the files and not from the findings made of them, so that a better reader does not make a
recorded round look rewritten.
"""

import hashlib
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from vcsdd.pipeline.text import digest
from vcsdd.reviews.reading.outline import Section, label_of
from vcsdd.reviews.reading.words import is_bookkeeping_status, normalised_key

_BOOKKEEPING = frozenset(
    {"resolution", "resolutionapplied", "resolutionstatus", "resolvedat", "beadid", "bead"}
)
_encode = json.JSONEncoder(default=str, check_circular=False).encode


class RoundDigest:
    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add_values(self, value: Any) -> None:
        """Take in a JSON document or front matter."""
        self._hash.update(_encode(_lasting_values(value)).encode())

    def add_lines(self, document: Section) -> None:
        """Take in a Markdown document."""
        self._hash.update(_encode(list(_lasting_lines(document))).encode())

    @property
    def digest(self) -> str:
        """The digest of all that has been taken in, in order."""
        return digest(self._hash.hexdigest())


def _lasting_values(value: Any) -> Any:
    if isinstance(value, list):
        return [_lasting_values(part) for part in value]
    if not isinstance(value, dict):
        return value
    return {
        name: part if isinstance(part := value[key], str) else _lasting_values(part)
        for name, key, is_status in _lasting_keys(tuple(value))
        if not (is_status and is_bookkeeping_status(str(value[key])))
    }


@lru_cache(maxsize=256)
def _lasting_keys(keys: tuple[Any, ...]) -> list[tuple[str, Any, bool]]:
    """In order of name. Under `status`, "fixed" is bookkeeping but "FAIL" is a judgement."""
    kept = (key for key in sorted(keys, key=str) if normalised_key(str(key)) not in _BOOKKEEPING)
    return [(str(key), key, normalised_key(str(key)) == "status") for key in kept]


def _lasting_lines(section: Section) -> Iterator[str]:
    if normalised_key(section.heading) in _BOOKKEEPING:
        return
    yield section.heading
    in_resolution = False
    for line, is_prose in section.lines:
        label = label_of(line) if is_prose else None
        if label or not line.strip():
            in_resolution = label is not None and normalised_key(label.name) in _BOOKKEEPING
        is_status = label and normalised_key(label.name) == "status" and is_bookkeeping_status(label.value)
        if line.strip() and not in_resolution and not is_status:
            yield line.strip()
    for child in section.children:
        yield from _lasting_lines(child)
