"""Read and write a feature's `vcsdd.json`."""

from pathlib import Path

from pydantic import ValidationError

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import FORMAT, Ledger
from vcsdd.workspace.files import check_json_size, decode, parse_json, read_bytes, shown
from vcsdd.workspace.transaction import MAX_RECORD_BYTES

__all__ = ["LEDGER_FILE", "Ledger", "ledger_bytes", "read_ledger"]

LEDGER_FILE = "vcsdd.json"
# A larger ledger may hold more, in proportion. None that vcsdd writes comes near that.
_MAX_VALUES = 200_000


def read_ledger(path: Path) -> Ledger:
    """Load a feature's `vcsdd.json`, or raise `InputError` if it cannot be used."""
    data = read_bytes(path, MAX_RECORD_BYTES)
    check_json_size(data, path, _MAX_VALUES)
    try:
        return _unpacked(_validated(data, path), path)
    except MemoryError:
        raise InputError(f"{shown(path)} does not fit in memory.", "Restore it from git.") from None
    except ValidationError as error:
        first = error.errors()[0]
    document = parse_json(data, path)
    written = document.get("format") if isinstance(document, dict) else None
    if isinstance(written, int) and written > FORMAT:
        raise InputError(f"{shown(path)} is in format {written}, from a newer vcsdd.", "Upgrade vcsdd.")
    place = ".".join(map(str, first["loc"]))
    raise InputError(
        f"{shown(path)} is damaged at {place or 'the top'}: {first['msg']}.", "Restore it from git."
    )


def _validated(data: bytes, path: Path) -> Ledger:
    # Pydantic's parser is the quicker one, but it ends the process if it runs out of memory.
    if data.count(b",") > _MAX_VALUES:
        return Ledger.model_validate(parse_json(data, path))
    return Ledger.model_validate_json(decode(data, path).removeprefix("\ufeff"))


def _unpacked(ledger: Ledger, path: Path) -> Ledger:
    from vcsdd.features.migrations.format_2 import unpack

    try:
        if ledger.packed:
            unpack(ledger)
    except ValueError:
        raise InputError(f"{shown(path)} is damaged at packed.", "Restore it from git.") from None
    return ledger


def ledger_bytes(ledger: Ledger) -> bytes:
    """Serialise a ledger as `vcsdd.json` stores it."""
    from vcsdd.features.migrations.format_2 import packed

    return packed(ledger).model_dump_json(indent=1, exclude_defaults=True).encode() + b"\n"
