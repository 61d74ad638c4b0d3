"""`go test`, with or without `-v` or `-json`. A package's name comes after its tests."""

import json
import os
import posixpath
import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.execution.recorder import Observed, Recorder, UnrecordableError, Watch, WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection, Setup
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.summaries import Summary, summaries_of_parts
from vcsdd.pipeline.evidence import Result

_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "PASS": "passed",
    "FAIL": "failed",
    "SKIP": "skipped",
}
_PACKAGE = r"(?:ok  |FAIL|\?   )\t(\S+)( \[\w+ failed\])?"
# A test that prints without a newline leaves its words before the dashes.
_EVENT = r"(?:=== (?:RUN|CONT|NAME|PAUSE) +|--- (PASS|FAIL|SKIP): )(\S+)(?: \([\d.]+s\))?$"
_PROFILE = "cover.out"
_BLOCK = r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$"


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from the output of `go test`."""
    errors = {
        found[1]: body
        for found, body in sections(lines, r"# (\S+?)(?:_test)?(?: |$)", r"=== |--- |FAIL|ok  ")
    }
    cases: list[Result] = []
    start = 0
    for at, line in enumerate(lines):
        if package := re.match(_PACKAGE, line):
            name = package[1]
            if package[2]:
                # When a package that it imports is broken, the errors stand under that one's name.
                details = errors.get(name) or next(iter(errors.values()), "")
                cases.append(Result(name, name, "failed", None, package[2].strip(), details, True))
            cases += _package_cases(name, lines[start:at], paths)
            start = at + 1
    return cases


def _as_text(output: str) -> str:
    """The events of `-json` as `-v` prints them, regrouped since packages and tests run side by side."""
    if '"Action":"' not in output:
        return output
    text: list[str] = []
    running: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def finish(package: str) -> None:
        by_test = running.pop(package)
        closing = by_test.pop("", [])
        text.extend("".join(said).removesuffix("\n") + "\n" for said in (*by_test.values(), closing) if said)

    for line in re.findall(r".*\n|.+", output):
        event = _event(line)
        if "Package" not in event:
            text.append(event.get("Output", "") if event else line)
            continue
        running[event["Package"]][event.get("Test", "")].append(event.get("Output", ""))
        if event["Action"] in ("pass", "fail", "skip") and "Test" not in event:
            finish(event["Package"])
    for package in list(running):
        finish(package)
    return "".join(text)


def _event(line: str) -> dict[str, str]:
    with suppress(ValueError, RecursionError):
        if line.startswith(('{"Time":', '{"Action":', '{"ImportPath":')):
            event = {key: str(value) for key, value in json.loads(line).items()}
            return event if "Action" in event and event.keys() & {"Package", "ImportPath"} else {}
    return {}


def _cut_short(cases: list[Result], output: str) -> list[Result]:
    """A panic ends its package's run. The tests after it are hidden, as by a bad build, not dropped."""
    crashed = (
        case
        for case in cases
        if (case.file or "").endswith(".go") and re.search("(?m)^panic: ", case.details)
    )
    message = "A panic kept the package's remaining tests from running."
    packages = dict.fromkeys(case.id.partition("::")[0] for case in crashed)
    return [Result(name, name, "failed", None, message, is_load_error=True) for name in packages]


def _package_cases(package: str, lines: list[str], paths: ProjectPaths) -> Iterator[Result]:
    outcomes: dict[str, str] = {}
    printed: dict[str, list[str]] = defaultdict(list)
    current = ""
    for line in lines:
        if event := re.search(_EVENT, line):
            current = event[2]
            # A test that starts and never ends took the process down with it.
            outcomes[current] = event[1] or outcomes.get(current, "FAIL")
        elif line not in ("PASS", "FAIL"):
            printed[current].append(line)
    for name, word in outcomes.items():
        details = "\n".join(printed[name]) if word == "FAIL" else ""
        yield Result(f"{package}::{name}", name, _OUTCOMES[word], paths.go_test(package, name), "", details)


