"""A spec, in any dialect: its files, requirements and tasks. Nothing is read until it is asked for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Self

from vcsdd.codebase.wording import wording_digest
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import digest, one_line
from vcsdd.specs import ids, layout, obligation, openspec
from vcsdd.specs.clarifications import MARKER, open_questions
from vcsdd.specs.document import MAX_SPEC_BYTES, Document
from vcsdd.specs.meaning import binding_prose
from vcsdd.specs.mentions import Mentions
from vcsdd.specs.outline import Outline, SpecItem, key_of, outline_of
from vcsdd.specs.parts import criteria, criterion_numbers, statement
from vcsdd.specs.targets import criterion_of, locate
from vcsdd.specs.tasks import Task, read_tasks, without_progress
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import decode, read_bytes

__all__ = ["Requirement", "Spec", "Task"]

_TITLE_WIDTH = 100
_ON_PROOFS = re.compile(r"(?i)\b(?:proofs?|provable|invariants?|correctness|verification|property.based)\b")


@dataclass(frozen=True, slots=True)
class Requirement:
    """Lines count from 1 and include `end_line`. `text` is those lines, with LF endings."""

    id: str
    title: str
    file: Path
    start_line: int
    end_line: int
    text: str
    _outline: Outline = field(repr=False, compare=False)
    _definition: SpecItem = field(repr=False, compare=False)

    @property
    def digest(self) -> str:
        """A fingerprint of its words, which a formatter does not change."""
        return self._outline.digest_of(self._definition)

    @property
    def criteria(self) -> list[str]:
        return criteria(self._outline, self._definition)

    @property
    def criterion_ids(self) -> list[str]:
        """The ids of its criteria where it numbers them: Kiro's `2.3`, or else `FR-002.3`."""
        own = ids.split_number(self.id)[1] if self._definition.scheme == "numbered" else self.id
        return [f"{own}.{number}" for number in criterion_numbers(self._outline, self._definition)]

    @property
    def statement(self) -> str:
        """Its own words, without its id, title and criteria."""
        return statement(self._outline, self._definition)

    @property
    def is_user_story(self) -> bool:
        """Whether it is a user story, such as US1."""
        return obligation.is_user_story(self.id)

    @property
    def is_success_criterion(self) -> bool:
        """Whether it is a criterion such as SC-001, which restates requirements. A story's are all it has."""
        return obligation.is_success_criterion(self.id) and not self._definition.is_clause

    @property
    def is_removed(self) -> bool:
        """Whether it stands under an OpenSpec change's REMOVED, and so needs no test."""
        return openspec.is_removed(self._outline, self._definition)

    @property
    def is_dropped(self) -> bool:
        """Whether it is removed, or marked as deferred, withdrawn or out of scope."""
        return self.is_removed or obligation.is_dropped(self.text)

    @property
    def asks_for_work(self) -> bool:
        """Whether something is to be built for it. Criteria, notes and a mere rename ask for nothing."""
        is_rename = (self._definition.scheme, self._definition.form) == ("named", "line")
        is_note = obligation.is_note(self.id, self.text)
        return not (self.is_success_criterion or is_note or is_rename or self.is_dropped)

    @property
    def is_mandatory(self) -> bool:
        """Whether it asks for work that neither its priority nor its verb makes optional."""
        return self.asks_for_work and obligation.is_firm(self.text)


