"""Find the other places in a spec that name or repeat a requirement, which a change to it leaves behind."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.specs import layout
from vcsdd.specs.document import MAX_SPEC_BYTES
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.workspace.files import read_text

# A statement of a few words turns up in other sentences by chance.
_SHORTEST_STATEMENT = 20
_LONGEST_HEADING = 80

logger = logging.getLogger(__name__)


class _Passage(NamedTuple):
    """Neighbouring lines under one heading. `owner` is the innermost requirement that they belong to."""

    place: str
    owner: Requirement | None
    words: str
    cited: frozenset[str]


class Restatements:
    """Searches `spec` for the requirements of `before`, an earlier version of it, or else for its own.

    Every file is read when this is made, so make it before taking the lock.
    """

    def __init__(self, spec: Spec, before: Spec | None = None) -> None:
        self._spec, self._before = spec, before or spec
        try:
            self._passages = [passage for file in spec.files for passage in self._passages_in(file)]
        except InputError as error:
            # One file that cannot be read is no reason to refuse an amendment to another.
            logger.warning("The spec was not searched for other mentions. %s", error.message)
            self._passages = []

    def places(self, requirement_ids: Collection[str]) -> tuple[str, ...]:
        """Each is "file > heading", since the change itself moves line numbers. Tasks are left out."""
        if not self._passages:
            return ()
        changed = [found for name in requirement_ids for found in self._before.find_all(name)]
        if not changed:
            return ()
        names = {*requirement_ids, *(requirement.id for requirement in changed)}
        statements = [one_line(requirement.statement).rstrip(".") for requirement in changed]
        telling = [statement for statement in statements if len(statement) >= _SHORTEST_STATEMENT]
        places = (
            passage.place
            for passage in self._passages
            if not (passage.owner and passage.owner.id in names)
            and (names & passage.cited or any(statement in passage.words for statement in telling))
        )
        return tuple(dict.fromkeys(places))

    def _passages_in(self, file: Path) -> Iterator[_Passage]:
        name = file.relative_to(self._spec.directory).as_posix()
        if not layout.is_markdown(file):
            yield self._passage(name, None, read_text(file, MAX_SPEC_BYTES))
            return
        document = self._spec.document(file)
        titles = {heading.first: one_line(heading.title, _LONGEST_HEADING) for heading in document.sections}
        in_tasks = {
            line
            for task in self._spec.tasks
            if task.file == file
            for line in range(task.line - 1, task.line + task.text.count("\n"))
        }
        groups: dict[tuple[str, Requirement | None], list[str]] = defaultdict(list)
        place = name
        for line, text in enumerate(document.lines):
            place = f"{name} > {titles[line]}" if line in titles else place
            if line not in in_tasks:
                owner = self._spec.on_line(file, line + 1)
                groups[f"{name} > {owner.id}" if owner else place, owner].append(text)
        for (place, owner), lines in groups.items():
            yield self._passage(place, owner, "\n".join(lines))

    def _passage(self, place: str, owner: Requirement | None, text: str) -> _Passage:
        cited = frozenset(requirement.id for requirement in self._before.cited_in(text))
        return _Passage(place, owner, one_line(text), cited)
