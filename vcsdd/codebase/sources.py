"""Read and parse the project's own files on demand, each at most once."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vcsdd.codebase.files import Roles, may_quote, project_files
from vcsdd.codebase.syntax import Definition, Source, language_of, parse
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.config import Config
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.secrets import is_secrets_file

MAX_SOURCE_BYTES = 2**20
_NOT_CODE = re.compile(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt|log|jsonl?|sarif|xml|[ct]sv|lock|snap|map|svg|diff|patch|min\.js"
    r"|png|jpe?g|gif|ico|pdf|zip|gz|woff2?)$"
)


def is_code(path: str) -> bool:
    """Whether a file's name allows that it holds code that someone wrote, and not prose, data or media."""
    return not _NOT_CODE.search(path)


class Function(NamedTuple):
    """One of the project's functions."""

    file: str
    definition: Definition

    @property
    def id(self) -> str:
        """`path::Class.name`, which stays the same when the function moves within its file."""
        return f"{self.file}::{self.definition.qualified_name}"


class ProjectSources:
    """The project's code. What git ignores, and any file of secrets, is never read."""

    def __init__(self, root: Path, config: Config) -> None:
        self.root = root
        self._roles = Roles(config)
        self._texts: dict[str, str] = {}
        self._sources: dict[str, Source] = {}

    @cached_property
    def files(self) -> dict[str, None]:
        """The paths that may be read, as an ordered set."""
        own = project_files(self.root)
        return dict.fromkeys(path for path in own if not is_secrets_file(path))

    def is_test(self, path: str) -> bool:
        """Whether the settings class this path as a test file."""
        return self._roles.of(path) == "test"

    def may_hold_tests(self, path: str) -> bool:
        """Whether it is a test file, or source that may mark a test with an attribute, as Rust's does."""
        if self.is_test(path):
            return True
        language = language_of(path)
        return (language is None or language.has_test_attribute) and self.source(path).may_mark_tests

    def text(self, path: str) -> str:
        """A file's text. It is empty for a file that is too large, unreadable or not the project's."""
        if path not in self._texts:
            try:
                data = read_bytes(f"{self.root}/{path}", MAX_SOURCE_BYTES) if path in self.files else b""
            except InputError:
                data = b""
            self._texts[path] = source_text(data)
        return self._texts[path]

    def quotable_text(self, path: str) -> str:
        """A file's text, or none if it may not be shown to a reviewer or a model."""
        return self.text(path) if may_quote(self.root, path) else ""

    def source(self, path: str) -> Source:
        """A file's syntax."""
        if path not in self._sources:
            self._sources[path] = parse(path, self.text(path), is_test_file=self.is_test(path))
        return self._sources[path]

    def function(self, function_id: str) -> Function | None:
        """The function that has this id now. Of overloads with one name, the last has the code."""
        file, _, name = function_id.partition("::")
        found = [function for function in self.source(file).functions if function.qualified_name == name]
        return Function(file, found[-1]) if found else None

    def functions_named(self, names: Collection[str]) -> Iterator[Function]:
        """The functions of the source that have one of these names. Only files that hold one are parsed."""
        for file in (file for file in self.files if names and language_of(file) and not self.is_test(file)):
            if any(name in self.text(file) for name in names):
                yield from (
                    Function(file, found) for found in self.source(file).functions if found.name in names
                )
