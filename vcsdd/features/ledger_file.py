"""Read and write a feature's `vcsdd.json`."""

import json
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from vcsdd.features.migrations.format_2 import regrouped
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import FORMAT, Ledger
from vcsdd.workspace.files import check_json_size, parse_json, read_bytes, record_bytes, shown
from vcsdd.workspace.transaction import MAX_RECORD_BYTES

LEDGER_FILE = "vcsdd.json"
# A larger ledger may hold more, in proportion. None that vcsdd writes comes near that.
_MAX_VALUES = 200_000


def read_ledger(path: Path) -> tuple[Ledger, int]:
    """Load a `vcsdd.json`, and give the format that it was stored in. Raises `InputError` if unusable."""
    data = read_bytes(path, MAX_RECORD_BYTES)
    check_json_size(data, path, _MAX_VALUES)
    document = parse_json(data, path)
    written = document.get("format") if isinstance(document, dict) else None
    if isinstance(written, int) and written > FORMAT:
        raise InputError(f"{shown(path)} is in format {written}, from a newer vcsdd.", "Upgrade vcsdd.")
    try:
        if written in range(1, FORMAT):
            return Ledger.model_validate(regrouped(document, path)), int(written or 0)
        return Ledger.model_validate(document), FORMAT
    except MemoryError:
        raise InputError(f"{shown(path)} does not fit in memory.", "Restore it from git.") from None
    except ValidationError as error:
        first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "the top"
    raise InputError(f"{shown(path)} is damaged at {place}: {first['msg']}.", "Restore it from git.")


def ledger_bytes(ledger: Ledger) -> bytes:
    """Serialise a ledger as `vcsdd.json` stores it."""
    # Pydantic's own JSON would garble a file's name that is not UTF-8.
    return record_bytes(
        json.loads(json.dumps(ledger.model_dump(exclude_defaults=True), default=to_jsonable_python))
    )
