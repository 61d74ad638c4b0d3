"""`node --test`. None of its own reporters names a test's file, so vcsdd adds one that does."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from vcsdd.codebase.execution.recorder import Recorder, Watch, WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import javascript_coverage, node_packages
from vcsdd.codebase.runners.javascript import recorded_cases
from vcsdd.codebase.runners.runner import JUNIT, Detected, Folder, Invocation, Runner, Selection
from vcsdd.codebase.runners.settings import picking
from vcsdd.codebase.runners.summaries import Summary
from vcsdd.codebase.syntax import parse
from vcsdd.pipeline.evidence import Result

_COMMAND = r"(?:node|tsx) (?:\S+ )*?--test"
_RESULTS = "node-tests.jsonl"
_MOST_FILES_READ = 20


def summaries(lines: list[str]) -> list[Summary]:
    """The TAP reporter marks its counts with `#`, and the spec reporter with `ℹ`."""
    found: list[Summary] = []
    for line in lines:
        if count := re.match(r"[#ℹ] fail (\d+)$", line):
            found.append(Summary(line, count[1] != "0"))
        # A test that timed out is counted apart, on the next line. The failures' details come last of all.
        elif re.match(r"[#ℹ] cancelled [1-9]\d*$|(?:✖ failing|Failed) tests:$", line) and not (
            found and found[-1].has_failure
        ):
            found[-1:] = [Summary(line, True)]
    return found


def _reporting(starts: Sequence[Invocation], env: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """Add our reporter to the command's own. Node wants a destination for each once there are two."""
    inherited = env.get("NODE_OPTIONS", "")
    given = (" ".join([inherited, *start.launcher, *start.arguments]) for start in starts)
    shapes = {("--test-reporter" in words, "--test-reporter-destination" in words) for words in given}
    if len(shapes) > 1:
        # The variable reaches every start, and one value cannot suit them all.
        return {}
    has_reporter, has_destination = shapes.pop()
    destinations = 2 if has_reporter and not has_destination else 1
    reporter = Path(__file__).with_name("node_reporter.mjs").as_uri()
    options = f"--test-reporter={reporter}" + " --test-reporter-destination=stdout" * destinations
    return {
        "NODE_OPTIONS": f"{inherited} {options}".strip(),
        "VCSDD_NODE_RESULTS": str(scratch / _RESULTS),
        "VCSDD_NODE_PRINTS": "" if has_reporter else "1",
    }


def _collect(scratch: Path, paths: ProjectPaths) -> list[Result]:
    return recorded_cases(scratch / _RESULTS, paths)


def _detect(folder: Folder) -> Detected | None:
    if re.search(rf"\b{_COMMAND}(?!\S)", node_packages.script_for_tests(folder)):
        return Detected(f"{node_packages.package_manager(folder)} test")
    # Bun runs such tests too, and lists them only in a report.
    if re.fullmatch(r"bun test[^&|;]*(?: && )*", node_packages.script_for_tests(folder)):
        return Detected(f"bun run test --reporter=junit --reporter-outfile={JUNIT}")
    tests = folder.matching(r"^(?:test/.*|(?:(?:src|lib|tests)/.*|[^/]*)[._-]test)\.[cm]?[jt]s$")
    if any(_imports_runner(folder, file) for file in tests[:_MOST_FILES_READ]):
        return Detected("node --test")
    return None


def _imports_runner(folder: Folder, file: str) -> bool:
    source = parse(file, folder.text(file))
    return any(b"node:test" in source.data[part.start_byte : part.end_byte] for part in source.imports)


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """Node has no option to stop at the first failure."""
    options = invocation.options(
        valued=r"-r|--(?:import|require|(?:experimental-)?loader|env-file|test-reporter.*|test-\w+-pattern)",
        without="--test-reporter.*|--test-name-pattern|--watch|--.*coverage.*",
    )
    if selection.is_by_name:
        # A subtest runs only if the test around it does, so the outermost title chooses.
        titles = dict.fromkeys(
            node_packages.literal(test.name.partition(" > ")[0]) for test in selection.tests
        )
        options.append(shlex.quote(f"--test-name-pattern=^(?:{'|'.join(titles)})(?:$| > )"))
    return [*options, *(shlex.quote(invocation.local(file)) for file in selection.all_files)]


def _with_coverage(watch: Watch) -> WatchedCommand:
    """Node passes this variable on to every process that a test starts."""
    return WatchedCommand(watch.command, {"NODE_V8_COVERAGE": str(javascript_coverage.folder_for(watch))})


RUNNER = Runner(
    name="node:test",
    command=_COMMAND,
    detect=_detect,
    suffixes=node_packages.SUFFIXES,
    manifests=node_packages.MANIFESTS,
    setup=node_packages.setup,
    settings={
        r"node\.config\.json": picking("test", "testRunner"),
        r"bunfig\.toml": picking("test"),
        **node_packages.settings(),
    },
    install_advice=node_packages.INSTALL_ADVICE,
    choose=_choose,
    without_coverage=node_packages.without_coverage,
    summaries=summaries,
    ran_none="^[#ℹ] pass 0$",
    ran_some="^[#ℹ] pass [1-9]",
    reporting=_reporting,
    collect=_collect,
    recorder=Recorder(_with_coverage, javascript_coverage.read_v8),
)
