"""The one place where the bytes of users' files become text, and where edited text becomes bytes again."""

import json
import math
from contextlib import suppress
from typing import NamedTuple

BYTE_ORDER_MARK = "\ufeff"

# Shift JIS is left out: it reads the Windows-1252 apostrophe of "don’t" as the start of a kanji.
DOCUMENT_ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")
# Any bytes at all are Latin-1.
_ANY_ENCODING = (*DOCUMENT_ENCODINGS, "latin_1")
_BYTE_ORDERS = {"utf_16": ("utf_16_le", "utf_16_be"), "utf_32": ("utf_32_le", "utf_32_be")}


class Decoded(NamedTuple):
    """A file's exact text, with its line endings and byte order mark, and the codec that writes it back."""

    text: str
    encoding: str


def decoded(
    data: bytes, encodings: tuple[str, ...] = DOCUMENT_ENCODINGS, sample_bytes: int = 0
) -> Decoded | None:
    """Turn bytes into text. The result is None if none of the encodings fits.

    Valid UTF-8 is always UTF-8. With no sample to judge by, the first encoding that fits wins, which is
    quick and certain. A sample is needed only to tell two legacy encodings apart.
    """
    try:
        return Decoded(data.decode(), "utf_8")
    except UnicodeDecodeError:
        return _detected(data, encodings, sample_bytes)


def _detected(data: bytes, encodings: tuple[str, ...], sample_bytes: int) -> Decoded | None:
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data,
        cp_isolation=list(encodings),
        steps=1,
        chunk_size=sample_bytes,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    match = matches.best()
    if match is None:
        return None
    text = BYTE_ORDER_MARK * match.bom + str(match)
    # Python's own "utf_16" would write this machine's byte order, whatever the file had.
    little, big = _BYTE_ORDERS.get(match.encoding, (match.encoding, match.encoding))
    return Decoded(text, little if data.startswith(b"\xff") else big)


def searchable_text(data: bytes) -> str:
    """The text of any file, for searching or showing: no byte order mark, LF line endings, and no error."""
    found = decoded(data, _ANY_ENCODING)
    assert found is not None
    return found.text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")


def source_text(data: bytes) -> str:
    """Decode a source file as `searchable_text` does, but give no text for a binary file."""
    text = searchable_text(data)
    return "" if "\0" in text else text


def encode_json(text: str, encoding: str) -> bytes:
    """JSON text as bytes. A character that the encoding cannot hold is written as JSON's escape for it."""
    with suppress(UnicodeEncodeError):
        return text.encode(encoding)
    lacking = [character for character in set(text) if not character.encode(encoding, "ignore")]
    escapes = {ord(character): json.dumps(character)[1:-1] for character in lacking}
    return text.translate(escapes).encode(encoding)