def summaries(lines: list[str]) -> list[Summary]:
    """Each package has a line, and a run of several that fails ends with a bare `FAIL`."""
    # The bare word is a test's own if the test binary goes on to say PASS.
    last_pass = max((at for at, line in enumerate(lines) if line == "PASS"), default=-1)
    return summaries_of_parts(
        [line for at, line in enumerate(lines) if line != "FAIL" or at > last_pass],
        failed=r"FAIL(?:\t\S+(?:\t[\d.]+s| \[\w+ failed\]))?$",
        passed=r"ok  \t",
        started="=== RUN ",
        ended="--- (?:PASS|SKIP): ",
    )


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """Go runs packages, so a chosen file brings its package's other tests with it."""
    options = invocation.options(
        valued=r"--?(?:run|skip|tags|cover(?:profile|pkg)|\w+flags|exec|modfile|timeout|junitfile)",
        without=r"--?(?:run|json|count|junitfile|cover\w*)",
    )
    if invocation.launcher[-1].endswith("gotestsum"):
        go_options = options[options.index("--") + 1 :] if "--" in options else []
        options = ["--format=standard-verbose", "--", *go_options]
    options += ["-v", "-count=1"]
    options += ["-vet=off"] * selection.only_tests
    if selection.is_by_name:
        names = dict.fromkeys(test.name.partition("/")[0] for test in selection.tests)
        options += ["-run", shlex.quote(f"^({'|'.join(names)})$")]
    packages = [f"./{posixpath.dirname(invocation.local(file))}" for file in selection.all_files]
    packages += (test.id.partition("::")[0] for test in selection.tests if not test.file)
    return [*options, *map(shlex.quote, dict.fromkeys(packages))]


def _is_in_another_module(invocation: Invocation, file: str) -> bool:
    """Only a workspace lets Go test a module from outside it."""
    start = Folder(invocation.root, invocation.folder)
    between = Path(invocation.local(file)).parents[:-1]
    is_apart = any((start.path / folder / "go.mod").is_file() for folder in between)
    return is_apart and not start.has_here_or_above("go.work")


def _caches() -> list[Path]:
    with suppress(OSError, subprocess.SubprocessError):
        # Asking Go also makes the folder, which a confined run could not.
        said = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, timeout=30).stdout
        return [Path(said.strip())] if os.path.isabs(said.strip()) else []
    return []


def _prepare(watch: Watch) -> WatchedCommand:
    profile = shlex.quote(f"-coverprofile={watch.scratch / _PROFILE}")
    return WatchedCommand(f"{watch.command} -coverpkg=./... {profile}", {})


def _read(watch: Watch) -> Observed:
    profile = watch.scratch / _PROFILE
    blocks = re.findall(_BLOCK, profile.read_text("utf-8")) if profile.exists() else []
    if not blocks:
        raise UnrecordableError("Go wrote no coverage. It writes none when a test panics or the build fails.")
    files = _files_by_import_path(watch)
    lines: dict[str, set[int]] = defaultdict(set)
    called: dict[str, set[int]] = defaultdict(set)
    for name, first, last, count in blocks:
        if name in files and int(count):
            lines[files[name]].update(range(int(first), int(last) + 1))
            called[files[name]].add(int(first))
    return Observed({"": Executed.of(lines, called)}, Executed(), frozenset(lines))


def _files_by_import_path(watch: Watch) -> dict[str, str]:
    return {f"{watch.paths.go_package(file)}/{posixpath.basename(file)}": file for file in watch.files}


RECORDER = Recorder(_prepare, _read, build_seconds=30)


RUNNER = Runner(
    name="go",
    command="go test|gotestsum",
    suffixes=(".go",),
    manifests=("go.mod",),
    detect=lambda folder: Detected("go test -v ./...") if "go.mod" in folder.files else None,
    # `./...` stops at another go.mod, even in a workspace.
    reaches=lambda outer, inner: False,
    everything="./...",
    # Those are kept in `testdata`.
    has_fixture_projects=False,
    refuses=_is_in_another_module,
    setup=lambda folder: Setup("go", "go", "go mod download", folder.name),
    settings={},
    install_advice="run `go get` for it, then `go mod tidy`",
    choose=_choose,
    summaries=summaries,
    read=read,
    as_text=_as_text,
    hidden=_cut_short,
    ran_none=r"\[no (?:test files|tests to run)\]$|no packages to test",
    ran_some=r"^ok  \t(?!.*\[no tests to run\]$)|^Benchmark",
    recorder=RECORDER,
    caches=_caches,
)
