"""Tells the recorder when each of pytest's tests and shared fixtures runs."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import pytest

from . import journal
from .startup import begin_test, end_test

_REPORTING = "<reporting>"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    """A test's set-up and tear-down count as its own work."""
    begin_test(str(getattr(item, "path", None) or item.fspath), item.nodeid.partition("::")[2])
    definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    shared = [_name(fixture) for found in definitions.values() for fixture in found if _is_shared(fixture)]
    yield
    end_test(shared)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    """A shared fixture runs within the first test that needs it, but it works for them all."""
    journal.enter(_name(fixturedef) if _is_shared(fixturedef) else journal.owners[-1])
    yield
    journal.leave()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Iterator[None]:
    """A traceback shows each argument, and the `__repr__` that gives it is no work of the test's."""
    journal.enter(_REPORTING)
    yield
    journal.leave()


def pytest_configure() -> None:
    """Nor is the one by which a failed `assert` shows its values. pytest has no hook around that."""
    describer: Any = getattr(sys.modules.get("_pytest._io.saferepr"), "SafeRepr", None)
    if describer is None:
        return
    plain_repr = describer.repr

    def describe(self: object, value: object) -> Any:
        journal.enter(_REPORTING)
        try:
            return plain_repr(self, value)
        finally:
            journal.leave()

    describer.repr = describe


def _is_shared(fixture: Any) -> bool:
    return bool(fixture.scope != "function")


def _name(fixture: Any) -> str:
    return f"<fixture {fixture.argname} of {fixture.baseid}>"
