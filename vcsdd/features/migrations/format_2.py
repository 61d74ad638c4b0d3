"""Store a large project's tables of files and tests compactly, and read them back exactly.

A ledger holds several tables that are nearly alike, so each distinct row is stored once, and a table is a
list of ranges of rows. Digests do not compress, so they are taken out of the text and stored as bytes.
"""

import base64
import json
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from vcsdd.pipeline.content import TestFile
from vcsdd.pipeline.ledger import Ledger
from vcsdd.workspace.transaction import MAX_RECORD_BYTES

# A table with no more rows than this stays as JSON that a person can read.
MOST_PLAIN_ROWS = 200
_DIGEST = re.compile(r"((?:[0-9a-f]{4}){2,})")
# JSON text never holds this character. It stands for two bytes of a digest.
_GAP = "\0"


@dataclass
class _Rows:
    """The distinct rows of one kind, column by column."""

    names: list[str] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    _numbers: dict[str, list[int]] = field(default_factory=dict)

    def ranges_of(self, table: dict[str, Any] | list[str]) -> list[list[int]]:
        """Add the table's new rows, and give the ranges of rows that make it up."""
        ranges: list[list[int]] = []
        for name, value in table.items() if isinstance(table, dict) else ((name, None) for name in table):
            number = self._number_of(name, value)
            if ranges and ranges[-1][1] == number:
                ranges[-1][1] += 1
            else:
                ranges.append([number, number + 1])
        return ranges

    def _number_of(self, name: str, value: Any) -> int:
        numbers = self._numbers.setdefault(name, [])
        for number in numbers:
            if self.values[number] == value:
                return number
        numbers.append(len(self.names))
        self.names.append(name)
        self.values.append(value)
        return numbers[-1]


def packed(ledger: Ledger) -> Ledger:
    """A copy to be saved, whose large tables have moved into `packed`."""
    saved = ledger.model_copy()
    saved.baseline, saved.expectations = copy(ledger.baseline), copy(ledger.expectations)
    saved.rounds = [copy(judged) for judged in ledger.rounds]
    for judged in saved.rounds:
        judged.content = copy(judged.content)
    rows = {kind: _Rows() for kind in ("source", "tests", "ids")}
    ranges = {}
    for label, kind, owner, attribute in _tables(saved):
        table = getattr(owner, attribute)
        # A file name that is not UTF-8 can be stored only here.
        if len(table) > MOST_PLAIN_ROWS or not all(map(str.isprintable, table)):
            ranges[label] = rows[kind].ranges_of(_as_json(table) if kind == "tests" else table)
            setattr(owner, attribute, type(table)())
    if ranges:
        names = {kind: of_kind.names for kind, of_kind in rows.items()}
        document = {
            "ranges": ranges,
            "names": names,
            "source": rows["source"].values,
            "tests": rows["tests"].values,
        }
        saved.packed = _compressed(json.dumps(document, separators=(",", ":")))
    return saved


def unpack(ledger: Ledger) -> None:
    """Put the tables back in a ledger that was just read. Raises ValueError if they are damaged."""
    try:
        document = json.loads(_expanded(ledger.packed))
        values = {
            "source": document["source"],
            "tests": TypeAdapter(list[TestFile]).validate_python(document["tests"]),
        }
        places = {label: place for label, *place in _tables(ledger)}
        for label, ranges in document["ranges"].items():
            kind, owner, attribute = places[label]
            table, names = getattr(owner, attribute), document["names"][kind]
            for start, stop in ranges:
                if kind == "ids":
                    table.extend(names[start:stop])
                else:
                    table.update(zip(names[start:stop], values[kind][start:stop], strict=True))
    except (OSError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(error) from None
    ledger.packed = ""


def _tables(ledger: Ledger) -> Iterator[tuple[str, Any, Any, str]]:
    """Each table that grows with the project: its label, its kind of row, its owner and its attribute."""
    for number, judged in enumerate(ledger.rounds):
        if judged.content:
            for attribute, kind in (("source", "source"), ("layout_free", "source"), ("tests", "tests")):
                yield f"rounds.{number}.{attribute}", kind, judged.content, attribute
    for name, expectations in (("baseline", ledger.baseline), ("expectations", ledger.expectations)):
        if expectations:
            yield f"{name}.files", "tests", expectations, "files"
            for attribute in ("passing", "tolerated"):
                yield f"{name}.{attribute}", "ids", expectations, attribute


def _as_json(files: dict[str, TestFile]) -> dict[str, Any]:
    values = TypeAdapter(list[TestFile]).dump_python(list(files.values()), exclude_defaults=True)
    return dict(zip(files, values, strict=True))


def _compressed(text: str) -> str:
    # On lists of names, bzip2 takes two fifths less room than zlib.
    import bz2

    pieces = _DIGEST.split(text)
    digests = bytes.fromhex("".join(pieces[1::2]))
    pieces[1::2] = [_GAP * (len(digest) // 4) for digest in pieces[1::2]]
    return base64.b64encode(bz2.compress("".join(pieces).encode() + b"\n" + digests)).decode()


def _expanded(stored: str) -> str:
    import bz2

    stream = bz2.BZ2Decompressor()
    text, _, digests = stream.decompress(base64.b64decode(stored), MAX_RECORD_BYTES).partition(b"\n")
    if not stream.eof:
        raise ValueError("The packed tables are cut short, or over the limit.")
    return text.decode().replace("%", "%%").replace(_GAP, "%s") % tuple(digests.hex(" ", 2).split())
