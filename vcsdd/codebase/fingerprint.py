"""Fingerprint the project's source and tests, the tests one by one.

A test file is parsed, so that its layout does not count. A source file is known by its bytes, since there
may be tens of thousands, and is parsed only when those differ.
"""

import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from vcsdd.codebase.files import Roles, listing
from vcsdd.codebase.syntax import Part, Source, language_of, parse
from vcsdd.codebase.syntax.nodes import first_field, operands
from vcsdd.codebase.wording import DATA_SUFFIXES, code_digest, wording_digest
from vcsdd.codebase.written_tests import name_in_file
from vcsdd.pipeline.snapshot import Snapshot, TestFile
from vcsdd.pipeline.text import digest
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import MAX_FILE_BYTES, read_bytes
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.git import changed_since, file_at, last_commit_of

# A ledger holds a digest for every file and test, so these are kept short.
SOURCE_DIGITS = 12
_TEST_DIGITS, _WORD_DIGITS = 8, 4
# Parsing more than this for one review would take minutes, and its digests would swell the ledger.
_MOST_UNCOMMITTED_FILES = 1000
_DECORATOR_LINE = re.compile(rb"(?m)^[ \t]*+([#@\[].*)")
# Fewer files than this are read about as quickly as a cache of them.
FEWEST_CACHED_FILES = 50

# A file's digest as source, and its parts as a test file. It may have either, both or neither.
Digests = tuple[str | None, TestFile | None]
_Entries = dict[str, tuple[int, str | None, TestFile | None]]


def fingerprint_code(workspace: Workspace) -> Snapshot:
    """The digests of the project's source and tests as they are now."""
    config, roles = workspace.config, Roles(workspace.config)

    def read(name: str) -> Digests:
        role = roles.of(name)
        return fingerprint_file(name, role, contents_of(f"{workspace.root}/{name}")) if role else (None, None)

    # Installing vcsdd again gives this module a new time, and may bring other grammars.
    method = repr((os.stat(__file__).st_mtime_ns, config.tests.paths, config.source.paths))
    content = Snapshot()
    for name, (_, source, tests) in digests_of_files(workspace, method, read).items():
        if source:
            content.source[name] = source
        if tests:
            content.tests[name] = tests
    return content


def fingerprint_file(name: str, role: str, data: bytes) -> Digests:
    """One file's digest as source, and its digests as tests. A source file with tests in it has both."""
    if role == "test":
        return None, fingerprint_test_text(name, searchable_text(data))
    if _may_hold_tests(name, data):
        source = parse(name, searchable_text(data), is_test_file=False)
        if source.tests:
            return code_digest(source, without=source.tests)[:SOURCE_DIGITS], TestFile(
                _test_digests(name, source)
            )
    return _byte_digest(data), None


def with_layout_record(root: Path, content: Snapshot) -> Snapshot:
    """The content with what `is_only_reformatted` needs later: a commit, and digests of what that lacks."""
    commit = last_commit_of(root)
    names = content.source.keys() & changed_since(root, commit) if commit else content.source.keys()
    layout_free = {}
    for name in sorted(names) if len(names) <= _MOST_UNCOMMITTED_FILES else ():
        if (root / name).is_file() and _byte_digest(data := contents_of(root / name)) == content.source[name]:
            layout_free[name] = _layout_free_digest(name, data)
    return replace(content, commit=commit, layout_free=layout_free)


def is_only_reformatted(root: Path, then: Snapshot, name: str) -> bool:
    """Whether a source file whose bytes have changed still says what it did."""
    before = then.layout_free.get(name)
    if before is None and then.commit.isalnum():
        committed = file_at(root, then.commit, name)
        if committed is not None and _byte_digest(committed) == then.source[name]:
            before = _layout_free_digest(name, committed)
    return before is not None and before == _layout_free_digest(name, contents_of(root / name))


def contents_of(path: Path | str) -> bytes:
    """A file's bytes or, where it is too large to hold, their hash."""
    if os.path.getsize(path) <= MAX_FILE_BYTES:
        return read_bytes(path)
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _byte_digest(data: bytes) -> str:
    return digest(data)[:SOURCE_DIGITS]


def _layout_free_digest(name: str, data: bytes) -> str:
    return digest(data) if b"\0" in data else wording_digest(name, searchable_text(data))


def _may_hold_tests(name: str, data: bytes) -> bool:
    """A quick look that spares most source files the parser."""
    language = language_of(name)
    if language is None or not language.has_test_attribute:
        return False
    lines = _DECORATOR_LINE.findall(data)
    return any(language.test_decorator.search(line.decode(errors="replace")) for line in lines)


