"""Amend every uniquely defined requirement in a corpus of specs, and check that nothing else changes.

    python benchmarks/corpus_specs.py CORPUS

The checks compare bytes and use the line numbers that `vcsdd spec list` prints. The corpus is only read.
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.specs.amend import AmendmentStatus, stage_amendments
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.log import stage_undo
from vcsdd.specs.outline import outline_of
from vcsdd.workspace.transaction import Transaction

WORDS = r"The probe MUST keep C:\new\1 and \g<0> as written."
QUESTION = "[NEEDS CLARIFICATION: which probe?]"
OPERATIONS = ("modify", "remove", "append", "add")


class Fault(Exception):
    pass


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Fault(fault)


def amended(path: Path, section: str, action: str, content: str) -> bytes:
    """The file after one amendment. Applying it again must change nothing, and undo must restore it."""
    transaction, original = Transaction(path.parent), path.read_bytes()
    amendment = SpecAmendment(path.name, section, action, content)

    def apply(key: str):
        return stage_amendments(
            transaction, path.parent, [(key, amendment)], apply=True, allow_weakening=True
        )[0]

    preview = apply("first")
    require(preview.status is AmendmentStatus.APPLIED, f"{preview.status}: {preview.reason}")
    result = transaction.read(path)
    apply("second")
    require(transaction.read(path) == result, "applying it twice changed more")
    stage_undo(transaction, path.parent)
    require(transaction.read(path) == original, "undo did not restore the file")
    return result


def check_in_place(path: Path, target: Requirement, action: str, content: str) -> None:
    lines = path.read_bytes().splitlines(keepends=True)
    above, below = b"".join(lines[: target.start_line - 1]), b"".join(lines[target.end_line :])
    result = amended(path, target.id, action, content)
    if action == "remove":
        # Blank lines beside the requirement may go with it.
        above, below = above.rstrip(b"\r\n"), below.lstrip(b"\r\n")
    require(result.startswith(above) and result.endswith(below), "bytes outside the requirement changed")
    middle = result[len(above) : len(result) - len(below)]
    if action == "remove":
        require(not middle.strip(), "part of the requirement is left")
        return
    require(content.encode() in middle and target.id.encode()[-1:] in middle, "the new text is not there")
    require(definitions(path, result) == definitions(path, path.read_bytes()), "the ids changed")
    if action == "add":
        kept = iter(middle)
        old = b"".join(lines[target.start_line - 1 : target.end_line])
        require(all(byte in kept for byte in old), "some of the old text is gone")


def check_new_sibling(path: Path, sibling: Requirement) -> None:
    """The new id is the sibling's with a letter after it, or a new name where ids have no number."""
    is_numbered = re.search(r"\d[a-y]?$", sibling.id) and sibling.title != sibling.id
    name = sibling.id + "z" if is_numbered else "Probe behaviour"
    name = re.sub(r"[a-y]z$", "z", name)
    original = path.read_bytes()
    if sibling.id.startswith("US") and "User Story" in sibling.text.partition("\n")[0]:
        name = "US99"
    result = amended(path, name, "add", WORDS)
    old, new = original.splitlines(), result.splitlines()
    first = next((at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(old))
    require(new[first + len(new) - len(old) :] == old[first:], "it was not one insertion")
    found = definitions(path, result)
    require([each for each in found if each[0] != name] == definitions(path, original), "other ids changed")
    at = [each[0] for each in found].index(name)
    family = re.sub(r"[\d.]+[a-z]?$", "", name) if is_numbered else ""
    # The sibling's own nested requirements may stand between.
    before = next((each for each in reversed(found[:at]) if each[2] == found[at][2]), None)
    require(before and before[0].startswith(family), "it is not beside a sibling")
    require(before[1] == found[at][1], "it is not in its sibling's style")


def definitions(path: Path, content: bytes) -> list[tuple[str, tuple[str, int], str | None]]:
    found = outline_of(content.decode(), path).definitions
    return [(each.id, (each.form, each.block.level), each.parent and each.parent.id) for each in found]


def check_file(path: Path) -> tuple[Counter[str], list[str]]:
    """How many ids there are and how many passed each operation, and a line for each fault."""
    requirements = Spec.load(path).requirements
    times = Counter(each.id.casefold() for each in requirements)
    tally, faults = Counter(files=1, repeated=sum(count > 1 for count in times.values())), []
    for each in (each for each in requirements if times[each.id.casefold()] == 1):
        tally["ids"] += 1
        for operation in OPERATIONS:
            try:
                if operation == "add":
                    check_new_sibling(path, each)
                elif operation == "append":
                    check_in_place(path, each, "add", QUESTION)
                else:
                    check_in_place(path, each, operation, WORDS)
                tally[operation] += 1
            except (Fault, InputError) as fault:
                faults.append(f"{operation} {each.id} (line {each.start_line}): {fault}")
    return tally, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path, help="the corpus, or any folder of Markdown specs")
    corpus = parser.parse_args().corpus
    folder = corpus / "specs" if (corpus / "specs").is_dir() else corpus
    by_dialect: dict[str, Counter[str]] = {}
    faults = 0
    for source in sorted(path for path in folder.rglob("*.md") if "LICENSES" not in path.parts):
        with tempfile.TemporaryDirectory() as scratch:
            tally, found = check_file(Path(shutil.copy(source, scratch)).resolve())
        by_dialect.setdefault(source.relative_to(folder).parts[0], Counter()).update(tally)
        faults += len(found)
        for fault in found:
            print(f"{source.relative_to(folder)}: {fault}", file=sys.stderr)
    if not by_dialect:
        parser.error(f"{folder} holds no Markdown file")
    columns = ("files", "ids", *OPERATIONS, "repeated")
    print("".ljust(12), *(name.rjust(8) for name in columns))
    for name, tally in {**by_dialect, "total": sum(by_dialect.values(), Counter())}.items():
        print(name.ljust(12), *(str(tally[column]).rjust(8) for column in columns))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
