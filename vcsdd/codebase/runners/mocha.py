"""mocha. It takes only one reporter, so vcsdd loads a hook beside the project's own."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from vcsdd.codebase.execution.recorder import Recorder, Watch, WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import javascript_coverage, node_packages
from vcsdd.codebase.runners.javascript import recorded_cases
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection
from vcsdd.codebase.runners.settings import whole
from vcsdd.codebase.runners.summaries import Summary
from vcsdd.codebase.runners.words import unquoted
from vcsdd.pipeline.evidence import Result

_COMMAND = "(?:_|ts-)?mocha"
_RESULTS = "mocha-tests.jsonl"
# A command's length is limited, so a file with more chosen tests than this is run whole.
_MOST_TITLES = 100


def summaries(lines: list[str]) -> list[Summary]:
    """The number of failures follows that of the passes, if there are any."""
    found: list[Summary] = []
    for line in lines:
        if re.match(r"  \d+ passing \(\w+\)$", line):
            found.append(Summary(line, False))
        elif re.match(r"  [1-9]\d* failing$", line):
            found[-1:] = [Summary(line, True)]
    return found


def _reporting(starts: Sequence[Invocation], env: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """Only newer versions read MOCHA_OPTIONS, but it still serves where a script replaces NODE_OPTIONS."""
    option = f'--require "{Path(__file__).with_name("mocha_hook.cjs").as_posix()}"'
    variables = {name: f"{env.get(name, '')} {option}".strip() for name in ("NODE_OPTIONS", "MOCHA_OPTIONS")}
    return variables | {"VCSDD_MOCHA_RESULTS": str(scratch / _RESULTS)}


def _collect(scratch: Path, paths: ProjectPaths) -> list[Result]:
    return recorded_cases(scratch / _RESULTS, paths)


def _detect(folder: Folder) -> Detected | None:
    script = node_packages.script_for_tests(folder)
    if re.search(rf"(?<![\w.-]){_COMMAND}(?![\w/-])(?![^&|;]* (?:-w|--watch)(?!\S))", script):
        return Detected(f"{node_packages.package_manager(folder)} test")
    return node_packages.detect_tool(folder, "mocha", "", "")


def _reaches(outer: Folder, inner: Folder) -> bool:
    """mocha looks only in `test`, unless the script or the settings send it elsewhere."""
    said = [node_packages.script_for_tests(outer), *map(outer.text, outer.matching(r"^\.mocharc\."))]
    said.append(str(node_packages.package_of(outer.path).get("mocha")))
    top = re.escape(outer.name_of(inner).partition("/")[0])
    return re.search(rf"""(?:^|[\s'"{{,])(?:\./)?(?:{top}\b|\*\*?/)""", " ".join(["test", *said])) is not None


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """The hook does the choosing, since mocha adds any file that it is given to those in its settings."""
    names: dict[str, list[str]] = defaultdict(list)
    for test in selection.tests:
        names[test.file or ""].append(test.name)
    whole = {*selection.files, *(test.file for test in selection.tests if test.is_load_error)}
    chosen = [
        (invocation.local(file), None if file in whole or len(names[file]) > _MOST_TITLES else names[file])
        for file in selection.all_files
    ]
    options = [
        word for word in invocation.arguments if unquoted(word) not in ("-w", "--watch", "-b", "--bail")
    ]
    options += ["--no-parallel", "--no-bail"]
    return [*options, shlex.quote(f"--vcsdd-only={quote(json.dumps(chosen))}")]


def _with_coverage(watch: Watch) -> WatchedCommand:
    """Node's own report, in a stretch that no test owns, brings the source maps."""
    folder = javascript_coverage.folder_for(watch)
    variables = {"VCSDD_MOCHA_COVERAGE": str(folder), "NODE_V8_COVERAGE": str(folder / "node")}
    return WatchedCommand(watch.command, variables)


RUNNER = Runner(
    name="mocha",
    command=_COMMAND,
    detect=_detect,
    reaches=_reaches,
    suffixes=node_packages.SUFFIXES,
    manifests=node_packages.MANIFESTS,
    setup=node_packages.setup,
    settings={r"\.mocharc\.\w+": whole, **node_packages.settings("mocha")},
    install_advice=node_packages.INSTALL_ADVICE,
    choose=_choose,
    without_coverage=node_packages.without_coverage,
    summaries=summaries,
    ran_none=r"^  0 passing \(|^Error: No test files found",
    ran_some=r"^  [1-9]\d* (?:passing|failing)",
    reporting=_reporting,
    collect=_collect,
    recorder=Recorder(_with_coverage, javascript_coverage.read_v8_by_test, tells_tests_apart=True),
)
