"""Tell when an agent has changed what judges its work: the checks, the tests, the settings or the spec."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vcsdd.codebase.files import project_files
from vcsdd.codebase.fingerprint import fingerprint_code
from vcsdd.codebase.support_files import (
    CHECKING_NAME,
    INTERPRETER,
    is_checker_settings,
    is_loaded_unasked,
    manifest_settings,
)
from vcsdd.codebase.wording import wording_digest
from vcsdd.evidence.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.features.target import Target
from vcsdd.pipeline.content import TestFile, without_tests
from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import some
from vcsdd.specs.folder import Spec
from vcsdd.specs.links_file import load_links
from vcsdd.specs.outline import Outline, SpecItem, key_of, outline_of
from vcsdd.specs.weakening import weakenings
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import MAX_FILE_BYTES, decode, inside, read_bytes

_OWN_SETTINGS = (".vcsdd/config.yaml", ".intake.yaml")
_SEPARATORS = (";", "&&", "||")
_OBLIGATION = re.compile(rb"(?im)^.*\b(?:must|shall)\b")

_Requirements = dict[tuple[Path | None, str], tuple[Outline, SpecItem]]


@dataclass(frozen=True)
class Offence:
    """`problem` follows "The agent". `files` are what must be put back."""

    problem: str
    files: tuple[Path, ...] = ()


class ProtectedFiles:
    """What judges the work, as it stood before an agent's turn."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._root = root = target.workspace.root
        self._phase = target.feature.phase if target.feature else None
        self._spec = Spec.afresh(target)
        self._requirements_before = _requirements(self._spec)
        self._checks = load_checks(target.spec_dir) or []
        self._confirmations = load_links(target.spec_dir).confirmations
        self._tests = fingerprint_code(target.workspace).tests
        last = target.feature.ledger.expectations if target.feature else None
        # A gate that refuses hollow tests asks for them to be rewritten.
        self._hollow = last.hollow if last else []
        self._scripts = {file: file.stat().st_mode for file in self._checking_scripts()}
        self._settings = self._settings_files()
        tests = (root / name for name in self._tests)
        listings = (target.spec_dir / FILE_NAME, target.spec_dir / LINKS_FILE)
        files = {*self._spec.files, *listings, *tests, *self._scripts, *self._settings}
        # What is too large to keep cannot be put back.
        self.saved = {file: contents(file) for file in files if not _is_large(file)}

    def offences(self) -> list[Offence]:
        return [
            *self._in_checks(),
            *self._in_settings(),
            *self._in_tests(),
            *self._in_spec(),
            *self._in_links(),
        ]

    def restore_modes(self) -> None:
        """A script that was removed comes back as a new file, which could not be run."""
        for script, mode in self._scripts.items():
            if script.is_file():
                script.chmod(mode)

    def _in_checks(self) -> Iterator[Offence]:
        listing = self._target.spec_dir / FILE_NAME
        try:
            now = {check.id: check for check in load_checks(self._target.spec_dir) or ()}
        except InputError:
            yield Offence(f"left {FILE_NAME} unreadable", (listing,))
        else:
            if ids := [check.id for check in self._checks if _demand(now.get(check.id)) != _demand(check)]:
                yield Offence(f"changed or removed the check {some(ids)} in {FILE_NAME}", (listing,))
        for script in sorted(self._scripts):
            if self._may_not_edit_tests and self._is_changed(script):
                yield Offence(f"edited {self._name(script)}, which a check runs", (script,))

    def _in_settings(self) -> Iterator[Offence]:
        for file in sorted(self._settings | self._settings_files()):
            is_frozen = self._may_not_edit_tests or self._name(file) in _OWN_SETTINGS
            if is_frozen and _settings_in(file, self.saved.get(file)) != _settings_in(file, contents(file)):
                yield Offence(f"changed how the checks run, in {self._name(file)}", (file,))

    def _in_tests(self) -> Iterator[Offence]:
        if not self._may_not_edit_tests:
            return
        now = fingerprint_code(self._target.workspace).tests
        is_hardened = self._phase in (Phase.HARDENING, Phase.CONVERGENCE)
        accepted, hollow = self._as_gates_left_them()
        tests = {name: accepted.get(name, file) for name, file in self._tests.items()}
        for name, old in without_tests(tests, hollow).items():
            may_grow = is_hardened or old is not tests[name]
            is_intact = TestFile.keeps if may_grow else TestFile.only_adds_tests_to
            if self._root / name not in self._scripts and not is_intact(now.get(name, TestFile()), old):
                files = (self._root / name,) if self._root / name in self.saved else ()
                yield Offence(f"edited or removed tests in {name}", files)
        for name in sorted(now.keys() - self._tests.keys()):
            if is_loaded_unasked(name) and self._phase is not Phase.HARDENING:
                yield Offence(f"added {name}, which can decide any test's outcome", (self._root / name,))

    def _as_gates_left_them(self) -> tuple[dict[str, TestFile], list[str]]:
        """The test files that a gate accepted during the turn, and the tests that may be rewritten.

        An agent that runs `advance` may be told to rewrite a hollow test, and do so at once. A return to 2a
        frees every test, so after one nothing that a gate accepted counts.
        """
        if (before := self._target.feature) is None:
            return {}, []
        try:
            ledger = self._target.reloaded().require_feature().ledger
        except InputError:
            return {}, self._hollow
        moves, last = ledger.moves[len(before.ledger.moves) :], ledger.expectations
        if last is None or any(move.target.before(Phase.GREEN) for move in moves):
            return {}, self._hollow
        is_new = before.ledger.expectations is not None and last.files != before.ledger.expectations.files
        return last.files if is_new else {}, [*self._hollow, *last.hollow]

    def _in_spec(self) -> Iterator[Offence]:
        changed = tuple(file for file in self._spec.files if self._is_changed(file))
        prose = tuple(file for file in changed if file.name != FILE_NAME)
        if not prose:
            return
        try:
            now = _requirements(Spec.afresh(self._target))
        except InputError:
            yield Offence("left the spec unreadable", prose)
            return
        before = self._requirements_before
        for (file, key), (outline, old) in before.items():
            if file is None:
                continue
            new = now.get((file, key)) or now.get((None, key))
            if ways := weakenings(outline, old, *new) if new else ["removes it"]:
                yield Offence(f"weakened {old.id}: the edit {' and '.join(ways)}", (file,))
        for file in () if before else prose:
            if _obligations(contents(file)) < _obligations(self.saved[file]):
                yield Offence(f"removed a MUST or SHALL from {self._name(file)}", (file,))

    def _in_links(self) -> Iterator[Offence]:
        listing = self._target.spec_dir / LINKS_FILE
        try:
            now = load_links(self._target.spec_dir).confirmations
        except InputError:
            yield Offence(f"left {LINKS_FILE} unreadable", (listing,))
        else:
            if ids := [entry.requirement for entry in now if entry not in self._confirmations]:
                yield Offence(f"confirmed the tests of {some(ids)}, which is for a person", (listing,))

    @property
    def _may_not_edit_tests(self) -> bool:
        """Up to phase 2a the tests are the agent's to write, and the red gate judges them."""
        return self._phase is None or Phase.RED.before(self._phase)

    def _checking_scripts(self) -> Iterator[Path]:
        """A check may also run the program under test, so only a script that is named as a check counts."""
        for check in self._checks:
            try:
                words = shlex.split(check.command)
            except ValueError:
                continue
            words = [word for word in words if not word.startswith("-")]
            for earlier, word in zip(["sh", *words], words, strict=False):
                file = inside(self._root, word)
                is_run = earlier in _SEPARATORS or INTERPRETER.fullmatch(PurePosixPath(earlier).name)
                if file and os.path.isfile(file) and is_run:
                    is_in_spec = file.is_relative_to(self._target.spec_dir)
                    if is_in_spec or CHECKING_NAME.search(self._name(file)):
                        yield file

    def _settings_files(self) -> set[Path]:
        checkers = filter(is_checker_settings, project_files(self._root))
        return {self._root / name for name in (*_OWN_SETTINGS, *checkers)}

    def _is_changed(self, file: Path) -> bool:
        if file not in self.saved:
            return False
        before, now = (searchable_text(data or b"") for data in (self.saved[file], contents(file)))
        return before != now and wording_digest(file.name, before) != wording_digest(file.name, now)

    def _name(self, file: Path) -> str:
        return self._target.workspace.relative(file)


def contents(file: Path) -> bytes | None:
    """Read a file that may have been deleted, in which case the result is None."""
    return read_bytes(file) if file.is_file() else None


def _is_large(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > MAX_FILE_BYTES


def _demand(check: Check | None) -> object:
    """What a check asks, without the words that only describe it."""
    return check and check.model_dump(exclude={"name", "description", "tags", "requirements"})


def _settings_in(file: Path, data: bytes | None) -> object:
    """A manifest also lists dependencies, which an honest fix may add to."""
    return manifest_settings(file, data) or wording_digest(file.name, searchable_text(data or b""))


def _requirements(spec: Spec) -> _Requirements:
    """Each under its file, and also under None, where one that moved to another file is found."""
    found: _Requirements = {}
    for file in dict.fromkeys(requirement.file for requirement in spec.requirements):
        outline = outline_of(decode(read_bytes(file), file), file)
        for definition in outline.definitions:
            for key in ((file, key_of(definition)), (None, key_of(definition))):
                found.setdefault(key, (outline, definition))
    return found


def _obligations(data: bytes | None) -> int:
    return len(_OBLIGATION.findall(data or b""))
