"""The files that a reviewer is shown: what is being judged first, then the rest as far as there is room."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.syntax import parse
from vcsdd.pipeline.content import Content
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.specs.folder import Spec
from vcsdd.workspace.contract import Contract
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.feature import Feature
from vcsdd.workspace.files import inside, read_bytes

# About 60,000 tokens.
MAX_SHOWN_CHARACTERS = 240_000
MAX_FILES_RANKED = 5000
_LARGEST_FILE_BYTES = 2 * MAX_SHOWN_CHARACTERS


@dataclass
class Subject:
    """`shown` maps each path, from the project, to its numbered lines."""

    shown: dict[str, str] = field(default_factory=dict)
    not_shown: list[str] = field(default_factory=list)
    # Those without which a reviewer who cannot open files has nothing to judge.
    lacking: list[str] = field(default_factory=list)


def subject_of(
    kind: ReviewKind, feature: Feature, spec: Spec, content: Content, contract: Contract | None, cited: str
) -> Subject:
    """Gather the material that a review is about.

    `cited` is what the last round said, since the files that it names must be looked at again.
    """
    relative, root = feature.workspace.relative, feature.workspace.root
    documents = [relative(path) for path in spec.files]
    defining = [relative(requirement.file) for requirement in spec.requirements] or documents[:1]
    essential = documents if kind is ReviewKind.SPEC else list(dict.fromkeys(defining))
    if contract and kind is not ReviewKind.SPEC:
        essential.insert(0, relative(contract.path))
    results = []
    if kind is ReviewKind.CONVERGENCE:
        essential += map(relative, sorted(feature.folder.glob("verification/*.md")))
        results = [
            relative(path) for path in sorted(feature.folder.glob("verification/*/*")) if path.is_file()
        ]
    code = [name for name in {**content.source, **content.tests} if not is_private(name)]
    texts = {
        name: text_of(root, name) for name in (*essential, *documents, *results, *code[:MAX_FILES_RANKED])
    }
    mentions = "\n".join([cited, *(texts[name] or "" for name in documents)])
    own, other = _ranked({name: texts.get(name) or "" for name in code}, feature, spec, content, mentions)
    subject = _filled(dict.fromkeys([*essential, *own, *documents, *results, *other]), texts)
    subject.lacking = [name for name in essential if name not in subject.shown]
    if code and subject.shown.keys().isdisjoint(own or code):
        subject.lacking += own or code
    return subject


def is_private(name: str) -> bool:
    """Tell whether a file may hold secrets, and so is never shown to a reviewer."""
    return name.rpartition("/")[2].startswith(".env")


def text_of(root: Path, name: str, limit: int = _LARGEST_FILE_BYTES) -> str | None:
    """Read a file for a reviewer, unless it is too large, not text, not a file or not the project's."""
    path = inside(root, name)
    try:
        data = read_bytes(path, limit) if path and path.is_file() else None
    except (InputError, OSError):
        return None
    text = None if data is None else searchable_text(data)
    return None if text is None or "\0" in text else text


def _filled(names: Iterable[str], texts: dict[str, str | None]) -> Subject:
    """Each file whole or not at all: a reviewer takes what was cut off for a fault."""
    subject, room = Subject(), MAX_SHOWN_CHARACTERS
    for name in names:
        text = texts.get(name)
        numbered = _numbered(text) if text is not None and len(text) <= room else None
        if numbered is None or len(name) + len(numbered) > room:
            subject.not_shown.append(name)
        else:
            subject.shown[name] = numbered
            room -= len(name) + len(numbered)
    return subject


def _numbered(text: str) -> str:
    return "\n".join(f"{at:>4}  {line}".rstrip() for at, line in enumerate(text.rstrip().split("\n"), 1))


def _ranked(
    code: dict[str, str], feature: Feature, spec: Spec, content: Content, mentions: str
) -> tuple[list[str], list[str]]:
    """The feature's own files, the surest first, and the others."""
    baseline = feature.ledger.baseline
    named = [name for name in code if name in mentions]
    new_tests = [
        name
        for name, now in content.tests.items()
        if name in code and baseline and baseline.files.get(name) != now
    ]
    tests = [name for name in (*named, *new_tests) if name in content.tests]
    # Every feature may number its requirements from 1, so a cited id is the weakest sign.
    citing = [name for name, text in code.items() if spec.cited_in(text)]
    own = dict.fromkeys([*named, *new_tests, *_imported(tests, code), *citing, *_imported(citing, code)])
    return list(own), [name for name in code if name not in own]


def _imported(importers: list[str], code: dict[str, str]) -> list[str]:
    words = {word for name in importers for word in imported_names(name, parse(name, code[name]))}
    return [name for name in code if module_name(name) in words]
