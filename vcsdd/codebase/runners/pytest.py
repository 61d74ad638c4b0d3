"""pytest: the lines of `-v` and of the short summary, joined to the tracebacks above them."""

import re
import shlex
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from vcsdd.codebase.execution.recorder import Recorder
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import python_packages, python_recording
from vcsdd.codebase.runners.python_warming import PYTEST
from vcsdd.codebase.runners.runner import JUNIT, Detected, Folder, Invocation, Runner, Selection, home_of
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.settings import document, picking, values_at, whole
from vcsdd.codebase.runners.summaries import Summary, miscount, summary_lines
from vcsdd.pipeline.evidence import Result

_Outcome = Literal["passed", "failed", "skipped"]
_OUTCOMES: dict[str, _Outcome] = {
    "PASSED": "passed",
    "XPASS": "passed",
    "FAILED": "failed",
    "ERROR": "failed",
    "SKIPPED": "skipped",
    "XFAIL": "skipped",
}
_WORD = "|".join(_OUTCOMES)
# Doctests and plugins also make tests of files that are not Python.
_NODE = r"[^\s:\[][^:\[]{0,300}\.(?:py|\w{1,8}(?=::))(?:::[^\s\[]+(?:\[.*?\])?)?"
_VERBOSE = rf"(?P<id>{_NODE})(?: <- \S+)? (?P<word>{_WORD})(?: |$)"
_SUMMARY = rf"(?:\[gw\d+\] \[ *\d+%\] )?(?P<word>{_WORD}) (?P<id>{_NODE})(?: - (?P<message>.*))?$"
# With -s, a test's own output comes between its id and its outcome.
_STARTED = rf"(?P<id>{_NODE}) "
_ENDED = rf"(^(?:{_WORD})|(?<!SUB)PASSED)(?: \(.*\))?(?: +\[ *\d+%\])?$"
# A subtest's message and parameters come after its test in a heading, and before it in the summary.
_SUBTEST_HEADING = r"([^\s\[]+(?:\[.*?\])?) [\[(].*[\])]$"
_SUBTEST_SUMMARY = (
    r"(?!\[gw)(?:.*[\])] )?SUBFAIL(?:ED)?(?:[\[(](?:(?!\.py::).)*[\])])? "
    rf"(?P<id>{_NODE})(?: - (?P<message>.*))?$"
)
_HEADING = r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*|_\w.*) _+$"


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from pytest's output."""
    tracebacks: dict[str, deque[str]] = defaultdict(deque)
    of_subtests: dict[str, list[str]] = defaultdict(list)
    for heading, body in sections(_before_passes(lines), _HEADING, r"={3,} .* ={3,}$|-+ Captured "):
        tracebacks[heading[1]].append(body)
        if subtest := re.match(_SUBTEST_HEADING, heading[1]):
            of_subtests[subtest[1]].append(body)
    listed = {(node, _OUTCOMES[word]): message for node, word, message in _outcomes(lines)}
    cases = []
    for (node, outcome), message in listed.items():
        # Tests of one name in several files have the same heading, in the order that they ran.
        waiting = tracebacks[_heading_of(node)]
        details = waiting.popleft() if waiting and outcome == "failed" else ""
        if re.match(r"contains \d+ failed subtest", details):
            details = next(iter(of_subtests[_heading_of(node)]), details)
        cases.append(_case(node, outcome, message, details, paths))
    # A unittest method is listed as passed though its subtests failed. Options may hide either sign of that.
    subtests = [
        _case(node, "failed", "", body, paths)
        for node in dict.fromkeys(node for node, _ in listed)
        for body in of_subtests.get(_heading_of(node), ())
        if Path(node.partition("::")[0]).name in body
    ]
    summarised = [
        found for line in lines if "SUBFAIL" in line and (found := re.match(_SUBTEST_SUMMARY, line))
    ]
    if len(summarised) > len(subtests):
        subtests = [_case(found["id"], "failed", found["message"] or "", "", paths) for found in summarised]
    cases += subtests
    if not any(case.outcome == "failed" for case in cases):
        cases += (
            Result(name, name, "failed", details=body)
            for name, bodies in tracebacks.items()
            for body in bodies
            if re.search(r"(?m)^E  ", body)
        )
    return cases


def _heading_of(node: str) -> str:
    written, _, test = node.partition("::")
    owners, bracket, parameters = test.partition("[")
    return owners.replace("::", ".") + bracket + parameters or written


def _case(node: str, outcome: _Outcome, message: str, details: str, paths: ProjectPaths) -> Result:
    written, _, test = node.partition("::")
    file = paths.file(written)
    owners, bracket, parameters = test.partition("[")
    name = owners.rpartition("::")[2] + bracket + parameters
    test_id = (file or written) + node.removeprefix(written)
    return Result(test_id, name or written, outcome, file, message, details, not test)


