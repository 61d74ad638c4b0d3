"""vitest: the failures that it prints. Every test is in its JUnit report."""

import shlex
from typing import TYPE_CHECKING

from vcsdd.codebase.execution.recorder import Recorder, UnrecordableError, Watch, WatchedCommand
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import javascript_coverage, javascript_warming, node_packages
from vcsdd.codebase.runners.javascript import FILE, counts, titled_case
from vcsdd.codebase.runners.runner import JUNIT, Folder, Invocation, Runner, Selection
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.settings import whole
from vcsdd.codebase.runners.summaries import Summary
from vcsdd.codebase.syntax import nodes, parse
from vcsdd.codebase.syntax.canonical import canonical_form
from vcsdd.codebase.syntax.expressions import descendants
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.pipeline.evidence import Result

if TYPE_CHECKING:
    from tree_sitter import Node

_NO_COVERAGE = "--coverage.enabled=false"
_DECLARATIONS = ("variable_declarator", "function_declaration")
_NAMES = ("identifier", "shorthand_property_identifier")
_LISTING = f"--reporter=default --reporter=junit --outputFile.junit={JUNIT}"


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from vitest's text output."""
    cases, details = [], ""
    failures = sections(lines, rf" FAIL +(?:\|?[\w@/:.-]+\|? +)??{FILE}(?: > (.+)| \[ .* \])$", "⎯")
    # Tests that fail alike are listed one under another, above the one error.
    for found, body in reversed(list(failures)):
        details = body or details
        cases.append(titled_case(found[1], found[2], "failed", details, paths))
    return cases[::-1]


def _read_report(report: str, paths: ProjectPaths) -> list[Result]:
    from vcsdd.codebase.junit import parse_junit

    return parse_junit(report.encode(errors="replace"), paths.root, paths)


def summaries(lines: list[str]) -> list[Summary]:
    """Files, tests and errors outside any test are counted on a line each."""
    return counts(
        lines, r" *(?:(?:Test Files|Tests)  (?:\d+ .* \(\d+\)|no tests)|Errors  \d+ errors?)$", "Test Files"
    )


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    options = invocation.options(
        valued=r"-[crt]|--(?:config|root|dir|project|exclude|testNamePattern|reporter|outputFile.*)",
        without="-t|--(?:testNamePattern|reporter|outputFile.*|run|watch|bail)|--coverage.*",
    )
    options.append(_NO_COVERAGE)
    files = (shlex.quote(invocation.local(file)) for file in selection.all_files)
    return ["run", *files, *options, _LISTING, *node_packages.title_filter(selection)]


def _with_coverage(watch: Watch) -> WatchedCommand:
    folder = Folder(watch.invocation.root, watch.invocation.folder)
    providers = [
        name
        for name in ("v8", "istanbul")
        if folder.has_here_or_above(f"node_modules/@vitest/coverage-{name}/package.json")
    ]
    if not providers:
        raise UnrecordableError(
            "vitest tells what its tests execute only if @vitest/coverage-v8 is installed."
        )
    settings = {
        "enabled": "true",
        "provider": providers[0],
        "reporter": "json",
        "reportsDirectory": javascript_coverage.folder_for(watch),
        "reportOnFailure": "true",
        # That would rewrite the project's config.
        "thresholds.autoUpdate": "false",
    }
    options = shlex.join(f"--coverage.{name}={value}" for name, value in settings.items())
    return WatchedCommand(watch.command.replace(_NO_COVERAGE, options), {})


def _test_block(path: str, text: str) -> object:
    """The `test` entry of Vite's settings, with the file's own declarations that it uses."""
    source = parse(path, text, is_test_file=False)
    if not isinstance(source, ParsedSource) or source.has_errors:
        return source.digest()
    everything = list(descendants(source.root))
    declared = {nodes.name_of(node): node for node in everything if node.type in _DECLARATIONS}
    parts = list(filter(_is_test_entry, everything))
    for part in parts:
        names = dict.fromkeys(nodes.text(node) for node in descendants(part) if node.type in _NAMES)
        parts += [declared[name] for name in names if name in declared and declared[name] not in parts]
    return canonical_form(parts, source.language)


def _is_test_entry(node: "Node") -> bool:
    """A bundler's rule has a `test` too, which is a pattern."""
    if node.type != "pair":
        return node.type == "shorthand_property_identifier" and nodes.text(node) == "test"
    return nodes.text(node.children[0]).strip("'\"") == "test" and node.children[-1].type != "regex"


RUNNER = Runner(
    name="vitest",
    command="vitest",
    detect=lambda folder: node_packages.detect_tool(folder, "vitest", "run", _LISTING),
    suffixes=node_packages.SUFFIXES,
    manifests=node_packages.MANIFESTS,
    setup=node_packages.setup,
    settings={
        r"vitest\.(?:config|workspace|projects)(?:\.[\w-]+)+": whole,
        r"vite\.config\.[cm]?[jt]s": _test_block,
        **node_packages.settings(),
    },
    install_advice=node_packages.INSTALL_ADVICE,
    choose=_choose,
    summaries=summaries,
    read=read,
    ran_none=r"^No test files found|^ *Tests +\d+ skipped \(\d+\)$",
    recorder=Recorder(_with_coverage, javascript_coverage.read_istanbul),
    warm=javascript_warming.warming("--reporter", "for_vitest.mjs", _read_report),
)
