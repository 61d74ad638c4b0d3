"""The links that a spec states itself: a task, plan or bead that names both a requirement and a test file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.sources import is_code
from vcsdd.codebase.syntax import language_of
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.specs.citations import Citation, family
from vcsdd.specs.folder import Spec
from vcsdd.specs.layout import is_markdown
from vcsdd.specs.named_paths import named_paths
from vcsdd.specs.tasks import by_themselves
from vcsdd.workspace.files import read_text
from vcsdd.workspace.front_matter import front_matter_of

# A name, unless it is that of a file: test_cart.py does not single out test_cart.
_NAME = re.compile(r"\b\w+\b(?!\.\w)", re.ASCII)
# Front matter that a model wrote is often not valid YAML, so it is only cut at its top-level keys.
_SETTING = re.compile(r"(?m)^([\w-]+):(.*(?:\n[ \t-].*)*)")
_PROPERTIES = ("verification-property", "proof-obligation")
_ARTEFACTS = ("test-case", "implementation")


class _Statement(NamedTuple):
    """Some work for these requirements, in words that may name test files."""

    requirements: Sequence[str]
    text: str
    is_done: bool = True


def stated_links(target: Target, spec: Spec, written: WrittenTests, known: list[Citation]) -> list[Citation]:
    """Follow the spec's statements, except where the `known` links already say more about a file."""
    statements = [*_in_tasks(spec), *_in_front_matter(spec), *_in_beads(target, spec)]
    paths = ProjectPaths(target.workspace.root)
    named = [
        (statement, file)
        for statement in statements
        if statement.requirements
        for file in test_files_in(statement.text, paths, written)
    ]
    finished = {file for statement, file in named if statement.is_done}
    covered = {(citation.id, citation.file) for citation in known if citation.in_tests}
    series_cited: dict[str | None, set[str]] = defaultdict(set)
    for citation in known:
        if not citation.is_whole_file:
            series_cited[citation.test].add(family(citation.id))
    links: list[Citation] = []
    for statement, file in named:
        # The tests that are in the file so far came from the work that is done.
        if not statement.is_done and file in finished:
            continue
        tests, words = written.in_file(file), set(_NAME.findall(statement.text))
        singled_out = [
            test for test in tests if test.definition.name in words and _is_coined(test.definition.name)
        ]
        for requirement in statement.requirements:
            links += (Citation.of_test(requirement, test) for test in singled_out)
            unclaimed = [test for test in tests if family(requirement) not in series_cited[test.id]]
            if not singled_out and (requirement, file) not in covered and (unclaimed or not tests):
                links += Citation.of_test_file(requirement, file, unclaimed)
    return list(dict.fromkeys(links))


def test_files_in(text: str, paths: ProjectPaths, written: WrittenTests) -> list[str]:
    """The project's test files that a text names, by their path or by an ending that only one of them has."""
    files = (paths.file(named.path) for named in named_paths(text))
    return [file for file in dict.fromkeys(files) if file and _holds_tests(file, written)]


def _holds_tests(file: str, written: WrittenTests) -> bool:
    """Helpers and fixtures lie among the tests. Where no test can be recognised, the file's name decides."""
    if file not in written.sources.files or not written.sources.is_test(file) or not is_code(file):
        return False
    is_named_so = language_of(file) is None and "test" in file.rpartition("/")[2].lower()
    return is_named_so or bool(written.in_file(file))


def _is_coined(name: str) -> bool:
    """A test that is called "works" is not meant wherever a task uses that word."""
    return "_" in name or not (name.islower() or name.istitle())


def _in_tasks(spec: Spec) -> Iterator[_Statement]:
    return (_Statement(task.requirements, task.text, task.done) for task in by_themselves(spec.tasks))


def _in_front_matter(spec: Spec) -> Iterator[_Statement]:
    """GSD opens each plan with its `requirements` and `files_modified`."""
    for path in filter(is_markdown, spec.files):
        with suppress(InputError):
            found = front_matter_of(read_text(path))
            settings = _SETTING.findall(found.settings) if found else []
            cited = "\n".join(
                f"Requirements: {value}" for key, value in settings if "requirement" in key.lower()
            )
            files = "\n".join(value for key, value in settings if re.search("(?i)file|test", key))
            yield _Statement([requirement.id for requirement in spec.cited_in(cited)], files)


def _in_beads(target: Target, spec: Spec) -> Iterator[_Statement]:
    for beads in bead_chains(target.feature.state.beads) if target.feature else ():
        if requirement := spec.find(beads[0].subject):
            tests = (bead for bead in beads if bead.type == "test-case")
            yield from (_Statement([requirement.id], f"{bead.path} {bead.subject}") for bead in tests)


class TracedBead(NamedTuple):
    """`subject` is the id of what the bead stands for, such as REQ-001."""

    id: str
    type: str
    subject: str
    path: str
    status: str


def bead_chains(written: list[dict[str, Any]]) -> Iterator[list[TracedBead]]:
    """Group the plugin's beads into one chain for each requirement.

    A chain holds the requirement's bead, its neighbours, and the tests and code of its properties.
    """
    beads = {}
    # A link is often recorded at one end only.
    links: dict[str, set[str]] = defaultdict(set)
    for record in written:
        facts = (str(record.get(key) or "") for key in ("type", "externalId", "artifactPath", "status"))
        bead = TracedBead(str(record.get("beadId") or record.get("id")), *facts)
        beads[bead.id] = bead
        linked = record.get("linkedBeads")
        for other in map(str, linked if isinstance(linked, list) else ()):
            links[bead.id].add(other)
            links[other].add(bead.id)

    def neighbours(bead: TracedBead) -> list[TracedBead]:
        return [beads[link] for link in sorted(links[bead.id]) if link in beads]

    for bead in beads.values():
        if bead.type == "spec-requirement":
            near = neighbours(bead)
            far = (neighbour for one in near if one.type in _PROPERTIES for neighbour in neighbours(one))
            yield list(dict.fromkeys([bead, *near, *(bead for bead in far if bead.type in _ARTEFACTS)]))