def _before_passes(lines: list[str]) -> list[str]:
    return lines[: next((at for at, line in enumerate(lines) if "== PASSES ==" in line), len(lines))]


def _outcomes(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    started = None
    for line in lines:
        found = (
            (re.match(_SUMMARY, line) or re.match(_VERBOSE, line)) if ".py" in line or "::" in line else None
        )
        if found:
            started = None
            if "::" in found["id"] or found["word"] == "ERROR":
                yield found["id"], found["word"], found.groupdict().get("message") or ""
            continue
        if "::" in line and (found := re.match(_STARTED, f"{line} ")):
            started = found["id"]
        if started and (found := re.search(_ENDED, line)):
            yield started, found[1], ""
            started = None


def summaries(lines: list[str]) -> list[Summary]:
    """pytest ends with its counts and the time, as in `1 failed, 2 passed in 0.03s`."""
    shape = (
        r"(?:=+ )?(?:\d+ [a-z ]+, )*(?:\d+ [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)(?: \(.*\))?(?: =+)?$"
    )
    return summary_lines(lines, shape, r"\b[1-9]\d* (?:subtests )?(?:failed|errors?)\b")


def _miscount(lines: list[str], cases: list[Result]) -> str:
    counted = r"(\d+) (?:x?passed|(?:subtests )?failed|errors?)\b"
    counts = [sum(map(int, re.findall(counted, summary.line))) for summary in summaries(lines)]
    return miscount(counts, sum(case.outcome != "skipped" for case in cases))


def _unloaded_conftest(cases: list[Result], output: str) -> list[Result]:
    """pytest stops before it can report anything when its first conftest.py does not load."""
    if cases or not re.search(r"(?m)^ImportError while loading conftest ", output):
        return []
    return [Result("conftest.py", "conftest.py", "failed", None, "", output, is_load_error=True)]


def _detect(folder: Folder) -> Detected | None:
    has_tests = python_packages.own_test_files(folder) or folder.matching(r"^(?:pytest\.ini|conftest\.py)$")
    if not has_tests and not folder.matching(
        r"^(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|requirements.*txt)$"
    ):
        return None
    return Detected(f"{python_packages.interpreter(folder)} -m pytest --junitxml={JUNIT}", not has_tests)


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    replaced = "-k|--junit-?xml|--cov.*|--no-cov"
    options = invocation.options(
        valued=r"-[kmcopW]|--(?:junit-?xml|ignore.*|deselect|rootdir|confcutdir|basetemp|cov(?:-config|-report)?|ds)",
        without=replaced,
    )
    # `--no-cov` is an error without its plugin, so it is given only where the settings use that plugin.
    settings = python_packages.settings_text(Folder(invocation.root, invocation.folder))
    if re.search(r"""addopts *=(?:.|\n[ \t"'])*?--cov""", settings):
        options.append("--no-cov")
    nodes = [invocation.local(file) for file in selection.files]
    for test in selection.tests:
        if test.file and test.file not in selection.files:
            # Every row of a table is run, since a parameter's id may differ between runs.
            nodes.append(invocation.local(test.file) + test.id.removeprefix(test.file).partition("[")[0])
    return [*options, f"--junitxml={JUNIT}", *map(shlex.quote, dict.fromkeys(nodes))]


def _settings_in_sections(path: str, text: str) -> object:
    tables = document(path, text)
    plugins = values_at(tables.get("options.entry_points"), "pytest11")
    return values_at(tables, "pytest", "tool:pytest") | plugins


def _caches() -> list[Path]:
    """`uv run` does not start without its cache."""
    return [home_of("XDG_CACHE_HOME", ".cache") / "uv", home_of("UV_CACHE_DIR", ".cache/uv")]


RUNNER = Runner(
    name="pytest",
    command=r"py\.?test",
    suffixes=python_packages.SUFFIXES,
    manifests=python_packages.MANIFESTS,
    detect=_detect,
    setup=lambda folder: python_packages.setup(folder, "pytest"),
    settings={
        r"\.?pytest\.(?:ini|toml)": whole,
        r"pyproject\.toml": picking(
            "tool.pytest", "project.entry-points.pytest11", "tool.poetry.plugins.pytest11"
        ),
        r"setup\.cfg|tox\.ini": _settings_in_sections,
    },
    install_advice=python_packages.INSTALL_ADVICE,
    choose=_choose,
    summaries=summaries,
    read=read,
    miscount=_miscount,
    hidden=_unloaded_conftest,
    ran_none=r"^=* ?(?:no tests ran|\d+ (?:skipped|deselected))(?:, \d+ \w+){0,3} in |collected 0 items$",
    keep_going={"PYTEST_ADDOPTS": "--continue-on-collection-errors"},
    recorder=Recorder(
        lambda watch: python_recording.prepare(watch, f"-p {python_recording.PACKAGE}.pytest_plugin"),
        python_recording.read,
        tells_tests_apart=True,
    ),
    caches=_caches,
    warm=PYTEST,
)
