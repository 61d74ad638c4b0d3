"""Regroup the records of formats 1 and 2 as format 3 holds them. No digest changes."""

import base64
import bz2
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import takewhile
from pathlib import Path
from typing import Any

from vcsdd.codebase.sources import MAX_SOURCE_BYTES
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import CheckOutcome, Result, Run
from vcsdd.pipeline.ledger import FORMAT, finding_key
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import digest, some
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes, read_json, shown
from vcsdd.workspace.transaction import MAX_RECORD_BYTES

# The files of a feature that its ledger has taken in.
MERGED_FILES = ("base.json", "spec-base.json", "evidence/mutants.json")


# JSON text never holds this character. It stands for two bytes of a digest.
_GAP = "\0"


Document = dict[str, Any]


def regrouped(old: Document, path: Path) -> Document:
    """The ledger at `path` in the present shape. What needs the project's files is left to `migrate`."""
    try:
        return _regrouped(old, path.parent)
    except (OSError, LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{shown(path)} is damaged: {error!r}.", "Restore it from git.") from None


def _regrouped(ledger: Document, folder: Path) -> Document:
    _unpack(ledger)
    logs, seen = ledger.pop("logs", {}), ledger.pop("seen_tests", {})
    ledger["has_unconverted"] = 1 in (ledger.pop("begun_in_format", 2), ledger["format"])
    ledger["format"] = FORMAT
    if adoption := ledger.get("adoption"):
        adoption["content"] = {"spec": adoption.pop("spec")}
    for judged in ledger.get("rounds", ()):
        if judged.get("content"):
            rename_old_digests(judged["content"].get("tests", {}))
            judged["is_final"] = ledger["phase"] == Phase.COMPLETE
    tests = _test_records(seen, ledger.pop("own_tests", []))
    for expected in filter(None, (ledger.get("baseline"), ledger.get("expectations"))):
        rename_old_digests(expected["files"])
        expected["content"] = {"tests": expected.pop("files"), "code": expected.pop("source", "")}
        expected["hidden"] = expected.pop("owed_names", [])
        for test in expected.pop("hollow", ()):
            tests[test]["is_rewritable"] = expected is ledger.get("expectations")
    for tracked in ledger.get("findings", ()):
        key = finding_key(tracked["origin"], tracked["finding"]["id"], tracked.get("edition", ""))
        tracked["is_answered"] = key in seen.get("answered_findings", ())
    for move in ledger.get("moves", ()):
        if (move["source"], move["target"]) == (Phase.RED, Phase.GREEN):
            move["excuses"] = _excuses(
                _sealed(folder, f"evidence/sprint-{move.get('sprint')}-red-phase.log", logs)
            )
    ledger["reports"] = {
        name: report
        for name, report in ledger.get("reports", {}).items()
        if not report.pop("written_by_vcsdd", False)
    }
    ledger["base"], ledger["reviewed_spec"] = (_snapshot(folder / name) for name in MERGED_FILES[:2])
    mutants = _sealed(folder, MERGED_FILES[2], logs)
    ledger["evidence"] = {
        "measurement": _measurement(json.loads(mutants), tests) if mutants else None,
        "tests": tests,
    }
    return ledger


def rename_old_digests(files: Document) -> None:
    """Give each test file's digests of format 1, where it still has them, their present key."""
    for file in files.values():
        if old := file.pop("in_format_1", None):
            file["unconverted"] = {key: value for key, value in old.items() if key != "in_format_1"}


def stored_copies(folder: Path) -> Iterator[bytes]:
    """The texts of the uncommitted files that a feature's bases hold."""
    for name in MERGED_FILES[:2]:
        with suppress(InputError, LookupError, TypeError, ValueError, AttributeError, zlib.error):
            for stored in read_json(folder / name)["copies"].values():
                yield zlib.decompressobj().decompress(base64.b64decode(stored), MAX_SOURCE_BYTES)


def runs_of(results: Document, content: Snapshot) -> list[Run]:
    """The runs in an old `results.json`, which did not say what content gave them."""
    return [
        Run(
            "",
            content,
            run["digests"],
            [CheckOutcome(check["id"], check["passed"], check["required"]) for check in run["checks"]],
            [
                Result(
                    test["id"],
                    test["name"],
                    test["outcome"],
                    test["file"],
                    is_load_error=test["is_load_error"],
                    check=test["check"] or "",
                )
                for test in run["tests"]
            ],
            is_early=not run["digests"],
        )
        for run in results["runs"]
    ]


def _test_records(seen: Document, own_cases: list[str]) -> defaultdict[str, Document]:
    tests: defaultdict[str, Document] = defaultdict(dict)
    for test in seen.get("new", ()):
        tests[test]["is_new"] = True
    for key in ("red", "dropped"):
        for test, value in seen.get(key, {}).items():
            tests[test][key] = value
    for test, proving in seen.get("proving", {}).items():
        tests[test] |= proving
    for case in own_cases:
        tests[case.partition("[")[0]].setdefault("cases", []).append(case)
    return tests


def _measurement(old: Document, tests: defaultdict[str, Document]) -> Document:
    names, mutants = list(old["tests"]), old["mutants"]
    mutated = {mutant["location"].rpartition(":")[0] for mutant in mutants}
    code = {file: found for file, found in old["files"].items() if file in mutated}
    hollow = [
        judged for judged in (old["uncited"], *old["requirements"].values()) if judged["verdict"] == "hollow"
    ]
    levels = dict.fromkeys(old["catchers"], "mutants") | {
        at: "hollow" for judged in hollow for at in judged["tests"]
    }
    for at, level in levels.items():
        tests[names[at]]["mutants"] = {"level": level, "digest": old["tests"][names[at]], "code": code}
    accepting = (
        [names[test] for judged in hollow if at in judged["survivors"] for test in judged["tests"]]
        for at in range(len(mutants))
    )
    verdicts = {"": old["change"], **old["requirements"]}
    return {
        "inputs": old["inputs"],
        "code": code,
        "tally": Counter(mutant["outcome"] for mutant in mutants),
        "survivors": [
            {"mutant": {key: value for key, value in mutant.items() if key != "undoes_change"}, "hollow": own}
            for mutant, own in zip(mutants, accepting, strict=True)
            if own or mutant["outcome"] == "survived"
        ],
        "unmeasured": {
            name: judged["reason"] for name, judged in verdicts.items() if judged["verdict"] == "unmeasured"
        },
        "functions": old["functions"],
    }


def _sealed(folder: Path, name: str, logs: Document) -> str:
    """The text of a file, if it is as vcsdd wrote it."""
    data = read_bytes(folder / name) if name in logs and (folder / name).is_file() else b""
    return searchable_text(data) if digest(data) == logs.get(name) else ""


def _excuses(red_log: str) -> dict[str, str]:
    head = [line.partition(": ") for line in takewhile(bool, red_log.split("\n"))]
    excuses = {flag: reason for flag, _, reason in head if flag in ("no-new-tests", "dropped-tests")}
    if "dropped-tests" in excuses:
        excuses["dropped-tests"] += f" ({some([test for key, _, test in head if key == 'dropped'])})"
    if red_log.startswith("new-feature-tests: FAIL"):
        excuses.pop("no-new-tests", None)
    return excuses


def _snapshot(path: Path) -> Document | None:
    if not path.exists():
        return None
    try:
        base = read_json(path)
        return {key: base[key] for key in ("commit", "authored", "uncommitted", "problem")}
    except (InputError, LookupError, TypeError):
        return {"problem": f"{shown(path)} is damaged. Restore it from git."}


def _unpack(ledger: Document) -> None:
    """Large tables were stored as ranges of rows that they shared, with the digests taken out of the text."""
    if not (packed := ledger.pop("packed", "")):
        return
    tables = json.loads(_expanded(packed))
    kinds = {"source": "source", "layout_free": "source", "tests": "tests", "files": "tests"}
    for label, ranges in tables["ranges"].items():
        owner, *number, part = label.split(".")
        holder = ledger[owner][int(number[0])]["content"] if number else ledger[owner]
        rows = [
            at
            for start, stop in ranges
            for at in range(len(tables["names"][kinds.get(part, "ids")]))[start:stop]
        ]
        if kind := kinds.get(part):
            holder[part] = {tables["names"][kind][at]: copy(tables[kind][at]) for at in rows}
        else:
            holder[part] = [tables["names"]["ids"][at] for at in rows]


def _expanded(stored: str) -> str:

    stream = bz2.BZ2Decompressor()
    text, _, digests = stream.decompress(base64.b64decode(stored), MAX_RECORD_BYTES).partition(b"\n")
    if not stream.eof:
        raise ValueError("The packed tables are cut short, or over the limit.")
    return text.decode().replace("%", "%%").replace(_GAP, "%s") % tuple(digests.hex(" ", 2).split())