def fingerprint_test_text(name: str, text: str) -> TestFile:
    """The digests of a test file with this text."""
    if name.endswith(DATA_SUFFIXES):
        return TestFile(support=[wording_digest(name, text)[:_TEST_DIGITS]])
    source = parse(name, text)
    return TestFile(
        _test_digests(name, source),
        [source.digest(statement, without=source.tests)[:_TEST_DIGITS] for statement in source.statements],
        " ".join(sorted(digest(word)[:_WORD_DIGITS] for word in _imported_words(source))),
    )


def _imported_words(source: Source) -> set[str]:
    """They are kept one by one, since a linter sorts and merges imports, and drops those that are unused."""
    words = set()
    for part in source.imports:
        code = source.text_of(part)
        for comment in filter(part.holds, source.comments):
            code = code.replace(source.text_of(comment), "")
        words.update(re.findall(r"[\w./@*-]+", code))
    return words


def _test_digests(name: str, source: Source) -> dict[str, str]:
    """A test with inline snapshots also has the digest that it had before the runner filled them in."""
    digests, snapshots = _digests_without(name, source, []), _inline_snapshots(source)
    empty = _digests_without(name, source, snapshots) if snapshots else digests
    return {key: " ".join(dict.fromkeys([whole, empty[key]])) for key, whole in digests.items()}


def _digests_without(name: str, source: Source, parts: list[Part]) -> dict[str, str]:
    digests: dict[str, str] = {}
    for test in source.tests:
        key = name_in_file(name, test)
        # Of two tests with one name, the later may replace the earlier, so adding it is an edit.
        digests[key] = digest(digests.get(key, "") + source.digest(test, without=parts))[:_TEST_DIGITS]
    return digests


def _inline_snapshots(source: Source) -> list[Part]:
    calls = source.calls if "InlineSnapshot" in source.text else ()
    return [
        replace(call, nodes=tuple(operands(first_field(call.nodes[0], "arguments"))))
        for call in calls
        if call.name.endswith("InlineSnapshot") and call.nodes
    ]


def digests_of_files(workspace: Workspace, method: str, read: Callable[[str], Digests]) -> _Entries:
    """Each project file's stamp and digests. `read` is called for those that may have changed.

    `method` names all that the digests depend on besides the file. Another method starts a new cache.
    """
    files, path = listing(workspace.root).files, workspace.folder / "cache" / "files"
    is_worthwhile = len(files) >= FEWEST_CACHED_FILES and not os.path.islink(path.parent)
    saved = _load(path, method) if is_worthwhile else {}
    entries: _Entries = {}
    unread = []
    for name, status in files.items():
        # The change time cannot be set back, so it exposes an edit that restores the size and the date.
        stamp = hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
        entry = saved.get(name)
        if entry is None or entry[0] != stamp:
            entry = (stamp, None, None)
            unread.append(name)
        entries[name] = entry
    started = _file_system_time(path.parent) if unread and is_worthwhile else None
    for name in unread:
        entries[name] = (entries[name][0], *read(name))
    if started is not None:
        # A file that changed in the clock's present tick could change again and keep its times.
        unsafe = {
            name
            for name in unread
            if max(files[name].st_mtime_ns, files[name].st_ctime_ns) >= started or not name.isprintable()
        }
        if len(unsafe) < len(unread):
            _save(path, method, {name: entry for name, entry in entries.items() if name not in unsafe})
    return entries


def _file_system_time(folder: Path) -> int | None:
    """The time that a file written now would get, or None where the cache cannot be written."""
    try:
        # This fails without `.vcsdd`, which a command that only reads must not create.
        folder.mkdir(exist_ok=True)
        if not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_bytes(b"*\n")
        with tempfile.TemporaryFile(dir=folder) as file:
            return os.fstat(file.fileno()).st_mtime_ns
    except OSError:
        return None


def _checksum(method: str, body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body, zlib.crc32(method.encode(errors="replace")))


def _load(path: Path, method: str) -> _Entries:
    with suppress(OSError, ValueError):
        checksum, _, body = (path.read_bytes() if path.is_file() else b"").partition(b"\n")
        if checksum == _checksum(method, body):
            return TypeAdapter(_Entries).validate_json(body)
    return {}


def _save(path: Path, method: str, entries: _Entries) -> None:
    with suppress(OSError, ValueError), ExitStack() as cleanup:
        body = TypeAdapter(_Entries).dump_json(entries, exclude_defaults=True)
        descriptor, name = tempfile.mkstemp(dir=path.parent)
        cleanup.callback(Path(name).unlink, missing_ok=True)
        with open(descriptor, "wb") as file:
            file.write(_checksum(method, body) + b"\n" + body)
        os.replace(name, path)
