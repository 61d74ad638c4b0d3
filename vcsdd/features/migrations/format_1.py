"""Convert the digests of format 1 to the present ones, in memory.

A digest cannot be converted alone. It needs a text that gives it, which is sought in the working files and
in the commit that holds the ledger. A digest that no text gives is kept, so the edit still shows, and it is
tried again each time that the feature is loaded, so the edit can be undone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.fingerprint import SOURCE_DIGITS, contents_of, fingerprint_file
from vcsdd.codebase.walk import walked_files
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.migrations.format_1_digests import fingerprint_in_format_1
from vcsdd.features.target import Target
from vcsdd.pipeline.content import Content, TestFile
from vcsdd.pipeline.ledger import FORMAT
from vcsdd.pipeline.text import digest
from vcsdd.specs import layout
from vcsdd.specs.folder import Spec
from vcsdd.specs.outline import outline_of
from vcsdd.specs.tasks import without_progress
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import inside
from vcsdd.workspace.git import changed_since, file_at, last_commit_of

_UNCONVERTED = "format-1:"
_Digest = TypeVar("_Digest", str, TestFile)


def converted_requirement_digests(target: Target) -> dict[str, str]:
    """The present digests of the requirements, as they are and as the results saw them, by their old ones."""
    root, spec = target.workspace.root, Spec.load(target.spec_dir)
    present = {digest(requirement.text): requirement.digest for requirement in spec.requirements}
    results = target.workspace.feature_folder(target.name) / "evidence" / "results.json"
    if commit := last_commit_of(root, target.workspace.relative(results)):
        for path in {requirement.file for requirement in spec.requirements}:
            text = searchable_text(file_at(root, commit, target.workspace.relative(path)) or b"")
            outline = outline_of(text, path)
            present |= {
                digest(outline.text_of(found)): outline.digest_of(found) for found in outline.definitions
            }
    return present


@dataclass
class Conversion:
    """Converts one feature's records. `present` gives its content now, and is called only if need be."""

    target: Target
    present: Callable[[], Content]

    def convert_ledger(self) -> None:
        """Bring the ledger to the present format. The next command that changes the feature saves it."""
        ledger = self.target.require_feature().ledger
        is_first_time = ledger.format == 1
        if ledger.adoption:
            self._convert_spec(ledger.adoption.spec)
        for judged in ledger.rounds:
            if judged.content:
                self.convert_content(judged.content, is_first_time)
        for expected in filter(None, (ledger.baseline, ledger.expectations)):
            self._convert_tests(expected.files, is_first_time)
            expected.source = self._code_digest(expected.source, is_first_time)
        for proof in ledger.proofs.values():
            proof.proved_for = proof.proved_for and self._code_digest(proof.proved_for, is_first_time)
        ledger.format = FORMAT

    def convert_content(self, content: Content, is_first_time: bool = True) -> None:
        """Convert what a review was given."""
        self._convert_spec(content.spec)
        if is_first_time and (content.source or content.tests):
            content.commit = self._commit
            # Only a file with tests in it has a source digest of another kind now.
            with_tests = content.tests.keys() | self.present().tests.keys()
            for name, stored in content.source.items():
                content.source[name] = _UNCONVERTED + stored if name in with_tests else stored[:SOURCE_DIGITS]
            self._follow_listing(content.source, self.present().source)
        self._convert_tests(content.tests, is_first_time)
        for name, stored in content.source.items():
            for data in self._versions(name) if stored.startswith(_UNCONVERTED) else ():
                if stored == f"{_UNCONVERTED}{fingerprint_in_format_1(name, 'source', data)[0]}":
                    content.source[name] = fingerprint_file(name, "source", data)[0] or stored
                    break

    def _convert_spec(self, files: dict[str, str]) -> None:
        for name, stored in files.items():
            path = self.target.spec_dir / name
            if stored != self._spec_files.get(name, stored):
                holds_tasks = layout.holds_tasks(path.relative_to(self.target.spec_dir))
                for data in self._versions(self.target.workspace.relative(path)):
                    if _old_spec_digest(searchable_text(data), holds_tasks) == stored:
                        files[name] = self._spec.file_digest(path, searchable_text(data))
                        break

    def _convert_tests(self, files: dict[str, TestFile], is_first_time: bool) -> None:
        if is_first_time and files:
            files.update({name: replace(old, in_format_1=old) for name, old in files.items()})
            self._follow_listing(files, self.present().tests)
        for name, file in files.items():
            if file.in_format_1:
                files[name] = self._converted(name, file.in_format_1)

    def _converted(self, name: str, stored: TestFile) -> TestFile:
        """Digests that differ from those of the file now in just the way that the old digests do."""
        role = self._roles.of(name) or "test"
        converted = replace(stored, in_format_1=stored)
        for data in self._versions(name):
            old = fingerprint_in_format_1(name, role, data)[1] or TestFile()
            new = fingerprint_file(name, role, data)[1] or TestFile()
            lost = old.lost_tests(stored)
            unvouched = [*lost, *(old.tests.keys() - stored.tests.keys())]
            endings = tuple(joint + test for test in unvouched for joint in ("::", " > "))
            tests = {key: body for key, body in new.tests.items() if not f"::{key}".endswith(endings)}
            if old.only_adds_tests_to(stored):
                return replace(new, tests=tests)
            converted = TestFile(
                tests | {test: stored.tests[test] for test in lost},
                new.support + [block for block in stored.support if block not in old.support],
                new.imports
                if (old.support, old.imports) == (stored.support, stored.imports)
                else _UNCONVERTED,
                in_format_1=stored,
            )
        return converted

    def _follow_listing(self, stored: dict[str, _Digest], present: dict[str, _Digest]) -> None:
        """Format 1 did not ask git for the files. One that only it or only git lists has not changed."""
        stored.update({name: present[name] for name in present.keys() - self._old_listing - stored.keys()})
        for name in (stored.keys() & self._old_listing) - self._listing:
            del stored[name]

    def _code_digest(self, stored: str, is_first_time: bool) -> str:
        if stored and is_first_time:
            stored = _UNCONVERTED + stored
        if stored.startswith(_UNCONVERTED) and stored == _UNCONVERTED + self._old_code_digest:
            return self.present().code_digest()
        return stored

    def _versions(self, name: str) -> Iterator[bytes]:
        """The texts that a file may have had. The committed one shows edits that the old digest missed."""
        root = self.target.workspace.root
        if name in self._changed and (committed := file_at(root, self._commit, name)) is not None:
            yield committed
        if (path := inside(root, name)) and path.is_file():
            yield contents_of(path)

    @cached_property
    def _commit(self) -> str:
        ledger = self.target.require_feature().folder / LEDGER_FILE
        return last_commit_of(self.target.workspace.root, self.target.workspace.relative(ledger))

    @cached_property
    def _changed(self) -> set[str]:
        return set(changed_since(self.target.workspace.root, self._commit) if self._commit else ())

    @cached_property
    def _spec(self) -> Spec:
        return Spec.load(self.target.spec_dir)

    @cached_property
    def _spec_files(self) -> dict[str, str]:
        return self._spec.fingerprint()

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self.target.workspace.config)

    @cached_property
    def _listing(self) -> set[str]:
        return set(project_files(self.target.workspace.root))

    @cached_property
    def _old_listing(self) -> set[str]:
        in_spec = self.target.workspace.relative(self.target.spec_dir) + "/"
        return {name for name in walked_files(self.target.workspace.root) if not name.startswith(in_spec)}

    @cached_property
    def _old_code_digest(self) -> str:
        source, tests = [], []
        for name in sorted(self._old_listing):
            if role := self._roles.of(name):
                code, file = fingerprint_in_format_1(
                    name, role, contents_of(self.target.workspace.root / name)
                )
                source += [(name, code)] if code else []
                if file:
                    parts = f"tests={file.tests!r}, support={file.support!r}, imports={file.imports!r}"
                    tests.append(f"({name!r}, TestFile({parts}))")
        return digest(f"({source!r}, [{', '.join(tests)}])")


def _old_spec_digest(text: str, holds_tasks: bool) -> str:
    """The digest that format 1 stored for a spec file. It must never change."""
    text = without_progress(text, holds_tasks)
    return digest("\n".join(filter(str.strip, text.split("\n"))) if holds_tasks else text)
