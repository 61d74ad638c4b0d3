"""Record in links.yaml that a test verifies a requirement, or that a requirement's tests still hold."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from vcsdd.codebase.written_tests import WrittenTest, WrittenTests
from vcsdd.evidence.runs import evidence_of
from vcsdd.evidence.trace import trace_of
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import one_line, some
from vcsdd.specs import ids
from vcsdd.specs.links_file import AcceptedLink, Confirmation, LinksFile, parse_links, with_entry
from vcsdd.workspace.transaction import now


@dataclass(frozen=True)
class Recorded:
    """The entries that were asked for, and those of them that links.yaml did not hold yet."""

    file: str
    asked: list[AcceptedLink | Confirmation]
    added: LinksFile


def record_links(
    target: Target, accepted: Sequence[tuple[str, str]], confirmed: Sequence[str] = (), reason: str = ""
) -> Recorded:
    """Link each (requirement, test), and confirm the tests of each requirement. All are written, or none."""
    if confirmed and not reason.strip():
        raise InputError(
            "A confirmation needs a reason.", "Say why the tests still hold, with --reason TEXT."
        )
    target.require_spec_folder()
    traced, spec = trace_of(target, evidence_of(target)), target.spec
    asked: list[AcceptedLink | Confirmation] = [
        AcceptedLink(
            requirement=traced.standing(name.strip()).id, test=_full_id(test, target, target.project.tests)
        )
        for name, test in accepted
    ]
    digests = {requirement.id: requirement.digest for requirement in spec.requirements}
    for standing in (traced.standing(name.strip()) for name in confirmed):
        if not (
            standing.tests or standing.checks or any(entry.requirement == standing.id for entry in asked)
        ):
            fix = f"`vcsdd link {target.argument}` suggests tests to link."
            raise InputError(f"{standing.id} has no test or check to confirm.", fix)
        asked.append(
            Confirmation(
                requirement=standing.id, digest=digests[standing.id], reason=one_line(reason), at=now()
            )
        )
    return _write(target, asked)


def _write(target: Target, asked: list[AcceptedLink | Confirmation]) -> Recorded:
    path, added = target.spec_dir / LINKS_FILE, LinksFile()
    with changing(target.workspace) as transaction:
        transaction.allow(target.spec_dir)
        known = parse_links(transaction.read(path) or b"", path)
        claims = {*map(_claim, known.links), *map(_claim, known.confirmations)}
        for entry in asked:
            if _claim(entry) in claims:
                continue
            claims.add(_claim(entry))
            transaction.write(path, with_entry(transaction.read(path), entry, path))
            if isinstance(entry, AcceptedLink):
                added.links.append(entry)
            else:
                added.confirmations.append(entry)
        if target.feature and (added.links or added.confirmations):
            transaction.log("links_recorded", target.name, **added.model_dump())
    return Recorded(target.workspace.relative(path), asked, added)


def _claim(entry: AcceptedLink | Confirmation) -> tuple[str, str]:
    """One text may be confirmed again, for another reason, after its code has changed."""
    claimed = entry.test if isinstance(entry, AcceptedLink) else f"{entry.digest} {entry.reason}"
    return ids.key(entry.requirement), claimed


def _full_id(typed: str, target: Target, written: WrittenTests) -> str:
    """The id of the test or file that was typed. A name without its file or groups must be unique."""
    path, joint, name = typed.strip().partition("::")
    file = target.workspace.relative(target.workspace.root / path.replace("\\", "/"))
    if file in written.files:
        if not joint:
            return file
        candidates = written.in_file(file)
    elif joint:
        raise InputError(f"{path} is not a test file of this project.", did_you_mean(file, written.files))
    else:
        name, candidates = path, list(written)
    exact = [test.id for test in candidates if test.key.name == name]
    matching = list(dict.fromkeys(exact or (test.id for test in candidates if test.definition.name == name)))
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise InputError(f"Several tests are named {name}.", f"Give one of {some(matching)}.")
    raise InputError(f"There is no test {typed}.", _nearest(name, candidates, written.files))


def _nearest(name: str, candidates: list[WrittenTest], files: list[str]) -> str:
    by_name = {test.definition.name: test.id for test in candidates}
    by_name |= {test.key.name: test.id for test in candidates} | {file: file for file in files}
    if nearest := difflib.get_close_matches(name, by_name, n=1):
        return f"Did you mean {by_name[nearest[0]]}?"
    return f"Give it as path::name, such as {candidates[0].id}." if candidates else "Give it as path::name."
