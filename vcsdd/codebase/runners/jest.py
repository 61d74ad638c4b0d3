"""jest: the failures that it prints, and every test in the JSON of `jest --json`."""

import json
import shlex
import textwrap
from collections.abc import Iterator
from typing import Any, Literal

from vcsdd.codebase.execution.recorder import Recorder, Watch, WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import javascript_coverage, javascript_warming, node_packages
from vcsdd.codebase.runners.javascript import FILE, counts, titled_case
from vcsdd.codebase.runners.runner import Invocation, Runner, Selection
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.settings import whole
from vcsdd.codebase.runners.summaries import Summary
from vcsdd.pipeline.evidence import Result

_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {"passed": "passed", "failed": "failed"}
_NO_COVERAGE = "--coverage=false"
# Without these, jest-junit names no file, and leaves out the files that do not load.
_JUNIT_SETTINGS = {"JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true", "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from jest's text output."""
    cases = []
    heading = rf" ?FAIL +(?:[\w@/:.-]+ +)??{FILE}(?: \([\d.]+ m?s\))?$"
    for suite, text in sections(lines, heading, r" ?PASS |Test Suites: |Summary of all"):
        for found, body in sections(text.split("\n"), r"  ● (?!Console$)(.+)", "  ● "):
            title = None if found[1] == "Test suite failed to run" else found[1].replace(" › ", " > ")
            cases.append(titled_case(suite[1], title, "failed", textwrap.dedent(body), paths))
    return cases


def read_json(output: str, paths: ProjectPaths) -> list[Result]:
    """Read test results from a JSON report that was printed among other output."""
    cases: list[Result] = []
    for line in output.split("\n"):
        start = line.find('{"num')
        if start >= 0 and '"testResults"' in line:
            try:
                report, _ = json.JSONDecoder().raw_decode(line, start)
                cases += [case for suite in report["testResults"] for case in _suite_cases(suite, paths)]
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                return []
    return cases


def _suite_cases(suite: dict[str, Any], paths: ProjectPaths) -> Iterator[Result]:
    tests = suite["assertionResults"]
    for test in tests:
        title = " > ".join([*test["ancestorTitles"], test["title"]])
        details = "\n".join(test.get("failureMessages") or ())
        yield titled_case(suite["name"], title, _OUTCOMES.get(test["status"], "skipped"), details, paths)
    if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        details = suite["message"].replace("● Test suite failed to run", "")
        yield titled_case(suite["name"], None, "failed", textwrap.dedent(details).strip(), paths)


def summaries(lines: list[str]) -> list[Summary]:
    """Files and tests are counted on a line each."""
    return counts(lines, r"(?:Test Suites|Tests): +\d.* total$", "Test Suites")


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    options = invocation.options(
        valued=r"-[ct]|--(?:config|rootDir|roots|projects|reporters|outputFile|test\w+|setup\w+|coverageDirectory)",
        without="-t|--(?:test(?:Name|Path)Patterns?|reporters|outputFile|json|watch.*|bail)"
        "|--(?:coverage|collectCoverage).*",
    )
    options.append(_NO_COVERAGE)
    # `--bail` exits before the JSON is written, so every chosen file is run.
    files = (shlex.quote(invocation.local(file)) for file in selection.all_files)
    return [*options, "--json", *node_packages.title_filter(selection), "--runTestsByPath", *files]


def _with_coverage(watch: Watch) -> WatchedCommand:
    folder = f"--coverageDirectory={javascript_coverage.folder_for(watch)}"
    options = shlex.join(["--coverage", "--coverageReporters=json", "--coverageThreshold={}", folder])
    return WatchedCommand(watch.command.replace(_NO_COVERAGE, options), {})


RUNNER = Runner(
    name="jest",
    command="jest",
    detect=lambda folder: node_packages.detect_tool(folder, "jest", "", "--json"),
    suffixes=node_packages.SUFFIXES,
    manifests=node_packages.MANIFESTS,
    setup=node_packages.setup,
    settings={r"jest\.config(?:\.[\w-]+)+": whole, **node_packages.settings("jest")},
    install_advice=node_packages.INSTALL_ADVICE,
    choose=_choose,
    summaries=summaries,
    read=read,
    read_json=read_json,
    ran_none=r'^No tests found|^Tests: +\d+ skipped, \d+ total$|"numTotalTests":0',
    reporting=lambda starts, env, scratch: _JUNIT_SETTINGS,
    recorder=Recorder(_with_coverage, javascript_coverage.read_istanbul),
    warm=javascript_warming.warming("--filter", "for_jest.cjs", read_json),
)
