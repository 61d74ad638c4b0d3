"""The record of a spec's amendments, one line for each run, from which a run can be undone."""

import json
import re
from difflib import SequenceMatcher
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import digest
from vcsdd.specs.document import NEWLINE
from vcsdd.specs.layout import spec_file
from vcsdd.workspace.files import check_json_size, decode_file, encode, relative_path, shown
from vcsdd.workspace.transaction import Transaction, now

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class LoggedAmendment(_Record):
    key: str
    digest: str
    target_file: str
    section: str
    action: str
    requirement: str | None
    weakens: bool
    diff: str


class Reversal(_Record):
    """Each hunk is a line of the amended file, a count of lines from there, and the text they replaced.

    `encoding` is what the file was written in, which its bytes may no longer tell.
    """

    file: str
    before: str
    after: str
    newline: str
    hunks: list[tuple[int, int, str]]
    encoding: str = "utf_8"


class AmendmentRun(_Record):
    """Amendments that landed together. A later line with the same id records their undoing."""

    format: int = 1
    id: str
    at: str
    feature: str | None = None
    amendments: list[LoggedAmendment] = []
    reversals: list[Reversal] = []
    undone_at: str | None = None


def log_path(root: Path, spec_dir: Path) -> Path:
    """Give the place of a spec folder's amendment log."""
    folder = relative_path(spec_dir.resolve(), root.resolve())
    name = "-".join(re.findall(r"\w+", folder, re.ASCII))[-80:].lstrip("-") or "spec"
    return root / ".vcsdd" / "amendments" / f"{name}-{digest(folder)[:8]}.jsonl"


def read_runs(transaction: Transaction, spec_dir: Path) -> list[AmendmentRun]:
    """Oldest first."""
    path = log_path(transaction.root, spec_dir)
    runs: dict[str, AmendmentRun] = {}
    for number, line in enumerate((transaction.read(path) or b"").splitlines(), 1):
        if not line.strip():
            continue
        check_json_size(line, path)
        try:
            run = AmendmentRun.model_validate_json(line.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError:
            raise InputError(f"{shown(path)}:{number} is damaged.", "Restore it from git.") from None
        if run.format > 1:
            raise InputError(f"{shown(path)}:{number} was written by a newer vcsdd.", "Upgrade vcsdd.")
        first = runs.setdefault(run.id, run)
        first.undone_at = first.undone_at or run.undone_at
    return list(runs.values())


def stage_run(
    transaction: Transaction,
    spec_dir: Path,
    feature: str | None,
    amendments: list[LoggedAmendment],
    reversals: list[Reversal],
) -> None:
    """Add a run of amendments to the log, with the data that undoes it."""
    at, earlier = now(), transaction.read(log_path(transaction.root, spec_dir)) or b""
    name = digest(f"{at} {len(earlier)} {amendments[0].key}")[:8]
    _append(
        transaction,
        spec_dir,
        AmendmentRun(id=name, at=at, feature=feature, amendments=amendments, reversals=reversals),
    )
    for amendment in amendments:
        transaction.log(
            "spec_amended",
            feature,
            run=name,
            **amendment.model_dump(exclude={"diff", "digest", "requirement"}),
        )


def reversal(file: str, old: str, new: str, encoding: str = "utf_8") -> Reversal:
    """Record how to turn a file's new text back into the old."""
    lines = _LINE.findall(old)
    hunks = [
        (new_start, new_end - new_start, "".join(lines[start:end]))
        for kind, start, end, new_start, new_end in SequenceMatcher(
            None, lines, _LINE.findall(new)
        ).get_opcodes()
        if kind != "equal"
    ]
    return Reversal(
        file=file,
        before=digest(old),
        after=digest(new),
        newline=_newline(new),
        hunks=hunks,
        encoding=encoding,
    )


def stage_undo(transaction: Transaction, spec_dir: Path) -> AmendmentRun:
    """Take back the latest run that still stands, if none of its files has changed since."""
    standing = [run for run in read_runs(transaction, spec_dir) if not run.undone_at]
    if not standing:
        raise InputError(f"{shown(spec_dir)} has no amendment to undo.")
    run = standing[-1]
    for reversal in run.reversals:
        path = spec_file(spec_dir, reversal.file, transaction.root)
        text, encoding = decode_file(transaction.read(path) or b"", path)
        # Someone may have taken it back already, with git or by hand.
        if digest(text) != reversal.before:
            is_legacy = not reversal.encoding.startswith("utf")
            encoding = reversal.encoding if is_legacy else encoding
            transaction.write(path, encode(_restored(text, reversal, path), encoding, path))
    run.undone_at = now()
    _append(transaction, spec_dir, AmendmentRun(id=run.id, at=run.at, undone_at=run.undone_at))
    transaction.log("spec_amendment_undone", run.feature, run=run.id)
    return run


def _restored(text: str, reversal: Reversal, path: Path) -> str:
    if digest(text) != reversal.after:
        problem = f"{shown(path)} has been edited since it was amended, and undo would overwrite that."
        raise InputError(problem, "Take the amendment out by hand: `vcsdd spec log --diff` shows it.")
    lines, newline = _LINE.findall(text), _newline(text)
    for line, count, old in reversed(reversal.hunks):
        # A checkout on another system may have converted the line endings.
        lines[line : line + count] = [
            NEWLINE.sub(newline, old) if newline not in ("", reversal.newline) else old
        ]
    restored = "".join(lines)
    if digest(restored) != reversal.before:
        raise InputError(f"The log does not give back the old {shown(path)}.", "Restore the file from git.")
    return restored


def _newline(text: str) -> str:
    found = NEWLINE.search(text)
    return found[0] if found else ""


def _append(transaction: Transaction, spec_dir: Path, run: AmendmentRun) -> None:
    line = json.dumps(run.model_dump(), separators=(",", ":"))
    transaction.append(log_path(transaction.root, spec_dir), f"{line}\n".encode())
