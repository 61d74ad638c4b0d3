"""Convert the digests of format 1 to the present ones, in memory.

A digest cannot be converted alone. It needs a text that gives it, which is sought in the working files and
in the commit that holds the ledger. A digest that no text gives is kept, so the edit still shows, and it is
tried again each time that the feature is loaded, so the edit can be undone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from vcsdd.codebase.files import Roles, project_files
from vcsdd.codebase.fingerprint import SOURCE_DIGITS, contents_of, fingerprint_file
from vcsdd.codebase.project import Project
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.walk import walked_files
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.ledger import Ledger
from vcsdd.pipeline.snapshot import Snapshot, TestFile
from vcsdd.pipeline.text import digest
from vcsdd.specs import layout
from vcsdd.specs.folder import Spec
from vcsdd.specs.outline import outline_of
from vcsdd.specs.tasks import without_progress
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import inside
from vcsdd.workspace.git import changed_since, file_at, last_commit_of

if TYPE_CHECKING:
    from vcsdd.features.target import Target

_UNCONVERTED = "format-1:"
_Digest = TypeVar("_Digest", str, TestFile)
# The line that opens a test in Python and Go, in JavaScript and, after an attribute, in Rust, Java and C#.
_NAMED_TEST = re.compile(
    r"\s*(?:(?:async\s+)?def\s+(test\w*)|func\s+(?!TestMain\b)((?:Test|Fuzz|Example)(?![a-z])\w*))"
)
_TITLED_TEST = re.compile(r"\s*(?:it|test)(?!\.describe)(?:\.\w+)*[(`]")
# `it.each(table)(title, ...)` and its like take the title in a second call.
_SECOND_CALL = re.compile(r"\s*[\w.]+\.(?:each|for|skipIf|runIf)\b.*?[)`](?=\()", re.DOTALL)
_TITLE = re.compile(r"""\s*[\w.]*\(\s*(['"`])((?:\\.|[^\\\n]){1,1000}?)\1\s*(\+)?""")
_TEST_ATTRIBUTE = re.compile(r"\s*(?:#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Theory|Test)\b)")
_RUST_TESTS = re.compile(rb"#\[(?:cfg\(test\)|(?:\w+::)?test\b)")
_FIXTURE = re.compile(r"\s*@[\w.]*fixture\b")
_GROUP = re.compile(r"\s*(?:class \w+|describe\b.*|mod \w+)")
# Lines that only open or close a group of tests, so that a new group is no new helper.
_BARE_GROUP = re.compile(
    r"""\s*(?:class Test\w*(?:\((?:unittest\.)?TestCase\))?:|describe\(['"`].*\{|\}\);?)$"""
)
_FUNCTION_NAME = re.compile(r"(\w{1,200})\s*\(")
_DECORATION = ("@", "#[", "[")
_CLOSERS = (")", "]", "}", "`")
_IMPORT = re.compile(r"import\b|from \S+ import\b|use |using |(?:const|let|var) .{1,200}= require\(")
_COMMENT = re.compile(r"\s*(?:#(?![\[!a-z])|//(?!go:))")


def converted_requirement_digests(target: "Target") -> dict[str, str]:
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
    """Converts one feature's records."""

    target: "Target"

    def convert_ledger(self, is_first_time: bool) -> None:
        """Bring the ledger to the present format. The next command that changes the feature saves it."""
        ledger = self.target.require_feature().ledger
        if ledger.adoption:
            self._convert_spec(ledger.adoption.content.spec)
        for judged in ledger.rounds:
            if judged.content:
                self.convert_content(judged.content, is_first_time)
        for expected in filter(None, (ledger.baseline, ledger.expectations)):
            self._convert_tests(expected.content.tests, is_first_time)
            expected.content.code = self._code_digest(expected.content.code, is_first_time)
        for proof in ledger.proofs.values():
            proof.proved_for = proof.proved_for and self._code_digest(proof.proved_for, is_first_time)
        if is_first_time:
            self._note_new_tests(ledger)

    def _note_new_tests(self, ledger: Ledger) -> None:
        """Format 1 knew a feature's tests only by the ids of their cases."""
        cases = []
        for case_id in (
            *ledger.evidence.own_cases,
            *(ledger.expectations.owed if ledger.expectations else ()),
        ):
            file, name = case_id.partition("::")[0], case_id.partition("[")[0].rpartition("::")[2]
            cases.append(Result(case_id, name, "passed", file if file in self._listing else None))
        reported = ReportedTests(Project.of(self.target.workspace).tests, cases)
        for test in filter(None, map(reported.test_of, cases)):
            ledger.evidence.record(test.id).is_new = True

    def convert_content(self, content: Snapshot, is_first_time: bool = True) -> None:
        """Convert what a review was given."""
        self._convert_spec(content.spec)
        if is_first_time and (content.source or content.tests):
            content.commit = self._commit
            # Only a file with tests in it has a source digest of another kind now.
            with_tests = content.tests.keys() | self.target.content.tests.keys()
            for name, stored in content.source.items():
                content.source[name] = _UNCONVERTED + stored if name in with_tests else stored[:SOURCE_DIGITS]
            self._follow_listing(content.source, self.target.content.source)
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
            files.update({name: replace(old, unconverted=old) for name, old in files.items()})
            self._follow_listing(files, self.target.content.tests)
        for name, file in files.items():
            if file.unconverted:
                files[name] = self._converted(name, file.unconverted)

    def _converted(self, name: str, stored: TestFile) -> TestFile:
        """Digests that differ from those of the file now in just the way that the old digests do."""
        role = self._roles.of(name) or "test"
        converted = replace(stored, unconverted=stored)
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
                unconverted=stored,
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
            return self.target.content.code_digest()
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
        ledger = self.target.require_feature().folder / "vcsdd.json"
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


def fingerprint_in_format_1(name: str, role: str, data: bytes) -> tuple[str | None, TestFile | None]:
    """The digest of the file as source code and those of its tests. Either is None where it has none."""
    if role == "test":
        return None, _split(data)[0]
    if name.endswith(".rs") and _RUST_TESTS.search(data):
        file, rest = _split(data)
        return digest(rest), TestFile(file.tests)
    return digest(data), None


def _split(data: bytes) -> tuple[TestFile, str]:
    """The file's parts, and its text without the tests. Blocks are told by indentation, in any language."""
    # Stored digests rest on this spelling of the bytes, so it does not follow the file's encoding.
    text = data.decode("utf-8-sig", "backslashreplace")
    tests, rest = _take_tests([line.rstrip() for line in text.split("\n") if line.strip()])
    imports: list[str] = []
    support: list[str] = []
    code = [line for line in rest if not _COMMENT.match(line)]
    at = 0
    while at < len(code):
        end = _block_end(code, at)
        if block := [line for line in code[at:end] if not _BARE_GROUP.match(line)]:
            (imports if _IMPORT.match(block[0]) else support).append(digest("\n".join(block)))
        at = end
    return TestFile(tests, support, digest("".join(sorted(imports)))), "\n".join(rest)


def _take_tests(lines: list[str]) -> tuple[dict[str, str], list[str]]:
    """Each test's digests, one for each group that has a test of its name, and the lines that remain."""
    bodies: dict[str, dict[str, list[str]]] = {}
    rest: list[str] = []
    group = ""
    at = 0
    while at < len(lines):
        start = at
        while at < len(lines) - 1 and lines[at].lstrip().startswith(_DECORATION):
            at = min(_block_end(lines, at), len(lines) - 1)
        name = _test_name(lines[at], lines[start:at])
        if _TITLED_TEST.match(lines[at]):
            name = _title("\n".join(lines[at : _block_end(lines, at)]))
        end = _block_end(lines, at) if name else at + 1
        # Go builds an example that states no output, but does not run it.
        if name and not (name.startswith("Example") and "utput:" not in "".join(lines[at:end])):
            scope = group if _indent(lines[at]) else ""
            bodies.setdefault(name, {}).setdefault(scope, []).extend(lines[start:end])
        else:
            rest += lines[start:end]
            group = opened[0] if (opened := _GROUP.match(lines[at])) else group
        at = end
    tests = {
        name: " ".join(digest("\n".join(body)) for body in by_group.values())
        for name, by_group in bodies.items()
    }
    return tests, rest


def _test_name(line: str, decorations: list[str]) -> str | None:
    if any(map(_FIXTURE.match, decorations)):
        return None
    if found := _NAMED_TEST.match(line[:1000]):
        return found[1] or found[2]
    if any(map(_TEST_ATTRIBUTE.match, decorations)):
        found = _FUNCTION_NAME.search(line[:1000])
    return found[1] if found else None


def _title(test: str) -> str | None:
    """A title that goes on after a plus is given as a template."""
    first_call = _SECOND_CALL.match(test)
    found = _TITLE.match(test, first_call.end() if first_call else 0)
    return re.sub(r"\\(.)", r"\1", found[2]) + ("%s" if found[3] else "") if found else None


def _block_end(lines: list[str], start: int) -> int:
    depth = _indent(lines[start])
    for end in range(start + 1, len(lines)):
        indent = _indent(lines[end])
        if indent < depth or (indent == depth and not lines[end].lstrip().startswith((*_CLOSERS, "{"))):
            return end
    return len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
