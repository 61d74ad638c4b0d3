"""Link the tests that name a task, such as T012, to the requirements which that task cites."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from vcsdd.codebase.syntax import Source
from vcsdd.specs.citations import PROMISE, Citation, with_tests
from vcsdd.specs.folder import Spec
from vcsdd.specs.mentions import Mentions
from vcsdd.specs.tasks import by_themselves

_CODED = re.compile(r"(?:T|WP|TASK)-?\d+[a-z]?")
_LIKELY = re.compile(r"(?i)(?:t|wp|task)[-_ ]?\d")
_IN_SNAKE_CASE = re.compile(r"(?<=_)t(?=\d{2})")
# "Task 2" is often a test's own data, so a plain number counts only as a heading does: `Task 2.1: Parse`.
_NUMBERED = re.compile(r"(?m)(?:^\W*|\(['\"`])(Task \d{1,4}(?:\.\d{1,3}){0,3}):")


class TaskIdReader:
    """Reads test files for the ids of one spec's tasks."""

    def __init__(self, spec: Spec) -> None:
        tasks = by_themselves(spec.tasks) if spec.requirements else []
        labels = [task.label for task in tasks]
        # Where several plans each have a Task 1, the label says nothing.
        repeated = {label for label, times in Counter(labels).items() if times > 1}
        self._requirements = {task.label: task.requirements for task in tasks if task.label not in repeated}
        self._coded = [label for label in self._requirements if _CODED.fullmatch(label)]
        self._mentions = Mentions([(label, "code") for label in self._coded])
        self._has_links = any(self._requirements.values())

    def named_in(self, text: str) -> set[str]:
        """The tasks that a text names, among those that cite a requirement. This parses nothing."""
        if not self._has_links or not _LIKELY.search(text):
            return set()
        found = [self._coded[index] for index in self._mentions.found_in(_IN_SNAKE_CASE.sub("T", text))]
        return {label for label in (*found, *_NUMBERED.findall(text)) if self._requirements.get(label)}

    def citations(self, labels: set[str], file: str, source: Source) -> list[Citation]:
        """The file's tests that name one of these tasks, as if they cited the task's requirements."""
        of_tasks = [
            Citation(label, file, at, line, in_tests=True)
            for at, line in _lines_about_tests(source)
            for label in sorted(self.named_in(line) & labels)
        ]
        return [
            replace(citation, id=requirement)
            for citation in with_tests(of_tasks, source)
            for requirement in self._requirements[citation.id]
        ]


def _lines_about_tests(source: Source) -> Iterator[tuple[int, str]]:
    """The names, comments and docstrings. Elsewhere, T001 is more likely a value in the test's data."""
    declared = {definition.line for definition in source.definitions}
    docstrings = {
        line.strip() for definition in source.definitions for line in definition.docstring.split("\n")
    }
    for at, line in enumerate(source.text.split("\n"), 1):
        is_in_docstring = line.strip().strip("\"'").strip() in docstrings or line.strip() in docstrings
        if (at in declared or at in source.note_lines or is_in_docstring) and not PROMISE.search(line):
            yield at, line
