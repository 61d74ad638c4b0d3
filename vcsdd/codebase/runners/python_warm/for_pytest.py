"""A pytest plugin that serves the collected tests in place of running them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .server import case_id, parts_of, serve

_errors: list[BaseException] = []
_reports: list[Any] = []


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    """The tests must be collected in this very process, and not in xdist's workers."""
    config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Iterator[None]:
    """Keep the error of each step that fails."""
    outcome: Any = yield
    if call.excinfo and outcome.get_result().failed:
        _errors.append(call.excinfo.value)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool:
    """Serve until vcsdd ends the process."""
    tests = defaultdict(list)
    for item in session.items:
        tests[case_id(str(item.path), item.nodeid.partition("::")[2])].append(item)
    serve(dict(tests), _run, lambda: session._setupstate.teardown_exact(None))
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: Any, nextitem: Any) -> bool:
    """Run a test and log nothing. Other plugins wrap this hook, as to turn warnings into errors."""
    _reports[:] = runtestprotocol(item, log=False, nextitem=nextitem)
    return True


def _run(item: Any) -> dict[str, str]:
    _errors.clear()
    # Formatting a traceback takes longer than most tests do.
    item._repr_failure_py = item.repr_failure = lambda *_, **__: ""
    # The next test is not known yet, so shared fixtures last until a test has no use for them.
    item.session._setupstate.teardown_exact(item)
    item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
    if _errors:
        return _failure(_errors[0])
    outcomes = {report.outcome for report in _reports}
    return {"outcome": next(outcome for outcome in ("failed", "skipped", "passed") if outcome in outcomes)}


def _failure(error: BaseException) -> dict[str, str]:
    """In pytest's own layout, where a traceback that the message quotes is not taken for the innermost."""
    said, frames = parts_of(error)
    # pytest's own failures, such as that of `raises`, are printed without their module.
    said = said.replace("_pytest.outcomes.", "", 1)
    places = [f"{file}:{line}:" for file, line in frames]
    lines = [*places[:-1], *(f"E   {line}" for line in said.splitlines()), *places[-1:]]
    return {"outcome": "failed", "message": said, "details": "\n".join(lines)}
