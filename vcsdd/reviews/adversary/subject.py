"""Choose what a reviewer is shown: what is being judged first, then the rest as far as there is room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.codebase.change import ChangedFile, CodeChange
from vcsdd.codebase.files import may_quote
from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.syntax import parse
from vcsdd.features.contract import Contract
from vcsdd.features.feature import Feature
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.reviews.adversary.excerpts import (
    Excerpts,
    changed_passages,
    diff_of,
    neighbours,
    numbered,
    passages_at,
)
from vcsdd.specs.folder import Spec
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import inside, read_bytes

# About 60,000 tokens.
MAX_SHOWN_BYTES = 240_000
_SMALL_REQUEST_BYTES = 24_000
_LONGEST_OTHER_DIFF_BYTES = 6000
_MOST_OTHER_FILES = 50
MAX_FILES_RANKED = 5000
_LARGEST_FILE_BYTES = 2 * MAX_SHOWN_BYTES


@dataclass
class Subject:
    """What a reviewer is shown of the project. Each key is a path from the project."""

    # What the diffs are counted from or, where there are none, why.
    since: str = ""
    diffs: dict[str, str] = field(default_factory=dict)
    # Numbered lines: of the passages around the change, and of whole files.
    excerpts: dict[str, str] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)
    not_shown: list[str] = field(default_factory=list)
    # Those of them that are being judged, and are no mere background.
    lacking: list[str] = field(default_factory=list)

    def fits(self, text: str, limit: int = MAX_SHOWN_BYTES) -> bool:
        """Whether what is shown would stay within `limit` bytes with this text."""
        return self.size + _size(text) <= limit

    @property
    def size(self) -> int:
        tables = (self.diffs, self.excerpts, self.shown)
        return sum(_size(name) + _size(text) for table in tables for name, text in table.items())


@dataclass(frozen=True)
class Material:
    """What a review is about."""

    kind: ReviewKind
    feature: Feature
    spec: Spec
    content: Snapshot
    contract: Contract | None
    # Since the feature's base or, for a spec review, since the last round.
    change: CodeChange
    # The places that the last round cited, which must be looked at again, and the requirements' tests.
    cited: Sequence[Evidence] = ()
    linked: Sequence[Evidence] = ()


def subject_of(material: Material) -> Subject:
    """Choose what to show: the change and what lies around it or, where it is not known, whole files."""
    feature, change = material.feature, material.change
    essential, documents = _documents(material)
    subject, in_spec = Subject(), feature.workspace.relative(material.spec.directory) + "/"
    _show_whole(subject, feature.workspace.root, essential)
    subject.lacking = list(subject.not_shown)
    if material.kind is ReviewKind.SPEC:
        subject.since = change.problem or "Since the last round was recorded."
        for file in change.files:
            if subject.fits(diff := diff_of(file)):
                subject.diffs[file.path] = diff
    elif changed := [file for file in change.files if not file.path.startswith(in_spec)]:
        _show_change(subject, material, changed, documents)
    else:
        subject.since = change.problem or "Nothing outside the spec has changed since the feature entered 2a."
        _show_ranked_files(subject, material, documents)
    return subject


def text_of(root: Path, name: str, limit: int = _LARGEST_FILE_BYTES) -> str | None:
    """Read a file for a reviewer, unless it is too large, not text, not a file or not the project's."""
    path = inside(root, name)
    try:
        data = read_bytes(path, limit) if path and path.is_file() else None
    except (InputError, OSError):
        return None
    text = None if data is None else searchable_text(data)
    return None if text is None or "\0" in text else text


def _documents(material: Material) -> tuple[list[str], list[str]]:
    """The documents that the review cannot do without, and the others."""
    kind, spec, folder = material.kind, material.spec, material.feature.folder
    essential = list(spec.files) if kind is ReviewKind.SPEC else [found.file for found in spec.requirements]
    essential = essential or list(spec.files)[:1]
    others = list(spec.files)
    if material.contract and kind is not ReviewKind.SPEC:
        essential.insert(0, material.contract.path)
    if kind is ReviewKind.CONVERGENCE:
        essential += sorted(folder.glob("verification/*.md"))
        others += (path for path in sorted(folder.glob("verification/*/*")) if path.is_file())
    relative = material.feature.workspace.relative
    return list(map(relative, dict.fromkeys(essential))), [relative(path) for path in others]


