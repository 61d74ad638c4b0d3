"""Time a run of a project's tests while vcsdd records what they execute, beside a plain run of the same.

    python benchmarks/recording.py FOLDER "python -m pytest" [--runs 3]

It runs the project's own tests, in FOLDER. Times are processor time, vcsdd's reading of the result included.
"""

import argparse
import os
import statistics
from pathlib import Path

from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Selection
from vcsdd.codebase.test_runs import run_suite
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.workspace.folder import Workspace

TIMEOUT = 600


def timed(function, *arguments, **options):
    """The result of a call, and the processor time that it and its processes took."""
    before = sum(os.times()[:4])
    result = function(*arguments, **options)
    return result, sum(os.times()[:4]) - before


def outcomes(cases):
    return sorted(case.outcome for case in cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("command")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    workspace = Workspace(arguments.folder)
    invocation = recognise(arguments.command, workspace.root)[0]
    files = dict.fromkeys(
        test.file for test in WrittenTests(workspace.root, workspace.config) if invocation.holds(test.file)
    )
    selection = Selection(files=list(files))
    pairs = []
    for _ in range(arguments.runs):
        run, plain = timed(run_suite, invocation.command_for(selection), workspace.root, TIMEOUT, os.environ)
        written = WrittenTests(workspace.root, workspace.config)
        record, watched = timed(
            record_execution, invocation, selection, written, os.environ, TIMEOUT, narrowing=0
        )
        if record.problem or outcomes(record.cases) != outcomes(run.cases):
            raise SystemExit(record.problem or "The recorded run's outcomes differ from the plain run's.")
        pairs.append((plain, watched, watched / plain))
    plain, watched, ratio = map(statistics.median, zip(*pairs, strict=True))
    print(f"{len(run.cases)} cases: plain {plain:.2f} s, recorded {watched:.2f} s, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
