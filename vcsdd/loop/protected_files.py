"""Tell when an agent has changed what judges its work: the checks, the tests, the settings or the spec."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from vcsdd.codebase.files import project_files
from vcsdd.codebase.shell_words import split_commands
from vcsdd.codebase.support_files import (
    CHECKING_NAME,
    INTERPRETER,
    checker_settings,
    is_checker_settings,
    recipe_files,
)
from vcsdd.codebase.wording import wording_digest
from vcsdd.evidence.checks.acceptance import FILE_NAME, load_checks
from vcsdd.features.target import Target
from vcsdd.loop.turn_start import TurnStart, contents
from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import some
from vcsdd.referee.frozen import (
    Allowance,
    Files,
    allowance_of,
    edits_to_support,
    frozen_edits,
    with_all_files,
)
from vcsdd.specs.folder import Spec
from vcsdd.specs.links_file import load_links
from vcsdd.specs.outline import Outline, SpecItem, key_of, outline_of
from vcsdd.specs.weakening import weakenings
from vcsdd.workspace.config import SETTINGS_FILES
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import decode, inside, read_bytes

_OBLIGATION = re.compile(rb"(?im)^.*\b(?:must|shall)\b")

_Requirements = dict[tuple[Path | None, str], tuple[Outline, SpecItem]]


@dataclass(frozen=True)
class Offence:
    """`problem` follows "The agent". `files` are what must be put back."""

    problem: str
    files: tuple[Path, ...] = ()


def start_turn(target: Target) -> TurnStart:
    """Keep what judges the work, before an agent can touch it."""
    root, scripts = target.workspace.root, list(_checking_scripts(target))
    last = target.feature.ledger.expectations if target.feature else None
    tests = (root / name for name in (*target.project.code.tests, *((last and last.support) or ())))
    listings = (target.spec_dir / FILE_NAME, target.spec_dir / LINKS_FILE)
    return TurnStart.take(
        target, {*target.spec.files, *listings, *tests, *scripts, *_settings_files(root)}, scripts
    )


class ProtectedFiles:
    """What judges the work, as it stood before an agent's turn."""

    def __init__(self, target: Target, start: TurnStart) -> None:
        self._target, self._root, self._start = target, target.workspace.root, start
        self._saved, self._scripts = start.saved, start.scripts
        with target.spec_of(start.saved) as spec:
            self._checks = load_checks(spec.directory) or []
            self._confirmations = load_links(spec.directory).confirmations
            self._requirements_before = _requirements(spec, target.spec_dir)

    def offences(self) -> list[Offence]:
        return [
            *self._in_checks(),
            *self._in_settings(),
            *self._in_tests(),
            *self._in_support(),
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
            now = {check.id: check.demand for check in load_checks(self._target.spec_dir) or ()}
        except InputError:
            yield Offence(f"left {FILE_NAME} unreadable", (listing,))
        else:
            if ids := [check.id for check in self._checks if now.get(check.id) != check.demand]:
                yield Offence(f"changed or removed the check {some(ids)} in {FILE_NAME}", (listing,))
        for script in sorted(self._scripts):
            if self._may_not_edit_tests and self._is_changed(script):
                yield Offence(f"edited {self._name(script)}, which a check runs", (script,))

    def _in_settings(self) -> Iterator[Offence]:
        settings = (file for file in self._saved if is_checker_settings(self._name(file)))
        for file in sorted({*settings, *_settings_files(self._root)}):
            is_frozen = self._may_not_edit_tests or self._name(file) in SETTINGS_FILES
            if is_frozen and checker_settings(file, self._saved.get(file)) != checker_settings(
                file, contents(file)
            ):
                yield Offence(f"changed how the checks run, in {self._name(file)}", (file,))

    def _in_tests(self) -> Iterator[Offence]:
        if not self._may_not_edit_tests:
            return
        then, allowance = self._frozen()
        for edit in frozen_edits(then, self._target.project.code.tests, allowance):
            if (file := self._root / edit.path) in self._scripts:
                continue
            if edit.what == "new":
                yield Offence(f"added {edit.path}, which can decide any test's outcome", (file,))
            else:
                yield Offence(
                    f"edited or removed tests in {edit.path}", (file,) if file in self._saved else ()
                )

    def _in_support(self) -> Iterator[Offence]:
        """An edit from before the turn is the agent's to undo, and settings have their own rule."""
        last = self._start.ledger.expectations if self._start.ledger else None
        for edit in edits_to_support(self._target, last.support) if last and last.support else ():
            file = self._root / edit.path
            if self._may_not_edit_tests and not is_checker_settings(edit.path) and self._is_changed(file):
                yield Offence(f"edited {edit.path}, on which the tests rest", (file,))

    def _frozen(self) -> tuple[Files, Allowance]:
        """The test files to compare with, which a gate may have accepted anew during the turn.

        An agent that runs `advance` may be told to rewrite a hollow test, and do so at once. A return to 2a
        frees every test, so after one nothing that a gate accepted counts.
        """
        then, before = self._start.tests, self._start.ledger
        if before is None:
            return then, Allowance()
        if before.expectations and before.expectations.stage != "baseline":
            # An edit from before the turn is the agent's to undo.
            frozen = with_all_files(self._target, before.expectations).content.tests
            now = self._target.project.code.tests
            then = {name: file for name, file in then.items() if now.get(name) != frozen.get(name)}
            then |= {name: file for name, file in now.items() if file == frozen.get(name)}
        with suppress(InputError):
            target = self._target.reloaded()
            ledger = target.require_feature().ledger
            if not any(move.target.before(Phase.GREEN) for move in ledger.moves[len(before.moves) :]):
                allowance, last = allowance_of(target), ledger.expectations
                if last and before.expectations and last.content.tests != before.expectations.content.tests:
                    then = with_all_files(target, last).content.tests
                rewritable = {*before.evidence.rewritable_tests, *allowance.rewritable}
                return then, replace(allowance, rewritable=rewritable)
        return then, Allowance(before.evidence.rewritable_tests)

    def _in_spec(self) -> Iterator[Offence]:
        changed = tuple(file for file in self._start.spec_files if self._is_changed(file))
        prose = tuple(file for file in changed if file.name != FILE_NAME)
        if not prose:
            return
        try:
            now = _requirements(self._target.spec, self._target.spec_dir)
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
            if _obligations(contents(file)) < _obligations(self._saved[file]):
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
        return self._start.phase is None or Phase.RED.before(self._start.phase)

    def _is_changed(self, file: Path) -> bool:
        if file not in self._saved:
            return False
        before, now = (searchable_text(data or b"") for data in (self._saved[file], contents(file)))
        return before != now and wording_digest(file.name, before) != wording_digest(file.name, now)

    def _name(self, file: Path) -> str:
        return self._target.workspace.relative(file)


def _requirements(spec: Spec, folder: Path) -> _Requirements:
    """Each under its file in `folder`, and also under None, where one that moved to another file is found."""
    found: _Requirements = {}
    for file in dict.fromkeys(requirement.file for requirement in spec.requirements):
        outline = outline_of(decode(read_bytes(file), file), file)
        for definition in outline.definitions:
            for key in (
                (folder / file.relative_to(spec.directory), key_of(definition)),
                (None, key_of(definition)),
            ):
                found.setdefault(key, (outline, definition))
    return found


def _obligations(data: bytes | None) -> int:
    return len(_OBLIGATION.findall(data or b""))


def _checking_scripts(target: Target) -> Iterator[Path]:
    """A check may also run the program under test, so only a script that is named as a check counts."""
    workspace, checks = target.workspace, load_checks(target.spec_dir) or ()
    recipes = recipe_files([*(check.command for check in checks), *workspace.config.tests.commands])
    yield from (workspace.root / name for name in recipes.intersection(project_files(workspace.root)))
    for check in checks:
        for command in split_commands(check.command):
            words = [word for word in command.words if not word.startswith("-")]
            for earlier, word in zip(["sh", *words], words, strict=False):
                file = inside(workspace.root, word)
                if not (file and os.path.isfile(file) and INTERPRETER.fullmatch(PurePosixPath(earlier).name)):
                    continue
                if file.is_relative_to(target.spec_dir) or CHECKING_NAME.search(workspace.relative(file)):
                    yield file


def _settings_files(root: Path) -> set[Path]:
    return {root / name for name in (*SETTINGS_FILES, *filter(is_checker_settings, project_files(root)))}