class Spec:
    """`only` is the one file to read. `defined_in` alone defines requirements, among the folder's files."""

    def __init__(self, directory: Path, only: Path | None = None, defined_in: Path | None = None) -> None:
        self.directory = directory
        self._only = only
        self._defined_in = defined_in
        self._outlines: dict[Path, Outline] = {}
        self._files_as_written: dict[str, Path | None] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        """`path` is one file or a folder. A missing folder gives an empty spec."""
        return cls(path.parent, path) if path.is_file() else cls(path)

    @cached_property
    def files(self) -> list[Path]:
        if self._only:
            return [self._only]
        files = layout.spec_files(self.directory)
        if self._story in files:
            return [
                path for path in files if path == self._story or layout.serves_any_story(self._name(path))
            ]
        return files

    @cached_property
    def other_stories(self) -> list[Path]:
        """The files beside a story that may be stories too, and number their criteria from 1 as well."""
        files = layout.spec_files(self.directory) if self._story else []
        return [
            path for path in files if path != self._story and not layout.serves_any_story(self._name(path))
        ]

    @cached_property
    def requirements_file(self) -> Path | None:
        """The dialect's main file; under other names, the first that defines a requirement."""
        candidates = self._defining_files
        if candidates and not layout.is_main(candidates[0]) and self.requirements:
            return self.requirements[0].file
        return next(iter(candidates), None)

    @cached_property
    def architecture_files(self) -> list[Path]:
        return [path for path in self.files if layout.is_architecture(self._name(path))]

    def has_architecture(self) -> bool:
        """Whether one of those files holds more than headings and comments."""
        for path in self.architecture_files:
            if layout.is_markdown(path):
                blocks = self._outline(path).document.blocks
                if any(block.kind not in ("heading", "comment", "rule") for block in blocks):
                    return True
            elif re.search(r"(?m)^[ \t]*+(?!#|---|checks: *(?:\[\])? *$)\S", _searchable(path)):
                return True
        return False

    @cached_property
    def requirements(self) -> list[Requirement]:
        """An id that a main file defines is only cited by the others, as BMAD's epics repeat its PRD."""
        found: list[Requirement] = []
        in_main: set[str] = set()
        for path in self._defining_files:
            outline, is_main = self._outline(path), layout.is_main(path)
            if is_main:
                in_main.update(outline.by_key)
            renamed = [new for _, new in openspec.renames(outline) if key_of(new) not in outline.by_key]
            for definition in sorted([*outline.definitions, *renamed], key=attrgetter("first")):
                if definition.is_clause and self._would_collide(outline, definition, in_main):
                    continue
                if not self._is_proof(path, definition) and (is_main or key_of(definition) not in in_main):
                    found.append(_requirement(path, outline, definition))
        return found

    @cached_property
    def tasks(self) -> list[Task]:
        paths = [path for path in self.files if layout.holds_tasks(self._name(path)) or path == self._story]
        return read_tasks(
            [self._outline(path).document for path in sorted(paths, key=lambda path: len(path.parts))],
            lambda text: [requirement.id for requirement in self.cited_in(text)],
            lambda listed: [self.requirements[index].id for index in self._mentions.numbered(listed)],
            self._story,
        )

    def find(self, requirement_id: str) -> Requirement | None:
        """The one requirement with this whole id. Kiro's `2.3` gives the requirement that holds it."""
        found = self.find_all(requirement_id)
        return found[0] if len(found) == 1 else None

    def find_all(self, requirement_id: str) -> list[Requirement]:
        wanted = ids.key(requirement_id)
        return self._by_key.get(wanted) or [
            requirement
            for requirement in self._by_key.get(wanted.rpartition(".")[0], [])
            if criterion_of(requirement._outline, requirement._definition, wanted.rpartition(".")[2])
        ]

    def describes_defect(self, requirement_id: str) -> bool:
        """Whether the id is that of a clause in which a bugfix says what is wrong now."""
        return any(requirement_id in self._outline(path).defects for path in self._defining_files)

    def section_digest(self, file: Path, section: str) -> str | None:
        """The digest of a requirement, a criterion or a heading's section, or None if the file has none."""
        outline = self._outline(file)
        found = locate(outline, section)
        return outline.digest_of(found) if found else None

    def cited_in(self, text: str) -> list[Requirement]:
        """The requirements that a text mentions, by their ids or by the names that they had before."""
        positions = (self._citable[index][1] for index in self._mentions.found_in(text))
        return [self.requirements[position] for position in dict.fromkeys(positions)]

    def at(self, path: str, line: int) -> Requirement | None:
        """The innermost requirement at a place that a reviewer cites, perhaps from another machine."""
        if path not in self._files_as_written:
            self._files_as_written[path] = self._file_as_written(path)
        file = self._files_as_written[path]
        return self.on_line(file, line) if file else None

    def on_line(self, file: Path, line: int) -> Requirement | None:
        """The innermost requirement that holds a line of one of `files`."""
        return self._by_line.get(file, {}).get(line)

    def document(self, file: Path) -> Document:
        """One of the Markdown `files`, parsed."""
        return self._outline(file).document

    def tasks_for(self, requirement_ids: Iterable[str]) -> list[Task]:
        known = (found.id if (found := self.find(name)) else name for name in requirement_ids)
        positions = {position for name in known for position in self._task_positions.get(name, ())}
        return [self.tasks[position] for position in sorted(positions)]

    def clarifications(self) -> list[tuple[Path, int, str]]:
        return [
            (path, line, question)
            for path in self.files
            if layout.is_markdown(path) and MARKER.search(_searchable(path))
            for line, question in open_questions(self._outline(path).document)
        ]

    def fingerprint(self) -> dict[str, str]:
        """A digest of each file that formatting, and progress on the tasks, leave unchanged."""
        names = {path: self._name(path) for path in self.files if path.stem != "sprint-status"}
        return {name.as_posix(): self.file_digest(path, _searchable(path)) for path, name in names.items()}

    def file_digest(self, path: Path, text: str) -> str:
        """The digest that `fingerprint` gives one of the files when it has this text."""
        if path == self._story and (outline := outline_of(text, path)).story_end is not None:
            # The rest of a story is written as the work goes on.
            asked = outline.document.between(outline.document.front_matter.count("\n"), outline.story_end)
            return wording_digest(path.name, without_progress(asked, holds_tasks=True))
        return wording_digest(path.name, without_progress(text, layout.holds_tasks(self._name(path))))

    def binding_digests(self) -> dict[str, str]:
        """The same, but blind to the prose outside every requirement that binds nobody, such as a purpose."""
        digests = self.fingerprint()
        for name in digests:
            path = self.directory / name
            if layout.is_markdown(path) and not layout.holds_tasks(Path(name)) and path != self._story:
                own = [found.digest for found in self.requirements if found.file == path]
                with suppress(InputError):
                    digests[name] = digest(
                        repr([own, binding_prose(self.document(path), self._by_line.get(path, {}))])
                    )
        return digests

    def _name(self, path: Path) -> Path:
        return path.relative_to(self.directory)

    def _outline(self, path: Path) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_of(decode(read_bytes(path, MAX_SPEC_BYTES), path), path)
        return self._outlines[path]

    def _would_collide(self, outline: Outline, clause: SpecItem, in_main: set[str]) -> bool:
        """Every story counts from AC1, and a bugfix's 2.1 is also a criterion of any Requirement 2."""
        if outline.story_end is not None:
            return len(self._defining_files) > 1
        return key_of(clause).partition(".")[0] in in_main

    def _is_proof(self, path: Path, definition: SpecItem) -> bool:
        """PROP-001 is a proof obligation in VCSDD's files or under a heading on proofs, and else an id."""
        if not definition.id.startswith("PROP-") or not layout.may_define(self._name(path)):
            return False
        return layout.is_vcsdd(path) or any(map(_ON_PROOFS.search, definition.headings))

    def _file_as_written(self, path: str) -> Path | None:
        """The folders before the file's name must agree, or another feature's spec.md would match."""
        written = [part for part in path.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")]
        directory = self.directory.resolve()
        for file in self._by_line:
            name = self._name(file)
            telling = (directory / name).parts[-len(name.parts) - (2 if directory.name == "specs" else 1) :]
            if written and all(a == b for a, b in zip(reversed(written), reversed(telling), strict=False)):
                return file
        return None

    @cached_property
    def _story(self) -> Path | None:
        """The file that was named, if it is a story."""
        named = self._only or self._defined_in
        is_readable = named is not None and layout.is_markdown(named) and named.is_file()
        return named if named and is_readable and self._outline(named).story_end is not None else None

    @cached_property
    def _defining_files(self) -> list[Path]:
        if alone := self._only or self._story:
            return [alone]
        files = [path for path in self.files if layout.may_define(self._name(path))]
        if self._defined_in in files:
            return [self._defined_in]
        # GSD's other files number their decisions and review findings like requirements.
        if ".planning" not in self.directory.parts[-2:]:
            return files
        archived = [path for path in files if path.name.endswith("-REQUIREMENTS.md")]
        return files[:1] if files and layout.is_main(files[0]) else archived or files

    @cached_property
    def _citable(self) -> list[tuple[str, int]]:
        """Each id, and after them each former name, with its position in `requirements`."""
        names = [(requirement.id, position) for position, requirement in enumerate(self.requirements)]
        positions = {ids.key(name): position for name, position in names}
        return names + [
            (old, positions[key_of(new)])
            for path in self._defining_files
            for old, new in openspec.renames(self._outline(path))
            if key_of(new) in positions and ids.key(old) not in positions
        ]

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions(
            [(name, self.requirements[position]._definition.scheme) for name, position in self._citable]
        )

    @cached_property
    def _by_key(self) -> dict[str, list[Requirement]]:
        by_key = defaultdict(list)
        for name, position in self._citable:
            requirement = self.requirements[position]
            own_key = key_of(requirement._definition) if name == requirement.id else ids.key(name)
            for key in {own_key, ids.key(name)}:
                by_key[key].append(requirement)
        return by_key

    @cached_property
    def _by_line(self) -> dict[Path, dict[int, Requirement]]:
        by_line: dict[Path, dict[int, Requirement]] = defaultdict(dict)
        for requirement in self.requirements:
            by_line[requirement.file].update(
                dict.fromkeys(range(requirement.start_line, requirement.end_line + 1), requirement)
            )
        return by_line

    @cached_property
    def _task_positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, task in enumerate(self.tasks):
            for requirement_id in task.requirements:
                positions[requirement_id].append(position)
        return positions


def _requirement(path: Path, outline: Outline, definition: SpecItem) -> Requirement:
    text = outline.text_of(definition)
    title = definition.title or one_line(outline.document.text[slice(*definition.words)], _TITLE_WIDTH)
    lines = (definition.first + 1, definition.last)
    return Requirement(definition.id, title, path, *lines, text, outline, definition)


def _searchable(path: Path) -> str:
    """A note that is only searched or digested must not stop a command, however it was saved."""
    return searchable_text(read_bytes(path, MAX_SPEC_BYTES))
