"""Compute the digests that format 1 stored for source and test files, so that they can be converted.

Stored records rest on every detail here, so this scanner must never change, even where it misreads a file.
"""

import re

from vcsdd.pipeline.content import TestFile
from vcsdd.pipeline.text import digest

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
