"""Join what several files say about a round's findings, and give each finding an id of its own."""

from collections.abc import Iterable
from itertools import count

from vcsdd.pipeline.findings import Status
from vcsdd.pipeline.text import some
from vcsdd.reviews.reading.entries import Entry
from vcsdd.reviews.reading.verdicts import StatedVerdict

# A lesser account may be of an older finding with the same id, so it never closes or retitles one.
_NEVER_BORROWED = frozenset({"title", "resolution", "status"})


def joined(accounts: Iterable[list[Entry]], mentions: list[Entry]) -> list[Entry]:
    """Each account is one form of file, the fullest first, and later ones only fill its gaps.

    An id that is twice in one account is two findings. A mention may be repeated.
    """
    entries: list[Entry] = []
    known: dict[str, Entry] = {}
    for account in (*accounts, *([mention] for mention in mentions)):
        added: dict[str, Entry] = {}
        for entry in account:
            key = entry.id.upper()
            if fuller := known.get(key):
                for name in entry.fields.keys() - fuller.fields.keys() - _NEVER_BORROWED:
                    fuller.fields[name] = entry.fields[name]
            else:
                entries.append(entry)
                if key:
                    added.setdefault(key, entry)
        known.update(added)
    _make_ids_unique(entries, set(known))
    return entries


def mark_leftovers(entries: list[Entry], judgement: StatedVerdict) -> list[str]:
    """A verdict that is rewritten in place leaves old findings beside it. Returns notes for the round."""
    named = {entry.id for entry in (*judgement.described, *judgement.mentioned)}
    # Ids recur with other meanings, so only a verdict that lists its own findings can disown one.
    unnamed = [entry for entry in entries if entry.id not in named] if named else []
    for entry in unnamed:
        if entry.id in judgement.settled:
            entry.fields["status"] = [Status.FIXED]
            entry.notes += ("the verdict reports it as resolved",)
    return [f"the verdict does not list {some([entry.id for entry in unnamed])}"] if unnamed else []


def _make_ids_unique(entries: list[Entry], taken: set[str]) -> None:
    unused = (name for number in count(1) if (name := f"FIND-{number:03}") not in taken)
    repeats: dict[str, int] = {}
    for entry in entries:
        key = entry.id.upper()
        if key and key not in repeats:
            repeats[key] = 1
            continue
        if key:
            repeats[key] = next(
                number for number in count(repeats[key] + 1) if f"{key}-{number}" not in taken
            )
            entry.notes += (f"another finding in this round is also called {entry.id}",)
            entry.id = f"{entry.id}-{repeats[key]}"
        else:
            entry.notes += ("no id given; numbered by its position",)
            entry.id = next(unused)
        taken.add(entry.id.upper())