def _show_change(
    subject: Subject, material: Material, changed: list[ChangedFile], documents: list[str]
) -> None:
    workspace, change = material.feature.workspace, material.change
    commit = f", at commit {change.commit[:12]}" if change.commit else ""
    subject.since = f"Since the feature entered 2a{commit}."
    withheld = [file for file in changed if not may_quote(workspace.root, file.path)]
    for file in withheld[:_MOST_OTHER_FILES]:
        subject.diffs[file.path] = (
            f"{file.path}: {file.status}. It is not shown, since git does not track it."
        )
    changed = [file for file in changed if may_quote(workspace.root, file.path)]
    code = [file for file in changed if file.role and not file.is_only_reformatted]
    code.sort(key=lambda file: file.role != "source")
    others = [file for file in changed if not file.role]
    excerpts = Excerpts(ProjectSources(workspace.root, workspace.config))
    for file in code:
        if subject.fits((diff := diff_of(file)) + excerpts.grown(own := changed_passages(file))):
            subject.diffs[file.path] = diff
            subject.excerpts |= excerpts.add(own)
        else:
            subject.not_shown.append(file.path)
            subject.lacking.append(file.path)
    for passage in passages_at(material.cited, excerpts.sources):
        if passage.path not in subject.shown and subject.fits(excerpts.grown([passage])):
            subject.excerpts |= excerpts.add([passage])
    # The rest is background. It gets the room that a small request has left, or a share of a large one's.
    limit = min(max(_SMALL_REQUEST_BYTES, subject.size * 5 // 4), MAX_SHOWN_BYTES)
    for file in others:
        diff = diff_of(file)
        is_shown = subject.fits(diff, limit) and _size(diff) <= _LONGEST_OTHER_DIFF_BYTES
        subject.diffs[file.path] = diff if is_shown else f"{file.path}: {file.status}, and too long to show."
        if not file.is_old_known:
            _show_whole(subject, workspace.root, [file.path], limit)
        if len(subject.diffs) >= len(code) + _MOST_OTHER_FILES:
            subject.not_shown += (rest.path for rest in others if rest.path not in subject.diffs)
            break
    for passage in (*passages_at(material.linked, excerpts.sources), *neighbours(code, excerpts.sources)):
        if subject.fits(excerpts.grown([passage]), limit):
            subject.excerpts |= excerpts.add([passage])
    _show_whole(subject, workspace.root, documents, limit)


def _show_ranked_files(subject: Subject, material: Material, documents: list[str]) -> None:
    root, content = material.feature.workspace.root, material.content
    code = [name for name in {**content.source, **content.tests} if may_quote(root, name)]
    texts = {name: text_of(root, name) or "" for name in (*documents, *code[:MAX_FILES_RANKED])}
    mentions = "\n".join([*(place.path for place in material.cited), *map(texts.__getitem__, documents)])
    own, other = _ranked({name: texts.get(name, "") for name in code}, material, mentions)
    _show_whole(subject, root, [*own, *documents, *(name for name in other if name in texts)])
    subject.not_shown += (name for name in other if name not in texts)
    subject.lacking += (name for name in own or code if name not in subject.shown)


def _show_whole(subject: Subject, root: Path, names: Iterable[str], limit: int = MAX_SHOWN_BYTES) -> None:
    """Show each file whole or not at all: a reviewer takes what was cut off for a fault."""
    room, seen = limit - subject.size, {*subject.shown, *subject.not_shown}
    for name in (name for name in dict.fromkeys(names) if name not in seen):
        text = text_of(root, name, max(2 * room, 0))
        lines = numbered(text.rstrip().split("\n")) if text is not None else None
        if lines is None or _size(name + lines) > room:
            subject.not_shown.append(name)
        else:
            subject.shown[name] = lines
            room -= _size(name + lines)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _ranked(code: dict[str, str], material: Material, mentions: str) -> tuple[list[str], list[str]]:
    """The feature's own files, the surest first, and the others."""
    baseline, spec, content = material.feature.ledger.baseline, material.spec, material.content
    named = [name for name in code if name in mentions]
    new_tests = [
        name
        for name, now in content.tests.items()
        if name in code
        and baseline
        and baseline.content.tests.get(name, now if baseline.content.folders else None) != now
    ]
    tests = [name for name in (*named, *new_tests) if name in content.tests]
    # Every feature may number its requirements from 1, so a cited id is the weakest sign.
    citing = [name for name, text in code.items() if spec.cited_in(text)]
    own = dict.fromkeys([*named, *new_tests, *_imported(tests, code), *citing, *_imported(citing, code)])
    return list(own), [name for name in code if name not in own]


def _imported(importers: list[str], code: dict[str, str]) -> list[str]:
    words = {word for name in importers for word in imported_names(name, parse(name, code[name]))}
    return [name for name in code if module_name(name) in words]
