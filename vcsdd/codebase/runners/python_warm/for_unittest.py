"""Takes the arguments of `python -m unittest`, and serves the tests that it finds."""

from __future__ import annotations

import sys
import unittest
from collections.abc import Iterator
from typing import Any

from .server import case_id, parts_of, serve


class _Result(unittest.TestResult):
    error: BaseException | None = None

    def _exc_info_to_string(self, error: Any, test: Any) -> str:
        self.error = self.error or error[1]
        return ""


class _Server(unittest.TextTestRunner):
    def run(self, test: Any) -> Any:
        serve({_id(case): [case] for case in _cases(test)}, _run, lambda: None)
        return unittest.TestResult()


def _cases(test: Any) -> Iterator[Any]:
    if isinstance(test, unittest.TestSuite):
        for part in test:
            yield from _cases(part)
    else:
        yield test


def _id(case: Any) -> str:
    group = type(case)
    file = getattr(sys.modules.get(group.__module__), "__file__", None) or group.__module__
    return case_id(file, f"{group.__qualname__.replace('.', '::')}::{case._testMethodName}")


def _run(case: Any) -> dict[str, str]:
    result = _Result()
    # A suite sets up the test's class and module, as a test alone would not.
    unittest.TestSuite([case]).run(result)
    if result.error:
        said, frames = parts_of(result.error)
        trace = "".join(f'  File "{file}", line {line}\n' for file, line in frames)
        return {"outcome": "failed", "message": said, "details": trace + said}
    return {"outcome": "failed" if not result.wasSuccessful() else "skipped" if result.skipped else "passed"}


if __name__ == "__main__":
    unittest.main(module=None, testRunner=_Server)
