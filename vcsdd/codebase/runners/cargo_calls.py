"""Record which functions cargo's tests call, from the raw profiles that instrumented code writes.

They are read here, because the tools that match a Rust version's LLVM are seldom installed.
"""

import hashlib
import os
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recorder import Observed, Recorder, UnrecordableError, Watch, WatchedCommand
from vcsdd.codebase.sources import Function
from vcsdd.codebase.syntax import parse
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import read_bytes

_WRAPPER = Path(__file__).with_name("cargo_instrumented.sh")
_MAGIC = b"\x81rforpl\xff"
# By the format's version, the size of its header in words. Rust has written these since 1.78.
_HEADER_WORDS = {9: 14, 10: 16}
# A function's record: its name's hash, the offset of its counters, and their number.
_RECORD = struct.Struct("<8s8xq24xI12x")
_UNREAD = "The tests left no profile that vcsdd can read. That needs Rust 1.78 or later, on a 64-bit system."


def _prepare(watch: Watch) -> WatchedCommand:
    if os.name == "nt" or not os.access(_WRAPPER, os.X_OK) or watch.env.get("RUSTC_WORKSPACE_WRAPPER"):
        raise UnrecordableError("vcsdd cannot put its own wrapper around rustc here.")
    variables = {"RUSTC_WORKSPACE_WRAPPER": str(_WRAPPER), "LLVM_PROFILE_FILE": f"{watch.scratch}/%p.profraw"}
    return WatchedCommand(watch.command, variables)


def _read(watch: Watch) -> Observed:
    try:
        symbols = {name for file in watch.scratch.glob("*.profraw") for name in _called(file.read_bytes())}
    except (struct.error, zlib.error, KeyError, IndexError):
        raise UnrecordableError(_UNREAD) from None
    if not symbols:
        raise UnrecordableError(_UNREAD)
    by_name: dict[str, list[Function]] = defaultdict(list)
    for file in watch.files:
        text = source_text(read_bytes(watch.invocation.root / file))
        for definition in parse(file, text, is_test_file=False).functions:
            by_name[definition.name].append(Function(file, definition))
    lines: dict[str, set[int]] = defaultdict(set)
    called: dict[str, set[int]] = defaultdict(set)
    for file, definition in (function for symbol in symbols for function in _meant_by(symbol, by_name)):
        lines[file].update(range(definition.line, definition.last_line + 1))
        called[file].add(definition.line)
    return Observed({"": Executed.of(lines, called)}, Executed(), frozenset(lines))


def _called(profile: bytes) -> Iterator[str]:
    """The mangled names of the functions of which some part ran."""
    if not profile.startswith(_MAGIC):
        return
    header = struct.unpack_from("<11Q", profile)
    _, version, ids, functions, before, counters, after, bitmap, padding, names, delta = header
    records_at = 8 * _HEADER_WORDS[version & 0xFFFF] + ids
    counters_at = records_at + functions * _RECORD.size + before
    names_at = counters_at + 8 * counters + after + bitmap + padding
    by_hash = {
        hashlib.md5(name, usedforsecurity=False).digest()[:8]: name
        for name in _names(profile[names_at : names_at + names])
    }
    first_offset = struct.unpack("<q", struct.pack("<Q", delta))[0]
    for index in range(functions):
        name, offset, number = _RECORD.unpack_from(profile, records_at + index * _RECORD.size)
        # Each offset counts from its own record.
        start = counters_at + offset - first_offset + index * _RECORD.size
        if any(profile[start : start + 8 * number]) and name in by_hash:
            yield by_hash[name].decode(errors="replace")


def _names(data: bytes) -> Iterator[bytes]:
    """Each block of names starts with its plain size and its compressed size, which is 0 if it is plain."""
    while found := re.match(rb"\x00*([\x80-\xff]*[\x00-\x7f])([\x80-\xff]*[\x00-\x7f])", data):
        plain, packed = (
            sum((byte & 127) << 7 * at for at, byte in enumerate(size)) for size in found.groups()
        )
        block, data = data[found.end() :][: packed or plain], data[found.end() + (packed or plain) :]
        yield from (zlib.decompress(block) if packed else block).split(b"\x01")


def _meant_by(symbol: str, by_name: dict[str, list[Function]]) -> Iterator[Function]:
    """A symbol spells each name after its length. Its type and module tell namesakes apart."""
    for found in re.finditer(r"(?=([1-9]\d*)_?(\w+))", symbol):
        namesakes = by_name.get(found[2][: int(found[1])], [])
        scores = [
            sum(name in symbol for name in (*own.definition.names[:-1], Path(own.file).stem))
            for own in namesakes
        ]
        yield from (own for own, score in zip(namesakes, scores, strict=True) if score == max(scores))


RECORDER = Recorder(_prepare, _read, build_seconds=60)
