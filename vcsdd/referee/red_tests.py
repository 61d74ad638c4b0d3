"""Tell which of the tests that fail at a red gate have caught wrong code, and not merely missing code."""

from collections.abc import Iterable, Iterator

from vcsdd.codebase.diagnostics.failures import how_it_failed
from vcsdd.codebase.files import Roles
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.shortcuts import is_stub
from vcsdd.codebase.test_results import TestCase
from vcsdd.codebase.written_tests import WrittenTest, WrittenTests
from vcsdd.workspace.project import Workspace


def caught_old_code(workspace: Workspace, written: WrittenTests, failed: list[TestCase]) -> list[WrittenTest]:
    """The tests behind these failures, less those that did not load, missed a name or called a stub."""
    paths, reported = ProjectPaths(workspace.root), ReportedTests(written, failed)
    tests = {
        test.id: test
        for case in failed
        if (test := reported.test_of(case))
        and how_it_failed(case, paths, written.sources.is_test) != "missing"
    }
    called = {name: _called_by(test) for name, test in tests.items()}
    stubs = set(_stubs_among({name for names in called.values() for name in names}, workspace, written))
    return [test for name, test in tests.items() if stubs.isdisjoint(called[name])]


def _called_by(test: WrittenTest) -> set[str]:
    return {call.name for call in test.source.calls if test.definition.holds(call)}


def _stubs_among(names: Iterable[str], workspace: Workspace, written: WrittenTests) -> Iterator[str]:
    """A stub that returns nothing raises no error that would show it. An abstract method has a namesake."""
    sources, roles = written.sources, Roles(workspace.config)
    for name in names:
        functions = (
            is_stub(sources.source(file), function)
            for file in sources.files
            if roles.of(file) == "source" and name in sources.text(file)
            for function in sources.source(file).functions
            if function.name == name
        )
        # The first function that is no stub ends the search.
        if next(functions, False) and all(functions):
            yield name
