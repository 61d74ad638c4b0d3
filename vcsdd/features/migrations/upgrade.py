"""The steps of a migration that need the project's files, and those that write."""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from vcsdd.codebase.fingerprint import contents_of, fingerprint_test_text
from vcsdd.codebase.snapshots import as_committed, stage_copy
from vcsdd.features.migrations.format_1 import Conversion, converted_requirement_digests
from vcsdd.features.migrations.format_2 import MERGED_FILES, rename_old_digests, runs_of, stored_copies
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import EvidenceRecords, Run
from vcsdd.pipeline.ledger import FORMAT, Ledger
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.snapshot import Snapshot, changed_files
from vcsdd.pipeline.text import digest
from vcsdd.specs.folder import Requirement
from vcsdd.specs.meaning import words_of
from vcsdd.workspace.files import read_json, shown
from vcsdd.workspace.folder import OTHER_TOOLS_FILES, Workspace
from vcsdd.workspace.git import last_commit_of
from vcsdd.workspace.swap import content_of
from vcsdd.workspace.transaction import MAX_RECORD_BYTES, Transaction

if TYPE_CHECKING:
    from vcsdd.features.feature import Feature
    from vcsdd.features.target import Target

_OLD_RESULTS = "evidence/results.json"
_KEPT_BY_FORMAT_2 = re.compile(r"[^\W_]|[%+<=>]")
# The lines that earlier releases wrote into `.vcsdd/.gitignore` and `.gitattributes`, and no longer apply.
_OLD_RULES = (
    *(b"!/[a-z]*.json", b"!/*.jsonl", b"!/active-feature.txt", b"!*.log", b"/cache/"),
    *(b"*.jsonl merge=union", b"/index.json merge=union", b"/active-feature.txt merge=union"),
)


def migrate(target: "Target") -> None:
    """Finish in memory what reading a feature's older ledger began."""
    feature = target.require_feature()
    ledger = feature.ledger
    if ledger.has_unconverted:
        Conversion(target).convert_ledger(is_first_time=feature.stored_format == 1)
    if feature.stored_format == FORMAT:
        return
    # Running the checks is the way to mend that file.
    with suppress(InputError):
        if old := old_results(target):
            ledger.evidence.runs, ledger.evidence.wordings = old.runs, old.wordings
            ledger.evidence.worded_at = old.worded_at
    with suppress(InputError):
        _add_symbols(target)
        _follow_decoding(target)
        if ledger.phase is Phase.COMPLETE:
            _add_binding_digests(target)


def old_results(target: "Target") -> EvidenceRecords | None:
    """What an earlier release recorded among a feature's committed files, if it did."""
    path = target.require_feature().folder / _OLD_RESULTS
    document = read_json(path, MAX_RECORD_BYTES) if path.is_file() else None
    if document is None or (isinstance(document, dict) and document.get("version") == FORMAT):
        return None
    return evidence_from(document, path, target)


def old_bare_results(target: "Target") -> list[Path]:
    """Where an earlier release kept the results of a spec folder that has no feature."""
    return [] if target.feature else [target.workspace.folder / "cache" / "results" / f"{target.name}.json"]


def evidence_from(document: Any, path: Path, target: "Target") -> EvidenceRecords:
    """Read results of version 1 or 2. They are bound to the last gate's code, or else to their commit."""
    workspace = target.workspace
    commit = last_commit_of(workspace.root, workspace.relative(path))
    try:
        runs = runs_of(document, _content_of_results(target, commit))
        stored = {
            "wordings": document.get("wordings", {}),
            "runs": TypeAdapter(list[Run]).dump_python(runs, warnings=False),
        }
        records = TypeAdapter(EvidenceRecords).validate_python(stored)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{shown(path)} is damaged.", "`vcsdd verify` writes it anew.") from None
    present = converted_requirement_digests(target) if document.get("version") == 1 else {}
    for run in records.runs:
        run.requirements = {name: present.get(stored, stored) for name, stored in run.requirements.items()}
    records.worded_at = Snapshot(commit) if commit else None
    return records


def _content_of_results(target: "Target", commit: str) -> Snapshot:
    ledger = target.feature.ledger if target.feature else None
    code = ledger.expectations.content.code if ledger and ledger.expectations else ""
    if commit and (
        not code.isalnum() or as_committed(target.workspace, target.content, commit).code_digest() == code
    ):
        return Snapshot(commit, code=code)
    judged = ledger.latest(ReviewKind.IMPLEMENTATION) if ledger else None
    code = code or (judged.content.code_digest() if judged and judged.content else "")
    return Snapshot(code=code, problem="An earlier release did not record the files that gave these results.")


