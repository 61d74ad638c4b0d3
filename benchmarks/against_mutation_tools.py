"""Time `vcsdd mutate` beside other mutation tools, on real commits and their own new tests.

    python -m benchmarks.against_mutation_tools CLONES TOOLS NAME:COMMIT...

`checkouts.py` describes CLONES. TOOLS is a virtual environment with mutmut, irradiate and what the Python
projects need, and `NAME.command` should use its Python. Its `node_modules` holds Stryker and Stryker's
vitest runner. The tools take turns, each with one worker in a fresh checkout, and each is narrowed to the
change as far as it allows. A mutant is judged if tests were run on it.
"""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.checkouts import Checkout, timed
from benchmarks.hollow_tests import SPEC, lay_out
from vcsdd.codebase.change import change_since_ref
from vcsdd.workspace.folder import Workspace

BASE = "HEAD^"


class Measure(NamedTuple):
    judged: float
    seconds: float
    processor_seconds: float


def vcsdd(checkout: Checkout, tools: Path) -> Measure:
    result, *times = checkout.ask("mutate", SPEC, "--since", BASE, "--budget", "600", "--jobs", "1")
    return Measure(sum(mutant["outcome"] != "not_run" for mutant in result["mutants"]), *times)


def mutmut(checkout: Checkout, tools: Path) -> Measure:
    files = changed_files(checkout)
    settings = {
        "source_paths": sorted({file.path.partition("/")[0] for file in files}),
        "only_mutate": [file.path for file in files],
        "pytest_add_cli_args_test_selection": [test.id for test in checkout.new_tests(BASE)],
    }
    with (checkout.folder / "pyproject.toml").open("a") as project:
        project.write("\n[tool.mutmut]\n")
        project.writelines(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    functions = [f"*{function.name}__mutmut_*" for file in files for function in file.functions]
    *_, seconds, used = run(checkout, tools / "bin/mutmut", "run", "--max-children", "1", *functions)
    listing = run(checkout, tools / "bin/mutmut", "results", "--all", "true")[0].splitlines()
    return Measure(sum(line.endswith(("killed", "survived", "timeout")) for line in listing), seconds, used)


def irradiate(checkout: Checkout, tools: Path) -> Measure:
    packages = sorted({file.path.partition("/")[0] for file in changed_files(checkout)})
    tests = checkout.new_tests(BASE)
    names = " or ".join(test.definition.name for test in tests)
    options = ["--diff", BASE, "--workers", "1", "--covered-only", "--python", tools / "bin/python"]
    options += ["--tests-dir", tests[0].file, "--pytest-args=-k", f"--pytest-args={names}"]
    options += ["--report", "json", "--output", "report.json"]
    return from_report(checkout, run(checkout, tools / "bin/irradiate", "run", *packages, *options))


def stryker(checkout: Checkout, tools: Path) -> Measure:
    tests = sorted({test.file for test in checkout.new_tests(BASE)})
    (checkout.folder / "only.config.mjs").write_text(
        f"export default {json.dumps({'test': {'include': tests}})}"
    )
    settings = {
        "testRunner": "vitest",
        "plugins": [str(tools / "node_modules/@stryker-mutator/vitest-runner/dist/src/index.js")],
        "vitest": {"configFile": "only.config.mjs"},
        "mutate": [f"{file.path}:{line}-{line}" for file in changed_files(checkout) for line in file.lines],
        "concurrency": 1,
        "reporters": ["json"],
        "jsonReporter": {"fileName": "report.json"},
        # Stryker would otherwise need TypeScript, only to rewrite this file.
        "tsconfigFile": "none",
    }
    (checkout.folder / "stryker.conf.json").write_text(json.dumps(settings))
    return from_report(checkout, run(checkout, tools / "node_modules/.bin/stryker", "run"))


def changed_files(checkout: Checkout) -> list:
    return [file for file in change_since_ref(Workspace(checkout.folder), BASE).source if file.functions]


def run(checkout: Checkout, *command: object) -> tuple[str, str, float, float]:
    return timed(list(map(str, command)), checkout.folder, checkout.env)


def from_report(checkout: Checkout, finished: tuple[str, str, float, float]) -> Measure:
    output, errors, *times = finished
    if not (report := checkout.folder / "report.json").exists():
        raise SystemExit(f"No report was written:\n{output[-2000:]}{errors[-2000:]}")
    mutants = (
        mutant for file in json.loads(report.read_text())["files"].values() for mutant in file["mutants"]
    )
    judged = sum(mutant["status"] in ("Killed", "Survived", "Timeout", "RuntimeError") for mutant in mutants)
    return Measure(judged, *times)


# By a word of the test command.
PEERS = {"pytest": [mutmut, irradiate], "vitest": [stryker]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("tools", type=Path)
    parser.add_argument("commits", nargs="+", metavar="NAME:COMMIT")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    for name, commit in (written.split(":") for written in options.commits):
        words = (options.clones / f"{name}.command").read_text().split()
        contenders = [vcsdd, *(peer for word in words for peer in PEERS.get(Path(word).name, ()))]
        measures: dict[str, list[Measure]] = defaultdict(list)
        for tool in contenders * options.rounds:
            with tempfile.TemporaryDirectory() as temporary:
                checkout = Checkout(options.clones / name, Path(temporary).resolve() / name)
                checkout.env.pop("PYTHONDONTWRITEBYTECODE", None)
                lay_out(checkout, commit)
                measures[tool.__name__].append(tool(checkout, options.tools.absolute()))
        for tool_name, rounds in measures.items():
            judged, seconds, used = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{name} {commit} {tool_name:9} {judged:4.0f} mutants in {seconds:5.1f} s, "
                f"with {used:5.1f} s of processor time: {judged / used:4.1f} for each second",
                flush=True,
            )


if __name__ == "__main__":
    main()
