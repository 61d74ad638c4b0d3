"""Choose the code to mutate: the change or, where there is no base, what the tests execute."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from vcsdd.codebase.change import ChangedFile, CodeChange
from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.files import Roles
from vcsdd.codebase.mutants import LeftOut, Mutant, most_telling_first, mutants_of
from vcsdd.codebase.mutants.safety import Hazards, Spared
from vcsdd.codebase.scratch.project_copy import Edits
from vcsdd.codebase.sources import MAX_SOURCE_BYTES
from vcsdd.codebase.stubs import Stub, is_stub, stubs
from vcsdd.codebase.syntax import Definition, Part, Source, language_of
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.pipeline.globs import matches_any
from vcsdd.workspace.config import Config
from vcsdd.workspace.encoding import encoding_of
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.tool_settings import is_tool_settings


@dataclass(frozen=True)
class Undoing:
    """The edits that put back the code as it was."""

    edits: Edits
    # The functions, as `path::name`, that the change edited or added, and those that were only stubs before.
    functions: frozenset[str]
    former_stubs: frozenset[str]

    @property
    def only_removes_files(self) -> bool:
        """Whether all of the code is new, so that a test can fail only by not finding it."""
        return all(data is None for data in self.edits.values())


@dataclass
class ChosenCode:
    """Makes the mutants of the source files that the settings allow, and notes what was unsafe to mutate."""

    change: CodeChange
    config: Config
    written: WrittenTests
    spared: Spared = field(default_factory=Spared)
    left_out: list[LeftOut] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._roles = Roles(self.config)
        self._decoded = cache(self._read)
        self.changed_files = [file for file in self.change.source if self._may_mutate(file.path)]

    def undoing(self) -> Undoing | None:
        """None where nothing has changed but tests, or the old code is not known."""
        files = [file for file in self.changed_files if _changes_code(file)]
        if not files or not all(file.is_old_known for file in files):
            return None
        functions = {
            _id(file, function)
            for file in files
            for function in file.functions
            if function.kind == "function"
        }
        former = {_id(file, old) for file in files for old in file.old.functions if is_stub(file.old, old)}
        return Undoing(
            {file.path: old_code_with_new_tests(file) for file in files},
            frozenset(functions),
            frozenset(former & functions),
        )

    def in_changed_lines(self) -> list[Mutant]:
        """The mutants of the lines that are new or edited."""
        return self.on_lines({file.path: file.lines for file in self.changed_files})

    def executed_by(self, tests: Collection[str], executed: Mapping[str, Executed]) -> list[Mutant]:
        """The mutants of what the tests execute or, with no record of that, of the functions they call."""
        recorded = Executed.joined(executed[test] for test in tests if test in executed)
        called = self.called_by(test for test in tests if test not in executed)
        files = {*recorded.lines, *called}
        return self.on_lines({file: {*recorded.lines.get(file, ()), *called.get(file, ())} for file in files})

    def stubs_named_by(self, test_id: str) -> list[Stub]:
        """The stubs in the change that a test names, unless it is a test of their being unimplemented."""
        test = self.written.find(test_id)
        code = test.source.text_of(test.definition) if test else ""
        words = () if "NotImplemented" in code else re.findall(r"\w+", code)
        return [stub for stub in self.stubs if stub.function.rpartition(".")[2] in words]

    @cached_property
    def stubs(self) -> list[Stub]:
        """The functions that the change leaves as stubs."""
        return [stub for file in self.changed_files for stub in stubs(file.path, file.new.text, file.lines)]

    def data_of(self, *mutants: Mutant) -> bytes:
        """One file with mutants on different lines, in the encoding that it had."""
        text = mutants[0].unmutated_text
        for mutant in mutants:
            text = replace(mutant, unmutated_text=text).text
        return text.encode(self._decoded(mutants[0].path)[1], "replace")

    def is_spared(self, path: str, line: int) -> bool:
        """Whether a line is in a function that has effects which confinement does not prevent."""
        source = self.written.sources.source(path)
        function = source.function_at(line)
        return bool(
            isinstance(source, ParsedSource) and function and Hazards(source, self.spared).effect_of(function)
        )

    def is_function(self, name: str) -> bool:
        return any(self.written.sources.functions_named([name]))

    def on_lines(self, lines_by_file: Mapping[str, Collection[int]]) -> list[Mutant]:
        """The mutants of these lines, the most telling first."""
        mutants = []
        for path, lines in sorted(lines_by_file.items()):
            if lines and self._may_mutate(path) and (text := self._decoded(path)[0]):
                found = mutants_of(path, text, lines, self.spared)
                mutants += found.mutants
                self.left_out += found.left_out
        return most_telling_first(mutants)

    def called_by(self, test_ids: Iterable[str]) -> dict[str, set[int]]:
        """By file, the lines of the functions that have a name which the tests call."""
        lines: dict[str, set[int]] = defaultdict(set)
        for file, function in self.written.sources.functions_named(self.written.called_names(test_ids)):
            lines[file].update(range(function.first_line, function.last_line + 1))
        return lines

    def _may_mutate(self, path: str) -> bool:
        is_own_code = self._roles.of(path) == "source" and not is_tool_settings(
            str(self.written.sources.root), path
        )
        return is_own_code and not matches_any(path, self.config.mutation.exclude)

    def _read(self, path: str) -> tuple[str, str]:
        """A file's exact text and its encoding. One that is too large has no text."""
        file = self.written.sources.root / path
        data = read_bytes(file) if file.stat().st_size <= MAX_SOURCE_BYTES else b""
        encoding = encoding_of(data)
        return data.decode(encoding, "replace"), encoding


def _id(file: ChangedFile, function: Definition) -> str:
    return f"{file.path}::{function.qualified_name}"


def _inline_tests(source: Source) -> list[Part]:
    """The parts of a source file that hold its tests, such as Rust's `mod tests`."""
    return list(dict.fromkeys(test.parents[0] if test.parents else test for test in source.tests))


def _changes_code(file: ChangedFile) -> bool:
    if not language_of(file.path) or file.status != "modified":
        return True
    then, now = (source.digest(without=_inline_tests(source)) for source in (file.old, file.new))
    return then != now


def old_code_with_new_tests(file: ChangedFile) -> bytes | None:
    """A file as it was, but with its inline tests as they are."""
    return file.old_data if file.old_data is None or not file.new.tests else with_tests_of(file.new, file.old)


def with_tests_of(other: Source, source: Source) -> bytes:
    """A source file with another version's inline tests in place of its own."""
    code = source.data
    for part in reversed(_inline_tests(source)):
        code = code[: part.start_byte] + code[part.end_byte :]
    return b"\n".join([code, *(other.text_of(part).encode() for part in _inline_tests(other))])