def _follow_decoding(target: "Target") -> None:
    """Earlier releases read every legacy encoding as Windows-1252, and their digests are of that reading."""
    ledger, spec, root = target.require_feature().ledger, target.spec, target.workspace.root
    for snapshot in ledger.snapshots:
        for name in changed_files(snapshot.spec, spec.fingerprint()) if snapshot.spec else ():
            path = spec.directory / name
            if (text := _as_once_read(path)) and spec.file_digest(path, text) == snapshot.spec.get(name):
                snapshot.spec[name] = spec.fingerprint()[name]
                _reword(
                    ledger, [requirement for requirement in spec.requirements if requirement.file == path]
                )
        is_frozen = snapshot.tests and ledger.phase is not Phase.COMPLETE
        for name in changed_files(snapshot.tests, target.content.tests) if is_frozen else ():
            text = _as_once_read(root / name) if name in target.content.tests else ""
            if text and fingerprint_test_text(name, text) == snapshot.tests.get(name):
                snapshot.tests[name] = target.content.tests[name]


def _as_once_read(path: Path) -> str:
    """Nothing, unless the file is in a legacy encoding or is not text."""
    data = contents_of(path) if path.is_file() else b""
    for encoding in ("utf-8", "cp1252", "latin-1"):
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding).replace("\r\n", "\n")
            break
    return "" if encoding == "utf-8" else text


def _reword(ledger: Ledger, requirements: list[Requirement]) -> None:
    for requirement in requirements:
        words, tested = words_of(requirement.text), ledger.evidence.wordings.get(requirement.id)
        if tested:
            ledger.evidence.wordings[requirement.id] = replace(
                tested, words=words, digests=[*tested.digests, requirement.digest]
            )
        if waiver := ledger.waivers.get(requirement.id):
            waiver.words = words


def _add_symbols(target: "Target") -> None:
    """Earlier releases kept a requirement's words without their letter case and most symbols."""
    ledger = target.require_feature().ledger
    for requirement in target.spec.requirements if ledger.waivers or ledger.evidence.wordings else ():
        words, tested = words_of(requirement.text), ledger.evidence.wordings.get(requirement.id)
        if tested and requirement.digest in tested.digests:
            ledger.evidence.wordings[requirement.id] = replace(tested, words=words)
        waiver = ledger.waivers.get(requirement.id)
        if waiver and _KEPT_BY_FORMAT_2.findall(words.casefold()) == _KEPT_BY_FORMAT_2.findall(waiver.words):
            waiver.words = words


def _add_binding_digests(target: "Target") -> None:
    """They are taken from the approved text, which is in the working files or in the ledger's commit."""
    feature, spec, workspace = target.require_feature(), target.spec, target.workspace
    versions = [(spec.fingerprint(), spec.binding_digests())]
    approved = [snapshot for snapshot in feature.ledger.snapshots if snapshot.spec]
    if any(snapshot.spec != versions[0][0] for snapshot in approved) and (
        commit := last_commit_of(workspace.root, workspace.relative(feature.folder / "vcsdd.json"))
    ):
        with target.spec_at(commit) as old:
            versions.append((old.fingerprint(), old.binding_digests()))
    for snapshot in approved:
        for whole, binding in versions:
            snapshot.binding |= {
                name: binding[name] for name in whole if whole[name] == snapshot.spec.get(name)
            }


def stage_migrated_files(transaction: Transaction, feature: "Feature") -> None:
    """Remove the files that the ledger has taken in, and keep their copies of files on this machine."""
    for data in stored_copies(feature.folder):
        stage_copy(transaction, feature.workspace.root, data)
    for name in MERGED_FILES:
        transaction.remove(feature.folder / name)


def is_upgraded(workspace: Workspace) -> bool:
    """Whether git has been told to leave this clone's own files alone."""
    rules = content_of(str(workspace.folder / ".gitignore"))
    return rules is not None and b"/index.json" in rules.split()


def stage_present_rules(transaction: Transaction, workspace: Workspace) -> None:
    """Replace an earlier release's rules for git. Those that a person added stay, below, where they win."""
    for name in (".gitignore", ".gitattributes"):
        present, old = OTHER_TOOLS_FILES[name], transaction.read(workspace.folder / name) or b""
        lines = old.removeprefix(codecs.BOM_UTF8).splitlines()
        added = (line + b"\n" for line in lines if line not in (*present.splitlines(), *_OLD_RULES))
        transaction.write(workspace.folder / name, present + b"".join(added))


def request_in_present_format(record: Any) -> Any:
    """A waiting request for a review, with the id that its reviewer was given."""
    if not isinstance(record, dict) or record.get("format") not in (1, 2):
        return record
    asked = {key: value for key, value in record.items() if key not in ("replaces_another", "shown")}
    if record["format"] == 2:
        asked["content"] = {**asked["content"], "commit": "", "layout_free": {}}
    given = digest(json.dumps(asked, separators=(",", ":"), ensure_ascii=False))[:12]
    rename_old_digests(record["content"].get("tests") or {})
    record["moment"] = record.pop("standing")
    return {**record, "format": FORMAT, "id": given, "has_unconverted": record["format"] == 1}
