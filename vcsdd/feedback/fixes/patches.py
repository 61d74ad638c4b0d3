"""A fix as the new bytes of some files: made from a model's edits, merged, and shown as a diff."""

import difflib
import io
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Protocol

from vcsdd.codebase.sources import ProjectSources
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.encoding import encoding_of
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.secrets import MASK

Patch = Mapping[str, bytes]


class TextEdit(Protocol):
    """Other text in place of some that stands once in a file."""

    path: str
    old: str
    new: str


class InapplicableError(Exception):
    """Says in a sentence why some edits cannot be made."""


def patch_of(edits: Iterable[TextEdit], sources: ProjectSources) -> Patch:
    """Make the edits in turn. Each file keeps its encoding and its line ends."""
    patch: dict[str, bytes] = {}
    for edit in edits:
        path = edit.path.replace("\\", "/").removeprefix("./")
        # Only a listed file is opened, so no path leads outside the project or to a secret.
        if not sources.quotable_text(path):
            raise InapplicableError(f"{one_line(path, 200)} is not one of the project's source files.")
        data = patch[path] if path in patch else read_bytes(sources.root / path)
        patch[path] = _edited(path, data, edit)
    return patch


def _edited(path: str, data: bytes, edit: TextEdit) -> bytes:
    if MASK in edit.old + edit.new:
        raise InapplicableError(f"Its edit of {path} holds a masked secret.")
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
        line_end = "\r\n" if "\r\n" in text else "\n"
        old, new = edit.old.replace("\n", line_end), edit.new.replace("\n", line_end)
        if old not in text or text.find(old) != text.rfind(old):
            how_often = "more than once" if old in text else "nowhere"
            raise InapplicableError(f"The text that it replaces stands {how_often} in {path}.")
        return text.replace(old, new).encode(encoding)
    except UnicodeError:
        raise InapplicableError(f"Its edit cannot be written in the encoding of {path}.") from None


def merged(root: Path, first: Patch, second: Patch) -> Patch | None:
    """Both patches as one, or None where they change the same lines differently."""
    patch = {**first, **second}
    for path in first.keys() & second.keys():
        lines = _lines(read_bytes(root / path))
        hunks = sorted(_hunks(lines, first[path]) | _hunks(lines, second[path]))
        if any(later[0] < earlier[1] or later[0] == earlier[0] for earlier, later in pairwise(hunks)):
            return None
        for start, end, new in reversed(hunks):
            lines[start:end] = [new]
        patch[path] = b"".join(lines)
    return patch


def _hunks(old: list[bytes], data: bytes) -> set[tuple[int, int, bytes]]:
    new = _lines(data)
    steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {(start, end, b"".join(new[a:b])) for kind, start, end, a, b in steps if kind != "equal"}


def diff_of(root: Path, patch: Patch) -> bytes:
    """A unified diff that `git apply` takes in the project's folder."""
    diff: list[bytes] = []
    for path, data in sorted(patch.items()):
        old, new = (f"{side}/{path}".encode(errors="surrogateescape") for side in "ab")
        diff += difflib.diff_bytes(
            difflib.unified_diff, _lines(read_bytes(root / path)), _lines(data), old, new
        )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in diff
    )


def _lines(data: bytes) -> list[bytes]:
    """As git reads them: only a line feed ends one."""
    return io.BytesIO(data).readlines()
