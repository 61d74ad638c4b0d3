"""The one place where the bytes of users' files become text, and where edited text becomes bytes again."""

import json
from contextlib import suppress

BYTE_ORDER_MARK = "\ufeff"


# What editors and spreadsheets save. Rarer encodings would only be mistaken for these in a short file.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "koi8-r", "koi8-u", "cp874"),
    *(f"cp{page}" for page in range(1250, 1258)),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)
# The codecs that keep a byte order mark in the text, so that it is written back as it was.
_EXACT_CODECS = {
    "ascii": ("utf-8", "utf-8"),
    "utf-8-sig": ("utf-8", "utf-8"),
    "utf-16": ("utf-16-be", "utf-16-le"),
    "utf-32": ("utf-32-be", "utf-32-le"),
}


# By the hash of a file's bytes, since one command may read thousands of files several times.
_detected: dict[int, str] = {}


def encoding_of(data: bytes) -> str:
    """The codec that reads a file's bytes, and writes its text back unchanged."""
    import chardet

    if (key := hash(data)) not in _detected:
        found = chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
        )
        _detected[key] = found["encoding"] or "utf-8"
    name = _detected[key]
    big_endian, little_endian = _EXACT_CODECS.get(name, (name, name))
    return little_endian if data.startswith(b"\xff") else big_endian


def searchable_text(data: bytes) -> str:
    """The text of any file, for searching or showing: no byte order mark, LF line endings, and no error."""
    return (
        data.decode(encoding_of(data), "backslashreplace").removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")
    )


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
